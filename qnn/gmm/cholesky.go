package gmm

import (
	"context"
	"math"

	"github.com/qnnlab/qnnlab/qnn/internal/simd"
	"gonum.org/v1/gonum/floats"
)

// minResidualFraction is the fraction of a column's variance that the preceding columns
// must leave unexplained. Below it, the covariance is numerically singular.
const minResidualFraction = 1e-13

// panelHeight is the number of rows that a blocked matrix algorithm computes at a time.
const panelHeight = 24

// A choleskyFactorizer computes the inverse Cholesky factors of covariances. It allocates
// only on first use, and fails as on a singular covariance once ctx is done.
type choleskyFactorizer struct {
	packedLayout
	ctx   context.Context
	floor []float64 // the minimum variance of each column; may be nil

	buffer         []float64 // of computeInverseCholesky
	effectiveFloor []float64 // floor, raised above the rounding error of the current covariance
}

func (l packedLayout) newFactorizer(ctx context.Context, floor []float64) *choleskyFactorizer {
	return &choleskyFactorizer{packedLayout: l, ctx: ctx, floor: floor, effectiveFloor: make([]float64, len(floor))}
}

// factorizeCovariance sets g.inverseCholesky and g.flooredCount from the packed covariance, and
// reports whether that is positive definite after flooring, which is in place. A diagonal covariance is
// clamped to the floor. A full one that may be below the floor in some direction has
// the floor added to its diagonal.
func (f *choleskyFactorizer) factorizeCovariance(g *gaussian, covariance []float64) bool {
	g.flooredCount = 0
	if f.isDiagonal {
		for i := range covariance {
			if f.floor != nil && covariance[i] < f.floor[i] {
				covariance[i] = f.floor[i]
				g.flooredCount++
			}
			if g.inverseCholesky[i] = 1 / math.Sqrt(covariance[i]); !(covariance[i] > 0) {
				return false
			}
		}
		return true
	}
	ok := f.computeInverseCholesky(g.inverseCholesky, covariance, f.featureCount)
	if f.floor == nil {
		return ok
	}
	for i := range f.floor {
		f.effectiveFloor[i] = f.getEffectiveFloor(covariance, i)
	}
	if ok && f.computeScaledPrecisionTrace(g.inverseCholesky) < 1 {
		return true
	}
	for i, floor := range f.effectiveFloor {
		covariance[f.getDiagonalIndex(i)] += floor
	}
	ok = f.computeInverseCholesky(g.inverseCholesky, covariance, f.featureCount)
	g.flooredCount = max(int(math.Round(f.computeScaledPrecisionTrace(g.inverseCholesky))), 1)
	return ok
}

// getEffectiveFloor returns the floor of column j, raised above the rounding error of covariance.
func (f *choleskyFactorizer) getEffectiveFloor(covariance []float64, j int) float64 {
	return max(f.floor[j], 100*minResidualFraction*covariance[f.getDiagonalIndex(j)])
}

// computeInverseCholesky sets dst to W = L⁻¹, where the packed symmetric matrix of order d is L·Lᵀ.
// It returns false if that is numerically singular.
//
// Gaussian elimination turns [L·Lᵀ | I] into [Lᵀ | W]. The two triangles share one square matrix,
// so that each step is one matrix product. An element of Lᵀ is cleared once it has been a multiplier.
func (f *choleskyFactorizer) computeInverseCholesky(dst, symmetric []float64, d int) bool {
	stride := simd.PadToCacheLine[float64](d)
	if size := (d + min(d, panelHeight)) * stride; len(f.buffer) < size {
		f.buffer = simd.MakeAligned[float64](size)
	}
	square, multipliers := matrix{Data: f.buffer, Rows: d, Cols: stride}, f.buffer[d*stride:]

	// eliminateRows subtracts from the rows [start, end) their multiples of the rows [first, start).
	eliminateRows := func(first, start, end int) {
		if first == start {
			return
		}
		count := start - first
		for j := range count {
			for i, v := range square.Row(first + j)[start:end] {
				multipliers[i*count+j] = -v
			}
		}
		simd.Mul(square.Slice(start, end), matrix{Data: multipliers, Rows: end - start, Cols: count}, square.Slice(first, start), simd.Add)
		for j := first; j < end; j++ {
			if j < start {
				clear(square.Row(j)[start:end])
			} else {
				clear(square.Row(j)[start:j])
			}
		}
	}
	for start := 0; start < d; start += panelHeight {
		end := min(start+panelHeight, d)
		if start > 0 && f.ctx.Err() != nil {
			return false
		}
		clear(square.Slice(start, end).Data)
		for j := start; j < d; j++ {
			for i, v := range f.getRow(symmetric, j)[start:min(j+1, end)] {
				square.Data[(start+i)*stride+j] = v
			}
		}
		eliminateRows(0, start, end)
		for i := start; i < end; i++ {
			eliminateRows(start, i, i+1)
			row := square.Row(i)[:d]
			if !(row[i] > minResidualFraction*symmetric[f.getDiagonalIndex(i)]) {
				return false
			}
			inversePivot := 1 / math.Sqrt(row[i])
			floats.Scale(inversePivot, row)
			row[i] = inversePivot
			copy(f.getRow(dst, i), row)
		}
	}
	return true
}

// computeScaledPrecisionTrace returns tr(C⁻¹·F) for F = diag(effectiveFloor), which is Σ 1/λ
// over the eigenvalues of C in units of the floor. If it is below 1, every λ is above the
// floor. After F has been added to C, it approximates the number of directions that had no variance.
func (f *choleskyFactorizer) computeScaledPrecisionTrace(inverseCholesky []float64) (trace float64) {
	for i := range f.featureCount {
		for j, w := range f.getRow(inverseCholesky, i) {
			trace += w * w * f.effectiveFloor[j]
		}
	}
	return trace
}

// addPrecision adds alpha·C⁻¹ = alpha·Wᵀ·W to the packed dst, for the inverse Cholesky factor W.
func (f *choleskyFactorizer) addPrecision(dst []float64, alpha float64, inverseCholesky []float64) {
	for i := 0; i < f.featureCount && f.ctx.Err() == nil; i++ {
		f.addOuterProduct(dst[f.getFirstColumn(i):], alpha, f.getRow(inverseCholesky, i))
	}
}
