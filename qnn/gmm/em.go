package gmm

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/finite"
	"gonum.org/v1/gonum/floats"
)

// ErrSingular is wrapped by the error of a fit in which a covariance became
// singular because Config.Floor is qnn.Off.
var ErrSingular = errors.New("singular")

// runOptions holds the settings of one EM run.
type runOptions struct {
	maxIterations       int
	tolerance, movement float64 // as in [Config]; 0 is disabled

	incumbent    *emResult       // if not nil, the run ends once it is unlikely to surpass this result
	needsEntropy bool            // set the entropy of the result
	observe      func(*emResult) // if not nil, it is called after each E step
}

// An emResult is the state of an EM run after its latest E step.
type emResult struct {
	gaussians              []gaussian
	logLikelihood          float64 // per row, in scaled units
	penalizedLogLikelihood float64 // logLikelihood minus the degeneracy penalty
	entropy                float64 // -Σ log maxₖ r over the rows, for the responsibilities r; NaN if it was not computed
	history                qnn.History
}

// runEM alternates E steps and M steps, from the initial parameters until the
// convergence test passes or options.maxIterations is reached. If ctx is done, it returns
// the result of the last complete iteration, if any, with the context's error.
func (t *trainer) runEM(ctx context.Context, initial []gaussian, options runOptions) (*emResult, error) {
	em := t.newEMState(ctx, initial, options.tolerance)
	defer em.pool.Close()
	result, err := em.runIterations(options)
	if err == nil && options.needsEntropy {
		result.entropy, err = em.computeEntropy()
	}
	if err != nil && result != nil {
		result.history.Status = qnn.Interrupted
	}
	return result, err
}

func (e *emState) runIterations(options runOptions) (result *emResult, err error) {
	isClosedForm := len(e.gaussians) == 1 && !e.hasMissing() // one M step reaches the maximum
	for iteration := 0; ; iteration++ {
		isLast := iteration == options.maxIterations || iteration == 1 && isClosedForm && options.tolerance > 0
		output := sufficientStatistics
		if isLast && options.needsEntropy {
			output = classificationEntropy
		} else if isLast {
			output = logLikelihoodOnly
		}

		logLikelihood, err := e.runEStep(output)
		if err != nil {
			return result, err
		}
		if !finite.Is(logLikelihood) {
			return nil, fmt.Errorf("gmm: the log-likelihood overflowed to %g in iteration %d", logLikelihood, iteration)
		}
		if result == nil {
			result = newEMResult(options.maxIterations)
		}
		previous := *result
		e.recordIteration(result, iteration, logLikelihood)
		if options.observe != nil {
			options.observe(result)
		}

		switch {
		case iteration > 0 && options.hasConverged(&previous, result) || isLast && isClosedForm:
			result.history.Status = qnn.Converged
			return result, nil
		case isLast || options.isOutperformed(&previous, result):
			result.history.Status = qnn.StepLimit
			return result, nil
		}

		if e.gaussians = previous.gaussians; iteration < 2 { // the initial parameters are the caller's
			e.gaussians = e.allocateGaussians(len(result.gaussians))
		}
		if e.estimateComponents(); iteration > 0 && options.tolerance > 0 && e.isFixedPoint(result.gaussians) {
			e.gaussians, result.history.Status = result.gaussians, qnn.Converged
			return result, nil
		}
		singularIndex := e.updateCovariances()
		if err := e.ctx.Err(); err != nil {
			return result, err
		} else if singularIndex >= 0 {
			return nil, fmt.Errorf("gmm: the covariance at component index %d became %w in iteration %d; a positive Config.Floor prevents that", singularIndex, ErrSingular, iteration+1)
		}
	}
}

// hasConverged is the convergence test between two consecutive iterations:
// ‖μ - μ′‖ < movement for the concatenated means and level probabilities if movement is
// positive, and otherwise |ℓ - ℓ′| < tolerance for the log-likelihoods per row.
func (o *runOptions) hasConverged(previous, current *emResult) bool {
	if o.movement <= 0 {
		var flooredCount float64 // each adds rounding error to the log-likelihood
		for _, g := range current.gaussians {
			flooredCount += g.weight * float64(g.flooredCount)
		}
		return math.Abs(current.logLikelihood-previous.logLikelihood) < o.tolerance+min(o.tolerance, 1e-6)*flooredCount
	}
	var distance float64
	for k, g := range current.gaussians {
		before := &previous.gaussians[k]
		distance = math.Hypot(distance, math.Hypot(floats.Distance(before.mean, g.mean, 2), floats.Distance(before.probabilities, g.probabilities, 2)))
	}
	return distance < o.movement
}

// isOutperformed reports whether the run would end below the incumbent, even if each
// remaining iteration increased the log-likelihood as much as the last.
func (o *runOptions) isOutperformed(previous, current *emResult) bool {
	const minIterations = 3
	if o.incumbent == nil || current.history.Steps < minIterations {
		return false
	}
	remainingIncrease := float64(o.maxIterations-current.history.Steps) * (current.logLikelihood - previous.logLikelihood)
	return current.penalizedLogLikelihood+remainingIncrease < o.incumbent.penalizedLogLikelihood
}

func newEMResult(maxIterations int) *emResult {
	capacity := 1 + min(maxIterations, 100)
	curve := qnn.Curve{Name: "training", Steps: make([]int, 0, capacity), Values: make([]float64, 0, capacity)}
	return &emResult{entropy: math.NaN(), history: qnn.History{Unit: "iteration", Quantity: "log-likelihood per row", Curves: []qnn.Curve{curve}}}
}

// recordIteration sets result from the current parameters, which it shares.
func (e *emState) recordIteration(result *emResult, iteration int, logLikelihood float64) {
	result.gaussians, result.logLikelihood = e.gaussians, logLikelihood
	result.penalizedLogLikelihood = logLikelihood - e.computeDegeneracyPenalty(result.gaussians, math.Inf(1))
	result.history.Steps = iteration
	result.history.Curves[0].Add(iteration, logLikelihood+e.logJacobian)
}

// chooseBetter returns the result with the higher penalized log-likelihood, or a
// if they are equal. Either may be nil.
func chooseBetter(a, b *emResult) *emResult {
	if a == nil || b != nil && b.penalizedLogLikelihood > a.penalizedLogLikelihood {
		return b
	}
	return a
}
