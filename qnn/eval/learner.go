package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/arg"
	"github.com/qnnlab/qnnlab/qnn/internal/fitted"
	"gonum.org/v1/gonum/mat"
)

// A Method is a learner with an explicit name for results. Any other learner is
// named after the models that it fits, as in "Q(2-3)".
type Method struct {
	Name string
	qnn.Learner
}

// Named returns l as a Method with the given name.
func Named(name string, l qnn.Learner) Method { return Method{name, l} }

// A LearnerFunc adapts a function to [qnn.Learner].
type LearnerFunc func(ctx context.Context, d *qnn.Dataset) (qnn.Classifier, error)

// Learn calls f.
func (f LearnerFunc) Learn(ctx context.Context, d *qnn.Dataset) (qnn.Classifier, error) {
	return f(ctx, d)
}

// Given is a learner that ignores the training set and returns Model. It adds a
// fixed model, such as the Bayes classifier, to a comparison.
type Given struct{ Model qnn.Classifier }

// Learn returns g.Model.
func (g Given) Learn(context.Context, *qnn.Dataset) (qnn.Classifier, error) { return g.Model, nil }

// unwrapMethod returns the name of the outermost Method of l, if any, and the
// underlying learner.
func unwrapMethod(l qnn.Learner) (name string, _ qnn.Learner) {
	if m, ok := l.(Method); ok {
		_, l = unwrapMethod(m.Learner)
		return m.Name, l
	}
	return "", l
}

// getLearnerName returns a name for l that depends on no fitted model.
func getLearnerName(l qnn.Learner) string {
	name, l := unwrapMethod(l)
	if name != "" {
		return name
	}
	if _, ok := l.(Grid); ok {
		return "grid search"
	}
	return fmt.Sprintf("%T", l)
}

// getResultName returns the Result.Name of l, which fitted m: the name of its
// Method, or else History.Model of m, or else the result of getLearnerName.
func getResultName(l qnn.Learner, m qnn.Classifier) string {
	name, inner := unwrapMethod(l)
	_, isGrid := inner.(Grid) // the selected model varies between folds
	if modelName := getModelName(m); modelName != "" && name == "" && !isGrid {
		return modelName
	}
	return getLearnerName(l)
}

// getModelName returns History.Model of m, or "" if it has no history.
func getModelName(m qnn.Classifier) string {
	if withHistory, ok := m.(interface{ History() qnn.History }); ok {
		return withHistory.History().Model
	}
	return ""
}

// findSharedName returns the name of two networks that differ only in the rank that
// each fit chose, or "" for any other names.
func findSharedName(a, b string) string {
	a, _, _ = strings.Cut(a, " rank ")
	if b, _, _ = strings.Cut(b, " rank "); a == b {
		return a
	}
	return ""
}

// fitModel fits l to train. It returns an error if ctx is done, even if l ignores ctx.
func fitModel(ctx context.Context, l qnn.Learner, train *qnn.Dataset) (qnn.Classifier, error) {
	if _, l = unwrapMethod(l); arg.IsNil(l) {
		return nil, errors.New("eval: the learner is nil")
	}
	m, err := l.Learn(ctx, train)
	if err == nil && arg.IsNil(m) {
		err = fmt.Errorf("eval: %T.Learn returned a nil model and no error", l)
	}
	return m, cmp.Or(err, ctx.Err())
}

// fitFoldModel is fitModel for the training set of a fold. If the fold holds out
// every row of a rare class and one class remains, it returns a constant classifier.
func fitFoldModel(ctx context.Context, l qnn.Learner, train *qnn.Dataset) (qnn.Classifier, error) {
	if labels := fitted.DropZeroWeightRows(train).Y; slices.Min(labels) == slices.Max(labels) {
		return constantClassifier{train.Schema(), labels[0]}, nil
	}
	return fitModel(ctx, l, train)
}

// A constantClassifier predicts the same class for every row.
type constantClassifier struct {
	schema qnn.Schema
	label  int
}

func (c constantClassifier) Schema() qnn.Schema { return c.schema }

func (c constantClassifier) Predict(x mat.Matrix) ([]int, error) {
	rowCount, _ := x.Dims()
	return slices.Repeat([]int{c.label}, rowCount), nil
}

func (c constantClassifier) Probabilities(x mat.Matrix) (*mat.Dense, error) {
	rowCount, _ := x.Dims()
	probabilities := mat.NewDense(rowCount, len(c.schema.Classes), nil)
	probabilities.SetCol(c.label, slices.Repeat([]float64{1}, rowCount))
	return probabilities, nil
}
