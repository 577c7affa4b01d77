package gmm

import (
	"math"

	"github.com/qnnlab/qnnlab/qnn/internal/names"
)

// A Criterion is a measure by which [Config.Select] compares mixtures. Lower is better.
type Criterion int

// The criteria.
const (
	BIC Criterion = iota // [Model.BIC], which favors an accurate density
	ICL                  // [Model.ICL], which favors clusters that do not overlap
)

// String returns "BIC" or "ICL".
func (c Criterion) String() string { return names.FormatEnum(c, "BIC", "ICL") }

// computeBIC returns the Bayesian information criterion, -2 log L + p·log n.
func computeBIC(logLikelihood float64, parameterCount, rowCount int) float64 {
	return -2*logLikelihood + float64(parameterCount)*math.Log(float64(rowCount))
}

// countParameters returns the number of free parameters of k components.
func (t *trainer) countParameters(k int) int {
	return k - 1 + k*t.featureCount + t.countLevelParameters(k) + t.getCovarianceModel(k).countParameters(t.packedLayout, k)
}

// newCandidate returns the criteria of result. Its Score adds the penalty to the given one.
func (t *trainer) newCandidate(result *emResult, criterion Criterion) Candidate {
	const maxCountRatio = 2 // BIC's own penalty suffices for larger components
	k, n := len(result.gaussians), float64(t.rowCount)
	c := Candidate{
		K: k, Form: t.form, Parameters: t.countParameters(k), LogLikelihood: n * (result.logLikelihood + t.logJacobian),
		Penalty: 2 * n * t.computeDegeneracyPenalty(result.gaussians, maxCountRatio), Floored: listFloored(result.gaussians) != nil,
	}
	c.Penalty += 2 * t.computeSmallTablePenalty(k)
	c.BIC, c.AIC = computeBIC(c.LogLikelihood, c.Parameters, t.rowCount), 2*(float64(c.Parameters)-c.LogLikelihood)
	c.ICL = c.BIC + 2*result.entropy
	if c.Score = c.BIC + c.Penalty; criterion == ICL {
		c.Score = c.ICL + c.Penalty
	}
	return c
}

// computeSmallTablePenalty returns the small-sample correction of AICc, p·m/(n - m), for the p Gaussian parameters
// of k components if n < 3m, where m - 1 rows are the fewest that give a nonsingular pooled covariance.
func (t *trainer) computeSmallTablePenalty(k int) float64 {
	m := k + 2
	if !t.isDiagonal {
		m = k + t.featureCount + 1
	}
	if t.rowCount >= 3*m {
		return 0
	}
	p := k*t.featureCount + t.getCovarianceModel(k).countParameters(t.packedLayout, k)
	return float64(p*m) / float64(max(t.rowCount-m, 1))
}

// computeDegeneracyPenalty estimates the in-sample bias of the log-likelihood per row.
// It has two terms for each component:
//
//   - the decrease in log-likelihood if each floored variance were that of its column, beyond
//     those of the features that are linear functions of the others in the whole table;
//   - the small-sample correction of AICc, p·m/(n - m), for a component with p Gaussian parameters of its own
//     and n < maxCountRatio·m rows, where m - 1 rows are the fewest that give a nonsingular covariance.
func (t *trainer) computeDegeneracyPenalty(gaussians []gaussian, maxCountRatio float64) (penalty float64) {
	rowCount, model, minRows := float64(t.rowCount), t.getCovarianceModel(2), t.form.countMinRows(t.featureCount)
	p := float64(t.featureCount + model.countParameters(t.packedLayout, 2) - model.countParameters(t.packedLayout, 1))
	m := float64(minRows + 1)
	dependentCount := t.dependentCount
	if t.isDiagonal {
		dependentCount = 0
	}
	for k := range gaussians {
		g := &gaussians[k]
		penalty += g.weight * float64(max(g.flooredCount-dependentCount, 0)) * t.floorPenalty
		if n := g.weight*rowCount*(1-t.maxMissingShare) + min(t.prior.pseudoCount, rowCount); minRows > 0 && n < maxCountRatio*m {
			penalty += p * m / max(n-m, 1) / rowCount
		}
	}
	return penalty
}
