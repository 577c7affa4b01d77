package gmm

import (
	"context"
	"math"

	"github.com/qnnlab/qnnlab/qnn/internal/simd"
	"gonum.org/v1/gonum/floats"
)

// A diagonalizer rotates an orthonormal basis D so that Dᵀ·Sₖ·D is as diagonal as possible, for one or
// several symmetric matrices Sₖ. Unlike LAPACK's eigensolver, it starts from its previous basis,
// which EM changes little, keeps the relative accuracy of small eigenvalues, and stops if ctx is done.
type diagonalizer struct {
	packedLayout
	ctx   context.Context
	units []float64 // the factor of each row and column of an Sₖ

	basis     matrix // Dᵀ, with one axis in each row
	matrices  matrix // [S₁ S₂ …]
	products  matrix // Dᵀ·matrices
	variances matrix // the diagonal of Dᵀ·Sₖ·D in row k

	offDiagonals      []float64 // element (i, j) of each Dᵀ·Sₖ·D, for the current pair of axes
	rotation          matrix    // of those axes
	pair              []float64 // a buffer of rotateRows
	scaled, composite matrix    // buffers of composeCovariance
}

func newDiagonalizer(ctx context.Context, units []float64, matrixCount int) *diagonalizer {
	d := len(units)
	newPadded := func(columnCount int) matrix {
		return simd.NewMatrix[float64](d, simd.PadToCacheLine[float64](columnCount))
	}
	s := &diagonalizer{
		packedLayout: packedLayout{featureCount: d}, ctx: ctx, units: units,
		basis: newPadded(d), matrices: newPadded(matrixCount * d), products: newPadded(matrixCount * d),
		variances: simd.NewMatrix[float64](matrixCount, d), offDiagonals: make([]float64, matrixCount), scaled: newPadded(d),
		composite: simd.NewMatrix[float64](min(d, panelHeight), simd.PadToCacheLine[float64](d)),
	}
	s.rotation, s.pair = simd.NewMatrix[float64](2, 2), simd.MakeAligned[float64](2*s.products.Cols)
	for i := range d {
		s.basis.Row(i)[i] = 1
	}
	return s
}

// setMatrix sets Sₖ from a packed matrix in scaled units.
func (s *diagonalizer) setMatrix(k int, packed []float64) {
	data, stride := s.matrices.Data[k*s.featureCount:], s.matrices.Cols
	for i := 0; i < s.featureCount && s.ctx.Err() == nil; i++ {
		for j, v := range s.getRow(packed, i) {
			v *= s.units[i] * s.units[j]
			data[i*stride+j], data[j*stride+i] = v, v
		}
	}
}

// getAxis returns column i of D.
func (s *diagonalizer) getAxis(i int) []float64 { return s.basis.Row(i)[:s.featureCount] }

// getElement returns element (i, j) of Dᵀ·Sₖ·D.
func (s *diagonalizer) getElement(k, i, j int) float64 {
	return floats.Dot(s.products.Row(i)[k*s.featureCount:][:s.featureCount], s.getAxis(j))
}

// projectMatrices sets products and variances from basis and matrices.
func (s *diagonalizer) projectMatrices() {
	for i := 0; i < s.featureCount && s.ctx.Err() == nil; i++ {
		simd.Mul(s.products.Slice(i, i+1), matrix{Data: s.getAxis(i), Rows: 1, Cols: s.featureCount}, s.matrices, simd.Set)
		for k := range s.offDiagonals {
			s.variances.Row(k)[i] = s.getElement(k, i, i)
		}
	}
}

// findEigenvectors diagonalizes the only matrix by the cyclic Jacobi method, with decreasing eigenvalues.
// It leaves the sum of the squared correlations between the axes below about tolerance.
func (s *diagonalizer) findEigenvectors(tolerance float64) {
	const maxSweeps = 30
	s.projectMatrices()
	variances := s.variances.Data
	minCorrelation := tolerance / float64(s.countElements()) // squared
	for range maxSweeps {
		var residual float64
		s.forEachPair(func(i, j int) {
			covariance := s.offDiagonals[0]
			correlation := covariance * covariance / math.Abs(variances[i]*variances[j])
			if correlation > minCorrelation || variances[i] < variances[j] {
				if residual += correlation; variances[i] < variances[j] {
					residual++ // the exchange moves pairs that this sweep has not visited
				}
				s.rotateAxes(i, j, (variances[j]-variances[i])/2, -covariance)
			}
		})
		if !(residual*residual > tolerance) { // the convergence is quadratic
			return
		}
	}
}

