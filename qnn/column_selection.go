package qnn

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/qnnlab/qnnlab/qnn/internal/dates"
	"github.com/qnnlab/qnnlab/qnn/internal/labels"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
)

// SelectColumns returns a copy with only the named columns, in that order. The label and
// the identifiers are columns too, so name those to keep.
func (d *Dataset) SelectColumns(columnNames ...string) *Dataset {
	columns, err := d.findColumns(columnNames...)
	if err != nil {
		return newFailedDataset(err)
	} else if len(columnNames) == 0 {
		columns = nil
	}
	return d.assembleColumns(wrapColumns(columns))
}

// DropColumns returns a copy without the named columns.
func (d *Dataset) DropColumns(columnNames ...string) *Dataset {
	if _, err := d.findColumns(columnNames...); err != nil {
		return newFailedDataset(err)
	}
	isDropped := map[string]bool{}
	for _, name := range columnNames {
		isDropped[name] = true
	}
	return d.assembleColumns(wrapColumns(slices.DeleteFunc(d.Columns(), func(c Column) bool { return isDropped[c.Name] })))
}

// A Cell is a type that a derived column can have.
type Cell interface {
	float64 | int | bool | string | time.Time
}

// AddColumn returns a copy with a column that holds compute's result for each row. The column
// is last, or replaces the one with the same name. A replaced label stays the label,
// and an identifier that is replaced by text stays an identifier.
//
// A float64, an int or a bool (as 0 or 1) gives a numeric column, and a time a date column.
// A string gives a categorical column or, if its values are mostly distinct, an identifier, as in a file.
// NaN, "" and the zero time are missing cells.
func (d *Dataset) AddColumn[T Cell](name string, compute func(Row) T) *Dataset {
	if compute == nil || name == "" {
		return newFailedDataset(fmt.Errorf("qnn: AddColumn(%q) needs a name that is not empty and a func that is not nil", name))
	}
	cells, err := d.mapRows(compute)
	if err != nil {
		return newFailedDataset(err)
	}
	header := ColumnHeader{Name: name}
	switch cells := any(cells).(type) {
	case []float64:
		return d.setColumn(newNumericColumn(header, cells))
	case []int:
		if i := slices.IndexFunc(cells, func(v int) bool { return math.Abs(float64(v)) >= 1<<53 }); i >= 0 {
			return newFailedDataset(fmt.Errorf("qnn: AddColumn(%.80q): row %d has %d, which is the conversion of a missing cell or too large for a feature; return a float64 or a string",
				name, d.getRowNumber(i), cells[i]))
		}
		return d.setColumn(newNumericColumn(header, convertCells(cells, func(v int) float64 { return float64(v) })))
	case []bool:
		return d.setColumn(newNumericColumn(header, convertCells(cells, func(isTrue bool) float64 { return float64(toInteger(isTrue)) })))
	case []string:
		if c, _ := d.findColumn(name); c.Kind == IdentifierColumn {
			return d.setColumn(newAsideColumn(header, cells))
		}
		return d.setColumn(newTextColumn(header, cells))
	}
	return d.setColumn(newAsideColumn(ColumnHeader{Name: name, HasDates: true}, convertCells(any(cells).([]time.Time), func(t time.Time) string {
		if t.IsZero() {
			return ""
		}
		return dates.FormatTime(t)
	})))
}

func convertCells[T, U any](cells []T, convert func(T) U) []U {
	converted := make([]U, len(cells))
	for i, cell := range cells {
		converted[i] = convert(cell)
	}
	return converted
}

// setColumn returns a copy of d in which added is last, or replaces the column with its name.
func (d *Dataset) setColumn(added columnSource) *Dataset {
	columns := wrapColumns(d.Columns())
	j := slices.IndexFunc(columns, func(c columnSource) bool { return c.Name == added.Name })
	if j < 0 {
		return d.assembleColumns(append(columns, added))
	}
	isLabel := columns[j].Kind == LabelColumn
	if columns[j] = added; isLabel {
		return d.assembleColumns(columns).ChooseLabel(added.Name)
	}
	return d.assembleColumns(columns)
}

