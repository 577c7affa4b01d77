package qnn

import (
	"fmt"
	"math"
	"slices"
	"time"
	"unsafe"
)

// A Row gives the cells of one row by column name, to the func of [Dataset.FilterRows] or
// [Dataset.AddColumn]. An unknown name, or a cell of the wrong type, makes that call fail.
type Row struct {
	reader *rowReader
	index  int
}

// A rowReader holds the columns that a func reads, and its first error.
type rowReader struct {
	dataset *Dataset
	all     map[string]*columnReader
	cached  []*columnReader // the first few that were read
	err     error
}

// A columnReader holds a column and, if it is among the first to be read, a copy of its cells. X is row-major,
// so one parallel copy is faster than waiting for memory in each call of the user's func.
type columnReader struct {
	Column
	numbers []float64
	text    []string
	times   []time.Time
}

// mapRows returns the result of compute for each row. It calls it in order, until an access to a cell fails.
func (d *Dataset) mapRows[T any](compute func(Row) T) ([]T, error) {
	columns, err := d.findColumns()
	reader := &rowReader{dataset: d, all: make(map[string]*columnReader, len(columns)), err: err}
	for _, c := range columns {
		reader.all[c.Name] = &columnReader{Column: c}
	}
	results := make([]T, d.countRows())
	for i := 0; i < len(results) && reader.err == nil; i++ {
		results[i] = compute(Row{reader, i})
	}
	return results, reader.err
}

// findColumn returns nil for an unknown name.
func (r *rowReader) findColumn(name string) *columnReader {
	for _, c := range r.cached {
		if unsafe.StringData(c.Name) == unsafe.StringData(name) && len(c.Name) == len(name) { // a func passes the same string for each row
			return c
		}
	}
	return r.loadColumn(name)
}

func (r *rowReader) loadColumn(name string) *columnReader {
	const maxCached = 8
	c := r.all[name]
	if c == nil && r.err == nil {
		_, r.err = r.dataset.findColumn(name)
	} else if c != nil && len(r.cached) < maxCached && !slices.Contains(r.cached, c) {
		c.Name, r.cached = name, append(r.cached, c)
		switch c.Kind {
		case NumericColumn:
			c.numbers = r.dataset.collectNumbers(c.Column)
		case CategoricalColumn:
			c.text = r.dataset.collectText(c.Column)
		}
	}
	return c
}

// GetNumber returns the number in the named column, or NaN if the cell is missing.
// Every comparison with NaN but != is false.
func (r Row) GetNumber(column string) float64 {
	c := r.reader.findColumn(column)
	if c == nil {
		return math.NaN()
	} else if c.numbers != nil {
		return c.numbers[r.index]
	}
	v := r.reader.dataset.getNumber(&c.Column, r.index)
	if math.IsNaN(v) && r.GetText(column) != "" && r.reader.err == nil {
		r.reader.err = fmt.Errorf("qnn: GetNumber(%.80q): row %d has the text %.40q; use GetText", column, r.GetRowNumber(), r.GetText(column))
	}
	return v
}

// GetText returns the cell in the named column as text, or "" if it is missing.
func (r Row) GetText(column string) string {
	c := r.reader.findColumn(column)
	if c == nil {
		return ""
	} else if c.text != nil {
		return c.text[r.index]
	}
	return r.reader.dataset.getText(&c.Column, r.index)
}

// GetTime returns the date or time in the named column, or the zero time if the cell is
// missing. A time without a zone is in UTC. A column whose cells do not determine the order
// of day and month, such as 1/2/2024, is an error.
func (r Row) GetTime(column string) time.Time {
	c := r.reader.findColumn(column)
	if r.reader.err == nil && c.times == nil {
		c.times, r.reader.err = r.reader.dataset.collectTimes(c.Column)
	}
	if r.reader.err != nil {
		return time.Time{}
	}
	return c.times[r.index]
}

// IsMissing reports whether the cell in the named column is missing.
func (r Row) IsMissing(column string) bool {
	c := r.reader.findColumn(column)
	return c == nil || r.reader.dataset.isMissing(&c.Column, r.index)
}

// GetRowNumber returns the number of the row in its source, from 1.
func (r Row) GetRowNumber() int { return r.reader.dataset.getRowNumber(r.index) }

// GetIndex returns the index of the row in its dataset, from 0, as in a slice of predictions.
func (r Row) GetIndex() int { return r.index }
