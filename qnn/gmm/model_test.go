package gmm_test

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/gmm"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/combin"
	"pgregory.net/rapid"
)

func TestNewAndSamplePreserveComponents(t *testing.T) {
	expected := []gmm.Component{
		{Weight: 0.25, Mean: []float64{5, -3}, Covariance: mat.NewSymDense(2, []float64{2, -1, -1, 1})},
		{Weight: 0.75, Mean: []float64{0, 1}, Covariance: mat.NewSymDense(2, []float64{0.5, 0.2, 0.2, 1})},
	}
	m := qtest.Must(gmm.New(expected))
	expectComponents(t, m.Components(), expected, 1e-14)
	d := qtest.Must(m.Sample(100_000, 1))
	expectComponents(t, []gmm.Component{estimateClassGaussian(d, 0), estimateClassGaussian(d, 1)}, expected, 0.05)
	resampled := qtest.Must(qtest.Must(qtest.Must(gmm.Config{K: 2}.Fit(t.Context(), d)).Assign(d)).Sample(100_000, 2))
	expectComponents(t, []gmm.Component{estimateClassGaussian(resampled, 0), estimateClassGaussian(resampled, 1)}, expected, 0.07)
	if !math.IsNaN(m.BIC()) {
		t.Errorf("BIC of a mixture from New = %g, expected NaN", m.BIC())
	}
}

func TestEncodingRoundTrip(t *testing.T) {
	for i, form := range allForms {
		d := []*qnn.Dataset{datasets.Iris(), datasets.Penguins()}[i%2]
		m, loaded := qtest.Must(gmm.Config{K: 4, Form: form}.Fit(t.Context(), d)), new(gmm.Model)
		c, loadedClassifier := qtest.Must(m.Assign(d)), new(gmm.Classifier)
		if err := loaded.UnmarshalBinary(qtest.Must(m.MarshalBinary())); err != nil {
			t.Fatal(err)
		}
		if err := loadedClassifier.UnmarshalBinary(qtest.Must(c.MarshalBinary())); err != nil {
			t.Fatal(err)
		}
		if !mat.Equal(qtest.Must(m.Probabilities(d)), qtest.Must(loaded.Probabilities(d))) || m.String() != loaded.String() || !reflect.DeepEqual(m.History(), loaded.History()) ||
			!mat.Equal(qtest.Must(c.Probabilities(d)), qtest.Must(loadedClassifier.Probabilities(d))) || c.HTML() != loadedClassifier.HTML() {
			t.Errorf("%v: the decoded model or classifier differs from the encoded one", form)
		}
		expectError(t, loaded.UnmarshalBinary(qtest.Must(c.MarshalBinary())), "each other")
	}
}

func TestCorruptEncodingDoesNotPanic(t *testing.T) {
	d := addTextColumn(generateBlobs(40, 2, 2, 1), "text", func(i int) int { return i % 2 }).AddColumn("flag", func(r qnn.Row) bool { return r.GetIndex() < 9 })
	d.X.Set(0, 0, math.NaN())
	data := qtest.Must(qtest.Must(qtest.Must(gmm.Config{K: 3, Iterations: 1}.Fit(t.Context(), d)).Assign(d)).MarshalBinary())
	for i := range data {
		var c gmm.Classifier
		if c.UnmarshalBinary(data[:i]) == nil {
			t.Fatalf("UnmarshalBinary of the first %d of %d bytes = nil, expected an error", i, len(data))
		}
		for _, mask := range []byte{1, 2, 0x20, 0x7f, 0x80} {
			corrupted := slices.Clone(data)
			if corrupted[i] ^= mask; c.UnmarshalBinary(corrupted) == nil {
				_, _ = c.Probabilities(d.X)
				_, _ = c.Sample(5, 1)
				_, _ = c.String(), c.Components()
			}
		}
	}
}

