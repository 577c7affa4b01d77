package qnn_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"
)

func fitRobustColumn(cells []float64) qnn.Scaler {
	return qtest.Must((&qnn.Dataset{X: mat.NewDense(len(cells), 1, cells)}).FitRobustScaler())
}

func TestRobustScalerClipsSentinels(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		cells := make([]float64, rapid.SampledFrom([]int{50, 300, 5000}).Draw(t, "rows"))
		for i := range cells {
			cells[i] = 7 + 3*rng.Float64()
		}
		clean := fitRobustColumn(cells)
		if mean, deviation := stat.PopMeanStdDev(cells, nil); clean.Outliers != nil || math.Abs(clean.Apply(0, mean+deviation)-1) > 1e-9 {
			t.Fatalf("scaler = %+v, expected mean %g, deviation %g and no outliers", clean, mean, deviation)
		}

		sentinel := rapid.SampledFrom([]float64{-999, 999999, 1e100}).Draw(t, "sentinel")
		count := rapid.IntRange(1, len(cells)/5).Draw(t, "count")
		low, high := floats.Min(cells[count+1:]), floats.Max(cells[count+1:])
		cells[0] = math.NaN()
		copy(cells[1:], slices.Repeat([]float64{sentinel}, count))
		s := fitRobustColumn(cells)
		expected := []qnn.Outlier{{Feature: "x1", Count: count, Row: 1, Value: sentinel}}
		if !slices.Equal(s.Outliers, expected) || !floats.EqualApprox([]float64{s.Low[0], s.High[0]}, []float64{low - (high-low)/4, high + (high-low)/4}, 1e-12) {
			t.Fatalf("scaler = %+v, expected the outliers %v, and bounds around [%g, %g]", s, expected, low, high)
		}
		var scaled []float64
		for _, v := range cells[1:] {
			scaled = append(scaled, s.Apply(0, v))
		}
		if mean, deviation := stat.PopMeanStdDev(scaled, nil); math.Abs(mean) > 1e-9 || math.Abs(deviation-1) > 1e-9 || s.Apply(0, math.NaN()) != 0 {
			t.Fatalf("scaled cells have mean %g and deviation %g, expected 0 and 1", mean, deviation)
		}
	})
}

func TestRobustScalerOnColumnsWithFewValues(t *testing.T) {
	padWithZeros := func(cells ...float64) []float64 { return append(make([]float64, 1000), cells...) }
	distantGroups := make([]float64, 300) // 80% in a narrow group, and two more groups far from it
	for i := range distantGroups {
		distantGroups[i] = float64(max(i/30-7, 0)) + 1e-6*float64(i)
	}
	for name, c := range map[string]struct {
		cells        []float64
		outlierCount int
		unitStep     float64 // between the scaled values of 0 and 1; NaN if it is not checked
	}{
		"rare category":         {padWithZeros(1), 0, 2},
		"flag with a sentinel":  {padWithZeros(1, 1, 999999), 1, 2},
		"constant":              {padWithZeros(), 0, 0},
		"all missing":           {[]float64{math.NaN(), math.NaN()}, 0, 0},
		"three levels":          {padWithZeros(1, 2), 0, math.NaN()},
		"uneven levels":         {padWithZeros(1, 5), 0, math.NaN()},
		"four uneven levels":    {padWithZeros(10, 11, 20), 0, math.NaN()},
		"mostly zero":           {padWithZeros(1, 2, 3, 4, 5, 6, 7, 8), 0, math.NaN()},
		"zero far from amounts": {padWithZeros(1000, 1001, 1002, 1003, 1004), 0, math.NaN()},
		"distant groups":        {distantGroups, 0, math.NaN()},
	} {
		s := fitRobustColumn(c.cells)
		if step := s.Apply(0, 1) - s.Apply(0, 0); len(s.Outliers) != c.outlierCount || math.Abs(step-c.unitStep) > 1e-9 || s.Validate(1) != nil {
			t.Errorf("%s: scaler = %+v with a step of %g, expected %d outliers and a step of %g", name, s, step, c.outlierCount, c.unitStep)
		}
	}
}

func TestScalerRejectsInvalidBounds(t *testing.T) {
	validate := func(low, high []float64) error {
		return qnn.Scaler{Shift: []float64{0}, Scale: []float64{1}, Low: low, High: high}.Validate(1)
	}
	qtest.ExpectErrors(t, map[string]error{
		"Scaler.High has 0 values": validate([]float64{0}, nil),
		"Scaler.Low[0] is NaN":     validate([]float64{math.NaN()}, []float64{0}),
		"must not exceed":          validate([]float64{1}, []float64{0}),
	})
}
