package tabular

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/qnnlab/qnnlab/qnn/internal/names"
)

// A rowBlock holds consecutive rows of a rawTable in row-major order. A cell is a
// number, NaN for a missing value, or a NaN-boxed index into stringPool.
type rowBlock struct {
	table       *rawTable
	cells       []float64
	lineNumbers []int32
	stringPool  []string
	cellCaches  [3]map[string]float64 // field text to cell during parsing, by column.getCacheIndex

	emptyRowCount int
}

// stringTag is the NaN bit pattern that marks a string cell. The low 48 bits hold
// the index.
const stringTag = 0x7ffc << 48

func isStringCell(cell float64) bool { return math.Float64bits(cell)>>48 == stringTag>>48 }

func isMissingCell(cell float64) bool { return math.IsNaN(cell) && !isStringCell(cell) }

// formatCell returns cell as text, or "" if it is missing.
func (b *rowBlock) formatCell(cell float64) string {
	if isStringCell(cell) {
		return b.stringPool[math.Float64bits(cell)-stringTag]
	}
	return names.FormatNumber(cell)
}

func (t *rawTable) newBlock(rowCapacity int) *rowBlock {
	return &rowBlock{
		table:       t,
		cells:       make([]float64, 0, rowCapacity*len(t.columns)),
		lineNumbers: make([]int32, 0, rowCapacity),
		cellCaches:  [3]map[string]float64{{}, {}, {}},
	}
}

// appendBlock appends the completed block b to t, and checks the size limits. If t has a consumer, it
// keeps only the last rows, among which a summary row would be.
func (t *rawTable) appendBlock(b *rowBlock) (err error) {
	b.cellCaches = [3]map[string]float64{}
	t.rowCount, t.emptyRowCount = t.rowCount+len(b.lineNumbers), t.emptyRowCount+b.emptyRowCount
	switch {
	case !IsStreaming(t.options):
		err = CheckSize(t.rowCount, len(t.columns))
	case len(b.lineNumbers) == 0:
		return nil
	default:
		err = t.flushBlocks()
	}
	t.blocks = append(t.blocks, b)
	return err
}

// appendRecord appends r, which must have a field for every column of the file.
func (b *rowBlock) appendRecord(r Record) error {
	t := b.table
	for j := range t.columns {
		c := &t.columns[j]
		text := r.Fields[c.fileIndex]
		cell, ok := t.numberFormat.parseNumber(text)
		if !ok || c.keepsSpelling || mayBeCode(text, cell) {
			var err error
			if cell, err = b.encodeField(c, text); err != nil {
				return c.newParseError(r.Line, err)
			}
		}
		b.appendCell(cell)
	}
	b.lineNumbers = append(b.lineNumbers, int32(r.Line))
	return nil
}

// appendCell appends cell, or NaN if cell is a number in Options.Missing.
func (b *rowBlock) appendCell(cell float64) {
	if slices.Contains(b.table.missingNumbers, cell) {
		cell = math.NaN()
	}
	b.cells = append(b.cells, cell)
}

// maxCachedFields bounds a cache, which would otherwise grow with each row of an identifier.
const maxCachedFields = 2048

// getCacheIndex is equal for columns that encode a field alike.
func (c *column) getCacheIndex() int {
	if c.declaredType > numberType {
		return 2
	} else if c.keepsSpelling {
		return 1
	}
	return 0
}

// encodeField returns the cell for a field of column c. It is the slow path, for
// columns that keep their spelling and for fields that are not plain numbers.
func (b *rowBlock) encodeField(c *column, text string) (float64, error) {
	cache := b.cellCaches[c.getCacheIndex()]
	cell, ok := cache[text]
	if !ok {
		if !utf8.ValidString(text) {
			return 0, fmt.Errorf("%w: %.40q; %s", ErrNotUTF8, text, encodingRemedy)
		}
		text = strings.Clone(text)
		if cell = b.parseField(c, text); len(cache) < maxCachedFields {
			cache[text] = cell
		}
	}
	switch {
	case !isStringCell(cell):
	case c.declaredType == numberType && !names.IsNumeral(text):
		return 0, fmt.Errorf("%w: %.40q is not a number, but its @attribute line declares a numeric type", ErrInvalidValue, text)
	case c.nominalValues != nil && !c.nominalValues[names.NormalizeText(text)]:
		return 0, fmt.Errorf("%w: %.40q is not among the values that its @attribute line declares", ErrInvalidValue, text)
	}
	return cell, nil
}

func (b *rowBlock) parseField(c *column, text string) float64 {
	t, normalized := b.table, names.NormalizeText(text)
	number, isNumber := t.numberFormat.parseLocalized(normalized)
	isMarker := names.IsMissingMarker(normalized) && c.declaredType <= numberType && (!c.keepsSpelling || !names.IsCodeLikeMarker(text))
	switch {
	case normalized == "", isMarker, slices.Contains(t.options.Missing, normalized),
		isNumber && c.declaredType <= numberType && slices.Contains(t.missingNumbers, number):
		return math.NaN()
	case isNumber && !c.keepsSpelling && !hasCodePrefix(normalized) && !losesDigits(normalized, number):
		return number
	case t.escapesFormulas:
		text = unescapeFormula(text)
	}
	b.stringPool = append(b.stringPool, text)
	return math.Float64frombits(stringTag + uint64(len(b.stringPool)-1))
}
