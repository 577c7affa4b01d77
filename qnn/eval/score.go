package eval

import (
	"errors"
	"fmt"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/arg"
	"github.com/qnnlab/qnnlab/qnn/internal/fitted"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
	"github.com/qnnlab/qnnlab/qnn/internal/scoring"
	"github.com/qnnlab/qnnlab/qnn/internal/weighting"
)

// Score evaluates m on test, whose columns and classes are matched to the model's by name, and whose
// Weights are used. Rows of a class that is not in the model's Schema count as misclassified.
func Score(m qnn.Classifier, test *qnn.Dataset) (*Report, error) { return scoreModel(m, test, "") }

// scoreModel is Score with a value for Predictions.Positive, which it ignores unless it is among the classes.
func scoreModel(m qnn.Classifier, test *qnn.Dataset, positive string) (*Report, error) {
	test, err := matchTestSet(m, test)
	if err != nil {
		return nil, err
	}
	p := Predictions{Classes: test.Classes, Actual: test.Y, Weights: slices.Clone(test.Weights)}
	if slices.Contains(p.Classes, positive) {
		p.Positive = positive
	}
	if p.Predicted, p.Probabilities, err = fitted.PredictWithProbabilities(m, test.X); err != nil {
		return nil, err
	}
	if fitted.FindCore(m).GetDecision().Calibration != nil {
		uncalibrated, _ := fitted.SetDecision(m, scoring.Decision{}) // it has held a decision
		if p.Uncalibrated, err = uncalibrated.Probabilities(test.X); err != nil {
			return nil, err
		}
	}
	r := buildReport(p)
	r.Name = getModelName(m)
	return r, nil
}

// scoreByMetric returns the accuracy of m on test, and its score by the metric. For accuracy alone it
// computes neither probabilities nor a confusion matrix, whose size is quadratic in the class count.
func scoreByMetric(m qnn.Classifier, test *qnn.Dataset, positive string, metric Metric) (accuracy, score float64, err error) {
	if NewRanking(metric).Metric != "" {
		r, err := scoreModel(m, test, positive)
		if err != nil {
			return 0, 0, err
		}
		return r.Accuracy, metric.ComputeScore(r), nil
	}
	if test, err = matchTestSet(m, test); err != nil {
		return 0, 0, err
	}
	labels, err := fitted.PredictLabels(m, test.X)
	if err != nil {
		return 0, 0, err
	}
	accuracy = weighting.Weights(test.Weights).ComputeAccuracy(labels, test.Y)
	return accuracy, accuracy, nil
}

// getClasses returns the classes of m, or an error if it is not fitted.
func getClasses(m qnn.Classifier) ([]string, error) {
	if arg.IsNil(m) {
		return nil, fmt.Errorf("eval: %w: the classifier is nil", qnn.ErrNotFitted)
	}
	classes := m.Schema().Classes
	if len(classes) == 0 {
		return nil, fmt.Errorf("eval: %w: the Schema of %T has no classes", qnn.ErrNotFitted, m)
	}
	return classes, nil
}

// matchTestSet returns test with the features and classes of m.
func matchTestSet(m qnn.Classifier, test *qnn.Dataset) (*qnn.Dataset, error) {
	classes, err := getClasses(m)
	if err != nil {
		return nil, err
	}
	matched, err := m.Schema().Match(test)
	switch {
	case err != nil:
		return nil, err
	case matched.Y == nil:
		return nil, errors.New("eval: the test set has no labels (Dataset.Y is nil)")
	case slices.Min(matched.Y) >= len(classes):
		return nil, fmt.Errorf("eval: the test set has none of the model's classes: row 1 has class %q, expected one of %s",
			matched.Classes[matched.Y[0]], names.FormatQuotedList(classes))
	}
	return matched, nil
}
