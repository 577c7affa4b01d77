package dbnn

import (
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
)

// updatePolyakAverage adds a snapshot of the weights to their running average. This
// is Polyak averaging with linear weights: snapshot i has a weight proportional to i.
func (t *trainer) updatePolyakAverage() {
	t.snapshotCount++
	stepSize, w := 2/float32(t.snapshotCount+1), t.network.w.Data
	for i, average := range t.averageWeights {
		t.averageWeights[i] = average + stepSize*(w[i]-average)
	}
}

// selectNetwork returns the network with the averaged weights. With Config.KeepLast,
// or if the last epoch made no update, it returns the current one.
func (t *trainer) selectNetwork() *network {
	if t.averageWeights == nil || t.model.History.Status == qnn.Converged {
		return t.network
	}
	n := *t.network
	n.w.Data = slices.Clone(t.averageWeights)
	if n.Basis == Radial {
		for node := range n.countNodes() {
			n.moveCenter(node, t.trainingSet.x.Row(0), 0) // a zero step recomputes the bias
		}
	}
	return &n
}
