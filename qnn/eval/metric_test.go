package eval

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/dbnn"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"github.com/qnnlab/qnnlab/qnn/internal/weighting"
	"github.com/qnnlab/qnnlab/qnn/nn"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"
)

// A referenceCase is a case of testdata/metrics.py.
type referenceCase struct {
	Actual, Predicted []int
	Probabilities     [][]float64
	Weights           []float64
	Expected          []float64 // by StandardMetric
	Platt             []float64 // A and B in 1/(1 + exp(A·logit + B))
}

func readReferenceCases(t *testing.T) []referenceCase {
	var file struct{ Cases []referenceCase }
	if err := json.Unmarshal(qtest.Must(os.ReadFile("testdata/metrics.json")), &file); err != nil || len(file.Cases) == 0 {
		t.Fatalf("error = %v with %d cases", err, len(file.Cases))
	}
	return file.Cases
}

func (c referenceCase) buildReport() *Report {
	classCount := len(c.Probabilities[0])
	return qtest.Must(NewReport(Predictions{
		Classes: names.GenerateClasses(classCount), Actual: c.Actual, Predicted: c.Predicted, Weights: c.Weights,
		Probabilities: mat.NewDense(len(c.Actual), classCount, slices.Concat(c.Probabilities...)),
	}))
}

func TestMetricsMatchScikitLearn(t *testing.T) {
	for i, c := range readReferenceCases(t) {
		r := c.buildReport()
		for metric, expected := range c.Expected {
			if actual := StandardMetric(metric).ComputeScore(r); !(math.Abs(actual-expected) <= 1e-12) {
				t.Errorf("case %d: %v = %.15g, expected %.15g", i, StandardMetric(metric), actual, expected)
			}
		}
	}
}

func TestBaselineIsTheScoreOfClassFrequencies(t *testing.T) {
	for i, c := range readReferenceCases(t) {
		r := c.buildReport()
		shares := weighting.Weights(c.Weights).SumByClass(c.Actual, len(r.Classes))
		floats.Scale(1/floats.Sum(shares), shares)
		c.Probabilities, c.Predicted = slices.Repeat([][]float64{shares}, r.Rows), slices.Repeat([]int{floats.MaxIdx(shares)}, r.Rows)
		actual, _ := r.buildBaseline()
		for _, metric := range []Metric{Accuracy, BalancedAccuracy, MacroF1, ROCAUC, AveragePrecision, Brier} {
			expectClose(t, fmt.Sprint("case ", i, ": ", metric), []float64{metric.ComputeScore(actual)}, metric.ComputeScore(c.buildReport()))
		}
	}
}

func TestClassMetricMatchesSelectClass(t *testing.T) {
	for i, c := range readReferenceCases(t) {
		r := c.buildReport()
		for _, metric := range []Metric{Accuracy, BalancedAccuracy, MacroF1, F1, AveragePrecision, Costs{"0": 7}} {
			actual, expected := ClassMetric{"0", metric}.ComputeScore(r), metric.ComputeScore(qtest.Must(r.SelectClass("0")))
			expectClose(t, fmt.Sprint("case ", i, ": ", metric), []float64{actual}, expected)
		}
		expectClose(t, "F1", []float64{ClassMetric{"0", F1}.ComputeScore(r)}, r.F1[0])
	}
}

func TestPositiveClass(t *testing.T) {
	for _, c := range []struct {
		classes     string
		secondCount int // of 10 rows
		expected    string
	}{{"fraud ok", 9, "fraud"}, {"a b", 1, "b"}, {"a b", 6, "b"}, {"0 1", 9, "1"}, {"Yes no", 1, "Yes"}, {"a b c", 1, ""}} {
		labels := slices.Concat(make([]int, 10-c.secondCount), slices.Repeat([]int{1}, c.secondCount))
		if actual := choosePositive(strings.Fields(c.classes), labels); actual != c.expected {
			t.Errorf("%+v: positive class = %q", c, actual)
		}
	}
}