// rotateJointly makes one sweep that decreases Σₖ weightₖ·tr(Λₖ⁻¹·Dᵀ·Sₖ·D), where row k of
// eigenvalues is the diagonal of Λₖ. It returns the decrease.
func (s *diagonalizer) rotateJointly(weights []float64, eigenvalues matrix) (decrease float64) {
	s.forEachPair(func(i, j int) {
		var p, q float64
		for k, weight := range weights {
			a, b, variances := eigenvalues.Row(k)[i], eigenvalues.Row(k)[j], s.variances.Row(k)
			coefficient := weight * (b - a) / (a * b)
			p += coefficient * (variances[i] - variances[j]) / 2
			q += coefficient * s.offDiagonals[k]
		}
		decrease += s.rotateAxes(i, j, p, q)
	})
	return decrease
}

// forEachPair sets offDiagonals and calls visit, for each i < j.
func (s *diagonalizer) forEachPair(visit func(i, j int)) {
	for i := 0; i < s.featureCount && s.ctx.Err() == nil; i++ {
		for j := i + 1; j < s.featureCount; j++ {
			for k := range s.offDiagonals {
				s.offDiagonals[k] = s.getElement(k, i, j)
			}
			visit(i, j)
		}
	}
}

// rotateAxes rotates axes i and j by the angle θ that minimizes p·cos 2θ + q·sin 2θ, and returns its decrease.
func (s *diagonalizer) rotateAxes(i, j int, p, q float64) (decrease float64) {
	r := math.Sqrt(p*p + q*q)
	if !(r > 0) {
		return 0
	}
	larger := math.Sqrt((r + math.Abs(p)) / (2 * r)) // of cos θ and sin θ
	cos, sin, decrease := larger, -q/(2*r*larger), q*q/(r+math.Abs(p))
	if p > 0 {
		cos, sin, decrease = sin, cos, p+r
	}
	copy(s.rotation.Data, []float64{cos, sin, -sin, cos})
	s.rotateRows(s.basis, i, j)
	s.rotateRows(s.products, i, j)
	for k, covariance := range s.offDiagonals {
		variances := s.variances.Row(k)
		a, b, cross := variances[i], variances[j], 2*cos*sin*covariance
		variances[i], variances[j] = cos*cos*a+sin*sin*b+cross, sin*sin*a+cos*cos*b-cross
	}
	return decrease
}

// rotateRows multiplies rows i and j of m by s.rotation.
func (s *diagonalizer) rotateRows(m matrix, i, j int) {
	pair := matrix{Data: s.pair, Rows: 2, Cols: m.Cols}
	copy(pair.Row(0), m.Row(i))
	copy(pair.Row(1), m.Row(j))
	simd.Mul(m.Slice(i, i+1), s.rotation.Slice(0, 1), pair, simd.Set)
	simd.Mul(m.Slice(j, j+1), s.rotation.Slice(1, 2), pair, simd.Set)
}

// countFlooredAxes returns the number of axes whose variance is less than
// twice that of diag(floor), in scaled units.
func (s *diagonalizer) countFlooredAxes(variances, floor []float64) (count int) {
	for i, variance := range variances {
		var axisFloor float64
		for j, v := range s.getAxis(i) {
			v *= s.units[j]
			axisFloor += v * v * floor[j]
		}
		if variance < 2*axisFloor {
			count++
		}
	}
	return count
}

// composeCovariance sets dst to the packed D·diag(eigenvalues)·Dᵀ, in scaled units.
func (s *diagonalizer) composeCovariance(dst, eigenvalues []float64) {
	for i, eigenvalue := range eigenvalues {
		floats.ScaleTo(s.scaled.Row(i), eigenvalue, s.basis.Row(i))
	}
	for start := 0; start < s.featureCount && s.ctx.Err() == nil; start += panelHeight {
		end := min(start+panelHeight, s.featureCount)
		panel := s.composite.Slice(0, end-start)
		simd.MulT(panel, matrix{Data: s.basis.Data[start:], Rows: s.basis.Rows, Cols: s.basis.Cols}, s.scaled, nil, simd.Set)
		for i := start; i < end; i++ {
			row := s.getRow(dst, i)
			for j, v := range panel.Row(i - start)[:i+1] {
				row[j] = v / (s.units[i] * s.units[j])
			}
		}
	}
}
