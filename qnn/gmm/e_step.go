package gmm

import (
	"cmp"
	"math"

	"github.com/qnnlab/qnnlab/qnn/internal/simd"
	"github.com/qnnlab/qnnlab/qnn/internal/tile"
)

// An eStepOutput is what an E step sums besides the log-likelihood.
type eStepOutput int

const (
	logLikelihoodOnly     eStepOutput = iota
	sufficientStatistics              // for the M step
	classificationEntropy             // in the first element of the statistics
)

// runEStep computes the responsibilities (Eq. 3) and returns the log-likelihood per row.
func (e *emState) runEStep(output eStepOutput) (float64, error) {
	e.output = output
	e.selectEngine()
	e.forEachComponent(len(e.gaussians), e.loadTask)
	logLikelihood, err := e.pass.Run(e.ctx, nil)
	if err = cmp.Or(err, e.ctx.Err()); err != nil { // a worker may have stopped within a tile
		return 0, err
	}
	if output != logLikelihoodOnly {
		e.statistics = e.pass.ReduceInPlace()
	}
	return logLikelihood / float64(e.rowCount), nil
}

// computeEntropy returns the entropy of an [emResult] for the parameters of the last E step.
func (e *emState) computeEntropy() (float64, error) {
	if e.output != classificationEntropy {
		if _, err := e.runEStep(classificationEntropy); err != nil {
			return math.NaN(), err
		}
	}
	return e.statistics[0], nil
}

// An eStepWorker runs the E step on one tile at a time. It implements [tile.Worker].
type eStepWorker struct {
	engineWorker
	em *emState
}

func (w eStepWorker) Add(statistics, logLikelihoods []float64, t tile.Tile[float64]) {
	responsibilities := w.computeScores(t.X)
	simd.Softmax(responsibilities, t.Label, t.Weight, logLikelihoods) // normalizes the scores in place
	switch w.em.output {
	case sufficientStatistics:
		w.accumulateStatistics(statistics, t.X, responsibilities)
	case classificationEntropy:
		statistics[0] -= sumLogMaxima(responsibilities, t.Weight)
	}
}

// sumLogMaxima returns Σᵢ wᵢ·log maxₖ r[k, i]/wᵢ for the weighted responsibilities r, which it overwrites.
func sumLogMaxima(r matrix, weights []float64) (sum float64) {
	maxima := r.Row(0)
	for k := 1; k < r.Rows; k++ {
		for i, v := range r.Row(k) {
			maxima[i] = max(maxima[i], v)
		}
	}
	product := 1.0 // of rows of weight 1, to save logarithms; each factor is at least 1/maxComponents
	for i, weight := range weights {
		if weight == 1 {
			product *= maxima[i]
		} else if maxima[i] > 0 {
			sum += weight * math.Log(maxima[i]/weight)
		}
		if (i+1)%simd.GetBlockSize[float64]() == 0 {
			sum, product = sum+math.Log(product), 1
		}
	}
	return sum
}