// makeRareClass returns rows of which about a tenth are "rare", with the informative column u.
func makeRareClass(rowCount int, seed uint64) *qnn.Dataset {
	d := makeBlobs(rowCount, seed)
	d.Classes = []string{"rare", "usual"}
	for i := range d.Y {
		if d.Y[i] = 1; i%3 == 2 && d.X.At(i, 1) > 0.5 {
			d.Y[i] = 0
		}
	}
	return d
}

func TestRankingByMetric(t *testing.T) {
	d, plain := makeRareClass(900, 1), nn.Config{Neuron: nn.Conventional}
	balanced := plain
	balanced.Balanced = true
	c := qtest.Must(Compare(t.Context(), d, Folds{}, plain, balanced))
	missedShare := CustomMetric{Name: "missed", Compute: func(r *Report) float64 { return 1 - r.Recall[0] }, LowerIsBetter: true}
	for _, metric := range []Metric{Accuracy, BalancedAccuracy, Brier, Costs{"rare": 20}, missedShare} {
		expected := map[string]int{"balanced accuracy": 1, "cost per row": 1, "missed": 1}[metric.String()]
		ranked := qtest.Must(c.RankBy(metric))
		search := qtest.Must(Grid{Learners: []qnn.Learner{plain, balanced}, Metric: metric}.Search(t.Context(), d))
		if ranked.Best() != expected || search.Best().Learner.(nn.Config).Balanced != (expected == 1) {
			t.Errorf("%v: expected learner %d to be best in\n%v\n%v", metric, expected, ranked, search)
		}
		expectClose(t, metric.String(), search.getScores(search.Candidates[1]), ranked.getScores(1)...)
		surface := qtest.Must(search.Surface("", ""))
		expectClose(t, "surface and difference", []float64{surface.Scores.At(0, 0), ranked.Difference(1, 0).Mean},
			ranked.getScores(expected).Mean(), ranked.getScores(1).Mean()-ranked.getScores(0).Mean())
		if !strings.Contains(ranked.String(), metric.String()) || !strings.Contains(search.String(), metric.String()) {
			t.Errorf("expected %q in\n%v\n%v", metric, ranked, search)
		}
	}
	if c.Metric != "" || c.Results[1].Name != "C(3-2), Balanced" {
		t.Errorf("comparison =\n%v\nexpected the ranking by accuracy, and the setting in the name", c)
	}
}

func TestFoldsWithoutRareClassAreOmitted(t *testing.T) {
	d := makeRareClass(60, 1)
	d.Y = slices.Concat([]int{0, 0, 0}, slices.Repeat([]int{1}, 57))
	c := qtest.Must(qtest.Must(Compare(t.Context(), d, Folds{}, thresholdModel{})).RankBy(ROCAUC))
	if !strings.Contains(c.String(), "undefined in 2 of the 5") || math.IsNaN(c.Results[0].Scores.Mean()) {
		t.Errorf("comparison =\n%v\nexpected a mean over three folds", c)
	}
	if _, err := json.Marshal(c.Results[0].Reports); err != nil {
		t.Errorf("reports with NaN: %v", err)
	}
}

func TestOutOfFoldPredictionsFollowTheDataset(t *testing.T) {
	d, folds, config := makeRareClass(200, 1), Folds{K: 4, Seed: 3}, nn.Config{Neuron: nn.Conventional}
	d.Weights = floats.Span(make([]float64, 200), 1, 5)
	expected := mat.NewDense(200, 2, nil)
	for _, split := range qtest.Must(folds.ListSplits(d)) {
		p := qtest.Must(qtest.Must(config.Fit(t.Context(), d.Subset(split.Train))).Probabilities(d.Subset(split.Test)))
		for i, row := range split.Test {
			expected.SetRow(row, p.RawRowView(i))
		}
	}
	result := qtest.Must(Compare(t.Context(), d, folds, config)).Results[0]
	pooled := result.Pooled()
	if p := pooled.Predictions; !mat.Equal(p.Probabilities, expected) || !slices.Equal(p.Actual, d.Y) || !slices.Equal(p.Weights, d.Weights) {
		t.Error("the pooled predictions differ from those of each split")
	}
	for _, r := range result.Reports {
		r.Predictions = nil // as after Repeat
	}
	merged := result.Pooled()
	expectClose(t, "merged", []float64{merged.Accuracy, merged.MacroF1, merged.LogLoss, merged.Brier}, pooled.Accuracy, pooled.MacroF1, pooled.LogLoss, pooled.Brier)
}

