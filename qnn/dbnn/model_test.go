package dbnn

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/eval"
	"github.com/qnnlab/qnnlab/qnn/internal/fitted"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// The paper's formulas, evaluated on Subnets, must give the model's labels and win counts.
func TestSubnetsReproducePredictions(t *testing.T) {
	runOnEachImplementation(t, func(t *testing.T) {
		d := datasets.Iris()
		for _, c := range []Config{{}, {Basis: Polynomial}, {Basis: Polynomial, Spread: 1}, {Basis: Polynomial, Degree: 3}, {Basis: Radial, Unscaled: true}} {
			c.Nodes = 3
			m := qtest.Must(c.Fit(t.Context(), d))
			labels, nodeLabels, p := qtest.Must(m.Predict(d)), qtest.Must(m.Subclusters().Predict(d)), qtest.Must(m.Probabilities(d))
			subnets := m.Subnets()
			for i, y := range d.Y {
				var basisValues []float64
				for _, subnet := range subnets {
					for k := range c.Nodes {
						w := mat.Row(nil, k, subnet.W)
						if subnet.Bias != nil {
							w = append(w, subnet.Bias[k])
						}
						basisValues = append(basisValues, evaluateBasis(m.data.BasisFunction, d.X.RawRowView(i), w))
					}
				}
				subnets[y].Wins[floats.MaxIdx(basisValues[y*c.Nodes:][:c.Nodes])]--
				globalWinner := floats.MaxIdx(basisValues)
				actual := []int{nodeLabels[i], labels[i], qtest.Must(m.PredictRow(d.X.RawRowView(i))), floats.MaxIdx(p.RawRowView(i))}
				if class := globalWinner / c.Nodes; !slices.Equal(actual, []int{globalWinner, class, class, class}) || math.Abs(floats.Sum(p.RawRowView(i))-1) > 1e-12 {
					t.Fatalf("%+v, row index %d: labels = %v, probabilities = %v; expected those of node %d", c, i, actual, p.RawRowView(i), globalWinner)
				}
			}
			for class, subnet := range subnets {
				if slices.Min(subnet.Wins) != 0 || slices.Max(subnet.Wins) != 0 {
					t.Errorf("%+v: class %d: Wins minus the recomputed counts = %v, expected zeros", c, class, subnet.Wins)
				}
			}
		}
	})
}

func TestProbabilitiesAreCalibrated(t *testing.T) {
	train, test := makeBlobs(8000, 4, 3).Split(0.5, 1)
	for _, basis := range bases {
		const seedCount = 10 // the gap of one fit varies by ±0.03 with the seed
		var accuracy, confidence float64
		for seed := range uint64(seedCount) {
			m := qtest.Must(Config{Basis: basis, Epochs: 10, Seed: seed}.Fit(t.Context(), train))
			p := qtest.Must(m.Probabilities(test))
			for i := range test.Y {
				confidence += floats.Max(p.RawRowView(i)) / float64(seedCount*len(test.Y))
			}
			accuracy += qtest.Must(eval.Score(m, test)).Accuracy / seedCount
		}
		if math.Abs(confidence-accuracy) > 0.1 {
			t.Errorf("%v: mean confidence = %.3f, expected within 0.1 of the accuracy %.3f", basis, confidence, accuracy)
		}
	}
}

func TestEncodingRoundTrip(t *testing.T) {
	d := datasets.Wine()
	for _, basis := range bases {
		m, loaded := qtest.Must(Config{Basis: basis}.Fit(t.Context(), d)), new(Model)
		if err := loaded.UnmarshalBinary(qtest.Must(m.MarshalBinary())); err != nil {
			t.Fatal(err)
		}
		if !mat.Equal(qtest.Must(m.Probabilities(d)), qtest.Must(loaded.Probabilities(d))) || !reflect.DeepEqual(m.Subnets(), loaded.Subnets()) || m.HTML() != loaded.HTML() {
			t.Errorf("decoded model:\n%v\nexpected:\n%v", loaded, m)
		}
	}
}

