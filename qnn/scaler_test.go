package qnn_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"
)

func TestStandardizeMatchesGonum(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		x := mat.NewDense(rapid.SampledFrom([]int{20, 129, 30_000}).Draw(t, "rows"), 3, nil)
		shift, scale := rapid.SampledFrom([]float64{0, 1e9}).Draw(t, "shift"), rapid.SampledFrom([]float64{1e-10, 1, 1e4}).Draw(t, "scale")
		missing := 0
		x.Apply(func(int, int, float64) float64 {
			if rng.IntN(10) == 0 {
				missing++
				return math.NaN()
			}
			return (shift + rng.NormFloat64()) * scale
		}, x)
		s, err := qnn.Standardize(x)
		if err != nil || s.Missing != missing {
			t.Fatalf("error = %v, missing cells = %d, expected %d", err, s.Missing, missing)
		}
		for j := range 3 {
			mean, deviation := stat.PopMeanStdDev(slices.DeleteFunc(mat.Col(nil, j, x), math.IsNaN), nil)
			if math.Abs(s.Apply(j, mean)) > 1e-5 || math.Abs(s.Scale[j]*deviation-1) > 1e-9 || s.Apply(j, math.NaN()) != 0 {
				t.Fatalf("scaler = %+v, expected mean %g and deviation %g", s, mean, deviation)
			}
		}
	})
}

func TestConstantColumnScalesToZeros(t *testing.T) {
	for _, values := range [][]float64{{14.62}, {0.3, math.Nextafter(0.3, 1)}, {math.NaN()}, {0}} {
		column := slices.Repeat(values, 1000)
		s, err := qnn.Standardize(mat.NewDense(len(column), 1, column))
		if err != nil || s.Apply(0, column[0]) != 0 || s.Apply(0, 1e6) != 0 {
			t.Errorf("%v: scaler = %+v, error = %v; expected a map to zeros", values, s, err)
		}
	}
}
