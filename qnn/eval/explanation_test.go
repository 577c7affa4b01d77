package eval

import (
	"math"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"github.com/qnnlab/qnnlab/qnn/nn"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// makeColoredBlobs returns makeBlobs with a text column that is 80% "red" in class c, and otherwise "blue" or "green".
func makeColoredBlobs(rowCount int) *qnn.Dataset {
	return makeBlobs(rowCount, 1).DropColumns("row").AddColumn("color", func(r qnn.Row) string {
		if r.GetText("label") == "c" && r.GetIndex()%5 > 0 {
			return "red"
		}
		return []string{"blue", "green"}[r.GetIndex()%2]
	})
}

func TestImportanceIsByOriginalColumn(t *testing.T) {
	d := makeColoredBlobs(3000)
	// A model that reads only u is right by chance, a third of the time, once u is shuffled.
	importance := qtest.Must(ComputeImportance(t.Context(), thresholdModel{schema: d.Schema()}, d, nil))
	if c := importance.Columns; len(c) != 3 || c[0].Name != "u" || math.Abs(importance.Score-c[0].Losses.Mean()-1.0/3) > 0.015 || c[1].Losses.Mean() != 0 {
		t.Errorf("importance =\n%v\nexpected u alone", importance)
	}
	importance = qtest.Must(ComputeImportance(t.Context(), qtest.Must(nn.Config{Penalty: 1}.Fit(t.Context(), d)), d, LogLoss))
	if c := importance.Columns; c[1].Losses.Mean() < 0.3 || c[2].Name != "v" || math.Abs(c[2].Losses.Mean()) > 0.01 {
		t.Errorf("importance =\n%v\nexpected u and color to increase the loss", importance)
	}
}

func TestPartialDependenceIsMeanPrediction(t *testing.T) {
	d := makeColoredBlobs(300)
	d.Weights = floats.Span(make([]float64, 300), 1, 9)
	m := qtest.Must(nn.Config{Penalty: 1}.Fit(t.Context(), d))
	p := qtest.Must(ComputePartialDependence(t.Context(), m, d, "color", "u"))
	color, u := p.Columns[0], p.Columns[1]
	computeMean := func(changed *qnn.Dataset) float64 {
		return stat.Mean(mat.Col(nil, 2, qtest.Must(m.Probabilities(changed))), d.Weights)
	}
	expectClose(t, "means and first value", []float64{color.Probabilities[2][2], u.Probabilities[2][7], u.Values[0]},
		computeMean(d.AddColumn("color", func(qnn.Row) string { return "red" })),
		computeMean(d.AddColumn("u", func(qnn.Row) float64 { return u.Values[7] })), d.GetColumn("u").ComputeQuantile(0.05))
}

func TestLearningCurveEndsAtCrossValidation(t *testing.T) {
	d, config := makeBlobs(500, 1), nn.Config{Penalty: 0.01}
	c := qtest.Must(ComputeLearningCurve(t.Context(), d, Folds{}, config, LogLoss))
	expectClose(t, "last scores", c.Validation[4], qtest.Must(qtest.Must(Compare(t.Context(), d, Folds{}, config)).RankBy(LogLoss)).Results[0].Scores...)
	if !floats.EqualApprox(c.RowCounts, []float64{25, 50, 100, 200, 400}, 0.05) || c.Training[0].Mean() > c.Validation[0].Mean()/2 {
		t.Errorf("curve =\n%v\nexpected five sizes, of which the first overfits", c)
	}
}

func TestMisclassifiedRowsKeepTheirNumbers(t *testing.T) {
	all := makeBlobs(200, 1)
	_, test := all.Split(0.5, 1)
	m := thresholdModel{schema: all.Schema()}
	for d, r := range map[*qnn.Dataset]*Report{test: qtest.Must(Score(m, test)), all: qtest.Must(Compare(t.Context(), all, Folds{}, m)).Results[0].Pooled()} {
		misclassified := qtest.Must(r.FindMisclassified(d))
		expectClose(t, "row count", []float64{float64(len(misclassified.Y))}, (1-r.Accuracy)*float64(r.Rows))
		predicted, labels := misclassified.GetColumn("predicted").Text, qtest.Must(m.Predict(misclassified.SelectColumns("u")))
		for i, number := range misclassified.RowNumbers {
			own := misclassified.GetColumn("p(" + predicted[i] + ")").Numbers[i]
			if misclassified.GetColumn("row").Numbers[i] != float64(number-1) || misclassified.Y[i] != all.Y[number-1] || misclassified.Y[i] == labels[i] || predicted[i] != all.Classes[labels[i]] || own < 0.7 {
				t.Fatalf("row %d is inconsistent in\n%v", number, misclassified)
			}
		}
	}
	correct := all.FilterRows(func(r qnn.Row) bool { return r.GetText("label") == "a" && r.GetNumber("u") < 0 })
	if text := qtest.Must(qtest.Must(Score(m, correct)).FindMisclassified(correct)).String(); !strings.HasPrefix(text, "Misclassified: 0 of") {
		t.Errorf("without errors, the result is\n%s", text)
	}
	r := qtest.Must(Score(m, test))
	qtest.ExpectErrors(t, map[string]error{
		"has 200 rows":          qtest.GetError(r.FindMisclassified(all)),
		"differs from the":      qtest.GetError(r.FindMisclassified(test.SortRows("u"))),
		`nearest is "row"`:      qtest.GetError(ComputePartialDependence(t.Context(), m, test, "rows")),
		"the classifier is nil": qtest.GetError(ComputeImportance(t.Context(), nil, test, nil)),
		"the learner is nil":    qtest.GetError(ComputeLearningCurve(t.Context(), all, Folds{}, nil, nil)),
	})
}
