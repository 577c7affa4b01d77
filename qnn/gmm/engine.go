package gmm

import "github.com/qnnlab/qnnlab/qnn/internal/simd"

type matrix = simd.Matrix[float64]

// An engine computes the scores and the sufficient statistics of a mixture on tiles,
// which are matrices with one column for each data row. [featureMapEngine] is faster for
// few features and [centeredEngine] for many. Only centeredEngine stays accurate for
// arbitrarily small variances. [marginalEngine] and [categoricalEngine] extend either.
type engine interface {
	// setComponent loads the parameters of component k. Calls for different k may be concurrent.
	setComponent(k int, g *gaussian)

	newWorker(tileWidth int) engineWorker

	// countStatistics returns the length of the slice that workers accumulate into.
	countStatistics() int

	// extractStatistics reads the sufficient statistics of component k. With its responsibility r
	// for row x and y = x - origin, it sets dst.weight to Σ r, dst.mean to Σ r·y, the packed
	// secondMoment to Σ r·y·yᵀ, and dst.probabilities to Σ r over the rows of each level. A nil origin is zero.
	extractStatistics(k int, statistics []float64, dst *gaussian, secondMoment []float64) (origin []float64)
}

// An engineWorker holds an engine's buffers for one goroutine.
type engineWorker interface {
	// computeScores returns log πₖN(x | μₖ, Cₖ), with one row for each component k.
	computeScores(x matrix) matrix

	// accumulateStatistics adds the sufficient statistics of x, which must be the
	// argument of the last computeScores. It may buffer them until Flush, and overwrite responsibilities.
	accumulateStatistics(statistics []float64, x, responsibilities matrix)

	// Flush adds the buffered terms to statistics, as [tile.Worker] requires.
	Flush(statistics []float64)
}

// isFeatureMapFaster reports whether featureMapEngine is the faster engine for k components.
func (l packedLayout) isFeatureMapFaster(k int) bool {
	const maxCachedCoefficients = 1 << 16 // in the L2 cache
	d := l.featureCount
	return k > 1 && (l.isDiagonal || d <= 12*k && (d <= 32 || k*l.countElements() <= maxCachedCoefficients))
}

// shouldUseFeatureMap reports whether featureMapEngine is both faster and accurate enough
// for gaussians. It expands ‖W(x - μ)‖² into monomials of x, so it loses precision to
// cancellation if those terms are large at one standard deviation from the mean.
func (l packedLayout) shouldUseFeatureMap(gaussians []gaussian) bool {
	const maxCancellation = 1e7
	if !l.isFeatureMapFaster(len(gaussians)) {
		return false
	}
	for k := range gaussians {
		g := &gaussians[k]
		var termMagnitude float64
		for i := range l.featureCount {
			for j, w := range l.getRow(g.inverseCholesky, i) {
				j += l.getFirstColumn(i)
				deviationTerm := w / g.inverseCholesky[l.getDiagonalIndex(j)]
				termMagnitude += w*w*g.mean[j]*g.mean[j] + deviationTerm*deviationTerm
			}
		}
		if !(termMagnitude < maxCancellation) {
			return false
		}
	}
	return true
}

// makeFilled returns an aligned slice in which every element is value.
func makeFilled(length int, value float64) []float64 {
	s := simd.MakeAligned[float64](length)
	for i := range s {
		s[i] = value
	}
	return s
}
