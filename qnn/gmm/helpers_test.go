package gmm_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/eval"
	"github.com/qnnlab/qnnlab/qnn/gmm"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	_ "github.com/qnnlab/qnnlab/qnn/internal/seeded"
	"github.com/qnnlab/qnnlab/qnn/internal/simd"
	"gonum.org/v1/gonum/mat"
)

// allForms is in the order of mclust's models.
var allForms = []gmm.Form{gmm.EII, gmm.VII, gmm.EEI, gmm.VEI, gmm.EVI, gmm.VVI, gmm.EEE, gmm.VEE, gmm.EVE, gmm.VVE, gmm.EEV, gmm.VEV, gmm.EVV, gmm.VVV}

// scikitLearnForms is in the order of testdata/reference.json.
var scikitLearnForms = []gmm.Form{gmm.Full, gmm.Tied, gmm.Diagonal, gmm.Spherical}

// forEachSIMD runs a test under every implementation of the vector primitives.
func forEachSIMD(t *testing.T, f func(t *testing.T)) {
	simd.ForEachImplementation(func(name string) { t.Run(name, f) })
}

// generateBlobs returns rowCount rows with d features from k classes. Each class has unit
// variance, and the class means have a standard deviation of 3.
func generateBlobs(rowCount, d, k int, seed uint64) *qnn.Dataset {
	return generateBlobsWithStdDev(rowCount, d, k, 3, seed)
}

func generateBlobsWithStdDev(rowCount, d, k int, stdDev float64, seed uint64) *qnn.Dataset {
	rng := rand.New(rand.NewPCG(seed, 0))
	means := mat.NewDense(k, d, nil)
	means.Apply(func(int, int, float64) float64 { return stdDev * rng.NormFloat64() }, means)
	data := &qnn.Dataset{X: mat.NewDense(rowCount, d, nil), Y: make([]int, rowCount)}
	for i := range rowCount {
		data.Y[i] = i % k
		for j, mean := range means.RawRowView(i % k) {
			data.X.Set(i, j, mean+rng.NormFloat64())
		}
	}
	return data
}

// mapCells returns a copy of x with f applied to each cell.
func mapCells(x mat.Matrix, f func(i, j int, v float64) float64) *mat.Dense {
	var result mat.Dense
	result.Apply(f, x)
	return &result
}

func computeAccuracy(m qnn.Predictor, d *qnn.Dataset) float64 {
	correctCount := 0
	for i, y := range qtest.Must(m.Predict(d)) {
		if y == d.Y[i] {
			correctCount++
		}
	}
	return float64(correctCount) / float64(len(d.Y))
}

// canonicalizeLabels numbers the labels in order of appearance.
func canonicalizeLabels(labels []int) []int {
	var seen, result []int
	for _, label := range labels {
		if !slices.Contains(seen, label) {
			seen = append(seen, label)
		}
		result = append(result, slices.Index(seen, label))
	}
	return result
}

type errorReporter interface {
	Helper()
	Errorf(format string, args ...any)
}

func expectNear(t errorReporter, name string, actual, expected, tolerance float64) {
	t.Helper()
	if !(math.Abs(actual-expected) <= tolerance) {
		t.Errorf("%s = %.12g, expected %.12g ± %g", name, actual, expected, tolerance)
	}
}

func expectComponents(t errorReporter, actual, expected []gmm.Component, tolerance float64) {
	t.Helper()
	for k, component := range expected {
		expectNear(t, "weight", actual[k].Weight, component.Weight, tolerance)
		for i, mean := range component.Mean {
			expectNear(t, "mean", actual[k].Mean[i], mean, tolerance)
			for j := range i + 1 {
				expectNear(t, "covariance", actual[k].Covariance.At(i, j), component.Covariance.At(i, j), tolerance)
			}
		}
	}
}

// expectValidProbabilities checks that the probabilities of x are finite and sum to 1.
func expectValidProbabilities(t *testing.T, m qnn.Predictor, x mat.Matrix) {
	t.Helper()
	p := qtest.Must(m.Probabilities(x))
	for i := range p.RawMatrix().Rows {
		expectNear(t, "sum of the probabilities", mat.Sum(p.RowView(i)), 1, 1e-12)
	}
}

func expectError(t *testing.T, err error, substrings ...string) {
	t.Helper()
	for _, substring := range substrings {
		if err == nil || !strings.Contains(err.Error(), substring) {
			t.Errorf("error = %v, expected one containing %q", err, substring)
		}
	}
}

func computeRandIndex(m *gmm.Model, d *qnn.Dataset) float64 {
	return qtest.Must(eval.CompareClusters(m, d)).AdjustedRandIndex
}

// removeCells returns a copy of x in which each cell is missing with the given probability.
func removeCells(x mat.Matrix, probability float64, seed uint64) *mat.Dense {
	rng := rand.New(rand.NewPCG(seed, 1))
	return mapCells(x, func(_, _ int, v float64) float64 {
		if rng.Float64() < probability {
			return math.NaN()
		}
		return v
	})
}

// newWideComponents returns k equally weighted Gaussians at the first rows of x, whose variances are its feature count.
func newWideComponents(x *mat.Dense, k int) (components []gmm.Component) {
	_, d := x.Dims()
	for i := range k {
		covariance := newIdentity(d)
		covariance.ScaleSym(float64(d), covariance)
		components = append(components, gmm.Component{Weight: 1 / float64(k), Mean: x.RawRowView(i), Covariance: covariance})
	}
	return components
}
