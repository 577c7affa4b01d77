package eval

import (
	"fmt"
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
	"gonum.org/v1/gonum/floats"
)

// String returns a table of the metrics beside those of the baseline, and one of the classes with the confusion matrix.
func (r *Report) String() string {
	return r.buildMetricTable().String() + "\n\n" + r.buildClassTable().String()
}

// HTML returns the summary as HTML tables.
func (r *Report) HTML() string { return r.buildMetricTable().HTML() + r.buildClassTable().HTML() }

// formatPercent formats a fraction in percent, without the % sign.
func formatPercent(fraction float64) string { return formatDefined("%.2f", 100*fraction) }

func formatDefined(format string, value float64) string {
	if math.IsNaN(value) {
		return "–"
	}
	return fmt.Sprintf(format, value)
}

func (r *Report) buildMetricTable() qnn.Table {
	if r == nil {
		return qnn.Table{Title: "no model has been scored"}
	}
	noun := "row"
	if r.Predictions != nil && r.Predictions.Weights != nil {
		noun = "weighted row"
	}
	t := qnn.Table{
		Title:  fmt.Sprintf("Accuracy %s%% on %s, log loss %.4f", formatPercent(r.Accuracy), names.FormatCount(r.Rows, noun), r.LogLoss),
		Header: []string{"", "accuracy %", "balanced accuracy %", "macro F1 %", "ROC AUC", "average precision", "Brier score"},
	}
	if len(r.Totals) != len(r.Classes) || len(r.Classes) == 0 {
		return t
	}
	baseline, class := r.buildBaseline()
	for i, row := range []*Report{r, baseline} {
		t.Add([]string{"model", "baseline"}[i], formatPercent(row.Accuracy), formatPercent(row.BalancedAccuracy), formatPercent(row.MacroF1),
			formatScore(row.ROCAUC), formatScore(row.AveragePrecision), formatScore(row.Brier))
	}
	subject := "are means over the classes"
	if r.Positive != "" {
		subject = fmt.Sprintf("are of %.40q", r.Positive)
	}
	t.Notes = []string{fmt.Sprintf("The baseline always predicts %.40q, the most frequent class. ROC AUC and average precision %s.", class, subject)}
	return t
}

// buildBaseline returns the metrics of giving every row the class frequencies as its probabilities, and the class that this predicts.
func (r *Report) buildBaseline() (baseline *Report, class string) {
	shares := make([]float64, len(r.Classes))
	for k, t := range r.Totals {
		shares[k] = t.Actual
	}
	floats.Scale(1/floats.Sum(shares), shares)
	largest, presentCount := floats.MaxIdx(shares), float64(floats.Count(func(share float64) bool { return share > 0 }, shares))
	baseline = &Report{
		Accuracy: r.Baseline, BalancedAccuracy: 1 / presentCount, MacroF1: 2 * r.Baseline / (1 + r.Baseline) / presentCount,
		ROCAUC: 0.5, AveragePrecision: 1 / presentCount, Brier: 1 - floats.Dot(shares, shares),
	}
	if k := slices.Index(r.Classes, r.Positive); len(shares) == 2 && k >= 0 {
		baseline.AveragePrecision, baseline.Brier = shares[k], baseline.Brier/2
	}
	return baseline, r.Classes[largest]
}

// maxConfusionClasses is the largest class count for which String shows the confusion matrix.
const maxConfusionClasses = 26

func (r *Report) buildClassTable() qnn.Table {
	if r == nil {
		return qnn.Table{}
	}
	t := qnn.Table{Header: []string{"class", "rows", "precision %", "recall %", "F1 %"}}
	showConfusion := len(r.Classes) <= maxConfusionClasses
	if showConfusion {
		for _, class := range r.Classes {
			t.Header = append(t.Header, "→ "+class)
		}
		t.Notes = []string{"A column → counts the rows given that label."}
	}
	for k, class := range r.Classes {
		cells, rowCount := []any{class, 0, formatPercent(r.Precision[k]), formatPercent(r.Recall[k]), formatPercent(r.F1[k])}, 0
		for _, count := range r.Confusion[k] {
			if rowCount += count; showConfusion {
				cells = append(cells, count)
			}
		}
		cells[1] = rowCount
		t.Add(cells...)
	}
	return t
}
