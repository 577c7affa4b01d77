package eval

import (
	"context"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
	"github.com/qnnlab/qnnlab/qnn/internal/track"
)

// A Grid selects a learner by cross-validated grid search. Its candidates are each
// of the Learners with each combination of the values in Axes.
type Grid struct {
	Learners []qnn.Learner // may have different types
	Axes     Axes          // may be nil
	Folds    Folds         // the cross-validation that scores each candidate
	Metric   Metric        // ranks the candidates; default Accuracy
}

// Tune returns the Grid that varies the fields of one Config, as in
//
//	eval.Tune(dbnn.Config{}, eval.Axes{"Nodes": {1, 4, 12}, "Rate": {0.01, 0.1}})
func Tune(config qnn.Learner, axes Axes) Grid {
	return Grid{Learners: []qnn.Learner{config}, Axes: axes}
}

// Learn searches the grid on d, and fits the best candidate to all of d.
func (g Grid) Learn(ctx context.Context, d *qnn.Dataset) (qnn.Classifier, error) {
	s, err := g.Search(ctx, d)
	if err != nil {
		return nil, err
	}
	return s.Best().Learner.Learn(ctx, d)
}

// Search cross-validates every candidate on the same folds of d. A candidate that
// fails, for example by diverging, has its error in Candidate.Failure. Search
// returns that error only if every candidate fails.
//
// The best score is optimistically biased, because it is the best of many
// noisy estimates. To avoid this selection bias, pass the Grid itself to Compare.
func (g Grid) Search(ctx context.Context, d *qnn.Dataset) (*Search, error) {
	learners, err := g.expandAxes()
	if err != nil {
		return nil, err
	}
	p, err := g.Folds.makePartition(d)
	if err != nil {
		return nil, err
	} else if err := ValidateMetric(g.Metric, d.Schema().Classes); err != nil {
		return nil, err
	}
	ctx, tracker := track.Start(ctx, qnn.Progress{Task: "Searching, " + p.String(), Total: p.countSplits() * len(learners), Unit: "fits"})
	defer tracker.Finish()
	s := &Search{Title: p.String(), Ranking: NewRanking(g.Metric)}
	errs := make([][]error, len(learners)) // indexed by candidate, then by split
	for i, settings := range listDifferingSettings(learners) {
		c := Candidate{Learner: learners[i], Settings: settings, Accuracy: make(Sample, p.countSplits())}
		if s.Metric != "" {
			c.Scores = make(Sample, p.countSplits())
		}
		s.Candidates, errs[i] = append(s.Candidates, c), make([]error, p.countSplits())
	}
	err = par.TryForEach(ctx, p.countSplits(), func(splitIndex int) error {
		train, test, _ := p.copySplit(splitIndex)
		return par.TryForEach(ctx, len(learners), func(i int) error {
			m, err := fitFoldModel(ctx, learners[i], train)
			if c := &s.Candidates[i]; err == nil {
				c.Accuracy[splitIndex], s.getScores(*c)[splitIndex], err = scoreByMetric(m, test, p.positive, g.Metric)
			}
			if errs[i][splitIndex] = err; ctx.Err() == nil {
				tracker.IncrementDone()
			}
			return ctx.Err()
		})
	})
	if err != nil {
		return nil, wrapCancellation(ctx, tracker, err)
	}
	var failures []error
	for i, candidateErrs := range errs {
		if splitIndex := slices.IndexFunc(candidateErrs, func(err error) bool { return err != nil }); splitIndex >= 0 {
			s.Candidates[i].Accuracy, s.Candidates[i].Scores, s.Candidates[i].Failure = nil, nil, candidateErrs[splitIndex].Error()
			failures = append(failures, candidateErrs[splitIndex])
		}
	}
	if len(failures) == len(learners) {
		return nil, wrapError("every candidate failed; first error", failures[0])
	} else if s.findBestCandidate(s.Candidates) < 0 {
		return nil, newUndefinedMetricError(g.Metric)
	}
	return s, nil
}
