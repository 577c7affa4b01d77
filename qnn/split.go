package qnn

import (
	"fmt"

	"github.com/qnnlab/qnnlab/qnn/internal/sampling"
)

// Split shuffles the rows and returns copies of the given fraction of them
// and of the rest. The same seed gives the same split.
//
// If d has Groups, each group stays in one part, and the fraction is met as
// nearly as whole groups allow. Set Groups to nil to split by row.
//
// If fraction leaves either part without rows, both hold only an Err.
func (d *Dataset) Split(fraction float64, seed uint64) (first, rest *Dataset) {
	return d.splitRows(fraction, seed, false)
}

// SplitStratified is Split with each class divided in the same proportion:
// to within one row, or as nearly as whole Groups allow.
func (d *Dataset) SplitStratified(fraction float64, seed uint64) (first, rest *Dataset) {
	return d.splitRows(fraction, seed, true)
}

func (d *Dataset) splitRows(fraction float64, seed uint64, stratified bool) (first, rest *Dataset) {
	if err := d.Validate(); err != nil {
		return newFailedDataset(err), newFailedDataset(err)
	}
	rows := sampling.Rows{Count: d.X.RawMatrix().Rows, Groups: d.Groups}
	if stratified {
		rows.Strata = d.Y
	}
	firstRows, restRows, err := rows.Split(fraction, seed)
	if err != nil {
		err = fmt.Errorf("qnn: %w", err)
		return newFailedDataset(err), newFailedDataset(err)
	}
	return d.Subset(firstRows), d.Subset(restRows)
}
