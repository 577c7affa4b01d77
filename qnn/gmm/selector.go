package gmm

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
	"github.com/qnnlab/qnnlab/qnn/internal/track"
)

// A selector fits the candidates of a [Selection]. With the Search initialization it has three stages:
// screening finds a start for each candidate on a sample of the rows, EM runs from that on all rows,
// and the leading candidates get the complete search.
type selector struct {
	*trainer
	config   Config
	states   []*candidateState // ordered by form, then by K
	progress *track.Tracker
}

// A candidateState is the best result so far for one form and number of components.
type candidateState struct {
	form           Form
	componentCount int

	screener *trainer  // for the sample, without tiles, which would take too much memory for all states
	screened *emResult // on the sample

	result    *emResult // on all rows
	candidate Candidate // of result
	err       error
}

// selectModel implements Select. If ctx is done, it returns the partial selection with the error.
func (t *trainer) selectModel(ctx context.Context, c Config, schema qnn.Schema, componentCounts []int, forms []Form) (Selection, error) {
	states, err := t.listCandidateStates(componentCounts, forms)
	if err != nil {
		return Selection{}, err
	}
	ctx, progress := track.Start(ctx, qnn.Progress{Task: "Choosing a mixture", Total: len(states), Unit: "fits"})
	defer progress.Finish()
	s := &selector{trainer: t, config: c, states: states, progress: progress}
	if len(forms) > 1 {
		s.dependentCount = t.countDependentFeatures(ctx)
	}
	if c.Start == Search {
		progress.Update(func(report *qnn.Progress) { report.Total = 2*len(states) + s.countFinalists() })
		s.screenCandidates(ctx)
		s.forEachCandidate(ctx, states, s.fitScreened)
		s.searchFinalists(ctx)
	} else {
		s.forEachCandidate(ctx, states, s.fitCompletely)
	}
	return s.buildSelection(schema, ctx.Err())
}

// countDependentFeatures returns the number of directions in which one full Gaussian is at the floor. No form with
// correlations is penalized for those, since a duplicated column or a total would otherwise rule them all out.
func (t *trainer) countDependentFeatures(ctx context.Context) int {
	if t.rowCount <= 2*t.featureCount {
		return 0
	}
	full, err := t.withForm(Full).packRows(ctx, 1)
	if err != nil {
		return 0 // the candidates fail in the same way
	}
	result, _ := full.runEM(ctx, full.newIsotropicGaussians([][]float64{make([]float64, t.featureCount)}, 1), runOptions{maxIterations: 50, tolerance: 1e-3})
	if result == nil {
		return 0
	}
	return result.gaussians[0].flooredCount
}

// listCandidateStates returns the combinations for which the rows suffice or, if there are none, those with the fewest components.
func (t *trainer) listCandidateStates(componentCounts []int, forms []Form) ([]*candidateState, error) {
	counts := slices.Compact(slices.Sorted(slices.Values(componentCounts)))
	if len(counts) == 0 {
		counts = []int{1, 2, 3, 4, 5, 6, 7, 8, 9}
	}
	distinctCount := len(t.findDistinctRows(slices.Max(counts), newTaskRand(0, 0)))
	if distinctCount < counts[0] {
		return nil, newDistinctRowsError(counts[0], distinctCount)
	}
	var states, smallest []*candidateState
	for i, form := range forms {
		if slices.Index(forms, form) < i {
			continue
		}
		smallest = append(smallest, &candidateState{form: form, componentCount: counts[0]})
		for _, k := range counts {
			minRowCount := max(t.featureCount+k, k*form.countMinRows(t.featureCount))
			if k <= distinctCount && (form.isDiagonal() || t.rowCount >= minRowCount) {
				states = append(states, &candidateState{form: form, componentCount: k})
			}
		}
	}
	if states == nil {
		return smallest, nil
	}
	return states, nil
}

// forEachCandidate calls fit in parallel, and counts each call as progress. It starts no call once ctx is done.
func (s *selector) forEachCandidate(ctx context.Context, states []*candidateState, fit func(context.Context, *candidateState)) {
	_ = par.TryForEach(ctx, len(states), func(i int) error {
		fit(ctx, states[len(states)-1-i]) // the slowest first
		s.progress.IncrementDone()
		return nil
	})
}

// newRand returns the random generator of one step for a candidate.
func (s *selector) newRand(state *candidateState, step int) *rand.Rand {
	return newTaskRand(s.config.Seed, (step*(maxComponents+1)+state.componentCount)*len(formDefinitions)+int(state.form))
}

