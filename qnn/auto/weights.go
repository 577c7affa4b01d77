package auto

import (
	"math"

	"github.com/qnnlab/qnnlab/qnn/eval"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
	"github.com/qnnlab/qnnlab/qnn/internal/scoring"
	"github.com/qnnlab/qnnlab/qnn/internal/simd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A greedySelection is greedy ensemble selection: each round adds to a mean of out-of-fold
// probabilities, with replacement, the candidate that gives it the lowest loss.
type greedySelection struct {
	probabilities []*mat.Dense // of each candidate
	counts        []float64    // how often each has been added
	mean          *mat.Dense
}

// roundCount is the number of rounds for each loss.
const roundCount = 8

func newGreedySelection(probabilities []*mat.Dense) *greedySelection {
	rowCount, classCount := probabilities[0].Dims()
	return &greedySelection{probabilities, make([]float64, len(probabilities)), mat.NewDense(rowCount, classCount, nil)}
}

// addBestCandidate runs one round, unless no candidate gives a loss below maxLoss. It returns the loss of the result.
func (g *greedySelection) addBestCandidate(computeLoss func(mean *mat.Dense) float64, maxLoss float64) float64 {
	share := 1 / (floats.Sum(g.counts) + 1)
	losses, trials := make([]float64, len(g.counts)), make([]mat.Dense, len(g.counts))
	par.ForEach(len(trials), func(c int) {
		trials[c].Scale(1-share, g.mean)
		floats.AddScaled(trials[c].RawMatrix().Data, share, g.probabilities[c].RawMatrix().Data)
		losses[c] = computeLoss(&trials[c])
	})
	if best := floats.MinIdx(losses); losses[best] < maxLoss {
		g.mean, maxLoss = &trials[best], losses[best]
		g.counts[best]++
	}
	return maxLoss
}

// selectWeights returns a weight for each matrix of out-of-fold probabilities, and their weighted mean. The first rounds minimize
// [scoring.SumLoss]. If s has a metric, which is noisier, further rounds follow for as long as they improve it.
func selectWeights(probabilities []*mat.Dense, rows validationRows, s scorer) (weights []float64, mean *mat.Dense) {
	g := newGreedySelection(probabilities)
	for range roundCount {
		g.addBestCandidate(func(mean *mat.Dense) float64 { return scoring.SumLoss(mean, rows.labels, rows.weights) }, math.Inf(1))
	}
	if s.metric != nil && rows.hasTwoLargeClasses(minAdjustmentRows) {
		s = s.fitThresholds(rows, g.mean)
		computeLoss := func(mean *mat.Dense) float64 {
			return -eval.NewRanking(s.metric).ComputeGain(s.computeScore(rows, mean))
		}
		for round, loss, previous := 0, computeLoss(g.mean), math.Inf(1); round < roundCount && loss < previous; round++ {
			previous, loss = loss, g.addBestCandidate(computeLoss, loss)
		}
	}
	return floats.ScaleTo(g.counts, 1/floats.Sum(g.counts), g.counts), g.mean
}

// fitInverseTemperature returns the β in [1/2, 2] for which probabilities proportional to pᵝ have
// the lowest log loss. A mean of models is less confident than it should be, so β is mostly above 1.
func fitInverseTemperature(probabilities *mat.Dense, rows validationRows) float64 {
	const minProbability = 1e-12
	const priorSlope = 2 // one more mistake, with a logit 2 too low, keeps β moderate on separable rows
	rowCount, classCount := probabilities.Dims()
	width := simd.PadToBlock[float32](rowCount)
	scores, tileLabels, rowWeights := simd.NewMatrix[float32](classCount, width), make([]float32, width), make([]float32, width)
	for i, label := range rows.labels {
		tileLabels[i], rowWeights[i] = float32(label), float32(rows.weights.GetWeight(i))
		for k, p := range probabilities.RawRowView(i) {
			scores.Row(k)[i] = float32(math.Log(max(p, minProbability)))
		}
	}
	return scoring.FitInverseTemperature(scores, tileLabels, rowWeights, priorSlope, 0.5, 2)
}
