package viz

import (
	"encoding/gob"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/order"
	"github.com/qnnlab/qnnlab/qnn/viz/internal/raster"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// PlotHistogram draws a histogram of each named column, or of the first 12 numeric ones, with
// one outline for each class. Missing cells are skipped.
//
// A bin includes its left edge, and the last its right edge too. Its width is 1, 2 or 5 times a power of ten, near the smaller of
// 2·IQR/∛n (Freedman and Diaconis) and range/(1 + log₂n) (Sturges), for up to about 100 bins.
// [Figure.XRange] and [Figure.LogX] compute the bins again.
func PlotHistogram(d *qnn.Dataset, columns ...string) Figure {
	selected, notes, err := selectNumericColumns(d, columns, maxDefaultPanels)
	return buildPanels("histogram", d, selected, notes, err, func(s scene, c qnn.ColumnValues) Figure {
		s.X, s.Y = axis{Label: formatAxisLabel(c.Column)}, axis{Label: "rows", ZeroBased: true, IntegerTicks: true}
		s.Layers, s.X.IntegerTicks = newLayerStack(gridLineLayer{}), areIntegers(c.Numbers)
		s.noteSkippedCells(c.Numbers)
		return newDatasetFigure(s, d, histogramLayer{Values: c.Numbers})
	})
}

// SetBinCount gives a histogram count bins of equal width, from 1 to 1,000.
func (f Figure) SetBinCount(count int) Figure {
	return f.updateScenes(func(s *scene) {
		if count < 1 || count > 1000 {
			s.recordError(fmt.Errorf("invalid SetBinCount(%d); expected 1 to 1000", count))
		} else if l, ok := findLayer[histogramLayer](s); ok {
			l.BinCount = count
			s.setLayer(l)
		} else if l, ok := findLayer[densityLayer](s); ok {
			l.BinCount = count
			s.setLayer(l)
		} else {
			s.recordError(errors.New("only a histogram has bins"))
		}
	})
}

func areIntegers(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return v != math.Trunc(v) && isPlottable(v) })
}

// A histogram holds the counts of each group in the bins between edges.
type histogram struct {
	Edges  []float64
	Counts [][]float64
}

// computeHistogram bins the values that a can show, within its range if that is fixed. A binCount of 0 selects the default.
func computeHistogram(values []float64, c *coloring, a *axis, binCount int) (h histogram) {
	low, high := a.findRange(values)
	if a.Fixed {
		low, high = max(low, a.Min), min(high, a.Max)
	}
	if low > high {
		return h
	}
	forward, inverse := func(v float64) float64 { return v }, func(v float64) float64 { return v }
	if a.Log {
		forward, inverse = math.Log10, func(v float64) float64 { return math.Pow(10, v) }
	}
	start, span := forward(low), forward(high)-forward(low)
	width := span / float64(binCount)
	isInteger := !a.Log && areIntegers(values)
	if magnitude := max(math.Abs(start), math.Abs(start+span)); span <= max(1e-12*magnitude, 1/maxMagnitude) { // a constant
		if width = max(magnitude/10, 1/maxMagnitude); a.Log || isInteger && magnitude < 1e12 {
			width = 1
		}
		start, binCount = start-width/2, 1
	} else if binCount == 0 {
		var sample []float64
		stride := len(values)/10_000 | 1
		for i := 0; i < len(values); i += stride {
			if low <= values[i] && values[i] <= high {
				sample = append(sample, forward(values[i]))
			}
		}
		if width = chooseBinWidth(sample, len(sample)*stride, span); isInteger && width <= 1 {
			start, width = math.Ceil(start)-0.5, 1 // each integer is at the center of its bin
		} else {
			start = width * math.Floor(start/width+binTolerance)
		}
		binCount = max(int(math.Ceil((forward(high)-start)/width-binTolerance)), 1)
	}
	for k := range binCount + 1 {
		h.Edges = append(h.Edges, inverse(start+float64(k)*width))
	}
	for range c.countGroups() {
		h.Counts = append(h.Counts, make([]float64, binCount))
	}
	for i, v := range values {
		if low <= v && v <= high {
			if a.Log {
				v = forward(v)
			}
			h.Counts[c.getGroup(i)][min(max(int((v-start)/width+binTolerance), 0), binCount-1)]++
		}
	}
	return h
}

// binTolerance, a fraction of a bin, keeps a decimal such as 0.3 from falling just below its edge.
const binTolerance = 1e-9

// chooseBinWidth returns a round width for count values over span, from a sample of them, which it reorders.
func chooseBinWidth(sample []float64, count int, span float64) float64 {
	const maxBins = 100
	n := float64(max(count, 1))
	width := span / (1 + math.Log2(n))
	if q := order.ComputeQuantiles(sample, 0.25, 0.75); q[1] > q[0] {
		width = min(width, 2*(q[1]-q[0])/math.Cbrt(n))
	}
	return roundUpStep(max(width, span/maxBins, 1/maxMagnitude) / 1.6)
}

// drawOutlines draws the bins of each group as a translucent area with an outline. transform maps a value and a count to c.
func (h histogram) drawOutlines(c draw.Canvas, transform func(x, count float64) vg.Point) {
	alpha := uint8(70)
	if len(h.Counts) == 1 {
		alpha = 150
	} else if len(h.Counts) > len(palette) {
		alpha = 0 // so many areas would blend into one color
	}
	for k, counts := range h.Counts {
		for start := 0; start < len(counts); start++ { // each run of bins with rows
			outline := []vg.Point{transform(h.Edges[start], 0)}
			for ; start < len(counts) && counts[start] > 0; start++ {
				outline = append(outline, transform(h.Edges[start], counts[start]), transform(h.Edges[start+1], counts[start]))
			}
			if outline = append(outline, transform(h.Edges[start], 0)); len(outline) == 2 {
				continue
			}
			if alpha > 0 {
				c.FillPolygon(raster.ApplyAlpha(c, seriesStyle(k).getColor(), alpha), c.ClipPolygonXY(outline))
			}
			c.StrokeLines(newLineStyle(seriesStyle(k).getColor(), 1.5), c.ClipLinesXY(outline)...)
		}
	}
}

// A histogramLayer holds values, which it bins for the axis that it is drawn on.
type histogramLayer struct {
	Values   []float64
	Coloring coloring
	BinCount int
}

func init() { gob.Register(histogramLayer{}) }

func (histogramLayer) getZOrder() zOrder { return zData }

func (l histogramLayer) applyColoring(s *scene, c coloring) error {
	l.Coloring = c
	s.setLayer(l)
	return s.checkRowCount(len(l.Values))
}

func (l histogramLayer) getXValues() []float64 { return l.Values }

func (l histogramLayer) findNextStyle() seriesStyle { return seriesStyle(l.Coloring.countGroups()) }

func (l histogramLayer) listLegendEntries() []legendEntry {
	return l.Coloring.listEntries(legendEntry{hasBar: true})
}

func (l histogramLayer) listCoordinates(xAxis *axis) (xs, ys [][]float64) {
	h := computeHistogram(l.Values, &l.Coloring, xAxis, l.BinCount)
	return [][]float64{h.Edges}, append(h.Counts, []float64{0.7}) // on a logarithmic axis, a bin of one row needs a height
}

func (l histogramLayer) drawLayer(c draw.Canvas, p *plot.Plot, s *scene) error {
	computeHistogram(l.Values, &l.Coloring, &s.X, l.BinCount).drawOutlines(c, func(x, count float64) vg.Point {
		point, _ := transformPoint(&c, p, x, max(count, p.Y.Min))
		return point
	})
	return nil
}
