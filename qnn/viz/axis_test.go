package viz

import (
	"math"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/recorder"
	"pgregory.net/rapid"
)

func TestLogAxisLabelLengthDoesNotChangeDataArea(t *testing.T) {
	computeDataArea := func(label string) vg.Rectangle {
		f := Curves(Series{X: []float64{1, 1000}, Y: []float64{1, 1000}}).LogX().LogY().XLabel(label).YLabel(label)
		return qtest.Must(f.Plot()).DataCanvas(draw.NewCanvas(&recorder.Canvas{}, 400, 300)).Rectangle
	}
	if expected, actual := computeDataArea("a"), computeDataArea(strings.Repeat("a", 30)); expected != actual {
		t.Errorf("data area with long labels = %v, expected %v", actual, expected)
	}
}

func TestLogAxisWithSinglePointOrNonPositiveValues(t *testing.T) {
	for _, s := range []Series{
		{X: []float64{3}, Y: []float64{5}},
		{X: []float64{0, 3}, Y: []float64{1, 5}},
		{X: []float64{1, 3, 10, 20}, Y: []float64{5, 5, 0, -1}},
	} {
		if actual := newColorSampler(t, Curves(s).LogX().LogY())(3-1e-9, 5); actual == white {
			t.Errorf("%v: nothing is drawn at (3, 5)", s)
		}
	}
	renderImage(t, Curves(Series{Y: []float64{0}}).LogX().LogY())
	renderImage(t, Curves(Series{Y: []float64{1, 2}}).LogY().YRange(0, 10))
}

func TestAxisRangeWithinRoundingErrorIsPadded(t *testing.T) {
	f := Curves(Series{Y: []float64{99.99999999999996, 100}})
	for _, f := range []Figure{f, f.YRange(99.99999999999996, 100), f.LogY()} {
		p := qtest.Must(f.Plot())
		ticks := p.Y.Tick.Marker.Ticks(p.Y.Min, p.Y.Max)
		if len(ticks) < 2 || len(ticks) > 30 || p.Y.Min >= 100 || p.Y.Max <= 100 {
			t.Errorf("range = [%v, %v] with ticks %v, expected 100 in its interior and 2 to 30 ticks", p.Y.Min, p.Y.Max, ticks)
		}
		renderImage(t, f)
	}
}

func TestTickLabels(t *testing.T) {
	for expected, ticks := range map[string][]plot.Tick{
		"−10 −5 0 5 10":                    generateLinearTicks(-10, 10, 9, false),
		"0.1 0.2 0.3":                      generateLinearTicks(0.1, 0.3, 4, false),
		"0 1 2":                            generateLinearTicks(-0.1, 2.1, 9, true),
		"0 2e−10 4e−10":                    generateLinearTicks(0, 5e-10, 4, false),
		"1700000000 1700000050 1700000100": generateLinearTicks(1.7e9, 1.7e9+100, 3, false),
		"1 10 100 1000 10000":              generateLogTicks(1, 2e4, 9),
		"0.1 0.2 0.5 1":                    generateLogTicks(0.09, 1.2, 9),
	} {
		var labels []string
		for _, tick := range ticks {
			labels = append(labels, tick.Label)
		}
		if actual := strings.Join(strings.Fields(strings.Join(labels, " ")), " "); actual != expected {
			t.Errorf("labels = %s, expected %s", actual, expected)
		}
	}
}

func TestFitRangeCoversArbitraryValues(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Float64(), 1, 4).Draw(t, "values")
		a := axis{Log: rapid.Bool().Draw(t, "log")}
		a.fitRange(values)
		if math.IsInf(a.Max-a.Min, 0) || a.Min >= a.Max || math.IsNaN(a.Min+a.Max) {
			t.Fatalf("range = [%v, %v], expected a finite positive extent", a.Min, a.Max)
		}
		for _, v := range values {
			if a.canShow(v) && (v < a.Min || v > a.Max) {
				t.Fatalf("%v is outside the range [%v, %v]", v, a.Min, a.Max)
			}
		}
		seen := map[string]bool{}
		for _, tick := range a.generateTicks(a.Min, a.Max, 400, func(string) vg.Length { return 40 }) {
			if !tick.IsMinor() && seen[tick.Label] {
				t.Fatalf("duplicate tick label %s", tick.Label)
			}
			seen[tick.Label] = true
		}
		if delete(seen, ""); len(seen) < 2 {
			t.Fatalf("labels in [%v, %v] = %v, expected at least 2", a.Min, a.Max, seen)
		}
	})
}
