package eval

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// A Comparison holds the results of several learners on the same trials.
type Comparison struct {
	Title   string
	Results []Result // in the order of the learners
	Ranking          // by accuracy, until RankBy sets another

	// Overlap is the ratio of test rows to training rows if the runs share
	// rows, and 0 if they are independent.
	Overlap float64
}

// RankBy returns a copy of c whose Scores, Best, Difference and summary use the metric. It fits nothing again.
func (c *Comparison) RankBy(metric Metric) (*Comparison, error) {
	if c == nil || len(c.Results) == 0 || len(c.Results[0].Reports) == 0 {
		return nil, errors.New("eval: the comparison is nil or has no reports")
	} else if err := ValidateMetric(metric, c.Results[0].Reports[0].Classes); err != nil {
		return nil, err
	}
	ranked := &Comparison{c.Title, slices.Clone(c.Results), NewRanking(metric), c.Overlap}
	for i := range ranked.Results {
		if r := &ranked.Results[i]; ranked.Metric == "" {
			r.Scores = nil
		} else {
			r.Scores = computeScores(r.Reports, metric)
		}
	}
	if ranked.Best() < 0 {
		return nil, newUndefinedMetricError(metric)
	}
	return ranked, nil
}

// PoolReports returns the [Result.Pooled] report of each learner.
func (c *Comparison) PoolReports() (reports []*Report) {
	for _, r := range c.Results {
		reports = append(reports, r.Pooled())
	}
	return reports
}

func (c *Comparison) getScores(i int) Sample {
	return c.selectScores(c.Results[i].Accuracy, c.Results[i].Scores)
}

// Best returns the index in Results of the best mean score. A tie goes to the lowest index.
func (c *Comparison) Best() int { return c.findBest(len(c.Results), c.getScores) }

// An Interval is a point estimate with its 95% confidence interval.
type Interval struct{ Mean, Low, High float64 }

// String formats fractions as percentage points, as in "+1.20 (-0.35 to +2.75)".
func (v Interval) String() string { return v.formatScaled("%+.2f", 100) }

func (v Interval) formatScaled(format string, scale float64) string {
	if math.IsInf(v.High, 0) {
		return formatDefined(format, scale*v.Mean)
	}
	return fmt.Sprintf(format+" ("+format+" to "+format+")", scale*v.Mean, scale*v.Low, scale*v.High)
}

// Difference returns the score of Results[a] minus that of Results[b], paired
// by run. For n differences with mean m and variance s², the confidence interval is
//
//	m ± t(0.975, n-1) × sqrt((1/n + Overlap) × s²).
//
// The term Overlap is Nadeau and Bengio's correction for runs that share rows.
// Without it, the width would tend to 0 as Folds.Repeats grows. The interval is
// infinite for n = 1.
func (c *Comparison) Difference(a, b int) Interval {
	differences := slices.Clone(c.getScores(a))
	for i, score := range c.getScores(b) {
		differences[i] -= score
	}
	n, halfWidth := float64(len(differences.dropUndefined())), math.Inf(1)
	if n > 1 {
		halfWidth = distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975) * differences.Deviation() * math.Sqrt(1/n+c.Overlap)
	}
	return Interval{differences.Mean(), differences.Mean() - halfWidth, differences.Mean() + halfWidth}
}

// String returns a table of each learner's score, difference from the best,
// log loss and training time.
func (c *Comparison) String() string { return c.buildTable().String() }

// HTML returns the summary as an HTML table.
func (c *Comparison) HTML() string { return c.buildTable().HTML() }

func (c *Comparison) buildTable() qnn.Table {
	t := qnn.Table{Title: c.Title, Header: []string{"method", "accuracy %", "against the best", "log loss", "seconds per fit"}}
	bestIndex, unit := c.Best(), ", in points"
	if c.Metric != "" {
		t.Header[1], t.Header[3], unit = c.Metric, "accuracy %", ""
	}
	for i, r := range c.Results {
		cells := []string{r.Name, r.Accuracy.Percent(), "", formatScore(poolLoss(r.Reports, LogLoss)), fmt.Sprintf("%.4f", r.Seconds.Mean())}
		if c.Metric != "" {
			cells[1], cells[3] = r.Scores.FormatScores(), formatPercent(r.Accuracy.Mean())
		}
		if i != bestIndex && c.Metric != "" {
			cells[2] = c.Difference(i, bestIndex).formatScaled("%+.4f", 1)
		} else if i != bestIndex {
			cells[2] = c.Difference(i, bestIndex).String()
		}
		t.Rows = append(t.Rows, cells)
	}
	if len(c.Results) == 1 {
		t.Header, t.Rows[0] = slices.Delete(t.Header, 2, 3), slices.Delete(t.Rows[0], 2, 3)
	} else if bestIndex >= 0 && len(c.Results[bestIndex].Accuracy) > 1 {
		note := "Mean ± deviation. Differences are paired" + unit + ", with 95% intervals"
		if c.Overlap > 0 {
			note += " that allow for shared rows"
		}
		t.Notes = []string{note + "."}
	}
	if bestIndex >= 0 {
		if scores := c.getScores(bestIndex); floats.HasNaN(scores) {
			t.Notes = append(t.Notes, fmt.Sprintf("The %s is undefined in %d of the %d test sets, which are omitted.", c.GetMetricName(), floats.Count(math.IsNaN, scores), len(scores)))
		}
	}
	return t
}