func TestNamesShowDifferingSettings(t *testing.T) {
	learners := []qnn.Learner{nn.Config{}, nn.Config{Penalty: 10}, nn.Config{Penalty: 10}, Named("mine", nn.Config{Steps: 5}), dbnn.Config{Gamma: qnn.Off}, dbnn.Config{Epochs: 3}}
	actual := distinguishNames(learners, []string{"Q rank 2", "Q", "Q", "mine", "D", "D"})
	if expected := []string{"Q rank 2", "Q, Penalty 10", "Q, Penalty 10 #2", "mine", "D, Gamma Off", "D, Epochs 3"}; !slices.Equal(actual, expected) {
		t.Errorf("names = %q, expected %q", actual, expected)
	}
}

func TestInvalidMetricsAreErrors(t *testing.T) {
	c := qtest.Must(Compare(t.Context(), makeBlobs(30, 1), Folds{}, thresholdModel{}))
	one := mat.NewDense(1, 2, nil)
	qtest.ExpectErrors(t, map[string]error{
		"StandardMetric(9)":      qtest.GetError(c.RankBy(StandardMetric(9))),
		`unknown class "A"`:      qtest.GetError(c.RankBy(Costs{"A": 2})),
		`invalid Costs["a"] -1`:  qtest.GetError(c.RankBy(ClassMetric{"a", Costs{"a": -1}})),
		`unknown class "z"`:      qtest.GetError(c.RankBy(ClassMetric{"z", F1})),
		"Compute func":           qtest.GetError(c.RankBy(CustomMetric{})),
		"NaN on every":           qtest.GetError(c.RankBy(CustomMetric{Compute: func(*Report) float64 { return math.NaN() }})),
		"0 Predicted":            qtest.GetError(NewReport(Predictions{Classes: []string{"a", "b"}, Actual: []int{0}, Probabilities: one})),
		"label 2, out of range":  qtest.GetError(NewReport(Predictions{Classes: []string{"a", "b"}, Actual: []int{0}, Predicted: []int{2}, Probabilities: one})),
		"or has no Predictions;": qtest.GetError(new(Report).SelectClass("a")),
	})
}

func TestCurveCountsRowsAboveEachThreshold(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		scores := rapid.SliceOfN(rapid.OneOf(rapid.Float64Range(0, 1), rapid.SampledFrom([]float64{-2, 0, 1e-30, 0.5, 0.501, 1, 3})), 1, 40).Draw(t, "scores")
		p := Predictions{Actual: rapid.SliceOfN(rapid.IntRange(0, 1), len(scores), len(scores)).Draw(t, "labels"), Probabilities: mat.NewDense(len(scores), 1, scores)}
		c := p.ComputeCurve(0)
		for j, threshold := range c.Thresholds {
			var counts [2]float64
			for i, score := range scores {
				if score >= threshold {
					counts[p.Actual[i]]++
				}
			}
			if actual := [2]float64{c.TruePositives[j], c.FalsePositives[j]}; actual != counts {
				t.Fatalf("counts at threshold %g = %v, expected %v", threshold, actual, counts)
			}
		}
		for i, score := range scores {
			if (p.Actual[i] == 0 || score == slices.Min(scores)) && !slices.Contains(c.Thresholds, score) {
				t.Fatalf("thresholds = %v, expected them to include %g", c.Thresholds, score)
			}
		}
	})
}
