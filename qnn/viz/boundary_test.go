package viz

import (
	"bytes"
	"errors"
	"image"
	"math"
	"slices"
	"testing"

	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/eval"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"github.com/qnnlab/qnnlab/qnn/nn"
)

func TestBoundaryMatchesModelPredictions(t *testing.T) {
	model := &discModel{}
	getColor := newColorSampler(t, Boundary(model, twoPoints).Range(-10, 10))
	for degrees := 0.0; degrees < 360; degrees += 10 {
		sin, cos := math.Sincos(degrees * math.Pi / 180)
		if getColor(1+2.85*cos, 2+2.85*sin) != seriesStyle(1).getTint() || getColor(1+3.15*cos, 2+3.15*sin) != seriesStyle(0).getTint() {
			t.Errorf("at %v degrees the boundary is not at radius 3 ± 0.15", degrees)
		}
	}
	if model.predictedRowCount > 20_000 {
		t.Errorf("predicted rows = %d, expected <= 20000", model.predictedRowCount)
	}
	if _, err := Boundary(&discModel{maxRows: 100}, twoPoints).PNG(); !errors.Is(err, errPredictionFailed) {
		t.Errorf("error = %v, expected %v", err, errPredictionFailed)
	}
}

func TestLabelMapMatchesExhaustivePrediction(t *testing.T) {
	computeLabel := func(pixel image.Point) int {
		if math.Abs(float64(pixel.Y-100)-0.07*float64(pixel.X)) < 1 { // a thin strip between most points of the initial grid
			return 9
		}
		return int(math.Hypot(float64(pixel.X-90), float64(pixel.Y-40))) / 37
	}
	m := qtest.Must(buildLabelMap(301, 203, 100, func(points []image.Point) (labels []int, err error) {
		for _, pixel := range points {
			labels = append(labels, computeLabel(pixel))
		}
		return labels, nil
	}))
	mismatchCount := 0
	for y := range 203 {
		for x := range 301 {
			if int(m.labels[y*m.stride+x]) != computeLabel(image.Pt(x, y)) {
				mismatchCount++
			}
		}
	}
	if mismatchCount > 0 {
		t.Errorf("mislabeled pixels = %d, expected 0", mismatchCount)
	}
}

func TestBoundaryMatchesColumnsAndClassesByName(t *testing.T) {
	iris := datasets.Iris()
	model := fitNetwork(nn.Config{}, iris)
	schema := iris.Schema()
	slices.Reverse(schema.Features)
	slices.Reverse(schema.Classes)
	reordered := qtest.Must(schema.Match(iris))
	if !bytes.Equal(qtest.Must(Boundary(model, iris).PNG()), qtest.Must(Boundary(model, reordered).PNG())) {
		t.Error("the PNG depends on the order of columns and classes")
	}
}

func TestBoundaryCirclesMisclassifiedRows(t *testing.T) {
	train, test := datasets.Wine().Split(0.1, 1)
	test.X.Set(3, 0, math.NaN())
	model := fitNetwork(nn.Config{}, train)
	f, report := Boundary(model, test), qtest.Must(eval.Score(model, test))
	if actual, expected := len(mustFindLayer[curveLayer](t, f).Curves[0].X), int(math.Round((1-report.Accuracy)*float64(report.Rows))); actual != expected {
		t.Errorf("circled rows = %d, expected %d", actual, expected)
	}
}
