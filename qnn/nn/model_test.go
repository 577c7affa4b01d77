package nn

import (
	"errors"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/gmm"
	"github.com/qnnlab/qnnlab/qnn/internal/fitted"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func TestPredictErrors(t *testing.T) {
	m := qtest.Must(Config{Standardize: true, Penalty: 1}.Fit(t.Context(), makeBlobs(60, 2, 3, 4, 1)))
	for expected, x := range map[string]mat.Matrix{
		"no rows":                             nil,
		"takes 2 columns, but the data has 3": mat.NewDense(1, 3, nil),
		"row 2, column 1 is infinite":         mat.NewDense(2, 2, []float64{0, 0, math.Inf(1), 0}),
		"row 2 is so far":                     mat.NewDense(2, 2, []float64{0, 0, 1e30, 0}),
	} {
		qtest.ExpectErrors(t, map[string]error{expected: qtest.GetError(m.Predict(x))})
		qtest.ExpectErrors(t, map[string]error{expected: qtest.GetError(m.Probabilities(x))})
	}
}

func TestUnfittedModel(t *testing.T) {
	d := datasets.Iris()
	for _, m := range []*Model{nil, {}} {
		for method, err := range map[string]error{
			"Predict":       qtest.GetError(m.Predict(d)),
			"PredictRow":    qtest.GetError(m.PredictRow(nil)),
			"Probabilities": qtest.GetError(m.Probabilities(d)),
			"Forms":         qtest.GetError(m.Forms()),
			"Loss":          qtest.GetError(m.Loss(d, nil)),
			"Gradient":      qtest.GetError(m.Gradient(d, nil)),
			"MarshalBinary": qtest.GetError(m.MarshalBinary()),
			"Continue":      qtest.GetError(Config{}.Continue(t.Context(), m, d)),
		} {
			if !errors.Is(err, qnn.ErrNotFitted) || strings.HasPrefix(err.Error(), "nn: qnn: ") {
				t.Errorf("%s: error = %v, expected ErrNotFitted with one prefix", method, err)
			}
		}
		for _, actual := range []any{m.Weights(), m.Layers(), m.Sizes(), m.Parameters(), m.Schema(), m.Scaler(), m.History()} {
			if !reflect.ValueOf(actual).IsZero() {
				t.Errorf("result = %#v, expected a zero value", actual)
			}
		}
		if !strings.Contains(m.String(), "not fitted") || !strings.Contains(m.HTML(), "not fitted") {
			t.Errorf(`summary = %q, expected "not fitted"`, m)
		}
	}
	encoded := qtest.Must(qtest.Must(Config{Steps: 1}.Fit(t.Context(), d)).MarshalBinary())
	if err := (*Model)(nil).UnmarshalBinary(encoded); !errors.Is(err, qnn.ErrNotFitted) {
		t.Errorf("UnmarshalBinary on nil: error = %v, expected ErrNotFitted", err)
	}
}

func TestPredictOnViewsConcurrently(t *testing.T) {
	d := makeBlobs(30_000, 3, 3, 4, 2)
	m := qtest.Must(Config{Steps: 5}.Fit(t.Context(), d))
	expected := qtest.Must(m.Predict(d.X))
	parent := mat.NewDense(30_000, 5, nil)
	view := parent.Slice(0, 30_000, 1, 4).(*mat.Dense)
	view.Copy(d.X)
	var wg sync.WaitGroup
	for _, x := range []mat.Matrix{d, view, mat.DenseCopyOf(d.X.T()).T()} {
		wg.Go(func() {
			if !slices.Equal(qtest.Must(m.Predict(x)), expected) {
				t.Errorf("the labels of a %T differ from those of the dense matrix", x)
			}
		})
	}
	wg.Wait()
	t.Run("PredictRow", func(t *testing.T) {
		qtest.ExpectNoAllocations(t, func() { qtest.Must(m.PredictRow([]float64{1, 2, 3})) })
	})
}

func TestEncoding(t *testing.T) {
	d := datasets.Wine()
	m := qtest.Must(Config{Hidden: []int{3}, Rank: 2, Steps: 10}.Fit(t.Context(), d))
	var loaded Model
	if err := loaded.UnmarshalBinary(qtest.Must(m.MarshalBinary())); err != nil {
		t.Fatal(err)
	}
	if !mat.Equal(qtest.Must(loaded.Probabilities(d)), qtest.Must(m.Probabilities(d))) || loaded.String() != m.String() {
		t.Error("the decoded model differs from the original")
	}
	for expected, corrupt := range map[string]func(*modelData){
		`len\(Weights\) is 269, expected 270`: func(data *modelData) { data.Weights = data.Weights[1:] },
		`0 class names`:                       func(data *modelData) { data.Schema.Classes = nil },
		`(?i)scal(er|ing)`:                    func(data *modelData) { data.Scaler.Scale = nil },
		`the limit is`:                        func(data *modelData) { data.Shape.Rank = math.MaxInt },
		`Rank -1`:                             func(data *modelData) { data.Shape.Rank = -1 },
		`Sizes\[1\] 0`:                        func(data *modelData) { data.Shape.Sizes = []int{13, 0, 3} },
		`Weights\[5\] NaN`:                    func(data *modelData) { data.Weights[5] = float32(math.NaN()) },
	} {
		data := m.data
		data.Weights = slices.Clone(data.Weights)
		corrupt(&data)
		corrupted := &Model{data, fitted.NewCore(data.Metadata, nil)}
		err := loaded.UnmarshalBinary(qtest.Must(corrupted.MarshalBinary()))
		if err == nil || !regexp.MustCompile(expected).MatchString(err.Error()) {
			t.Errorf("error = %v, expected a match of %q", err, expected)
		}
		expectOwnPrefix(t, err)
	}
}

func TestFormsEqualLogitsInRawUnits(t *testing.T) {
	d := datasets.Wine()
	for _, c := range []Config{{}, {Rank: 3}, {Neuron: Conventional}} {
		m := qtest.Must(c.Fit(t.Context(), d))
		expected := computeReferenceLogits(m, d.X)
		for k, f := range qtest.Must(m.Forms()) {
			for i := range d.Y {
				x := d.X.RowView(i)
				if actual := mat.Inner(x, f.A, x) + floats.Dot(f.B, d.X.RawRowView(i)) + f.C; math.Abs(actual-expected.At(i, k)) > 1e-9 {
					t.Fatalf("%+v: class %d, row index %d: score = %g, expected %g", c, k, i, actual, expected.At(i, k))
				}
			}
		}
	}
	if _, err := qtest.Must(Config{Hidden: []int{2}, Steps: 1}.Fit(t.Context(), d)).Forms(); err == nil {
		t.Error("error = nil, expected one for a hidden layer")
	}
}

func TestFromMixtureReproducesPosteriors(t *testing.T) {
	timestamps := mapFirstColumn(datasets.Wine(), func(_ int, v float64) float64 { return 1.7e9 + v })
	for _, d := range []*qnn.Dataset{datasets.Iris(), timestamps, datasets.Ionosphere()} { // the last has a constant column
		mixture := qtest.Must(gmm.ClassifierConfig{K: 1}.Fit(t.Context(), d))
		if !mat.EqualApprox(qtest.Must(qtest.Must(FromMixture(mixture)).Probabilities(d)), qtest.Must(mixture.Probabilities(d)), 1e-4) {
			t.Errorf("%s: the probabilities differ from the mixture's", d.Name)
		}
	}
	if _, err := FromMixture(qtest.Must(gmm.ClassifierConfig{K: 2}.Fit(t.Context(), datasets.Iris()))); err == nil {
		t.Error("error = nil, expected one for two Gaussians per class")
	}
	if _, err := FromMixture((*gmm.Classifier)(nil)); !errors.Is(err, qnn.ErrNotFitted) {
		t.Errorf("nil mixture: error = %v, expected ErrNotFitted", err)
	}
	if _, err := FromMixture(new(gmm.Classifier)); !errors.Is(err, qnn.ErrNotFitted) {
		t.Errorf("zero mixture: error = %v, expected ErrNotFitted", err)
	}
}

func TestFromMixtureFollowsTheComponentClasses(t *testing.T) {
	// keepRows returns iris with the given numbers of rows of each class.
	keepRows := func(counts ...int) *qnn.Dataset {
		var rowIndexes []int
		for class, count := range counts {
			for i := range count {
				rowIndexes = append(rowIndexes, 50*class+i)
			}
		}
		return datasets.Iris().Subset(rowIndexes)
	}
	d := keepRows(50, 0, 50)
	mixture := qtest.Must(gmm.ClassifierConfig{K: 1}.Fit(t.Context(), d))
	if !mat.EqualApprox(qtest.Must(qtest.Must(FromMixture(mixture)).Probabilities(d)), qtest.Must(mixture.Probabilities(d)), 1e-4) {
		t.Error("with component counts [1 0 1], the probabilities differ from the mixture's")
	}
	mixture = qtest.Must(gmm.ClassifierConfig{K: 2}.Fit(t.Context(), keepRows(50, 0, 1)))
	if classes := mixture.ComponentClasses(); !slices.Equal(classes, []int{0, 0, 2}) {
		t.Fatalf("component classes = %v, expected [0 0 2]", classes)
	}
	qtest.ExpectErrors(t, map[string]error{"more than one Gaussian": qtest.GetError(FromMixture(mixture))})
}

func TestNewFromLayersPreservesScaling(t *testing.T) {
	d := mapFirstColumn(datasets.Wine(), replaceRow7(math.NaN()))
	for _, c := range []Config{{}, {Neuron: Conventional, Hidden: []int{4}}} {
		original := qtest.Must(c.Fit(t.Context(), d))
		layers := original.Layers()
		rebuilt := qtest.Must(New(original.Schema(), layers...))
		clear(layers[0].Scaler.Scale) // neither model may share it
		if !mat.Equal(qtest.Must(rebuilt.Probabilities(d)), qtest.Must(original.Probabilities(d))) || computeAccuracy(rebuilt, d) < 0.95 {
			t.Errorf("%+v: accuracy = %g, expected %g", c, computeAccuracy(rebuilt, d), computeAccuracy(original, d))
		}
	}
}

func TestNewErrors(t *testing.T) {
	schema := qnn.Schema{Features: []string{"x"}, Classes: []string{"a", "b"}}
	w := mat.NewDense(1, 2, nil)
	for expected, layers := range map[string][]Layer{
		"0 layers":                               nil,
		"0 Products":                             {{W: w}},
		"layers[0].W is nil":                     {{Neuron: Conventional}},
		"W is 3×2, expected 1×2":                 {{Neuron: Conventional, W: mat.NewDense(3, 2, nil)}},
		"len(B) is 1, expected 2":                {{Neuron: Conventional, W: w, B: []float64{1}}},
		"Products[0]: shape mismatch: Wg is 2×2": {{Products: []Product{{Wr: w, Wg: mat.NewDense(2, 2, nil)}}}},
		"layers[0].Scaler":                       {{Neuron: Conventional, W: w, Scaler: &qnn.Scaler{}}},
		"layers[1] has a Scaler":                 {{Neuron: Conventional, W: w}, {Neuron: Conventional, W: mat.NewDense(2, 2, nil), Scaler: &qnn.Scaler{}}},
		"2 class names":                          {{Neuron: Conventional, W: mat.NewDense(1, 5, nil)}},
		"Weights[3] +Inf":                        {{Neuron: Conventional, W: w, B: []float64{0, math.Inf(1)}}},
	} {
		_, err := New(schema, layers...)
		qtest.ExpectErrors(t, map[string]error{expected: err})
		expectOwnPrefix(t, err)
	}
}

func TestShapeErrorsWrapErrShape(t *testing.T) {
	d := datasets.Iris()
	m := qtest.Must(Config{Steps: 1}.Fit(t.Context(), d))
	for name, err := range map[string]error{
		"weight count": qtest.GetError(m.Loss(d, m.Weights()[1:])),
		"input count":  qtest.GetError(New(d.Schema(), Layer{Neuron: Conventional, W: mat.NewDense(5, 3, nil)})),
		"class count":  qtest.GetError(New(d.Schema(), Layer{Neuron: Conventional, W: mat.NewDense(4, 2, nil)})),
	} {
		if !errors.Is(err, qnn.ErrShape) {
			t.Errorf("%s: error = %v, expected ErrShape", name, err)
		}
	}
}
