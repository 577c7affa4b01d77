package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
	"github.com/qnnlab/qnnlab/qnn/internal/track"
)

// Compare cross-validates each learner on the same folds of d. The result ranks them
// by accuracy, and keeps their out-of-fold predictions for [Comparison.RankBy] and [Result.Pooled].
func Compare(ctx context.Context, d *qnn.Dataset, folds Folds, learners ...qnn.Learner) (*Comparison, error) {
	p, err := folds.makePartition(d)
	if err != nil {
		return nil, err
	}
	testRows := make([][]int, p.countSplits())
	return experiment{title: p.String(), runNoun: "fold", runCount: p.countSplits(), fitCount: p.countSplits() * len(learners), fitModel: fitFoldModel,
		positive: p.positive, testRows: testRows,
		newTrial: func(runIndex int) (Trial, error) {
			train, test, rows := p.copySplit(runIndex)
			testRows[runIndex] = rows
			return Trial{Train: train, Test: test, Learners: learners}, nil
		},
	}.runTrials(ctx)
}

// A Trial is one run of an experiment: each learner is fitted to Train and
// scored on Test.
type Trial struct {
	Train, Test *qnn.Dataset
	Learners    []qnn.Learner // the same algorithms, in the same order, in every run

	// Independent declares that no other run uses these rows, as when each run
	// generates its own. Otherwise, the confidence intervals are corrected for
	// the overlap; see [Comparison.Difference].
	Independent bool
}

// Repeat evaluates the trials newTrial(0) to newTrial(runCount-1). It may call
// newTrial concurrently. Each trial has its own learners, so they can depend on
// the run's seed, validation set or generating distribution.
func Repeat(ctx context.Context, runCount int, newTrial func(runIndex int) (Trial, error)) (*Comparison, error) {
	switch {
	case runCount < 1:
		return nil, fmt.Errorf("eval: invalid runCount %d; Repeat requires at least 1 run", runCount)
	case newTrial == nil:
		return nil, errors.New("eval: the newTrial function is nil")
	}
	title := fmt.Sprintf("%d runs", runCount)
	if runCount == 1 {
		title = "1 run"
	}
	return experiment{title: title, runNoun: "run", runCount: runCount, newTrial: newTrial, fitModel: fitModel}.runTrials(ctx)
}

// An experiment is a sequence of trials, from Compare or Repeat.
type experiment struct {
	title    string
	runNoun  string // "fold" or "run", for error messages
	runCount int
	fitCount int // 0 if it is unknown until the first trial
	newTrial func(runIndex int) (Trial, error)
	fitModel func(context.Context, qnn.Learner, *qnn.Dataset) (qnn.Classifier, error)

	// Set by Compare only.
	positive string
	testRows [][]int // the indexes of each run's, once newTrial has returned
}

// A runResult is the result of one learner in one run.
type runResult struct {
	learner      qnn.Learner
	name         string
	fallbackName string // used if name differs between runs
	report       *Report
	seconds      float64
}

func (e experiment) runTrials(ctx context.Context) (*Comparison, error) {
	ctx, tracker := track.Start(ctx, qnn.Progress{Task: "Comparing, " + e.title, Total: e.fitCount, Unit: "fits"})
	defer tracker.Finish()
	runResults, overlaps := make([][]runResult, e.runCount), make(Sample, e.runCount)
	err := par.TryForEach(ctx, e.runCount, func(runIndex int) error {
		trial, err := e.newTrial(runIndex)
		if err == nil && len(trial.Learners) == 0 {
			err = errors.New("eval: no learners to compare")
		}
		if err != nil {
			return wrapError(fmt.Sprintf("%s %d", e.runNoun, runIndex+1), err)
		}
		if !trial.Independent {
			trainRowCount, _ := trial.Train.Dims()
			testRowCount, _ := trial.Test.Dims()
			overlaps[runIndex] = float64(testRowCount) / float64(trainRowCount)
		}
		tracker.Update(func(p *qnn.Progress) { p.Total = e.runCount * len(trial.Learners) })
		// The learners of a run are fitted sequentially, so that their timings are comparable.
		for _, l := range trial.Learners {
			result, err := e.evaluateLearner(ctx, l, trial)
			if err != nil {
				return wrapError(fmt.Sprintf("%s, %s %d", getLearnerName(l), e.runNoun, runIndex+1), err)
			}
			if e.testRows == nil {
				result.report.Predictions = nil
			} else {
				result.report.Predictions.RowIndexes = e.testRows[runIndex]
			}
			runResults[runIndex] = append(runResults[runIndex], result)
			tracker.IncrementDone()
		}
		return nil
	})
	if err != nil {
		return nil, wrapCancellation(ctx, tracker, err)
	}
	results, err := aggregateResults(runResults)
	if err != nil {
		return nil, err
	}
	return &Comparison{Title: e.title, Results: results, Overlap: overlaps.Mean()}, nil
}

func (e experiment) evaluateLearner(ctx context.Context, l qnn.Learner, trial Trial) (runResult, error) {
	start := time.Now()
	m, err := e.fitModel(ctx, l, trial.Train)
	if err != nil {
		return runResult{}, err
	}
	result := runResult{learner: l, name: getResultName(l, m), fallbackName: getLearnerName(l), seconds: time.Since(start).Seconds()}
	result.report, err = scoreModel(m, trial.Test, e.positive)
	return result, err
}

// aggregateResults converts runResults, indexed by run and then by learner, to one
// Result per learner, with distinct names.
func aggregateResults(runResults [][]runResult) ([]Result, error) {
	results := make([]Result, len(runResults[0]))
	for runIndex, learnerResults := range runResults {
		if len(learnerResults) != len(results) {
			return nil, fmt.Errorf("eval: run %d has %d learners, expected %d as in run 1", runIndex+1, len(learnerResults), len(results))
		}
		for i, result := range learnerResults {
			r := &results[i]
			if runIndex == 0 {
				r.Name = result.name
			} else if result.name != r.Name {
				r.Name = cmp.Or(findSharedName(r.Name, result.name), result.fallbackName)
			}
			r.Accuracy = append(r.Accuracy, result.report.Accuracy)
			r.Seconds = append(r.Seconds, result.seconds)
			r.Reports = append(r.Reports, result.report)
		}
	}
	learners, baseNames := make([]qnn.Learner, len(results)), make([]string, len(results))
	for i, r := range results {
		learners[i], baseNames[i] = runResults[0][i].learner, r.Name
	}
	for i, name := range distinguishNames(learners, baseNames) {
		results[i].Name = name
	}
	return results, nil
}
