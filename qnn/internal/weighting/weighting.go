// Package weighting holds the arithmetic on the weights of rows.
package weighting

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// Weights has a non-negative weight for each row. If it is nil, every row has weight 1.
type Weights []float64

// GetWeight returns the weight of the row with index i.
func (w Weights) GetWeight(i int) float64 {
	if w == nil {
		return 1
	}
	return w[i]
}

// NormalizeMean returns a copy of w that is scaled to a mean of 1, or nil if all its weights are equal.
func (w Weights) NormalizeMean() Weights {
	if len(w) == 0 || slices.Min(w) == slices.Max(w) {
		return nil
	}
	scaled, largest := make(Weights, len(w)), slices.Max(w)
	for i, weight := range w {
		scaled[i] = weight / largest // so that the sum is finite
	}
	floats.Scale(float64(len(w))/floats.Sum(scaled), scaled)
	return scaled
}

// SelectRows returns the weights of the rows with the given indexes.
func (w Weights) SelectRows(rowIndexes []int) (selected Weights) {
	for i := 0; w != nil && i < len(rowIndexes); i++ {
		selected = append(selected, w[rowIndexes[i]])
	}
	return selected
}

// SumByClass returns the total weight of the rows with each label.
func (w Weights) SumByClass(labels []int, classCount int) []float64 {
	totals := make([]float64, classCount)
	for i, label := range labels {
		totals[label] += w.GetWeight(i)
	}
	return totals
}

// ComputeAccuracy returns the weighted fraction of the rows whose predicted label is the actual one.
func (w Weights) ComputeAccuracy(predicted, actual []int) float64 {
	isCorrect := make([]float64, len(predicted))
	for i, label := range actual {
		if predicted[i] == label {
			isCorrect[i] = 1
		}
	}
	return stat.Mean(isCorrect, w)
}
