package nn

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"github.com/qnnlab/qnnlab/qnn/synth"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func TestSearchApproachesBayesAccuracy(t *testing.T) {
	if testing.Short() {
		t.Skip("runs 11 searches")
	}
	expectGap := func(p *synth.Problem, maxGap float64) (gap float64) {
		t.Helper()
		train, test := p.Data.Split(0.5, 1)
		m := qtest.Must(Config{}.Fit(t.Context(), train))
		if gap = computeAccuracy(p.Bayes, test) - computeAccuracy(m, test); gap > maxGap {
			t.Errorf("accuracy is %.4f below Bayes, expected <= %g:\n%v", gap, maxGap, m)
		}
		return gap
	}
	var meanGap float64
	for seed := range uint64(10) {
		// Rounding moves a gap by about 0.001 between instruction sets.
		meanGap += expectGap(qtest.Must(synth.Config{Scale: 0.1, Seed: seed}.Illustrative()), 0.004) / 10
	}
	if meanGap > 0.001 {
		t.Errorf("mean gap to Bayes = %.4f, expected <= 0.001", meanGap)
	}
	expectGap(qtest.Must(synth.Config{Seed: 1}.ZeroMean()), 0.01)
}

func TestSearchFallsBackToLinearModel(t *testing.T) {
	d := makeBlobs(300, 30, 2, 0.3, 1) // equal covariances, so the Bayes rule is linear
	m := qtest.Must(Config{}.Fit(t.Context(), d))
	if !strings.Contains(m.String(), "no quadratic terms") || m.Layers()[0].Neuron != Quadratic {
		t.Fatalf("summary =\n%v\nexpected a quadratic layer with no quadratic terms", m)
	}
	linear := qtest.Must(Config{Neuron: Conventional, Penalty: m.data.Choice.Penalty}.Fit(t.Context(), d))
	expected := qtest.Must(linear.Forms())
	for k, form := range qtest.Must(m.Forms()) {
		if mat.Norm(form.A, 1) != 0 || !floats.EqualApprox(form.B, expected[k].B, 1e-9) || math.Abs(form.C-expected[k].C) > 1e-9 {
			t.Errorf("form =\n%v\nexpected that of softmax regression,\n%v", form, expected[k])
		}
	}
}

// No linear term helps, so the products must leave the saddle point at zero.
func TestSearchFindsInteractionAmongNoiseColumns(t *testing.T) {
	for _, size := range [][2]int{{300, 10}, {1000, 40}, {20_000, 10}} {
		d := makeBlobs(2*size[0], size[1], 2, 0, 1)
		for i := range d.Y {
			if d.Y[i] = 0; d.X.At(i, 3)*d.X.At(i, 7) > 0 {
				d.Y[i] = 1
			}
		}
		train, test := d.Split(0.5, 1)
		if m := qtest.Must(Config{}.Fit(t.Context(), train)); computeAccuracy(m, test) < 0.8 {
			t.Errorf("rows and features %v: accuracy = %g, expected >= 0.8:\n%v", size, computeAccuracy(m, test), m)
		}
	}
}

func TestChosenSettingsRepeatTheFit(t *testing.T) {
	d := datasets.Vehicle()
	m := qtest.Must(Config{Seed: 3}.Fit(t.Context(), d))
	choice := *m.data.Choice
	repeated := qtest.Must(choice.overrideConfig(Config{Seed: 3, Steps: m.History().Steps, Tolerance: 1e-3}).Fit(t.Context(), d))
	if choice.Rank < 2 || !strings.Contains(m.String(), choice.String()) || !slices.Equal(repeated.Weights(), m.Weights()) {
		t.Errorf("summary =\n%v\nexpected a rank above 1, and settings that give the same weights", m)
	}
	defer par.SetWorkerLimit(1)()
	if !slices.Equal(qtest.Must(Config{Seed: 3}.Fit(t.Context(), d)).Weights(), m.Weights()) {
		t.Error("the weights depend on the worker limit")
	}
}

