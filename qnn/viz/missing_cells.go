package viz

import (
	"encoding/gob"
	"fmt"
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg/draw"
)

// PlotMissingCells draws a strip for each named column, or for every column, with a mark at each row
// whose cell is missing, in the color of the row's class. Of more than 40 columns, those with the most
// missing cells are drawn. Of more than 400 rows, a mark stands for a band of them, and its height for their missing share.
func PlotMissingCells(d *qnn.Dataset, columns ...string) Figure {
	const kind, maxStrips = "missing cells", 40
	selected, _, err := selectColumns(d, columns, math.MaxInt, qnn.NumericColumn, qnn.CategoricalColumn, qnn.LabelColumn, qnn.IdentifierColumn, qnn.DateColumn)
	if err != nil {
		return newFailedFigure(kind, err)
	}
	l := missingLayer{RowCount: selected[0].CountRows(), Strips: make([]strip, len(selected))}
	par.ForEach(len(selected), func(j int) {
		c := &selected[j]
		for i := range l.RowCount {
			if c.IsMissing(i) {
				l.Strips[j].Rows = append(l.Strips[j].Rows, i)
			}
		}
		l.Strips[j].Name = fmt.Sprintf("%s (%d)", c.Name, len(l.Strips[j].Rows))
	})
	s, total := scene{Kind: kind, Title: d.Name}, 0
	for _, strip := range l.Strips {
		total += len(strip.Rows)
	}
	if s.addNote("%s in %s.", names.FormatCount(total, "missing cell"), names.FormatCount(l.RowCount, "row")); len(l.Strips) > maxStrips {
		s.addNote("The %d of %d columns with the most.", maxStrips, len(l.Strips))
		slices.SortStableFunc(l.Strips, func(a, b strip) int { return len(b.Rows) - len(a.Rows) })
		l.Strips = l.Strips[:maxStrips]
	}
	var categories []string
	for _, strip := range l.Strips {
		categories = append(categories, strip.Name)
	}
	s.X, s.Y = axis{Label: "row", Min: 0.5, Max: float64(l.RowCount) + 0.5, Fixed: true, LinearOnly: true, IntegerTicks: true}, newRowAxis(categories)
	if d.RowNumbers != nil {
		s.X.Label = "row, counted in this dataset"
	}
	return newDatasetFigure(s, d, l)
}

// A strip holds the indexes of the rows in which a column is missing.
type strip struct {
	Name string
	Rows []int
}

// A missingLayer holds a strip for each category of the Y axis.
type missingLayer struct {
	RowCount int
	Strips   []strip
	Coloring coloring
}

func init() { gob.Register(missingLayer{}) }

func (missingLayer) getZOrder() zOrder { return zData }

func (l missingLayer) applyColoring(s *scene, c coloring) error {
	l.Coloring = c
	s.setLayer(l)
	return s.checkRowCount(l.RowCount)
}

func (l missingLayer) listLegendEntries() []legendEntry {
	return l.Coloring.listEntries(legendEntry{hasBar: true})
}

func (missingLayer) computeLayoutHints(s *scene) layoutHints {
	hints := computeRowLayout(s, 22)
	hints.width += 100 * px
	return hints
}

func (l missingLayer) drawLayer(c draw.Canvas, p *plot.Plot, _ *scene) error {
	const maxBands, halfHeight, minShare = 400, 0.42, 0.15
	bandSize := int(min(p.X.Max-p.X.Min, float64(l.RowCount))-1)/maxBands + 1
	minWidth := (p.X.Max - p.X.Min) * float64(px/c.Size().X)
	groupCounts := make([]float64, l.Coloring.countGroups())
	for j, strip := range l.Strips {
		fillRectangle(c, p, evaluateColorRamp(positiveColor, 0), 0.5, float64(j)-halfHeight, float64(l.RowCount)+0.5, float64(j)+halfHeight)
		for rows := strip.Rows; len(rows) > 0; {
			start := rows[0] / bandSize * bandSize
			end := min(start+bandSize, l.RowCount)
			for clear(groupCounts); len(rows) > 0 && rows[0] < end; rows = rows[1:] {
				groupCounts[l.Coloring.getGroup(rows[0])]++
			}
			total := floats.Sum(groupCounts)
			height := 2 * halfHeight * max(total/float64(end-start), minShare) // one missing cell stays visible
			y := float64(j) + height/2
			for k, count := range groupCounts {
				if count > 0 {
					fillRectangle(c, p, seriesStyle(k).getColor(), float64(start)+0.5, y, max(float64(end), float64(start)+minWidth)+0.5, y-height*count/total)
					y -= height * count / total
				}
			}
		}
	}
	return nil
}
