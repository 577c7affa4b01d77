//go:build !qnn_noparquet

package table

import (
	"fmt"
	"io"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/qnnlab/qnnlab/qnn/internal/tabular"
)

// A leafReader reads the values of one column of a Parquet file, some rows at a time.
type leafReader struct {
	leaf    *parquet.Column
	pages   parquet.Pages
	page    parquet.Page
	reader  parquet.ValueReader // of page; nil once that has no more values
	buffer  []parquet.Value
	pending []parquet.Value // the part of buffer that is not consumed
}

// peekValue returns the next value without consuming it, or nil at the end of the column.
func (r *leafReader) peekValue() (*parquet.Value, error) {
	for len(r.pending) == 0 {
		if r.reader == nil {
			if r.pages == nil {
				r.pages, r.buffer = r.leaf.Pages(), make([]parquet.Value, 1024)
			}
			if r.page != nil {
				parquet.Release(r.page)
			}
			var err error
			if r.page, err = r.pages.ReadPage(); err == io.EOF {
				return nil, nil
			} else if err != nil {
				return nil, err
			} else if err := tabular.CheckSize(int(r.page.NumValues()), 1); err != nil {
				return nil, err
			}
			r.reader = r.page.Values()
		}
		count, err := r.reader.ReadValues(r.buffer)
		if r.pending = r.buffer[:count]; err == io.EOF {
			r.reader = nil
		} else if err != nil {
			return nil, err
		}
	}
	return &r.pending[0], nil
}

// readRows reads the next rowCount rows, after which the column must end if isLast is true.
// The elements of a list become one text, separated by commas.
func (r *leafReader) readRows(rowCount int, isLast bool) (*tabular.TypedColumn, error) {
	c := &tabular.TypedColumn{Name: strings.ReplaceAll(strings.Join(r.leaf.Path(), "."), ".list.element", "")}
	appendValue, isList := newValueAppender(r.leaf.Type(), c), r.leaf.MaxRepetitionLevel() > 0
	c.ReserveRows(rowCount)
	var elementCounts []int
	startedCount := 0
	v, err := r.peekValue()
	for ; v != nil && (v.RepetitionLevel() > 0 || startedCount < rowCount); v, err = r.peekValue() {
		if v.RepetitionLevel() == 0 {
			if startedCount++; isList {
				elementCounts = append(elementCounts, 0)
			}
		} else if err := tabular.CheckSize(c.CountRows(), 1); err != nil {
			return nil, err
		}
		if isList {
			elementCounts[len(elementCounts)-1]++
		}
		if v.IsNull() {
			c.AppendMissing(c.CountRows() + 1)
		} else {
			appendValue(*v)
		}
		r.pending = r.pending[1:]
	}
	if err != nil {
		return nil, err
	} else if isList {
		c = c.JoinCells(elementCounts)
	}
	if c.CountRows() != rowCount || isLast && v != nil {
		return nil, fmt.Errorf("column %.60q does not have the row count that the file declares", c.Name)
	}
	return c, nil
}

// closePages releases the buffers of r.
func (r *leafReader) closePages() {
	if r.pages != nil {
		_ = r.pages.Close() // read-only
	}
}
