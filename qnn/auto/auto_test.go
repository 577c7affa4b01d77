package auto

import (
	"bytes"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/eval"
	"github.com/qnnlab/qnnlab/qnn/gmm"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"github.com/qnnlab/qnnlab/qnn/synth"
	"gonum.org/v1/gonum/mat"
)

var twoFoldConfig = Config{Folds: eval.Folds{K: 2, Seed: 7}}

func scoreAccuracy(m qnn.Classifier, d *qnn.Dataset) float64 {
	return qtest.Must(eval.Score(m, d)).Accuracy
}

// generateRows returns standard normal rows, which getLabel may modify.
func generateRows(rowCount, featureCount int, seed uint64, getLabel func(row []float64) bool) *qnn.Dataset {
	rng := rand.New(rand.NewPCG(seed, 0))
	d := &qnn.Dataset{X: mat.NewDense(rowCount, featureCount, nil), Y: make([]int, rowCount), Classes: []string{"no", "yes"}}
	d.X.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, d.X)
	for i := range d.Y {
		if getLabel(d.X.RawRowView(i)) {
			d.Y[i] = 1
		}
	}
	return d
}

func TestSelectDropsWeakCandidates(t *testing.T) {
	train, test := synth.Spirals(600, 0.03, 1).Split(0.5, 1)
	s := qtest.Must(Config{}.Select(t.Context(), train))
	if accuracy := scoreAccuracy(s.Best, test); accuracy < 0.97 || math.Abs(accuracy-s.Accuracy) > 0.04 {
		t.Errorf("test accuracy = %.3f, expected >= 0.97 and near Accuracy:\n%v", accuracy, s)
	}
	if foldCount := len(s.Search.Candidates[0].Accuracy); foldCount != defaultFoldCount/2 {
		t.Errorf("the linear model was fitted to %d folds, expected it to be dropped after %d", foldCount, defaultFoldCount/2)
	}
	rows, totalWeight := s.buildTable().Rows, 0.0
	for i, m := range s.Best.(*Ensemble).Members() {
		totalWeight += m.Weight
		isListed := slices.ContainsFunc(rows, func(row []string) bool {
			return slices.Equal(row[:3], []string{m.Name, m.Encoding.String(), formatWeight(m.Weight)})
		})
		if !isListed || rows[i+1][2] != formatWeight(m.Weight) || m.ModelCount != defaultFoldCount {
			t.Errorf("member %+v, expected %d models and a row in order of weight in\n%v", m, defaultFoldCount, s)
		}
	}
	if math.Abs(totalWeight-1) > 1e-12 {
		t.Errorf("sum of the weights = %g, expected 1", totalWeight)
	}
	if accuracy := scoreAccuracy(qtest.Must(s.Search.Best().Learner.Learn(t.Context(), train)), test); accuracy < 0.85 {
		t.Errorf("accuracy of the best candidate by itself = %.3f, expected >= 0.85", accuracy)
	}
}

func TestSelectLearnsThresholdsAndMissingness(t *testing.T) {
	for name, getLabel := range map[string]func([]float64) bool{
		"thresholds": func(row []float64) bool {
			isInside := row[0] > 0.2 && row[0] < 0.6 || row[1] < -1
			row[0] = math.Exp(3 * row[0])
			return isInside
		},
		"missingness": func(row []float64) bool {
			if row[0] < 0 {
				return false
			}
			row[0] = math.NaN()
			return true
		},
	} {
		s := qtest.Must(twoFoldConfig.Select(t.Context(), generateRows(800, 4, 1, getLabel)))
		if accuracy := scoreAccuracy(s.Best, generateRows(2000, 4, 2, getLabel)); accuracy < 0.99 {
			t.Errorf("%s: accuracy = %.3f, expected >= 0.99:\n%v", name, accuracy, s)
		}
	}
}

func TestSelectApproachesBayesAccuracyOnNarrowClass(t *testing.T) {
	p := qtest.Must(synth.Config{Scale: 0.05, Seed: 1}.Illustrative())
	train, test := p.Data.Split(0.2, 1)
	s := qtest.Must(twoFoldConfig.Select(t.Context(), train))
	if actual, expected := scoreAccuracy(s.Best, test), scoreAccuracy(p.Bayes, test)-0.005; actual < expected {
		t.Errorf("accuracy = %.4f, expected >= %.4f:\n%v", actual, expected, s)
	}
}

