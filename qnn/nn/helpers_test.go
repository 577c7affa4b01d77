package nn

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"gonum.org/v1/gonum/mat"
)

// makeBlobs returns unit Gaussians around centers that are about separation apart.
func makeBlobs(rowCount, featureCount, classCount int, separation float64, seed uint64) *qnn.Dataset {
	rng := rand.New(rand.NewPCG(seed, 0))
	centers := mat.NewDense(classCount, featureCount, nil)
	centers.Apply(func(int, int, float64) float64 {
		return separation * rng.NormFloat64() / math.Sqrt(float64(2*featureCount))
	}, centers)
	d := &qnn.Dataset{X: mat.NewDense(rowCount, featureCount, nil), Y: make([]int, rowCount)}
	for i := range rowCount {
		d.Y[i] = i % classCount
	}
	d.X.Apply(func(i, j int, _ float64) float64 { return centers.At(d.Y[i], j) + rng.NormFloat64() }, d.X)
	return d
}

// makeRareClass returns blobs in which every period-th row, and no other, is of class 1.
func makeRareClass(rowCount, period int, separation float64, seed uint64) *qnn.Dataset {
	rowIndexes := make([]int, rowCount)
	for i := range rowIndexes {
		if rowIndexes[i] = 2 * i; i%period == 0 {
			rowIndexes[i]++
		}
	}
	return makeBlobs(2*rowCount, 2, 2, separation, seed).Subset(rowIndexes)
}

func computeAccuracy(m qnn.Predictor, d *qnn.Dataset) float64 {
	correctCount := 0
	for i, label := range qtest.Must(m.Predict(d.X)) {
		if label == d.Y[i] {
			correctCount++
		}
	}
	return float64(correctCount) / float64(len(d.Y))
}

// mapFirstColumn returns a copy of d with f applied to its first column.
func mapFirstColumn(d *qnn.Dataset, f func(rowIndex int, v float64) float64) *qnn.Dataset {
	mapped := *d
	mapped.X = mat.DenseCopyOf(d.X)
	for i := range d.Y {
		mapped.X.Set(i, 0, f(i, d.X.At(i, 0)))
	}
	return &mapped
}

// replaceRow7 returns a function for mapFirstColumn that sets row 7 (index 6) to value.
func replaceRow7(value float64) func(int, float64) float64 {
	return func(rowIndex int, v float64) float64 {
		if rowIndex == 6 {
			return value
		}
		return v
	}
}

// expectOwnPrefix checks that err starts with this package's prefix, and does not repeat it.
func expectOwnPrefix(t *testing.T, err error) {
	t.Helper()
	message, ok := strings.CutPrefix(fmt.Sprint(err), "nn: ")
	if !ok || strings.HasPrefix(message, "qnn: ") || strings.Contains(" "+message, " nn: ") {
		t.Errorf(`error = %v, expected the single prefix "nn: "`, err)
	}
}
