package nn

import (
	"fmt"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/finite"
	"github.com/qnnlab/qnnlab/qnn/internal/fitted"
	"github.com/qnnlab/qnnlab/qnn/internal/tile"
	"gonum.org/v1/gonum/mat"
)

// A Model is a fitted network. It is immutable and safe for concurrent use.
// The methods of a nil or zero Model return [qnn.ErrNotFitted] or a zero value.
type Model struct {
	data modelData
	core *fitted.Core
}

// modelData holds the data that defines a Model.
type modelData struct {
	fitted.Metadata
	Shape   shape
	Weights []float32
	Choice  *hyperparameters // nil unless the fit searched for its penalties
}

// newModel returns a model with its own copy of the fields of data that training modifies.
func newModel(data modelData) *Model {
	fitted.Register((*Model).getCore, func(m *Model, core *fitted.Core) *Model { return &Model{m.data, core} })
	data.Weights, data.History = slices.Clone(data.Weights[:data.Shape.countParameters()]), data.History.Clone()
	data.History.Model = data.Shape.String()
	return &Model{data, fitted.NewCore(data.Metadata, fitted.NewTilePredictor(data.Metadata, data.Shape.estimateCost(false), func(tileWidth int) tile.Scorer[float32] {
		return newNetwork(data.Shape, data.Weights, tileWidth, false).computeLogits
	}))}
}

func (m *Model) getCore() *fitted.Core { return fitted.OrZero(m).core }

// Predict returns the most probable class of each row of x (Eq. 8), as an index into
// the Classes of the model's Schema. A *qnn.Dataset is matched by column name.
func (m *Model) Predict(x mat.Matrix) ([]int, error) { return m.getCore().Predict(x) }

// PredictRow is Predict for one row. It does not allocate.
func (m *Model) PredictRow(x []float64) (int, error) { return m.getCore().PredictRow(x) }

// Probabilities returns the probability of each class for each row of x.
func (m *Model) Probabilities(x mat.Matrix) (*mat.Dense, error) {
	return m.getCore().PredictProbabilities(x)
}

// Schema returns the names of the features and classes.
func (m *Model) Schema() qnn.Schema { return m.getCore().GetSchema() }

// Scaler returns the map from raw rows to the first layer's input.
func (m *Model) Scaler() qnn.Scaler { return m.getCore().GetScaler() }

// History returns the mean loss at each step, and why training stopped.
func (m *Model) History() qnn.History { return m.getCore().GetHistory() }

// Sizes returns the numbers of features, of neurons in each hidden layer, and
// of classes (Eq. 15).
func (m *Model) Sizes() []int { return slices.Clone(fitted.OrZero(m).data.Shape.Sizes) }

// Parameters returns the number of weights and biases.
func (m *Model) Parameters() int { return len(fitted.OrZero(m).data.Weights) }

// String summarizes the network and its training.
func (m *Model) String() string { return m.getCore().BuildSummary(m.buildSummary).String() }

// HTML returns the summary as an HTML table.
func (m *Model) HTML() string { return m.getCore().BuildSummary(m.buildSummary).HTML() }

func (m *Model) buildSummary() qnn.Table {
	data, neuronKind := m.data, "Conventional"
	if data.Shape.Rank > 0 {
		neuronKind = "Quadratic"
	}
	t := qnn.Table{Title: fmt.Sprintf("%s network %v", neuronKind, data.Shape)}
	t.Add("parameters", m.Parameters())
	if data.Choice != nil {
		t.Add("cross-validated settings", *data.Choice)
	}
	t.Add("training", data.History)
	for _, curve := range data.History.Curves {
		if len(curve.Values) > 0 {
			t.Add(curve.Name+" loss", fmt.Sprintf("%.4g at the end, %.4g at best", curve.Values[len(curve.Values)-1], slices.Min(curve.Values)))
		}
	}
	t.Notes = data.Scaler.Notes()
	return t
}

// validateData checks the shape against the schema and the weights. Its errors have no
// package prefix.
func (d modelData) validateData() error {
	if err := d.Shape.validateSizes(); err != nil {
		return err
	}
	sizes, featureCount, classCount := d.Shape.Sizes, len(d.Schema.Features), len(d.Schema.Classes)
	if sizes[0] != featureCount || sizes[len(sizes)-1] != classCount {
		return fmt.Errorf("%w: the network %v has %d feature names and %d class names", qnn.ErrShape, d.Shape, featureCount, classCount)
	}
	if count := d.Shape.countParameters(); len(d.Weights) != count {
		return fmt.Errorf("%w: len(Weights) is %d, expected %d for the network %v", qnn.ErrShape, len(d.Weights), count, d.Shape)
	}
	if i := finite.IndexNonFinite(d.Weights); i >= 0 {
		return fmt.Errorf("invalid Weights[%d] %g; it must be finite in float32", i, d.Weights[i])
	}
	return nil
}
