package viz

import (
	"fmt"
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
	"gonum.org/v1/plot/vg"
)

// selectColumns returns the named columns of d or, with no names, the first maxDefault that are of
// one of the kinds, and a note if there are more. d must have rows.
func selectColumns(d *qnn.Dataset, columnNames []string, maxDefault int, kinds ...qnn.ColumnKind) (columns []qnn.ColumnValues, notes []string, err error) {
	rowCount, _ := d.Dims()
	if rowCount == 0 {
		return nil, nil, d.Validate()
	}
	if len(columnNames) == 0 {
		for _, c := range d.Columns() {
			if slices.Contains(kinds, c.Kind) {
				columnNames = append(columnNames, c.Name)
			}
		}
		if len(columnNames) == 0 {
			return nil, nil, fmt.Errorf("the dataset has no %s column", kinds[0])
		} else if len(columnNames) > maxDefault {
			notes, columnNames = []string{fmt.Sprintf("The first %d of %d columns; name others to see them.", maxDefault, len(columnNames))}, columnNames[:maxDefault]
		}
	}
	columns, err = d.GetColumns(columnNames...)
	return columns, notes, err
}

// selectNumericColumns is selectColumns for columns of numbers.
func selectNumericColumns(d *qnn.Dataset, columnNames []string, maxDefault int) (columns []qnn.ColumnValues, notes []string, err error) {
	columns, notes, err = selectColumns(d, columnNames, maxDefault, qnn.NumericColumn)
	if j := slices.IndexFunc(columns, func(c qnn.ColumnValues) bool { return !c.HasNumbers }); j >= 0 {
		if err = fmt.Errorf("column %.80q holds text, expected numbers; PlotCounts draws such a column", columns[j].Name); columns[j].HasDates {
			err = fmt.Errorf("column %.80q holds dates, expected numbers; derive a year or a month with AddColumn and Row.GetTime", columns[j].Name)
		}
	}
	return columns, notes, err
}

// maxDefaultPanels is the number of columns that get a panel if none is named.
const maxDefaultPanels = 12

// buildPanels returns the figure of one column, or a grid of those of several.
func buildPanels(kind string, d *qnn.Dataset, columns []qnn.ColumnValues, notes []string, err error, buildPanel func(scene, qnn.ColumnValues) Figure) Figure {
	if err != nil {
		return newFailedFigure(kind, err)
	} else if len(columns) > maxPanels {
		return newFailedFigure(kind, fmt.Errorf("%d columns given, expected at most %d", len(columns), maxPanels))
	}
	panels := make([]Figure, len(columns))
	for j, c := range columns {
		panels[j] = buildPanel(scene{Kind: kind}, c)
	}
	f := panels[0]
	if len(panels) > 1 {
		f = Grid(panels...)
	}
	f.Scene.Notes = append(notes, f.Scene.Notes...)
	return f.Title(d.Name)
}

// formatAxisLabel returns the name of c with its unit.
func formatAxisLabel(c qnn.Column) string {
	if c.Unit != "" {
		return fmt.Sprintf("%s (%s)", truncateName(c.Name), c.Unit)
	}
	return truncateName(c.Name)
}

// noteSkippedCells adds notes on the values that cannot be drawn.
func (s *scene) noteSkippedCells(columns ...[]float64) {
	missingCount, infiniteCount := 0, 0
	for _, values := range columns {
		for _, v := range values {
			if math.IsNaN(v) {
				missingCount++
			} else if !isPlottable(v) {
				infiniteCount++
			}
		}
	}
	s.noteSkipped(missingCount, "missing cell")
	s.noteSkipped(infiniteCount, "infinite cell")
}

func (s *scene) noteSkipped(count int, noun string) {
	if count > 0 {
		s.addNote("Not shown: %s.", names.FormatCount(count, noun))
	}
}

// computeRowLayout returns the size of a scene with the given pixels for each category of its Y axis.
func computeRowLayout(s *scene, rowHeight int) layoutHints {
	const minRowHeight, maxGridRows = 18, 14 // a grid would shrink more rows until it had to omit names
	rowCount := len(s.Y.Categories)
	height := 70 + max(min(rowCount*rowHeight, 300), rowCount*minRowHeight, 90)
	return layoutHints{width: 400*px + measureWidestName(s.Y.Categories), height: vg.Length(height) * px, needsFullRow: rowCount > maxGridRows}
}
