// Package scoring judges and calibrates predicted probabilities.
package scoring

import (
	"math"

	"github.com/qnnlab/qnnlab/qnn/internal/weighting"
	"gonum.org/v1/gonum/mat"
)

// SumLoss returns the sum over the rows of the log loss and twice the Brier score,
//
//	weight·(-log p_y + 2·Σₖ (pₖ - [k = y])²),
//
// where y is the label. Both terms are proper scoring rules. The second is bounded
// and follows the error rate closely, so a few confident mistakes do not decide a comparison.
func SumLoss(probabilities *mat.Dense, labels []int, weights weighting.Weights) (sum float64) {
	for i, label := range labels {
		row := probabilities.RawRowView(i)
		brierScore := 1 - 2*row[label]
		for _, p := range row {
			brierScore += p * p
		}
		sum += weights.GetWeight(i) * (2*brierScore - math.Log(max(row[label], MinProbability)))
	}
	return sum
}
