package nn

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/finite"
)

// Errors that a failed fit wraps.
var (
	ErrDiverged   = errors.New("training diverged")         // the loss overflowed, or ended far above its initial value
	ErrNoProgress = errors.New("training made no progress") // the optimizer stalled at or above the baseline loss
)

// A divergenceDetector compares losses with two references on all the training rows.
type divergenceDetector struct {
	uniformLoss    float64
	getInitialLoss func() (float64, error) // lazy, as it costs a pass
}

// newDivergenceDetector takes the current weights as the initial ones.
func (t *trainer) newDivergenceDetector(ctx context.Context) divergenceDetector {
	initialWeights := copyPadded[float32](t.model.Shape, t.model.Weights)
	return divergenceDetector{
		uniformLoss:    t.loss.computeUniformLoss(),
		getInitialLoss: sync.OnceValues(func() (float64, error) { return t.computeLoss(ctx, initialWeights) }),
	}
}

// hasDiverged reports whether a summed loss is not finite, or exceeds factor times
// both the uniform and the initial loss.
func (d divergenceDetector) hasDiverged(loss, factor float64) (bool, error) {
	if !finite.Is(loss) {
		return true, nil
	}
	if loss <= factor*d.uniformLoss {
		return false, nil
	}
	initialLoss, err := d.getInitialLoss()
	isBounded := loss <= factor*initialLoss // false if initialLoss is NaN
	return err == nil && !isBounded, err
}

// newDivergenceError returns ErrDiverged with the step, the loss and a remedy.
func (t *trainer) newDivergenceError(step int, meanLoss float64) error {
	remedy := fmt.Sprintf("lower Config.Rate from %.3g", t.config.Rate)
	if step == 0 {
		remedy = "scale the features"
	} else if t.config.Unscaled {
		remedy += ", or scale the features"
	}
	return fmt.Errorf("nn: %w at step %d, where the loss is %.3g; %s", ErrDiverged, step, meanLoss, remedy)
}

// checkProgress returns ErrNoProgress for a finished fit whose loss is not below
// the baseline loss, unless it is at a minimum or the caller limited its Steps.
func (t *trainer) checkProgress() error {
	history, rowCount := t.model.History, float64(len(t.trainingSet.Y))
	loss, baselineLoss := rowCount*slices.Min(history.Curves[0].Values), t.loss.computeBaselineLoss()
	var failed bool
	switch {
	case history.Status == qnn.LineSearchFailed || history.Status == qnn.Plateau && t.config.Optimizer == LBFGS:
		failed = loss > 1.01*baselineLoss || history.Steps == 0 && !t.isWarmStart
	case history.Status != qnn.StepLimit || !t.hasExplicitSteps:
		failed = loss > 2*t.loss.computeUniformLoss() && !t.isWarmStart // the penalty can keep a warm start at a high loss
	}
	if !failed {
		return nil
	}
	remedy := fmt.Sprintf("check Config.Penalty, which is %g, and the features' outliers", t.config.Penalty)
	if t.config.Unscaled {
		remedy = "scale the features, or unset Config.Unscaled"
	}
	return fmt.Errorf("nn: %w: %v with a loss of %.3g, against a baseline of %.3g; %s", ErrNoProgress, history, loss/rowCount, baselineLoss/rowCount, remedy)
}
