package nn

import (
	"errors"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"github.com/qnnlab/qnnlab/qnn/synth"
	"gonum.org/v1/gonum/mat"
)

func makeScaledWine(factor float64) *qnn.Dataset {
	d := datasets.Wine()
	d.X.Scale(factor, d.X)
	return d
}

func TestStalledFitReturnsErrNoProgress(t *testing.T) {
	for _, factor := range []float64{1e3, 1e4, 1e6} {
		for _, c := range []Config{{}, {Start: Small}, {Holdout: 0.2}, {Steps: 5000}} {
			c.Unscaled = true
			m, err := c.Fit(t.Context(), makeScaledWine(factor))
			if m != nil || !errors.Is(err, ErrNoProgress) || !strings.Contains(err.Error(), "scale the features") {
				t.Errorf("wine times %g, %+v: error = %v, expected ErrNoProgress", factor, c, err)
			}
		}
	}
	_, err := Config{Neuron: Conventional, Unscaled: true}.Fit(t.Context(), makeScaledWine(1e25))
	qtest.ExpectErrors(t, map[string]error{"no progress: line search failed after 0 steps": err})
}

func TestStatusOfEachStoppingCriterion(t *testing.T) {
	constant := &qnn.Dataset{X: mat.NewDense(4, 1, nil), Y: []int{0, 1, 0, 1}}
	for name, c := range map[string]struct {
		Config
		d        *qnn.Dataset
		expected qnn.Status
	}{
		"tolerance":             {Config{}, datasets.Wine(), qnn.Converged},
		"limit of precision":    {Config{Neuron: Conventional, Patience: qnn.Off}, datasets.Wine(), qnn.Converged},
		"start at the minimum":  {Config{Neuron: Conventional}, constant, qnn.Converged},
		"labels are noise":      {Config{}, makeBlobs(5000, 2, 2, 0, 1), qnn.Converged},
		"dominant penalty":      {Config{Neuron: Conventional, Penalty: 1e9}, synth.XOR(500, 0.1, 1), qnn.Converged},
		"ill-conditioned":       {Config{Unscaled: true, Patience: qnn.Off, Steps: 1e6}, datasets.Wine(), qnn.LineSearchFailed},
		"stall, large gradient": {Config{Neuron: Conventional, Unscaled: true, Tolerance: 0.5, Patience: 2}, datasets.Wine(), qnn.Plateau},
		"mini-batches":          {Config{Batch: 64}, makeBlobs(5000, 2, 2, 0, 1), qnn.Plateau},
		"few steps, high loss":  {Config{Unscaled: true, Steps: 2}, makeScaledWine(1e4), qnn.StepLimit},
	} {
		if m, err := c.Fit(t.Context(), c.d); err != nil {
			t.Errorf("%s: %v", name, err)
		} else if m.History().Status != c.expected {
			t.Errorf("%s: %v, expected %v", name, m.History(), c.expected)
		}
	}
}

func TestLargeWeightOnRareClassDoesNotDiverge(t *testing.T) {
	for seed := range uint64(5) {
		d := makeRareClass(20_000, 500, 0.5, seed)
		c := Config{ClassWeights: map[string]float64{"1": 1000}, Seed: seed}
		expected := qtest.Must(c.Fit(t.Context(), d)).History().Curves[0].Values
		c.Batch = 64
		m, err := c.Fit(t.Context(), d)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		if actual := m.History().Curves[0].Values; actual[len(actual)-1] > 1.1*expected[len(expected)-1] {
			t.Errorf("seed %d: loss = %g, expected about %g", seed, actual[len(actual)-1], expected[len(expected)-1])
		}
	}
}
