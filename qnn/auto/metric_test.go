package auto

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/eval"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"
)

// makeRareClass returns rows of which one in 25 is "rare", and is shifted by 2 in the first of two columns.
func makeRareClass(rowCount int, seed uint64) *qnn.Dataset {
	rng, d := rand.New(rand.NewPCG(seed, 0)), &qnn.Dataset{X: mat.NewDense(rowCount, 2, nil), Classes: []string{"usual", "rare"}}
	for i := range rowCount {
		d.Y = append(d.Y, i%25/24)
		d.X.SetRow(i, []float64{2*float64(d.Y[i]) + rng.NormFloat64(), rng.NormFloat64()})
	}
	return d
}

func TestMetricOfLabelsSetsThreshold(t *testing.T) {
	d := makeRareClass(1500, 1)
	d.Weights = slices.Repeat([]float64{1}, 1500)
	d.Weights[0] = 0 // shifts the indexes of the other rows
	s := qtest.Must(Config{Metric: eval.BalancedAccuracy}.Select(t.Context(), d))
	if actual, bayes := qtest.Must(eval.Score(s.Best, makeRareClass(10_000, 2))).BalancedAccuracy, distuv.UnitNormal.CDF(1); actual < bayes-0.04 {
		t.Errorf("balanced accuracy = %.3f, expected about %.3f", actual, bayes)
	}
	misclassified := qtest.Must(s.Report.FindMisclassified(d))
	if text := s.String(); s.Score != s.Report.BalancedAccuracy || len(misclassified.Y) == 0 || !strings.Contains(text, "balanced accuracy") || !strings.Contains(text, "Threshold:") {
		t.Errorf("selection =\n%v\nexpected the metric and the threshold", s)
	}
}

func TestMetricValidatesOnMoreRareRows(t *testing.T) {
	for metric, expected := range map[eval.Metric][2]int{nil: {2, 1}, eval.F1: {5, 4}} {
		s := search{table: table{rows: makeRareClass(25_000, 1)}, scorer: scorer{metric: metric}}
		screening := qtest.Must(s.prepareScreening())
		if actual := [2]int{len(screening.folds), len(qtest.Must(s.prepareRefit(screening.rows)).folds)}; actual != expected {
			t.Errorf("metric %v: fold counts = %v, expected %v", metric, actual, expected)
		}
	}
}

func TestOneRareRowIsNotScoredAfterTraining(t *testing.T) {
	d := makeRareClass(40, 1)
	s := qtest.Must(Config{Metric: eval.F1}.Select(t.Context(), d))
	if s.Report.Recall[1] != 0 || s.Report.ROCAUC > 0.5 || eval.GetThresholds(s.Best) != nil || !strings.Contains(s.String(), `"rare" has only 1 row`) {
		t.Errorf("selection =\n%v\n%v\nexpected that no fold model knows the row", s, s.Report)
	}
}

func TestMetricAdjustsWeights(t *testing.T) {
	// The loss prefers the first candidate, but only the second ranks the rows.
	ranking := repeatRow(0.5)
	for i, label := range skewedRows.labels {
		ranking.SetRow(i, []float64{0.02 - 0.01*float64(label), 0.98 + 0.01*float64(label)})
	}
	probabilities := []*mat.Dense{repeatRow(0.75), ranking}
	byLoss, _ := selectWeights(probabilities, skewedRows, scorer{})
	byMetric, _ := selectWeights(probabilities, skewedRows, scorer{metric: eval.AveragePrecision, classes: []string{"a", "b"}})
	if byLoss[1] != 0 || byMetric[1] == 0 {
		t.Errorf("weights = %v by the loss and %v by average precision, expected the second candidate only in the latter", byLoss, byMetric)
	}
}

func TestCustomMetricRanksCandidates(t *testing.T) {
	metric := eval.CustomMetric{Name: "doubled loss", Compute: func(r *eval.Report) float64 { return 2 * r.LogLoss }, LowerIsBetter: true}
	s := qtest.Must(Config{Metric: metric}.Select(t.Context(), makeRareClass(300, 1)))
	for _, c := range s.Search.Candidates {
		if len(c.Scores) == 0 || c.Scores.Mean() < s.Search.Best().Scores.Mean() {
			t.Errorf("%v scores %v, but the best scores %v", c.Settings, c.Scores, s.Search.Best().Scores)
		}
	}
	if eval.GetThresholds(s.Best) != nil || s.Score != 2*s.Report.LogLoss {
		t.Errorf("selection =\n%v\nexpected no threshold, and the score of the report", s)
	}
	qtest.ExpectNoAllocations(t, func() { qtest.Must(s.Best.(*Ensemble).PredictRow([]float64{1, 2})) })
	qtest.ExpectErrors(t, map[string]error{"invalid Costs": qtest.GetError(Config{Metric: eval.Costs{"rare": -1}}.Select(t.Context(), makeRareClass(50, 1)))})
}
