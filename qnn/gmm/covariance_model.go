package gmm

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// A covarianceModel implements a Form. Its M step maps the sample covariances Sₖ to the
// covariances Cₖ that satisfy its constraint and minimize
//
//	Σₖ πₖ·(log det Cₖ + tr(Cₖ⁻¹·Sₖ)).
//
// The models in this file apply to both layouts, so that most implement two forms.
type covarianceModel interface {
	// countParameters returns the number of free parameters in the covariances of k components.
	countParameters(layout packedLayout, k int) int

	// newConstraint returns the M step of one EM run, which replaces p.covariances in place.
	// It may start from the result of its previous call. A singular result is not positive definite.
	newConstraint(p *covarianceProblem) (applyConstraint func())
}

// A covarianceProblem holds the input and the output of a [covarianceModel].
type covarianceProblem struct {
	*choleskyFactorizer

	covariances   matrix    // a packed covariance in the row of each component
	weights       []float64 // πₖ
	flooredCounts []int     // set for an Sₖ that is at the floor, if Cₖ may not be

	units     []float64  // the size of each scaled column's unit, relative to the others
	initial   []gaussian // the parameters that the run starts from
	tolerance float64    // an iterative M step ends when its objective changes by less
}

// countInnerIterations returns the limit of an iterative M step. EM converges even if each M step
// only improves its objective, so a run with a loose tolerance needs few.
func (p *covarianceProblem) countInnerIterations() int {
	return int(min(2+1e-5/p.tolerance, 200))
}

// unconstrainedModel is Cₖ = Sₖ.
type unconstrainedModel struct{}

func (unconstrainedModel) countParameters(l packedLayout, k int) int { return k * l.countElements() }

func (unconstrainedModel) newConstraint(*covarianceProblem) func() { return func() {} }

// equalModel is Cₖ = Σⱼ πⱼSⱼ.
type equalModel struct{}

func (equalModel) countParameters(l packedLayout, _ int) int { return l.countElements() }

func (equalModel) newConstraint(p *covarianceProblem) func() {
	return func() {
		shared := p.covariances.Row(0)
		floats.Scale(p.weights[0], shared)
		for k := 1; k < len(p.weights); k++ {
			floats.AddScaled(shared, p.weights[k], p.covariances.Row(k))
		}
		for k := 1; k < len(p.weights); k++ {
			copy(p.covariances.Row(k), shared)
		}
	}
}

// sphericalModel is Cₖ = σₖ²·I in the units of the data. It applies volumes to (tr Sₖ / d)·I.
type sphericalModel struct{ volumes covarianceModel }

func (m sphericalModel) countParameters(_ packedLayout, k int) int {
	return m.volumes.countParameters(packedLayout{featureCount: 1}, k)
}

func (m sphericalModel) newConstraint(p *covarianceProblem) func() {
	constrainVolumes, squaredUnits := m.volumes.newConstraint(p), floats.MulTo(make([]float64, len(p.units)), p.units, p.units)
	return func() {
		for k := range p.weights {
			variances := p.covariances.Row(k)
			meanVariance := floats.Dot(variances, squaredUnits) / float64(len(variances))
			for j := range variances {
				variances[j] = meanVariance / squaredUnits[j]
			}
		}
		constrainVolumes()
	}
}

// equalVolumeModel is Cₖ = (λ/λₖ)·Sₖ, where λₖ = (det Sₖ)^(1/d) and λ = Σⱼ πⱼλⱼ.
type equalVolumeModel struct{}

func (equalVolumeModel) countParameters(l packedLayout, k int) int {
	return 1 + k*(l.countElements()-1)
}

func (equalVolumeModel) newConstraint(p *covarianceProblem) func() {
	volumes, factor := make([]float64, len(p.weights)), gaussian{inverseCholesky: make([]float64, p.countElements())}
	return func() {
		for k := range volumes {
			if !p.factorizeCovariance(&factor, p.covariances.Row(k)) {
				return
			}
			volumes[k], p.flooredCounts[k] = math.Exp(2*p.computeHalfLogDeterminant(&factor)/float64(p.featureCount)), factor.flooredCount
		}
		sharedVolume := floats.Dot(p.weights, volumes)
		for k, volume := range volumes {
			floats.Scale(sharedVolume/volume, p.covariances.Row(k))
		}
	}
}

// proportionalModel is Cₖ = λₖ·C. It alternates C = Σₖ πₖSₖ/λₖ and λₖ = tr(C⁻¹·Sₖ)/d.
type proportionalModel struct{}

func (proportionalModel) countParameters(l packedLayout, k int) int { return k - 1 + l.countElements() }

func (proportionalModel) newConstraint(p *covarianceProblem) func() {
	d, volumes := float64(p.featureCount), makeFilled(len(p.weights), 1)
	shared, precision := make([]float64, p.countElements()), make([]float64, p.countElements())
	factor := gaussian{inverseCholesky: make([]float64, p.countElements())}

	// updateEstimates runs one iteration and returns the objective, or NaN if C is singular.
	updateEstimates := func() float64 {
		floats.Scale(1/floats.Dot(p.weights, volumes), volumes) // C has the scale of the Sₖ, to which the floor refers
		clear(shared)
		for k, volume := range volumes {
			floats.AddScaled(shared, p.weights[k]/volume, p.covariances.Row(k))
		}
		if !p.factorizeCovariance(&factor, shared) {
			return math.NaN()
		}
		clear(precision)
		p.addPrecision(precision, 2, factor.inverseCholesky) // an off-diagonal element occurs twice in a trace
		var minVolume float64                                // at which λₖ·C is below the floor
		for j := range p.featureCount {
			if precision[p.getDiagonalIndex(j)] /= 2; p.floor != nil {
				minVolume += precision[p.getDiagonalIndex(j)] * p.floor[j] / (2 * d)
			}
		}
		objective := 2 * p.computeHalfLogDeterminant(&factor)
		for k := range volumes {
			if volumes[k], p.flooredCounts[k] = floats.Dot(precision, p.covariances.Row(k))/d, factor.flooredCount; volumes[k] < minVolume {
				volumes[k], p.flooredCounts[k] = minVolume, p.featureCount
			}
			objective += d * p.weights[k] * math.Log(volumes[k])
		}
		return objective
	}
	return func() {
		objective := math.Inf(1)
		for range p.countInnerIterations() {
			previous := objective
			if objective = updateEstimates(); !(previous-objective > p.tolerance) {
				break
			}
		}
		for k, volume := range volumes {
			floats.ScaleTo(p.covariances.Row(k), volume, shared)
		}
	}
}
