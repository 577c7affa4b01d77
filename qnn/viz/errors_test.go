package viz

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/dbnn"
	"github.com/qnnlab/qnnlab/qnn/eval"
	"github.com/qnnlab/qnnlab/qnn/gmm"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"github.com/qnnlab/qnnlab/qnn/nn"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"
)

func TestInvalidInputErrorMessages(t *testing.T) {
	iris, line := datasets.Iris(), Series{Name: "a", Y: []float64{1, 2}}
	model, curves := fitNetwork(nn.Config{Steps: 5}, iris), Curves(line)
	wine, twoFeatures := datasets.Wine(), generateBlobs(10, 2, 2)
	var nilDataset *qnn.Dataset
	for _, c := range []struct {
		figure Figure
		cause  string
	}{
		{Figure{}, "empty"},
		{Scatter(nil), nilDataset.Validate().Error()},
		{Scatter(&qnn.Dataset{}), (&qnn.Dataset{}).Validate().Error()},
		{Scatter(iris, "a", "b"), `unknown column "a"`},
		{Scatter(iris, iris.Features[0]), "1 feature name given, expected 2"},
		{Scatter(iris, iris.Features[0], iris.Features[0]), "twice"},
		{Scatter3D(generateBlobs(10, 2, 2)), "only 2 features"},
		{Scatter3D(iris).View(0, 100), "elevation"},
		{Scatter3D(iris).Add(line), "overlay"},
		{Scatter(iris).Ellipses("", gaussianMixture{{Mean: []float64{1}}}), "has 1 feature"},
		{Boundary(nil, iris), "nil"},
		{Boundary((*nn.Model)(nil), iris), "nil"},
		{Boundary(&nn.Model{}, iris), "fit"},
		{Boundary(model, nil), nilDataset.Validate().Error()},
		{Boundary(model, wine), `unknown column: the data has no column "sepal_length"`},
		{Boundary(model, twoFeatures), qtest.GetError(model.Probabilities(twoFeatures)).Error()},
		{Loss[*nn.Model](nil), "nil"},
		{Loss(&nn.Model{}), "no training history"},
		{Loss(model).Only("validation"), "no curve"},
		{Curves(), "no series"},
		{Curves(Series{X: []float64{1}, Y: []float64{1, 2}}), "1 X values but 2 Y"},
		{Curves(line.PlusMinus([]float64{1})), "bounds"},
		{curves.XRange(2, 1), "XRange(2, 1)"},
		{curves.Range(0, math.NaN()), "finite"},
		{curves.LogY().YRange(-2, 0), "logarithmic"},
		{curves.Size(1e6, 1e6), "4000"},
		{curves.Ellipses("", gaussianMixture{}), "Scatter"},
		{Bars([]string{"one"}, line), "2 Y values for 1"},
		{HeatMap(nil, nil, nil), "nil"},
		{HeatMap(&mat.Dense{}, nil, nil), "empty"},
		{HeatMap(iris.X, []string{"a"}, nil), "150 by 4"},
		{HeatMap(iris.X, nil, nil).LogX(), "logarithmic"},
		{Confusion(nil), "empty"},
		{BIC(nil), "empty"},
		{Boundary(&gmm.Model{}, iris), "fit"},
		{Scatter(iris).Ellipses("", &gmm.Model{}), "no components"},
		{GridSearch(nil), "empty"},
		{Network(&nn.Model{}), "fitted"},
		{Layer(model, 1), "layer index 1 out of range [0, 1)"},
		{Subnets(&dbnn.Model{}), "fitted"},
		{Grid(), "no figures"},
		{Grid(curves).Columns(0), "Columns(0)"},
		{Grid(curves, Scatter(nil)).Title("both").Range(0, 1), "viz: figure 2 of the grid: scatter plot: " + nilDataset.Validate().Error()},
	} {
		path := filepath.Join(t.TempDir(), "figure.svg")
		_, pngErr := c.figure.PNG()
		_, plotErr := c.figure.Plot()
		for _, actual := range []any{c.figure.Err(), pngErr, plotErr, c.figure.Save(path), c.figure} {
			if message := fmt.Sprint(actual); !strings.Contains(message, c.cause) || !hasOnePrefix(message) {
				t.Errorf("error = %q, expected one package prefix and the cause %q", actual, c.cause)
				break
			}
		}
		if _, err := os.Stat(path); err == nil || c.figure.DisplayWidth() <= 0 {
			t.Errorf("%v: expected no saved file and DisplayWidth > 0", c.figure)
		}
	}
	if err := curves.Save(filepath.Join(t.TempDir(), "figure.bmp")); err == nil || !strings.Contains(err.Error(), ".svg") {
		t.Errorf("Save to .bmp: error = %v, expected the list of extensions", err)
	}
}

