package eval

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// A Result holds one learner's scores in each run or fold.
type Result struct {
	Name     string
	Accuracy Sample
	Scores   Sample `json:",omitzero"` // by the metric of [Comparison.RankBy], if that is not accuracy
	Seconds  Sample // the wall time of Learn; other runs may execute concurrently
	Reports  []*Report
}

// Pooled returns one report on the test rows of all runs, with their classes matched by name.
//
// After Compare, its Predictions are the out-of-fold ones, in the order of the dataset, with each row once
// per repeat. After Repeat it has none, and its ROCAUC and AveragePrecision are means over the runs.
func (r Result) Pooled() *Report {
	var classes []string
	classIndexes := map[string]int{}
	for _, report := range r.Reports {
		for _, class := range report.Classes {
			if _, ok := classIndexes[class]; !ok {
				classIndexes[class] = len(classes)
				classes = append(classes, class)
			}
		}
	}
	var pooled *Report
	if len(r.Reports) > 0 && !slices.ContainsFunc(r.Reports, func(report *Report) bool { return report.Predictions == nil }) {
		pooled = buildReport(*poolPredictions(r.Reports, classes, classIndexes))
	} else {
		pooled = mergeReports(r.Reports, classes, classIndexes)
	}
	pooled.Name = r.Name
	return pooled
}

// mergeReports is Pooled for reports without predictions.
func mergeReports(reports []*Report, classes []string, classIndexes map[string]int) *Report {
	merged := &Report{Classes: classes}
	merged.allocateCounts()
	for _, r := range reports {
		for i, t := range r.Totals {
			k := classIndexes[r.Classes[i]]
			own := merged.Totals[k]
			merged.Totals[k] = ClassTotals{own.Actual + t.Actual, own.Predicted + t.Predicted, own.Correct + t.Correct}
			for j, count := range r.Confusion[i] {
				merged.Confusion[k][classIndexes[r.Classes[j]]] += count
			}
		}
		if merged.Rows += r.Rows; len(classes) == 2 {
			merged.Positive = cmp.Or(merged.Positive, r.Positive)
		}
	}
	merged.updateLabelMetrics()
	merged.ROCAUC, merged.AveragePrecision = computeScores(reports, ROCAUC).Mean(), computeScores(reports, AveragePrecision).Mean()
	merged.LogLoss, merged.Brier = poolLoss(reports, LogLoss), poolLoss(reports, Brier)
	return merged
}

func computeScores(reports []*Report, metric Metric) (scores Sample) {
	for _, r := range reports {
		scores = append(scores, metric.ComputeScore(r))
	}
	return scores
}

// poolLoss returns the mean of a loss over the rows of all reports.
func poolLoss(reports []*Report, loss Metric) float64 {
	weights := make([]float64, len(reports))
	for i, r := range reports {
		weights[i] = r.sumWeights()
	}
	return stat.Mean(computeScores(reports, loss), weights)
}
