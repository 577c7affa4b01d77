package auto

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/dbnn"
	"github.com/qnnlab/qnnlab/qnn/gmm"
	"github.com/qnnlab/qnnlab/qnn/nn"
)

// A Candidate is a model's Config, with the Encoding of its inputs. The Learner of each
// row of [Selection.Search] is an [eval.Method] that holds one.
type Candidate struct {
	Name     string
	Encoding Encoding
	Learner  qnn.Learner // an nn.Config, a gmm.ClassifierConfig or a dbnn.Config
}

// Learn implements [qnn.Learner]. It fits the candidate by itself, as an *[Ensemble] of one model.
func (c Candidate) Learn(ctx context.Context, d *qnn.Dataset) (qnn.Classifier, error) {
	if c.Encoding < 0 || c.Encoding >= encodingCount {
		return nil, fmt.Errorf("auto: invalid Candidate.Encoding %d", c.Encoding)
	}
	switch c.Learner.(type) {
	case nn.Config, gmm.ClassifierConfig, dbnn.Config:
	default:
		return nil, fmt.Errorf("auto: invalid Candidate.Learner of type %T; expected nn.Config, gmm.ClassifierConfig or dbnn.Config", c.Learner)
	}
	t, err := newTable(d)
	if err != nil {
		return nil, err
	}
	e := c.Encoding.fitEncoder(t.rows, &t.metadata.Scaler, limitThresholds(t.rows))
	model, err := c.Learner.Learn(ctx, e.encodeDataset(t.rows))
	if model == nil {
		return nil, err
	}
	return newEnsemble(ensembleData{
		Metadata: t.metadata, InverseTemperature: 1,
		Members: []Member{{Name: c.Name, Encoding: c.Encoding, Weight: 1, ModelCount: 1}},
		Groups:  []modelGroup{{e, []memberModel{model.(memberModel)}, []float64{1}}},
	}), err
}

// prepareLearner returns the learner for one fold, with its own seed. A network that
// stops early monitors the fold's validation rows.
func (c Candidate) prepareLearner(foldIndex int, validationSet *qnn.Dataset) qnn.Learner {
	switch config := c.Learner.(type) {
	case nn.Config:
		config.Seed += uint64(foldIndex)
		if config.Holdout > 0 {
			config.Holdout, config.Validation = 0, validationSet
		}
		return config
	case dbnn.Config:
		config.Seed += uint64(foldIndex)
		return config
	}
	return c.Learner
}

// Limits on the work of a candidate.
const (
	maxThresholdCount = 24      // in one column
	maxThresholdTerms = 512     // in all columns
	maxThresholdCells = 1 << 25 // rows × threshold terms, which bounds the memory of encoded rows

	maxDBNNWeights  = 1 << 16
	maxCholeskyCost = 1e10 // classes × features³; above this, covariances are diagonal
)

// limitThresholds returns the maximum number of thresholds in each numeric column of d.
func limitThresholds(d *qnn.Dataset) int {
	numericCount := 0
	for _, column := range d.Schema().Columns() {
		if column.Kind == qnn.NumericColumn {
			numericCount++
		}
	}
	return min(maxThresholdCount, min(maxThresholdTerms, maxThresholdCells/len(d.Y))/max(numericCount, 1))
}

// listCandidates returns the candidates for d, fastest first, configured to train on rowCount
// rows. They were chosen for their accuracy as an ensemble, on the tables of docs/performance.md.
func listCandidates(d *qnn.Dataset, rowCount int, seed uint64) []Candidate {
	_, featureCount := d.Dims()
	classCount := len(d.Classes)

	configureLinear := func(penalty float64) nn.Config {
		return nn.Config{Neuron: nn.Conventional, Unscaled: true, Penalty: penalty, Steps: 40}
	}
	gaussian := gmm.ClassifierConfig{K: 1, Form: gmm.Full, Shrinkage: 0.3}
	if float64(classCount)*math.Pow(float64(featureCount), 3) > maxCholeskyCost {
		gaussian.Form = gmm.Diagonal
	}
	nodeCount := min(max(maxDBNNWeights/(classCount*featureCount), 1), 32)

	// These stop early on validation rows, so they need only a weak penalty.
	configureLBFGS := func(c nn.Config) nn.Config {
		c.Unscaled, c.Seed, c.Holdout = true, seed, 0.2
		c.Steps, c.CheckEvery, c.Patience = 150, 5, 5
		return c
	}
	adamConfig := nn.Config{
		Neuron: nn.Conventional, Hidden: []int{64, 64}, Penalty: 0.5, Unscaled: true, Seed: seed, Holdout: 0.2,
		Rate: 0.01, Batch: min(max(rowCount/256, 128), 1024), Steps: min(max(200_000/rowCount, 15), 250), Patience: 10,
	}
	candidates := []Candidate{
		{"linear model", Scaled, configureLinear(3)},
		{"additive model", Thresholds, configureLinear(1)},
		{"shrunk Gaussian", Scaled, gaussian},
		{"quadratic layer", Scaled, configureLBFGS(nn.Config{Rank: 2, Penalty: 0.01})},
		{"DBNN", Thresholds, dbnn.Config{Nodes: nodeCount, Epochs: 20, Unscaled: true, Seed: seed}},
		{"network 64-64", Scaled, adamConfig},
		{"network 64-64", Thresholds, adamConfig},
		{"network 32-32", Thresholds, configureLBFGS(nn.Config{Neuron: nn.Conventional, Hidden: []int{32, 32}, Penalty: 0.1})},
		{"quadratic network 32", Scaled, configureLBFGS(nn.Config{Hidden: []int{32}, Penalty: 0.3})},
	}
	if len(d.Y) >= 20*classCount*featureCount { // enough rows to estimate even a very narrow covariance
		candidates = slices.Insert(candidates, 3, Candidate{"unshrunk Gaussian", Scaled, gmm.ClassifierConfig{K: 1, Pooling: 0.01}})
	}
	return candidates
}
