package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/gmm"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
	"github.com/qnnlab/qnnlab/qnn/nn"
	"gonum.org/v1/gonum/mat"
)

type workload struct {
	task, modelKind string
	layerSizes      []int
	rowCount        int
	loadData        func(context.Context) (datasets.Split, error) // set only if task is "fit"
}

var workloadPattern = regexp.MustCompile(`^(train|epoch|em|predict|row)/([QCG])([1-9]\d{0,5}(?:-[1-9]\d{0,5})+)/([1-9]\d{0,8})$`)

func parseWorkload(name string) (workload, error) {
	switch name {
	case "fit/pendigits":
		return workload{task: "fit", loadData: datasets.Pendigits}, nil
	case "fit/isolet":
		return workload{task: "fit", loadData: datasets.Isolet}, nil
	}
	submatches := workloadPattern.FindStringSubmatch(name)
	if submatches == nil {
		return workload{}, fmt.Errorf("invalid workload %q: expected task/model/rows, such as train/C2-100-3/50000, em/G2-3/50000 or predict/Q2-3/1000", name)
	}
	w := workload{task: submatches[1], modelKind: submatches[2]}
	for size := range strings.SplitSeq(submatches[3], "-") {
		n, _ := strconv.Atoi(size) // workloadPattern matches only digits here
		w.layerSizes = append(w.layerSizes, n)
	}
	w.rowCount, _ = strconv.Atoi(submatches[4])
	isMixture := w.modelKind == "G"
	if isMixture && (len(w.layerSizes) != 2 || w.task == "train" || w.task == "epoch") || !isMixture && w.task == "em" {
		return workload{}, fmt.Errorf("invalid workload %q: a mixture must have the form GD-K, em requires a mixture, and train and epoch require a network", name)
	}
	return w, nil
}

func (w workload) getPrecision() string {
	if w.modelKind == "G" {
		return "float64"
	}
	return "float32"
}

type fittedModel interface {
	qnn.Predictor
	PredictRow(x []float64) (int, error)
	History() qnn.History
}

// newRunner loads or generates the data, and returns a function that runs
// unitCount units of work.
func (w workload) newRunner() (func(unitCount int) error, error) {
	if w.task == "fit" {
		split, err := w.loadData(context.Background())
		return repeatUnit(func(int) error {
			_, err := nn.Config{}.Fit(context.Background(), split.Train)
			return err
		}), err
	}
	d := w.generateBlobs()
	if w.task != "predict" && w.task != "row" {
		return func(unitCount int) error {
			m, err := w.fitModel(d, unitCount)
			if err == nil && m.History().Steps != unitCount {
				err = fmt.Errorf("step count = %d, expected %d: %v", m.History().Steps, unitCount, m.History())
			}
			return err
		}, nil
	}
	m, err := w.fitModel(d, 2)
	return repeatUnit(func(i int) (err error) {
		if w.task == "row" {
			_, err = m.PredictRow(d.X.RawRowView(i % w.rowCount))
		} else {
			_, err = m.Predict(d.X)
		}
		return err
	}), err
}

func repeatUnit(runUnit func(i int) error) func(unitCount int) error {
	return func(unitCount int) (err error) {
		for i := 0; i < unitCount && err == nil; i++ {
			err = runUnit(i)
		}
		return err
	}
}

func (w workload) fitModel(d *qnn.Dataset, stepCount int) (fittedModel, error) {
	ctx, lastIndex := context.Background(), len(w.layerSizes)-1
	if w.modelKind == "G" {
		return gmm.Config{K: w.layerSizes[lastIndex], Start: gmm.RandomRows, Iterations: stepCount, Tolerance: qnn.Off}.Fit(ctx, d.X)
	}
	c := nn.Config{
		Hidden: w.layerSizes[1:lastIndex], Start: nn.Small, Penalty: qnn.Off, KeepLast: true,
		Optimizer: nn.Adam, Rate: 0.01, Batch: qnn.Off, Steps: stepCount, Patience: qnn.Off,
	}
	if w.modelKind == "C" {
		c.Neuron = nn.Conventional
	}
	if w.task == "epoch" { // the defaults of scikit-learn's MLPClassifier
		c.Start, c.Penalty, c.Rate, c.Batch = nn.NearLinear, 1e-4, 0.001, 200
	}
	return c.Fit(ctx, d)
}

// generateBlobs samples unit-variance Gaussians with random centers, with the same
// distribution as generate_blobs in peers.py.
func (w workload) generateBlobs() *qnn.Dataset {
	rng := rand.New(rand.NewPCG(0, 0))
	featureCount, classCount := w.layerSizes[0], w.layerSizes[len(w.layerSizes)-1]
	d := &qnn.Dataset{X: mat.NewDense(w.rowCount, featureCount, nil), Y: make([]int, w.rowCount), Classes: names.GenerateClasses(classCount)}
	centers := mat.NewDense(classCount, featureCount, nil)
	centers.Apply(func(int, int, float64) float64 { return rng.NormFloat64() * 2 / math.Sqrt(float64(featureCount)) }, centers)
	for i := range d.Y {
		d.Y[i] = rng.IntN(classCount)
		for j, center := range centers.RawRowView(d.Y[i]) {
			d.X.Set(i, j, center+rng.NormFloat64())
		}
	}
	return d
}
