package gmm

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/qnnlab/qnnlab/qnn/internal/kmeans"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// A splitMergeProposer proposes moves that merge two components, split one, or do both. The last
// escape local optima in which two components share a cluster while another covers two.
type splitMergeProposer struct {
	*trainer
	ctx             context.Context
	gaussians       []gaussian
	covariances     [][]float64      // packed
	mergeCandidates []mergeCandidate // by increasing cost
	splitCandidates []int            // component indexes, by decreasing π·(det C)^(1/d)
}

// A mergeCandidate is a pair of component indexes, a < b.
type mergeCandidate struct {
	a, b int
	cost float64 // the increase in Σ π·entropy, which bounds the decrease in log-likelihood per row
}

func (t *trainer) newSplitMergeProposer(ctx context.Context, gaussians []gaussian) *splitMergeProposer {
	p := &splitMergeProposer{trainer: t, ctx: ctx, gaussians: gaussians, covariances: make([][]float64, len(gaussians))}
	p.forEachComponent(func(k int) { p.covariances[k] = t.computeCovariance(&gaussians[k]) })
	p.mergeCandidates, p.splitCandidates = p.rankMergeCandidates(), p.rankSplitCandidates()
	return p
}

// forEachComponent calls task for the index of each component, in parallel if they are large.
func (p *splitMergeProposer) forEachComponent(task func(k int)) {
	if p.featureCount > panelHeight {
		par.ForEach(len(p.gaussians), task)
		return
	}
	for k := range p.gaussians {
		task(k)
	}
}

// computeEntropy returns the entropy of the distribution of g, up to a constant.
func (p *splitMergeProposer) computeEntropy(g *gaussian) float64 {
	return p.computeHalfLogDeterminant(g) + stat.Entropy(g.probabilities)
}

// rankMergeCandidates returns the pairs of neighboring components whose merged covariance is positive definite.
func (p *splitMergeProposer) rankMergeCandidates() (candidates []mergeCandidate) {
	computeCostTerm := func(g *gaussian) float64 { return g.weight * p.computeEntropy(g) }
	byComponent := make([][]mergeCandidate, len(p.gaussians))
	p.forEachComponent(func(a int) {
		if p.ctx.Err() != nil {
			return
		}
		factorizer := p.newFactorizer(p.ctx, p.floor)
		for _, b := range p.findNeighbors(a) {
			if merged, covariance := p.mergeComponents(a, b); factorizer.factorizeCovariance(&merged, covariance) {
				cost := computeCostTerm(&merged) - (computeCostTerm(&p.gaussians[a]) + computeCostTerm(&p.gaussians[b]))
				byComponent[a] = append(byComponent[a], mergeCandidate{min(a, b), max(a, b), cost})
			}
		}
	})
	seen := map[[2]int]bool{}
	for _, candidate := range slices.Concat(byComponent...) {
		if pair := [2]int{candidate.a, candidate.b}; !seen[pair] {
			seen[pair], candidates = true, append(candidates, candidate)
		}
	}
	slices.SortStableFunc(candidates, func(x, y mergeCandidate) int { return cmp.Compare(x.cost, y.cost) })
	return candidates
}

// rankSplitCandidates returns the components that vary in some column.
func (p *splitMergeProposer) rankSplitCandidates() (candidates []int) {
	logWeightedVariances := make([]float64, len(p.gaussians))
	for k := range p.gaussians {
		if g, columnCount := &p.gaussians[k], p.featureCount+len(p.encoding.categorical); g.flooredCount < columnCount {
			candidates = append(candidates, k)
			logWeightedVariances[k] = math.Log(g.weight) + 2*p.computeEntropy(g)/float64(columnCount)
		}
	}
	slices.SortStableFunc(candidates, func(a, b int) int { return cmp.Compare(logWeightedVariances[b], logWeightedVariances[a]) })
	return candidates
}

// findNeighbors returns the indexes of the components whose means are nearest to that of component a.
func (p *splitMergeProposer) findNeighbors(a int) []int {
	const maxNeighbors = 4
	squaredDistances, indexes := make([]float64, len(p.gaussians)), make([]int, len(p.gaussians))
	for b, g := range p.gaussians {
		squaredDistances[b] = kmeans.ComputeSquaredDistance(p.gaussians[a].mean, g.mean) + kmeans.ComputeSquaredDistance(p.gaussians[a].probabilities, g.probabilities)
	}
	squaredDistances[a] = math.Inf(1)
	floats.ArgsortStable(squaredDistances, indexes)
	return indexes[:min(len(indexes)-1, maxNeighbors)]
}

// mergeComponents merges components a and b by moment matching. The caller must
// factorize covariance into merged.
func (p *splitMergeProposer) mergeComponents(a, b int) (merged gaussian, covariance []float64) {
	first, second := p.gaussians[a], p.gaussians[b]
	merged = first.cloneGaussian()
	merged.weight += second.weight
	fraction, meanDifference := second.weight/merged.weight, floats.SubTo(make([]float64, p.featureCount), second.mean, first.mean)
	floats.AddScaled(merged.mean, fraction, meanDifference)
	floats.Scale(1-fraction, merged.probabilities)
	floats.AddScaled(merged.probabilities, fraction, second.probabilities)
	covariance = floats.ScaleTo(make([]float64, p.countElements()), 1-fraction, p.covariances[a])
	floats.AddScaled(covariance, fraction, p.covariances[b])
	p.addOuterProduct(covariance, fraction*(1-fraction), meanDifference)
	return merged, covariance
}

