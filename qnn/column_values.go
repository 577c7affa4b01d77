package qnn

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/qnnlab/qnnlab/internal/memory"
	"github.com/qnnlab/qnnlab/qnn/internal/dates"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
	"github.com/qnnlab/qnnlab/qnn/internal/order"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
)

// ColumnValues holds a copy of the cells of one column.
type ColumnValues struct {
	Column
	Numbers []float64 // if the column HasNumbers; NaN marks a missing cell
	Text    []string  // if its Kind is not NumericColumn; "" marks a missing cell
	Err     error     `json:"-"` // the error of GetColumn, such as an unknown name
}

// GetColumn returns the cells of the named column. For many columns, [Dataset.GetColumns] is faster.
func (d *Dataset) GetColumn(name string) ColumnValues {
	columns, err := d.GetColumns(name)
	if err != nil {
		return ColumnValues{Err: err}
	}
	return columns[0]
}

// GetColumns returns the cells of the named columns, or of every column if there are no names.
func (d *Dataset) GetColumns(columnNames ...string) ([]ColumnValues, error) {
	columns, err := d.findColumns(columnNames...)
	if err != nil {
		return nil, err
	}
	values := make([]ColumnValues, len(columns))
	par.ForEach(len(columns), func(j int) {
		c := columns[j]
		if c.Kind != NumericColumn {
			values[j].Text = d.collectText(c)
			c.HasNumbers = c.HasNumbers && names.AreNumbers(values[j].Text) // a number must not replace a spelling such as 01
		}
		if values[j].Column = c; c.HasNumbers {
			values[j].Numbers = d.collectNumbers(c)
		}
	})
	return values, nil
}

// CountRows returns the number of cells.
func (v ColumnValues) CountRows() int { return max(len(v.Numbers), len(v.Text)) }

// IsMissing reports whether the cell with index i is missing. The blank cells of a column of marks are not.
func (v ColumnValues) IsMissing(i int) bool {
	if v.Kind == NumericColumn {
		return math.IsNaN(v.Numbers[i])
	}
	return v.Text[i] == "" && !slices.Contains(v.Categories, "")
}

// ComputeQuantile returns the quantile of the numbers at probability p, as [Dataset.SummarizeBy] computes
// its quartiles. It is NaN if there are none, or if p is outside [0, 1].
func (v ColumnValues) ComputeQuantile(p float64) float64 {
	if !(p >= 0 && p <= 1) {
		return math.NaN()
	}
	return order.ComputeQuantiles(slices.DeleteFunc(slices.Clone(v.Numbers), math.IsNaN), p)[0]
}

// String lists the first cells.
func (v ColumnValues) String() string { return v.buildSummary().String() }

// HTML lists the first cells as an HTML table.
func (v ColumnValues) HTML() string { return v.buildSummary().HTML() }

func (v ColumnValues) buildSummary() Table {
	const maxRows = 10
	if v.Err != nil {
		return Table{Title: v.Err.Error()}
	}
	rowCount := v.CountRows()
	t := Table{Header: []string{v.Name}, Notes: []string{fmt.Sprintf("%s; %s.", names.FormatCount(rowCount, "row"), v.describeKind())}}
	for i := range min(rowCount, maxRows) {
		switch {
		case v.Kind == NumericColumn:
			t.Add(formatNumber(v.Numbers[i]))
		case v.IsMissing(i):
			t.Add(missingText)
		default:
			t.Add(truncateCell(v.Text[i]))
		}
	}
	return t
}

// getCategoryCode returns the index in c.Categories of the cell in row i, their count if
// its features are all 0, or MissingCode.
func (d *Dataset) getCategoryCode(c *Column, i int) int {
	row := d.X.RawRowView(i)
	for k, j := range c.Features {
		if math.IsNaN(row[j]) {
			return MissingCode
		} else if row[j] != 0 {
			return k
		}
	}
	return len(c.Features)
}

// getText returns the cell in row i as text, or "" if it is missing.
func (d *Dataset) getText(c *Column, i int) string {
	switch c.Kind {
	case NumericColumn:
		return names.FormatNumber(d.getNumber(c, i))
	case LabelColumn:
		if d.Classes == nil {
			return names.FormatNumber(float64(d.Y[i]))
		}
		return d.Classes[d.Y[i]]
	case CategoricalColumn:
		if code := d.getCategoryCode(c, i); code == len(c.Categories) {
			return otherCategory
		} else if code != MissingCode {
			return c.Categories[code]
		}
		return ""
	}
	return d.Aside[c.Name][i]
}

// getNumber returns the cell in row i as a number, or NaN if it is missing or is no numeral.
func (d *Dataset) getNumber(c *Column, i int) float64 {
	if c.Kind == NumericColumn {
		return d.X.RawRowView(i)[c.Features[0]]
	}
	return names.ParseNumeral(d.getText(c, i))
}

func (d *Dataset) isMissing(c *Column, i int) bool {
	if c.Features != nil {
		return math.IsNaN(d.X.RawRowView(i)[c.Features[0]])
	}
	return c.Kind != LabelColumn && d.Aside[c.Name][i] == ""
}

func (d *Dataset) collectNumbers(c Column) []float64 {
	numbers := memory.AllocateFloats(d.countRows())
	forEachRange(len(numbers), 1, func(start, end int) {
		if c.Kind != NumericColumn {
			for i := start; i < end; i++ {
				numbers[i] = d.getNumber(&c, i)
			}
			return
		}
		cells, stride := d.X.RawMatrix().Data[c.Features[0]:], d.X.RawMatrix().Stride
		for i := start; i < end; i++ {
			numbers[i] = cells[i*stride]
		}
	})
	return numbers
}

func (d *Dataset) collectText(c Column) []string {
	text := make([]string, d.countRows())
	forEachRange(len(text), 1, func(start, end int) {
		for i := start; i < end; i++ {
			text[i] = d.getText(&c, i)
		}
	})
	return text
}

func (d *Dataset) collectTimes(c Column) ([]time.Time, error) {
	times, err := dates.ParseColumn(d.collectText(c), c.DateLayout)
	if err != nil {
		return nil, fmt.Errorf("qnn: in column %.80q, %w; replace the column by AddColumn, with time.Parse on its text", c.Name, err)
	}
	return times, nil
}
