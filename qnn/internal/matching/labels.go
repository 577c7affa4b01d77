package matching

import (
	"fmt"
	"slices"

	"github.com/qnnlab/qnnlab/qnn/internal/names"
)

// MatchLabels returns the labels of Data as indexes into classes, which are those of
// Model followed by any that only Data has. y is nil unless every row has a label.
func (m *Matcher) MatchLabels() (y []int, classes []string, err error) {
	classes = slices.Clone(m.Model.Classes)
	column, ok := m.findLabelColumn()
	if !ok {
		return nil, classes, nil
	}
	values, codes := m.Data.encodeValues(column)
	if i := slices.Index(codes, missingCode); i >= 0 {
		m.Notes = append(m.Notes, fmt.Sprintf("The labels are left out, as row %d has none.", i+1))
		return nil, classes, nil
	}
	classIndexes, err := matchValues(values, classes)
	if err != nil {
		return nil, nil, err
	}
	if column.Kind == Label {
		if byIndex, err := m.isMatchedByIndex(classIndexes); byIndex || err != nil {
			return slices.Clone(codes), classes, err
		}
	}
	for k, value := range values {
		if classIndexes[k] == notFound {
			classIndexes[k], classes = len(classes), append(classes, value)
		}
	}
	y = make([]int, len(codes))
	for i, code := range codes {
		y[i] = classIndexes[code]
	}
	return y, classes, nil
}

// findLabelColumn returns the unused column that Model.Label names, or else the label of Data,
// or else, if there is no name to go by, a rejected label.
func (m *Matcher) findLabelColumn() (Column, bool) {
	j := NewColumnIndex(getColumnNames(m.unusedColumns)).FindName(m.Model.Label)
	if j < 0 || m.Model.Label == "" {
		j = slices.IndexFunc(m.unusedColumns, func(c Column) bool { return c.Kind == Label })
	}
	if j < 0 && (m.Model.Label == "" || m.Data.hasDefaultFeatures()) {
		j = slices.IndexFunc(m.unusedColumns, m.isRejectedLabel)
	}
	if j < 0 {
		return Column{}, false
	}
	return m.unusedColumns[j], true
}

// isRejectedLabel reports whether c is the last feature of Data and holds classes of Model, but
// is constant or all distinct, so that the reader did not take it for the label.
func (m *Matcher) isRejectedLabel(c Column) bool {
	rowCount, featureCount := m.Data.X.Dims()
	if !slices.Contains(c.Features, featureCount-1) {
		return false
	}
	values, _ := m.Data.encodeValues(c)
	return (len(values) == 1 || len(values) == rowCount) && m.holdsClasses(c)
}

// holdsClasses reports whether c has a value, and each is a class of Model.
func (m *Matcher) holdsClasses(c Column) bool {
	values, _ := m.Data.encodeValues(c)
	return len(values) > 0 && AreKnown(values, m.Model.Classes)
}

// isMatchedByIndex reports whether label k of Data denotes class k of Model, whatever
// their names. indexesByName has the index in Model.Classes of each class of Data, or notFound.
//
// A dataset without Classes passes the default names 0, 1, ... on to its subsets
// and its models, where they look like numerals read from a file. They count
// as a file's if that file had a header, or if the names of one side include all
// those of the other.
func (m *Matcher) isMatchedByIndex(indexesByName []int) (bool, error) {
	model, data := m.Model, m.Data
	isInRange := len(data.Classes) <= len(model.Classes)
	if !data.HasClassNames && isInRange {
		return true, nil
	}
	commonCount := len(slices.DeleteFunc(slices.Clone(indexesByName), func(k int) bool { return k == notFound }))
	isHeaderless := data.Features != nil && data.hasDefaultFeatures()
	isDataDefault, isModelDefault := data.hasDefaultClasses() && !isHeaderless, model.hasDefaultClasses()
	switch {
	case isDataDefault == isModelDefault || commonCount >= min(len(data.Classes), len(model.Classes)):
		return false, nil
	case isDataDefault && isInRange && (data.Features == nil || commonCount > 0),
		isModelDefault && len(data.Classes) == len(model.Classes) && !isHeaderless && (commonCount == 0 || areNumerals(data.Classes)):
		return true, nil
	case commonCount == 0:
		return false, nil
	}
	return false, fmt.Errorf("the model has no class %.40q, and its classes (%s) could match the data's (%s) by name or by index; "+
		"give the training and test datasets the same Classes, or read both from files with a header",
		data.Classes[slices.Index(indexesByName, notFound)], names.FormatQuotedList(model.Classes), names.FormatQuotedList(data.Classes))
}
