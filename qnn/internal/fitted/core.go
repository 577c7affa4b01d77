// Package fitted implements what every fitted model does: the fitted check, column
// matching, prediction, calibration and thresholds, and the binary encoding.
package fitted

import (
	"fmt"
	"sync"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/record"
	"github.com/qnnlab/qnnlab/qnn/internal/scoring"
	"github.com/qnnlab/qnnlab/qnn/internal/simd"
	"github.com/qnnlab/qnnlab/qnn/internal/tile"
	"gonum.org/v1/gonum/mat"
)

// Metadata is what every model holds beside its parameters.
type Metadata struct {
	Schema  qnn.Schema
	Scaler  qnn.Scaler
	History qnn.History
}

// A Predictor computes a model's outputs for rows that have its features, as [tile.Predictor] does.
type Predictor interface {
	Predict(x *mat.Dense, outputs tile.Outputs) (tile.Prediction, error)
	PredictRow(probabilities, row []float64) (label int, err error)
}

// A Core is the part of a model that is independent of its family. The methods
// of a nil Core return [qnn.ErrNotFitted] or a zero value, so a public model type
// delegates to it without a check of its own.
type Core struct {
	metadata  Metadata
	predictor Predictor
	decision  scoring.Decision
	records   record.Model
	buffers   sync.Pool // of *rowBuffer
}

// A rowBuffer holds a copy of the argument of PredictRow, so that the argument does not escape.
type rowBuffer struct{ row, probabilities []float64 }

// NewCore returns the core of a model. The caller must not modify metadata afterwards.
func NewCore(metadata Metadata, predictor Predictor) *Core {
	c := &Core{metadata: metadata, predictor: predictor}
	c.records.PredictRow = c.PredictRowProbabilities
	return c
}

// NewTilePredictor returns the predictor of a model that scores one tile with the result of newScorer.
func NewTilePredictor[F simd.Float](metadata Metadata, cost tile.Cost, newScorer func(width int) tile.Scorer[F]) *tile.Predictor[F] {
	return &tile.Predictor[F]{Scaler: &metadata.Scaler, ClassCount: len(metadata.Schema.Classes), Cost: cost, NewScorer: newScorer}
}

// OrZero returns model, or a pointer to its type's zero value if model is nil.
// A nil model, as from a failed fit, then behaves as an unfitted one.
func OrZero[M any](model *M) *M {
	if model == nil {
		return new(M)
	}
	return model
}

// ToClassifier converts the results of a Fit to those of [qnn.Learner.Learn]. A nil
// model becomes a nil interface.
func ToClassifier[M any, P interface {
	*M
	qnn.Classifier
}](model P, err error) (qnn.Classifier, error) {
	if model == nil {
		return nil, err
	}
	return model, err
}

var errNotFitted = fmt.Errorf("qnn: %w; use the result of a successful Fit or of modelfile.Load", qnn.ErrNotFitted)

// CheckFitted returns an error that wraps [qnn.ErrNotFitted] if c is nil.
func (c *Core) CheckFitted() error {
	if c == nil {
		return errNotFitted
	}
	return nil
}

// GetSchema returns a copy of the model's schema.
func (c *Core) GetSchema() qnn.Schema { return OrZero(c).metadata.Schema.Clone() }

// GetScaler returns a copy of the model's scaler.
func (c *Core) GetScaler() qnn.Scaler { return OrZero(c).metadata.Scaler.Clone() }

// GetHistory returns a copy of the model's history.
func (c *Core) GetHistory() qnn.History { return OrZero(c).metadata.History.Clone() }

// BuildSummary returns the result of build with notes on any calibration and thresholds, or a
// table that says that the model is not fitted.
func (c *Core) BuildSummary(build func() qnn.Table) qnn.Table {
	if err := c.CheckFitted(); err != nil {
		return qnn.Table{Title: err.Error()}
	}
	t := build()
	t.Notes = append(t.Notes, c.decision.ListNotes(c.metadata.Schema.Classes)...)
	return t
}

// MatchRows returns x with the model's features.
func (c *Core) MatchRows(x mat.Matrix) (*mat.Dense, error) {
	if err := c.CheckFitted(); err != nil {
		return nil, err
	}
	return c.metadata.Schema.Rows(x)
}

// PredictRow returns the label of one row, without allocating.
func (c *Core) PredictRow(row []float64) (int, error) {
	if err := c.CheckFitted(); err != nil {
		return 0, err
	} else if featureCount := len(c.metadata.Schema.Features); len(row) != featureCount {
		return 0, fmt.Errorf("qnn: %w: the model takes %d columns, but the row has %d", qnn.ErrShape, featureCount, len(row))
	}
	b, ok := c.buffers.Get().(*rowBuffer)
	if !ok {
		b = &rowBuffer{make([]float64, len(row)), make([]float64, len(c.metadata.Schema.Classes))}
	}
	defer c.buffers.Put(b)
	if copy(b.row, row); c.decision.IsZero() {
		return c.predictor.PredictRow(nil, b.row)
	}
	return c.PredictRowProbabilities(b.probabilities, b.row)
}

// PredictRowProbabilities sets the probabilities of one row, which must have the model's features, and returns its label.
func (c *Core) PredictRowProbabilities(probabilities, row []float64) (int, error) {
	label, err := c.predictor.PredictRow(probabilities, row)
	if err == nil && !c.decision.IsZero() {
		label = c.decision.ApplyToRow(probabilities)
	}
	return label, err
}

// Predict returns the label of each row of x.
func (c *Core) Predict(x mat.Matrix) ([]int, error) {
	result, err := c.computeOutputs(x, tile.Labels)
	return result.Labels, err
}

// PredictProbabilities returns the probabilities of each row of x.
func (c *Core) PredictProbabilities(x mat.Matrix) (*mat.Dense, error) {
	result, err := c.computeOutputs(x, tile.Probabilities)
	return result.Probabilities, err
}

// ComputeLogSumExp returns log Σₖ exp zₖ of the scores z of each row of x.
func (c *Core) ComputeLogSumExp(x mat.Matrix) ([]float64, error) {
	result, err := c.computeOutputs(x, tile.LogSumExp)
	return result.LogSumExp, err
}

func (c *Core) computeOutputs(x mat.Matrix, outputs tile.Outputs) (tile.Prediction, error) {
	rows, err := c.MatchRows(x)
	if err != nil {
		return tile.Prediction{}, err
	} else if c.decision.IsZero() || outputs == tile.LogSumExp {
		return c.predictor.Predict(rows, outputs)
	}
	result, err := c.predictor.Predict(rows, tile.Probabilities)
	if err == nil {
		result.Labels = c.decision.ApplyToRows(result.Probabilities)
	}
	return result, err
}
