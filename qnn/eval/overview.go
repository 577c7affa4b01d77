package eval

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
)

// An Overview holds comparisons of the same learners on several datasets.
type Overview struct {
	Methods     []string      // the learners' names
	Comparisons []*Comparison // in the order of the datasets
}

// CompareAcross runs Compare on each dataset.
func CompareAcross(ctx context.Context, datasets []*qnn.Dataset, folds Folds, learners ...qnn.Learner) (*Overview, error) {
	if len(datasets) == 0 {
		return nil, errors.New("eval: no datasets to compare on")
	}
	o := new(Overview)
	for i, d := range datasets {
		c, err := Compare(ctx, d, folds, learners...)
		if err != nil {
			return nil, wrapError(fmt.Sprintf("dataset %d of %d", i+1, len(datasets)), err)
		}
		o.Comparisons = append(o.Comparisons, c)
	}
	for i, r := range o.Comparisons[0].Results {
		if slices.ContainsFunc(o.Comparisons, func(c *Comparison) bool { return c.Results[i].Name != r.Name }) {
			r.Name = getLearnerName(learners[i]) // the model names depend on the dataset, as in "Q(2-3)"
		}
		o.Methods = append(o.Methods, r.Name)
	}
	o.Methods = distinguishNames(learners, o.Methods)
	return o, nil
}

// RankBy returns a copy of o after [Comparison.RankBy] on each dataset.
func (o *Overview) RankBy(metric Metric) (_ *Overview, err error) {
	ranked := &Overview{o.Methods, slices.Clone(o.Comparisons)}
	for i, c := range o.Comparisons {
		if ranked.Comparisons[i], err = c.RankBy(metric); err != nil {
			return nil, wrapError(fmt.Sprintf("dataset %d of %d", i+1, len(o.Comparisons)), err)
		}
	}
	return ranked, nil
}

// String returns a table of each learner's mean score on each dataset, and
// its mean over the datasets.
func (o *Overview) String() string { return o.buildTable().String() }

// HTML returns the summary as an HTML table.
func (o *Overview) HTML() string { return o.buildTable().HTML() }

func (o *Overview) buildTable() qnn.Table {
	t := qnn.Table{Title: "Mean accuracy (%)", Header: append([]string{"set"}, o.Methods...)}
	format := formatPercent
	if len(o.Comparisons) > 0 && o.Comparisons[0].Metric != "" {
		t.Title, format = "Mean "+o.Comparisons[0].Metric, formatScore
	}
	columns := make([]Sample, len(o.Methods))
	for _, c := range o.Comparisons {
		row := []string{c.Title}
		for i := range c.Results {
			mean := c.getScores(i).Mean()
			row, columns[i] = append(row, format(mean)), append(columns[i], mean)
		}
		t.Rows = append(t.Rows, row)
	}
	means := []string{"mean"}
	for _, column := range columns {
		means = append(means, format(column.Mean()))
	}
	t.Rows = append(t.Rows, means)
	return t
}