func TestUnmarshalErrors(t *testing.T) {
	m := qtest.Must(Config{}.Fit(t.Context(), datasets.Iris()))
	decodeCorrupted := func(corrupt func(*modelData)) error {
		data := m.data
		data.Weights = slices.Clone(data.Weights)
		corrupt(&data)
		corrupted := &Model{data, fitted.NewCore(data.Metadata, nil)}
		return new(Model).UnmarshalBinary(qtest.Must(corrupted.MarshalBinary()))
	}
	qtest.ExpectErrors(t, map[string]error{
		"invalid model encoding":            new(Model).UnmarshalBinary(qtest.Must(m.MarshalBinary())[:100]),
		"0 classes":                         decodeCorrupted(func(d *modelData) { d.Schema.Classes = nil }),
		"len(ClassRows) is 2, expected 3":   decodeCorrupted(func(d *modelData) { d.ClassRowCounts = d.ClassRowCounts[1:] }),
		"ClassRows, from -1":                decodeCorrupted(func(d *modelData) { d.ClassRowCounts = []int{50, -1, 50} }),
		"Nodes 0":                           decodeCorrupted(func(d *modelData) { d.NodesPerClass = 0 }),
		"len(Wins) is 24":                   decodeCorrupted(func(d *modelData) { d.NodesPerClass = 1 << 62 }),
		"len(Weights) is 119, expected 120": decodeCorrupted(func(d *modelData) { d.Weights = d.Weights[1:] }),
		"Weights[7] +Inf":                   decodeCorrupted(func(d *modelData) { d.Weights[7] = float32(math.Inf(1)) }),
		"Sharpness NaN":                     decodeCorrupted(func(d *modelData) { d.InverseTemperature = math.NaN() }),
		"Function.Basis 7":                  decodeCorrupted(func(d *modelData) { d.BasisFunction.Basis = 7 }),
	})
	err := decodeCorrupted(func(d *modelData) { d.Scaler.Scale = nil })
	if !regexp.MustCompile(`(?i)scal(er|ing)`).MatchString(fmt.Sprint(err)) {
		t.Errorf("error = %v, expected one about the Scaler", err)
	}
}

func FuzzUnmarshal(f *testing.F) {
	for _, basis := range bases {
		f.Add(qtest.Must(qtest.Must(Config{Basis: basis, Nodes: 2, Epochs: 1}.Fit(f.Context(), makeBlobs(9, 2, 1))).MarshalBinary()))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		m := new(Model)
		if m.UnmarshalBinary(data) != nil {
			return
		}
		label, err := m.PredictRow(make([]float64, len(m.Schema().Features)))
		if err == nil && label >= len(m.Subnets()) || m.Subclusters().String() == "" {
			t.Errorf("label = %d, expected a class of the model, and a summary of its subclusters:\n%v", label, m)
		}
	})
}

func TestPredictErrors(t *testing.T) {
	m := qtest.Must(Config{}.Fit(t.Context(), datasets.Iris()))
	qtest.ExpectErrors(t, map[string]error{
		"takes 4 columns":             qtest.GetError(m.Predict(mat.NewDense(1, 3, nil))),
		"no rows":                     qtest.GetError(m.Predict(nil)),
		"row 1, column 2 is infinite": qtest.GetError(m.Probabilities(mat.NewDense(1, 4, []float64{1, math.Inf(1), 1, 1}))),
		"overflow":                    qtest.GetError(qtest.Must(Config{Standardize: true}.Fit(t.Context(), datasets.Iris())).PredictRow([]float64{1e300, 1, 1, 1})),
		"not fitted":                  qtest.GetError(eval.Score(new(Model), datasets.Iris())),
	})
}

func TestUnfittedModel(t *testing.T) {
	d := datasets.Iris()
	for _, m := range []*Model{nil, {}} {
		for method, err := range map[string]error{
			"Predict":       qtest.GetError(m.Predict(d)),
			"PredictRow":    qtest.GetError(m.PredictRow(nil)),
			"Probabilities": qtest.GetError(m.Probabilities(d)),
			"Subclusters":   qtest.GetError(m.Subclusters().Probabilities(d)),
			"MarshalBinary": qtest.GetError(m.MarshalBinary()),
		} {
			if !errors.Is(err, qnn.ErrNotFitted) {
				t.Errorf("%s: error = %v, expected ErrNotFitted", method, err)
			}
		}
		for _, actual := range []any{m.Parameters(), m.Subnets(), m.Basis(), m.Schema(), m.History()} {
			if !reflect.ValueOf(actual).IsZero() {
				t.Errorf("result = %#v, expected a zero value", actual)
			}
		}
		if !strings.Contains(m.String(), "not fitted") || !strings.Contains(m.HTML(), "not fitted") {
			t.Errorf(`summary = %q, expected "not fitted"`, m)
		}
	}
	encoded := qtest.Must(qtest.Must(Config{Epochs: 1}.Fit(t.Context(), d)).MarshalBinary())
	if err := (*Model)(nil).UnmarshalBinary(encoded); !errors.Is(err, qnn.ErrNotFitted) {
		t.Errorf("UnmarshalBinary on nil: error = %v, expected ErrNotFitted", err)
	}
}

func TestScoreMatchesByName(t *testing.T) {
	d := datasets.Iris()
	m := qtest.Must(Config{}.Fit(t.Context(), d))
	reordered := d.Subset([]int{50, 70, 83, 100, 133})
	expected := qtest.Must(eval.Score(m, reordered))
	slices.Reverse(reordered.Features)
	reordered.Classes = []string{d.Classes[2], d.Classes[1]}
	for i := range reordered.Y {
		slices.Reverse(reordered.X.RawRowView(i))
		reordered.Y[i] = 2 - reordered.Y[i]
	}
	if actual := qtest.Must(eval.Score(m, reordered)); actual.String() != expected.String() {
		t.Errorf("report:\n%v\nexpected:\n%v", actual, expected)
	}
}
