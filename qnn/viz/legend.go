package viz

import (
	"fmt"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A sidebar is a legend or a color bar to the right of the data area. It reserves its
// width as a glyph box on the right edge, so it never overlaps the data.
type sidebar struct {
	width       vg.Length
	drawContent func(c draw.Canvas)
}

func (s sidebar) GlyphBoxes(*plot.Plot) []plot.GlyphBox {
	return []plot.GlyphBox{{X: 1, Y: 0.5, Max: vg.Point{X: s.width}}}
}

func (s sidebar) Plot(c draw.Canvas, _ *plot.Plot) {
	c.Min.X, c.Max.X = c.Max.X, c.Max.X+s.width
	s.drawContent(c)
}

// A legendEntry is one line of a legend: a name, and the components of its swatch.
type legendEntry struct {
	name                                                   string
	style                                                  seriesStyle
	hasTint, hasBar, hasLine, isDashed, hasMarker, hasRing bool
}

// collectLegendEntries returns the named entries of the layers in drawing order,
// except that those of reference lines come last.
func (s *scene) collectLegendEntries() []legendEntry {
	var entries, trailingEntries []legendEntry
	for _, l := range s.Layers.layers {
		provider, ok := l.(legendProvider)
		if ok && l.getZOrder() == zReferenceLines {
			trailingEntries = append(trailingEntries, provider.listLegendEntries()...)
		} else if ok {
			entries = append(entries, provider.listLegendEntries()...)
		}
	}
	return slices.DeleteFunc(append(entries, trailingEntries...), func(e legendEntry) bool { return e.name == "" })
}

// A legend is a list of columns of entries.
type legend [][]legendEntry

const legendLineHeight, legendGap, swatchWidth = 18 * px, 12 * px, 22 * px

// newLegend arranges entries in at most three columns, beside axes of the given
// height. It replaces those that do not fit with their count.
func newLegend(entries []legendEntry, height vg.Length) legend {
	if len(entries) == 0 {
		return nil
	}
	rowCount := max(int((height-40*px)/legendLineHeight), 3)
	if maxEntries := 3 * rowCount; len(entries) > maxEntries {
		entries = append(entries[:maxEntries-1:maxEntries-1], legendEntry{name: fmt.Sprintf("and %d more", len(entries)-maxEntries+1)})
	}
	columnCount := (len(entries) + rowCount - 1) / rowCount
	return slices.Collect(slices.Chunk(entries, (len(entries)+columnCount-1)/columnCount))
}

func (l legend) computeWidth() (width vg.Length) {
	for _, column := range l {
		width += measureLegendColumn(column)
	}
	return width
}

func measureLegendColumn(column []legendEntry) (width vg.Length) {
	for _, e := range column {
		width = max(width, measureText(truncateName(e.name), tickFontSize))
	}
	return legendGap + swatchWidth + 5*px + width
}

func (l legend) buildSidebar() sidebar { return sidebar{l.computeWidth(), l.drawColumns} }

func (l legend) drawColumns(c draw.Canvas) {
	x := c.Min.X
	for _, column := range l {
		for i, e := range column {
			center := vg.Point{X: x + legendGap + swatchWidth/2, Y: c.Max.Y - (vg.Length(i)+0.5)*legendLineHeight}
			e.drawSwatch(c, center)
			drawText(c, truncateName(e.name), center.Add(vg.Point{X: swatchWidth/2 + 5*px}), tickFontSize, text.XLeft, textColor)
		}
		x += measureLegendColumn(column)
	}
}

func (e legendEntry) drawSwatch(c draw.Canvas, center vg.Point) {
	left, right := center.X-swatchWidth/2, center.X+swatchWidth/2
	if e.hasTint {
		c.FillPolygon(e.style.getTint(), buildRectangle(left, center.Y-7*px, right, center.Y+7*px))
	}
	if e.hasBar {
		c.FillPolygon(e.style.getColor(), buildRectangle(left, center.Y-5*px, right, center.Y+5*px))
	}
	if e.hasLine {
		c.StrokeLine2(e.style.getLineStyle(e.isDashed), left, center.Y, right, center.Y)
	}
	if e.hasMarker {
		e.style.drawMarker(c, center, 4*px)
	}
	if e.hasRing {
		drawRing(c, center)
	}
}
