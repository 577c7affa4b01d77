package eval

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/dbnn"
	"github.com/qnnlab/qnnlab/qnn/gmm"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"github.com/qnnlab/qnnlab/qnn/nn"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"
	"pgregory.net/rapid"
)

func TestThresholdIsOptimal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rowCount := rapid.IntRange(2, 30).Draw(t, "rows")
		p := Predictions{Classes: []string{"0", "1"}, Predicted: make([]int, rowCount), Probabilities: mat.NewDense(rowCount, 2, nil)}
		p.Actual = append([]int{0, 1}, rapid.SliceOfN(rapid.IntRange(0, 1), rowCount-2, rowCount-2).Draw(t, "labels")...)
		for i := range rowCount {
			probability := float64(rapid.IntRange(1, 19).Draw(t, "probability")) / 20
			p.Probabilities.SetRow(i, []float64{1 - probability, probability})
			p.Weights = append(p.Weights, float64(rapid.IntRange(1, 3).Draw(t, "weight")))
		}
		r := qtest.Must(NewReport(p))
		custom := CustomMetric{Compute: func(r *Report) float64 { return r.Recall[1] * r.Recall[0] }}
		metric := rapid.SampledFrom([]Metric{Accuracy, F1, BalancedAccuracy, Costs{"1": 5}, ClassMetric{"0", F1}, custom}).Draw(t, "metric")
		computeGain := func(thresholds []float64) float64 {
			return NewRanking(metric).ComputeGain(metric.ComputeScore(qtest.Must(r.ApplyThresholds(thresholds))))
		}
		actual := computeGain(qtest.Must(r.FindThresholds(metric)))
		for threshold := 0.025; threshold < 1; threshold += 0.05 {
			if other := computeGain([]float64{1 - threshold, threshold}); other > actual+1e-9 {
				t.Fatalf("%v: threshold %g scores %g, but the chosen one %g", metric, threshold, other, actual)
			}
		}
	})
}

func TestThresholdsUndoSkewedPriors(t *testing.T) {
	d := makeBlobs(3000, 1)
	skewed := qtest.Must(nn.Config{Neuron: nn.Conventional, ClassWeights: map[string]float64{"a": 30, "c": 10}}.Fit(t.Context(), d))
	r := qtest.Must(Score(skewed, d))
	actual := qtest.Must(Score(qtest.Must(ChooseThreshold(skewed, r, BalancedAccuracy)), makeBlobs(3000, 2)))
	if bayes := 1 - 4*distuv.UnitNormal.CDF(-1)/3; r.Accuracy > bayes-0.1 || actual.Accuracy < bayes-0.02 {
		t.Errorf("accuracy = %.3f before and %.3f after, expected about %.3f after", r.Accuracy, actual.Accuracy, bayes)
	}
}

func TestSingletonClassGetsNoLowThreshold(t *testing.T) {
	d := makeRareClass(600, 1)
	d.Classes, d.Y[0] = append(d.Classes, "singleton"), 2
	r := qtest.Must(Compare(t.Context(), d, Folds{}, nn.Config{Penalty: 1})).Results[0].Pooled()
	if after := qtest.Must(r.ApplyThresholds(qtest.Must(r.FindThresholds(BalancedAccuracy)))); after.Totals[2].Predicted > 5 || after.Recall[0] < r.Recall[0] {
		t.Errorf("report =\n%v\nexpected hardly any singleton predictions", after)
	}
}

func TestCalibrationMatchesScikitLearn(t *testing.T) {
	comparedCount := 0
	for i, c := range readReferenceCases(t) {
		if c.Platt != nil {
			comparedCount++
			calibration := qtest.Must(fitCalibration(c.buildReport().Predictions.Probabilities, c.Actual, nil))
			if actual := []float64{-calibration.Slope, calibration.Biases[0] - calibration.Biases[1]}; !floats.EqualApprox(actual, c.Platt, 1e-5) {
				t.Errorf("case %d: A and B = %v, expected %v", i, actual, c.Platt)
			}
		}
	}
	if comparedCount == 0 {
		t.Error("no case has a calibration")
	}
}

