package gmm

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// minVarianceFraction is the smallest fraction of a column's variance that float64 distinguishes
// from zero, with a safety margin.
const minVarianceFraction = 1e-26

// setFloor sets the variance floor of each column to the given fraction of its squared scale. It stops if ctx is done.
func (t *trainer) setFloor(ctx context.Context, fraction float64) {
	t.floor, t.floorPenalty = make([]float64, t.featureCount), max(1-math.Log(fraction), 0)/2
	const maxSampleSize = 256
	sampleSize := min(t.rowCount, maxSampleSize)
	values := make([]float64, 0, sampleSize)
	for j := 0; j < len(t.floor) && ctx.Err() == nil; j++ {
		values = values[:0]
		for i := range sampleSize {
			if v := t.scaler.Apply(j, t.x.At(i*t.rowCount/sampleSize, j)); !math.IsNaN(v) {
				values = append(values, v)
			}
		}
		t.floor[j] = max(fraction*min(estimateSquaredScale(values), t.variances[j]), minVarianceFraction*t.variances[j])
	}
}

// estimateSquaredScale returns (n·g)², where n is the number of distinct values and g
// the median gap between consecutive ones. That is robust to outliers and to gaps between
// clusters. It returns +Inf if all values are equal, and overwrites values.
func estimateSquaredScale(values []float64) float64 {
	slices.Sort(values)
	values = slices.Compact(values)
	if len(values) <= 1 {
		return math.Inf(1)
	}
	gaps := floats.SubTo(make([]float64, len(values)-1), values[1:], values[:len(values)-1])
	slices.Sort(gaps)
	scale := gaps[(len(gaps)-1)/2] * float64(len(values))
	return scale * scale
}
