package scoring

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// Bounds in a Calibration.
const (
	MinProbability = 1e-15 // above the clamp of simd.Softmax
	MaxSlope       = 1e3
)

// A Calibration maps probabilities p to
//
//	softmax(Slope·log max(p, MinProbability) + Biases).
type Calibration struct {
	Slope  float64   `cbor:"Slope"`
	Biases []float64 `cbor:"Biases"`
}

// ApplyToRow calibrates the probabilities of one row in place.
func (c Calibration) ApplyToRow(probabilities []float64) {
	for k, p := range probabilities {
		probabilities[k] = c.Slope*math.Log(max(p, MinProbability)) + c.Biases[k]
	}
	ApplySoftmax(probabilities)
}

// ComputeInverse returns the calibration that undoes c.
func (c Calibration) ComputeInverse() Calibration {
	return Calibration{1 / c.Slope, floats.ScaleTo(make([]float64, len(c.Biases)), -1/c.Slope, c.Biases)}
}

// ApplySoftmax replaces z by its softmax, and returns log Σₖ exp zₖ.
func ApplySoftmax(z []float64) (logSumExp float64) {
	largest, sum := floats.Max(z), 0.0
	for k, v := range z {
		z[k] = math.Exp(v - largest)
		sum += z[k]
	}
	for k := range z {
		z[k] /= sum
	}
	return largest + math.Log(sum)
}
