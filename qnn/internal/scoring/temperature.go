package scoring

import (
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/qnn/internal/simd"
)

// FitInverseTemperature returns the β in [minimum, maximum] that minimizes
//
//	priorSlope·β - Σᵢ rowWeights[i]·log softmax(β·scoresᵢ)[labels[i]],
//
// where scores is a tile, and rowWeights are 0 for padding.
func FitInverseTemperature(scores simd.Matrix[float32], labels, rowWeights []float32, priorSlope, minimum, maximum float64) float64 {
	// The loss is convex in β, so bisect log β on the sign of its derivative.
	const bisectionCount = 10
	z, losses := simd.NewMatrix[float32](scores.Rows, scores.Cols), make([]float32, scores.Cols)
	ones := slices.Repeat([]float32{1}, scores.Cols)
	low, high := math.Log(minimum), math.Log(maximum)
	for range bisectionCount {
		middle := (low + high) / 2
		simd.MulElements(z.Data, float32(math.Exp(middle)), scores.Data, ones, simd.Set)
		simd.Softmax(z, labels, rowWeights, losses)
		derivative := priorSlope
		for i, dz := range z.Data {
			derivative += float64(dz * scores.Data[i])
		}
		if derivative < 0 {
			low = middle
		} else {
			high = middle
		}
	}
	return math.Exp(low)
}
