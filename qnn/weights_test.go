package qnn_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/auto"
	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/dbnn"
	"github.com/qnnlab/qnnlab/qnn/eval"
	"github.com/qnnlab/qnnlab/qnn/gmm"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"github.com/qnnlab/qnnlab/qnn/nn"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// makeWeightedRows returns iris with integer weights, and with each row repeated that often.
func makeWeightedRows() (weighted, repeated *qnn.Dataset) {
	weighted = datasets.Iris().SelectColumns(datasets.Iris().Features[0], datasets.Iris().Features[1], datasets.Iris().Label)
	var rows []int
	for i, label := range weighted.Y {
		count := i%4 + 3*(label%2)*(i%2)
		weighted.Weights, rows = append(weighted.Weights, 1000*float64(count)), append(rows, slices.Repeat([]int{i}, count)...)
	}
	repeated = weighted.Subset(rows)
	repeated.Weights = nil
	return weighted, repeated
}

func TestWeightsEqualRepeatedRows(t *testing.T) {
	weighted, repeated := makeWeightedRows()
	dropFirstClass := func(d *qnn.Dataset) *qnn.Dataset {
		return d.FilterRows(func(r qnn.Row) bool { return d.Y[r.GetIndex()] > 0 }).ChooseLabel(d.Label)
	}
	for _, l := range []qnn.Learner{
		nn.Config{Neuron: nn.Conventional, Penalty: qnn.Off, Standardize: true, Tolerance: 1e-9},
		nn.Config{Neuron: nn.Conventional, Penalty: qnn.Off, Standardize: true, Tolerance: 1e-9, Balanced: true},
		gmm.ClassifierConfig{K: 1, Pooling: qnn.Off, Standardize: true},
		gmm.ClassifierConfig{K: 1, Pooling: math.Inf(1), Shrinkage: qnn.Off, Standardize: true},
	} {
		a, b := qtest.Must(l.Learn(t.Context(), dropFirstClass(weighted))), qtest.Must(l.Learn(t.Context(), dropFirstClass(repeated)))
		if !mat.EqualApprox(qtest.Must(a.Probabilities(weighted)), qtest.Must(b.Probabilities(weighted)), 1e-3) {
			t.Errorf("%+v: the probabilities differ", l)
		}
	}
	config := gmm.Config{Initial: qtest.Must(gmm.Config{K: 2}.Fit(t.Context(), repeated)).Components(), Iterations: 5, Tolerance: qnn.Off}
	a, b := qtest.Must(config.Fit(t.Context(), weighted)), qtest.Must(config.Fit(t.Context(), repeated))
	rowRatio := float64(len(repeated.Y)) / float64(floats.Count(func(w float64) bool { return w > 0 }, weighted.Weights))
	actual, expected := []float64{rowRatio * a.LogLikelihood(), rowRatio * (a.ICL() - a.BIC())}, []float64{b.LogLikelihood(), b.ICL() - b.BIC()}
	if !floats.EqualApprox(actual, expected, 1e-9) {
		t.Errorf("log-likelihood and entropy = %v, expected %v", actual, expected)
	}
}

func TestEveryLearnerUsesWeights(t *testing.T) {
	// Each row occurs with both labels, so only the weights tell the classes apart.
	d := &qnn.Dataset{X: mat.NewDense(800, 1, nil)}
	for i := range 800 {
		x := float64(i/2)/200 - 1
		d.X.Set(i, 0, x)
		if d.Y, d.Weights = append(d.Y, i%2), append(d.Weights, 1); (x > 0) == (i%2 == 1) {
			d.Weights[i] = 9
		}
	}
	withNoise := d.Subset(append(rand.New(rand.NewPCG(1, 1)).Perm(800), 0, 1, 2))
	for i := 800; i < 803; i++ {
		withNoise.X.Set(i, 0, 1e9)
		withNoise.Weights[i] = 0
	}
	for _, l := range []qnn.Learner{nn.Config{}, nn.Config{Hidden: []int{4}, Batch: 64, Holdout: 0.2}, gmm.ClassifierConfig{}, dbnn.Config{Nodes: 1}, auto.Config{}} {
		m := qtest.Must(l.Learn(t.Context(), withNoise))
		if accuracy := qtest.Must(eval.Score(m, d)).Accuracy; accuracy < 0.85 {
			t.Errorf("%+v: weighted accuracy = %g, expected about 0.9", l, accuracy)
		}
		if !mat.Equal(qtest.Must(m.Probabilities(d)), qtest.Must(qtest.Must(l.Learn(t.Context(), withNoise.PreviewRows(800))).Probabilities(d))) {
			t.Errorf("%+v: rows of weight 0 changed the fit", l)
		}
	}
}

func TestChooseWeights(t *testing.T) {
	penguins := datasets.Penguins()
	d := penguins.ChooseWeights("year").SortRows("-year").DropColumns("sex").PreviewRows(2)
	if !slices.Equal(d.Weights, []float64{2009, 2009}) || slices.Contains(d.Features, "year") || !slices.Equal(d.GetColumn("year").Numbers, d.Weights) {
		t.Errorf("weights = %v, features = %q", d.Weights, d.Features)
	}
	if err := errors.Join(d.SummarizeBy("species").Validate(), d.CountValues("island").Validate(), d.CrossTabulate("island", "species").Validate()); err != nil {
		t.Errorf("statistics of weighted rows: %v", err)
	}
	validateWeights := func(weights ...float64) error { return (&qnn.Dataset{X: d.X, Weights: weights}).Validate() }
	qtest.ExpectErrors(t, map[string]error{
		"row 4 has weight NaN": penguins.ChooseWeights("body_mass_g").Err,
		"of kind categorical":  penguins.ChooseWeights("sex").Err,
		"2 rows but 1 Weights": validateWeights(1),
		"row 2 has weight -1":  validateWeights(1, -1),
		"every row":            validateWeights(0, 0),
	})
}