func TestSelectIsIndependentOfWorkerCount(t *testing.T) {
	var encodings [][]byte
	for _, workerCount := range []int{1, 16} {
		restore := par.SetWorkerLimit(workerCount)
		best := qtest.Must(twoFoldConfig.Select(t.Context(), synth.XOR(60, 0.2, 1))).Best
		encodings = append(encodings, qtest.Must(best.(*Ensemble).MarshalBinary()))
		restore()
	}
	if !bytes.Equal(encodings[0], encodings[1]) {
		t.Error("the ensemble with 16 workers differs from that with 1")
	}
}

// The labels are independent of the features, so an accuracy above 0.5 implies leakage.
func TestNestedCrossValidationIsUnbiased(t *testing.T) {
	d := synth.XOR(200, 100, 1)
	result := qtest.Must(eval.Compare(t.Context(), d, eval.Folds{K: 2}, twoFoldConfig)).Results[0]
	if accuracy, loss := result.Accuracy.Mean(), result.Pooled().LogLoss; math.Abs(accuracy-0.5) > 0.12 || loss > 0.76 {
		t.Errorf("accuracy = %.3f, log loss = %.3f, expected 0.5 ± 0.12 and about log 2", accuracy, loss)
	}
}

func TestSelectHandlesTinyDatasets(t *testing.T) {
	for _, x := range [][]float64{{1, 2, 3, 4, 9}, {7, 7, 7, 7, 7}, {math.NaN(), math.NaN(), 3, math.NaN(), math.NaN()}} {
		for _, y := range [][]int{{0, 1}, {0, 0, 0, 0, 1}} {
			d := &qnn.Dataset{X: mat.NewDense(len(y), 1, x[:len(y)]), Y: y}
			if s, err := (Config{}).Select(t.Context(), d); err != nil || len(qtest.Must(s.Best.Predict(d))) != len(y) {
				t.Errorf("cells %v, labels %v: error = %v, expected a model", x, y, err)
			}
		}
	}
}

func TestInvalidInputIsRejected(t *testing.T) {
	ctx, valid, infinite, unlabeled := t.Context(), synth.XOR(300, 0, 1), synth.XOR(300, 0, 1), synth.XOR(50, 0, 1)
	infinite.X.Set(281, 1, math.Inf(1))
	unlabeled.Y, unlabeled.Classes = nil, nil
	m := qtest.Must(Candidate{Learner: gmm.ClassifierConfig{K: 1}}.Learn(ctx, valid)).(*Ensemble)
	qtest.ExpectErrors(t, map[string]error{
		"row 282":                       qtest.GetError(Config{}.Learn(ctx, infinite)),
		"no labels":                     qtest.GetError(Config{}.Learn(ctx, unlabeled)),
		"dataset is nil":                qtest.GetError(Config{}.Learn(ctx, nil)),
		"Config.TimeBudget -1s":         qtest.GetError(Config{TimeBudget: -time.Second}.Learn(ctx, valid)),
		"Folds.K 1":                     qtest.GetError(Config{Folds: eval.Folds{K: 1}}.Learn(ctx, valid)),
		"Candidate.Learner":             qtest.GetError(Candidate{}.Learn(ctx, valid)),
		"Candidate.Encoding 9":          qtest.GetError(Candidate{Encoding: 9}.Learn(ctx, valid)),
		"row 282, column 2 is infinite": qtest.GetError(m.Predict(infinite)),
		"the row has 3":                 qtest.GetError(m.PredictRow(make([]float64, 3))),
	})
	if text := new(Selection).String(); !strings.Contains(text, "no models") {
		t.Errorf(`String of a zero Selection = %q, expected it to contain "no models"`, text)
	}
}

func TestCancellationReturnsBestSoFar(t *testing.T) {
	defer par.SetWorkerLimit(1)() // so that the fits end in order
	d := synth.Circles(200, 0.05, 1)
	for fitCount, minAccuracy := range map[int]float64{0: 0, 1: 0.3, 4: 0.95, 11: 0.95, 42: 0.95} {
		ctx, cancel := context.WithCancel(t.Context())
		s, err := Config{}.Select(qnn.WithProgress(ctx, func(p qnn.Progress) {
			if p.Done == fitCount {
				cancel()
			}
		}), d)
		cancel()
		if !errors.Is(err, context.Canceled) || (s == nil) != (fitCount == 0) {
			t.Fatalf("after %d fits: error = %v, selection = %v; expected context.Canceled, with a selection after any fit", fitCount, err, s)
		}
		if s == nil {
			continue
		}
		history := s.Best.(*Ensemble).History()
		if accuracy := scoreAccuracy(s.Best, d); accuracy < minAccuracy || history.Status != qnn.Interrupted || !strings.Contains(s.String(), "interrupted") {
			t.Errorf("after %d fits: %v with accuracy %.2f, expected an interrupted search with >= %g:\n%v", fitCount, history, accuracy, minAccuracy, s)
		}
	}
}

