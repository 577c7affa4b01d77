package matching

import (
	"fmt"
	"slices"

	"github.com/qnnlab/qnnlab/qnn/internal/errs"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
	"gonum.org/v1/gonum/mat"
)

// MatchFeatures returns the rows of Data with the features of Model. It may return Data.X.
func (m *Matcher) MatchFeatures() (*mat.Dense, error) {
	sources, err := m.FindSources()
	if sources == nil {
		return m.Data.X, err
	}
	x := mat.NewDense(m.Data.X.RawMatrix().Rows, len(m.Model.Features), nil)
	for j, source := range sources {
		if err := m.convertColumn(x, m.Model.Columns[j], source); err != nil {
			return nil, err
		}
	}
	return x, nil
}

// FindSources returns the column of Data for each column of Model, or nil if Data.X
// needs no conversion. It sets m.unusedColumns.
func (m *Matcher) FindSources() ([]Column, error) {
	model, data := m.Model, m.Data
	if slices.Equal(data.Features, model.Features) || m.involvesBareMatrix() {
		if _, featureCount := data.X.Dims(); featureCount != len(model.Features) {
			return nil, NewColumnCountError(len(model.Features), featureCount)
		}
		m.unusedColumns = filterColumns(data.Columns, func(c Column) bool { return !isFeature(c) })
		return nil, nil
	}
	sources, err := m.pairColumns()
	isUsed := map[string]bool{}
	for _, source := range sources {
		isUsed[source.Name] = true
	}
	m.unusedColumns = filterColumns(data.Columns, func(c Column) bool { return !isUsed[c.Name] })
	return sources, err
}

// ListExtraColumns returns the names of the columns of Data that give Model neither a feature nor its labels.
func (m *Matcher) ListExtraColumns() ([]string, error) {
	_, err := m.FindSources()
	label, ok := m.findLabelColumn()
	isLabel := ok && (m.Model.Label == "" || label.Name == "" || normalizeColumnName(label.Name) == normalizeColumnName(m.Model.Label) || m.holdsClasses(label))
	return getColumnNames(filterColumns(m.unusedColumns, func(c Column) bool { return !isLabel || c.Name != label.Name })), err
}

// involvesBareMatrix reports whether Data is a matrix without names, or Model was
// fitted to one. Such a matrix has no categorical columns, so features match by position.
func (m *Matcher) involvesBareMatrix() bool {
	model, data := m.Model, m.Data
	return data.Features == nil || len(data.Features) == len(model.Features) && model.hasDefaultFeatures() &&
		countKind(model.Columns, Categorical) == 0 && countKind(data.Columns, Categorical) > 0
}

// pairColumns returns a column of Data for each column of Model.
func (m *Matcher) pairColumns() ([]Column, error) {
	expected, available := m.Model.Columns, m.Data.Columns
	isModelUnnamed, isDataUnnamed := m.Model.hasDefaultFeatures(), m.Data.hasDefaultFeatures()
	sources, absentNames := pairByName(expected, available)
	switch {
	case m.Data.IsSparse && isModelUnnamed:
		if err := checkSparseOrigin(expected, available); err != nil {
			return nil, err
		}
		return sources, nil // with zeros for the absent columns
	case isModelUnnamed && isDataUnnamed:
		if absentNames == nil && countKind(available, Numeric) <= countKind(sources, Numeric) {
			return sources, nil
		}
	case absentNames == nil:
		return sources, nil
	case !isDataUnnamed && (!isModelUnnamed || len(absentNames) < len(expected)):
		return nil, newAbsentColumnsError(absentNames, available)
	}
	return m.pairByPosition()
}

func checkSparseOrigin(expected, available []Column) error {
	if zeroth := names.FormatFeature(0); len(available) > 0 && available[0].Name == zeroth && expected[0].Name != zeroth {
		return fmt.Errorf("the data counts its columns from 0, but the model's start at %s", expected[0].Name)
	}
	return nil
}

func newAbsentColumnsError(absentNames []string, available []Column) error {
	return fmt.Errorf("%w: the data has no column %s; %s",
		errs.ErrUnknownColumn, names.FormatQuotedList(absentNames), names.SuggestColumn(absentNames[0], getColumnNames(available)))
}

func pairByName(expected, available []Column) (sources []Column, absentNames []string) {
	availableIndex := NewColumnIndex(getColumnNames(available))
	expectedIndex := NewColumnIndex(getColumnNames(expected))
	for i, c := range expected {
		// The match must be mutual, so that an inexact one does not take another column's exact one.
		if j := availableIndex.FindName(c.Name); j >= 0 && expectedIndex.FindName(available[j].Name) == i {
			sources = append(sources, available[j])
		} else {
			sources, absentNames = append(sources, Column{Name: c.Name, Kind: implicitZeros}), append(absentNames, c.Name)
		}
	}
	return sources, absentNames
}

func (m *Matcher) pairByPosition() ([]Column, error) {
	expectedCount, data := len(m.Model.Columns), m.Data
	features := filterColumns(data.Columns, isFeature)
	for data.IsSparse && len(features) < expectedCount {
		features = append(features, Column{Name: names.FormatFeature(len(features) + 1), Kind: implicitZeros})
	}
	if len(features) == expectedCount {
		return features, nil
	}
	if sources, ok := sortByDefaultName(data.Columns); ok && len(sources) == expectedCount {
		return sources, nil
	}
	if len(features) == expectedCount+1 && data.Y == nil && m.isRejectedLabel(features[expectedCount]) {
		return features[:expectedCount], nil
	}
	unnamedSide, remedy := "the model", ""
	if data.hasDefaultFeatures() {
		unnamedSide = "the data"
	}
	if data.Y != nil && len(features) == expectedCount-1 {
		remedy = "; if what was read as its label is a feature, read it with NoLabel"
	}
	return nil, fmt.Errorf("%w, and %s has no feature names to match by%s", NewColumnCountError(expectedCount, len(features)), unnamedSide, remedy)
}

// sortByDefaultName returns the features and identifiers in their order in the
// file, which their names give if all are defaults.
func sortByDefaultName(all []Column) (sorted []Column, ok bool) {
	sorted = filterColumns(all, func(c Column) bool { return c.Kind != Label })
	numbers := make(map[string]int, len(sorted))
	for _, c := range sorted {
		if numbers[c.Name], ok = names.ParseFeature(c.Name); !ok {
			return nil, false
		}
	}
	slices.SortFunc(sorted, func(a, b Column) int { return numbers[a.Name] - numbers[b.Name] })
	return sorted, true
}
