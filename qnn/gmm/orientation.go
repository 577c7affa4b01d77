package gmm

import (
	"math"

	"github.com/qnnlab/qnnlab/qnn/internal/simd"
	"gonum.org/v1/gonum/floats"
)

// newEigenvalueProblem returns the problem whose diagonal covariances are the eigenvalues of those of p.
func (p *covarianceProblem) newEigenvalueProblem() *covarianceProblem {
	layout := packedLayout{featureCount: p.featureCount, isDiagonal: true}
	return &covarianceProblem{
		choleskyFactorizer: layout.newFactorizer(p.ctx, nil), covariances: simd.NewMatrix[float64](len(p.weights), p.featureCount),
		weights: p.weights, flooredCounts: make([]int, len(p.weights)), tolerance: p.tolerance,
	}
}

// addFloor adds the floor to the diagonal of Sₖ, so that its variance is positive in every
// direction, and stores the added values in dst.
func (p *covarianceProblem) addFloor(dst []float64, k int) {
	covariance := p.covariances.Row(k)
	for j := range p.floor {
		dst[j] = p.getEffectiveFloor(covariance, j)
		covariance[p.getDiagonalIndex(j)] += dst[j]
	}
}

// variableOrientationModel gives Cₖ the eigenvectors of Sₖ, and applies eigenvalues to the
// sorted eigenvalues of the Sₖ, in the units of the data.
type variableOrientationModel struct{ eigenvalues covarianceModel }

func (m variableOrientationModel) countParameters(l packedLayout, k int) int {
	d := l.featureCount
	return k*d*(d-1)/2 + m.eigenvalues.countParameters(packedLayout{featureCount: d, isDiagonal: true}, k)
}

func (m variableOrientationModel) newConstraint(p *covarianceProblem) func() {
	diagonal, floors := p.newEigenvalueProblem(), simd.NewMatrix[float64](len(p.weights), p.featureCount)
	constrainEigenvalues, solvers := m.eigenvalues.newConstraint(diagonal), make([]*diagonalizer, len(p.weights))
	return func() {
		for k := 0; k < len(solvers) && p.ctx.Err() == nil; k++ {
			if solvers[k] == nil {
				solvers[k] = newDiagonalizer(p.ctx, p.units, 1)
			}
			p.addFloor(floors.Row(k), k)
			solvers[k].setMatrix(0, p.covariances.Row(k))
			solvers[k].findEigenvectors(p.tolerance)
			copy(diagonal.covariances.Row(k), solvers[k].variances.Data)
		}
		constrainEigenvalues()
		for k := 0; k < len(solvers) && p.ctx.Err() == nil; k++ {
			p.flooredCounts[k] = solvers[k].countFlooredAxes(diagonal.covariances.Row(k), floors.Row(k))
			solvers[k].composeCovariance(p.covariances.Row(k), diagonal.covariances.Row(k))
		}
	}
}

// commonOrientationModel is Cₖ = D·Λₖ·Dᵀ in the units of the data. It alternates between applying
// eigenvalues to the diagonals of Dᵀ·Sₖ·D, and a sweep of plane rotations of D.
type commonOrientationModel struct{ eigenvalues covarianceModel }

func (m commonOrientationModel) countParameters(l packedLayout, k int) int {
	d := l.featureCount
	return d*(d-1)/2 + m.eigenvalues.countParameters(packedLayout{featureCount: d, isDiagonal: true}, k)
}

func (m commonOrientationModel) newConstraint(p *covarianceProblem) func() {
	diagonal, floors := p.newEigenvalueProblem(), simd.NewMatrix[float64](len(p.weights), p.featureCount)
	constrainEigenvalues, solver := m.eigenvalues.newConstraint(diagonal), newDiagonalizer(p.ctx, p.units, len(p.weights))
	updateEigenvalues := func() {
		copy(diagonal.covariances.Data, solver.variances.Data)
		constrainEigenvalues()
	}
	evaluateBasis := func(basis []float64) (objective float64) {
		copy(solver.basis.Data, basis)
		solver.projectMatrices()
		updateEigenvalues()
		for i, eigenvalue := range diagonal.covariances.Data {
			objective += p.weights[i/p.featureCount] * math.Log(eigenvalue)
		}
		return objective
	}
	isFirstStep := true
	return func() {
		for k := 0; k < len(p.weights) && p.ctx.Err() == nil; k++ {
			p.addFloor(floors.Row(k), k)
			solver.setMatrix(k, p.covariances.Row(k))
		}
		if isFirstStep { // the objective has local minima, so the better of two bases is the start
			pooled, inherited := p.findInitialBases()
			if evaluateBasis(inherited) < evaluateBasis(pooled) {
				copy(solver.basis.Data, inherited)
			}
			isFirstStep = false
		}
		solver.projectMatrices()
		updateEigenvalues()
		for range p.countInnerIterations() {
			decrease := solver.rotateJointly(p.weights, diagonal.covariances)
			if updateEigenvalues(); !(decrease > p.tolerance) {
				break
			}
		}
		for k := 0; k < len(p.weights) && p.ctx.Err() == nil; k++ {
			p.flooredCounts[k] = solver.countFlooredAxes(solver.variances.Row(k), floors.Row(k))
			solver.composeCovariance(p.covariances.Row(k), diagonal.covariances.Row(k))
		}
	}
}

// findInitialBases returns the eigenvectors of Σₖ πₖSₖ, and those of the sum of the inverses
// of the initial covariances, which are theirs if they have a common orientation.
func (p *covarianceProblem) findInitialBases() (pooled, inherited []float64) {
	covariance, precision := make([]float64, p.countElements()), make([]float64, p.countElements())
	for k, weight := range p.weights {
		floats.AddScaled(covariance, weight, p.covariances.Row(k))
		p.addPrecision(precision, weight, p.initial[k].inverseCholesky)
	}
	findBasis := func(symmetric, units []float64) []float64 {
		solver := newDiagonalizer(p.ctx, units, 1)
		solver.setMatrix(0, symmetric)
		solver.findEigenvectors(p.tolerance)
		return solver.basis.Data
	}
	inverseUnits := floats.DivTo(make([]float64, len(p.units)), makeFilled(len(p.units), 1), p.units)
	return findBasis(covariance, p.units), findBasis(precision, inverseUnits)
}
