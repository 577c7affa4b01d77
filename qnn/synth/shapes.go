package synth

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/finite"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
	"github.com/qnnlab/qnnlab/qnn/internal/sampling"
	"gonum.org/v1/gonum/mat"
)

// Circles returns rowCount points on two circles centered on the origin, with
// radius 1 for class 0 and ½ for class 1.
//
// In Circles, XOR and Spirals the classes are balanced, and noise is the standard
// deviation of the Gaussian noise added to each coordinate. If an argument is
// invalid, they return an empty dataset with the error in Dataset.Err.
func Circles(rowCount int, noise float64, seed uint64) *qnn.Dataset {
	return generateShape("circles", rowCount, noise, seed, func(classIndex int, rng *rand.Rand) (x, y float64) {
		return convertPolarToCartesian(1-float64(classIndex)/2, 2*math.Pi*rng.Float64())
	})
}

// XOR returns rowCount points distributed uniformly on [-1, 1]². Before noise is
// added, the coordinates of class 1 have opposite signs. See [Circles].
func XOR(rowCount int, noise float64, seed uint64) *qnn.Dataset {
	return generateShape("XOR", rowCount, noise, seed, func(classIndex int, rng *rand.Rand) (x, y float64) {
		x = 2*rng.Float64() - 1
		return x, math.Copysign(rng.Float64(), x) * float64(1-2*classIndex)
	})
}

// Spirals returns rowCount points on two interleaved spirals, each with 1.5 turns
// from the origin to radius 1. See [Circles].
func Spirals(rowCount int, noise float64, seed uint64) *qnn.Dataset {
	return generateShape("spirals", rowCount, noise, seed, func(classIndex int, rng *rand.Rand) (x, y float64) {
		radius := math.Sqrt(rng.Float64()) // approximately uniform in arc length
		return convertPolarToCartesian(radius, math.Pi*(3*radius+float64(classIndex)))
	})
}

func convertPolarToCartesian(radius, angle float64) (x, y float64) {
	sin, cos := math.Sincos(angle)
	return radius * cos, radius * sin
}

// generateShape returns rowCount noisy points from samplePoint, alternating
// between classes 0 and 1.
func generateShape(name string, rowCount int, noise float64, seed uint64, samplePoint func(classIndex int, rng *rand.Rand) (x, y float64)) *qnn.Dataset {
	const maxRows = maxDataElements / 2
	switch {
	case rowCount < 1 || rowCount > maxRows:
		return &qnn.Dataset{Err: fmt.Errorf("synth: invalid rowCount %d: must be in [1, %d]", rowCount, maxRows)}
	case noise < 0 || !finite.Is(noise):
		return &qnn.Dataset{Err: fmt.Errorf("synth: invalid noise %g: must be finite and non-negative", noise)}
	}
	d := &qnn.Dataset{Name: name, X: mat.NewDense(rowCount, 2, nil), Y: make([]int, rowCount), Features: names.GenerateFeatures(2), Classes: names.GenerateClasses(2)}
	rng := sampling.SynthStream.NewRand(seed)
	for i := range rowCount {
		x, y := samplePoint(i%2, rng)
		row := d.X.RawRowView(i)
		d.Y[i], row[0], row[1] = i%2, x+noise*rng.NormFloat64(), y+noise*rng.NormFloat64()
	}
	return d
}
