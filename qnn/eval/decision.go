package eval

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/fitted"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
	"github.com/qnnlab/qnnlab/qnn/internal/scoring"
	"github.com/qnnlab/qnnlab/qnn/internal/weighting"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// ChooseThreshold returns a copy of m that predicts with the thresholds that are best for the metric on the rows
// of r; see [Report.FindThresholds]. They replace any earlier ones, and are saved with the model.
//
// r must score m, or other models of its learner, on rows that they were not trained on: a validation
// set, a [Result.Pooled] report or the Report of auto.Config.Select. It may precede the calibration of m.
func ChooseThreshold[M qnn.Classifier](m M, r *Report, metric Metric) (adjusted M, err error) {
	p, decision, err := prepareAdjustment(m, r)
	if err != nil {
		return adjusted, err
	} else if findInputs(metric) == probabilityInputs {
		return adjusted, fmt.Errorf("eval: the metric %q does not depend on a threshold; use one such as F1, BalancedAccuracy or Costs", metric)
	}
	p.Probabilities = mat.DenseCopyOf(p.getUncalibrated())
	scoring.Decision{Calibration: decision.Calibration}.ApplyToRows(p.Probabilities)
	if decision.Thresholds, err = buildReport(p).FindThresholds(metric); err != nil {
		return adjusted, err
	} else if decision.Thresholds == nil {
		decision.Thresholds = slices.Repeat([]float64{1 / float64(len(p.Classes))}, len(p.Classes))
	}
	return setDecision(m, decision)
}

// SetThreshold returns a copy of m, a model of two classes, that predicts the named one if its probability exceeds threshold.
func SetThreshold[M qnn.Classifier](m M, class string, threshold float64) (adjusted M, err error) {
	classes, err := getClasses(m)
	k := slices.Index(classes, class)
	switch {
	case err != nil:
		return adjusted, err
	case len(classes) != 2:
		return adjusted, fmt.Errorf("eval: SetThreshold needs a model of two classes, but it has %d; ChooseThreshold takes any number", len(classes))
	case k < 0:
		return adjusted, newUnknownClassError(class, classes)
	case !(minThreshold <= threshold && threshold < 1):
		return adjusted, fmt.Errorf("eval: invalid threshold %g; it must be between 0 and 1", threshold)
	}
	decision := fitted.FindCore(m).GetDecision()
	decision.Thresholds = []float64{1 - threshold, 1 - threshold}
	decision.Thresholds[k] = threshold
	return setDecision(m, decision)
}

// GetThresholds returns the threshold of each class of m, or nil if it has none.
func GetThresholds(m qnn.Classifier) map[string]float64 {
	thresholds := fitted.FindCore(m).GetDecision().Thresholds
	if thresholds == nil {
		return nil
	}
	byClass := map[string]float64{}
	for k, class := range m.Schema().Classes {
		byClass[class] = thresholds[k]
	}
	return byClass
}

// CalibrateProbabilities returns a copy of m whose probabilities p are replaced by
//
//	softmax(a·log p + b),
//
// with the slope a > 0 and the bias b of each class that minimize the log loss on the rows of r, which
// [ChooseThreshold] describes. With two classes this is Platt scaling, and like that it smooths the labels: of K
// classes, one with n rows gives the others a probability of 1/((n + 2)(K - 1)) in all.
//
// The calibration replaces any earlier one, and is saved with the model. Any thresholds move with it, so that they give the same labels.
func CalibrateProbabilities[M qnn.Classifier](m M, r *Report) (adjusted M, err error) {
	p, decision, err := prepareAdjustment(m, r)
	if err != nil {
		return adjusted, err
	}
	calibration, err := fitCalibration(p.getUncalibrated(), p.Actual, weighting.Weights(p.Weights).NormalizeMean())
	if err != nil {
		return adjusted, err
	}
	thresholds := slices.Clone(decision.Thresholds)
	if thresholds != nil && decision.Calibration != nil {
		decision.Calibration.ComputeInverse().ApplyToRow(thresholds)
	}
	if thresholds != nil {
		calibration.ApplyToRow(thresholds)
	}
	for k, threshold := range thresholds {
		thresholds[k] = max(threshold, minThreshold)
	}
	return setDecision(m, scoring.Decision{Calibration: calibration, Thresholds: thresholds})
}

// prepareAdjustment checks that r can adjust m, and returns its predictions and the current decision of m.
func prepareAdjustment(m qnn.Classifier, r *Report) (Predictions, scoring.Decision, error) {
	classes, modelErr := getClasses(m)
	p, err := r.getPredictions()
	switch {
	case modelErr != nil || err != nil:
		err = cmp.Or(modelErr, err)
	case !slices.Equal(classes, p.Classes) || p.Probabilities.RawMatrix().Cols != len(classes):
		err = fmt.Errorf("eval: the report has the classes %s, but the model has %s", names.FormatQuotedList(p.Classes), names.FormatQuotedList(classes))
	case floats.Count(func(total float64) bool { return total > 0 }, weighting.Weights(p.Weights).SumByClass(p.Actual, len(classes))) < 2:
		err = errors.New("eval: the rows of the report have only one class; a threshold or a calibration needs two")
	default:
		return *p, fitted.FindCore(m).GetDecision(), nil
	}
	return Predictions{}, scoring.Decision{}, err
}

func setDecision[M any](m M, decision scoring.Decision) (M, error) {
	adjusted, err := fitted.SetDecision(m, decision)
	if err != nil {
		err = fmt.Errorf("eval: %w", err)
	}
	return adjusted, err
}
