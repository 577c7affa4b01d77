package gmm

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/qnnlab/qnnlab/qnn/internal/simd"
	"gonum.org/v1/gonum/floats"
)

// A conditionalGaussian is a component with the matrices that rows with missing cells need.
// They are computed on first use.
type conditionalGaussian struct {
	*gaussian
	logPeakDensity float64

	once      sync.Once
	whitener  matrix // Wᵀ, for the inverse Cholesky factor W
	precision matrix // P = Wᵀ·W, of which the lower triangle is used
}

// setComponent makes g the component. It must not be modified before the next call.
func (c *conditionalGaussian) setComponent(layout packedLayout, g *gaussian) {
	c.gaussian, c.logPeakDensity, c.once = g, layout.computeLogPeakDensity(g), sync.Once{}
}

func (c *conditionalGaussian) computeMatrices(ctx context.Context, layout packedLayout) {
	d := layout.featureCount
	if c.whitener.Data == nil {
		c.whitener = simd.NewMatrix[float64](d, simd.PadToCacheLine[float64](d))
		c.precision = simd.NewMatrix[float64](d, d)
	}
	for i := 0; i < d && ctx.Err() == nil; i++ {
		for j, w := range layout.getRow(c.inverseCholesky, i) {
			c.whitener.Row(j)[i] = w
		}
	}
	for i := 0; i < d && ctx.Err() == nil; i++ {
		for j := range i + 1 {
			c.precision.Row(i)[j] = floats.Dot(c.whitener.Row(i)[i:d], c.whitener.Row(j)[i:d])
		}
	}
}

// A conditioner conditions Gaussians on the observed cells o of a row. With y = x - μ and the
// precision P, the missing cells m have the distribution
//
//	yₘ | yₒ ~ N(-Pₘₘ⁻¹·Pₘₒ·yₒ, Pₘₘ⁻¹).
//
// The density of the observed cells is that of the row, completed with this mean, divided
// by the peak density of this distribution.
type conditioner struct {
	*choleskyFactorizer
	whitened matrix    // W·y
	block    []float64 // the packed Pₘₘ
	gradient []float64 // Pₘₒ·yₒ
}

func newConditioner(ctx context.Context, layout packedLayout) *conditioner {
	return &conditioner{
		choleskyFactorizer: layout.newFactorizer(ctx, nil), gradient: make([]float64, layout.featureCount),
		whitened: simd.NewMatrix[float64](1, simd.PadToCacheLine[float64](layout.featureCount)),
	}
}

// countFactorElements returns the length of the factor that conditionRow sets for missingCount cells.
func (l packedLayout) countFactorElements(missingCount int) int {
	return packedLayout{missingCount, l.isDiagonal}.countElements()
}

// conditionRow returns log π·N(xₒ | μₒ, Cₒₒ) for the component g and a row x whose missing cells have the given
// ascending indexes. It sets y to the completed x - μ, and factor to the packed F, where Pₘₘ⁻¹ = Fᵀ·F.
func (c *conditioner) conditionRow(y, factor []float64, g *conditionalGaussian, x []float64, missing []int) float64 {
	floats.SubTo(y, x, g.mean)
	for _, j := range missing {
		y[j] = 0
	}
	whitened := c.whitened.Data[:c.featureCount]
	if c.isDiagonal {
		floats.MulTo(whitened, y, g.inverseCholesky)
		for a, j := range missing {
			factor[a] = 1 / g.inverseCholesky[j]
		}
	} else if !c.completeRow(y, factor, g, missing) {
		return math.NaN()
	}
	logDeterminant := packedLayout{len(missing), c.isDiagonal}.sumLogDiagonal(factor)
	return g.logPeakDensity - floats.Dot(whitened, whitened)/2 + logDeterminant + float64(len(missing))*halfLogTwoPi
}

// completeRow sets factor, the missing cells of y and c.whitened for a full covariance. It reports whether Pₘₘ is positive definite.
func (c *conditioner) completeRow(y, factor []float64, g *conditionalGaussian, missing []int) bool {
	g.once.Do(func() { g.computeMatrices(c.ctx, c.packedLayout) })
	simd.Mul(c.whitened, matrix{Data: y, Rows: 1, Cols: len(y)}, g.whitener, simd.Set)
	c.block = slices.Grow(c.block[:0], len(factor))
	for a, i := range missing {
		c.gradient[a] = floats.Dot(g.whitener.Row(i), c.whitened.Data)
		for _, j := range missing[:a+1] {
			c.block = append(c.block, g.precision.Row(i)[j])
		}
	}
	if !c.computeInverseCholesky(factor, c.block, len(missing)) {
		return false
	}
	for a := range missing {
		step := c.multiplyRow(factor, c.gradient, a)
		for b, v := range c.getRow(factor, a) {
			y[missing[b]] -= step * v
		}
	}
	for _, j := range missing {
		floats.AddScaled(c.whitened.Data, y[j], g.whitener.Row(j))
	}
	return true
}

// appendMissingIndexes appends the index of each NaN in row to indexes.
func appendMissingIndexes(indexes []int, row []float64) []int {
	for j, v := range row {
		if math.IsNaN(v) {
			indexes = append(indexes, j)
		}
	}
	return indexes
}
