package tabular

import (
	"fmt"
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/qnn/internal/names"
)

// maxTitleRows is the number of rows that are searched for a header.
const maxTitleRows = 50

// A layout describes the position and the header of the table within a file.
type layout struct {
	columnCount       int
	leadingEmptyCount int      // number of empty columns on the left
	header            []string // nil if there is none
	dataStart         int      // index of the first data row in the sample
	notes             []string
}

// detectLayout finds the title rows and the header in a sample of rows.
// commentFields are the fields of the last comment line above the rows, if any.
// They become the header if the rows have none.
func detectLayout(rows []Record, commentFields []string, o Options) (layout, error) {
	if len(rows) == 0 {
		return layout{}, ErrNoRows
	}
	l := layout{leadingEmptyCount: math.MaxInt}
	modalFieldCount := findModalFieldCount(rows)
	for _, r := range rows {
		if len(r.Fields) == modalFieldCount {
			l.columnCount, l.leadingEmptyCount = max(l.columnCount, countUsedFields(r.Fields)), min(l.leadingEmptyCount, findFirstNonEmpty(r.Fields))
		}
	}
	firstRow, hasHeader, err := l.findFirstRow(rows, o)
	if err != nil {
		return l, err
	}
	if l.dataStart = firstRow; firstRow > 0 {
		l.notes = append(l.notes, fmt.Sprintf("Skipped the text above line %d, which begins %.40q.", rows[firstRow].Line, rows[0].Fields[findFirstNonEmpty(rows[0].Fields)]))
	}
	hasCommentHeader := !o.NoHeader && len(commentFields) == l.columnCount && !slices.ContainsFunc(commentFields, isNumber)
	if o.Header && hasCommentHeader { // the option is met either way
		hasHeader, _ = detectHeader(rows[firstRow:], Options{Label: o.Label})
	}
	switch {
	case hasHeader:
		l.header = rows[firstRow].Fields
		if l.dataStart++; l.dataStart == len(rows) {
			return l, fmt.Errorf("%w below the header", ErrNoRows)
		}
		if len(l.header) == l.columnCount-1 && len(l.header) > 1 && lacksFirstName(rows[l.dataStart:]) {
			l.header = slices.Insert(l.header, 0, "") // R omits the header field of the row names
		}
		if len(l.header) < l.columnCount {
			return l, newLineError(rows[firstRow].Line, "%w: the header has %d, but the data rows have %d", ErrFieldCount, len(l.header), l.columnCount)
		}
		if !o.Header && isSecondHeader(rows[l.dataStart:]) {
			return l, newLineError(rows[l.dataStart].Line, "%w: the row looks like a second header, as none of its values recurs; "+
				"delete it, skip the first with Options.SkipLines, or set Options.Header if it is data", ErrAmbiguous)
		}
		l.columnCount = max(l.columnCount, countUsedFields(l.header))
		l.header = l.header[:l.columnCount]
	case hasCommentHeader:
		l.header = commentFields
		l.notes = append(l.notes, "The column names come from the comment above the rows.")
	default:
		l.notes = append(l.notes, "There is no header, so the columns are numbered.")
	}
	return l, nil
}

func isNonEmpty(field string) bool { return field != "" }

func findFirstNonEmpty(fields []string) int { return slices.IndexFunc(fields, isNonEmpty) }

// isString reports whether field is neither a number nor a default missing marker.
func isString(field string) bool { return !names.IsMissingMarker(field) && !isNumber(field) }

// findFirstRow returns the index of the first row after any titles, and whether
// that row is a header.
func (l layout) findFirstRow(rows []Record, o Options) (firstRow int, hasHeader bool, err error) {
	// The rows above a header without empty fields are titles.
	completeRowIndex := slices.IndexFunc(rows[:min(len(rows), maxTitleRows)], func(r Record) bool {
		return countUsedFields(r.Fields) == l.columnCount && !slices.Contains(r.Fields[l.leadingEmptyCount+1:l.columnCount], "")
	})
	if completeRowIndex > 0 && !o.NoHeader {
		if hasHeader, err := detectHeader(rows[completeRowIndex:], Options{Label: o.Label}); hasHeader && err == nil {
			return completeRowIndex, true, nil
		}
	}
	for firstRow < len(rows)-1 && l.isTitle(rows[firstRow:]) {
		firstRow++
	}
	hasHeader, err = detectHeader(rows[firstRow:], o)
	return firstRow, hasHeader, err
}

// isTitle reports whether rows[0] is a title: a single string that is not a data
// row.
func (l layout) isTitle(rows []Record) bool {
	fields := rows[0].Fields
	j := findFirstNonEmpty(fields)
	if l.columnCount < 2 || countUsedFields(fields) != j+1 || j > l.leadingEmptyCount || !isString(fields[j]) {
		return false
	}
	if len(fields) == 1 && l.columnCount == 2 && rows[1].Line == rows[0].Line+1 {
		return false // it may be the header of a single column with decimal commas
	}
	profile := profileColumn(rows, j)
	return profile.isNumeric && l.columnCount-l.leadingEmptyCount > 1 || len(fields) == 1 && l.columnCount > 2 && !profile.isFirstRepeated
}

// createRawTable returns an empty rawTable with the columns of l.
func (l layout) createRawTable(o Options) (*rawTable, error) {
	t, err := newRawTable(l.header, l.columnCount, l.leadingEmptyCount, o)
	if err != nil {
		return nil, err
	}
	t.notes = slices.Concat(l.notes, t.notes)
	return t, t.prepareStream()
}

// appendDataRecord appends r to b, unless r is a comment, an end marker or a
// repeated header.
func (l layout) appendDataRecord(b *rowBlock, r Record) error {
	if len(r.Fields) < l.columnCount || countUsedFields(r.Fields) > l.columnCount {
		if isComment(r.Fields[0]) || r.Fields[0] == "```" || r.Fields[0] == "\x1a" { // Markdown code fence, DOS end-of-file marker
			return nil
		}
		return newFieldCountError(r, l.columnCount)
	}
	if slices.Equal(r.Fields[:l.columnCount], l.header) && slices.ContainsFunc(l.header, isString) {
		return nil // concatenated files repeat their header
	}
	return b.appendRecord(r)
}

func newFieldCountError(r Record, columnCount int) error {
	if len(r.Fields) == 1 {
		return newLineError(r.Line, "%w: the row has 1 field, %.40q, expected %d", ErrFieldCount, r.Fields[0], columnCount)
	}
	return newLineError(r.Line, "%w: the row has %d fields, expected %d", ErrFieldCount, len(r.Fields), columnCount)
}