// setResult keeps result if its score is the lowest that the candidate has had.
func (s *selector) setResult(state *candidateState, result *emResult, err error) {
	if state.err = cmp.Or(state.err, err); result == nil {
		return
	}
	if candidate := s.withForm(state.form).newCandidate(result, s.config.Criterion); state.result == nil || candidate.Score <= state.candidate.Score {
		state.result, state.candidate = result, candidate
	}
}

// runAllRows runs EM on all rows from initial, and keeps the better result.
func (s *selector) runAllRows(ctx context.Context, state *candidateState, initial []gaussian, options runOptions) {
	t, err := s.withForm(state.form).packRows(ctx, state.componentCount)
	var result *emResult
	if options.needsEntropy = true; err == nil {
		result, err = t.runEM(ctx, initial, options)
	}
	s.setResult(state, result, err)
}

// fitScreened runs EM on all rows from the result of screening. The tolerance grows with the cost of an iteration.
func (s *selector) fitScreened(ctx context.Context, state *candidateState) {
	const maxIterations = 100
	if state.screened != nil {
		tolerance := min(2e-10*s.withForm(state.form).estimateIterationWork(state.componentCount), 1e-3)
		s.runAllRows(ctx, state, state.screened.gaussians, runOptions{maxIterations: min(maxIterations, s.config.Iterations), tolerance: max(tolerance, s.config.Tolerance)})
	}
}

// fitCompletely fits a candidate as Fit does, with its result so far as one of the starts.
func (s *selector) fitCompletely(ctx context.Context, state *candidateState) {
	c := s.config
	c.K = state.componentCount
	var incumbent []gaussian
	if state.result != nil {
		incumbent = state.result.gaussians
	}
	t, err := s.withForm(state.form).packRows(ctx, c.K)
	var result *emResult
	if err == nil {
		result, err = t.runRestarts(ctx, c, incumbent, nil)
	}
	if s.setResult(state, result, err); incumbent != nil && state.result != result && ctx.Err() == nil {
		s.runAllRows(ctx, state, incumbent, runOptions{maxIterations: c.Iterations, tolerance: c.Tolerance, movement: c.Movement})
	}
}

// countFinalists returns the number of candidates that may get the complete search: all of a short list.
func (s *selector) countFinalists() int {
	if len(s.states) <= len(allForms) {
		return len(s.states)
	}
	return 6
}

// searchFinalists fits the candidates with the lowest scores completely. It skips one that is both
// expensive and so far behind the best that a search is unlikely to change the order.
func (s *selector) searchFinalists(ctx context.Context) {
	const maxCheapWork, marginPerRow = 2e5, 0.02
	ranked := s.rankCandidates()
	var finalists []*candidateState
	for _, state := range ranked[:min(len(ranked), s.countFinalists())] {
		isCheap := s.withForm(state.form).estimateIterationWork(state.componentCount) < maxCheapWork
		if isCheap || state.candidate.Score < ranked[0].candidate.Score+max(marginPerRow*float64(s.rowCount), 100) {
			finalists = append(finalists, state)
		}
	}
	s.forEachCandidate(ctx, finalists, s.fitCompletely)
}

// rankCandidates returns the candidates that have a result, by increasing score. Of equivalent
// forms, as several are for one component, the least constrained is first.
func (s *selector) rankCandidates() []*candidateState {
	ranked := slices.DeleteFunc(slices.Clone(s.states), func(state *candidateState) bool { return state.result == nil })
	slices.Reverse(ranked)
	getScore := func(state *candidateState) float64 {
		if math.IsNaN(state.candidate.Score) { // the ICL of an interrupted run
			return math.Inf(1)
		}
		return state.candidate.Score
	}
	slices.SortStableFunc(ranked, func(a, b *candidateState) int { return cmp.Compare(getScore(a), getScore(b)) })
	return ranked
}

// buildSelection returns the candidates with contextErr, or the first error if there is no candidate.
func (s *selector) buildSelection(schema qnn.Schema, contextErr error) (Selection, error) {
	for _, state := range s.states {
		if contextErr != nil && state.result == nil && state.screened != nil && state.screener.rowCount == s.rowCount {
			s.setResult(state, state.screened, nil)
		}
	}
	ranked := s.rankCandidates()
	if len(ranked) == 0 {
		return Selection{}, cmp.Or(contextErr, s.states[0].err)
	}
	best := ranked[0]
	if best.candidate.Best = true; contextErr != nil {
		best.result.history.Status = qnn.Interrupted
	}
	selection := Selection{Best: s.withForm(best.form).buildModel(schema, best.result), Criterion: s.config.Criterion}
	for _, state := range s.states {
		if state.result != nil {
			selection.Candidates = append(selection.Candidates, state.candidate)
		}
	}
	return selection, contextErr
}
