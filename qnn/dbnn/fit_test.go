package dbnn

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/eval"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	_ "github.com/qnnlab/qnnlab/qnn/internal/seeded"
	"github.com/qnnlab/qnnlab/qnn/synth"
	"gonum.org/v1/gonum/mat"
)

var bases = []Basis{Linear, Polynomial, Radial}

// makeBlobs returns rows around a random center for each class, sorted by class.
// The overlap of the classes is roughly independent of featureCount.
func makeBlobs(rowCount, classCount, featureCount int) *qnn.Dataset {
	rng := rand.New(rand.NewPCG(1, 2))
	centers := make([]float64, classCount*featureCount)
	for i := range centers {
		centers[i] = 2.5 * rng.NormFloat64() / math.Sqrt(float64(featureCount))
	}
	d := &qnn.Dataset{X: mat.NewDense(rowCount, featureCount, nil), Y: make([]int, rowCount)}
	for i := range rowCount {
		d.Y[i] = i * classCount / rowCount
		for j := range featureCount {
			d.X.Set(i, j, centers[d.Y[i]*featureCount+j]+rng.NormFloat64())
		}
	}
	return d
}

func crossValidateAccuracy(t *testing.T, c Config, d *qnn.Dataset) float64 {
	return qtest.Must(eval.Compare(t.Context(), d, eval.Folds{Repeats: 2}, c)).Results[0].Accuracy.Mean()
}

func TestDefaultAccuracyOnUCIDatasets(t *testing.T) {
	for d, minAccuracy := range map[*qnn.Dataset]float64{
		datasets.Iris(): 0.92, datasets.Wine(): 0.95, datasets.WDBC(): 0.955, datasets.Sonar(): 0.8,
		datasets.Vehicle(): 0.76, datasets.Glass(): 0.64, datasets.Ionosphere(): 0.86,
	} {
		for _, basis := range bases {
			if actual := crossValidateAccuracy(t, Config{Basis: basis}, d); actual < minAccuracy {
				t.Errorf("%s, %v: accuracy = %.3f, expected >= %v", d.Name, basis, actual, minAccuracy)
			}
		}
	}
}

func TestDefaultAccuracyOnSpirals(t *testing.T) {
	if actual := crossValidateAccuracy(t, Config{}, synth.Spirals(600, 0.04, 1)); actual < 0.96 {
		t.Errorf("accuracy = %.3f, expected >= 0.96", actual)
	}
}

func TestAccuracyIsInvariantToFeatureScale(t *testing.T) {
	d, rescaled := datasets.Iris(), datasets.Iris()
	rescaled.X, rescaled.Features = mat.NewDense(150, 5, nil), nil
	for i := range 150 {
		x := d.X.RawRowView(i)
		rescaled.X.SetRow(i, []float64{x[0], x[1], x[2] * 1e-10, 1.7e9 + x[3]*1e5, 14.62})
	}
	for _, basis := range bases {
		if actual, expected := crossValidateAccuracy(t, Config{Basis: basis}, rescaled), crossValidateAccuracy(t, Config{Basis: basis}, d); math.Abs(actual-expected) > 0.007 {
			t.Errorf("%v: accuracy = %.3f, expected %.3f as in the original units", basis, actual, expected)
		}
	}
}

func TestAccuracyIsInvariantToRowOrder(t *testing.T) {
	sorted := makeBlobs(6000, 3, 4)
	shuffled := sorted.Subset(rand.New(rand.NewPCG(3, 4)).Perm(6000))
	computeAccuracy := func(d *qnn.Dataset) float64 {
		return qtest.Must(eval.Score(qtest.Must(Config{Epochs: 5}.Fit(t.Context(), d)), sorted)).Accuracy
	}
	if actual, expected := computeAccuracy(sorted), computeAccuracy(shuffled); math.Abs(actual-expected) > 0.01 {
		t.Errorf("accuracy on sorted rows = %.3f, expected %.3f as on shuffled rows", actual, expected)
	}
}

