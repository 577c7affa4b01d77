package viz

import (
	"bytes"
	"context"
	"math"
	"slices"
	"testing"

	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/gmm"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

func TestOuterEllipseHasMahalanobisDistanceTwo(t *testing.T) {
	d := generateBlobs(30, 3, 2)
	covariance := mat.NewSymDense(3, []float64{4, 1, -1.5, 1, 2, 0, -1.5, 0, 1})
	f := Scatter(d, "x3", "x1").Ellipses("truth", gaussianMixture{{Weight: 1, Mean: []float64{1, 2, 3}, Covariance: covariance}})
	var marginal mat.Cholesky
	marginal.Factorize(mat.NewSymDense(2, []float64{1, -1.5, -1.5, 4}))
	contour := mustFindLayer[ellipseLayer](t, f).Ellipses[0].buildContour(outerSigma)
	for i := range contour.X {
		if actual := stat.Mahalanobis(mat.NewVecDense(2, []float64{contour.X[i], contour.Y[i]}), mat.NewVecDense(2, []float64{3, 1}), &marginal); math.Abs(actual-2) > 1e-9 {
			t.Fatalf("Mahalanobis distance of point %d = %v, expected 2", i, actual)
		}
	}
}

func TestMixtureFeaturesMatchByNameOrPosition(t *testing.T) {
	iris := datasets.Iris()
	named, unnamed := qtest.Must(gmm.Config{K: 3}.Fit(context.Background(), iris)), qtest.Must(gmm.Config{K: 3}.Fit(context.Background(), iris.X))
	schema := iris.Schema()
	slices.Reverse(schema.Features)
	reordered, a, b := qtest.Must(schema.Match(iris)), iris.Features[2], iris.Features[3]
	expected := mustFindLayer[ellipseLayer](t, Scatter(iris, a, b).Ellipses("", unnamed)).Ellipses
	if actual := mustFindLayer[ellipseLayer](t, Scatter(reordered, a, b).Ellipses("", named)).Ellipses; len(expected) != 3 || !slices.Equal(actual, expected) {
		t.Errorf("ellipses = %v, expected %v", actual, expected)
	}
	iris.X.Set(7, 1, math.NaN()) // a mixture rejects missing values
	f := Boundary(unnamed, iris, a, b)
	if !bytes.Equal(qtest.Must(f.PNG()), qtest.Must(Boundary(named, iris, a, b).PNG())) {
		t.Error("the PNGs of mixtures fitted with and without feature names differ")
	}
	if actual := newColorSampler(t, f)(1.2, 0.7); actual != seriesStyle(0).getTint() {
		t.Errorf("tint of the setosa cluster = %v, expected %v", actual, seriesStyle(0).getTint())
	}
}
