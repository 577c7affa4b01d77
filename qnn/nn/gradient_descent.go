package nn

import (
	"context"
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/qnn/internal/simd"
)

// Multiples of the reference losses above which gradient descent has diverged.
const (
	stepDivergenceFactor  = 1e4 // for the loss of any step
	finalDivergenceFactor = 2   // for the minimum loss over the second half of the fit
)

// A gradientDescent runs the first-order optimizers: SGD, AdaGrad, RMSprop and Adam.
type gradientDescent struct {
	trainer      *trainer
	divergence   divergenceDetector
	learningRate float64
	stepCount    int

	firstMoment, secondMoment []float32 // running averages or sums of g and g²
	beta1Power, beta2Power    float64   // β₁ and β₂ to the power stepCount, for Adam's bias correction

	updateRules   []simd.OptimizerStep[float32] // one for each parameter group
	updateSegment func(start, end int)          // applyUpdateRules, bound once so that a step does not allocate
}

func (t *trainer) runGradientDescent(ctx context.Context) error {
	const minStepsForFinalCheck = 50
	d := &gradientDescent{
		trainer: t, divergence: t.newDivergenceDetector(ctx), learningRate: t.config.Rate,
		firstMoment: makeWeightVector[float32](t.model.Shape), secondMoment: makeWeightVector[float32](t.model.Shape),
		beta1Power: 1, beta2Power: 1,
		updateRules: make([]simd.OptimizerStep[float32], len(t.parameterGroups)),
	}
	d.updateSegment = d.applyUpdateRules
	runLoop := d.runFullBatch
	if t.config.Batch > 0 {
		runLoop = d.runMiniBatches
	}
	if err := runLoop(ctx); err != nil || d.stepCount < minStepsForFinalCheck {
		return err
	}
	// With too large a learning rate, the loss can oscillate at a high but bounded value.
	losses, rowCount := t.model.History.Curves[0].Values, len(t.trainingSet.Y)
	return d.checkDivergence(slices.Min(losses[len(losses)/2:])*float64(rowCount), rowCount, finalDivergenceFactor)
}

func (d *gradientDescent) runFullBatch(ctx context.Context) error {
	t := d.trainer
	rowCount := len(t.trainingSet.Y)
	for step := 0; ; step++ {
		loss, err := d.computeGradient(ctx, nil, rowCount)
		if err != nil {
			return err
		}
		if stop, err := t.recordStep(ctx, step, loss, t.computePenalty); stop {
			return err
		}
		d.updateWeights(rowCount)
	}
}

func (d *gradientDescent) runMiniBatches(ctx context.Context) error {
	t := d.trainer
	rowCount, batchSize := len(t.trainingSet.Y), t.config.Batch
	rowOrder := make([]int, rowCount)
	for i := range rowOrder {
		rowOrder[i] = i
	}
	plateauLength := countEpochs(3, 30, rowCount, batchSize) // in checks
	for epoch := 1; ; epoch++ {
		var epochLoss float64
		for start := 0; start < rowCount; start += batchSize {
			batch := rowOrder[start:min(start+batchSize, rowCount)]
			for i := range batch { // an incremental Fisher-Yates shuffle
				j := start + i + t.rng.IntN(rowCount-start-i)
				batch[i], rowOrder[j] = rowOrder[j], batch[i]
			}
			loss, err := d.computeGradient(ctx, batch, len(batch))
			if err != nil {
				return err
			}
			epochLoss += loss
			d.updateWeights(len(batch))
		}
		if stop, err := t.recordStep(ctx, epoch, epochLoss, t.computePenalty); stop {
			return err
		}
		if t.reduceRateOnPlateau && epoch%t.config.CheckEvery == 0 && t.earlyStopping.checksWithoutImprovement%plateauLength == plateauLength-1 {
			d.learningRate /= 2
		}
	}
}

// computeGradient runs backpropagation on the rowCount rows of batch, or on all
// the rows if batch is nil, and returns their summed loss.
func (d *gradientDescent) computeGradient(ctx context.Context, batch []int, rowCount int) (float64, error) {
	loss, err := d.trainer.trainingPass.Run(ctx, batch)
	if err != nil {
		return 0, err
	}
	return loss, d.checkDivergence(loss, rowCount, stepDivergenceFactor)
}

// checkDivergence returns ErrDiverged if loss, a sum over rowCount rows, has diverged by factor.
func (d *gradientDescent) checkDivergence(loss float64, rowCount int, factor float64) error {
	if diverged, err := d.divergence.hasDiverged(loss, factor); !diverged {
		return err
	}
	return d.trainer.newDivergenceError(d.stepCount, loss/float64(rowCount))
}

// updateWeights takes one step with the last gradient, a sum over rowCount rows.
func (d *gradientDescent) updateWeights(rowCount int) {
	t := d.trainer
	d.stepCount++
	rule, rate := simd.OptimizerStep[float32]{MeanGain: 1, Epsilon: 1e-7}, d.learningRate
	switch t.config.Optimizer {
	case SGD:
		rule.Epsilon = float32(rowCount) // the second moment is 0, so this divisor gives the mean gradient
	case AdaGrad:
		rule.SquareDecay, rule.SquareGain = 1, 1
	case RMSprop:
		const decay = 0.99
		rule.SquareDecay, rule.SquareGain = decay, 1-decay
	case Adam:
		const beta1, beta2, minPower = 0.9, 0.999, 1e-100 // minPower avoids denormals
		rule.MeanDecay, rule.MeanGain, rule.SquareDecay, rule.SquareGain = beta1, 1-beta1, beta2, 1-beta2
		d.beta1Power, d.beta2Power = max(beta1*d.beta1Power, minPower), max(beta2*d.beta2Power, minPower)
		rate *= math.Sqrt(1-d.beta2Power) / (1 - d.beta1Power) // bias correction
	}
	for k, group := range t.parameterGroups {
		weightDecay := 2 * group.penalty * float64(rowCount) / float64(len(t.trainingSet.Y))
		d.updateRules[k] = rule
		d.updateRules[k].Rate, d.updateRules[k].Penalty = float32(rate*group.scale), float32(weightDecay/(group.scale*group.scale))
		d.updateRules[k].Epsilon /= float32(group.scale)
	}
	t.penalty.zeroExemptTerms(t.model.Weights)
	t.trainingPass.ReduceSums(t.gradient, d.updateSegment)
}

// applyUpdateRules updates the weights in [start, end), once their gradient is final.
func (d *gradientDescent) applyUpdateRules(start, end int) {
	t := d.trainer
	for k, group := range t.parameterGroups {
		if i, j := max(start, group.start), min(end, group.end); i < j {
			d.updateRules[k].Apply(t.model.Weights[i:j], t.penalty.center[i:j], t.gradient[i:j], d.firstMoment[i:j], d.secondMoment[i:j])
		}
	}
}