func hasOnePrefix(message string) bool { return strings.LastIndex(message, "viz: ") == 0 }

func TestErrWrapsSentinels(t *testing.T) {
	iris, line := datasets.Iris(), Series{Y: []float64{1, 2}}
	for sentinel, figures := range map[error][]Figure{
		qnn.ErrNotFitted: {
			Boundary(nil, iris), Loss[*nn.Model](nil), Loss(&nn.Model{}), Network(nil), Layer(&nn.Model{}, 0), Subnets(&dbnn.Model{}),
			Scatter(iris).Ellipses("", nil), Scatter(iris).Ellipses("", &gmm.Model{}),
		},
		qnn.ErrShape: {
			Curves(Series{X: []float64{1}, Y: line.Y}), Curves(line.PlusMinus([]float64{1})), Bars([]string{"a"}, line),
			HeatMap(iris.X, []string{"a"}, nil), Confusion(&eval.Report{Classes: []string{"a"}}), Scatter3D(twoPoints),
			Scatter(iris).Ellipses("", gaussianMixture{{Mean: []float64{1}}}),
		},
		qnn.ErrUnknownColumn: {Scatter(iris, "a", "b"), Scatter3D(iris, "a", "b", "c"), Boundary(&discModel{}, iris, "a", "b")},
		errPredictionFailed:  {Scatter(&qnn.Dataset{Err: errPredictionFailed}), Boundary(&discModel{maxRows: 1}, iris)},
	} {
		for _, f := range figures {
			chained := Grid(Curves(line), f.Size(1, 1)).Add(line)
			for _, err := range []error{f.Err(), chained.Err(), qtest.GetError(f.PNG()), qtest.GetError(f.Plot())} {
				if !errors.Is(err, sentinel) {
					t.Errorf("error = %v, expected it to wrap %q", err, sentinel)
				}
			}
		}
	}
}

func TestDrawingErrorsHaveOnePrefix(t *testing.T) {
	directory, curves := t.TempDir(), Curves(Series{Y: []float64{1, 2}})
	failing := Grid(Boundary(&discModel{maxRows: 100}, twoPoints))
	for _, c := range []struct{ actual, expectedCause error }{
		{qtest.GetError(failing.PNG()), errPredictionFailed},
		{failing.Save(filepath.Join(directory, "figure.png")), errPredictionFailed},
		{failing.Save(filepath.Join(directory, "figure.svg")), errPredictionFailed},
		{curves.Save(filepath.Join(directory, "missing", "figure.svg")), os.ErrNotExist},
		{curves.Save(filepath.Join(directory, "figure.bmp")), nil},
		{qtest.GetError(Scatter(generateBlobs(260, 2, 26)).Size(150, 150).PNG()), nil},
		{qtest.GetError(Grid(curves).Plot()), nil},
		{qtest.GetError(FromPlot(plot.New(), 200, 200).Plot()), nil},
	} {
		if c.actual == nil || !hasOnePrefix(c.actual.Error()) || c.expectedCause != nil && !errors.Is(c.actual, c.expectedCause) {
			t.Errorf("error = %v, expected one package prefix and the cause %v", c.actual, c.expectedCause)
		}
	}
}