func TestExplicitFieldsAreUsedAsGiven(t *testing.T) {
	iris := datasets.Iris()
	for _, c := range []Config{{Penalty: 1}, {Penalty: qnn.Off}, {QuadraticPenalty: 9}, {Unscaled: true}, {Rate: 0.1, Steps: 5}, {Steps: qnn.Off}} {
		if m := qtest.Must(c.Fit(t.Context(), iris)); m.data.Choice != nil || m.data.Shape.Rank != 1 {
			t.Errorf("%+v: summary =\n%v\nexpected rank 1 and no search", c, m)
		}
	}
	m := qtest.Must(Config{Rank: 3, Steps: 7}.Fit(t.Context(), makeBlobs(300, 30, 2, 0.3, 1)))
	if m.data.Choice == nil || m.data.Shape.Rank != 3 || m.History().Steps != 7 {
		t.Errorf("summary =\n%v\nexpected chosen penalties, rank 3 and 7 steps", m)
	}
}

// At a minimum, the gradient of the loss cancels that of the two penalties.
func TestQuadraticPenaltyMatchesItsFormula(t *testing.T) {
	d := makeBlobs(200, 3, 3, 1, 1)
	for _, c := range []Config{{}, {Optimizer: Adam, Rate: 0.003, Steps: 5000}} {
		c.Rank, c.Penalty, c.QuadraticPenalty, c.Tolerance = 2, 0.5, 3, qnn.Off
		m := qtest.Must(c.Fit(t.Context(), d))
		s, weights := m.data.Shape, m.Weights()
		center, gradient := s.makeNeutralWeights(), qtest.Must(m.Gradient(d, weights))
		for i, w := range weights {
			penalty := c.QuadraticPenalty
			if i < 3*(3+1) { // wᵣ and bᵣ of the first product
				penalty = c.Penalty
			} else if slices.Contains(s.listBiasIndexes(), i) {
				penalty = 0
			}
			if actual := gradient[i] + 2*penalty*(w-float64(center[i])); math.Abs(actual) > 0.1 {
				t.Errorf("%v: gradient of the objective at index %d = %g, expected 0", c.Optimizer, i, actual)
			}
		}
	}
}

func TestCanceledSearchReturnsBestTrial(t *testing.T) {
	d := synth.Circles(400, 0.05, 1)
	for _, unit := range []string{"candidates", "steps"} {
		ctx, cancel := context.WithCancel(t.Context())
		m, err := Config{}.Fit(qnn.WithProgress(ctx, func(p qnn.Progress) {
			if p.Unit == unit && p.Done == 3 {
				cancel()
			}
		}), d)
		cancel()
		if !errors.Is(err, context.Canceled) || m.History().Status != qnn.Interrupted || computeAccuracy(m, d) < 0.98 {
			t.Errorf("after 3 %s: error = %v, summary =\n%v\nexpected context.Canceled and an accurate, interrupted model", unit, err, m)
		}
	}
}

func TestHoldoutReportsOutlierByItsOriginalRow(t *testing.T) {
	d := datasets.Iris()
	for _, row := range []int{10, 60, 110} { // so that the training rows have one
		d.X.Set(row, 1, 999)
	}
	if o := qtest.Must(Config{Holdout: 0.2}.Fit(t.Context(), d)).Scaler().Outliers; len(o) != 1 || d.X.At(o[0].Row, 1) != 999 {
		t.Errorf("outliers = %v, expected a row of the dataset that holds 999", o)
	}
}

func TestContinueWidensBounds(t *testing.T) {
	d, shifted := makeBlobs(200, 2, 2, 4, 1), makeBlobs(200, 2, 2, 4, 1)
	shifted.X.Apply(func(_, _ int, v float64) float64 { return v + 15 }, shifted.X)
	m := qtest.Must(Config{}.Fit(t.Context(), d))
	high := m.Scaler().High
	continued := qtest.Must(Config{Penalty: 0.01}.Continue(t.Context(), m, shifted))
	if actual, expected := computeAccuracy(continued, shifted), computeAccuracy(m, d)-0.02; actual < expected || !slices.Equal(m.Scaler().High, high) {
		t.Errorf("accuracy on shifted rows = %g, expected >= %g and unchanged bounds in the original model", actual, expected)
	}
}