func TestDegenerateData(t *testing.T) {
	d := makeBlobs(400, 3, 6)
	d.Classes = []string{"a", "b", "c", "absent", "single"}
	d.Y[0] = 4
	d.X.Set(5, 1, math.NaN())
	d.X.SetCol(2, slices.Repeat([]float64{math.NaN()}, 400))
	d.X.Set(9, 3, 1e6) // twenty standard deviations, once scaled
	for _, c := range []Config{{}, {Basis: Polynomial}, {Basis: Polynomial, Degree: 5}, {Basis: Radial}} {
		m := qtest.Must(c.Fit(t.Context(), d))
		report := qtest.Must(eval.Score(m, d))
		if report.Accuracy < 0.75 || math.IsNaN(report.LogLoss) || slices.Contains(qtest.Must(m.Predict(d)), 3) || !strings.Contains(m.String(), "Missing cells (401") {
			t.Errorf("expected accuracy >= 0.75, a log loss, no prediction of the empty class and 401 missing cells:\n%v\n%v", m, report)
		}
		qtest.Must(eval.Compare(t.Context(), d, eval.Folds{K: 8}, c))
		identicalRows := &qnn.Dataset{X: mat.NewDense(4, 1, nil), Y: []int{0, 1, 1, 1}}
		if report := qtest.Must(eval.Score(qtest.Must(c.Fit(t.Context(), identicalRows)), identicalRows)); math.IsNaN(report.LogLoss) {
			t.Errorf("identical rows: the log loss is NaN in\n%v", report)
		}
	}
}

func TestRadialNodesAreInitializedAtClusterCenters(t *testing.T) {
	x := []float64{-1, 1, 99, 101, 49, 51, 149, 151}
	for i := range x {
		x[i] += 1e9
	}
	d := &qnn.Dataset{X: mat.NewDense(8, 1, x), Y: []int{0, 0, 0, 0, 1, 1, 1, 1}}
	for class, subnet := range qtest.Must(Config{Basis: Radial, Nodes: 2, Unscaled: true}.Fit(t.Context(), d)).Subnets() {
		centers := slices.Sorted(slices.Values(mat.Col(nil, 0, subnet.W)))
		if firstCenter := 1e9 + 50*float64(class); !slices.Equal(centers, []float64{firstCenter, firstCenter + 100}) || !slices.Equal(subnet.Wins, []int{2, 2}) {
			t.Errorf("class %d: centers = %v, Wins = %v; expected [%g %g] and [2 2]", class, centers, subnet.Wins, firstCenter, firstCenter+100)
		}
	}
}

func TestFitIsDeterministicAcrossWorkerCounts(t *testing.T) {
	d := makeBlobs(20000, 3, 8)
	fitWithWorkers := func(workerCount int, seed uint64) ([]byte, *mat.Dense) {
		defer par.SetWorkerLimit(workerCount)()
		m := qtest.Must(Config{Epochs: 2, Seed: seed}.Fit(t.Context(), d))
		return qtest.Must(m.MarshalBinary()), qtest.Must(m.Probabilities(d))
	}
	model, p := fitWithWorkers(1, 1)
	for _, workerCount := range []int{2, 16} {
		if other, q := fitWithWorkers(workerCount, 1); !bytes.Equal(model, other) || !mat.Equal(p, q) {
			t.Errorf("the results of %d workers differ from those of 1", workerCount)
		}
	}
	if other, _ := fitWithWorkers(1, 2); bytes.Equal(model, other) {
		t.Error("the seed has no effect")
	}
}

func TestDivergenceIsAnError(t *testing.T) {
	for _, c := range []Config{{Rate: 1e30}, {Rate: 1e300}, {Gamma: 1e300}, {Basis: Polynomial, Rate: 100}, {Basis: Radial, Rate: 1e6}} {
		if m, err := c.Learn(t.Context(), makeBlobs(300, 3, 4)); m != nil || err == nil || !strings.Contains(err.Error(), "diverged in epoch 1") {
			t.Errorf("%+v: model = %v, error = %v; expected divergence in epoch 1", c, m, err)
		}
	}
}

