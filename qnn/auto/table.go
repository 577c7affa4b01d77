package auto

import (
	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/fitted"
	"github.com/qnnlab/qnnlab/qnn/internal/sampling"
)

// A table holds training rows in the form that encoders take.
type table struct {
	metadata   fitted.Metadata // the schema, and the scaler that clipped the rows
	rows       *qnn.Dataset    // with named classes
	sourceRows []int           // the index of each row in the caller's dataset; nil if they are the same
}

func newTable(d *qnn.Dataset) (table, error) {
	source := d
	d = fitted.DropZeroWeightRows(d)
	if err := d.ValidateForTraining(); err != nil {
		return table{}, err
	}
	scaler, err := d.FitRobustScaler()
	if err != nil {
		return table{}, err
	}
	var sourceRows []int
	for i, weight := range source.Weights {
		if weight > 0 {
			sourceRows = append(sourceRows, i)
		}
	}
	schema := d.Schema()
	rows := &qnn.Dataset{Name: d.Name, X: d.X, Y: d.Y, Features: schema.Features, Classes: schema.Classes, Categories: schema.Categories, Groups: d.Groups, Weights: d.Weights}
	if len(scaler.Outliers) > 0 {
		rows.X, _, err = clipRows(&scaler, d.X, 0, len(d.Y))
	}
	return table{fitted.Metadata{Schema: schema, Scaler: scaler}, rows, sourceRows}, err
}

// drawSubsample returns t, or a stratified subsample if t exceeds the limits on a search.
func (t table) drawSubsample(seed uint64) table {
	rowCount, featureCount := t.rows.Dims()
	weightCount := featureCount * max(len(t.rows.Classes), 32) // of an output layer or a hidden one
	sampleSize := min(max(maxSampleCost/weightCount, minSampleRows), maxSampleRows)
	if rowCount <= sampleSize {
		return t
	}
	indexes := sampling.Rows{Count: rowCount, Strata: t.rows.Y}.DrawSubsample(sampleSize, minClassRows, seed)
	return table{t.metadata, t.rows.Subset(indexes), t.findSourceRows(indexes)}
}

// findSourceRows converts indexes of rows of t to those in the caller's dataset.
func (t table) findSourceRows(indexes []int) []int {
	if t.sourceRows == nil {
		return indexes
	}
	sources := make([]int, len(indexes))
	for i, index := range indexes {
		sources[i] = t.sourceRows[index]
	}
	return sources
}
