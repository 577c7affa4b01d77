package qnn

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/qnnlab/qnnlab/qnn/internal/names"
)

// A Column is one column of a table as its user knows it, with the features that it expands to.
type Column struct {
	ColumnHeader
	Kind       ColumnKind
	Features   []int    // column indexes in X; nil unless the column is numeric or categorical
	Categories []string // of a categorical column, one for each of Features
}

// A ColumnHeader is what the source of a dataset says of a column, whichever field holds its cells.
type ColumnHeader struct {
	Name       string
	Unit       string `json:",omitzero"` // the currency sign or % that its cells were written with
	HasNumbers bool   `json:",omitzero"` // its cells are numbers, even if it is the label or an identifier
	HasDates   bool   `json:",omitzero"` // its cells are dates or times, as text
	DateLayout string `json:",omitzero"` // their layout for time.Parse, or its order of day and month, if the source shows it

	// MissingMarker is the text of all its missing cells, if that may be a category of another file, as NA may.
	MissingMarker string `json:",omitzero"`
}

// A ColumnKind is the role of a [Column].
type ColumnKind int

// The kinds of column.
const (
	NumericColumn     ColumnKind = iota // one feature
	CategoricalColumn                   // one feature of 0s and 1s for each category
	LabelColumn                         // the classes, in Y
	IdentifierColumn                    // not a feature, in Aside
	DateColumn                          // dates or times, in Aside
)

func (k ColumnKind) String() string {
	return names.FormatEnum(k, "numeric", "categorical", "label", "identifier", "date")
}

// Columns returns the numeric and categorical columns that the features of s come from.
func (s Schema) Columns() []Column { return groupFeatures(s.Features, s.Categories) }

// Columns returns the columns of d in the order of its Header. Those that Header lacks
// follow: the features, the label, and those of Aside by name. If Label is empty, the
// label column is named "label".
func (d *Dataset) Columns() []Column {
	if d == nil {
		return nil
	}
	columns, indexes := d.listColumnsByField(), make(map[string]int, len(d.Header))
	for j, h := range d.Header {
		indexes[h.Name] = j - len(d.Header) // negative, so that the zero of an absent name sorts last
	}
	for j := range columns {
		c := &columns[j]
		index, hasHeader := indexes[c.Name]
		if hasHeader {
			c.ColumnHeader = d.Header[index+len(d.Header)]
		}
		if c.Kind == LabelColumn && (c.HasNumbers || !hasHeader) { // the user may have renamed the classes
			c.HasNumbers = names.AreNumbers(d.getClassNames())
		}
		if c.HasNumbers = c.HasNumbers || c.Kind == NumericColumn; c.HasDates && c.Kind == IdentifierColumn {
			c.Kind = DateColumn
		}
	}
	slices.SortStableFunc(columns, func(a, b Column) int { return indexes[a.Name] - indexes[b.Name] })
	return columns
}

// listColumnsByField returns the columns of X, Y and Aside, in that order and without their headers.
func (d *Dataset) listColumnsByField() []Column {
	columns := groupFeatures(d.getFeatureNames(), d.Categories)
	used := getColumnNames(columns)
	if d.Y != nil {
		used = append(used, names.ChooseUnused(cmp.Or(d.Label, "label"), used))
		columns = append(columns, Column{Name: used[len(used)-1], Kind: LabelColumn})
	}
	identifiers := maps.Clone(d.Aside)
	for _, name := range used {
		delete(identifiers, name) // Schema.Match has made it a feature or the label
	}
	for _, name := range slices.Sorted(maps.Keys(identifiers)) {
		columns = append(columns, Column{Name: name, Kind: IdentifierColumn})
	}
	return columns
}

func getColumnNames(columns []Column) []string {
	result := make([]string, len(columns))
	for j, c := range columns {
		result[j] = c.Name
	}
	return result
}

// findColumns returns the columns with the given names, or every column if there are none.
// An unknown name wraps [ErrUnknownColumn], and its message suggests the nearest.
func (d *Dataset) findColumns(columnNames ...string) ([]Column, error) {
	if err := d.validateFields(); err != nil {
		return nil, err
	}
	all := d.Columns()
	if len(columnNames) == 0 {
		return all, nil
	}
	indexes, found := make(map[string]int, len(all)), make([]Column, len(columnNames))
	for j, c := range all {
		indexes[c.Name] = j
	}
	for k, name := range columnNames {
		j, ok := indexes[name]
		if !ok {
			return nil, fmt.Errorf("qnn: %w %.80q: %s", ErrUnknownColumn, name, names.SuggestColumn(name, getColumnNames(all)))
		} else if j < 0 {
			return nil, fmt.Errorf("qnn: column %.80q is given twice", name)
		}
		found[k], indexes[name] = all[j], -1
	}
	return found, nil
}

func (d *Dataset) findColumn(name string) (Column, error) {
	columns, err := d.findColumns(name)
	if err != nil {
		return Column{}, err
	}
	return columns[0], nil
}

// groupFeatures returns the columns that expand to the named features, in order
// of first appearance. A feature "name=value" belongs to the categorical column
// name if categories[name] contains value. Any other is a numeric column.
func groupFeatures(features []string, categories map[string][]string) []Column {
	columnOfFeature := map[string]string{}
	for name, values := range categories {
		for _, value := range values {
			columnOfFeature[name+"="+value] = name
		}
	}
	columns, columnIndexes := make([]Column, 0, len(features)), map[string]int{}
	for j, feature := range features {
		name, isCategorical := columnOfFeature[feature]
		if !isCategorical {
			columns = append(columns, Column{Name: feature, Kind: NumericColumn, Features: []int{j}})
			continue
		}
		if _, ok := columnIndexes[name]; !ok {
			columnIndexes[name], columns = len(columns), append(columns, Column{Name: name, Kind: CategoricalColumn})
		}
		c := &columns[columnIndexes[name]]
		c.Features, c.Categories = append(c.Features, j), append(c.Categories, feature[len(name)+1:])
	}
	return columns
}
