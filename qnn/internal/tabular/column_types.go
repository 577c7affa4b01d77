package tabular

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/dates"
	"github.com/qnnlab/qnnlab/qnn/internal/labels"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
)

var (
	// idNamePattern matches the name of an identifier, such as id, customer_id, CustomerID or id_cliente.
	idNamePattern = regexp.MustCompile(`(?i:(^|[ _.-])(uu|gu)?id$|^id[ _.-]|^unnamed: 0$|^__index_level_0__$)|[\p{Ll}\p{Han}\p{Katakana}]I[Dd]$`)

	// serialNamePattern matches a name that is an identifier's if the values are all distinct.
	serialNamePattern = regexp.MustCompile(`(?i)(^|[ _.-])(no|nr|number|key|#)\.?$|^(index|idx|row|rownames)$`)

	summaryLabelPattern = regexp.MustCompile(`^(?i)((.+ |sub)?totals?|sum(me)?|gesamt|totale|合[計计]|总计|総計|all|average|mean|median):?$`)
)

// An inference is the type of a column that is not the label.
type inference struct {
	qnn.ColumnHeader
	kind            qnn.ColumnKind
	values          distinctValues // of a categorical column
	exclusionReason string         // of an identifier or date column
}

// inferColumnType classifies column j. It replaces the cells of a numeric column by numbers.
func (t *rawTable) inferColumnType(j int) (inference, error) {
	c := &t.columns[j]
	result := inference{Name: c.name, kind: qnn.IdentifierColumn}
	unit, areNumerals, areCodes := t.inspectNumerals(j)
	isInferred := c.declaredType <= numberType
	switch {
	case c.numberCount+c.stringCount == 0:
		result.exclusionReason = "empty"
		return result, nil
	case c.isFeature && !areNumerals:
		return result, t.newInvalidValueError(j, distinctValues{}, unit)
	case c.declaredType == DateType, c.declaredType == InferredType && !c.isFeature && t.holdsCompactDates(j):
		result.HasDates, result.DateLayout, result.exclusionReason = true, c.dateLayout, "dates or times"
		return result, nil
	case c.isFeature, isInferred && areNumerals && !areCodes && !t.mayHoldIdentifiers(j) && !t.holdsOnesAndBlanks(j):
		return t.inferNumericColumn(j, unit), nil
	}
	values := t.collectDistinctValues(j, maxCategories)
	isNamedID := idNamePattern.MatchString(c.name)
	isSerial := values.areAllDistinct() && (c.mayHoldRowNames() || serialNamePattern.MatchString(c.name)) && !values.hasNonInteger()
	result.HasNumbers = isInferred && areNumerals && !areCodes && unit == ""
	switch {
	case c.declaredType == categoryType && len(values.counts) > maxCategories:
		return result, fmt.Errorf("%w: column %d (%.60s) has more than %d categories; list it in Options.Drop", ErrLimitExceeded, c.fileIndex+1, c.name, maxCategories)
	case c.declaredType == categoryType:
	case hasMajority(values.words, dates.IsDateOrTime) && len(values.words) > len(values.numerals):
		result.HasDates, result.exclusionReason = true, "dates or times"
	case isSerial && c.mayHoldRowNames():
		result.exclusionReason = "row names"
	case isSerial, result.HasNumbers && t.isFirstCounter(j):
		result.exclusionReason = "like an identifier: a number for each row"
	case isInferred && areNumerals && !areCodes && (!isNamedID || values.hasNonInteger()) && !t.holdsOnesAndBlanks(j):
		return t.inferNumericColumn(j, unit), nil
	case isInferred && !areNumerals && (!isNamedID || values.hasNonInteger()) && values.holdsMeasurements(false):
		return result, t.newInvalidValueError(j, values, unit)
	default:
		result.exclusionReason = values.findExclusionReason(isNamedID || areCodes)
	}
	if result.exclusionReason == "" {
		result.kind, result.values = qnn.CategoricalColumn, values
	}
	return result, nil
}

func (t *rawTable) inferNumericColumn(j int, unit string) inference {
	c := &t.columns[j]
	if t.convertNumerals(j); !c.isFeature && t.isRowCounter(j) {
		t.addNote("%.40s only counts the rows. If it is no measurement, drop it.", c.name)
	}
	return inference{Name: c.name, Unit: unit, HasNumbers: true, kind: qnn.NumericColumn}
}

