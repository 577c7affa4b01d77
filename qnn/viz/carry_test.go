package viz

import (
	"bytes"
	"errors"
	"fmt"
	"testing"

	"github.com/qnnlab/qnnlab/kernelext/nb/carry"
	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/dbnn"
	"github.com/qnnlab/qnnlab/qnn/gmm"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"github.com/qnnlab/qnnlab/qnn/nn"
	"gonum.org/v1/gonum/mat"
)

// carryFigure saves f as one notebook cell does, and loads it as the next does.
func carryFigure(t *testing.T, f Figure) (loaded Figure) {
	t.Helper()
	directory := t.TempDir()
	cell := carry.Begin(directory, 1)
	cell.Declare("f", "viz.Figure", &f)
	cell.Commit()
	if fault := qtest.Must(carry.Open(directory)).Variables["f"].SaveError; fault != "" {
		t.Fatalf("the figure was not saved: %s", fault)
	}
	// The kernel passes the exported types and the sentinels that a cell needs.
	carry.Begin(directory, 2).
		RegisterTypes((**nn.Model)(nil), (**gmm.Model)(nil), (**dbnn.Model)(nil)).
		RegisterSentinels(qnn.ErrNotFitted, qnn.ErrShape, qnn.ErrUnknownColumn).
		Load(map[string]any{"f": &loaded})
	return loaded
}

func expectSameOutput(t *testing.T, actual, expected Figure) {
	t.Helper()
	if actual.String() != expected.String() {
		t.Errorf("String() = %q, expected %q", actual, expected)
	}
	actualPNG, actualErr := actual.PNG()
	expectedPNG, expectedErr := expected.PNG()
	if !bytes.Equal(actualPNG, expectedPNG) || fmt.Sprint(actualErr) != fmt.Sprint(expectedErr) {
		t.Errorf("PNG() = %d bytes, %v; expected the original %d bytes, %v", len(actualPNG), actualErr, len(expectedPNG), expectedErr)
	}
}

func TestEveryKindCarriesBetweenCells(t *testing.T) {
	series := Series{Name: "added", Y: []float64{1, 3, 2}}.PlusMinus([]float64{1, 1, 1})
	for name, f := range getGallery() {
		t.Run(name, func(t *testing.T) {
			loaded := carryFigure(t, f)
			expectSameOutput(t, loaded, f)
			expectSameOutput(t, carryFigure(t, Grid(loaded, f).Title("both")), Grid(f, f).Title("both"))
			// Each kind accepts some of these calls, and holds an error after the others.
			for _, chainCalls := range []func(Figure) Figure{
				func(f Figure) Figure { return f.HLine("limit", 2).Add(series).XRange(0, 4) },
				func(f Figure) Figure { return f.View(100, 40) },
			} {
				expectSameOutput(t, carryFigure(t, chainCalls(loaded)), chainCalls(f))
			}
		})
	}
}

func TestCarriedFigureAcceptsEllipses(t *testing.T) {
	mixture := gaussianMixture{{Weight: 1, Mean: []float64{1, 2}, Covariance: mat.NewSymDense(2, []float64{2, 1, 1, 2})}}
	for _, name := range []string{"scatter-dense", "boundary", "ellipses", "clusters"} {
		f := getGallery()[name]
		actual := carryFigure(t, f).Ellipses("added", mixture)
		if err := actual.Err(); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		expectSameOutput(t, actual, f.Ellipses("added", mixture))
	}
}

func TestCarriedErrorWrapsSentinel(t *testing.T) {
	for sentinel, f := range map[error]Figure{
		qnn.ErrNotFitted:     Loss(&nn.Model{}),
		qnn.ErrShape:         Scatter(twoPoints).Add(Series{X: []float64{1}, Y: []float64{1, 2}}),
		qnn.ErrUnknownColumn: Grid(Scatter(twoPoints), Scatter(twoPoints, "a", "b")),
	} {
		loaded := carryFigure(t, f)
		expectSameOutput(t, loaded, f)
		if err := loaded.Title("title").LogX().Err(); !errors.Is(err, sentinel) {
			t.Errorf("error = %v, expected it to wrap %q", err, sentinel)
		}
	}
	expectSameOutput(t, carryFigure(t, Figure{}), Figure{})
}
