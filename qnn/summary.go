package qnn

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/qnnlab/qnnlab/qnn/internal/names"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
)

// Limits on what a dataset shows.
const (
	defaultShownRows = 5
	maxShownRows     = 1000
	maxShownColumns  = 30 // and classes
)

// missingText stands for a missing cell in a table that is shown.
const missingText = "NaN"

// String shows the first rows, and then a line for each column.
func (d *Dataset) String() string {
	return strings.Join(convertCells(d.buildTables(), Table.String), "\n\n")
}

// HTML returns what String does as HTML tables.
func (d *Dataset) HTML() string { return strings.Join(convertCells(d.buildTables(), Table.HTML), "") }

func (d *Dataset) buildTables() []Table {
	columns, err := d.findColumns()
	if err == nil && len(columns) == 0 {
		err = d.Validate()
	}
	if err != nil {
		return []Table{{Title: err.Error()}}
	}
	rowCount, featureCount := d.Dims()
	preview := d.buildPreview(columns)
	if preview.Title = d.Name; d.ShownRowCount > 0 {
		if len(preview.Rows) < rowCount || rowCount == 0 {
			preview.Notes = append(preview.Notes, fmt.Sprintf("%d of %s are shown.", len(preview.Rows), names.FormatCount(rowCount, "row")))
		}
		return []Table{preview}
	}
	preview.Title = strings.TrimPrefix(fmt.Sprintf("%s: %s, %s", d.Name, names.FormatCount(rowCount, "row"),
		names.FormatCount(max(featureCount, len(d.Features)), "feature")), ": ")
	if d.Y != nil {
		preview.Title += ", " + names.FormatCount(len(d.getClassNames()), "class")
	}
	if rowCount == 0 {
		return []Table{preview}
	}
	return []Table{preview, d.buildColumnSummary(columns)}
}

// selectShownColumns returns the first maxShownColumns columns, with the label in place of the last if it is further on.
func selectShownColumns(columns []Column) []Column {
	shown := slices.Clone(columns[:min(len(columns), maxShownColumns)])
	if j := slices.IndexFunc(columns, func(c Column) bool { return c.Kind == LabelColumn }); j >= len(shown) {
		shown[len(shown)-1] = columns[j]
	}
	return shown
}

// isStatistics reports whether d is a table of counts or statistics, whose rows have no source.
func (d *Dataset) isStatistics() bool { return d.ShownRowCount > 0 && d.RowNumbers == nil }

func (d *Dataset) buildPreview(columns []Column) Table {
	shown := selectShownColumns(columns)
	t := Table{Header: convertCells(getColumnNames(shown), truncateCell)}
	hasRowNumbers := !d.isStatistics()
	if hasRowNumbers {
		t.Header = slices.Insert(t.Header, 0, "")
	}
	for i := range min(d.countRows(), cmp.Or(max(d.ShownRowCount, 0), defaultShownRows), maxShownRows) {
		row := convertCells(shown, func(c Column) string {
			if c.Kind == NumericColumn || d.isMissing(&c, i) {
				return formatNumber(d.getNumber(&c, i))
			}
			return truncateCell(d.getText(&c, i))
		})
		if hasRowNumbers {
			row = slices.Insert(row, 0, strconv.Itoa(d.getRowNumber(i)))
		}
		t.Rows = append(t.Rows, row)
	}
	if len(shown) < len(columns) {
		t.Notes = []string{fmt.Sprintf("%d of %d columns are shown; SelectColumns picks others.", len(shown), len(columns))}
	}
	return t
}