// RenameColumn returns a copy in which a column has another name.
func (d *Dataset) RenameColumn(name, newName string) *Dataset {
	c, err := d.findColumn(name)
	if err != nil {
		return newFailedDataset(err)
	}
	columns := wrapColumns(d.Columns())
	j := slices.IndexFunc(columns, func(other columnSource) bool { return other.Name == name })
	if columns[j].Name = ""; newName == "" || slices.ContainsFunc(columns, func(other columnSource) bool { return other.Name == newName }) {
		return newFailedDataset(fmt.Errorf("qnn: RenameColumn(%.80q, %.80q) needs a new name that is not empty and that no other column has", name, newName))
	}
	switch columns[j].Name = newName; c.Kind {
	case LabelColumn:
		columns[j].Categories, columns[j].codes = d.encodeColumn(c)
	case IdentifierColumn, DateColumn:
		columns[j].text = d.collectText(c)
	}
	return d.assembleColumns(columns)
}

// AddRowNumbers returns a copy whose first column is an identifier with each row's number
// in its source, so that a written file can be joined back to that source.
func (d *Dataset) AddRowNumbers(name string) *Dataset {
	columns, err := d.findColumns()
	if err != nil {
		return newFailedDataset(err)
	} else if name == "" || slices.Contains(getColumnNames(columns), name) {
		return newFailedDataset(fmt.Errorf("qnn: AddRowNumbers(%.80q) needs a name that is not empty and that no column has", name))
	}
	cells := convertCells(generateIndexes(d.countRows()), func(i int) string { return strconv.Itoa(d.getRowNumber(i)) })
	return d.assembleColumns(slices.Insert(wrapColumns(columns), 0, newAsideColumn(ColumnHeader{Name: name, HasNumbers: true}, cells)))
}

// ChooseLabel returns a copy whose label is the named column, or that has none if name is
// empty. Its classes are the values that occur. The former label becomes a feature. A column with a missing cell, or with
// measurements, is an error.
func (d *Dataset) ChooseLabel(name string) *Dataset {
	all, err := d.findColumns()
	if err == nil && name != "" {
		_, err = d.findColumn(name)
	}
	if err != nil {
		return newFailedDataset(err)
	}
	columns := wrapColumns(all)
	for j, c := range all {
		switch {
		case c.Name == name && name != "":
			if columns[j], err = d.convertToLabel(c); err != nil {
				return newFailedDataset(err)
			}
		case c.Kind != LabelColumn:
		case c.HasNumbers:
			columns[j] = newNumericColumn(c.ColumnHeader, d.collectNumbers(c))
		case c.HasDates:
			columns[j] = newAsideColumn(c.ColumnHeader, d.collectText(c))
		default:
			columns[j] = newTextColumn(c.ColumnHeader, d.collectText(c))
		}
	}
	return d.assembleColumns(columns)
}

func (d *Dataset) convertToLabel(c Column) (columnSource, error) {
	classes, codes, counts := d.encodeUsedValues(c)
	var err error
	if objection := labels.FindObjection(classes, counts, c.HasNumbers); objection != "" && c.Kind != LabelColumn {
		err = errors.New(objection + ", not classes; derive classes from it with AddColumn")
	} else if len(classes) > labels.MaxClasses {
		err = fmt.Errorf("has more than %d classes", labels.MaxClasses)
	} else if i := slices.Index(codes, MissingCode); i >= 0 {
		err = fmt.Errorf("is missing in row %d; call DropIncomplete(%.80q) first", d.getRowNumber(i), c.Name)
	}
	if err != nil {
		return columnSource{}, fmt.Errorf("qnn: the label, %.80q, %w", c.Name, err)
	}
	return columnSource{ColumnHeader: c.ColumnHeader, Kind: LabelColumn, Categories: convertCells(classes, names.FormatCategory), codes: codes}, nil
}