// proposeMerge returns the components after the merge candidate at rank, or nil if there is none.
// The merged component has the index a of the pair, and the last one moves to the index b.
func (p *splitMergeProposer) proposeMerge(rank int) (gaussians []gaussian, covariance []float64) {
	if rank >= len(p.mergeCandidates) {
		return nil, nil
	}
	pair, last := p.mergeCandidates[rank], len(p.gaussians)-1
	gaussians = slices.Clone(p.gaussians)
	gaussians[pair.a], covariance = p.mergeComponents(pair.a, pair.b)
	gaussians[pair.b] = gaussians[last]
	if !p.newFactorizer(p.ctx, p.floor).factorizeCovariance(&gaussians[pair.a], covariance) {
		return nil, nil
	}
	return gaussians[:last], covariance
}

// proposeSplit returns the components after a split of the candidate at rank, modulo their
// number, or nil if that is not possible.
func (p *splitMergeProposer) proposeSplit(rank int, rng *rand.Rand) []gaussian {
	if len(p.splitCandidates) == 0 {
		return nil
	}
	index := p.splitCandidates[rank%len(p.splitCandidates)]
	return p.splitComponent(slices.Clone(p.gaussians), index, p.covariances[index], rng)
}

// proposeMove returns the components after the merge and the split at moveIndex, or nil if that is not possible.
// The moves combine the first merge candidate with each split candidate, then the second, and so on.
func (p *splitMergeProposer) proposeMove(moveIndex int, rng *rand.Rand) []gaussian {
	if len(p.mergeCandidates) == 0 || len(p.splitCandidates) == 0 {
		return nil
	}
	index, rank := p.splitCandidates[moveIndex%len(p.splitCandidates)], moveIndex/len(p.splitCandidates)%len(p.mergeCandidates)
	gaussians, covariance := p.proposeMerge(rank)
	switch pair := p.mergeCandidates[rank]; {
	case gaussians == nil:
		return nil
	case index == pair.a || index == pair.b:
		return p.splitComponent(gaussians, pair.a, covariance, rng)
	case index == len(gaussians):
		return p.splitComponent(gaussians, pair.b, p.covariances[index], rng)
	}
	return p.splitComponent(gaussians, index, p.covariances[index], rng)
}

// splitComponent replaces gaussians[index], which has the given covariance, with two halves that
// preserve its mean and covariance. The second is appended. It returns nil if they are singular.
func (p *splitMergeProposer) splitComponent(gaussians []gaussian, index int, covariance []float64, rng *rand.Rand) []gaussian {
	const splitOffset = 0.8 // in standard deviations, and as a fraction of a level's probability
	first, direction := gaussians[index].cloneGaussian(), p.drawSplitDirection(&gaussians[index], rng)
	covariance = slices.Clone(covariance)
	p.addOuterProduct(covariance, -splitOffset*splitOffset, direction)
	if !p.newFactorizer(p.ctx, p.floor).factorizeCovariance(&first, covariance) {
		return nil
	}
	first.weight /= 2
	second := first.cloneGaussian()
	floats.AddScaled(first.mean, splitOffset, direction)
	floats.AddScaled(second.mean, -splitOffset, direction)
	if len(first.probabilities) > 0 && (p.featureCount == 0 || rng.IntN(2) == 0) {
		for level := range first.probabilities {
			offset := splitOffset * (2*rng.Float64() - 1)
			first.probabilities[level] *= 1 + offset
			second.probabilities[level] *= 1 - offset
		}
		p.encoding.normalizeLevels(first.probabilities)
		p.encoding.normalizeLevels(second.probabilities)
	}
	gaussians[index] = first
	return append(gaussians, second)
}

// drawSplitDirection returns L·u, of one standard deviation in length, for the Cholesky factor
// L of g and a random unit vector u. A random number of power iterations, below
// min(featureCount, 16), rotates it toward the principal axis.
func (p *splitMergeProposer) drawSplitDirection(g *gaussian, rng *rand.Rand) []float64 {
	factor, u, direction := p.computeCholeskyFactor(g), drawStandardNormal(p.featureCount, rng), make([]float64, p.featureCount)
	for remainingIterations := rng.IntN(min(max(p.featureCount, 1), 16)); ; remainingIterations-- {
		floats.Scale(1/floats.Norm(u, 2), u)
		for i := range direction {
			direction[i] = p.multiplyRow(factor, u, i)
		}
		if remainingIterations == 0 {
			return direction
		}
		clear(u)
		for i, v := range direction { // u = Lᵀ·direction
			floats.AddScaled(u[p.getFirstColumn(i):i+1], v, p.getRow(factor, i))
		}
	}
}
