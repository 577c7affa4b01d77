package eval

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/fitted"
	"github.com/qnnlab/qnnlab/qnn/internal/sampling"
	"github.com/qnnlab/qnnlab/qnn/internal/track"
	"gonum.org/v1/gonum/mat"
)

// An Importance holds the permutation importance of each column of a model.
type Importance struct {
	Ranking
	Score   float64            // on the rows as they are
	Columns []ColumnImportance // by descending mean
}

// A ColumnImportance holds how much worse the score became in each shuffle of one column.
type ColumnImportance struct {
	Name   string
	Losses Sample
}

// ComputeImportance shuffles each column of test five times, and measures how much worse the metric
// becomes. The features of a categorical column are shuffled together. The shuffles have a fixed seed.
//
// Columns that carry the same information hide each other's importance, as the model still has the other.
func ComputeImportance(ctx context.Context, m qnn.Classifier, test *qnn.Dataset, metric Metric) (*Importance, error) {
	const repeatCount = 5
	test, err := matchTestSet(m, test)
	if err != nil {
		return nil, err
	} else if err := ValidateMetric(metric, test.Classes); err != nil {
		return nil, err
	}
	result := &Importance{Ranking: NewRanking(metric)}
	if _, result.Score, err = scoreByMetric(m, test, "", metric); err != nil {
		return nil, err
	} else if math.IsNaN(result.Score) {
		return nil, newUndefinedMetricError(metric)
	}
	columns, shuffled, rng := m.Schema().Columns(), *test, sampling.ImportanceStream.NewRand(0)
	shuffled.X = mat.DenseCopyOf(test.X)
	copyColumn := func(c qnn.Column, getSource func(i int) int) {
		for i := range test.Y {
			dst, source := shuffled.X.RawRowView(i), test.X.RawRowView(getSource(i))
			for _, j := range c.Features {
				dst[j] = source[j]
			}
		}
	}
	ctx, tracker := track.Start(ctx, qnn.Progress{Task: "Shuffling columns", Total: repeatCount * len(columns), Unit: "shuffles"})
	defer tracker.Finish()
	for _, c := range columns {
		own := ColumnImportance{Name: c.Name}
		for range repeatCount {
			permutation := rng.Perm(len(test.Y))
			copyColumn(c, func(i int) int { return permutation[i] })
			_, score, err := scoreByMetric(m, &shuffled, "", metric)
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return nil, wrapCancellation(ctx, tracker, err)
			}
			own.Losses = append(own.Losses, result.ComputeGain(result.Score)-result.ComputeGain(score))
			tracker.IncrementDone()
		}
		copyColumn(c, func(i int) int { return i })
		result.Columns = append(result.Columns, own)
	}
	slices.SortStableFunc(result.Columns, func(a, b ColumnImportance) int { return cmp.Compare(b.Losses.Mean(), a.Losses.Mean()) })
	return result, nil
}

// FormatQuantity describes the Losses, as in "decrease in accuracy".
func (im *Importance) FormatQuantity() string {
	if im.IsLoss {
		return "increase in " + im.GetMetricName()
	}
	return "decrease in " + im.GetMetricName()
}

// String returns a table of the most important columns.
func (im *Importance) String() string { return im.buildTable().String() }

// HTML returns the summary as an HTML table.
func (im *Importance) HTML() string { return im.buildTable().HTML() }

func (im *Importance) buildTable() qnn.Table {
	const maxShownColumns = 30
	im = fitted.OrZero(im)
	t := qnn.Table{Title: fmt.Sprintf("Permutation importance, from %s %.4f", im.GetMetricName(), im.Score), Header: []string{"column", im.FormatQuantity()}}
	for _, c := range im.Columns[:min(len(im.Columns), maxShownColumns)] {
		t.Add(c.Name, c.Losses.FormatScores())
	}
	if len(t.Rows) < len(im.Columns) {
		t.Notes = []string{fmt.Sprintf("The first %d of %d columns; Columns has all.", len(t.Rows), len(im.Columns))}
	}
	return t
}
