// Package matching matches the columns, categories and classes of a dataset to
// those of a model. The documentation of qnn.Schema.Match gives the rules.
package matching

import (
	"fmt"
	"slices"

	"github.com/qnnlab/qnnlab/qnn/internal/errs"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
	"gonum.org/v1/gonum/mat"
)

// A Column is a qnn.Column. This package cannot import qnn, which imports it.
type Column struct {
	Name       string
	Kind       Kind
	Features   []int
	Categories []string
}

// A Kind says where the cells of a column are stored.
type Kind int

// The kinds of column. The first four have the values of their qnn.ColumnKind.
const (
	Numeric       Kind = iota // in one column of X
	Categorical               // one-hot encoded in X
	Label                     // in Y
	Identifier                // as text
	implicitZeros             // nowhere, as sparse data omits them
)

// A Schema holds the names of a model or of a dataset.
type Schema struct {
	Columns  []Column
	Features []string // nil for a dataset that is a bare matrix
	Classes  []string
	Label    string
}

// Data is a valid dataset. Its Columns include its label and its identifiers.
type Data struct {
	Schema
	X              *mat.Dense
	Y              []int
	MissingMarkers map[string]string // by column, as in qnn.ColumnHeader
	IsSparse       bool              // a column that it lacks is all zeros
	HasClassNames  bool              // Classes are not defaults

	// EncodeColumn returns the values that occur in a column other than the label, and
	// for each row the index of its value, or missingCode.
	EncodeColumn func(Column) (values []string, codes []int)
}

// A Matcher converts Data to the terms of Model. Call MatchFeatures before MatchLabels.
type Matcher struct {
	Model Schema
	Data  Data
	Notes []string // the decisions made, for the summary of the result

	unusedColumns []Column // those of Data that no feature comes from
}

// NewColumnCountError returns the error for data with the wrong number of columns.
func NewColumnCountError(expected, actual int) error {
	return fmt.Errorf("%w: the model takes %d columns, but the data has %d", errs.ErrShape, expected, actual)
}

// hasDefaultFeatures reports whether the feature columns have only default names,
// in ascending order, and the label has no name.
func (s Schema) hasDefaultFeatures() bool {
	previous := -1
	for _, c := range filterColumns(s.Columns, isFeature) {
		number, ok := names.ParseFeature(c.Name)
		if !ok || number <= previous {
			return false
		}
		previous = number
	}
	return s.Label == ""
}

// hasDefaultClasses reports whether the classes could be those of a dataset without Classes.
func (s Schema) hasDefaultClasses() bool {
	return s.Label == "" && slices.Equal(s.Classes, names.GenerateClasses(len(s.Classes)))
}

func isFeature(c Column) bool { return c.Features != nil }

func filterColumns(all []Column, keep func(Column) bool) (kept []Column) {
	for _, c := range all {
		if keep(c) {
			kept = append(kept, c)
		}
	}
	return kept
}

func countKind(all []Column, kind Kind) int {
	return len(filterColumns(all, func(c Column) bool { return c.Kind == kind }))
}

func getColumnNames(all []Column) []string {
	result := make([]string, len(all))
	for j, c := range all {
		result[j] = c.Name
	}
	return result
}
