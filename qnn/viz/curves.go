package viz

import (
	"encoding/gob"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg/draw"
)

// A Series is a sequence of points. Non-finite points are not drawn.
type Series struct {
	Name  string    // shown in the legend, unless empty
	X     []float64 // default 0, 1, 2, ...
	Y     []float64 // one value for each point
	Style Style     // default Line

	// Low and High, if not nil, bound each Y. They are drawn as a band around
	// a line, and as error bars on dots and bars.
	Low, High []float64
}

// A Style selects how a series is drawn.
type Style int

// The styles of a series.
const (
	Line Style = iota
	Dashed
	Dots
	LineDots

	highlightRings // rings that highlight points of another series
)

// Sample returns the series of f(x) at 401 evenly spaced x.
func Sample(name string, f func(x float64) float64, from, to float64) Series {
	s := Series{Name: name, X: floats.Span(make([]float64, 401), from, to)}
	for _, x := range s.X {
		s.Y = append(s.Y, f(x))
	}
	return s
}

// PlusMinus returns s with bounds at the given distance from each Y.
func (s Series) PlusMinus(distances []float64) Series {
	s.Low, s.High = make([]float64, len(distances)), make([]float64, len(distances))
	for i, d := range distances[:min(len(distances), len(s.Y))] {
		s.Low[i], s.High[i] = s.Y[i]-d, s.Y[i]+d
	}
	return s
}

// A curve is a validated copy of a Series, with its color and marker.
type curve struct {
	Series
	SeriesStyle seriesStyle
}

func newCurve(s Series, style seriesStyle) (curve, error) {
	pointCount := len(s.Y)
	switch {
	case pointCount == 0:
		return curve{}, fmt.Errorf("series %q has no Y values", s.Name)
	case s.X != nil && len(s.X) != pointCount:
		return curve{}, fmt.Errorf("%w: series %q has %d X values but %d Y values", qnn.ErrShape, s.Name, len(s.X), pointCount)
	case (s.Low != nil || s.High != nil) && (len(s.Low) != pointCount || len(s.High) != pointCount):
		return curve{}, fmt.Errorf("%w: series %q has %d Y values but %d Low and %d High bounds",
			qnn.ErrShape, s.Name, pointCount, len(s.Low), len(s.High))
	case s.Style < Line || s.Style > LineDots:
		return curve{}, fmt.Errorf("invalid Series.Style %d in series %q", s.Style, s.Name)
	}
	s.X, s.Y, s.Low, s.High = slices.Clone(s.X), slices.Clone(s.Y), slices.Clone(s.Low), slices.Clone(s.High)
	for i := len(s.X); i < pointCount; i++ {
		s.X = append(s.X, float64(i))
	}
	return curve{s, style}, nil
}

// Curves draws series as lines or dots.
func Curves(series ...Series) Figure {
	const kind = "curves"
	if len(series) == 0 {
		return newFailedFigure(kind, errors.New("no series given"))
	}
	hasIntegerX := !slices.ContainsFunc(series, func(s Series) bool {
		return slices.ContainsFunc(s.X, func(x float64) bool { return x != math.Trunc(x) })
	})
	s := scene{Kind: kind, X: axis{Label: "x", IntegerTicks: hasIntegerX}, Y: axis{Label: "y"}, Layers: newLayerStack(gridLineLayer{})}
	return Figure{s}.Add(series...)
}

// Add draws more series on top of a figure.
func (f Figure) Add(series ...Series) Figure {
	return f.addOverlay(func(s *scene) error {
		for _, item := range series {
			c, err := newCurve(item, s.findNextStyle())
			if err != nil {
				return err
			}
			s.addCurve(c)
		}
		return nil
	})
}

// Only keeps only the curves whose names contain text, such as "validation".
func (f Figure) Only(text string) Figure {
	return f.addOverlay(func(s *scene) error {
		var matches []curve
		var curveNames []string
		current, _ := findLayer[curveLayer](s)
		for _, c := range current.Curves {
			if curveNames = append(curveNames, c.Name); strings.Contains(c.Name, text) {
				matches = append(matches, c)
			}
		}
		if matches == nil {
			return fmt.Errorf("no curve has %q in its name; the names are [%s]", text, names.FormatQuotedList(curveNames))
		}
		s.setLayer(curveLayer{matches})
		return nil
	})
}

// A curveLayer holds all the curves of a scene.
type curveLayer struct{ Curves []curve }

func init() { gob.Register(curveLayer{}) }

func (s *scene) addCurve(c curve) {
	current, _ := findLayer[curveLayer](s)
	s.setLayer(curveLayer{append(slices.Clip(current.Curves), c)})
}

func (curveLayer) getZOrder() zOrder { return zCurves }

func (l curveLayer) listCoordinates(xAxis *axis) (xs, ys [][]float64) {
	for _, c := range l.Curves {
		xs = append(xs, c.X)
		ys = append(ys, xAxis.filterByX(c.X, c.Y), xAxis.filterByX(c.X, c.Low), xAxis.filterByX(c.X, c.High))
	}
	return xs, ys
}

func (l curveLayer) findNextStyle() (next seriesStyle) {
	for _, c := range l.Curves {
		next = max(next, c.SeriesStyle+1)
	}
	return next
}

func (l curveLayer) listLegendEntries() (entries []legendEntry) {
	for _, c := range l.Curves {
		entries = append(entries, legendEntry{
			name: c.Name, style: c.SeriesStyle,
			hasLine: c.hasLine(), isDashed: c.Style == Dashed, hasMarker: c.hasMarkers(), hasRing: c.Style == highlightRings,
		})
	}
	return entries
}

// drawLayer draws the bounds of all the curves first, so that no band covers a line.
func (l curveLayer) drawLayer(canvas draw.Canvas, p *plot.Plot, _ *scene) error {
	for _, c := range l.Curves {
		c.drawBounds(canvas, p)
	}
	for _, c := range l.Curves {
		c.drawCurve(canvas, p)
	}
	return nil
}

func (c curve) hasLine() bool    { return c.Style == Line || c.Style == Dashed || c.Style == LineDots }
func (c curve) hasMarkers() bool { return c.Style == Dots || c.Style == LineDots }

func (c curve) drawCurve(canvas draw.Canvas, p *plot.Plot) {
	if c.hasLine() {
		c.strokeLine(canvas, p, c.SeriesStyle.getLineStyle(c.Style == Dashed))
	}
	if c.hasMarkers() {
		(&scatterLayer{X: c.X, Y: c.Y, SeriesStyle: c.SeriesStyle}).drawPoints(canvas, p)
	}
	for i := 0; c.Style == highlightRings && i < len(c.X); i++ {
		if point, ok := transformPoint(&canvas, p, c.X[i], c.Y[i]); ok && canvas.Contains(point) {
			drawRing(canvas, point)
		}
	}
}
