package qnn

import (
	"fmt"
	"slices"

	"github.com/qnnlab/qnnlab/qnn/internal/arg"
	"github.com/qnnlab/qnnlab/qnn/internal/record"
	"gonum.org/v1/gonum/mat"
)

// A Prediction is a model's answer for one record.
type Prediction struct {
	Class         string             `json:"class"`
	Probabilities map[string]float64 `json:"probabilities"` // by class

	// UnknownCategories has the value of each column that AllowUnknownCategories accepted.
	UnknownCategories map[string]string `json:"unknown_categories,omitempty"`
}

// A RecordOption makes [PredictRecord] accept a record that it otherwise rejects.
type RecordOption int

// The options.
const (
	AllowUnknownCategories RecordOption = iota + 1 // such a category sets none of its column's features
	AllowUnknownColumns                            // such a column is ignored
	AllowAbsentColumns                             // a column that the record lacks is a missing cell
)

// PredictRecord returns the class and the probabilities of one record of raw values. The record is a
// map with string keys, a struct, or a pointer to one. Fields have the names, tags and types
// of table.ReadStructs, and a nested map's keys are likewise "outer.inner". A field whose name is not a
// column's is matched by its json tag or, if it is unexported, is ignored.
//
// Columns and categories are matched by name, as in [Schema.Match]. The label column is ignored.
// A number may be given as text. nil, NaN, "" and markers such as "?" are missing cells.
//
// Unless options allow it, a category that the model lacks wraps [ErrUnknownCategory], and a column
// that the model or the record lacks wraps [ErrUnknownColumn]. The message names the nearest known one.
func PredictRecord(model Classifier, values any, options ...RecordOption) (Prediction, error) {
	m := record.FindModel(model)
	if m == nil {
		if arg.IsNil(model) || len(model.Schema().Features) == 0 {
			return Prediction{}, fmt.Errorf("qnn: %w: the model is nil, or its Schema has no features", ErrNotFitted)
		}
		m = &record.Model{PredictRow: func(probabilities, row []float64) (int, error) { return predictAsMatrix(model, probabilities, row) }}
	}
	encoder := m.Encoder.Load()
	if encoder == nil {
		encoder = record.NewEncoder(model.Schema().convertSchema())
		m.Encoder.Store(encoder)
	}
	row := encoder.GetRow()
	defer row.ReleaseRow()
	err := row.EncodeRecord(values, record.Options{
		AllowUnknownCategories: slices.Contains(options, AllowUnknownCategories),
		AllowUnknownColumns:    slices.Contains(options, AllowUnknownColumns),
		AllowAbsentColumns:     slices.Contains(options, AllowAbsentColumns),
	})
	if err != nil {
		return Prediction{}, fmt.Errorf("qnn: %w", err)
	}
	label, err := m.PredictRow(row.Probabilities, row.Features)
	if err != nil {
		return Prediction{}, err
	}
	p := Prediction{encoder.Classes[label], make(map[string]float64, len(encoder.Classes)), row.UnknownCategories}
	for k, class := range encoder.Classes {
		p.Probabilities[class] = row.Probabilities[k]
	}
	return p, nil
}

// predictAsMatrix predicts one row with a model of the user's own type.
func predictAsMatrix(model Predictor, probabilities, row []float64) (int, error) {
	x := mat.NewDense(1, len(row), row)
	labels, err := model.Predict(x)
	if err != nil {
		return 0, err
	}
	p, err := model.Probabilities(x)
	if err != nil {
		return 0, err
	} else if len(labels) != 1 || uint(labels[0]) >= uint(len(probabilities)) || p == nil || p.RawMatrix().Cols != len(probabilities) {
		return 0, fmt.Errorf("qnn: %w: for one row, %T did not return one label and a probability for each of %d classes", ErrShape, model, len(probabilities))
	}
	copy(probabilities, p.RawRowView(0))
	return labels[0], nil
}