func TestZeroModelIsNotFitted(t *testing.T) {
	var m gmm.Model
	d := generateBlobs(4, 1, 2, 1)
	for _, err := range []error{
		qtest.GetError(m.Predict(d)), qtest.GetError(m.Probabilities(d)), qtest.GetError(m.LogDensity(d)), qtest.GetError(m.PredictRow(nil)),
		qtest.GetError(m.Sample(1, 1)), qtest.GetError(m.Assign(d)), qtest.GetError(m.MarshalBinary()), qtest.GetError(new(gmm.Classifier).Predict(d)),
	} {
		if expectError(t, err, "not fitted"); !errors.Is(err, qnn.ErrNotFitted) {
			t.Errorf("error = %v, expected ErrNotFitted", err)
		}
	}
	if !strings.Contains(m.String(), "not fitted") || len(m.Components()) > 0 {
		t.Errorf("String = %q with %d components, expected \"not fitted\" with 0", m.String(), len(m.Components()))
	}
}

func TestPredictRowMatchesPredictByColumnName(t *testing.T) {
	iris := datasets.Iris()
	m := qtest.Must(gmm.Config{K: 3}.Fit(t.Context(), iris))
	reversed := &qnn.Dataset{X: mapCells(iris.X, func(i, j int, _ float64) float64 { return iris.At(i, 3-j) }), Features: slices.Clone(iris.Features)}
	slices.Reverse(reversed.Features)
	for i, expected := range qtest.Must(m.Predict(reversed)) {
		if actual := qtest.Must(m.PredictRow(iris.X.RawRowView(i))); actual != expected {
			t.Errorf("PredictRow at row index %d = %d, expected %d", i, actual, expected)
		}
	}
	t.Run("PredictRow", func(t *testing.T) {
		qtest.ExpectNoAllocations(t, func() { qtest.Must(m.PredictRow(iris.X.RawRowView(0))) })
	})
}

// All rows of a cluster equal its mean, so the contingency table of clusters and classes defines a case.
func TestAssignAndCorrectOrderMaximizeAccuracy(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		k, classCount := rapid.IntRange(1, 5).Draw(r, "components"), rapid.IntRange(2, 5).Draw(r, "classes")
		var components []gmm.Component
		var x []float64
		var y []int
		n := max(k, classCount)
		counts := make([][]int, n)
		for i := range counts {
			counts[i] = make([]int, n)
		}
		for i := range k {
			components = append(components, gmm.Component{Weight: 1, Mean: []float64{20 * float64(i)}, Covariance: newIdentity(1)})
			for class := range classCount {
				counts[i][class] = rapid.IntRange(1, 20).Draw(r, "rows")
				x, y = append(x, slices.Repeat(components[i].Mean, counts[i][class])...), append(y, slices.Repeat([]int{class}, counts[i][class])...)
			}
			copy(counts[i][classCount:], slices.Repeat([]int{slices.Max(counts[i])}, n))
		}
		computeOrderAccuracy := func(order []int) (sum float64) {
			for i, class := range order {
				sum += float64(counts[i][class]) / float64(len(y))
			}
			return sum
		}
		var best float64
		for _, order := range combin.Permutations(n, n) {
			best = max(best, computeOrderAccuracy(order))
		}
		m, d := qtest.Must(gmm.New(components)), &qnn.Dataset{X: mat.NewDense(len(x), 1, x), Y: y}
		expectNear(r, "accuracy of Assign", computeAccuracy(qtest.Must(m.Assign(d)), d), best, 1e-12)
		expectValidProbabilities(t, qtest.Must(m.Assign(d)), d)
		if corrected := qtest.Must(m.CorrectOrder(d)); k == classCount {
			var order []int
			for _, c := range components {
				order = append(order, qtest.Must(corrected.PredictRow(c.Mean)))
			}
			for _, pair := range combin.Combinations(k, 2) {
				swapped := slices.Clone(order)
				swapped[pair[0]], swapped[pair[1]] = order[pair[1]], order[pair[0]]
				expectNear(r, "accuracy gain of a swap after CorrectOrder", max(computeOrderAccuracy(swapped)-computeOrderAccuracy(order), 0), 0, 1e-12)
			}
		}
	})
}
