package gmm

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/qnnlab/qnnlab/qnn/internal/par"
)

// The steps of screening, each of which has its own random streams.
const (
	splitStep = iota
	shareStep
	mergeStep
)

// screenCandidates sets the screened result of each candidate, on a sample of the rows. If the best of
// them has outliers among the other rows, it repeats that with the outliers.
func (s *selector) screenCandidates(ctx context.Context) {
	var groups [][]*candidateState // for each number of components, in ascending order
	for _, state := range slices.SortedStableFunc(slices.Values(s.states), func(a, b *candidateState) int { return a.componentCount - b.componentCount }) {
		if len(groups) == 0 || groups[len(groups)-1][0].componentCount != state.componentCount {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], state)
	}
	rng := newTaskRand(s.config.Seed, 0)
	sample := s.sampleRows(s.findDistinctRows(groups[len(groups)-1][0].componentCount, rng), rng)
	s.screenSample(ctx, groups, sample)
	if ranked := rankScreened(s.states); len(ranked) > 0 && ctx.Err() == nil {
		if outliers := s.withForm(ranked[0].form).findOutliers(ctx, ranked[0].screened.gaussians, sample); outliers != nil {
			s.progress.SetDone(0)
			s.screenSample(ctx, groups, mergeIndexes(sample, outliers))
		}
	}
}

// screenSample screens the groups on the row indexes in sample. A candidate starts from k-means, from
// splits of its form's result with one component fewer, from the best results of
// other forms, and from merges of its form's result with one component more.
func (s *selector) screenSample(ctx context.Context, groups [][]*candidateState, sample []int) {
	const kMeansCount, splitCount, mergeCount = 2, 3, 2
	rows := s.withForm(EEI).selectRows(sample)
	points := s.getPoints(sample)
	for index, group := range groups {
		k := group[0].componentCount
		centers := make([][]gaussian, min(kMeansCount, k))
		if k > 1 && (index == 0 || groups[index-1][0].componentCount < k-1) { // there is nothing to split
			centers = make([][]gaussian, kMeansCount+splitCount)
		}
		if par.TryForEach(ctx, len(centers), func(i int) error {
			centers[i] = rows.initializeByKMeans(ctx, points, k, maxLloydIterations, i%2 == 1, s.newRand(&candidateState{componentCount: k}, i))
			return nil
		}) != nil {
			return
		}
		s.forEachCandidate(ctx, group, func(ctx context.Context, state *candidateState) {
			state.screener, state.screened = rows.withForm(state.form), nil
			proposer, trialCount := s.newNeighborProposer(ctx, state, -1), len(centers)
			if proposer != nil {
				trialCount += splitCount
			}
			s.screenStarts(ctx, state, splitStep, trialCount, func(trial int, rng *rand.Rand) []gaussian {
				if trial < len(centers) {
					return state.screener.convertGaussians(centers[trial], rows.packedLayout)
				}
				return proposer.proposeSplit(trial-len(centers), rng)
			})
		})
		s.shareResults(ctx, group)
	}
	for _, group := range slices.Backward(groups) {
		_ = par.TryForEach(ctx, len(group), func(i int) error {
			if proposer := s.newNeighborProposer(ctx, group[i], 1); proposer != nil {
				s.screenStarts(ctx, group[i], mergeStep, mergeCount, func(trial int, _ *rand.Rand) []gaussian {
					merged, _ := proposer.proposeMerge(trial)
					return merged
				})
			}
			return nil
		})
	}
}

// newNeighborProposer returns a proposer for the result of the same form as state with offset more
// components. It returns nil if there is none, or if the moves would be too slow or have no effect.
func (s *selector) newNeighborProposer(ctx context.Context, state *candidateState, offset int) *splitMergeProposer {
	i := slices.IndexFunc(s.states, func(other *candidateState) bool {
		return other.form == state.form && other.componentCount == state.componentCount+offset
	})
	if i < 0 || s.states[i].screened == nil || state.screener == nil || state.componentCount == 1 || state.screener.isTooWideToSearch(state.componentCount) {
		return nil
	}
	return state.screener.newSplitMergeProposer(ctx, s.states[i].screened.gaussians)
}

// shareResults starts each candidate of a group from the results of the two best forms.
func (s *selector) shareResults(ctx context.Context, group []*candidateState) {
	const sourceCount = 2
	var sources []candidateState // copies, since the states change
	for _, state := range rankScreened(group) {
		if len(sources) < sourceCount && state.componentCount > 1 {
			sources = append(sources, *state)
		}
	}
	_ = par.TryForEach(ctx, len(group), func(i int) error {
		state := group[len(group)-1-i]
		if state.screener == nil || len(sources) == 0 {
			return nil
		}
		s.screenStarts(ctx, state, shareStep, len(sources), func(trial int, _ *rand.Rand) []gaussian {
			source := sources[trial].screener
			if source.form == state.form || state.screener.isDiagonal && source.isTooWideToSearch(state.componentCount) {
				return nil
			}
			return state.screener.convertGaussians(sources[trial].screened.gaussians, source.packedLayout)
		})
		return nil
	})
}

// screenStarts runs a round of trials for a candidate, and keeps its result if that is the best so far.
func (s *selector) screenStarts(ctx context.Context, state *candidateState, step, trialCount int, initialize func(trial int, rng *rand.Rand) []gaussian) {
	budget := searchBudget{trialCount: trialCount, trialIterations: 3, maxIterations: 20, tolerance: 1e-3}
	var result *emResult
	t, err := state.screener.packRows(ctx, state.componentCount)
	if err == nil {
		result, err = t.runTrials(ctx, budget, state.screened, s.newRand(state, step), initialize)
	}
	state.screened, state.err = chooseBetter(state.screened, result), cmp.Or(state.err, err)
}

// rankScreened returns the candidates that have a screened result, by increasing penalized BIC on the sample.
func rankScreened(states []*candidateState) []*candidateState {
	ranked := slices.DeleteFunc(slices.Clone(states), func(state *candidateState) bool { return state.screened == nil })
	computeScore := func(state *candidateState) float64 { return state.screener.newCandidate(state.screened, BIC).Score }
	slices.SortStableFunc(ranked, func(a, b *candidateState) int { return cmp.Compare(computeScore(a), computeScore(b)) })
	return ranked
}