func (d *Dataset) buildColumnSummary(columns []Column) Table {
	shown := selectShownColumns(columns)
	t := Table{Header: []string{"column", "kind", "missing", "mean", "deviation", "min", "max", "values"}, Rows: make([][]string, len(shown))}
	missingCounts := d.countMissingCells(columns)
	par.ForEach(len(shown), func(j int) {
		c := shown[j]
		t.Rows[j] = []string{truncateCell(c.Name), c.describeKind(), strconv.Itoa(missingCounts[c.Name]), "", "", "", "", ""}
		switch c.Kind {
		case NumericColumn:
			mean, deviation, low, high := computeMoments(slices.DeleteFunc(d.collectNumbers(c), math.IsNaN))
			copy(t.Rows[j][3:], []string{roundNumber(mean), roundNumber(deviation), formatNumber(low), formatNumber(high)})
		case CategoricalColumn:
			values, _, counts := d.encodeUsedValues(c)
			ranks := generateIndexes(len(values))
			slices.SortStableFunc(ranks, func(a, b int) int { return counts[b] - counts[a] })
			t.Rows[j][7] = formatCounts(gatherValues(values, ranks), gatherValues(counts, ranks), 3)
		}
	})
	if !slices.ContainsFunc(t.Rows, func(row []string) bool { return row[7] != "" }) {
		t.Header, t.Rows = t.Header[:7], convertCells(t.Rows, func(row []string) []string { return row[:7] })
	}
	if d.Y != nil {
		t.Notes = append(t.Notes, "Classes: "+formatCounts(d.getClassNames(), d.Counts(), maxShownColumns))
	}
	if total := sumCounts(maps.Values(missingCounts)); total > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("Missing cells: %d", total))
	}
	if d.Weights != nil {
		t.Notes = append(t.Notes, fmt.Sprintf("Weights: from %s to %s. Fits and scores use them; this summary does not.", roundNumber(slices.Min(d.Weights)), roundNumber(slices.Max(d.Weights))))
	}
	t.Notes = append(t.Notes, d.Notes...)
	return t
}

// countMissingCells returns the number of missing cells in each of the columns, by name.
func (d *Dataset) countMissingCells(columns []Column) map[string]int {
	rowCount, featureCount := d.Dims()
	nanCounts := make([]int, featureCount)
	for i := 0; i < rowCount && featureCount > 0; i++ {
		for j, v := range d.X.RawRowView(i) {
			if math.IsNaN(v) {
				nanCounts[j]++
			}
		}
	}
	counts := make(map[string]int, len(columns))
	for _, c := range columns {
		if c.Features != nil {
			counts[c.Name] = nanCounts[c.Features[0]]
		}
		for i := 0; c.Kind > LabelColumn && i < rowCount; i++ {
			if d.isMissing(&c, i) {
				counts[c.Name]++
			}
		}
	}
	return counts
}

func sumCounts(counts iter.Seq[int]) (total int) {
	for count := range counts {
		total += count
	}
	return total
}

func (c Column) describeKind() string {
	if c.Unit != "" {
		return fmt.Sprintf("%s, in %s", c.Kind, c.Unit)
	}
	return c.Kind.String()
}

// formatCounts lists the first maxLength values, each with its count.
func formatCounts(values []string, counts []int, maxLength int) string {
	var items []string
	for k, value := range values[:min(len(values), maxLength)] {
		items = append(items, fmt.Sprintf("%s (%d)", truncateCell(names.FormatCategory(value)), counts[k]))
	}
	if len(values) > maxLength {
		items = append(items, fmt.Sprintf("and %d more", len(values)-maxLength))
	}
	return strings.Join(items, ", ")
}

// formatNumber shows v exactly if it has at most 12 significant digits, as the cells of most files do, and otherwise rounds it.
func formatNumber(v float64) string {
	for digitCount, tolerance := range map[int]float64{9: 1e-15, 12: 0} { // round-off is tolerated only where a match is unlikely by chance
		if short := names.ParseNumeral(strconv.FormatFloat(v, 'g', digitCount, 64)); math.Abs(short-v) <= tolerance*math.Abs(v) && v != math.Trunc(v) {
			return names.FormatNumber(short)
		}
	}
	return roundNumber(v)
}

// roundNumber shows six significant digits of v, and at least two decimals.
func roundNumber(v float64) string {
	if magnitude := math.Abs(v); magnitude >= 1000 && magnitude < 1<<53 {
		return strings.TrimSuffix(strconv.FormatFloat(v, 'f', 2, 64), ".00")
	}
	return strconv.FormatFloat(v, 'g', 6, 64)
}

// truncateCell returns text on one line of at most 40 terminal columns.
func truncateCell(text string) string {
	return displayWidth.Truncate(strings.Join(strings.Fields(fmt.Sprintf("%.200s", text)), " "), 40, "…")
}