// mayHoldRowNames reports whether c is first and has no header field, as pandas and R write their row names.
func (c *column) mayHoldRowNames() bool { return c.isUnnamed && c.fileIndex == 0 }

func (c *column) hasIdentifierName() bool {
	return idNamePattern.MatchString(c.name) || serialNamePattern.MatchString(c.name)
}

// mayHoldIdentifiers reports whether the name or the position of column j suggests that its numbers are no measurements.
func (t *rawTable) mayHoldIdentifiers(j int) bool {
	return t.columns[j].mayHoldRowNames() || t.columns[j].hasIdentifierName() || t.isFirstCounter(j)
}

// isRowCounter reports whether column j has at least 10 rows, and increases by 1 in each.
func (t *rawTable) isRowCounter(j int) bool {
	previous := math.Inf(-1)
	for ref := range t.iterateColumn(j) {
		if *ref.cell != previous+1 && !math.IsInf(previous, -1) {
			return false
		}
		previous = *ref.cell
	}
	return t.rowCount >= 10
}

// isFirstCounter reports whether column j is the first of at least three named columns, and numbers
// the rows, from 0 or 1 or under a name such as userid.
func (t *rawTable) isFirstCounter(j int) bool {
	if j > 0 || !t.hasHeader || len(t.columns) < 3 || !t.isRowCounter(j) {
		return false
	}
	first, _ := t.findCell(j, func(cellRef) bool { return true })
	return *first.cell == 0 || *first.cell == 1 || strings.HasSuffix(strings.ToLower(t.columns[j].name), "id")
}

// holdsOnesAndBlanks reports whether column j marks some rows with 1, and is blank in the others.
func (t *rawTable) holdsOnesAndBlanks(j int) bool {
	markCount := t.columns[j].numberCount + t.columns[j].stringCount
	_, hasOther := t.findCell(j, func(ref cellRef) bool { return *ref.cell != 1 && ref.String() != "1" })
	return !hasOther && markCount > 1 && markCount < t.rowCount && t.columns[j].declaredType != numberType
}

// holdsCompactDates reports whether column j has several cells, each a date from 1900 to 2099 such as 20240131.
func (t *rawTable) holdsCompactDates(j int) bool {
	_, hasOther := t.findCell(j, func(ref cellRef) bool {
		date, err := time.Parse("20060102", ref.String())
		return err != nil || date.Year() < 1900 || date.Year() > 2099
	})
	return !hasOther && t.columns[j].numberCount+t.columns[j].stringCount > 1
}

// findExclusionReason returns the reason that a column of text is an identifier, or "" if it is
// categorical. Less is needed if its name or its spelling suggests one.
func (values distinctValues) findExclusionReason(isSuggested bool) string {
	const maxCodes = 50
	switch distinctCount := len(values.counts); {
	case distinctCount > maxCategories:
		return fmt.Sprintf("over %d distinct values", maxCategories)
	case labels.AreIdentifiers(distinctCount, values.cellCount),
		isSuggested && (values.areAllDistinct() || distinctCount > maxCodes && len(values.words) == 0):
		return "like an identifier: " + names.FormatCount(distinctCount, "distinct value")
	}
	return ""
}

// checkSummaryRow returns an error if the last row has a cell such as "Total" that
// occurs in no other row of its column.
func (t *rawTable) checkSummaryRow() error {
	var lastBlock *rowBlock
	for _, b := range slices.Backward(t.blocks) {
		if lastBlock = b; len(b.lineNumbers) > 0 {
			break
		}
	}
	for j, cell := range lastBlock.cells[len(lastBlock.cells)-len(t.columns):] {
		text := lastBlock.formatCell(cell)
		if t.columns[j].declaredType != InferredType || !summaryLabelPattern.MatchString(text) {
			continue
		}
		if ref, _ := t.findCell(j, func(ref cellRef) bool { return ref.String() == text }); ref.line == int(lastBlock.lineNumbers[len(lastBlock.lineNumbers)-1]) {
			option := "Text"
			if IsStreaming(t.options) {
				option = "Drop"
			}
			return t.columns[j].newParseError(ref.line, fmt.Errorf(
				"%w: %q suggests that the last row is a summary, not a sample; delete the row, or list the column in Options.%s", ErrAmbiguous, ref, option))
		}
	}
	return nil
}
