package tabular

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/qnnlab/qnnlab/qnn/internal/names"
)

var (
	amountSymbolPattern = regexp.MustCompile(`^[-+(]?\p{Sc}? ?| ?[%\p{Sc}]?[-)]?$`)
	unitSuffixPattern   = regexp.MustCompile(` ?[\pL°/]{1,5}$`)
	nonValuePattern     = regexp.MustCompile(`^(?i:#.*|[^\pL\pN]+|[-+]?inf(inity)?)$`) // such as #DIV/0!, - or inf
	boundPattern        = regexp.MustCompile(`^([<>≤≥]=? ?\d+|\d+ ?\+)$`)
)

// inspectNumerals reports whether every cell of column j is a number or an amount in one
// unit, and whether they are codes, whose spelling a float64 would lose: integers of more digits than it
// holds, or with leading zeros in most cells or to one width. A cell such as 000 shows that the zeros
// only pad measurements. A percentage needs its sign in each cell but 0.
func (t *rawTable) inspectNumerals(j int) (unit string, areNumerals, areCodes bool) {
	c := &t.columns[j]
	if c.stringCount == 0 {
		return "", true, false
	}
	var paddedCount, width int
	hasOneWidth, hasBareNumber, hasZero := true, false, false
	_, hasWord := t.findCell(j, func(ref cellRef) bool {
		if !isStringCell(*ref.cell) {
			hasBareNumber = hasBareNumber || *ref.cell != 0
			if hasOneWidth {
				length := len(ref.String())
				hasOneWidth, width = width == 0 || width == length, length
			}
			return false
		}
		text := names.NormalizeText(ref.String())
		v, cellUnit, ok := t.numberFormat.parseAmount(text)
		if hasCodePrefix(text) {
			paddedCount, hasZero = paddedCount+1, hasZero || v == 0
		}
		hasOneWidth, width = hasOneWidth && (width == 0 || width == len(text)), len(text)
		areCodes, hasBareNumber = areCodes || losesDigits(text, v), hasBareNumber || cellUnit == "" && v != 0
		if unit == "" {
			unit = cellUnit
		}
		return !ok || cellUnit != "" && cellUnit != unit
	})
	areCodes = areCodes || paddedCount > 0 && !hasZero && (hasOneWidth || 2*paddedCount > c.numberCount+c.stringCount)
	return unit, !hasWord && (unit != "%" || !hasBareNumber), areCodes && c.declaredType != numberType && !c.isFeature
}

// convertNumerals replaces the strings of column j, which must all be numerals, by numbers.
func (t *rawTable) convertNumerals(j int) {
	if t.columns[j].stringCount == 0 {
		return
	}
	for ref := range t.iterateColumn(j) {
		if isStringCell(*ref.cell) {
			*ref.cell, _, _ = t.numberFormat.parseAmount(names.NormalizeText(ref.String()))
		}
	}
}

// holdsMeasurements reports whether a column that is not all numerals is mostly numbers or
// amounts, and so has an invalid cell, rather than being categories or codes.
func (values distinctValues) holdsMeasurements(isLabel bool) bool {
	wordCellCount := values.countCells(values.words)
	isMostlyText := 2*wordCellCount > values.cellCount && len(values.numerals) <= len(values.words)
	// A column of codes, such as ticket numbers, mixes integers with many distinct words.
	isCode := !isLabel && len(values.words) >= 10 && 10*wordCellCount >= values.cellCount && !values.hasNonInteger() && values.findExclusionReason(false) != ""
	return !isMostlyText && !isCode && !values.isOpenEndedCount() || hasMajority(values.words, values.isAmount)
}

// isOpenEndedCount reports whether the values are a few integers, and words that are bounds, such as
// 3+, or that recur, such as unknown.
func (values distinctValues) isOpenEndedCount() bool {
	const maxValues = 20
	if len(values.counts) > maxValues || len(values.words) == 0 || len(values.numerals) == 0 || values.hasNonInteger() {
		return false
	}
	span := values.numbers[values.numerals[len(values.numerals)-1]] - values.numbers[values.numerals[0]]
	return !slices.ContainsFunc(values.words, func(word string) bool {
		if boundPattern.MatchString(word) {
			return span >= maxValues && values.areMostlyDistinct()
		}
		return span >= maxValues || values.counts[word] < 2 || nonValuePattern.MatchString(word)
	})
}

// isAmount reports whether word is a number with a symbol or, in a column of many values, with the unit of its first word.
func (values distinctValues) isAmount(word string) bool {
	withoutUnit, hasUnit := strings.CutSuffix(word, unitSuffixPattern.FindString(values.words[0]))
	return isNumber(amountSymbolPattern.ReplaceAllString(word, "")) || hasUnit && (len(values.counts) > 10 || values.findExclusionReason(false) != "") && isNumber(withoutUnit)
}

// newInvalidValueError returns the error at the first cell of column j that is no number in the given unit.
func (t *rawTable) newInvalidValueError(j int, values distinctValues, unit string) error {
	var cellUnit string
	var isNumeral bool
	ref, _ := t.findCell(j, func(ref cellRef) bool {
		v := *ref.cell
		if cellUnit, isNumeral = "", true; isStringCell(v) {
			v, cellUnit, isNumeral = t.numberFormat.parseAmount(names.NormalizeText(ref.String()))
		}
		return !isNumeral || cellUnit != unit && (cellUnit != "" || unit == "%" && v != 0)
	})
	cause := "is not a finite number, but the column is numeric; correct it, list it in Options.Missing"
	switch text := names.NormalizeText(ref.String()); {
	case isNumeral:
		cause = fmt.Sprintf("is not in %s, but another cell of the column is; write them alike", unit)
	case isNumber(text):
		cause = "has a different decimal separator from the rest of the table; correct it, set Options.Decimal"
	case len(values.words) > 0 && values.isAmount(text):
		cause = "is not a plain number; write it without a unit or parentheses and with any minus sign first"
	}
	if !IsStreaming(t.options) { // where a model has fixed the type
		cause += ", or list the column in Options.Text or Drop"
	}
	return t.columns[j].newParseError(ref.line, fmt.Errorf("%w: %.40q %s", ErrInvalidValue, ref, cause))
}
