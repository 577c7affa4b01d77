package gmm_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/gmm"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"github.com/qnnlab/qnnlab/qnn/synth"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"
)

func TestDiscriminantAnalysis(t *testing.T) {
	wine, iris := datasets.Wine(), datasets.Iris()
	forEachSIMD(t, func(t *testing.T) {
		qda := qtest.Must(gmm.ClassifierConfig{K: 1, Pooling: qnn.Off}.Fit(t.Context(), wine))
		expectComponents(t, qda.Components(), []gmm.Component{estimateClassGaussian(wine, 0), estimateClassGaussian(wine, 1), estimateClassGaussian(wine, 2)}, 1e-7)
		expectNear(t, "parameters", float64(qda.Parameters()), 2+3*(13+91), 0)

		lda := qtest.Must(gmm.ClassifierConfig{K: 1, Pooling: math.Inf(1), Shrinkage: qnn.Off}.Fit(t.Context(), iris))
		p := qtest.Must(lda.Probabilities(iris))
		for i, expected := range loadReference(t).LDA {
			expectNear(t, "probability", p.At(i/3*10, i%3), expected, 1e-9)
		}
	})
}

func TestClassifierSumsItsComponents(t *testing.T) {
	d := generateBlobsWithStdDev(1200, 2, 4, 20, 1)
	for i, y := range d.Y {
		d.Y[i] = min(y, 1)
	}
	c := qtest.Must(gmm.ClassifierConfig{K: 3, Pooling: qnn.Off, Standardize: true}.Fit(t.Context(), d))
	if actual := c.ComponentClasses(); !slices.Equal(actual, []int{0, 0, 0, 1, 1, 1}) {
		t.Errorf("ComponentClasses = %v, expected [0 0 0 1 1 1]", actual)
	}
	// The posterior of a class equals the sum of the posteriors of its components.
	x := generateBlobsWithStdDev(50, 2, 50, 20, 2)
	byComponent, byClass := qtest.Must(qtest.Must(gmm.New(c.Components())).Probabilities(x)), qtest.Must(c.Probabilities(x))
	for i := range 50 {
		expectNear(t, "probability of class 0", byClass.At(i, 0), floats.Sum(byComponent.RawRowView(i)[:3]), 1e-9)
	}
}

func TestClassifierChoosesItsComplexity(t *testing.T) {
	blobs := qtest.Must(gmm.ClassifierConfig{}.Fit(t.Context(), generateBlobsWithStdDev(600, 4, 3, 1, 1)))
	if actual := blobs.ComponentClasses(); len(actual) != 3 || !strings.Contains(blobs.String(), "Cross-validation chose 1 component") {
		t.Errorf("ComponentClasses = %v, expected one for each Gaussian class, with a note in\n%v", actual, blobs)
	}
	// The class is the parity of two text columns.
	rng, parity := rand.New(rand.NewPCG(2, 2)), generateBlobs(900, 1, 1, 2)
	a, b := make([]int, 900), make([]int, 900)
	for i := range a {
		a[i], b[i] = rng.IntN(4), rng.IntN(4)
		parity.Y[i] = (a[i] + b[i]) % 2
	}
	parity = addTextColumn(addTextColumn(parity, "a", func(i int) int { return a[i] }), "b", func(i int) int { return b[i] })
	train, test := parity.Split(0.7, 1)
	expectNear(t, "accuracy on parity", computeAccuracy(qtest.Must(gmm.ClassifierConfig{}.Fit(t.Context(), train)), test), 1, 0.02)
	xor := qtest.Must(gmm.ClassifierConfig{}.Fit(t.Context(), synth.XOR(500, 0, 1)))
	expectNear(t, "accuracy on XOR", computeAccuracy(xor, synth.XOR(1000, 0, 2)), 1, 0.05)
}

func TestClassifierApproachesBayesAccuracy(t *testing.T) {
	p := qtest.Must(synth.Config{Scale: 0.5, Seed: 1}.ZeroMean())
	train, test := p.Data.Split(0.5, 1)
	expectNear(t, "accuracy", computeAccuracy(qtest.Must(gmm.ClassifierConfig{}.Learn(t.Context(), train)), test), computeAccuracy(p.Bayes, test), 0.015)
}

func TestBinaryColumnsDoNotReduceAccuracy(t *testing.T) {
	xor := synth.XOR(4000, 0.1, 1)
	rng := rand.New(rand.NewPCG(1, 1))
	noisy := &qnn.Dataset{Y: xor.Y, Classes: xor.Classes}
	noisy.X = mapCells(xor.X.Grow(0, 6).(*mat.Dense), func(_, j int, v float64) float64 {
		if j < 2 {
			return v
		}
		return float64(rng.IntN(2))
	})
	computeTestAccuracy := func(d *qnn.Dataset) float64 {
		train, test := d.Split(0.5, 1)
		return computeAccuracy(qtest.Must(gmm.ClassifierConfig{}.Fit(t.Context(), train)), test)
	}
	expectNear(t, "accuracy with six random binary columns", computeTestAccuracy(noisy), computeTestAccuracy(xor), 0.02)
}

