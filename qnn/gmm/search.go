package gmm

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
)

// A searchBudget limits the work of the Search initialization. A trial is a short
// EM run, and a round is a batch of parallel trials, of which the best is continued.
type searchBudget struct {
	trialCount      int     // in one round
	trialIterations int     // the maximum for each trial
	maxIterations   int     // the maximum for the best trial of a round
	tolerance       float64 // of both
	maxFailedRounds int     // consecutive rounds without improvement
}

// estimateIterationWork returns the multiply-adds of one EM iteration.
func (t *trainer) estimateIterationWork(componentCount int) float64 {
	const incompleteRowWork = 1000 // for each component, whatever the number of features
	rowWork := float64(t.estimateCost(componentCount, 2).Work)
	rowWork += t.incompleteShare * (2*rowWork + incompleteRowWork*float64(componentCount))
	return float64(t.rowCount+t.featureCount) * rowWork
}

// chooseSearchBudget returns a budget that decreases with the cost of one EM iteration.
func (t *trainer) chooseSearchBudget(componentCount int) searchBudget {
	switch work := t.estimateIterationWork(componentCount); {
	case work < 2e6:
		return searchBudget{trialCount: 8, trialIterations: 40, maxIterations: 40, tolerance: 1e-4, maxFailedRounds: 3 * ((componentCount + 7) / 8)}
	case work < 40e6:
		return searchBudget{trialCount: 8, trialIterations: 6, maxIterations: 30, tolerance: 3e-4, maxFailedRounds: 1 + componentCount/8}
	}
	return searchBudget{trialCount: 4, trialIterations: 4, maxIterations: 10, tolerance: 1e-3, maxFailedRounds: 1}
}

// isTooWideToSearch reports whether the covariances are too large for trials. A component with fewer
// rows than about twice its features fits them so closely that EM cannot move a row to another.
func (t *trainer) isTooWideToSearch(componentCount int) bool {
	const maxFeatures = 200
	if t.form.isShared() {
		componentCount = 1
	}
	return !t.isDiagonal && (t.rowCount < 2*componentCount*t.featureCount || t.featureCount > maxFeatures)
}

// searchInitialGaussians implements the [Search] initialization on the row indexes in sample. If incumbent is
// not nil, it is one of the starts. A sample can miss a small, distant cluster. So if the result has outliers
// among the other rows, it repeats the search with them, and compares the two results on all rows.
func (t *trainer) searchInitialGaussians(ctx context.Context, sample []int, componentCount int, incumbent []gaussian, rng *rand.Rand) ([]gaussian, error) {
	if t.isTooWideToSearch(componentCount) {
		diagonal, err := t.withForm(EEI).packRows(ctx, componentCount)
		if err != nil {
			return nil, err
		}
		gaussians, err := diagonal.searchInitialGaussians(ctx, sample, componentCount, nil, rng)
		return t.convertGaussians(gaussians, diagonal.packedLayout), err
	}
	first, err := t.searchSample(ctx, sample, componentCount, incumbent, rng)
	if err != nil {
		return nil, err
	}
	outliers := t.findOutliers(ctx, first, sample)
	if outliers == nil {
		return first, nil
	}
	second, err := t.searchSample(ctx, mergeIndexes(sample, outliers), componentCount, nil, rng)
	if err != nil {
		return first, nil
	}
	firstResult, _ := t.runEM(ctx, first, runOptions{maxIterations: 3, tolerance: 1e-4})
	secondResult, _ := t.runEM(ctx, second, runOptions{maxIterations: 3, tolerance: 1e-4})
	if best := chooseBetter(firstResult, secondResult); best != nil {
		return best.gaussians, nil
	}
	return first, nil // the caller's EM run fails in the same way, and returns the error
}

