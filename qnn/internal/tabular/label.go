package tabular

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/dates"
	"github.com/qnnlab/qnnlab/qnn/internal/labels"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
)

// encodeLabelColumn sets d.Label and d.Classes, and replaces the cells of the
// label column by class indexes. If the default label column is unsuitable, it
// sets t.labelIndex to -1 instead.
func (t *rawTable) encodeLabelColumn(d *qnn.Dataset) (header qnn.ColumnHeader, err error) {
	j, c := t.labelIndex, &t.columns[t.labelIndex]
	values := t.collectDistinctValues(j, maxClasses)
	unit, areNumerals, areCodes := t.inspectNumerals(j)
	isInferred := c.declaredType <= numberType
	description, objection := fmt.Sprintf("column %d", c.fileIndex+1), ""
	if t.hasHeader {
		description += " (" + c.name + ")"
	}
	isNumeric := isInferred && areNumerals && !areCodes
	classes, counts := values.listClasses(isNumeric)
	if c.declaredType != categoryType {
		objection = labels.FindObjection(classes, counts, isNumeric)
	}
	if !t.isLabelExplicit && c.declaredType != categoryType {
		if objection = cmp.Or(objection, t.findDefaultLabelObjection(values, len(classes), isNumeric && unit != "")); objection != "" {
			t.addNote("There is no label, as %s %s. Options.Label or LabelColumn picks one.", description, objection)
			if !t.hasHeader {
				c.name = names.FormatFeature(len(t.columns))
			}
			t.labelIndex = -1
			return header, nil
		}
	}
	if t.hasHeader {
		d.Label = c.name
	}
	switch {
	case len(values.counts) == 0:
		t.addNote("There are no labels, as %s is empty.", description)
		return header, nil
	case len(values.counts) > maxClasses && (objection == "" || !areNumerals):
		return header, fmt.Errorf("%w: the label, %s, has more than %d classes", ErrLimitExceeded, description, maxClasses)
	case objection != "":
		return header, fmt.Errorf("%w: the label, %s, %s, not classes; set Options.NoLabel, or list it in Options.Text to make each value a class",
			ErrInvalidOption, description, objection)
	case isInferred && !areNumerals && values.holdsMeasurements(true):
		return header, t.newInvalidValueError(j, values, unit)
	}
	t.addNote("The label is %s.", description)
	d.Classes, err = t.encodeCategories(j, values, false)
	return qnn.ColumnHeader{
		Name: c.name, HasNumbers: isNumeric && unit == "",
		HasDates: c.declaredType != categoryType && hasMajority(values.words, dates.IsDateOrTime),
	}, err
}

// listClasses returns the values in ascending order with their row counts. If isNumeric is true, spellings of one number are one value.
func (values distinctValues) listClasses(isNumeric bool) (distinct []string, counts []int) {
	for _, text := range slices.Concat(values.numerals, values.words) {
		count := values.counts[text]
		if isNumeric {
			text = names.FormatNumber(values.numbers[text])
		}
		if last := len(distinct) - 1; last >= 0 && distinct[last] == text {
			counts[last] += count
		} else {
			distinct, counts = append(distinct, text), append(counts, count)
		}
	}
	return distinct, counts
}

// findDefaultLabelObjection returns a reason that the last column is the label only if an option says so, or "".
func (t *rawTable) findDefaultLabelObjection(values distinctValues, distinctCount int, hasAmounts bool) string {
	switch c := &t.columns[t.labelIndex]; {
	case distinctCount == 0:
		return ""
	case hasAmounts:
		return "holds amounts"
	case c.declaredType == DateType, hasMajority(values.words, dates.IsDateOrTime), t.holdsCompactDates(t.labelIndex):
		return "holds dates or times"
	case t.options.SkipUnlabeled && distinctCount <= 50: // the option presumes a label, and has removed rows
		return ""
	case distinctCount == 1 && t.rowCount > 1 && values.cellCount == t.rowCount:
		return "has only one value"
	case distinctCount > maxClasses, distinctCount == values.cellCount && distinctCount > 2,
		2*distinctCount > values.cellCount && (distinctCount > 50 || idNamePattern.MatchString(c.name)):
		return "has too many distinct values"
	}
	return ""
}

// collectLabels returns the class index of each row. encodeLabelColumn must have
// run.
func (t *rawTable) collectLabels() ([]int, error) {
	y := make([]int, 0, t.rowCount)
	for ref := range t.iterateColumn(t.labelIndex) {
		if math.IsNaN(*ref.cell) {
			return nil, t.columns[t.labelIndex].newParseError(ref.line, fmt.Errorf(
				"%w; set Options.SkipUnlabeled to omit such rows, or Options.Label or NoLabel if this column is not the label", ErrMissingLabel))
		}
		y = append(y, int(*ref.cell))
	}
	return y, nil
}