func TestExpiredTimeBudgetReturnsLinearModel(t *testing.T) {
	s := qtest.Must(Config{TimeBudget: time.Nanosecond}.Select(t.Context(), synth.Circles(200, 0.05, 1)))
	best := s.Best.(*Ensemble)
	if expected := []Member{{"linear model", Scaled, 1, 1}}; !slices.Equal(best.Members(), expected) || best.History().Status != qnn.StepLimit {
		t.Errorf("members = %v, status = %v; expected %v at the limit", best.Members(), best.History().Status, expected)
	}
	if text := s.String(); !strings.Contains(text, "TimeBudget") || strings.Contains(text, "failed") || strings.Contains(text, "NaN") {
		t.Errorf("table =\n%s\nexpected a note on the TimeBudget, and no failure", text)
	}
}

func TestLargeDatasetIsScreenedOnSubsample(t *testing.T) {
	if testing.Short() {
		t.Skip("fits networks to 20,000 rows")
	}
	getLabel := func(row []float64) bool { return row[0]*row[1] > 0 }
	s := qtest.Must(Config{}.Select(t.Context(), generateRows(21_000, 2, 1, getLabel)))
	accuracy, modelCount := scoreAccuracy(s.Best, generateRows(2000, 2, 2, getLabel)), s.Best.(*Ensemble).Members()[0].ModelCount
	if s.Rows != 21_000 || s.Searched != maxSampleRows || modelCount != 1 || accuracy < 0.99 {
		t.Errorf("accuracy = %.3f with %d models in a member, expected >= 0.99 from one refit after a subsample:\n%v", accuracy, modelCount, s)
	}
}

// makeZeroDataset returns a dataset of the given size whose rows cycle through the classes.
func makeZeroDataset(rowCount, featureCount, classCount int) *qnn.Dataset {
	d := &qnn.Dataset{X: mat.NewDense(rowCount, featureCount, nil), Y: make([]int, rowCount)}
	for i := range d.Y {
		d.Y[i] = i % classCount
	}
	d.Classes = d.Schema().Classes
	return d
}

func TestSearchCostIsBounded(t *testing.T) {
	type cost struct {
		sampleSize, foldCount, thresholdCount int
		form                                  gmm.Form
	}
	for size, expected := range map[[3]int]cost{
		{300, 4, 3}:     {300, 8, 24, gmm.Full},
		{7494, 16, 10}:  {7494, 5, 24, gmm.Full},
		{6238, 617, 26}: {6238, 6, 0, gmm.Full},
		{200_000, 2, 2}: {20_000, 2, 24, gmm.Full},
		{1200, 5000, 2}: {1000, 8, 0, gmm.Diagonal},
	} {
		s := search{table: table{rows: makeZeroDataset(size[0], size[1], size[2])}}
		v := qtest.Must(s.prepareScreening())
		if actual := (cost{len(v.rows.Y), len(v.folds), limitThresholds(v.rows), v.candidates[2].Learner.(gmm.ClassifierConfig).Form}); actual != expected {
			t.Errorf("rows, features and classes %v: cost = %+v, expected %+v", size, actual, expected)
		}
	}
}

func TestSubsampleKeepsRareClassesAndGroups(t *testing.T) {
	d := makeZeroDataset(200_000, 1, 1)
	d.Groups, d.Classes = slices.Repeat([]int{4, 9}, 100_000), []string{"common", "rare"}
	copy(d.Y, []int{1, 1, 1})
	s := search{table: table{rows: d}}
	screening := qtest.Must(s.prepareScreening())
	refit := qtest.Must(s.prepareRefit(screening.rows))
	if counts := screening.rows.Counts(); !slices.Equal(counts, []int{20_000, 3}) || len(screening.folds) != 2 || len(refit.folds) != 2 {
		t.Errorf("class counts = %v with %d and %d folds, expected [20000 3] and a fold for each group", counts, len(screening.folds), len(refit.folds))
	}
}

// All the rows would suffice for the unshrunk Gaussian, but the subsample does not.
func TestRefitKeepsCandidateIndexes(t *testing.T) {
	s := search{table: table{rows: makeZeroDataset(30_000, 40, 30)}}
	screening := qtest.Must(s.prepareScreening())
	actual := qtest.Must(s.prepareRefit(screening.rows)).candidates
	if !slices.EqualFunc(actual, screening.candidates, func(a, b Candidate) bool { return a.Name == b.Name && a.Encoding == b.Encoding }) {
		t.Errorf("candidates of the refit = %v, expected those of the screening, %v", actual, screening.candidates)
	}
}
