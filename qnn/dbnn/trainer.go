package dbnn

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/fitted"
	"github.com/qnnlab/qnnlab/qnn/internal/sampling"
	"github.com/qnnlab/qnnlab/qnn/internal/track"
)

const (
	maxWeightCount  = 1 << 28
	maxWinCountRows = 100_000 // bounds the time that a canceled fit takes to return
)

// A trainer holds the state of one fit.
type trainer struct {
	trainingSet  *trainingSet
	network      *network
	randomSource *rand.PCG
	model        modelData // without Weights, WinCounts and InverseTemperature, which buildModel computes

	margin              float32
	divergenceThreshold float32 // on the magnitude of a weight

	averageWeights []float32 // the Polyak average of network.w; nil with Config.KeepLast
	snapshotCount  int       // the number of terms in averageWeights
}

func (c Config) newTrainer(d *qnn.Dataset) (*trainer, error) {
	d = fitted.DropZeroWeightRows(d)
	if err := cmp.Or(c.validateFields(), d.ValidateForTraining()); err != nil {
		return nil, err
	}
	scaler, err := fitted.FitScaler(d, c.Standardize || c.Unscaled)
	if err != nil {
		return nil, err
	}
	if c.Unscaled {
		scaler = scaler.FillOnly()
		if c.Basis == Radial {
			scaler.Shift = scaler.Fill // centering preserves distances, and avoids cancellation in float32
		}
	}
	model := modelData{Schema: d.Schema(), Scaler: scaler, ClassRowCounts: d.Counts(), NodesPerClass: cmp.Or(c.Nodes, 8)}
	featureCount, classCount := len(model.Schema.Features), len(model.ClassRowCounts)
	if model.NodesPerClass > maxWeightCount/(featureCount+1)/classCount {
		return nil, fmt.Errorf("dbnn: invalid Config.Nodes %d; with %d classes and %d features, it exceeds the limit of %d weights", model.NodesPerClass, classCount, featureCount, maxWeightCount)
	}
	t := &trainer{randomSource: sampling.DBNNStream.NewSource(c.Seed), model: model}
	if t.trainingSet, err = newTrainingSet(d, &scaler, model.ClassRowCounts); err != nil {
		return nil, err
	}
	t.trainingSet.shuffleRows(t.randomSource)
	t.initializeNetwork(c)
	if !c.KeepLast {
		t.averageWeights = slices.Clone(t.network.w.Data)
	}
	t.model.BasisFunction = t.network.basisFunction
	t.model.History = qnn.History{
		Model: formatModelName(t.network), Unit: "epoch", Quantity: "fraction of rows that caused an update", Curves: []qnn.Curve{{Name: "training"}},
	}
	return t, nil
}

// formatModelName returns the paper's name for n, as in "radial SCH-DBNN(3×8)".
func formatModelName(n *network) string {
	name := "DBNN"
	if n.nodesPerSubnet > 1 {
		name = fmt.Sprintf("SCH-DBNN(%d×%d)", n.subnetCount, n.nodesPerSubnet)
		if n.gamma != 0 {
			name = "E" + name
		}
	}
	if n.Basis != Linear {
		name = n.Basis.String() + " " + name
	}
	return name
}

// runEpochs trains until an epoch makes no update or maxEpochs is reached, and
// records each epoch in the history.
func (t *trainer) runEpochs(ctx context.Context, maxEpochs int, progress *track.Tracker) error {
	history := &t.model.History
	for history.Status == qnn.NotFitted {
		updateCount, err := t.runEpoch(ctx)
		if err != nil {
			return err
		}
		history.Steps++
		history.Curves[0].Add(history.Steps, float64(updateCount)/float64(t.trainingSet.x.Rows))
		if updateCount == 0 {
			history.Status = qnn.Converged
		} else if history.Steps == maxEpochs {
			history.Status = qnn.StepLimit
		}
		progress.SetDone(history.Steps)
	}
	return nil
}

// runEpoch visits every row in a new random order, and counts those that caused an update.
func (t *trainer) runEpoch(ctx context.Context) (updateCount int, err error) {
	const checkInterval = 512 // rows between checks for cancellation and divergence, and between snapshots
	set := t.trainingSet
	set.resampleRows(t.randomSource)
	set.shuffleRows(t.randomSource)
	for rowIndexes := range slices.Chunk(set.rowOrder, checkInterval) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		for batch := range slices.Chunk(rowIndexes, maxBatchSize) {
			updateCount += t.network.applyLearningRule(set.gatherBatch(batch))
		}
		if t.hasDiverged() {
			return 0, fmt.Errorf("dbnn: training diverged in epoch %d; lower Config.Rate from %.3g, or Config.Gamma from %.3g", t.model.History.Steps+1, t.network.eta, t.network.gamma)
		}
		t.updatePolyakAverage()
	}
	return updateCount, nil
}

// hasDiverged reports whether a weight is NaN or exceeds divergenceThreshold in magnitude.
func (t *trainer) hasDiverged() bool {
	n, threshold := t.network, t.divergenceThreshold
	for j := range n.w.Rows {
		if j == n.w.Rows-1 && n.Basis == Radial {
			break // the bias is a function of the center
		}
		for _, w := range n.w.Row(j)[:n.countNodes()] {
			if computeAbs(w) > threshold || math.IsNaN(float64(w)) {
				return true
			}
		}
	}
	return false
}

// buildModel returns the model for the current state of the fit.
func (t *trainer) buildModel() *Model {
	n, data := t.selectNetwork(), t.model
	data.History = data.History.Clone()
	nodeCount := len(data.ClassRowCounts) * data.NodesPerClass
	data.Weights, data.WinCounts = make([]float32, nodeCount*n.w.Rows), make([]int, nodeCount)
	winCounts := countWins(n, t.trainingSet)
	for subnet, class := range t.trainingSet.subnetClasses {
		for k := range data.NodesPerClass {
			node := subnet*data.NodesPerClass + k
			data.WinCounts[class*data.NodesPerClass+k] = winCounts[node]
			weights := data.getNodeWeights(class, k)
			for j := range weights {
				weights[j] = n.w.Row(j)[node]
			}
		}
	}
	data.InverseTemperature = fitInverseTemperature(n, t.trainingSet, t.margin)
	return newModel(data)
}

// countWins counts, for each node of n, the rows of its class for which it is the local winner.
func countWins(n *network, set *trainingSet) []int {
	winCounts := make([]int, n.w.Cols)
	for _, i := range set.sampleRows(maxWinCountRows) {
		n.computeActivations(set.x.Row(int(i)), 1)
		winCounts[n.findLocalWinner(0, int(set.rowSubnets[i]))]++
	}
	return winCounts
}
