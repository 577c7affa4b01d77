package gmm_test

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/gmm"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"gonum.org/v1/gonum/mat"
)

func TestErrorsHaveOnePrefix(t *testing.T) {
	ctx, iris := t.Context(), datasets.Iris()
	canceled, cancel := context.WithCancel(ctx)
	cancel()
	getNewError := func(c gmm.Component) error { return qtest.GetError(gmm.New([]gmm.Component{c})) }
	for i, c := range []struct {
		err      error
		expected string
	}{
		{qtest.GetError(gmm.Config{K: 2}.Fit(canceled, iris)), "context canceled"},
		{qtest.GetError(gmm.Config{}.Fit(canceled, iris)), "context canceled"},
		{qtest.GetError(gmm.Config{}.Select(canceled, iris, nil)), "context canceled"},
		{qtest.GetError(gmm.ClassifierConfig{}.Fit(canceled, iris)), "context canceled"},
		{qtest.GetError(gmm.ClassifierConfig{Pooling: qnn.Off}.Fit(canceled, iris)), "context canceled"},
		{qtest.GetError(gmm.Config{Form: 15}.Fit(ctx, iris)), "invalid Config.Form 15"},
		{qtest.GetError(gmm.Config{Restarts: -1}.Fit(ctx, iris)), "invalid Config.Restarts -1"},
		{qtest.GetError(gmm.Config{K: 200}.Fit(ctx, iris)), "K = 200 components"},
		{qtest.GetError(gmm.Config{}.Select(ctx, iris, []int{2, 10_001})), "componentCounts[1] is 10001"},
		{qtest.GetError(gmm.Config{}.Select(ctx, iris, nil, gmm.Full, -1)), "invalid forms[1] -1"},
		{qtest.GetError(gmm.Config{Initial: make([]gmm.Component, 2)}.Select(ctx, iris, nil)), "Config.Initial has 2 components"},
		{qtest.GetError(gmm.ClassifierConfig{K: -1}.Fit(ctx, iris)), "ClassifierConfig.K is -1"},
		{qtest.GetError(gmm.ClassifierConfig{Form: 15}.Fit(ctx, iris)), "invalid ClassifierConfig.Form 15"},
		{getNewError(gmm.Component{}), "components[0].Mean is empty"},
		{getNewError(gmm.Component{Weight: 1, Mean: []float64{0}}), "components[0].Covariance is nil, expected a 1×1 matrix"},
		{getNewError(gmm.Component{Weight: 1, Mean: []float64{0}, Covariance: newIdentity(2)}), qnn.ErrShape.Error() + ": components[0].Covariance is 2×2, expected 1×1"},
		{getNewError(gmm.Component{Weight: 1, Mean: []float64{0, math.NaN()}, Covariance: newIdentity(2)}), "components[0].Mean[1] is NaN"},
		{getNewError(gmm.Component{Weight: -1, Mean: []float64{0}, Covariance: newIdentity(1)}), "components[0].Weight is -1"},
	} {
		if c.err == nil || !strings.HasPrefix(c.err.Error(), "gmm: "+c.expected) {
			t.Errorf("case %d: error = %v, expected the prefix %q", i, c.err, "gmm: "+c.expected)
		}
	}
}

func TestDatasetErrorIsReturnedUnchanged(t *testing.T) {
	d := &qnn.Dataset{Err: errors.New("table: invalid header")}
	m := qtest.Must(gmm.Config{K: 1}.Fit(t.Context(), datasets.Iris()))
	for name, err := range map[string]error{
		"Config.Fit":           qtest.GetError(gmm.Config{K: 2}.Fit(t.Context(), d)),
		"Config.Select":        qtest.GetError(gmm.Config{}.Select(t.Context(), d, nil)),
		"ClassifierConfig.Fit": qtest.GetError(gmm.ClassifierConfig{}.Fit(t.Context(), d)),
		"Model.Assign":         qtest.GetError(m.Assign(d)),
	} {
		if expected := d.Validate(); !errors.Is(err, d.Err) || err.Error() != expected.Error() {
			t.Errorf("%s: error = %v, expected %v", name, err, expected)
		}
	}
}

func TestDimensionMismatchWrapsErrShape(t *testing.T) {
	components := []gmm.Component{{Weight: 1, Mean: []float64{0}, Covariance: newIdentity(1)}}
	for name, err := range map[string]error{
		"Initial":         qtest.GetError(gmm.Config{Initial: components}.Fit(t.Context(), mat.NewDense(1, 2, nil))),
		"Covariance":      qtest.GetError(gmm.New([]gmm.Component{{Weight: 1, Mean: []float64{0}, Covariance: newIdentity(2)}})),
		"Schema.Classes":  qtest.GetError(gmm.Bayes(components, qnn.Schema{Classes: []string{"a", "b"}})),
		"Schema.Features": qtest.GetError(gmm.Bayes(components, qnn.Schema{Features: []string{"a", "b"}})),
	} {
		if !errors.Is(err, qnn.ErrShape) {
			t.Errorf("%s: error = %v, expected ErrShape", name, err)
		}
	}
}
