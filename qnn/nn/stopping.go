package nn

import (
	"context"
	"fmt"
	"math"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/finite"
)

// Thresholds on trainer.gradientNorm.
const (
	smallGradientNorm = 1e-3 // below it, a step lowers the loss by less than float32 resolves
	largeGradientNorm = 1    // above it, the weights are not near a minimum
)

// An earlyStopping tracks the monitored loss, and saves the weights at its minimum.
// A check is an improvement if loss < referenceLoss·(1 - tolerance).
type earlyStopping struct {
	patience    int // checks without improvement before stopping; 0 for no limit
	tolerance   float64
	saveWeights bool

	referenceLoss            float64 // the loss at the last improvement
	checksWithoutImprovement int

	bestLoss    float64
	bestWeights []float32 // nil unless saveWeights
}

// newEarlyStopping takes a Config with the defaults applied.
func newEarlyStopping(c Config) earlyStopping {
	return earlyStopping{
		patience: c.Patience, tolerance: c.Tolerance, saveWeights: !c.KeepLast,
		referenceLoss: math.Inf(1), bestLoss: math.Inf(1),
	}
}

// recordCheck records the monitored loss at the given weights.
func (e *earlyStopping) recordCheck(loss float64, weights []float32) {
	if loss < e.bestLoss {
		e.bestLoss = loss
		if e.saveWeights {
			e.bestWeights = append(e.bestWeights[:0], weights...)
		}
	}
	if loss < e.referenceLoss*(1-e.tolerance) {
		e.referenceLoss, e.checksWithoutImprovement = loss, 0
	} else {
		e.checksWithoutImprovement++
	}
}

func (e *earlyStopping) hasStalled() bool {
	return e.patience > 0 && e.checksWithoutImprovement >= e.patience
}

// recordStep records the summed training loss after step passes, and applies the
// stopping criteria. If err is not nil, stop is true.
func (t *trainer) recordStep(ctx context.Context, step int, loss float64, getPenalty func() float64) (stop bool, err error) {
	history := &t.model.History
	history.Steps = step
	history.Curves[0].Add(step, loss/float64(len(t.trainingSet.Y)))
	if step%t.config.CheckEvery == 0 || step == t.config.Steps {
		if err := t.checkMonitoredLoss(ctx, step, loss, getPenalty); err != nil {
			return true, err
		}
	}
	switch stalled := t.earlyStopping.hasStalled(); {
	case stalled && t.validationSet != nil:
		history.Status = qnn.EarlyStop
	case stalled && (t.config.Batch > 0 || t.gradientNorm > largeGradientNorm):
		history.Status = qnn.Plateau
	case stalled:
		history.Status = qnn.Converged
	case step == t.config.Steps:
		history.Status = qnn.StepLimit
	}
	t.progress.SetDone(step)
	return history.Status != qnn.NotFitted, nil
}

// checkMonitoredLoss passes the validation loss to early stopping or, without a
// validation set, the penalized training loss.
func (t *trainer) checkMonitoredLoss(ctx context.Context, step int, trainingLoss float64, getPenalty func() float64) error {
	if t.validationSet == nil {
		t.earlyStopping.recordCheck(trainingLoss+getPenalty(), t.model.Weights)
		return nil
	}
	loss, err := t.validationPass.Run(ctx, nil)
	if err != nil {
		return err
	}
	if !finite.Is(loss) {
		return fmt.Errorf("nn: %w at %s %d: the validation loss is %g", ErrDiverged, t.model.History.Unit, step, loss)
	}
	t.model.History.Curves[1].Add(step, loss/float64(len(t.validationSet.Y)))
	t.earlyStopping.recordCheck(loss, t.model.Weights)
	return nil
}
