package viz

import (
	"context"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/gmm"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"github.com/qnnlab/qnnlab/qnn/viz/internal/raster"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/vg/draw"
	"pgregory.net/rapid"
)

func TestBICCirclesSelectedMixture(t *testing.T) {
	selection := qtest.Must(gmm.Config{}.Select(context.Background(), datasets.Iris(), []int{1, 2, 3}, gmm.Full, gmm.Spherical))
	curves := mustFindLayer[curveLayer](t, BIC(selection)).Curves
	if c := curves[len(curves)-1]; len(curves) != 3 || c.X[0] != float64(selection.Best.K()) || c.Y[0] != selection.Best.BIC() {
		t.Errorf("curves = %v, expected 3, the last at (%d, %g)", curves, selection.Best.K(), selection.Best.BIC())
	}
}

func TestNonFiniteValuesAreNotDrawn(t *testing.T) {
	for _, nonFinite := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
		getColor := newColorSampler(t, Curves(Series{Y: []float64{1.3, 1.3, nonFinite, 1.3, 1.3}}).YRange(0, 10))
		if getColor(0.5, 1.3) != palette[0] || getColor(3.5, 1.3) != palette[0] || getColor(1.5, 1.3) != white || getColor(2.5, 1.3) != white {
			t.Errorf("expected a gap in the curve at %v, and nowhere else", nonFinite)
		}
		getColor = newColorSampler(t, HeatMap(mat.NewDense(2, 2, []float64{1, nonFinite, 3, 4}), nil, nil))
		if getColor(1.3, 0.3) != white || getColor(0.3, 0.3) == white || getColor(0.3, 1.3) == getColor(1.3, 1.3) {
			t.Errorf("expected the cell with %v to be the only white one", nonFinite)
		}
	}
}

func TestDecimationKeepsExtremeValues(t *testing.T) {
	s := Series{Y: make([]float64, 1_000_000)}
	s.Y[654_321] = 7
	f := Curves(s)
	c := draw.New(raster.NewCanvas(f.Scene.computeSize()))
	line, maxY := buildPolylines(&c, qtest.Must(f.Plot()), mustFindLayer[curveLayer](t, f).Curves[0].X, s.Y)[0], c.Min.Y
	for _, point := range line {
		maxY = max(maxY, point.Y)
	}
	if len(line) > 4*raster.RoundToPixels(c.Size().X) || maxY < c.Y(0.9) {
		t.Errorf("vertices = %d, maximum y = %v, expected <= 4 per pixel column and >= %v", len(line), maxY, c.Y(0.9))
	}
}

func TestAliasedCurveStaysWithinItsValueRange(t *testing.T) {
	s := Series{Y: make([]float64, 100_000)}
	for i := range s.Y {
		s.Y[i] = 1.1 + float64(i%2)
	}
	if getColor := newColorSampler(t, Curves(s).YRange(0, 10)); getColor(51_000, 1.5) != palette[0] || getColor(51_000, 2.3) != white || getColor(51_000, 0.9) != white {
		t.Error("expected the line to cover y in [1.1, 2.1], and nothing outside")
	}
}

func TestArbitrarySeriesRender(t *testing.T) {
	valueGenerator := rapid.OneOf(rapid.Float64(), rapid.Float64Range(-3, 3), rapid.SampledFrom([]float64{0, math.NaN(), math.Inf(1), math.MaxFloat64}))
	rapid.Check(t, func(t *rapid.T) {
		sliceGenerator := rapid.SliceOfN(valueGenerator, 3, 3)
		s := Series{X: sliceGenerator.Draw(t, "x"), Y: sliceGenerator.Draw(t, "y"), Style: Style(rapid.IntRange(0, 3).Draw(t, "style"))}.PlusMinus(sliceGenerator.Draw(t, "error"))
		f := rapid.SampledFrom([]Figure{
			Curves(s), Curves(s).LogX().LogY(), Curves(s).Range(-1, 1), Bars([]string{"a", "b", "c"}, s), Bars([]string{"a", "b", "c"}, s).LogY(),
			HeatMap(mat.NewDense(1, 3, s.Y), nil, nil),
		}).Draw(t, "figure")
		if _, err := f.Size(400, 150).PNG(); err != nil {
			t.Fatal(err)
		}
	})
}

func TestBICDrawsTheDecidingScore(t *testing.T) {
	selection := &gmm.Selection{Candidates: []gmm.Candidate{
		{K: 1, Form: gmm.Full, BIC: 100, Score: 100, Best: true}, {K: 2, Form: gmm.Full, BIC: 50, Penalty: 70, Score: 120},
	}}
	f := BIC(selection)
	if y := mustFindLayer[curveLayer](t, f).Curves[0].Y; !slices.Equal(y, []float64{100, 120}) || !strings.HasPrefix(f.Scene.Y.Label, "BIC + penalty") {
		t.Errorf("Y = %v, labeled %q; expected [100 120], labeled BIC + penalty", y, f.Scene.Y.Label)
	}
}

func TestDensityMatchesTheMixture(t *testing.T) {
	penguins := datasets.Penguins()
	masses := penguins.SelectColumns("body_mass_g")
	m := qtest.Must(gmm.Config{K: 2}.Fit(t.Context(), masses))
	l := mustFindLayer[densityLayer](t, PlotDensity(m, penguins).SetBinCount(7))
	total := l.buildCurves(2000, 7000)[0]
	for i, logDensity := range qtest.Must(m.LogDensity(mat.NewDense(len(total.X), 1, total.X))) {
		if math.Abs(math.Log(total.Y[i])-logDensity) > 1e-9 {
			t.Fatalf("density at %g = %g, expected %g", total.X[i], total.Y[i], math.Exp(logDensity))
		}
	}
	if h := l.computeHistogram(&axis{}); len(h.Counts[0]) != 7 || math.Abs(floats.Sum(h.Counts[0])*(h.Edges[1]-h.Edges[0])-1) > 1e-9 {
		t.Errorf("histogram = %v, expected 7 bins with an area of 1", h)
	}
	mixed := qtest.Must(gmm.Config{K: 2}.Fit(t.Context(), penguins))
	for expected, f := range map[string]Figure{
		"categorical": PlotDensity(mixed, penguins, "year"), "body_mass_g": PlotDensity(mixed, penguins, "body_mass"),
		"nil": PlotDensity(nil, penguins), "island": PlotDensity(mixed, masses),
	} {
		if err := f.Err(); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("error = %v, expected one containing %q", err, expected)
		}
	}
}
