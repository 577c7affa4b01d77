package paper

import (
	"fmt"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/eval"
)

// AccuracyClaim tests the claim that Q(D-K) is more accurate than C(D-100-K).
func (s *Study) AccuracyClaim() qnn.Table {
	t := qnn.Table{
		Title:  "Accuracy of Q(D-K) less that of C(D-100-K), in points",
		Header: []string{"data", "printed", "ours", "runs won, tied, lost", "verdict"},
		Notes:  []string{"Differences are paired by run. A verdict needs a 95% interval, over the runs' seeds, that excludes zero."},
	}
	s.addClaimRows(&t, func(b Block) string {
		return fmt.Sprintf("%+.2f", b.Entries[quadraticName].Accuracy-b.Entries[hidden100Name].Accuracy)
	}, func(c Case, quadraticIndex, conventionalIndex int) []any {
		gain, verdict := c.Comparison.Difference(quadraticIndex, conventionalIndex), "no clear difference"
		if gain.Low > 0 {
			verdict = "Q is more accurate"
		} else if gain.High < 0 {
			verdict = "C is more accurate"
		}
		var winCount, lossCount int
		for runIndex, accuracy := range c.Comparison.Results[quadraticIndex].Accuracy {
			if conventionalAccuracy := c.Comparison.Results[conventionalIndex].Accuracy[runIndex]; accuracy > conventionalAccuracy {
				winCount++
			} else if accuracy < conventionalAccuracy {
				lossCount++
			}
		}
		return []any{gain, fmt.Sprintf("%d, %d, %d", winCount, s.Runs-winCount-lossCount, lossCount), verdict}
	})
	return t
}

// TimeClaim tests the claim that Q(D-K) trains in a fraction of the time of
// C(D-100-K). With several cases, the last row is the mean of the time ratios,
// which the paper quotes.
func (s *Study) TimeClaim() qnn.Table {
	t := qnn.Table{
		Title:  "Training of Q(D-K), as a percentage of that of C(D-100-K)",
		Header: []string{"data", "printed time", "our time", "our steps", "verdict"},
		Notes:  []string{`"About as printed" is within a factor of 1.25. Times depend on the machine and on its load.`},
	}
	computeTimePercent := func(b Block) float64 {
		return 100 * b.Entries[quadraticName].Seconds / b.Entries[hidden100Name].Seconds
	}
	formatCells := func(publishedPercent, timePercent, stepPercent float64) []any {
		return []any{fmt.Sprintf("%.2f", timePercent), fmt.Sprintf("%.0f", stepPercent), formatTimeVerdict(publishedPercent, timePercent)}
	}
	var publishedPercents, timePercents, stepPercents eval.Sample
	s.addClaimRows(&t, func(b Block) string { return fmt.Sprintf("%.2f", computeTimePercent(b)) }, func(c Case, quadraticIndex, conventionalIndex int) []any {
		quadraticSteps, _ := partitionFits(c.Fits[quadraticIndex])
		conventionalSteps, _ := partitionFits(c.Fits[conventionalIndex])
		publishedPercent := computeTimePercent(c.Printed)
		timePercent := 100 * c.Comparison.Results[quadraticIndex].Seconds.Mean() / c.Comparison.Results[conventionalIndex].Seconds.Mean()
		stepPercent := 100 * quadraticSteps.Mean() / conventionalSteps.Mean()
		publishedPercents = append(publishedPercents, publishedPercent)
		timePercents = append(timePercents, timePercent)
		stepPercents = append(stepPercents, stepPercent)
		return formatCells(publishedPercent, timePercent, stepPercent)
	})
	if len(timePercents) > 1 {
		t.Add(append([]any{"mean", fmt.Sprintf("%.2f", publishedPercents.Mean())}, formatCells(publishedPercents.Mean(), timePercents.Mean(), stepPercents.Mean())...)...)
	}
	return t
}

// formatTimeVerdict compares the published and measured training times of Q(D-K),
// both as percentages of the time of C(D-100-K).
func formatTimeVerdict(publishedPercent, measuredPercent float64) string {
	const toleranceFactor = 1.25
	switch {
	case measuredPercent >= 100:
		return "Q is not quicker"
	case measuredPercent > publishedPercent*toleranceFactor:
		return "Q is quicker, by less than printed"
	case measuredPercent < publishedPercent/toleranceFactor:
		return "Q is quicker, by more than printed"
	}
	return "Q is quicker, about as printed"
}

// addClaimRows adds one row per block to t: the block's name, the cell from
// formatPublished, and the three cells from formatMeasured, which receives the
// indexes of Q(D-K) and C(D-100-K) in s.Methods.
func (s *Study) addClaimRows(t *qnn.Table, formatPublished func(Block) string, formatMeasured func(c Case, quadraticIndex, conventionalIndex int) []any) {
	quadraticIndex, conventionalIndex := slices.Index(s.Methods, quadraticName), slices.Index(s.Methods, hidden100Name)
	for _, c := range s.Cases {
		cells := []any{missingCell, missingCell, "the protocol lacks one of the two"}
		if quadraticIndex >= 0 && conventionalIndex >= 0 {
			cells = formatMeasured(c, quadraticIndex, conventionalIndex)
		}
		t.Add(append([]any{c.Printed.Name, formatPublished(c.Printed)}, cells...)...)
	}
	for _, a := range s.Unavailable {
		t.Add(a.Printed.Name, formatPublished(a.Printed), missingCell, missingCell, "the set is unavailable")
	}
}