func TestStatusOfEachStoppingCriterion(t *testing.T) {
	d := datasets.Wine()
	m := qtest.Must(Config{Epochs: 1000}.Fit(t.Context(), d))
	if history := m.History(); history.Status != qnn.Converged || history.Curves[0].Values[history.Steps-1] != 0 || qtest.Must(eval.Score(m, d)).Accuracy != 1 {
		t.Errorf("separable rows: model = %v, expected convergence at accuracy 1", m)
	}
	if actual := qtest.Must(Config{Epochs: 3}.Fit(t.Context(), datasets.Glass())).History().String(); actual != "reached the limit after 3 epochs" {
		t.Errorf("history = %q, expected the step limit after 3 epochs", actual)
	}
}

func TestCanceledFitReturnsPartialModel(t *testing.T) {
	d := datasets.Vehicle()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var lastReport qnn.Progress
	var snapshot qnn.Predictor
	m, err := Config{}.Fit(qnn.WithProgress(ctx, func(p qnn.Progress) {
		if lastReport = p; p.Done == 7 && !p.Finished {
			snapshot = p.Model()
			cancel()
		}
	}), d)
	if !errors.Is(err, context.Canceled) || m.History().Status != qnn.Interrupted || !lastReport.Finished {
		t.Fatalf("model = %v, error = %v, last report = %+v; expected an interrupted fit", m, err, lastReport)
	}
	expected := qtest.Must(qtest.Must(Config{Epochs: 7}.Fit(t.Context(), d)).Predict(d))
	if !slices.Equal(qtest.Must(m.Predict(d)), expected) || !slices.Equal(qtest.Must(snapshot.Predict(d)), expected) {
		t.Error("the predictions differ from those of a 7-epoch fit")
	}
}

func TestFitErrors(t *testing.T) {
	d := makeBlobs(30, 2, 2)
	makeDatasetWithCell := func(cell float64) *qnn.Dataset {
		d := makeBlobs(30, 2, 2)
		d.X.Set(4, 1, cell)
		return d
	}
	getFitError := func(c Config, d *qnn.Dataset) error { return qtest.GetError(c.Fit(t.Context(), d)) }
	qtest.ExpectErrors(t, map[string]error{
		"dataset is nil":              getFitError(Config{}, nil),
		"no rows":                     getFitError(Config{}, &qnn.Dataset{}),
		"no labels":                   getFitError(Config{}, &qnn.Dataset{X: d.X}),
		"only one class":              getFitError(Config{}, d.Subset([]int{0, 1})),
		"row 5, column 2 is infinite": getFitError(Config{}, makeDatasetWithCell(math.Inf(-1))),
		"row 5 has norm 1e+30":        getFitError(Config{Unscaled: true}, makeDatasetWithCell(1e30)),
	})
	for _, test := range []struct {
		config           Config
		parameter, value string
	}{
		{Config{Basis: 3}, "Config.Basis", "3"},
		{Config{Nodes: -1}, "Config.Nodes", "-1"},
		{Config{Rate: math.NaN()}, "Config.Rate", "NaN"},
		{Config{Gamma: -0.5}, "Config.Gamma", "-0.5"},
		{Config{Margin: math.Inf(1)}, "Config.Margin", "+Inf"},
		{Config{Degree: 99}, "Config.Degree", "99"},
		{Config{Width: -2}, "Config.Width", "-2"},
		{Config{Nodes: math.MaxInt}, "Config.Nodes", "weights"},
	} {
		err := getFitError(test.config, d)
		qtest.ExpectErrors(t, map[string]error{test.parameter: err, test.value: err})
		if message := fmt.Sprint(err); !strings.HasPrefix(message, "dbnn: ") || strings.Count(message, "nn: ") != 1 {
			t.Errorf(`error = %v, expected the single prefix "dbnn: "`, err)
		}
	}
}