func TestCalibrationRemovesClassWeights(t *testing.T) {
	d, test := makeBlobs(3000, 1), makeBlobs(3000, 2)
	skewed := qtest.Must(nn.Config{Neuron: nn.Conventional, ClassWeights: map[string]float64{"a": 30}}.Fit(t.Context(), d))
	actual := qtest.Must(Score(qtest.Must(CalibrateProbabilities(skewed, qtest.Must(Score(skewed, d)))), test))
	expected := qtest.Must(Score(qtest.Must(nn.Config{Neuron: nn.Conventional}.Fit(t.Context(), d)), test))
	if math.Abs(actual.LogLoss-expected.LogLoss) > 0.01 {
		t.Errorf("log loss = %g, expected %g as without class weights", actual.LogLoss, expected.LogLoss)
	}
}

// Cells are run again and in any order, so a report may be older or newer than the model.
func TestAdjustmentsAreIndependentOfOrder(t *testing.T) {
	d, test := makeRareClass(600, 1), makeRareClass(600, 2)
	for _, l := range []qnn.Learner{nn.Config{Balanced: true}, gmm.ClassifierConfig{K: 1}, dbnn.Config{}} {
		m := qtest.Must(l.Learn(t.Context(), d))
		original, r := qtest.Must(m.Probabilities(test)), qtest.Must(Score(m, test))
		calibrated := qtest.Must(CalibrateProbabilities(m, r))
		final := qtest.Must(ChooseThreshold(calibrated, r, F1))
		finalReport := qtest.Must(Score(final, test))
		for name, other := range map[string]qnn.Classifier{
			"threshold first":   qtest.Must(CalibrateProbabilities(qtest.Must(ChooseThreshold(m, r, F1)), r)),
			"calibrated again":  qtest.Must(CalibrateProbabilities(final, r)),
			"from a new report": qtest.Must(ChooseThreshold(qtest.Must(CalibrateProbabilities(final, finalReport)), finalReport, F1)),
			"set by value":      qtest.Must(SetThreshold(calibrated, "rare", GetThresholds(final)["rare"])),
		} {
			if p := qtest.Must(Score(other, test)).Predictions; !slices.Equal(p.Predicted, finalReport.Predictions.Predicted) || !mat.Equal(p.Probabilities, finalReport.Predictions.Probabilities) {
				t.Errorf("%T, %s: the predictions differ", l, name)
			}
		}
		for i, label := range finalReport.Predictions.Predicted {
			if isAbove := finalReport.Predictions.GetProbability(i, 0) > GetThresholds(final)["rare"]; isAbove != (label == 0) {
				t.Fatalf("%T: row %d has label %d, which contradicts the threshold", l, i+1, label)
			}
		}
		if finalReport.F1[0] < r.F1[0] || GetThresholds(m) != nil || !mat.Equal(qtest.Must(m.Probabilities(test)), original) || !strings.Contains(fmt.Sprint(final), "Threshold:") {
			t.Errorf("%T: F1 fell from %g to %g, the original changed, or the summary lacks the threshold", l, r.F1[0], finalReport.F1[0])
		}
	}
}

func TestInvalidAdjustmentsAreErrors(t *testing.T) {
	d, three := makeRareClass(90, 1), makeBlobs(90, 1)
	m, multiclass := qtest.Must(nn.Config{Penalty: 1}.Fit(t.Context(), d)), qtest.Must(nn.Config{Penalty: 1}.Fit(t.Context(), three))
	r := qtest.Must(Score(m, d))
	qtest.ExpectErrors(t, map[string]error{
		"not fitted":         qtest.GetError(CalibrateProbabilities((*nn.Model)(nil), r)),
		"report is nil":      qtest.GetError(ChooseThreshold(m, nil, F1)),
		"does not depend":    qtest.GetError(ChooseThreshold(m, r, ROCAUC)),
		"but the model has":  qtest.GetError(ChooseThreshold(multiclass, r, F1)),
		"only one class":     qtest.GetError(CalibrateProbabilities(m, qtest.Must(Score(m, d.PreviewRows(2))))),
		"cannot hold":        qtest.GetError(CalibrateProbabilities(thresholdModel{schema: d.Schema()}, r)),
		"but it has 3":       qtest.GetError(SetThreshold(multiclass, "a", 0.5)),
		`nearest is "rare"`:  qtest.GetError(SetThreshold(m, "Rare", 0.5)),
		"invalid threshold":  qtest.GetError(SetThreshold(m, "rare", 30)),
		"invalid Thresholds": qtest.GetError(r.ApplyThresholds([]float64{0.5})),
	})
}
