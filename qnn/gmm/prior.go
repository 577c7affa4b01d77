package gmm

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A prior regularizes the components. [ClassifierConfig] gives the formulas.
type prior struct {
	covariance  []float64 // the packed T
	pseudoCount float64   // the weight of covariance, in rows; 0 disables it
	loading     []float64 // added to each variance; may be nil

	frequencies      []float64 // of the levels, within each column
	levelPseudoCount float64   // the weight of frequencies, in rows
	minLevelCount    float64   // added to the count of each level whose frequency is positive
	rareLevels       [][]int   // groups of levels whose probabilities keep the ratios of their frequencies
}

// applyPrior regularizes the sample covariance of g in place, and converts its level counts to probabilities.
func (t *trainer) applyPrior(g *gaussian, covariance []float64) {
	p := &t.prior
	for level, frequency := range p.frequencies {
		if frequency > 0 {
			g.probabilities[level] += p.levelPseudoCount*frequency + p.minLevelCount
		}
	}
	for _, levels := range p.rareLevels {
		var count, frequency float64
		for _, level := range levels {
			count, frequency = count+g.probabilities[level], frequency+p.frequencies[level]
		}
		for _, level := range levels {
			g.probabilities[level] = count * p.frequencies[level] / frequency
		}
	}
	t.encoding.normalizeLevels(g.probabilities)
	if p.pseudoCount == 0 || t.featureCount == 0 {
		return
	}
	effectiveCount := float64(t.rowCount)
	if !t.form.isShared() {
		effectiveCount *= g.weight
	}
	sampleWeight := effectiveCount / (effectiveCount + p.pseudoCount)
	floats.Scale(sampleWeight, covariance)
	floats.AddScaled(covariance, 1-sampleWeight, p.covariance)
	for _, j := range t.constantColumns { // equal in all components, so that it does not affect the posteriors
		covariance[t.getDiagonalIndex(j)] = p.covariance[t.getDiagonalIndex(j)]
	}
	for j, loading := range p.loading {
		covariance[t.getDiagonalIndex(j)] += loading
	}
}

// computeRareValueLoading returns a variance for each continuous feature in which very few cells differ
// from the others, and 0 for the other features. Without it, one such cell would decide a row's class.
func (t *trainer) computeRareValueLoading() []float64 {
	const maxRareCount = 4
	loading := make([]float64, t.featureCount)
	if t.rowCount < 10*maxRareCount {
		return loading
	}
	for j := range loading {
		first := make([]float64, 2*maxRareCount+1)
		for i := range first {
			first[i] = t.scaler.Apply(j, t.x.At(i, j))
		}
		slices.Sort(first)
		common, rareCount := first[maxRareCount], 0
		for i := 0; i < t.rowCount && rareCount <= maxRareCount; i++ {
			if difference := t.scaler.Apply(j, t.x.At(i, j)) - common; difference != 0 {
				loading[j], rareCount = max(loading[j], difference*difference/4), rareCount+1
			}
		}
		if rareCount > maxRareCount {
			loading[j] = 0
		}
	}
	return loading
}
