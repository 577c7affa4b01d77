package eval

import (
	"cmp"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"github.com/qnnlab/qnnlab/qnn/nn"
	"gonum.org/v1/gonum/mat"
)

// makeScoreFixture returns ten rows, and a model that predicts the labels 0 0 1 1 1 2 0 2 1 0.
func makeScoreFixture() (*qnn.Dataset, qnn.Classifier) {
	d := &qnn.Dataset{
		X: mat.NewDense(10, 2, nil), Y: []int{0, 0, 0, 1, 1, 2, 2, 2, 2, 1},
		Features: []string{"u", "v"}, Classes: []string{"a", "b", "<script>"},
	}
	d.X.SetCol(0, []float64{0, 0, 2, 2, 2, 4, 0, 4, 2, 0})
	return d, thresholdModel{schema: d.Schema()}
}

func TestScoreMatchesScikitLearn(t *testing.T) {
	d, m := makeScoreFixture()
	r := qtest.Must(Score(m, d))
	expectClose(t, "accuracy and log loss", []float64{r.Accuracy, r.LogLoss}, 0.6, 1.054920167986144)
	expectClose(t, "precision", r.Precision, 0.5, 0.5, 1)
	expectClose(t, "recall", r.Recall, 2.0/3, 2.0/3, 0.5)
	expectClose(t, "F1", r.F1, 4.0/7, 4.0/7, 2.0/3)
	if expected := [][]int{{2, 1, 0}, {1, 2, 0}, {1, 1, 2}}; !reflect.DeepEqual(r.Confusion, expected) {
		t.Errorf("Confusion = %v, expected %v", r.Confusion, expected)
	}
	if html := r.HTML(); strings.Contains(html, "<script>") || !strings.Contains(html, "&lt;script&gt;") {
		t.Errorf("HTML = %s, expected an escaped class name", html)
	}
}

func TestScoreMatchesByName(t *testing.T) {
	d, m := makeScoreFixture()
	permuted := &qnn.Dataset{X: mat.NewDense(10, 2, nil), Features: []string{"v", "u"}, Classes: []string{"<script>", "a", "b"}}
	permuted.X.SetCol(1, mat.Col(nil, 0, d.X))
	for _, y := range d.Y {
		permuted.Y = append(permuted.Y, (y+1)%3)
	}
	if actual, expected := qtest.Must(Score(m, permuted)), qtest.Must(Score(m, d)); !reflect.DeepEqual(actual, expected) {
		t.Errorf("report =\n%v\nexpected\n%v", actual, expected)
	}
}

func TestScoreWithMissingAndUnknownClasses(t *testing.T) {
	d, m := makeScoreFixture()
	d = d.Subset([]int{3, 4, 5})
	d.Classes, d.Y = []string{"b", "new"}, []int{0, 0, 1}
	r := qtest.Must(Score(m, d))
	expectClose(t, "recall", r.Recall, math.NaN(), 1, math.NaN(), 0)
	expectClose(t, "accuracy and log loss", []float64{r.Accuracy, r.LogLoss}, 2.0/3, (52*math.Ln2-2*math.Log(0.8))/3)
}

func TestScoreRejectsInvalidInput(t *testing.T) {
	d, m := makeScoreFixture()
	qtest.ExpectErrors(t, map[string]error{
		"the classifier is nil":             qtest.GetError(Score(nil, d)),
		"not fitted: the classifier is nil": qtest.GetError(Score((*thresholdModel)(nil), d)),
		"not fitted":                        qtest.GetError(Score(thresholdModel{}, d)),
		"dataset is nil":                    qtest.GetError(Score(m, nil)),
		"no rows":                           qtest.GetError(Score(m, &qnn.Dataset{})),
		"no labels":                         qtest.GetError(Score(m, &qnn.Dataset{X: d.X})),
		"none of the model's classes":       qtest.GetError(Score(m, &qnn.Dataset{X: d.X, Y: d.Y, Classes: []string{"p", "q", "r"}})),
		"takes 2 columns":                   qtest.GetError(Score(m, &qnn.Dataset{X: mat.NewDense(1, 3, nil), Y: []int{0}})),
	})
}

func TestScoreIsIndependentOfNames(t *testing.T) {
	removeNames := func(d *qnn.Dataset) *qnn.Dataset { return &qnn.Dataset{X: d.X, Y: d.Y} }
	for _, d := range []*qnn.Dataset{datasets.Wine(), datasets.Glass(), datasets.Iris()} {
		train, test := d.Split(0.7, 1)
		unnamedTrain, unnamedTest := removeNames(d).Split(0.7, 1)
		var expected *Report
		for i, train := range []*qnn.Dataset{train, removeNames(train), unnamedTrain} {
			model := qtest.Must(nn.Config{}.Fit(t.Context(), train))
			for j, test := range []*qnn.Dataset{test, removeNames(test), unnamedTest} {
				actual := qtest.Must(Score(model, test))
				if expected = cmp.Or(expected, actual); actual.Accuracy != expected.Accuracy || actual.LogLoss != expected.LogLoss {
					t.Errorf("%s, training set %d, test set %d: %v, expected %v", d.Name, i, j, actual, expected)
				}
			}
		}
	}
}
