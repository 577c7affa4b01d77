package dbnn

import (
	"slices"

	"github.com/qnnlab/qnnlab/qnn/internal/scoring"
	"github.com/qnnlab/qnnlab/qnn/internal/simd"
)

// fitInverseTemperature calibrates the probabilities by temperature scaling. It returns
// the β that minimizes the log loss of softmax(β·scores) on a sample of set, where a
// subnet's score is that of its local winner.
//
// In-sample scores are overconfident, so it subtracts margin from the score of each
// row's own subnet, and adds pseudoErrorCount errors of the mean gap to the loss.
func fitInverseTemperature(n *network, set *trainingSet, margin float32) float64 {
	const maxRowCount, pseudoErrorCount = 512, 3
	rowIndexes := set.sampleRows(maxRowCount)
	tileWidth := simd.PadToBlock[float32](len(rowIndexes))
	scores := simd.NewMatrix[float32](n.subnetCount, tileWidth)
	labels, rowWeights := make([]float32, tileWidth), make([]float32, tileWidth)
	var meanGap float64 // between the two largest scores of a row
	for r, i := range rowIndexes {
		n.computeActivations(set.x.Row(int(i)), 1)
		labels[r], rowWeights[r] = float32(set.rowSubnets[i]), 1
		maxScore, secondScore := float32(maskedActivation), float32(maskedActivation)
		for subnet := range n.subnetCount {
			score := slices.Max(n.scores.Data[subnet*n.nodesPerSubnet:][:n.nodesPerSubnet])
			scores.Row(subnet)[r] = score
			maxScore, secondScore = max(maxScore, score), max(secondScore, min(maxScore, score))
		}
		for subnet := range n.subnetCount {
			scores.Row(subnet)[r] -= maxScore
		}
		scores.Row(int(set.rowSubnets[i]))[r] -= margin
		meanGap += float64(maxScore-secondScore) / float64(len(rowIndexes))
	}
	if meanGap < 1e-30 {
		return 1
	}
	return scoring.FitInverseTemperature(scores, labels, rowWeights, pseudoErrorCount*meanGap, 0.01/meanGap, 100/meanGap)
}
