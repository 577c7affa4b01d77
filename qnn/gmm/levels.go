package gmm

import (
	"gonum.org/v1/gonum/floats"
)

// poolRareLevels groups the rare levels of each column that has many. Otherwise their
// parameters would make each component so costly that a criterion would merge distinct clusters.
func (t *trainer) poolRareLevels() {
	minFrequency := min(max(0.02, 10/float64(t.rowCount)), 50/float64(t.rowCount))
	for _, c := range t.encoding.categorical {
		var rare []int
		for level := c.start; level < c.end && c.end-c.start > clusteringLevelRule.maxValueCount; level++ {
			if frequency := t.prior.frequencies[level]; 0 < frequency && frequency < minFrequency {
				rare = append(rare, level)
			}
		}
		if len(rare) > 1 {
			t.prior.rareLevels = append(t.prior.rareLevels, rare)
		}
	}
}

// countLevelParameters returns the number of free level probabilities of k components.
func (t *trainer) countLevelParameters(k int) (count int) {
	for _, c := range t.encoding.categorical {
		count += k * max(floats.Count(func(f float64) bool { return f > 0 }, t.prior.frequencies[c.start:c.end])-1, 0)
	}
	for _, levels := range t.prior.rareLevels {
		count -= (k - 1) * (len(levels) - 1)
	}
	return count
}

// normalizeLevels scales the counts of each categorical column to a sum of 1, unless all are 0.
func (e *columnEncoding) normalizeLevels(counts []float64) {
	for i := range e.categorical {
		own := counts[e.categorical[i].start:e.categorical[i].end]
		if sum := floats.Sum(own); sum > 0 {
			for level := range own {
				own[level] /= sum // a product with 1/sum could exceed 1
			}
		}
	}
}

// countLevels returns the weight of the training rows in each level.
func (t *trainer) countLevels() []float64 {
	counts := make([]float64, t.encoding.levelCount)
	for i := 0; len(counts) > 0 && i < t.rowCount; i++ {
		floats.AddScaled(counts, t.weights.GetWeight(i), t.x.RawRowView(i)[t.featureCount:][:len(counts)])
	}
	return counts
}
