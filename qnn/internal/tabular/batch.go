package tabular

import (
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
)

// A Consumer receives the rows of a table in batches, so that memory does not grow with their number.
// It sets the type of each column, as inference would need all the rows.
type Consumer interface {
	// ChooseUses precedes the batches that have the given columns.
	ChooseUses(columnNames []string, hasHeader, isSparse bool) ([]ColumnUse, error)

	ConsumeBatch(*Batch) error
}

// A ColumnUse says how a Consumer reads a column. The zero ColumnUse gives only approximate text.
type ColumnUse struct{ AsNumber, AsCategory, AsText bool }

// AttachConsumer returns the options with which a reader passes its rows to c, and returns an empty dataset.
func AttachConsumer(c Consumer, o Options) Options {
	o.consumer, o.NoLabel, o.Label, o.LabelColumn = c, true, "", 0
	return o
}

// IsStreaming reports whether o is a result of AttachConsumer.
func IsStreaming(o Options) bool { return o.consumer != nil }

// prepareStream gives the columns the types that the consumer chooses, if there is one.
func (t *rawTable) prepareStream() (err error) {
	if !IsStreaming(t.options) {
		return nil
	}
	columnNames := make([]string, len(t.columns))
	for j, c := range t.columns {
		columnNames[j] = c.name
	}
	t.uses, err = t.options.consumer.ChooseUses(columnNames, t.hasHeader, t.isSparse)
	for j, use := range t.uses {
		c := &t.columns[j]
		if c.keepsSpelling = c.keepsSpelling || use.AsText || use.AsCategory; use.AsCategory {
			c.declaredType = categoryType
		}
	}
	return err
}

// flushBlocks passes the blocks of t to the consumer, and drops them.
func (t *rawTable) flushBlocks() error {
	for _, b := range t.blocks {
		batch, err := t.newBatch(b)
		if err == nil {
			err = t.options.consumer.ConsumeBatch(batch)
		}
		if err != nil {
			return err
		}
	}
	t.blocks = nil
	return nil
}

// finishStream is buildDataset for a table with a consumer.
func (t *rawTable) finishStream() (*qnn.Dataset, error) {
	if t.rowCount == 0 {
		return nil, ErrNoRows
	} else if err := t.checkSummaryRow(); err != nil {
		return nil, err
	}
	return new(qnn.Dataset), t.flushBlocks()
}

// A Batch holds consecutive rows. Its methods take a row index i and a column index j, and are safe for concurrent use.
type Batch struct {
	block   *rowBlock
	numbers []float64 // the cells of block, with those of the numeric columns parsed
}

func (t *rawTable) newBatch(b *rowBlock) (*Batch, error) {
	parsed, view := *b, *t
	parsed.cells, view.blocks, view.columns = slices.Clone(b.cells), []*rowBlock{&parsed}, slices.Clone(t.columns)
	for j, use := range t.uses {
		if !use.AsNumber {
			continue
		}
		for index := j; index < len(b.cells); index += len(t.columns) {
			if cell := b.cells[index]; isStringCell(cell) && names.IsMissingMarker(names.NormalizeText(b.formatCell(cell))) {
				parsed.cells[index] = math.NaN()
			} else if isStringCell(cell) {
				view.columns[j].stringCount++
			}
		}
		if unit, areNumerals, _ := view.inspectNumerals(j); !areNumerals {
			return nil, view.newInvalidValueError(j, distinctValues{}, unit)
		}
		view.convertNumerals(j)
	}
	return &Batch{b, parsed.cells}, nil
}

// CountRows returns the number of rows.
func (b *Batch) CountRows() int { return len(b.block.lineNumbers) }

// GetNumber returns a cell of a column that is used as a number, or NaN if it is missing.
func (b *Batch) GetNumber(i, j int) float64 { return b.numbers[i*len(b.block.table.columns)+j] }

// GetText returns a cell as it is written, or "" if it is missing.
func (b *Batch) GetText(i, j int) string {
	return names.TrimSingleQuotes(b.block.formatCell(b.block.cells[i*len(b.block.table.columns)+j]))
}

// WrapError returns err with the position of a cell.
func (b *Batch) WrapError(i, j int, err error) error {
	return b.block.table.columns[j].newParseError(int(b.block.lineNumbers[i]), err)
}

// MayIdentifyRows reports whether column j has the name of an identifier, or holds text or distinct integers.
func (b *Batch) MayIdentifyRows(j int) bool {
	isSeen, areDistinctIntegers := map[string]bool{}, true
	for i := range b.CountRows() {
		text := b.GetText(i, j)
		if isString(text) || hasCodePrefix(text) {
			return true
		}
		areDistinctIntegers, isSeen[text] = areDistinctIntegers && !isSeen[text] && isInteger(names.ParseNumeral(text)), true
	}
	return areDistinctIntegers || b.block.table.columns[j].hasIdentifierName()
}
