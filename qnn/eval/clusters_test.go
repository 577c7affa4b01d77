package eval_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/eval"
	"github.com/qnnlab/qnnlab/qnn/gmm"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"gonum.org/v1/gonum/mat"
)

// columnPredictor predicts the value of the first feature.
type columnPredictor struct{ qnn.Predictor }

func (columnPredictor) Predict(x mat.Matrix) (labels []int, err error) {
	for _, v := range mat.Col(nil, 0, x) {
		labels = append(labels, int(v))
	}
	return labels, nil
}

// The expected values are from scikit-learn's adjusted_rand_score.
func TestCompareClustersAgainstScikitLearn(t *testing.T) {
	for _, c := range []struct {
		classes  []int
		clusters []float64
		expected float64
	}{
		{[]int{0, 0, 1, 1}, []float64{1, 1, 0, 0}, 1},
		{[]int{0, 0, 1, 2}, []float64{0, 0, 1, 1}, 0.5714285714285714},
		{[]int{0, 0, 1, 1}, []float64{0, 1, 0, 1}, -0.5},
		{[]int{0, 0, 0, 0}, []float64{0, 1, 2, 3}, 0},
		{[]int{0, 0, 0}, []float64{0, 0, 0}, 1},
		{[]int{0, 1, 2}, []float64{2, 0, 1}, 1},
		{[]int{0}, []float64{0}, 1},
		{[]int{0, 0, 0, 1, 1, 1, 2, 2, 2, 2}, []float64{0, 0, 1, 1, 1, 3, 3, 3, 3, 0}, 0.20454545454545456},
	} {
		d := &qnn.Dataset{X: mat.NewDense(len(c.clusters), 1, c.clusters), Y: c.classes}
		if actual := qtest.Must(eval.CompareClusters(columnPredictor{}, d)).AdjustedRandIndex; !(math.Abs(actual-c.expected) < 1e-12) {
			t.Errorf("classes %v, clusters %v: index = %g, expected %g", c.classes, c.clusters, actual, c.expected)
		}
	}
}

func TestCompareClustersReturnsErrors(t *testing.T) {
	iris := datasets.Iris()
	m := qtest.Must(gmm.Config{K: 2}.Fit(t.Context(), iris))
	for expected, err := range map[string]error{
		"no labels":    qtest.GetError(eval.CompareClusters(m, &qnn.Dataset{X: iris.X})),
		"model is nil": qtest.GetError(eval.CompareClusters(nil, iris)),
		"not fitted":   qtest.GetError(eval.CompareClusters(new(gmm.Model), iris)),
		"nil":          qtest.GetError(eval.CompareClusters(m, nil)),
	} {
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("error = %v, expected one containing %q", err, expected)
		}
	}
}

func ExampleCompareClusters() {
	iris := datasets.Iris()
	mixture, err := gmm.Config{K: 3}.Fit(context.Background(), iris)
	if err != nil {
		log.Fatal(err)
	}
	comparison, err := eval.CompareClusters(mixture, iris)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f\n", comparison.AdjustedRandIndex)
	for i, class := range comparison.Classes {
		fmt.Println(class, slices.Sorted(slices.Values(comparison.Counts[i])))
	}
	// Output:
	// 0.904
	// setosa [0 0 50]
	// versicolor [0 5 45]
	// virginica [0 0 50]
}
