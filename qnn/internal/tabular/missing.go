package tabular

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/qnnlab/qnnlab/qnn/internal/names"
)

// resolveCodeLikeMarkers makes the markers such as NA in column j missing, unless they are its only ones
// and most of its other values have their form, as EU and AS have that of NA.
func (t *rawTable) resolveCodeLikeMarkers(j int) {
	const missingNote = "In %.40s, %s is missing. Options.Text makes it a category."
	first, ok := t.findCell(j, func(ref cellRef) bool { return isStringCell(*ref.cell) && names.IsCodeLikeMarker(ref.String()) })
	if !ok {
		return
	}
	marker, values := first.String(), t.collectDistinctValues(j, maxCategories)
	others := slices.DeleteFunc(slices.Concat(values.words, values.numerals), func(text string) bool { return text == marker })
	hasOtherMarker := slices.ContainsFunc(others, names.IsCodeLikeMarker)
	for ref := range t.iterateColumn(j) {
		hasOtherMarker = hasOtherMarker || isMissingCell(*ref.cell)
	}
	isQuoted := func(text string) bool { return strings.Contains(t.head, `"`+text+`"`) }
	switch isAmongCodes := len(others) > 1 && hasMajority(others, func(text string) bool { return getForm(text) == getForm(marker) }); {
	case len(others) > 0 && isQuoted(others[0]) && isQuoted(others[len(others)-1]) && !isQuoted(marker): // R quotes all text, and no missing value
	case isAmongCodes && !hasOtherMarker:
		t.addNote("In %.40s, %s is a code of the same form as the others. Options.Missing makes it missing.", t.columns[j].name, marker)
		return
	case isAmongCodes:
		t.addNote(missingNote, t.columns[j].name, marker)
	case !hasOtherMarker:
		if t.columns[j].missingMarker = marker; hasMajority(others, func(text string) bool { return len(text) > 1 && strings.Trim(getForm(text), "A") == "" }) {
			t.addNote(missingNote, t.columns[j].name, marker)
		}
	}
	for ref := range t.iterateColumn(j) {
		if isStringCell(*ref.cell) && names.IsCodeLikeMarker(ref.String()) {
			*ref.cell = math.NaN()
		}
	}
}

// getForm returns text with each letter replaced by A or a.
func getForm(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsUpper(r) {
			return 'A'
		} else if unicode.IsLower(r) {
			return 'a'
		}
		return r
	}, text)
}

// removeUnlabeledRows returns the numbers of the rows that remain, or nil if all do.
func (t *rawTable) removeUnlabeledRows() (rowNumbers []int) {
	columnCount, originalRowCount := len(t.columns), 0
	for _, b := range t.blocks {
		keptCount := 0
		for i, line := range b.lineNumbers {
			if row := b.cells[i*columnCount:][:columnCount]; !isMissingCell(row[t.labelIndex]) {
				copy(b.cells[keptCount*columnCount:], row)
				b.lineNumbers[keptCount], rowNumbers = line, append(rowNumbers, originalRowCount+i+1)
				keptCount++
			}
		}
		originalRowCount += len(b.lineNumbers)
		b.cells, b.lineNumbers = b.cells[:keptCount*columnCount], b.lineNumbers[:keptCount]
	}
	if t.rowCount = len(rowNumbers); t.rowCount == originalRowCount {
		return nil
	}
	t.addNote("Rows left out for lack of a label: %d.", originalRowCount-t.rowCount)
	return rowNumbers
}
