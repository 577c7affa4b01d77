package nn

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"github.com/qnnlab/qnnlab/qnn/synth"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func TestAccuracyIsInvariantToFeatureScale(t *testing.T) {
	d := makeBlobs(600, 2, 3, 4, 5)
	expected := computeAccuracy(qtest.Must(Config{}.Fit(t.Context(), d)), d)
	for name, f := range map[string]func(int, float64) float64{
		"tiny":       func(_ int, v float64) float64 { return v * 1e-10 },
		"timestamps": func(_ int, v float64) float64 { return 1.7e9 + 60*v },
	} {
		rescaled := mapFirstColumn(d, f)
		if actual := computeAccuracy(qtest.Must(Config{}.Fit(t.Context(), rescaled)), rescaled); math.Abs(actual-expected) > 0.002 {
			t.Errorf("%s: accuracy = %g, expected %g", name, actual, expected)
		}
	}
}

func TestFitOnRowsSortedByClass(t *testing.T) {
	sorted := datasets.Iris()
	for _, c := range []Config{{}, {Batch: 16}, {Holdout: 0.2}} {
		if actual := computeAccuracy(qtest.Must(c.Fit(t.Context(), sorted)), sorted); !slices.IsSorted(sorted.Y) || actual < 0.96 {
			t.Errorf("%+v: accuracy = %g, expected >= 0.96 on sorted rows", c, actual)
		}
	}
}

func TestMissingCellsAreFilledFromTrainingRows(t *testing.T) {
	d := mapFirstColumn(makeBlobs(100, 2, 2, 4, 6), replaceRow7(math.NaN()))
	m := qtest.Must(Config{}.Fit(t.Context(), d))
	mean := floats.Sum(slices.DeleteFunc(mat.Col(nil, 0, d.X), math.IsNaN)) / 99
	p := qtest.Must(m.Probabilities(mat.NewDense(3, 2, []float64{math.NaN(), 1, mean, 1, 50, 1})))
	if !floats.EqualApprox(p.RawRowView(0), p.RawRowView(1), 1e-6) || !strings.Contains(m.String(), "Missing cells (1 ") {
		t.Errorf("probabilities = %v, expected rows 1 and 2 to be equal and a note on 1 missing cell in\n%v", mat.Formatted(p), m)
	}
}

func TestFitErrors(t *testing.T) {
	d := makeBlobs(60, 2, 3, 4, 7)
	unknownClass := &qnn.Dataset{X: d.X, Y: d.Y, Classes: []string{"0", "1", "cat"}}
	extraClass := makeBlobs(60, 2, 4, 4, 7)
	extraClass.Classes = []string{"0", "1", "2", "cat"}
	getFitError := func(c Config, d *qnn.Dataset) error {
		m, err := c.Learn(t.Context(), d)
		if m != nil {
			t.Errorf("%+v: model = %v, expected nil", c, m)
		}
		return err
	}
	qtest.ExpectErrors(t, map[string]error{
		"is nil":                      getFitError(Config{}, nil),
		"no rows":                     getFitError(Config{}, &qnn.Dataset{}),
		"no labels":                   getFitError(Config{}, &qnn.Dataset{X: d.X}),
		"only one class":              getFitError(Config{}, &qnn.Dataset{X: d.X, Y: make([]int, 60)}),
		"row 7, column 1 is infinite": getFitError(Config{}, mapFirstColumn(d, replaceRow7(math.Inf(-1)))),
		"scale the features":          getFitError(Config{Unscaled: true}, mapFirstColumn(d, replaceRow7(1e30))),
	})
	qtest.ExpectErrors(t, map[string]error{
		"row 7, column 1 is infinite": getFitError(Config{Holdout: 0.5}, mapFirstColumn(d, replaceRow7(math.Inf(1)))),
	})
	for _, test := range []struct {
		config           Config
		parameter, value string
	}{
		{Config{Neuron: 7}, "Config.Neuron", "7"},
		{Config{Start: 7}, "Config.Start", "7"},
		{Config{Optimizer: 7}, "Config.Optimizer", "7"},
		{Config{Hidden: []int{3, -4}}, "Config.Hidden[1]", "-4"},
		{Config{Hidden: []int{0}}, "Config.Hidden[0]", " 0"},
		{Config{Hidden: []int{1 << 30, 1 << 30}}, "Config.Hidden", "parameters; the limit is"},
		{Config{Neuron: Conventional, Rank: 2}, "Config.Rank", "2"},
		{Config{Rate: math.NaN()}, "Config.Rate", "NaN"},
		{Config{Steps: -2}, "Config.Steps", "-2"},
		{Config{Optimizer: LBFGS, Rate: 1}, "Config.Rate", "1; L-BFGS"},
		{Config{Optimizer: LBFGS, Batch: 8}, "Config.Batch", "8; L-BFGS"},
		{Config{Holdout: 20}, "Config.Holdout", "20"},
		{Config{Holdout: 1e-6}, "Config.Holdout", "1e-06"},
		{Config{Holdout: 0.2, Validation: d}, "Config.Holdout", "0.2"},
		{Config{Validation: unknownClass}, "Config.Validation", `class "cat"`},
		{Config{Validation: extraClass}, "Config.Validation", `unknown class "cat"`},
		{Config{Validation: &qnn.Dataset{X: d.X}}, "Config.Validation", "no labels"},
		{Config{ClassWeights: map[string]float64{"dog": 2}}, "Config.ClassWeights", `"dog"`},
		{Config{ClassWeights: map[string]float64{"1": -2}}, `Config.ClassWeights["1"]`, "-2"},
		{Config{ClassWeights: map[string]float64{"0": 0, "1": 0, "2": 0}}, "Config.ClassWeights", "sum to 0"},
	} {
		err := getFitError(test.config, d)
		qtest.ExpectErrors(t, map[string]error{test.parameter: err, test.value: err})
		expectOwnPrefix(t, err)
	}
}

