package gmm

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

// estimateComponents is the first half of the M step (Eq. 4). It sets e.gaussians, except for their
// covariances, from the sufficient statistics.
func (e *emState) estimateComponents() { e.forEachComponent(len(e.gaussians), e.estimateTask) }

// isFixedPoint reports whether the estimates equal previous, all of which are at the floor. Each such component
// has exactly the rows that it spans, so its covariance is unchanged too, and need not be factorized again.
func (e *emState) isFixedPoint(previous []gaussian) bool {
	for k := range previous {
		if previous[k].flooredCount == 0 || !floats.EqualApprox(previous[k].mean, e.gaussians[k].mean, 1e-12) {
			return false
		}
	}
	return e.form == Full && !e.hasMissing() && e.rowCount <= e.featureCount
}

// updateCovariances is the second half of the M step. It returns the index of the first
// component with a singular covariance, or -1.
func (e *emState) updateCovariances() (singularIndex int) {
	distinctCount := len(e.gaussians)
	if e.applyConstraint == nil {
		e.applyConstraint = e.getCovarianceModel(distinctCount).newConstraint(&e.problem)
	}
	clear(e.problem.flooredCounts)
	if e.applyConstraint(); e.form.isShared() {
		distinctCount = 1
	}
	e.forEachComponent(distinctCount, e.factorizeTask)
	for k := distinctCount; k < len(e.gaussians); k++ {
		copy(e.gaussians[k].inverseCholesky, e.gaussians[0].inverseCholesky)
		e.gaussians[k].flooredCount = e.gaussians[0].flooredCount
	}
	return slices.Index(e.isSingular, true)
}

// estimateComponent computes the weight, mean, sample covariance and level counts of component k.
func (e *emState) estimateComponent(k int) {
	const minEffectiveCount = 1e-200 // prevents division by zero for an empty component
	g, covariance := &e.gaussians[k], e.problem.covariances.Row(k)
	origin := e.engine.extractStatistics(k, e.statistics, g, covariance)
	effectiveCount := max(g.weight, minEffectiveCount)
	g.weight = effectiveCount / float64(e.rowCount)
	e.problem.weights[k] = g.weight
	floats.Scale(1/effectiveCount, g.mean)
	floats.Scale(1/effectiveCount, covariance)
	e.addOuterProduct(covariance, -1, g.mean)
	if origin != nil {
		floats.Add(g.mean, origin)
	}
}

// factorizeComponent sets the inverse Cholesky factor of component k from its
// covariance, and records whether that is singular.
func (e *emState) factorizeComponent(workerIndex, k int) {
	g, covariance := &e.gaussians[k], e.problem.covariances.Row(k)
	factorizer := e.factorizers[workerIndex]
	e.isSingular[k] = !factorizer.factorizeCovariance(g, covariance)
	// Missing cells carry part of an added floor into the next estimate, which then stays just above the floor.
	const minTrace = 0.25
	if e.hasMissing() && e.floor != nil && !e.isDiagonal && factorizer.computeScaledPrecisionTrace(g.inverseCholesky) > minTrace {
		g.flooredCount = max(g.flooredCount, 1)
	}
	g.flooredCount = max(g.flooredCount, e.problem.flooredCounts[k])
	for j := 0; e.floor == nil && j < e.featureCount; j++ {
		e.isSingular[k] = e.isSingular[k] || covariance[e.getDiagonalIndex(j)] < minVarianceFraction*e.variances[j]
	}
}
