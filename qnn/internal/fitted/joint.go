package fitted

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/arg"
	"github.com/qnnlab/qnnlab/qnn/internal/tile"
	"gonum.org/v1/gonum/mat"
)

// PredictWithProbabilities returns the results of model.Predict and
// model.Probabilities, and checks their shapes.
func PredictWithProbabilities(model qnn.Predictor, x mat.Matrix) (labels []int, probabilities *mat.Dense, err error) {
	if arg.IsNil(model) {
		return nil, nil, errNotFitted
	}
	if core := FindCore(model); core != nil { // one pass suffices
		result, err := core.computeOutputs(x, tile.Labels|tile.Probabilities)
		return result.Labels, result.Probabilities, err
	}
	if labels, err = PredictLabels(model, x); err != nil {
		return nil, nil, err
	}
	if probabilities, err = model.Probabilities(x); err != nil {
		return nil, nil, err
	}
	rowCount, columnCount := OrZero(probabilities).Dims()
	if expected := cmp.Or(countClasses(model), max(columnCount, slices.Max(labels)+1)); rowCount != len(labels) || columnCount != expected {
		return nil, nil, fmt.Errorf("qnn: %w: %T returned %d×%d probabilities, expected %d×%d", qnn.ErrShape, model, rowCount, columnCount, len(labels), expected)
	}
	return labels, probabilities, nil
}

// PredictLabels returns the result of model.Predict, and checks that it has a valid label for each row.
func PredictLabels(model qnn.Predictor, x mat.Matrix) ([]int, error) {
	if arg.IsNil(x) {
		return nil, errors.New("qnn: the matrix is nil")
	}
	labels, err := model.Predict(x)
	if err != nil {
		return nil, err
	}
	if rowCount, _ := x.Dims(); len(labels) != rowCount || rowCount == 0 {
		return nil, fmt.Errorf("qnn: %w: %T returned %d labels for %d rows", qnn.ErrShape, model, len(labels), rowCount)
	}
	classCount := countClasses(model)
	for i, label := range labels {
		if label < 0 || classCount > 0 && label >= classCount {
			return nil, fmt.Errorf("qnn: %T returned label %d for row %d, out of range [0, %d)", model, label, i+1, classCount)
		}
	}
	return labels, nil
}

// countClasses returns the class count of the model's Schema, or 0 if it has none.
func countClasses(model qnn.Predictor) int {
	if classifier, ok := model.(qnn.Classifier); ok {
		return len(classifier.Schema().Classes)
	}
	return 0
}
