package nn

import (
	"fmt"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/fitted"
	"github.com/qnnlab/qnnlab/qnn/internal/sampling"
)

// A split holds the rows to train on and, if there are any, those to validate on.
type split struct {
	trainingSet, validationSet *qnn.Dataset
	trainingRows               []int // the index of each training row in the caller's dataset; nil if they are the same
}

// splitValidation separates the rows that c.Holdout or c.Validation selects for validation.
func (c Config) splitValidation(schema qnn.Schema, d *qnn.Dataset) (s split, err error) {
	s.trainingSet = d
	switch {
	case c.Holdout > 0:
		if _, err := qnn.Standardize(d.X); err != nil { // reports an infinite cell by its row number before the shuffle
			return split{}, err
		}
		trainingRows, validationRows, err := sampling.Rows{Count: len(d.Y), Strata: d.Y, Groups: d.Groups}.Split(1-c.Holdout, c.Seed)
		if err == nil {
			s = split{d.Subset(trainingRows), d.Subset(validationRows), trainingRows}
			err = s.trainingSet.ValidateForTraining()
		}
		if err != nil {
			return split{}, fmt.Errorf("nn: splitting by Config.Holdout %g: %w", c.Holdout, err)
		}
	case c.Validation != nil:
		s.validationSet, err = matchLabeledDataset(schema, c.Validation, "Config.Validation")
	}
	return s, err
}

// fitScaler returns the scaler that c selects for the training rows.
func (s split) fitScaler(c Config) (qnn.Scaler, error) {
	scaler, err := fitted.FitScaler(s.trainingSet, c.Standardize || c.Unscaled)
	if c.Unscaled {
		return scaler.FillOnly(), err
	}
	if s.trainingRows != nil {
		for i, o := range scaler.Outliers {
			scaler.Outliers[i].Row = s.trainingRows[o.Row]
		}
	}
	return scaler, err
}

// widenBounds returns a copy of scaler whose bounds, if it has any, also cover the
// training rows but for their outliers.
func (s split) widenBounds(scaler qnn.Scaler) (qnn.Scaler, error) {
	if scaler.Low == nil {
		return scaler, nil
	}
	update, err := s.fitScaler(Config{})
	if err != nil {
		return qnn.Scaler{}, err
	}
	scaler = scaler.Clone()
	for j := range scaler.Low {
		scaler.Low[j], scaler.High[j] = min(scaler.Low[j], update.Low[j]), max(scaler.High[j], update.High[j])
	}
	scaler.Outliers = update.Outliers
	return scaler, nil
}
