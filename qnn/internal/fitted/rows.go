package fitted

import (
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
)

// DropZeroWeightRows returns d without its rows of weight 0, which then affect no part of a fit. It may return d.
func DropZeroWeightRows(d *qnn.Dataset) *qnn.Dataset {
	if d == nil || !slices.Contains(d.Weights, 0) || d.Validate() != nil {
		return d
	}
	return d.FilterRows(func(r qnn.Row) bool { return d.Weights[r.GetIndex()] > 0 })
}

// FitScaler returns the scaler of a classifier for d: the robust one, unless standardize is true.
func FitScaler(d *qnn.Dataset, standardize bool) (qnn.Scaler, error) {
	if standardize {
		return d.FitScaler()
	}
	return d.FitRobustScaler()
}
