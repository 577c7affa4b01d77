package eval

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/fitted"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
	"github.com/qnnlab/qnnlab/qnn/internal/sampling"
	"github.com/qnnlab/qnnlab/qnn/internal/track"
)

// A LearningCurve holds the scores of a learner as a function of the number of training rows.
type LearningCurve struct {
	Title string
	Ranking

	// For each size: its mean row count, and each fold's score on the rows that it fitted and on its test rows.
	RowCounts            []float64
	Training, Validation []Sample
}

// ComputeLearningCurve cross-validates the learner on stratified subsamples of 1/16, 1/8, 1/4, 1/2 and
// all of the training rows of each fold. It omits sizes below 20 rows.
func ComputeLearningCurve(ctx context.Context, d *qnn.Dataset, folds Folds, learner qnn.Learner, metric Metric) (*LearningCurve, error) {
	const minRowCount, minClassRows = 20, 2
	p, err := folds.makePartition(fitted.DropZeroWeightRows(d))
	if err != nil {
		return nil, err
	} else if err := ValidateMetric(metric, d.Schema().Classes); err != nil {
		return nil, err
	}
	fractions := slices.DeleteFunc([]float64{1. / 16, 1. / 8, 1. / 4, 1. / 2, 1}, func(fraction float64) bool {
		return fraction < 1 && fraction*float64(len(p.data.Y)*(p.foldCount-1)) < float64(minRowCount*p.foldCount)
	})
	c := &LearningCurve{Title: p.String(), Ranking: NewRanking(metric)}
	var rowCounts []Sample
	for range fractions {
		c.Training, c.Validation = append(c.Training, make(Sample, p.countSplits())), append(c.Validation, make(Sample, p.countSplits()))
		rowCounts = append(rowCounts, make(Sample, p.countSplits()))
	}
	ctx, tracker := track.Start(ctx, qnn.Progress{Task: "Learning curve, " + p.String(), Total: p.countSplits() * len(fractions), Unit: "fits"})
	defer tracker.Finish()
	err = par.TryForEach(ctx, p.countSplits(), func(split int) error {
		all, test, _ := p.copySplit(split)
		for size, fraction := range fractions {
			rows := sampling.Rows{Count: len(all.Y), Strata: all.Y}.DrawSubsample(int(math.Round(fraction*float64(len(all.Y)))), minClassRows, folds.Seed)
			slices.Sort(rows)
			train := all.Subset(rows)
			m, err := fitFoldModel(ctx, learner, train)
			if err == nil {
				_, c.Training[size][split], err = scoreByMetric(m, train, p.positive, metric)
			}
			if err == nil {
				_, c.Validation[size][split], err = scoreByMetric(m, test, p.positive, metric)
			}
			if err != nil {
				return wrapError(fmt.Sprintf("fold %d, %d training rows", split+1, len(rows)), err)
			}
			rowCounts[size][split] = float64(len(rows))
			tracker.IncrementDone()
		}
		return nil
	})
	if err != nil {
		return nil, wrapCancellation(ctx, tracker, err)
	} else if math.IsNaN(c.Validation[len(fractions)-1].Mean()) {
		return nil, newUndefinedMetricError(metric)
	}
	for _, counts := range rowCounts {
		c.RowCounts = append(c.RowCounts, counts.Mean())
	}
	return c, nil
}

// String returns a table of the scores at each size.
func (c *LearningCurve) String() string { return c.buildTable().String() }

// HTML returns the summary as an HTML table.
func (c *LearningCurve) HTML() string { return c.buildTable().HTML() }

func (c *LearningCurve) buildTable() qnn.Table {
	c = fitted.OrZero(c)
	t := qnn.Table{Title: c.Title, Header: []string{"training rows", "training " + c.GetMetricName(), "validation " + c.GetMetricName()}}
	for size, rowCount := range c.RowCounts {
		t.Add(fmt.Sprintf("%.0f", rowCount), c.Training[size].FormatScores(), c.Validation[size].FormatScores())
	}
	return t
}
