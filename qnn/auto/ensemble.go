package auto

import (
	"encoding"
	"fmt"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/fitted"
	"github.com/qnnlab/qnnlab/qnn/internal/matrixjson"
	"gonum.org/v1/gonum/mat"
)

// An Ensemble is a calibrated mean of networks, mixtures and DBNNs. It gives class k a
// probability proportional to
//
//	(Σₘ wₘ·pₘ(k | eₘ(x)))ᵝ,
//
// where model m has the weight wₘ and the encoder eₘ. It is immutable and safe for concurrent
// use. The methods of a nil or zero Ensemble return [qnn.ErrNotFitted] or a zero value.
type Ensemble struct {
	data ensembleData
	core *fitted.Core
}

// A Member is a [Candidate] in an Ensemble: the mean of its models, one from each fold.
type Member struct {
	Name       string
	Encoding   Encoding
	Weight     float64
	ModelCount int
}

type ensembleData struct {
	fitted.Metadata
	Members            []Member
	Groups             []modelGroup
	InverseTemperature float64 // β
}

// A modelGroup holds the models that share an encoder.
type modelGroup struct {
	encoder encoder
	models  []memberModel
	weights []float64
}

// A memberModel is an *nn.Model, a *gmm.Classifier or a *dbnn.Model.
type memberModel interface {
	qnn.Classifier
	Parameters() int
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

func newEnsemble(data ensembleData) *Ensemble {
	fitted.Register((*Ensemble).getCore, func(e *Ensemble, core *fitted.Core) *Ensemble { return &Ensemble{e.data, core} })
	data.History.Model, data.History.Unit = "ensemble", "fit"
	return &Ensemble{data, fitted.NewCore(data.Metadata, newEnsemblePredictor(data))}
}

func (e *Ensemble) getCore() *fitted.Core { return fitted.OrZero(e).core }

// Probabilities returns the probability of each class for each row of x. A *qnn.Dataset
// is matched by column name.
func (e *Ensemble) Probabilities(x mat.Matrix) (*mat.Dense, error) {
	return e.getCore().PredictProbabilities(x)
}

// Predict returns the class of each row of x, as an index into the Classes of the
// Schema. That is the most probable one, unless the ensemble has thresholds.
func (e *Ensemble) Predict(x mat.Matrix) ([]int, error) { return e.getCore().Predict(x) }

// PredictRow is Predict for one row. It does not allocate.
func (e *Ensemble) PredictRow(x []float64) (int, error) { return e.getCore().PredictRow(x) }

// Schema returns the names of the features and classes.
func (e *Ensemble) Schema() qnn.Schema { return e.getCore().GetSchema() }

// History returns the number of fits that the search made, as Steps. Its Status is
// Converged, StepLimit if the TimeBudget ended the search, or Interrupted.
func (e *Ensemble) History() qnn.History { return e.getCore().GetHistory() }

// Members returns the members, by descending weight. The weights sum to 1.
func (e *Ensemble) Members() []Member { return slices.Clone(fitted.OrZero(e).data.Members) }

// Parameters returns the number of parameters of all the models.
func (e *Ensemble) Parameters() (count int) {
	for _, group := range fitted.OrZero(e).data.Groups {
		for _, model := range group.models {
			count += model.Parameters()
		}
	}
	return count
}

// String lists the members and their weights.
func (e *Ensemble) String() string { return e.getCore().BuildSummary(e.buildSummary).String() }

// HTML returns the summary as an HTML table.
func (e *Ensemble) HTML() string { return e.getCore().BuildSummary(e.buildSummary).HTML() }

func (e *Ensemble) buildSummary() qnn.Table {
	t := qnn.Table{
		Title:  fmt.Sprintf("Ensemble with %d parameters", e.Parameters()),
		Header: []string{"member", "encoding", "weight", "models"}, Notes: e.listNotes(),
	}
	for _, m := range e.data.Members {
		t.Add(m.Name, m.Encoding, formatWeight(m.Weight), m.ModelCount)
	}
	return t
}

// listNotes returns the notes on missing and outlying cells, and on a search that was cut short.
func (e *Ensemble) listNotes() []string {
	d := fitted.OrZero(e).data
	notes := d.Scaler.Notes()
	switch d.History.Status {
	case qnn.StepLimit:
		notes = append(notes, "The TimeBudget ended the search early.")
	case qnn.Interrupted:
		notes = append(notes, "The search was interrupted.")
	}
	return notes
}

func formatWeight(weight float64) string { return fmt.Sprintf("%.2f", weight) }

// MarshalJSON returns an error, as a model is stored with package modelfile.
func (*Ensemble) MarshalJSON() ([]byte, error) { return nil, matrixjson.ErrModel }
