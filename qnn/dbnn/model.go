package dbnn

import (
	"fmt"

	"github.com/qnnlab/qnnlab/qnn"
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

func newModel(data modelData) *Model {
	fitted.Register((*Model).getCore, func(m *Model, core *fitted.Core) *Model { return &Model{m.data, core} })
	blocks := data.buildScoringMatrix()
	classCount, featureCount := len(data.ClassRowCounts), len(data.Schema.Features)
	cost := tile.Cost{Memory: featureCount + 2*classCount, Work: blocks.Rows * (featureCount + 3)}
	predictor := fitted.NewTilePredictor(data.Metadata, cost, func(tileWidth int) tile.Scorer[float32] { return newScorer(blocks, classCount, tileWidth) })
	return &Model{data, fitted.NewCore(data.Metadata, predictor)}
}

func (m *Model) getCore() *fitted.Core { return fitted.OrZero(m).core }

// Predict returns, for each row of x, the class of the global winner.
func (m *Model) Predict(x mat.Matrix) ([]int, error) { return m.getCore().Predict(x) }

// PredictRow is Predict for one row. It does not allocate.
func (m *Model) PredictRow(x []float64) (int, error) { return m.getCore().PredictRow(x) }

// Probabilities returns the softmax of the local winners' activations, calibrated
// by temperature scaling on the training rows. The learning rule does not optimize
// a likelihood, so the probabilities are approximate.
func (m *Model) Probabilities(x mat.Matrix) (*mat.Dense, error) {
	return m.getCore().PredictProbabilities(x)
}

// Schema returns the names that the model was fitted with.
func (m *Model) Schema() qnn.Schema { return m.getCore().GetSchema() }

// History returns the fraction of the rows that caused an update in each epoch,
// and why the fit stopped.
func (m *Model) History() qnn.History { return m.getCore().GetHistory() }

// Basis returns the kind of the model's nodes.
func (m *Model) Basis() Basis { return fitted.OrZero(m).data.BasisFunction.Basis }

// Parameters returns the number of weights and biases that were learned.
func (m *Model) Parameters() int {
	data := &fitted.OrZero(m).data
	if data.BasisFunction.Basis == Radial {
		return len(data.Weights) - len(data.WinCounts)
	}
	return len(data.Weights)
}

// String summarizes the model, with the win count of each node.
func (m *Model) String() string { return m.getCore().BuildSummary(m.buildSummary).String() }

// HTML returns the summary as an HTML table.
func (m *Model) HTML() string { return m.getCore().BuildSummary(m.buildSummary).HTML() }

func (m *Model) buildSummary() qnn.Table {
	const maxShownClasses, maxShownNodes = 30, 20
	data := &m.data
	t := qnn.Table{
		Title:  fmt.Sprintf("%s: %d features, %d parameters, %v", data.History.Model, len(data.Schema.Features), m.Parameters(), data.History),
		Header: []string{"class"},
		Notes:  []string{"Each node is shown with the training rows of its class that it wins."},
	}
	shownNodeCount := min(data.NodesPerClass, maxShownNodes)
	for k := range shownNodeCount {
		t.Header = append(t.Header, fmt.Sprint("node ", k+1))
	}
	for class, name := range data.Schema.Classes[:min(len(data.ClassRowCounts), maxShownClasses)] {
		cells := []any{name}
		for _, winCount := range data.getWinCounts(class)[:shownNodeCount] {
			cells = append(cells, winCount)
		}
		t.Add(cells...)
	}
	if shownNodeCount < data.NodesPerClass || len(t.Rows) < len(data.ClassRowCounts) {
		t.Notes = append(t.Notes, "Subnets returns those that are left out.")
	}
	t.Notes = append(t.Notes, data.Scaler.Notes()...)
	return t
}
