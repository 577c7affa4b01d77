package eval

import (
	"context"
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"gonum.org/v1/gonum/mat"
)

func TestDifferenceMatchesSciPy(t *testing.T) {
	c := &Comparison{Results: []Result{{Accuracy: Sample{.9, .8, .85, .95, .7}}, {Accuracy: Sample{.85, .8, .75, .9, .72}}}}
	v := c.Difference(0, 1)
	expectClose(t, "independent runs", []float64{v.Mean, v.Low, v.High}, 0.036, -0.0226349447879918, 0.09463494478799178)
	c.Overlap = 0.25
	v = c.Difference(0, 1)
	expectClose(t, "five folds", []float64{v.Low, v.High}, -0.0519524171819877, 0.12395241718198768)
	expectClose(t, "deviation", []float64{c.Results[0].Accuracy.Deviation()}, 0.09617692030835673)
}

func TestCompareScoresEachRowOnce(t *testing.T) {
	d := makeBlobs(100, 1)
	c := qtest.Must(Compare(t.Context(), d, Folds{}, thresholdModel{Shift: 1}, thresholdModel{}, Named("shifted", thresholdModel{Shift: 9})))
	actual, expected := c.Results[1].Pooled(), qtest.Must(Score(thresholdModel{schema: d.Schema()}, d))
	if !reflect.DeepEqual(actual.Confusion, expected.Confusion) {
		t.Errorf("pooled report =\n%v\nexpected\n%v", actual, expected)
	}
	expectClose(t, "log loss, overlap and best", []float64{actual.LogLoss, c.Overlap, float64(c.Best())}, expected.LogLoss, 0.25, 1)
	for i, name := range []string{"T, Shift 1", "T", "shifted"} {
		if c.Results[i].Name != name {
			t.Errorf("Results[%d].Name = %q, expected %q", i, c.Results[i].Name, name)
		}
	}
}

func TestRepeatCreatesOneTrialPerRun(t *testing.T) {
	newTrial := func(runIndex int) (Trial, error) {
		train, test := makeBlobs(60, uint64(runIndex)).Split(0.5, 1)
		return Trial{train, test, []qnn.Learner{thresholdModel{Shift: 1}, Given{thresholdModel{schema: train.Schema()}}}, true}, nil
	}
	c := qtest.Must(Repeat(t.Context(), 4, newTrial))
	for runIndex := range 4 {
		test := qtest.Must(newTrial(runIndex)).Test
		expectClose(t, "accuracy", c.Results[1].Accuracy[runIndex:runIndex+1], qtest.Must(Score(thresholdModel{schema: test.Schema()}, test)).Accuracy)
	}
	if c.Overlap != 0 {
		t.Errorf("Overlap = %v, expected 0 for independent runs", c.Overlap)
	}
	if v := qtest.Must(Repeat(t.Context(), 1, newTrial)).Difference(0, 1); !math.IsInf(v.Low, -1) || !math.IsInf(v.High, 1) {
		t.Errorf("interval = %+v, expected infinite limits for one run", v)
	}
}

func TestCompareHandlesSingletonClass(t *testing.T) {
	for _, commonClassCount := range []int{1, 2} {
		d := makeBlobs(40, 1)
		for i := range d.Y {
			d.Y[i] = i % commonClassCount
		}
		d.Y[7] = 2
		grid := Tune(thresholdModel{}, Axes{"Shift": {0, 1}})
		for _, r := range qtest.Must(Compare(t.Context(), d, Folds{K: 8}, thresholdModel{}, grid)).Results {
			if len(r.Reports) != 8 || slices.ContainsFunc(r.Reports, func(r *Report) bool { return !slices.Equal(r.Classes, d.Classes) }) {
				t.Errorf("%s: reports = %v, expected 8 with classes %q", r.Name, r.Reports, d.Classes)
			}
		}
	}
}

// spyClassifier passes the row indexes of each Predict call to onPredict.
type spyClassifier struct {
	qnn.Classifier
	onPredict func(rows []float64)
}

