package auto

import (
	"slices"

	"github.com/qnnlab/qnnlab/qnn/eval"
	"github.com/qnnlab/qnnlab/qnn/internal/scoring"
	"github.com/qnnlab/qnnlab/qnn/internal/weighting"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// validationRows holds rows whose out-of-fold probabilities are scored.
type validationRows struct {
	indexes, labels []int
	weights         weighting.Weights
}

// collectValidationRows returns the validation rows of folds.
func (v *crossValidation) collectValidationRows(folds ...*fold) (rows validationRows) {
	for _, f := range folds {
		rows.indexes = append(rows.indexes, f.validationRows...)
	}
	for _, i := range rows.indexes {
		rows.labels = append(rows.labels, v.rows.Y[i])
	}
	rows.weights = weighting.Weights(v.rows.Weights).SelectRows(rows.indexes).NormalizeMean()
	return rows
}

// hasTwoLargeClasses reports whether two classes each have at least minCount of the rows.
func (rows validationRows) hasTwoLargeClasses(minCount float64) bool {
	counts := weighting.Weights(nil).SumByClass(rows.labels, slices.Max(rows.labels)+1)
	return floats.Count(func(count float64) bool { return count >= minCount }, counts) >= 2
}

// The rows of a class below which a metric is too noisy to choose thresholds, and to adjust weights.
const minThresholdRows, minAdjustmentRows = 5, 20

// A scorer scores out-of-fold probabilities by Config.Metric.
type scorer struct {
	metric     eval.Metric // nil for accuracy
	classes    []string
	positive   string    // as in eval.Predictions
	thresholds []float64 // nil for the most probable class
}

// buildReport returns the report on rows, with labels by the thresholds of s.
func (s scorer) buildReport(rows validationRows, probabilities *mat.Dense) *eval.Report {
	report, _ := eval.NewReport(eval.Predictions{ // the fields are consistent
		Classes: s.classes, Positive: s.positive, Actual: rows.labels, Weights: rows.weights,
		Predicted: scoring.Decision{Thresholds: s.thresholds}.ApplyToRows(probabilities), Probabilities: probabilities,
	})
	return report
}

// fitThresholds returns s with the best thresholds and the positive class for the probabilities of rows.
func (s scorer) fitThresholds(rows validationRows, probabilities *mat.Dense) scorer {
	if s.metric != nil {
		report := s.buildReport(rows, probabilities)
		if s.positive = report.Positive; rows.hasTwoLargeClasses(minThresholdRows) {
			s.thresholds, _ = report.FindThresholds(s.metric) // with too many classes, or an undefined metric, there are none
		}
	}
	return s
}

// computeAccuracy is the Accuracy of buildReport, without the cost of its other metrics.
func (s scorer) computeAccuracy(rows validationRows, probabilities *mat.Dense) float64 {
	predicted := scoring.Decision{Thresholds: s.thresholds}.ApplyToRows(probabilities)
	return rows.weights.ComputeAccuracy(predicted, rows.labels)
}

func (s scorer) computeScore(rows validationRows, probabilities *mat.Dense) float64 {
	return s.metric.ComputeScore(s.buildReport(rows, probabilities))
}
