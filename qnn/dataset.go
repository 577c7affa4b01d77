package qnn

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// A Dataset is a table of samples. Only X is required.
//
// A *Dataset is a mat.Matrix. Pass it to Predict in place of its X to have
// the columns matched to the model's by name.
//
// Its methods address [Dataset.Columns] by name, and never change it. One that returns
// a *Dataset returns a copy, or a dataset that holds the Err of a failed call.
type Dataset struct {
	Name     string
	X        *mat.Dense // one row per sample; NaN marks a missing cell
	Y        []int      // indexes Classes; nil when unlabeled
	Features []string   // names the columns of X; default x1, x2, ...
	Classes  []string   // names the labels; default 0, 1, ...

	// Categories lists the values of each categorical column. Such a column is
	// one-hot encoded in X: one feature per value, named "column=value".
	Categories map[string][]string

	// Label names the column that Y was read from, if the file had a header.
	Label string

	// Aside holds the text of the identifier and date columns, which are not features:
	// one cell for each row, "" if it is missing.
	Aside map[string][]string

	// Header gives the order of the columns, and their types in the source. It may omit any.
	Header []ColumnHeader `json:",omitzero"`

	// RowNumbers gives the number of each row among the data rows of its source, from 1.
	// Filters, sorts and splits set it. Unless it has an element for each row, they are 1, 2, ...
	RowNumbers []int `json:",omitzero"`

	// Sparse marks data whose file omits zeros, so that an absent column
	// is all zeros.
	Sparse bool

	// Groups, if not nil, gives each row's source, such as its speaker.
	// Splits and cross-validation keep the rows of a group together.
	Groups []int

	// Weights, if not nil, gives each row's importance in fits and scores. Only their ratios
	// matter, and a fit omits the rows of weight 0. Summaries and figures of columns ignore them.
	Weights []float64 `json:",omitzero"`

	// Notes are shown in the summary: credits, and the decisions of the file reader.
	Notes []string

	// ShownRowCount, if positive, makes the dataset show up to that many rows and no
	// summary, as a preview or a table of statistics does.
	ShownRowCount int `json:",omitzero"`

	// Err is the error of the call that made the dataset, such as a Split with
	// an invalid fraction. Validate, and so every fit and score, returns it.
	Err error `json:"-"`
}

// Dims returns the numbers of rows and features.
func (d *Dataset) Dims() (rowCount, featureCount int) {
	switch {
	case d == nil:
		return 0, 0
	case d.X != nil:
		return d.X.Dims()
	}
	for _, cells := range d.Aside {
		rowCount = max(rowCount, len(cells))
	}
	return max(rowCount, len(d.Y)), 0
}

func (d *Dataset) countRows() int {
	rowCount, _ := d.Dims()
	return rowCount
}

// getRowNumber returns the number in its source of the row with index i.
func (d *Dataset) getRowNumber(i int) int {
	if len(d.RowNumbers) == d.countRows() {
		return d.RowNumbers[i]
	}
	return i + 1
}

// At returns feature j of row i.
func (d *Dataset) At(i, j int) float64 { return d.X.At(i, j) }

// T returns the transpose of X.
func (d *Dataset) T() mat.Matrix { return d.X.T() }

// Validate returns an error if d has an Err, has no rows or no features, or has inconsistent fields.
func (d *Dataset) Validate() error {
	switch rowCount, featureCount := d.Dims(); {
	case d == nil || d.Err != nil:
	case rowCount == 0:
		return errors.New("qnn: the dataset has no rows")
	case featureCount == 0:
		return errors.New("qnn: the dataset has no features, as X is nil; it needs a numeric or categorical column")
	case len(d.Weights) > 0 && !slices.ContainsFunc(d.Weights, func(weight float64) bool { return weight != 0 }):
		return errors.New("qnn: every row of the dataset has weight 0")
	}
	return d.validateFields()
}

// validateFields is Validate for a table that is only explored, and so needs neither rows nor features.
func (d *Dataset) validateFields() error {
	rowCount, featureCount := d.Dims()
	switch {
	case d == nil:
		return errors.New("qnn: the dataset is nil")
	case d.Err != nil:
		return d.Err
	case d.Y != nil && len(d.Y) != rowCount:
		return fmt.Errorf("qnn: %w: the dataset has %d rows but %d labels in Y", ErrShape, rowCount, len(d.Y))
	case d.Groups != nil && len(d.Groups) != rowCount:
		return fmt.Errorf("qnn: %w: the dataset has %d rows but %d Groups", ErrShape, rowCount, len(d.Groups))
	case rowCount > 0 && d.Features != nil && len(d.Features) != featureCount:
		return fmt.Errorf("qnn: %w: the dataset has %d columns but %d feature names", ErrShape, featureCount, len(d.Features))
	}
	if err := d.validateWeights(d.Weights); err != nil {
		return fmt.Errorf("qnn: %w", err)
	}
	for name, cells := range d.Aside {
		if len(cells) != rowCount {
			return fmt.Errorf("qnn: %w: the dataset has %d rows but %d cells in Aside[%q]", ErrShape, rowCount, len(cells), name)
		}
	}
	classCount := len(d.Classes)
	if d.Classes == nil {
		classCount = maxUnnamedClasses
	}
	for i, y := range d.Y {
		if uint(y) >= uint(classCount) {
			return fmt.Errorf("qnn: row %d has label %d, out of range [0, %d)", i+1, y, classCount)
		}
	}
	return cmp.Or(checkDistinct("Features", d.Features), checkDistinct("Classes", d.Classes))
}

// maxUnnamedClasses bounds the labels of a dataset without Classes, each of
// which, used or not, becomes an output of the model.
const maxUnnamedClasses = 10_000

func checkDistinct(field string, names []string) error {
	seen := make(map[string]bool, len(names))
	for _, name := range names {
		if seen[name] {
			return fmt.Errorf("qnn: duplicate name %q in Dataset.%s", name, field)
		}
		seen[name] = true
	}
	return nil
}

// ValidateForTraining is Validate, and also requires rows of two classes.
func (d *Dataset) ValidateForTraining() error {
	if err := d.Validate(); err != nil {
		return err
	}
	if d.Y == nil {
		return errors.New("qnn: the dataset has no labels")
	}
	if !slices.ContainsFunc(d.Y, func(y int) bool { return y != d.Y[0] }) {
		subject := "the dataset has"
		if d.Weights != nil { // a fit has dropped the others
			subject = "the rows of positive weight have"
		}
		return fmt.Errorf("qnn: %s only one class, %q; a classifier needs two", subject, d.getClassNames()[d.Y[0]])
	}
	return nil
}

// Counts returns the number of rows in each class.
func (d *Dataset) Counts() []int {
	counts := make([]int, len(d.getClassNames()))
	for _, y := range d.Y {
		if y >= 0 && y < len(counts) {
			counts[y]++
		}
	}
	return counts
}

// copyMetadata returns a dataset without rows that has a copy of the other fields of d.
func (d *Dataset) copyMetadata() *Dataset {
	s := d.Schema()
	return &Dataset{
		Name: d.Name, Features: slices.Clone(d.Features), Classes: s.Classes, Categories: s.Categories, Label: d.Label,
		Header: slices.Clone(d.Header), Sparse: d.Sparse, Notes: slices.Clone(d.Notes), ShownRowCount: d.ShownRowCount,
	}
}

// newFailedDataset returns a dataset that fails Validate with the given cause.
func newFailedDataset(cause error) *Dataset { return &Dataset{Err: cause} }
