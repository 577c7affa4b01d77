package eval

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"gonum.org/v1/gonum/mat"
)

func TestSearchMatchesCompare(t *testing.T) {
	d := makeBlobs(300, 1)
	grid := Tune(thresholdModel{}, Axes{"Shift": {2, qnn.Off, 0, 1.5}, "Unused": {7, 8}})
	s := qtest.Must(grid.Search(t.Context(), d))
	var expected []float64
	for _, r := range qtest.Must(Compare(t.Context(), d, Folds{}, thresholdModel{Shift: 2}, thresholdModel{}, thresholdModel{Shift: 1.5})).Results {
		expected = append(expected, r.Accuracy.Mean())
	}
	surface := qtest.Must(s.Surface("", "Shift"))
	expectClose(t, "surface", surface.Accuracy.RawRowView(0), slices.Insert(expected, 1, math.NaN())...)
	if expected := []string{"2", "Off", "0", "1.5"}; !slices.Equal(surface.Columns, expected) {
		t.Errorf("Columns = %q, expected %q", surface.Columns, expected)
	}
	if m := qtest.Must(grid.Learn(t.Context(), d)).(thresholdModel); m.Shift != 0 || m.Unused != 7 {
		t.Errorf("selected model = %+v, expected Shift 0 and Unused 7, the first of the tied candidates", m)
	}
	if expected := "2 failed; first error: the shift is negative"; !strings.Contains(s.String(), expected) {
		t.Errorf("table =\n%v\nexpected it to contain %q", s, expected)
	}
}

func TestSearchReportsLearnerAsSetting(t *testing.T) {
	d := makeBlobs(90, 1)
	grid := Grid{Learners: []qnn.Learner{Named("unshifted", thresholdModel{}), Named("shifted", thresholdModel{Shift: 5})}, Axes: Axes{"Unused": {1}}}
	s := qtest.Must(grid.Search(t.Context(), d))
	if actual := s.Settings(); !slices.Equal(actual, []string{"Learner", "Shift"}) || s.Best().Settings["Learner"] != "unshifted" {
		t.Errorf("settings = %q, best candidate = %v, expected [Learner Shift] and unshifted", actual, s.Best())
	}
}

func TestSearchRejectsInvalidInput(t *testing.T) {
	getSearchError := func(l qnn.Learner, axes Axes) error {
		return qtest.GetError(Tune(l, axes).Search(t.Context(), makeBlobs(30, 1)))
	}
	qtest.ExpectErrors(t, map[string]error{
		"eval: Grid.Learners is empty":                     qtest.GetError(Grid{}.Search(t.Context(), makeBlobs(30, 1))),
		`no field "shift"; its fields are [Shift, Unused]`: getSearchError(thresholdModel{}, Axes{"shift": {1}}),
		"cannot assign 1.5":                                getSearchError(thresholdModel{}, Axes{"Unused": {1.5}}),
		`cannot assign "1"`:                                getSearchError(thresholdModel{}, Axes{"Shift": {"1"}}),
		"has no values":                                    getSearchError(thresholdModel{}, Axes{"Shift": {}}),
		"more than 1000000":                                getSearchError(thresholdModel{}, Axes{"Shift": make([]any, 1001), "Unused": make([]any, 1001)}),
		"every candidate failed":                           getSearchError(thresholdModel{Shift: -1}, nil),
		"learner is nil":                                   getSearchError(nil, nil),
		`did not vary setting "Rate"`:                      qtest.GetError(new(Search).Surface("Rate", "")),
	})
}

// labelOnlyModel is a thresholdModel whose Probabilities method fails.
type labelOnlyModel struct{ thresholdModel }

func (labelOnlyModel) Probabilities(mat.Matrix) (*mat.Dense, error) {
	return nil, errors.New("unexpected call of Probabilities")
}

func TestSearchDoesNotComputeProbabilities(t *testing.T) {
	d := makeBlobs(30, 1)
	if _, err := Tune(Given{labelOnlyModel{thresholdModel{schema: d.Schema()}}}, nil).Search(t.Context(), d); err != nil {
		t.Error(err)
	}
}

func TestSearchRejectsInvalidLabels(t *testing.T) {
	d := makeBlobs(30, 1)
	getSearchError := func(m qnn.Classifier) error { return qtest.GetError(Tune(Given{m}, nil).Search(t.Context(), d)) }
	qtest.ExpectErrors(t, map[string]error{
		"returned label 3 for row 1, out of range [0, 3)":  getSearchError(constantClassifier{d.Schema(), 3}),
		"returned label -1 for row 1, out of range [0, 3)": getSearchError(constantClassifier{d.Schema(), -1}),
	})
}
