package auto

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// repeatRow returns 400 copies of the probabilities (p, 1 - p).
func repeatRow(p float64) *mat.Dense {
	return mat.NewDense(400, 2, slices.Repeat([]float64{p, 1 - p}, 400))
}

// Class 0 has the frequency 3/4.
var skewedRows = validationRows{labels: slices.Repeat([]int{0, 0, 0, 1}, 100)}

func TestWeightsRecoverClassFrequency(t *testing.T) {
	// 0.75 = ¾·0.8 + ¼·0.6
	weights, mean := selectWeights([]*mat.Dense{repeatRow(0.8), repeatRow(0.01), repeatRow(0.6)}, skewedRows, scorer{})
	if !slices.Equal(weights, []float64{0.75, 0, 0.25}) || math.Abs(mean.At(0, 0)-0.75) > 1e-12 {
		t.Errorf("weights = %v, mean = %g; expected [0.75 0 0.25] and 0.75", weights, mean.At(0, 0))
	}
}

func TestTemperatureRecoversClassFrequency(t *testing.T) {
	// (2/1)ᵝ = 3/1. The prior lowers β by about 0.06.
	if actual, expected := fitInverseTemperature(repeatRow(2.0/3), skewedRows), math.Log2(3)-0.06; math.Abs(actual-expected) > 0.02 {
		t.Errorf("β = %g, expected %g", actual, expected)
	}
}