func (s spyClassifier) Predict(x mat.Matrix) ([]int, error) {
	s.onPredict(mat.Col(nil, 2, x))
	return s.Classifier.Predict(x)
}

func TestNestedSearchDoesNotLeakTestRows(t *testing.T) {
	defer par.SetWorkerLimit(1)() // so that the outer folds run sequentially
	const rowCount = 60
	var seenRows []float64 // by any fit or inner score since the last outer score
	outerFoldCount := 0
	spy := LearnerFunc(func(ctx context.Context, d *qnn.Dataset) (qnn.Classifier, error) {
		trainRows := mat.Col(nil, 2, d.X)
		seenRows = append(seenRows, trainRows...)
		m, err := thresholdModel{}.Learn(ctx, d)
		return spyClassifier{m, func(testRows []float64) {
			forbiddenRows := trainRows
			if len(trainRows)+len(testRows) == rowCount {
				forbiddenRows, seenRows = seenRows, nil
				outerFoldCount++
			} else {
				seenRows = append(seenRows, testRows...)
			}
			if slices.ContainsFunc(testRows, func(row float64) bool { return slices.Contains(forbiddenRows, row) }) {
				t.Errorf("test rows %v leaked into training or model selection", testRows)
			}
		}}, err
	})
	qtest.Must(Compare(t.Context(), makeBlobs(rowCount, 1), Folds{K: 4}, Grid{Learners: []qnn.Learner{spy, spy}}))
	if outerFoldCount != 4 {
		t.Errorf("outer fold count = %d, expected 4", outerFoldCount)
	}
}

func TestCompareIsIndependentOfWorkerCount(t *testing.T) {
	runComparison := func(workerCount int) *Comparison {
		defer par.SetWorkerLimit(workerCount)()
		c := qtest.Must(Compare(t.Context(), makeBlobs(90, 1), Folds{Repeats: 3}, thresholdModel{}, Tune(thresholdModel{}, Axes{"Shift": {0, 0.1, 0.2, -1}})))
		c.Results[0].Seconds, c.Results[1].Seconds = nil, nil
		return c
	}
	for _, workerCount := range []int{2, 16} {
		if actual, expected := runComparison(workerCount), runComparison(1); !reflect.DeepEqual(actual, expected) {
			t.Errorf("comparison with %d workers =\n%v\nexpected, as with 1 worker,\n%v", workerCount, actual, expected)
		}
	}
}

func TestCancellationReturnsNoResult(t *testing.T) {
	for _, cancelAtFit := range []int64{1, 3, 5} {
		// The learner ignores the cancellation, which may occur in the last fit.
		newCancelingLearner := func() (context.Context, qnn.Learner) {
			ctx, cancel := context.WithCancel(t.Context())
			var fitCount atomic.Int64
			return ctx, LearnerFunc(func(ctx context.Context, d *qnn.Dataset) (qnn.Classifier, error) {
				if fitCount.Add(1) == cancelAtFit {
					cancel()
				}
				return thresholdModel{}.Learn(ctx, d)
			})
		}
		ctx, l := newCancelingLearner()
		if c, err := Compare(ctx, makeBlobs(30, 1), Folds{}, l); c != nil || !errors.Is(err, context.Canceled) || !strings.Contains(err.Error(), "interrupted") {
			t.Errorf("Compare = %v, %v, expected nil and context.Canceled", c, err)
		}
		ctx, l = newCancelingLearner()
		if m, err := Tune(l, nil).Learn(ctx, makeBlobs(30, 1)); m != nil || !errors.Is(err, context.Canceled) {
			t.Errorf("Learn = %v, %v, expected nil and context.Canceled", m, err)
		}
	}
}

