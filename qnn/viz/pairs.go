package viz

import (
	"encoding/gob"
	"fmt"
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/qnn/internal/names"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// PlotPairs draws a scatter plot for each pair of the named columns, or of the first 6 numeric ones,
// and their histograms on the diagonal. It takes 2 to 10 columns. A panel skips the rows that have a
// missing cell in its own columns. Of more than 5,000 rows the scatter plots draw a stratified
// sample, with each column's extremes; the histograms count every row. Axis settings apply to each panel.
func PlotPairs(d *qnn.Dataset, columns ...string) Figure {
	const kind, maxDefault, maxColumns = "pair plot", 6, 10
	selected, notes, err := selectNumericColumns(d, columns, maxDefault)
	if err == nil && (len(selected) < 2 || len(selected) > maxColumns) {
		err = fmt.Errorf("%s, expected 2 to %d", names.FormatCount(len(selected), "numeric column"), maxColumns)
	}
	if err != nil {
		return newFailedFigure(kind, err)
	}
	s, l := scene{Kind: kind, Title: d.Name, Notes: notes}, pairLayer{}
	for _, c := range selected {
		l.Columns, l.Labels = append(l.Columns, c.Numbers), append(l.Labels, formatAxisLabel(c.Column))
	}
	s.noteSkippedCells(l.Columns...)
	if rowCount := len(l.Columns[0]); rowCount > maxSampledRows {
		s.addNote("Points sampled from %d rows.", rowCount)
	}
	return newDatasetFigure(s, d, l)
}

// A pairLayer holds columns, and draws the lower triangle of their scatter plot matrix with its axes.
type pairLayer struct {
	Columns  [][]float64
	Labels   []string
	Coloring coloring
}

func init() { gob.Register(pairLayer{}) }

func (pairLayer) getZOrder() zOrder { return zData }

func (l pairLayer) applyColoring(s *scene, c coloring) error {
	l.Coloring = c
	s.setLayer(l)
	return s.checkRowCount(len(l.Columns[0]))
}

func (l pairLayer) listLegendEntries() []legendEntry {
	return l.Coloring.listEntries(legendEntry{hasMarker: true})
}

func (pairLayer) getPlotAxes() (x, y axis) {
	return axis{Max: 1, Fixed: true, Hidden: true}, axis{Max: 1, Fixed: true, Hidden: true}
}

func (l pairLayer) computeLayoutHints(*scene) layoutHints {
	side := vg.Length(min(80+170*len(l.Columns), 780)) * px
	return layoutHints{width: side, height: side - 20*px, isSquare: true, needsFullRow: true}
}

// sampleRows returns the indexes of the rows that the scatter plots draw.
func (l pairLayer) sampleRows() []int {
	rows := sampleStratified(len(l.Columns[0]), l.Coloring.Groups, l.Coloring.countGroups(), maxSampledRows)
	for _, values := range l.Columns {
		if low, high := new(axis).findRange(values); low <= high {
			rows = append(rows, slices.Index(values, low), slices.Index(values, high))
		}
	}
	slices.Sort(rows)
	return slices.Compact(rows)
}

func (l pairLayer) drawLayer(c draw.Canvas, _ *plot.Plot, s *scene) error {
	const gap, bottomMargin = 6 * px, 38 * px
	count := len(l.Columns)
	xAxes, yAxes, histograms := make([]axis, count), make([]axis, count), make([]histogram, count)
	par.ForEach(count, func(j int) {
		xAxes[j], yAxes[j] = s.X, s.Y
		xAxes[j].IntegerTicks = areIntegers(l.Columns[j])
		histograms[j] = computeHistogram(l.Columns[j], &l.Coloring, &xAxes[j], 0)
		xAxes[j].fitRange(histograms[j].Edges)
		yAxes[j].IntegerTicks = xAxes[j].IntegerTicks
		yAxes[j].fitRange(l.Columns[j])
	})
	side, tickWidth := (c.Size().X-60*px)/vg.Length(count), vg.Length(0)
	for _, a := range yAxes[1:] {
		for _, t := range a.generatePanelTicks(side) {
			tickWidth = max(tickWidth, measureText(t.Label, noteFontSize))
		}
	}
	area := draw.Crop(c, tickWidth+26*px, 0, bottomMargin, 0)
	tiles := draw.Tiles{Rows: count, Cols: count, PadX: gap, PadY: gap}
	if size := tiles.At(area, 0, 0).Size(); min(size.X, size.Y) < 20*px {
		return fmt.Errorf("%d columns leave no space for the panels; set a larger Size", count)
	}
	rows := l.sampleRows()
	for i := range count {
		for j := range i + 1 {
			panel := tiles.At(area, j, i)
			p := &plot.Plot{X: xAxes[j].toPanelAxis(), Y: yAxes[i].toPanelAxis()}
			if i == j {
				drawDiagonal(panel, p, histograms[j])
			} else {
				points := scatterLayer{X: l.Columns[j], Y: l.Columns[i], Labels: l.Coloring.Groups, LabelNames: l.Coloring.Names}
				points.selectPoints(rows).drawPoints(panel, p)
			}
			drawFrame(panel, p)
			if i == count-1 {
				drawBottomAxis(panel, p, xAxes[j].generatePanelTicks(side), l.Labels[j])
			}
			if j == 0 && i > 0 {
				drawLeftAxis(panel, p, yAxes[i].generatePanelTicks(side), l.Labels[i], c.Min.X)
			}
		}
	}
	return nil
}

func (a axis) toPanelAxis() plot.Axis {
	if a.Log {
		return plot.Axis{Min: a.Min, Max: a.Max, Scale: logScale{}}
	}
	return plot.Axis{Min: a.Min, Max: a.Max, Scale: plot.LinearScale{}}
}

// generatePanelTicks returns labeled ticks for a short axis: two at least if it can, since one gives no scale.
func (a axis) generatePanelTicks(length vg.Length) (ticks []plot.Tick) {
	for gap := 14 * px; len(ticks) < 2 && gap > -20*px; gap -= 4 * px {
		ticks = slices.DeleteFunc(a.generateTicks(a.Min, a.Max, length, func(label string) vg.Length { return measureText(label, noteFontSize) + gap }), plot.Tick.IsMinor)
	}
	return ticks
}

func drawDiagonal(c draw.Canvas, p *plot.Plot, h histogram) {
	maxCount := 1.0
	for _, counts := range h.Counts {
		maxCount = max(maxCount, floats.Max(counts))
	}
	h.drawOutlines(c, func(x, count float64) vg.Point { return newPoint(c.X(p.X.Norm(x)), c.Y(0.94*count/maxCount)) })
}

func drawBottomAxis(c draw.Canvas, p *plot.Plot, ticks []plot.Tick, label string) {
	previousEnd := c.Min.X - px
	for _, t := range ticks {
		x, halfWidth := c.X(p.X.Norm(t.Value)), measureText(t.Label, noteFontSize)/2
		c.StrokeLine2(newLineStyle(frameColor, 1), x, c.Min.Y, x, c.Min.Y-4*px)
		if x = min(max(x, c.Min.X+halfWidth), c.Max.X-halfWidth); x-halfWidth >= previousEnd { // it stays under its panel
			drawText(c, t.Label, newPoint(x, c.Min.Y-12*px), noteFontSize, text.XCenter, textColor)
			previousEnd = x + halfWidth + 3*px
		}
	}
	label, size := fitLabel(label, c.Size().X)
	drawText(c, label, newPoint(c.Center().X, c.Min.Y-30*px), size, text.XCenter, textColor)
}

func drawLeftAxis(c draw.Canvas, p *plot.Plot, ticks []plot.Tick, label string, left vg.Length) {
	for _, t := range ticks {
		y := c.Y(p.Y.Norm(t.Value))
		c.StrokeLine2(newLineStyle(frameColor, 1), c.Min.X, y, c.Min.X-4*px, y)
		drawText(c, t.Label, newPoint(c.Min.X-6*px, min(max(y, c.Min.Y+3*px), c.Max.Y-3*px)), noteFontSize, text.XRight, textColor)
	}
	label, size := fitLabel(label, c.Size().Y)
	drawRotatedText(c, label, newPoint(left+7*px, c.Center().Y), size, math.Pi/2)
}

// fitLabel reduces the font size of label, and then elides its middle, until it fits in length.
func fitLabel(label string, length vg.Length) (string, vg.Length) {
	size := max(min(labelFontSize, labelFontSize*length/measureText(label, labelFontSize)), 9*px)
	fitted := label
	for runes, kept := []rune(label), len([]rune(label))-2; kept > 1 && measureText(fitted, size) > length+px; kept-- {
		fitted = string(runes[:kept-kept/2]) + "…" + string(runes[len(runes)-kept/2:])
	}
	return fitted, size
}