func TestClassifierFillsMissingCells(t *testing.T) {
	d := datasets.Iris()
	mean := stat.Mean(mat.Col(nil, 2, d.X)[1:], nil)
	d.X.Set(0, 2, math.NaN())
	c := qtest.Must(gmm.ClassifierConfig{}.Fit(t.Context(), d))
	p := qtest.Must(c.Probabilities(mat.NewDense(2, 4, []float64{6, 3, math.NaN(), 1.6, 6, 3, mean, 1.6})))
	if !mat.EqualApprox(p.RowView(0), p.RowView(1), 1e-9) || !strings.Contains(c.String(), "Missing cells (1 in training)") {
		t.Errorf("probabilities = %v, expected equal rows for NaN and the mean, and a note on missing cells in\n%v", p.RawMatrix().Data, c)
	}
}

func TestClassesWithFewRows(t *testing.T) {
	d := generateBlobs(60, 3, 2, 1)
	d.Classes, d.Y[0] = []string{"a", "b", "none", "<one>"}, 3
	d.X.SetRow(0, []float64{30, 30, 30})
	for _, k := range []int{0, 1, 3} {
		c := qtest.Must(gmm.ClassifierConfig{K: k}.Fit(t.Context(), d))
		expectValidProbabilities(t, c, d)
		labels := qtest.Must(c.Predict(d))
		if labels[0] != 3 || slices.Contains(labels, 2) || strings.Contains(c.HTML(), "<one>") {
			t.Errorf("labels = %v, expected 3 first and no 2, and escaped class names in the HTML of\n%v", labels, c)
		}
	}
}

func TestClassifierIsInvariantToScaleAndShift(t *testing.T) {
	d, rescaled := datasets.Glass(), datasets.Glass()
	rescaled.X = mapCells(d.X, func(_, j int, v float64) float64 { return []float64{v * 1e-10, v*1e4 + 1.7e9, v}[min(j, 2)] })
	expected := qtest.Must(qtest.Must(gmm.ClassifierConfig{}.Fit(t.Context(), d)).Predict(d))
	if actual := qtest.Must(qtest.Must(gmm.ClassifierConfig{}.Fit(t.Context(), rescaled)).Predict(rescaled)); !slices.Equal(actual, expected) {
		t.Errorf("labels after rescaling = %v, expected %v", actual, expected)
	}
}

func TestConstantColumnDoesNotChangeProbabilities(t *testing.T) {
	d, extended := datasets.Glass(), datasets.Glass()
	rowCount, columnCount := d.Dims()
	extended.X, extended.Features = d.X.Grow(0, 1).(*mat.Dense), nil
	extended.X.SetCol(columnCount, slices.Repeat([]float64{14.62}, rowCount))
	c := gmm.ClassifierConfig{K: 1, Pooling: 9}
	if !mat.EqualApprox(qtest.Must(qtest.Must(c.Fit(t.Context(), d)).Probabilities(d)), qtest.Must(qtest.Must(c.Fit(t.Context(), extended)).Probabilities(extended)), 1e-9) {
		t.Error("probabilities differ after appending a constant column, expected equal within 1e-9")
	}
}

func TestCanceledLearnReturnsNil(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if m, err := (gmm.ClassifierConfig{}).Learn(ctx, datasets.Iris()); m != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("Learn = %v, %v, expected nil, context.Canceled", m, err)
	}
}

func TestClassifierAcceptsAnyShape(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		seed := rapid.Uint64().Draw(r, "seed")
		d := generateBlobs(rapid.IntRange(2, 60).Draw(r, "rows"), rapid.IntRange(1, 12).Draw(r, "features"), 2, seed)
		d.X = removeCells(mapCells(d.X, func(_, j int, v float64) float64 { return []float64{v, math.Round(v / 4), max(v, 0)}[j%3] }), 0.1, seed)
		c := gmm.ClassifierConfig{
			K: rapid.IntRange(0, 3).Draw(r, "K"), Form: rapid.SampledFrom(allForms).Draw(r, "form"),
			Pooling: rapid.SampledFrom([]float64{0, qnn.Off, math.Inf(1)}).Draw(r, "pooling"),
		}
		expectValidProbabilities(t, qtest.Must(c.Fit(t.Context(), d)), d)
	})
}

func TestClassifierAcceptsColumnThatItsSubsampleLacks(t *testing.T) {
	d := generateBlobsWithStdDev(100_000, 6, 2, 10, 1)
	d.X = mapCells(d.X, func(i, j int, v float64) float64 {
		if j > 0 && i/2 != j { // each column but the first has two observed cells
			return math.NaN()
		}
		return v
	})
	expectNear(t, "accuracy", computeAccuracy(qtest.Must(gmm.ClassifierConfig{}.Fit(t.Context(), d)), d), 1, 0.2)
}
