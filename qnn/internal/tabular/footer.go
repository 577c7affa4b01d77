package tabular

import (
	"slices"
	"strings"

	"github.com/qnnlab/qnnlab/qnn/internal/dates"
)

// A rowShape describes the data rows of a table.
type rowShape struct {
	fieldCount  int // the most frequent number of fields, or 0 if rows may omit some
	filledCount int // the highest number of fields that are not empty
}

func measureRows(rows []Record) rowShape {
	shape := rowShape{fieldCount: findModalFieldCount(rows)}
	for _, r := range rows {
		shape.filledCount = max(shape.filledCount, countFilledFields(r.Fields))
	}
	return shape
}

func countFilledFields(fields []string) int { return len(removeEmptyFields(slices.Clone(fields))) }

// isNote reports whether fields are one text, or start with a caption such as "Source:" and are too few or too many for a data row.
func (shape rowShape) isNote(fields []string) bool {
	filled := removeEmptyFields(slices.Clone(fields))
	if !isString(filled[0]) || dates.IsDateOrTime(filled[0]) || shape.filledCount < 2 {
		return false
	}
	hasCaption, hasOtherCount := strings.Contains(filled[0]+" ", ": "), shape.fieldCount > 1 && len(fields) != shape.fieldCount
	isSentence := len(strings.Fields(strings.Join(filled, " "))) > 2*len(filled) || len(filled) > shape.filledCount && hasMajority(filled, isString)
	return len(filled) == 1 || hasCaption && 2*len(filled) <= shape.filledCount || hasOtherCount && (hasCaption || isSentence)
}

// maxFooterRows is the number of rows above which sparse rows at the end are data.
const maxFooterRows = 20

// findFooter returns the index of the first of the notes that follow the table and either a
// blank row or a caption such as "Source: survey", or len(rows) if there are none. Each of rows must span one line.
func findFooter(rows []Record, shape rowShape) int {
	start := len(rows)
	for i := len(rows) - 1; i > 0 && shape.isNote(rows[i].Fields); i-- {
		if len(rows)-i > maxFooterRows {
			return len(rows)
		} else if fields := rows[i].Fields; rows[i].Line > rows[i-1].Line+1 || countUsedFields(fields) == 1 && strings.Contains(fields[0], ": ") {
			start = i
		}
	}
	return start
}

// findFooter returns the first note of the footer in tail, and the length of the text before it.
func (sep delimiter) findFooter(tail chunk, shape rowShape) (first Record, length int) {
	var rows []Record
	var offsets []int
	for rest, lineNumber := tail.text, tail.firstLine; rest != ""; lineNumber++ {
		offset := len(tail.text) - len(rest)
		var line string
		line, rest = cutLine(rest)
		fields, _, err := sep.splitRecord(nil, strings.Clone(line))
		if err != nil {
			fields = []string{strings.Clone(line)}
		}
		if strings.Count(line, `"`)%2 == 1 { // it is part of a record that spans lines
			fields = []string{"0"}
		}
		if countUsedFields(fields) > 0 {
			rows, offsets = append(rows, Record{lineNumber, fields}), append(offsets, offset)
		}
	}
	if i := findFooter(rows, shape); i < len(rows) {
		return rows[i], offsets[i]
	}
	return Record{}, len(tail.text)
}

// addFooterNote adds a note on the footer that starts with first, unless that is the zero Record.
func (t *rawTable) addFooterNote(first Record) {
	if first.Line > 0 {
		t.addNote("Skipped the text from line %d on, which begins %.40q.", first.Line, first.Fields[findFirstNonEmpty(first.Fields)])
	}
}
