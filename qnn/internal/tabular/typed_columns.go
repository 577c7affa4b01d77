package tabular

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
)

// A TypedColumn holds a column of a source that names its columns and types its cells:
// Parquet, JSON or structs.
type TypedColumn struct {
	Name string
	Type ColumnType

	numbers []float64 // NaN where the cell is text or missing
	text    []string  // may be shorter than numbers
}

// CountRows returns the number of cells.
func (c *TypedColumn) CountRows() int { return len(c.numbers) }

// ReserveRows allocates the memory for rowCount cells.
func (c *TypedColumn) ReserveRows(rowCount int) {
	if c.numbers = slices.Grow(c.numbers, rowCount); c.Type != InferredType {
		c.text = slices.Grow(c.text, rowCount)
	}
}

// ClearRows removes the cells, and keeps their memory.
func (c *TypedColumn) ClearRows() { c.numbers, c.text = c.numbers[:0], c.text[:0] }

// AppendMissing appends missing cells until there are rowCount.
func (c *TypedColumn) AppendMissing(rowCount int) {
	for len(c.numbers) < rowCount {
		c.numbers = append(c.numbers, math.NaN())
	}
}

// AppendNumber appends v. NaN is missing, and an infinity is text, as in a CSV file.
func (c *TypedColumn) AppendNumber(v float64) {
	if math.IsInf(v, 0) {
		c.AppendText(strconv.FormatFloat(v, 'g', -1, 64))
	} else if math.IsNaN(v) {
		c.numbers = append(c.numbers, math.NaN()) // the payload of v could mark a string
	} else {
		c.numbers = append(c.numbers, v)
	}
}

// AppendInteger appends v, as text if a float64 may not hold it.
func (c *TypedColumn) AppendInteger[T int64 | uint64](v T) {
	if math.Abs(float64(v)) < 1<<53 {
		c.AppendNumber(float64(v))
	} else {
		c.AppendText(fmt.Sprint(v))
	}
}

// AppendText appends text, which is missing if it is empty.
func (c *TypedColumn) AppendText(text string) {
	c.text = append(append(c.text, make([]string, len(c.numbers)-len(c.text))...), text)
	c.numbers = append(c.numbers, math.NaN())
}

// JoinCells returns a text column whose cell k lists the next counts[k] cells of c, separated by commas.
func (c *TypedColumn) JoinCells(counts []int) *TypedColumn {
	joined, start := &TypedColumn{Name: c.Name, Type: TextType}, 0
	for _, count := range counts {
		elements := make([]string, count)
		for k := range elements {
			elements[k] = cmp.Or(c.getText(start+k), names.FormatNumber(c.numbers[start+k]))
		}
		joined.AppendText(strings.Join(elements, ", "))
		start += count
	}
	return joined
}

func (c *TypedColumn) getText(i int) string {
	if i < len(c.text) {
		return c.text[i]
	}
	return ""
}

// ReadColumns builds a dataset from columns of equal length. The line of a ParseError is the number of its row.
func ReadColumns(ctx context.Context, columns []*TypedColumn, o Options) (*qnn.Dataset, error) {
	const blockRows = 1 << 14
	if err := o.validateFields(); err != nil {
		return nil, err
	} else if len(columns) == 0 {
		return nil, ErrNoRows
	}
	header, rowCount := make([]string, len(columns)), columns[0].CountRows()
	for j, c := range columns {
		header[j] = c.Name
	}
	if err := CheckSize(rowCount, len(columns)); err != nil {
		return nil, err
	}
	t, err := newRawTable(header, len(header), 0, o)
	if err != nil {
		return nil, err
	}
	if o.Decimal != 0 {
		t.numberFormat = numberFormat{byte(o.Decimal), true}
	}
	for j := range t.columns {
		t.columns[j].declareType(columns[t.columns[j].fileIndex].Type)
	}
	if err := t.prepareStream(); err != nil {
		return nil, err
	}
	t.blocks, t.rowCount = make([]*rowBlock, (rowCount+blockRows-1)/blockRows), rowCount
	err = par.TryForEach(ctx, len(t.blocks), func(k int) error {
		start, end := k*blockRows, min((k+1)*blockRows, rowCount)
		t.blocks[k] = t.newBlock(end - start)
		for i := start; i < end; i++ {
			if err := t.blocks[k].appendTypedRow(columns, i); err != nil {
				return err
			}
		}
		t.blocks[k].cellCaches = [3]map[string]float64{}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return t.buildDataset(ctx)
}

func (b *rowBlock) appendTypedRow(columns []*TypedColumn, i int) (err error) {
	for j := range b.table.columns {
		c := &b.table.columns[j]
		source := columns[c.fileIndex]
		cell := source.numbers[i]
		if text := source.getText(i); text != "" {
			cell, err = b.encodeField(c, text)
		} else if c.keepsSpelling {
			cell, err = b.encodeField(c, b.table.numberFormat.formatNumber(cell))
		}
		if err != nil {
			return c.newParseError(i+1, err)
		}
		b.appendCell(cell)
	}
	b.lineNumbers = append(b.lineNumbers, int32(i+1))
	return nil
}