func TestExcessiveRateDiverges(t *testing.T) {
	d := makeBlobs(300, 3, 3, 1, 8)
	for _, c := range []Config{{}, {Neuron: Conventional}, {Hidden: []int{8}}, {Batch: 32}, {Optimizer: SGD}, {Optimizer: RMSprop}, {Holdout: 0.2}} {
		for _, c.Rate = range []float64{1e4, 1e30, 1e300} {
			if m, err := c.Fit(t.Context(), d); m != nil || !errors.Is(err, ErrDiverged) || !strings.Contains(err.Error(), "at step ") {
				t.Errorf("%+v: error = %v, expected ErrDiverged with a step number", c, err)
			}
		}
	}
}

func TestEarlyStoppingRestoresBestWeights(t *testing.T) {
	train, validation := makeBlobs(140, 10, 2, 1, 9).Split(0.3, 1) // few enough rows to overfit
	baseConfig := Config{Hidden: []int{20}, Optimizer: Adam, Penalty: qnn.Off, Tolerance: qnn.Off, Validation: validation}
	fitVariant := func(ctx context.Context, modifyConfig func(*Config)) (history qnn.History, modelLoss float64, err error) {
		c := baseConfig
		modifyConfig(&c)
		m, err := c.Fit(ctx, train)
		return m.History(), qtest.Must(m.Loss(validation, m.Weights())) / float64(len(validation.Y)), err
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cancelAtStep60 := qnn.WithProgress(ctx, func(p qnn.Progress) {
		if p.Done == 60 {
			cancel()
		}
	})
	for expected, c := range map[qnn.Status]struct {
		ctx          context.Context
		modifyConfig func(*Config)
	}{
		qnn.EarlyStop:   {t.Context(), func(c *Config) { c.Patience = 30 }},
		qnn.StepLimit:   {t.Context(), func(c *Config) { c.Steps = 60 }},
		qnn.Interrupted: {cancelAtStep60, func(*Config) {}},
	} {
		history, modelLoss, err := fitVariant(c.ctx, c.modifyConfig)
		losses := history.Curves[1].Values
		expectedSteps := 60
		if expected == qnn.EarlyStop {
			expectedSteps = floats.MinIdx(losses) + 30
		}
		if history.Status != expected || history.Steps != expectedSteps || errors.Is(err, context.Canceled) != (expected == qnn.Interrupted) {
			t.Errorf("%v with error %v, expected %v after %d", history, err, expected, expectedSteps)
		}
		if minLoss := floats.Min(losses); math.Abs(modelLoss-minLoss) > 1e-5 || minLoss > losses[history.Steps]-0.01 {
			t.Errorf("%v: loss of the returned model = %g, expected the minimum %g, below the last loss %g", expected, modelLoss, minLoss, losses[history.Steps])
		}
	}
	history, modelLoss, _ := fitVariant(t.Context(), func(c *Config) { c.CheckEvery, c.Patience, c.KeepLast = 25, 1, true })
	if c := history.Curves[1]; history.Steps%25 != 0 || len(c.Steps) != history.Steps/25+1 || math.Abs(modelLoss-c.Values[len(c.Values)-1]) > 1e-5 {
		t.Errorf("%v: loss of the returned model = %g, expected the last of a check every 25 steps: %v", history, modelLoss, c)
	}
}

func TestHoldoutKeepsGroupsTogether(t *testing.T) {
	// Each group is ten copies of a row with a random label, which is predictable only through data leakage.
	rowIndexes := make([]int, 400)
	for i := range rowIndexes {
		rowIndexes[i] = i / 10
	}
	d := makeBlobs(40, 30, 2, 0, 1).Subset(rowIndexes)
	d.Groups = rowIndexes
	m := qtest.Must(Config{Holdout: 0.5}.Fit(t.Context(), d))
	if loss := floats.Min(m.History().Curves[1].Values); loss < 0.5 {
		t.Errorf("validation loss = %g, expected about log 2", loss)
	}
}

func TestCanceledBeforeTheFirstStep(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	d := datasets.Iris()
	m, err := Config{}.Fit(ctx, d)
	if !errors.Is(err, context.Canceled) || m.History().Status != qnn.Interrupted || len(qtest.Must(m.Predict(d))) != 150 {
		t.Errorf("model = %v, error = %v; expected an interrupted model and context.Canceled", m, err)
	}
}

func TestProgressReports(t *testing.T) {
	d := datasets.Iris()
	var reports []qnn.Progress
	var initialSnapshot qnn.Predictor
	m := qtest.Must(Config{}.Fit(qnn.WithProgress(t.Context(), func(p qnn.Progress) {
		if reports = append(reports, p); p.Done == 0 {
			initialSnapshot = p.Model()
		}
	}), d))
	if last := reports[len(reports)-1]; !last.Finished || last.Done != m.History().Steps || reports[0].Finished {
		t.Errorf("last report = %+v, expected Finished after %d steps", last, m.History().Steps)
	}
	if actual := computeAccuracy(initialSnapshot, d); actual > 0.8 {
		t.Errorf("accuracy of the initial snapshot = %g, expected <= 0.8; training modified it", actual)
	}
}

func TestClassWeightsEqualRepeatedRows(t *testing.T) {
	d := makeBlobs(90, 2, 3, 1, 10)
	var rowIndexes []int
	for i, y := range d.Y {
		rowIndexes = append(rowIndexes, slices.Repeat([]int{i}, []int{3, 1, 1}[y])...)
	}
	c := Config{Neuron: Conventional, Unscaled: true, Penalty: qnn.Off, Tolerance: 1e-9}
	unweighted, repeated := qtest.Must(c.Fit(t.Context(), d)), qtest.Must(c.Fit(t.Context(), d.Subset(rowIndexes)))
	c.ClassWeights = map[string]float64{"0": 3}
	weighted := qtest.Must(c.Fit(t.Context(), d))
	c.ClassWeights, c.Balanced = nil, true
	balanced := qtest.Must(c.Fit(t.Context(), d.Subset(rowIndexes)))
	for _, pair := range [][2]*Model{{weighted, repeated}, {balanced, unweighted}} {
		if !mat.EqualApprox(qtest.Must(pair[0].Probabilities(d)), qtest.Must(pair[1].Probabilities(d)), 2e-3) {
			t.Errorf("weights = %v, expected %v", pair[0].Weights(), pair[1].Weights())
		}
	}
}

func TestContinueStartsFromModelWeights(t *testing.T) {
	initialSet, rest := datasets.Vehicle().SplitStratified(0.05, 1)
	additionalSet, test := rest.Split(0.5, 1)
	m := qtest.Must(Config{}.Fit(t.Context(), initialSet))
	initialWeights := m.Weights()
	continued := qtest.Must(Config{}.Continue(t.Context(), m, additionalSet))
	expectedLoss := qtest.Must(continued.Loss(additionalSet, initialWeights)) / float64(len(additionalSet.Y))
	if actual := continued.History().Curves[0].Values[0]; math.Abs(actual-expectedLoss) > 1e-4 {
		t.Errorf("initial loss = %g, expected %g", actual, expectedLoss)
	}
	if !slices.Equal(m.Weights(), initialWeights) || !slices.Equal(continued.Scaler().Shift, m.Scaler().Shift) {
		t.Error("Continue modified the original weights or the scaling")
	}
	if initialAccuracy, actual := computeAccuracy(m, test), computeAccuracy(continued, test); actual < initialAccuracy+0.05 {
		t.Errorf("accuracy = %g, expected >= %g + 0.05", actual, initialAccuracy)
	}
}

func TestDeepQuadraticNetworksAreStable(t *testing.T) {
	train, test := datasets.Wine().SplitStratified(0.7, 1)
	for _, c := range []Config{{Steps: 100}, {Optimizer: Adam, Steps: 200}, {Batch: 32, Steps: 50}} {
		for c.Seed = range 3 {
			c.Hidden = slices.Repeat([]int{16}, 5+2*int(c.Seed))
			if actual := computeAccuracy(qtest.Must(c.Fit(t.Context(), train)), test); actual < 0.88 {
				t.Errorf("%+v: accuracy = %g, expected >= 0.88", c, actual)
			}
		}
	}
}

func TestRankReachesTheBayesAccuracy(t *testing.T) {
	p := qtest.Must(synth.Config{Seed: 1}.ZeroMean())
	train, test := p.Data.SplitStratified(0.5, 1)
	bayesAccuracy := computeAccuracy(p.Bayes, test)
	rank1Accuracy := computeAccuracy(qtest.Must(Config{Rank: 1}.Fit(t.Context(), train)), test)
	rank8Accuracy := computeAccuracy(qtest.Must(Config{Rank: 8}.Fit(t.Context(), train)), test)
	t.Logf("Bayes %.4f, rank 1 %.4f, rank 8 %.4f", bayesAccuracy, rank1Accuracy, rank8Accuracy)
	if rank1Accuracy > bayesAccuracy-0.05 || rank8Accuracy < bayesAccuracy-0.01 {
		t.Errorf("accuracy = %g at rank 1 and %g at rank 8, expected <= %g and >= %g", rank1Accuracy, rank8Accuracy, bayesAccuracy-0.05, bayesAccuracy-0.01)
	}
}
