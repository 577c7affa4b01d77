package eval

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	_ "github.com/qnnlab/qnnlab/qnn/internal/seeded"
	"gonum.org/v1/gonum/mat"
)

// makeBlobs returns rowCount rows that cycle through three overlapping classes. The last
// column is the row index.
func makeBlobs(rowCount int, seed uint64) *qnn.Dataset {
	rng := rand.New(rand.NewPCG(seed, 0))
	d := &qnn.Dataset{X: mat.NewDense(rowCount, 3, nil), Features: []string{"u", "v", "row"}, Classes: []string{"a", "b", "c"}}
	for i := range rowCount {
		y := i % 3
		d.X.SetRow(i, []float64{2*float64(y) + rng.NormFloat64(), rng.NormFloat64(), float64(i)})
		d.Y = append(d.Y, y)
	}
	return d
}

// thresholdModel is a learner and a model. It predicts round((u-Shift)/2), and
// Learn fails if Shift is negative.
type thresholdModel struct {
	Shift  float64
	Unused int
	schema qnn.Schema
}

var errNegativeShift = errors.New("the shift is negative")

func (t thresholdModel) Learn(_ context.Context, d *qnn.Dataset) (qnn.Classifier, error) {
	if t.Shift < 0 {
		return nil, errNegativeShift
	}
	t.schema = d.Schema()
	return t, d.ValidateForTraining()
}

func (t thresholdModel) Schema() qnn.Schema { return t.schema }

func (t thresholdModel) History() qnn.History { return qnn.History{Model: "T"} }

func (t thresholdModel) Predict(x mat.Matrix) ([]int, error) {
	var labels []int
	for _, u := range mat.Col(nil, 0, x) {
		labels = append(labels, min(max(int(math.Round((u-t.Shift)/2)), 0), len(t.schema.Classes)-1))
	}
	return labels, nil
}

func (t thresholdModel) Probabilities(x mat.Matrix) (*mat.Dense, error) {
	labels, err := t.Predict(x)
	classCount := len(t.schema.Classes)
	p := mat.NewDense(len(labels), classCount, slices.Repeat([]float64{0.3 / float64(classCount)}, len(labels)*classCount))
	for i, label := range labels {
		p.Set(i, label, p.At(i, label)+0.7)
	}
	return p, err
}

func expectClose(t *testing.T, description string, actual []float64, expected ...float64) {
	t.Helper()
	if actualText, expectedText := fmt.Sprintf("%.9f", actual), fmt.Sprintf("%.9f", expected); actualText != expectedText {
		t.Errorf("%s = %s, expected %s", description, actualText, expectedText)
	}
}
