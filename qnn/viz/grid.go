package viz

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const maxPanels = 100

// Grid arranges up to 100 figures in rows. A legend or a note that is common to all
// the figures is shown once. Axis settings of the grid apply to each figure.
func Grid(figures ...Figure) Figure {
	const kind = "grid"
	if len(figures) == 0 {
		return newFailedFigure(kind, errors.New("no figures given"))
	} else if len(figures) > maxPanels {
		return newFailedFigure(kind, fmt.Errorf("%d figures given, expected at most %d", len(figures), maxPanels))
	}
	s := scene{Kind: kind}
	for _, note := range figures[0].Scene.Notes {
		if !slices.ContainsFunc(figures, func(f Figure) bool { return !slices.Contains(f.Scene.Notes, note) }) {
			s.addNote("%s", note)
		}
	}
	for _, f := range figures {
		f.Scene.Notes = slices.DeleteFunc(slices.Clone(f.Scene.Notes), func(note string) bool { return slices.Contains(s.Notes, note) })
		s.Panels = append(s.Panels, f.Scene)
	}
	return Figure{s}
}

// Columns sets the number of figures in each row of a grid.
func (f Figure) Columns(n int) Figure {
	if n < 1 {
		return f.withError(fmt.Errorf("invalid Columns(%d); expected at least 1", n))
	}
	f.Scene.ColumnCount = n
	return f
}

// computeGridShape returns the numbers of rows and columns of a grid.
func (s *scene) computeGridShape() (rowCount, columnCount int) {
	panelCount := len(s.Panels)
	columnCount = 2
	shared := s.findSharedLegend()
	needsWidePanel := func(p scene) bool {
		return !p.computeLayoutHints().isSquare || shared == nil && len(p.collectLegendEntries()) > 0
	}
	if panelCount != 4 && !slices.ContainsFunc(s.Panels, needsWidePanel) || panelCount > 8 {
		columnCount = max(3, int(math.Sqrt(float64(panelCount))))
	}
	if slices.ContainsFunc(s.Panels, func(p scene) bool { return p.Panels != nil || p.computeLayoutHints().needsFullRow }) {
		columnCount = 1
	}
	columnCount = min(cmp.Or(s.ColumnCount, columnCount), panelCount)
	return (panelCount + columnCount - 1) / columnCount, columnCount
}

// findSharedLegend returns the longest legend of the panels if it includes the entries
// of all the others, and otherwise nil.
func (s *scene) findSharedLegend() (shared []legendEntry) {
	var allEntries []legendEntry
	for _, panel := range s.Panels {
		entries := panel.collectLegendEntries()
		if allEntries = append(allEntries, entries...); len(entries) > len(shared) {
			shared = entries
		}
		if len(entries) == 0 || panel.Panels != nil {
			return nil
		}
	}
	for _, e := range allEntries {
		i := slices.IndexFunc(shared, func(other legendEntry) bool {
			other.hasTint = e.hasTint                                                            // a Scatter and a Boundary of the same classes share a legend
			isSeries := func(e legendEntry) bool { return e.hasBar || e.hasLine && !e.isDashed } // and so do bars and curves
			return other == e || isSeries(other) && isSeries(e) && other.name == e.name && other.style == e.style
		})
		if i < 0 {
			return nil
		}
		shared[i].hasTint = shared[i].hasTint || e.hasTint
	}
	return shared
}

// A gridLayout holds the preferred sizes of the parts of a grid.
type gridLayout struct {
	columnCount             int
	panelWidth, legendWidth vg.Length
	rowHeights              []vg.Length // without the headings
}

// computeGridLayout scales the panels of a grid down to the width of a notebook page.
func (s *scene) computeGridLayout() gridLayout {
	const pageWidth, minPanelSize = 940 * px, 220 * px
	rowCount, columnCount := s.computeGridShape()
	l := gridLayout{columnCount: columnCount, rowHeights: make([]vg.Length, rowCount)}
	shared := s.findSharedLegend()
	var bodyWidth, panelLegendWidth, height vg.Length
	for i, panel := range s.Panels {
		hints := panel.computeLayoutHints()
		w, h := hints.width, hints.height
		if panel.Width > 0 || panel.Panels != nil {
			w, h = panel.computeSize()
		} else if shared == nil {
			panelLegendWidth = max(panelLegendWidth, newLegend(panel.collectLegendEntries(), 0.75*h).computeWidth())
		}
		bodyWidth, l.rowHeights[i/columnCount] = max(bodyWidth, w), max(l.rowHeights[i/columnCount], h)
	}
	for _, h := range l.rowHeights {
		height += h
	}
	l.legendWidth = newLegend(shared, 0.6*height).computeWidth() + margin
	width := min(bodyWidth, max((pageWidth-l.legendWidth)/vg.Length(columnCount)-panelLegendWidth, minPanelSize))
	minRowHeight := 280 * px // a scatter plot may be lower, to stay square
	if slices.ContainsFunc(s.Panels, func(p scene) bool { return p.computeLayoutHints().isSquare }) {
		minRowHeight = minPanelSize
	}
	for i, h := range l.rowHeights {
		l.rowHeights[i] = max(h*width/bodyWidth, min(h, minRowHeight))
	}
	l.panelWidth = width + panelLegendWidth
	return l
}

// computeMaxHeadingHeight returns the greatest heading height in a row of panels.
// Every panel of the row reserves that height, so that their axes are aligned.
func computeMaxHeadingHeight(row []scene, width vg.Length) (maxHeight vg.Length) {
	for _, panel := range row {
		maxHeight = max(maxHeight, panel.layOutHeading(width).computeHeight())
	}
	return maxHeight
}

func (s *scene) computeGridSize() (width, height vg.Length) {
	l := s.computeGridLayout()
	for i, row := range slices.Collect(slices.Chunk(s.Panels, l.columnCount)) {
		height += l.rowHeights[i] + computeMaxHeadingHeight(row, l.panelWidth)
	}
	width = vg.Length(l.columnCount)*l.panelWidth + l.legendWidth
	return width, height + s.layOutHeading(width).computeHeight()
}

// drawGrid draws the panels and the shared legend, and returns the horizontal center
// of the panels.
func (s *scene) drawGrid(c draw.Canvas) (centerX vg.Length, err error) {
	l, shared := s.computeGridLayout(), s.findSharedLegend()
	rows := slices.Collect(slices.Chunk(s.Panels, l.columnCount))
	legend := newLegend(shared, c.Size().Y-40*px)
	area := draw.Crop(c, 0, -legend.computeWidth()-margin, 0, 0)
	width := area.Size().X / vg.Length(l.columnCount)
	naturalHeight, availableHeight := vg.Length(0), c.Size().Y
	for i, row := range rows {
		naturalHeight, availableHeight = naturalHeight+l.rowHeights[i], availableHeight-computeMaxHeadingHeight(row, width)
	}
	tile := area
	for i, row := range rows {
		headingHeight := computeMaxHeadingHeight(row, width)
		tile.Min.Y = tile.Max.Y - headingHeight - l.rowHeights[i]*availableHeight/naturalHeight
		for j, panel := range row {
			tile.Min.X = area.Min.X + vg.Length(j)*width
			tile.Max.X = tile.Min.X + width
			if err := panel.drawWithHeadingHeight(tile, headingHeight, shared == nil); err != nil {
				return 0, wrapPanelError(i*l.columnCount+j, err)
			}
		}
		tile.Max.Y = tile.Min.Y
	}
	legend.drawColumns(draw.Crop(c, area.Size().X-margin, 0, 0, -computeMaxHeadingHeight(rows[0], width)-margin))
	return area.Center().X, nil
}
