package viz

import (
	"encoding/gob"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/gmm"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
	"github.com/qnnlab/qnnlab/qnn/viz/internal/raster"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// PlotDensity draws the marginal density Σₖ πₖ·N(x | μₖ, σₖ²) of a mixture in each named column, or
// in its first 12 Gaussian ones, over a histogram of that column in d. Each cluster's term has its own line.
// The columns have the names that the mixture was fitted with.
func PlotDensity(mixture *gmm.Model, d *qnn.Dataset, columns ...string) Figure {
	const kind = "density"
	if mixture.K() == 0 {
		return newFailedFigure(kind, errNilModel)
	}
	schema, categorical := mixture.Schema(), mixture.ListCategoricalColumns()
	rows, err := schema.Rows(d)
	if err != nil {
		return newFailedFigure(kind, err)
	}
	if j := slices.IndexFunc(columns, func(name string) bool { return slices.Contains(categorical, name) }); j >= 0 {
		return newFailedFigure(kind, fmt.Errorf("column %.80q is categorical in the mixture, so it has no density; PlotCounts draws such a column", columns[j]))
	} else if len(categorical) == len(schema.Columns()) {
		return newFailedFigure(kind, errors.New("the mixture has no Gaussian column"))
	}
	matched := &qnn.Dataset{Name: d.Name, X: rows, Features: schema.Features, Categories: schema.Categories, Header: d.Header}
	if len(categorical) > 0 {
		matched = matched.DropColumns(categorical...)
	}
	selected, notes, err := selectNumericColumns(matched, columns, maxDefaultPanels)
	summary := mixture.SummarizeClusters().X // the weight, mean and deviation of each feature and cluster
	return buildPanels(kind, d, selected, notes, err, func(s scene, c qnn.ColumnValues) Figure {
		l := densityLayer{Values: c.Numbers}
		for k, name := range schema.Classes {
			row := summary.RawRowView(slices.Index(schema.Features, c.Name)*mixture.K() + k)
			l.Terms = append(l.Terms, densityTerm{Name: name, Weight: row[0], Mean: row[1], Deviation: row[2]})
		}
		s.X, s.Y = axis{Label: formatAxisLabel(c.Column), LinearOnly: true}, axis{Label: "density", ZeroBased: true}
		s.Layers = newLayerStack(gridLineLayer{}, l)
		s.noteSkippedCells(c.Numbers)
		if len(l.Terms) > maxDensityTerms {
			s.addNote("The lines of the %s are omitted.", names.FormatCount(len(l.Terms), "cluster"))
		}
		return Figure{s}
	})
}

// maxDensityTerms is the number of clusters up to which each has a line.
const maxDensityTerms = 20

// A densityLayer holds a histogram's values, and the terms of a mixture's density.
type densityLayer struct {
	Values   []float64
	Terms    []densityTerm
	BinCount int
}

// A densityTerm is Weight·N(x | Mean, Deviation²).
type densityTerm struct {
	Name                    string
	Weight, Mean, Deviation float64
}

func (t densityTerm) computeDensity(x float64) float64 {
	z := (x - t.Mean) / t.Deviation
	return t.Weight * math.Exp(-z*z/2) / (t.Deviation * math.Sqrt(2*math.Pi))
}

func init() { gob.Register(densityLayer{}) }

func (densityLayer) getZOrder() zOrder { return zData }

func (l densityLayer) findNextStyle() seriesStyle { return seriesStyle(len(l.Terms)) }

// computeHistogram returns the histogram of the values, with a total area of 1 if a shows them all.
func (l densityLayer) computeHistogram(a *axis) histogram {
	h := computeHistogram(l.Values, &coloring{}, a, l.BinCount)
	if h.Counts != nil {
		floats.Scale(1/(float64(floats.Count(isPlottable, l.Values))*(h.Edges[1]-h.Edges[0])), h.Counts[0])
	}
	return h
}

// buildCurves returns the density from low to high, and then each term if there are several.
// The points are dense near each mean, so that a narrow term is not missed.
func (l densityLayer) buildCurves(low, high float64) []curve {
	xs := floats.Span(make([]float64, 301), low, high)
	for _, t := range l.Terms[:min(len(l.Terms), maxDensityTerms)] {
		xs = append(xs, floats.Span(make([]float64, 41), t.Mean-4*t.Deviation, t.Mean+4*t.Deviation)...)
	}
	xs = slices.DeleteFunc(xs, func(x float64) bool { return !(low <= x && x <= high) })
	slices.Sort(xs)
	curves := []curve{{Series{Name: "mixture", X: xs, Y: make([]float64, len(xs))}, neutralStyle}}
	for k, t := range l.Terms {
		term := curve{Series{Name: t.Name, X: xs, Y: make([]float64, len(xs)), Style: Dashed}, seriesStyle(k)}
		for i, x := range xs {
			term.Y[i] = t.computeDensity(x)
		}
		if floats.Add(curves[0].Y, term.Y); 1 < len(l.Terms) && len(l.Terms) <= maxDensityTerms {
			curves = append(curves, term)
		}
	}
	return curves
}

func (l densityLayer) listLegendEntries() []legendEntry {
	return curveLayer{l.buildCurves(0, 1)}.listLegendEntries()
}

// listCoordinates limits the height to three times the histogram's, since a term at the variance floor is a spike.
func (l densityLayer) listCoordinates(xAxis *axis) (xs, ys [][]float64) {
	h, maxHeight := l.computeHistogram(xAxis), math.Inf(1)
	limits := slices.Clone(h.Edges)
	for _, t := range l.Terms {
		limits = append(limits, t.Mean-2.5*t.Deviation, t.Mean+2.5*t.Deviation)
	}
	low, high := floats.Min(limits), floats.Max(limits)
	if xAxis.Fixed {
		low, high = xAxis.Min, xAxis.Max
	}
	if h.Counts != nil {
		maxHeight = 3 * floats.Max(h.Counts[0])
	}
	peak := floats.Max(append(l.buildCurves(low, high)[0].Y, 0))
	return [][]float64{limits}, append(h.Counts, []float64{min(peak, maxHeight)})
}

func (l densityLayer) drawLayer(c draw.Canvas, p *plot.Plot, s *scene) error {
	h := l.computeHistogram(&s.X)
	for i := 1; i < len(h.Edges); i++ {
		low, _ := transformPoint(&c, p, h.Edges[i-1], max(p.Y.Min, 0))
		high, _ := transformPoint(&c, p, h.Edges[i], max(p.Y.Min, h.Counts[0][i-1]))
		c.FillPolygon(raster.ApplyAlpha(c, mutedStyle.getColor(), 110), c.ClipPolygonXY([]vg.Point{low, {X: low.X, Y: high.Y}, high, {X: high.X, Y: low.Y}}))
	}
	return curveLayer{l.buildCurves(p.X.Min, p.X.Max)}.drawLayer(c, p, s)
}
