package auto

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/eval"
	"github.com/qnnlab/qnnlab/qnn/internal/fitted"
	"github.com/qnnlab/qnnlab/qnn/internal/sampling"
	"github.com/qnnlab/qnnlab/qnn/internal/scoring"
	"github.com/qnnlab/qnnlab/qnn/internal/track"
)

// Limits on the rows of a search.
const (
	maxSampleRows = 20_000
	minSampleRows = 1_000   // takes precedence over maxSampleCost
	maxSampleCost = 1 << 27 // rows × the weights of a first layer
	minClassRows  = 10      // in a subsample, so that a rare class is in every fold
)

// The sizes of a search, in folds and in validation rows.
const (
	defaultFoldCount  = 8
	refitFoldCount    = 10   // after a search on a subsample
	screeningRowCount = 400  // suffice to drop a candidate
	weightingRowCount = 4000 // suffice to choose the weights

	// With a Metric, the folds also need this many rows of each class, as far as they have them.
	screeningClassRowCount, weightingClassRowCount = 50, 500
	maxRefitFoldCount                              = 4
)

// A search holds the state of Config.Select.
type search struct {
	table
	config   Config
	scorer   scorer
	budget   context.Context // done when the TimeBudget runs out, or the call is canceled
	progress *track.Tracker
}

// runSearch follows the steps that Config.Select describes.
func (s *search) runSearch(ctx context.Context) (*Selection, error) {
	screening, err := s.prepareScreening()
	if err != nil {
		return nil, err
	}
	allIndexes := make([]int, len(screening.candidates))
	for c := range allIndexes {
		allIndexes[c] = c
	}
	if s.config.TimeBudget > 0 {
		screening.runFits(ctx, allIndexes[:1], 1, s.progress)
	}
	screening.runFits(s.budget, allIndexes, min(screening.countFolds(s.countValidationRows(screeningRowCount, screeningClassRowCount)), len(screening.folds)/2), s.progress)
	v, b := screening, screening.blendCandidates(allIndexes, s.scorer)
	if b == nil {
		return nil, fmt.Errorf("auto: no candidate was fitted: %w", cmp.Or(ctx.Err(), screening.findError(0)))
	}

	final := screening
	if screening.rows != s.rows && s.budget.Err() == nil {
		if final, err = s.prepareRefit(screening.rows); err != nil {
			return nil, err
		}
	}
	final.runFits(s.budget, b.candidateIndexes, len(final.folds), s.progress)
	status := qnn.Converged
	if ctx.Err() != nil {
		status, err = qnn.Interrupted, fmt.Errorf("auto: the search was interrupted: %w", ctx.Err())
	} else if s.budget.Err() != nil {
		status = qnn.StepLimit
	}
	// An unfinished refit may lack members, so it does not replace the subsample's ensemble.
	if finalBlend := final.blendCandidates(b.candidateIndexes, s.scorer); finalBlend != nil && (screening.rows == s.rows || status == qnn.Converged) {
		v, b = final, finalBlend
	}

	data := v.buildEnsemble(b)
	data.History.Steps, data.History.Status = s.progress.GetProgress().Done, status
	return s.buildSelection(data, v, b, screening), err
}

// buildSelection returns the result for the ensemble of b, a blend of v. It overwrites the probabilities of b.
func (s *search) buildSelection(data ensembleData, v *crossValidation, b *blend, screening *crossValidation) *Selection {
	meanScorer := s.scorer.fitThresholds(b.rows, b.probabilities) // the candidates have no temperature either
	for i := range b.rows.labels {
		applyTemperature(b.probabilities.RawRowView(i), data.InverseTemperature, 0)
	}
	finalScorer := s.scorer.fitThresholds(b.rows, b.probabilities)
	best, _ := fitted.SetDecision(newEnsemble(data), scoring.Decision{Thresholds: finalScorer.thresholds}) // they are valid
	report := finalScorer.buildReport(b.rows, b.probabilities)
	report.Name, report.Predictions.RowIndexes = best.History().Model, v.findSourceRows(b.rows.indexes)
	selection := &Selection{
		Best: best, Report: report, Accuracy: report.Accuracy, Score: report.Accuracy,
		Search: screening.buildSearch(meanScorer), Rows: len(s.rows.Y), Searched: len(screening.rows.Y),
	}
	if s.scorer.metric != nil {
		selection.Score = s.scorer.metric.ComputeScore(report)
	}
	return selection
}

// countValidationRows returns rowCount or, with a Metric, any larger number of rows that holds classRowCount of the rarest class.
func (s *search) countValidationRows(rowCount, classRowCount int) int {
	if s.scorer.metric == nil {
		return rowCount
	}
	rarestCount := slices.Min(slices.DeleteFunc(s.rows.Counts(), func(count int) bool { return count == 0 }))
	return max(rowCount, classRowCount*len(s.rows.Y)/rarestCount)
}

// prepareScreening returns the folds on which the candidates are compared.
func (s *search) prepareScreening() (*crossValidation, error) {
	folds := s.config.Folds
	sample := s.drawSubsample(folds.Seed)
	v, err := newCrossValidation(sample, listCandidates(sample.rows, len(sample.rows.Y), folds.Seed), resolveFolds(folds, sample.rows, defaultFoldCount))
	if err == nil && folds.K == 0 && folds.Repeats == 0 {
		v.folds = v.folds[:max(v.countFolds(s.countValidationRows(weightingRowCount, weightingClassRowCount)), 2)] // with two, some model is trained on each row
	}
	return v, err
}

// prepareRefit returns one fold of all the rows or, if few groups make it small, two. A Metric may need more.
// Its candidates are those of sample, at the same indexes.
func (s *search) prepareRefit(sample *qnn.Dataset) (*crossValidation, error) {
	folds := resolveFolds(eval.Folds{Seed: s.config.Folds.Seed, IgnoreGroups: s.config.Folds.IgnoreGroups}, s.rows, refitFoldCount)
	v, err := newCrossValidation(s.table, listCandidates(sample, len(s.rows.Y), folds.Seed), folds)
	if err != nil {
		return nil, err
	}
	foldCount := 1
	if len(v.folds[0].validationRows) > 2*len(s.rows.Y)/refitFoldCount {
		foldCount = 2
	}
	foldCount = max(foldCount, min(v.countFolds(s.countValidationRows(0, weightingClassRowCount)), maxRefitFoldCount))
	v.folds = slices.Clone(v.folds[:foldCount])
	return v, nil
}

// resolveFolds returns f, with at most foldCount folds if K is 0.
func resolveFolds(f eval.Folds, d *qnn.Dataset, foldCount int) eval.Folds {
	rows := sampling.Rows{Count: len(d.Y)}
	if !f.IgnoreGroups {
		rows.Groups = d.Groups
	}
	f.K = cmp.Or(f.K, min(foldCount, max(rows.CountGroups(), 2)))
	return f
}
