package nn

import (
	"context"
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/finite"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"
)

// curvaturePairCount is the memory of L-BFGS: the number of pairs (sₖ, yₖ) that it keeps.
const curvaturePairCount = 10

// runLBFGS minimizes the penalized loss by L-BFGS. Its two parts are gonum's:
//
//   - [optimize.LBFGS] stores the curvature pairs, and computes each search
//     direction from them by the two-loop recursion.
//   - [optimize.Bisection] is the line search. It finds a step that meets the strong
//     Wolfe conditions: the Armijo condition with c₁ = 0, and the curvature
//     condition with c₂ = 0.9.
//
// It drives them one evaluation at a time, which avoids the goroutines and copies
// of optimize.Minimize.
func (t *trainer) runLBFGS(ctx context.Context) error {
	weights := t.model.Weights
	location := &optimize.Location{X: make([]float64, len(weights)), Gradient: make([]float64, len(weights))}
	t.setLocation(location, weights)
	loss, err := t.evaluateObjective(ctx, location)
	if err != nil {
		return err
	}
	if math.IsInf(location.F, 1) {
		return t.newDivergenceError(0, loss)
	}
	getPenalty := func() float64 { return location.F - loss }
	t.recordGradientNorm(location)
	if stop, err := t.recordStep(ctx, 0, loss, getPenalty); stop {
		return err
	}
	acceptedWeights := slices.Clone(weights)
	defer copy(weights, acceptedWeights) // discards any trial point of the line search

	method := optimize.LinesearchMethod{NextDirectioner: &optimize.LBFGS{Store: curvaturePairCount}, Linesearcher: &optimize.Bisection{}}
	operation, lineSearchErr := method.Init(location)
	isSteepestDescent := true // there are no curvature pairs
	for step := 0; ; {
		switch {
		case lineSearchErr != nil && isSteepestDescent:
			t.model.History.Status = qnn.LineSearchFailed
			if t.gradientNorm <= smallGradientNorm {
				t.model.History.Status = qnn.Converged
			}
			return nil
		case lineSearchErr != nil: // restart, as the non-differentiable points of ReLU can invalidate the curvature pairs
			t.setLocation(location, acceptedWeights)
			if loss, err = t.evaluateObjective(ctx, location); err != nil {
				return err
			}
			operation, lineSearchErr = method.Init(location)
			isSteepestDescent = true
			continue
		case operation == optimize.MajorIteration: // the line search accepted a step
			step, isSteepestDescent = step+1, false
			copy(acceptedWeights, weights)
			t.recordGradientNorm(location)
			if stop, err := t.recordStep(ctx, step, loss, getPenalty); stop {
				return err
			}
		case operation&optimize.FuncEvaluation != 0: // this computes the gradient too
			if loss, err = t.evaluateObjective(ctx, location); err != nil {
				return err
			}
		}
		operation, lineSearchErr = method.Iterate(location)
	}
}

// recordGradientNorm sets gradientNorm from an accepted location. With a curvature of
// about n + 2·Penalty, its square is the decrease in mean loss that a step can give.
func (t *trainer) recordGradientNorm(location *optimize.Location) {
	n, maxMagnitude := t.loss.sumRowWeights(), 0.0
	for _, g := range location.Gradient { // floats.Norm calls math.Max, which is not inlined
		if math.Abs(g) > maxMagnitude {
			maxMagnitude = math.Abs(g)
		}
	}
	t.gradientNorm = maxMagnitude / math.Sqrt(n*(n+2*t.config.Penalty))
}

// setLocation sets location.X to the weights, each divided by the scale of its group.
func (t *trainer) setLocation(location *optimize.Location, weights []float32) {
	for _, group := range t.parameterGroups {
		for i := group.start; i < group.end; i++ {
			location.X[i] = float64(weights[i]) / group.scale
		}
	}
}

// evaluateObjective sets the weights from location.X, and location.F and
// location.Gradient to the penalized loss and its gradient. If either overflows,
// location.F is +Inf. It returns the loss without the penalty.
func (t *trainer) evaluateObjective(ctx context.Context, location *optimize.Location) (loss float64, err error) {
	weights := t.model.Weights
	for _, group := range t.parameterGroups {
		dst := weights[group.start:group.end]
		for i, x := range location.X[group.start:group.end] {
			const roundingOffset = 1e-8 // as in simd.OptimizerStep, so that no weight decays to a denormal
			dst[i] = float32(group.scale*x) + roundingOffset - roundingOffset
		}
	}
	if loss, err = t.trainingPass.Run(ctx, nil); err != nil {
		return 0, err
	}
	t.trainingPass.ReduceSums(t.gradient, nil)
	t.penalty.zeroExemptTerms(weights)
	location.F = loss
	for _, group := range t.parameterGroups {
		start, end := group.start, group.end
		w, center, gradient, dst := weights[start:end], t.penalty.center[start:end], t.gradient[start:end], location.Gradient[start:end]
		weightDecay, squaredDistance := 2*group.penalty/group.scale, 0.0
		for i := range w {
			difference := float64(w[i] - center[i])
			squaredDistance += difference * difference
			dst[i] = group.scale*float64(gradient[i]) + weightDecay*difference
		}
		location.F += group.computePenalty(squaredDistance)
	}
	if math.IsNaN(location.F) || !finite.Is(floats.Sum(location.Gradient)) {
		location.F = math.Inf(1)
	}
	return loss, nil
}