// findOutliers returns the indexes of rows whose log density under gaussians is far below
// the first percentile of the sample's. It returns at most len(sample)/16, evenly spaced.
func (t *trainer) findOutliers(ctx context.Context, gaussians []gaussian, sample []int) (outliers []int) {
	const logDensityMargin = 25
	if len(sample) == t.rowCount {
		return nil
	}
	logDensities := t.computeLogDensities(ctx, gaussians)
	sampleLogDensities := make([]float64, len(sample))
	for i, rowIndex := range sample {
		sampleLogDensities[i] = logDensities[rowIndex]
	}
	slices.Sort(sampleLogDensities)
	for i, logDensity := range logDensities {
		if logDensity < sampleLogDensities[len(sample)/100]-logDensityMargin {
			outliers = append(outliers, i)
		}
	}
	if maxOutliers := len(sample) / 16; len(outliers) > maxOutliers {
		for i := range maxOutliers {
			outliers[i] = outliers[i*len(outliers)/maxOutliers]
		}
		outliers = outliers[:maxOutliers]
	}
	return outliers
}

// searchSample runs one round of k-means++ trials on the row indexes in sample, and then
// rounds of split-and-merge trials. If ctx is done, it returns the best parameters so far.
func (t *trainer) searchSample(ctx context.Context, sample []int, componentCount int, incumbent []gaussian, rng *rand.Rand) ([]gaussian, error) {
	sampleTrainer := t
	if len(sample) != t.rowCount {
		var err error
		if sampleTrainer, err = t.selectRows(sample).packRows(ctx, componentCount); err != nil {
			return nil, err
		}
	}
	points, budget := t.getPoints(sample), sampleTrainer.chooseSearchBudget(componentCount)
	best, err := sampleTrainer.runTrials(ctx, budget, nil, rng, func(trial int, rng *rand.Rand) []gaussian {
		if trial == 0 && incumbent != nil {
			return incumbent
		}
		return t.initializeByKMeans(ctx, points, componentCount, trial%2*maxLloydIterations, trial%4 >= 2, rng) // even trials only seed
	})
	if best == nil {
		return nil, err
	}
	const minImprovement = 1e-3 // in the penalized log-likelihood per row
	maxRounds, failedRounds := 4+componentCount, 0
	var proposer *splitMergeProposer
	for round := 0; round < maxRounds && failedRounds < budget.maxFailedRounds && ctx.Err() == nil; round++ {
		if failedRounds == 0 {
			proposer = t.newSplitMergeProposer(ctx, best.gaussians)
		}
		result, _ := sampleTrainer.runTrials(ctx, budget, best, rng, func(trial int, rng *rand.Rand) []gaussian {
			return proposer.proposeMove(failedRounds*budget.trialCount+trial, rng)
		})
		if result != nil && result.penalizedLogLikelihood > best.penalizedLogLikelihood+minImprovement {
			best, failedRounds = result, 0
		} else {
			failedRounds++
		}
	}
	return best.gaussians, nil
}

// runTrials runs one round and returns its best result, or an error if all trials fail. It skips a trial for
// which initialize returns nil, and ends one early if it is unlikely to surpass incumbent, which may be nil.
func (t *trainer) runTrials(ctx context.Context, budget searchBudget, incumbent *emResult, rng *rand.Rand, initialize func(trial int, rng *rand.Rand) []gaussian) (best *emResult, err error) {
	seed, options := rng.Uint64(), runOptions{maxIterations: budget.trialIterations, tolerance: budget.tolerance}
	if budget.trialIterations == budget.maxIterations {
		options.incumbent = incumbent
	}
	results, errs := make([]*emResult, budget.trialCount), make([]error, budget.trialCount)
	contextErr := par.TryForEach(ctx, budget.trialCount, func(trial int) error {
		if initial := initialize(trial, newTaskRand(seed, trial)); initial != nil {
			results[trial], errs[trial] = t.runEM(ctx, initial, options)
		}
		return nil
	})
	for _, result := range results {
		best = chooseBetter(best, result)
	}
	if best == nil {
		return nil, cmp.Or(contextErr, cmp.Or(errs...))
	}
	if options.maxIterations = budget.maxIterations - budget.trialIterations; options.maxIterations > 0 && best.history.Status == qnn.StepLimit {
		options.incumbent = incumbent
		continued, _ := t.runEM(ctx, best.gaussians, options)
		best = chooseBetter(best, continued)
	}
	return best, nil
}
