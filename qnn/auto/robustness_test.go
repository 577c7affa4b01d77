package auto

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/dbnn"
	"github.com/qnnlab/qnnlab/qnn/gmm"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"github.com/qnnlab/qnnlab/qnn/nn"
	"gonum.org/v1/gonum/mat"
)

// forEachFamily runs test on the default Config of each family.
func forEachFamily(t *testing.T, test func(t *testing.T, fit func(*qnn.Dataset) qnn.Classifier)) {
	for _, learner := range []qnn.Learner{nn.Config{}, gmm.ClassifierConfig{}, dbnn.Config{}, twoFoldConfig} {
		t.Run(fmt.Sprintf("%T", learner), func(t *testing.T) {
			test(t, func(d *qnn.Dataset) qnn.Classifier { return qtest.Must(learner.Learn(t.Context(), d)) })
		})
	}
}

// addCategories returns d with one more column, in which row i has the category getIndex(i).
func addCategories(d *qnn.Dataset, categoryCount int, getIndex func(i int) int) *qnn.Dataset {
	rowCount, featureCount := d.Dims()
	wide := &qnn.Dataset{X: mat.NewDense(rowCount, featureCount+categoryCount, nil), Y: d.Y, Features: d.Schema().Features, Categories: map[string][]string{}}
	wide.X.Copy(d.X)
	for k := range categoryCount {
		wide.Features, wide.Categories["code"] = append(wide.Features, fmt.Sprint("code=", k)), append(wide.Categories["code"], fmt.Sprint(k))
	}
	for i := range rowCount {
		wide.X.Set(i, featureCount+getIndex(i), 1)
	}
	return wide
}

func TestSentinelRowAndNoiseColumnCostLittle(t *testing.T) {
	const splitCount = 4
	wine, rng := datasets.Wine(), rand.New(rand.NewPCG(1, 0))
	noisy := addCategories(wine, 200, func(int) int { return rng.IntN(200) })
	forEachFamily(t, func(t *testing.T, fit func(*qnn.Dataset) qnn.Classifier) {
		var clean, withSentinel, withNoise float64
		for seed := range uint64(splitCount) {
			train, test := wine.Split(0.7, seed)
			clean += scoreAccuracy(fit(train), test) / splitCount
			train.X.SetRow(4, slices.Repeat([]float64{999999}, len(wine.Features)))
			m := fit(train)
			withSentinel += scoreAccuracy(m, test) / splitCount
			if expected := wine.Features[0] + " (999999 in row 5)"; !strings.Contains(fmt.Sprint(m), expected) {
				t.Errorf("summary =\n%v\nexpected it to contain %q", m, expected)
			}
			train, test = noisy.Split(0.7, seed)
			withNoise += scoreAccuracy(fit(train), test) / splitCount
		}
		if clean < 0.93 || min(withSentinel, withNoise) < clean-0.03 {
			t.Errorf("accuracy = %.3f, %.3f with a sentinel row, %.3f with a noise column; expected a loss below 0.03", clean, withSentinel, withNoise)
		}
	})
}

func TestExtrapolationIsNotCertain(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	d := generateRows(1000, 3, 1, func(row []float64) bool { return row[0]+row[1]*row[1]+rng.NormFloat64() > 1 })
	d = addCategories(d, 3, func(i int) int { return min(i, 1) + min(i, 1)*(i%2) }) // only row 0 has category 0
	forEachFamily(t, func(t *testing.T, fit func(*qnn.Dataset) qnn.Classifier) {
		p := qtest.Must(fit(d).Probabilities(mat.NewDense(6, 6, []float64{
			1, 0, 0, 0, 1, 0, // on the boundary
			1, 0, 0, 1, 0, 0, // likewise, in the rare category
			200, 0, 0, 0, 1, 0,
			1000, 0, 0, 0, 1, 0,
			0, -1e300, 0, 0, 1, 0,
			1e300, 1e300, 1e300, 0, 1, 0,
		})))
		if mat.Min(p) < 0.01 || math.Abs(p.At(2, 1)-p.At(3, 1)) > 0.01 || p.At(3, 1) < 0.9 {
			t.Errorf("probabilities =\n%.3g\nexpected none below 0.01, and rows 3 and 4 alike in class 1", mat.Formatted(p))
		}
	})
}