func TestProgressCountsOuterFitsOnly(t *testing.T) {
	var reports []qnn.Progress
	ctx := qnn.WithProgress(t.Context(), func(p qnn.Progress) {
		reports = append(reports, p)
	})
	qtest.Must(Compare(ctx, makeBlobs(30, 1), Folds{}, thresholdModel{}, Tune(thresholdModel{}, Axes{"Shift": {0, 1}})))
	for i, p := range reports {
		if p.Task != reports[0].Task || p.Total != 10 || p.Finished != (i == len(reports)-1) || i > 0 && p.Done < reports[i-1].Done {
			t.Fatalf("reports[%d] = %+v, expected a constant Task, Total 10, non-decreasing Done and Finished only in the last", i, p)
		}
	}
	if first, last := reports[0], reports[len(reports)-1]; first.Done != 0 || last.Done != 10 {
		t.Errorf("first and last Done = %d and %d, expected 0 and 10", first.Done, last.Done)
	}
}

func TestCompareAndRepeatRejectInvalidInput(t *testing.T) {
	ctx, d := t.Context(), makeBlobs(30, 1)
	qtest.ExpectErrors(t, map[string]error{
		"no learners":          qtest.GetError(Compare(ctx, d, Folds{})),
		"learner is nil":       qtest.GetError(Compare(ctx, d, Folds{}, nil)),
		"the learner is nil":   qtest.GetError(Compare(ctx, d, Folds{}, LearnerFunc(nil))),
		"returned a nil model": qtest.GetError(Compare(ctx, d, Folds{}, Given{(*thresholdModel)(nil)})),
		"dataset is nil":       qtest.GetError(Compare(ctx, nil, Folds{}, thresholdModel{})),
		"eval: invalid, fold 1: the shift is negative": qtest.GetError(Compare(ctx, d, Folds{}, Named("invalid", thresholdModel{Shift: -1}))),
		"at least 1 run":                     qtest.GetError(Repeat(ctx, 0, nil)),
		"function is nil":                    qtest.GetError(Repeat(ctx, 1, nil)),
		"eval: run 1: the shift is negative": qtest.GetError(Repeat(ctx, 2, func(int) (Trial, error) { return Trial{}, errNegativeShift })),
		"run 2 has 2 learners": qtest.GetError(Repeat(ctx, 2, func(runIndex int) (Trial, error) {
			return Trial{Train: d, Test: d, Learners: slices.Repeat([]qnn.Learner{thresholdModel{}}, runIndex+1)}, nil
		})),
	})
}

func TestCompareAcrossAveragesDatasets(t *testing.T) {
	datasets := []*qnn.Dataset{makeBlobs(30, 1), makeBlobs(60, 2)}
	o := qtest.Must(CompareAcross(t.Context(), datasets, Folds{}, thresholdModel{}, Named("shifted", thresholdModel{Shift: 9})))
	mean := 0.0
	for _, d := range datasets {
		mean += qtest.Must(Score(thresholdModel{schema: d.Schema()}, d)).Accuracy / 2
	}
	table := o.buildTable()
	if expected := []string{"mean", formatPercent(mean), "33.33"}; !slices.Equal(table.Rows[2], expected) || !slices.Equal(o.Methods, []string{"T", "shifted"}) {
		t.Errorf("overview =\n%v\nexpected last row %q", o, expected)
	}
	qtest.ExpectErrors(t, map[string]error{
		"no datasets":            qtest.GetError(CompareAcross(t.Context(), nil, Folds{}, thresholdModel{})),
		"dataset is nil":         qtest.GetError(CompareAcross(t.Context(), append(datasets, nil), Folds{}, thresholdModel{})),
		"eval: dataset 3 of 3: ": qtest.GetError(CompareAcross(t.Context(), append(datasets, nil), Folds{}, thresholdModel{})),
	})
}

func TestNestedErrorHasOnePrefixAndWrapsCause(t *testing.T) {
	_, err := CompareAcross(t.Context(), []*qnn.Dataset{makeBlobs(30, 1)}, Folds{}, Tune(thresholdModel{Shift: -1}, nil))
	const expected = "eval: dataset 1 of 1: grid search, fold 1: every candidate failed; first error: the shift is negative"
	if !errors.Is(err, errNegativeShift) || err.Error() != expected {
		t.Errorf("error = %v, expected %q wrapping errNegativeShift", err, expected)
	}
}
