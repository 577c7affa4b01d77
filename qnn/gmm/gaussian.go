package gmm

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
)

// A gaussian is a mixture component π·N(μ, C) of the scaled continuous features, with the
// distribution of each categorical column.
type gaussian struct {
	weight          float64
	mean            []float64
	inverseCholesky []float64 // the packed whitening matrix W = L⁻¹, where C = L·Lᵀ
	flooredCount    int       // the number of directions in which the variance is at the floor
	probabilities   []float64 // of each level; 0 for one that training did not see
}

var halfLogTwoPi = math.Log(2*math.Pi) / 2

func (g gaussian) cloneGaussian() gaussian {
	g.mean, g.inverseCholesky, g.probabilities = slices.Clone(g.mean), slices.Clone(g.inverseCholesky), slices.Clone(g.probabilities)
	return g
}

// allocateGaussians returns count components whose parameters are zero.
func (l componentLayout) allocateGaussians(count int) []gaussian {
	meanEnd := l.featureCount
	factorEnd := meanEnd + l.countElements()
	size := factorEnd + l.encoding.levelCount
	gaussians, values := make([]gaussian, count), make([]float64, count*size)
	for k := range gaussians {
		own := values[k*size:]
		gaussians[k] = gaussian{mean: own[:meanEnd:meanEnd], inverseCholesky: own[meanEnd:factorEnd:factorEnd], probabilities: own[factorEnd:size:size]}
	}
	return gaussians
}

// listFloored returns the indexes of the gaussians with a variance at the floor.
func listFloored(gaussians []gaussian) (indexes []int) {
	for k, g := range gaussians {
		if g.flooredCount > 0 {
			indexes = append(indexes, k)
		}
	}
	return indexes
}

// computeHalfLogDeterminant returns half the log determinant of the covariance, -Σᵢ log Wᵢᵢ.
func (l packedLayout) computeHalfLogDeterminant(g *gaussian) float64 {
	return -l.sumLogDiagonal(g.inverseCholesky)
}

// computeLogPeakDensity returns the weighted log density at the mean, log π·N(μ | μ, C).
func (l packedLayout) computeLogPeakDensity(g *gaussian) float64 {
	return math.Log(g.weight) - l.computeHalfLogDeterminant(g) - float64(l.featureCount)*halfLogTwoPi
}

// computeCholeskyFactor returns the packed Cholesky factor L of the covariance.
func (l packedLayout) computeCholeskyFactor(g *gaussian) []float64 {
	factor := make([]float64, l.countElements())
	if l.isDiagonal || l.featureCount == 0 {
		for i, w := range g.inverseCholesky {
			factor[i] = 1 / w
		}
		return factor
	}
	triangle := l.unpackTriangle(make([]float64, l.featureCount*l.featureCount), g.inverseCholesky)
	lapack64.Trtri(triangle)
	l.packTriangle(factor, triangle.Data)
	return factor
}

// computeCovariance returns the packed covariance L·Lᵀ.
func (l packedLayout) computeCovariance(g *gaussian) []float64 {
	factor, covariance := l.computeCholeskyFactor(g), make([]float64, l.countElements())
	for i := range l.featureCount {
		for j := l.getFirstColumn(i); j <= i; j++ {
			rowJ := l.getRow(factor, j)
			covariance[l.getIndex(i, j)] = floats.Dot(l.getRow(factor, i)[:len(rowJ)], rowJ)
		}
	}
	return covariance
}

// convertGaussians returns gaussians of the layout source in the layout l. A full covariance becomes its diagonal.
func (l packedLayout) convertGaussians(gaussians []gaussian, source packedLayout) []gaussian {
	if l == source {
		return gaussians
	}
	converted := slices.Clone(gaussians)
	for k := range gaussians {
		covariance := source.computeCovariance(&gaussians[k])
		converted[k].inverseCholesky = make([]float64, l.countElements())
		for j := range l.featureCount {
			converted[k].inverseCholesky[l.getDiagonalIndex(j)] = 1 / math.Sqrt(covariance[source.getDiagonalIndex(j)])
		}
	}
	return converted
}
