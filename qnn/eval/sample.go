package eval

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// A Sample holds one measurement for each run or fold. Its methods ignore NaN, which
// is the score of a fold that lacks a class that the metric needs.
type Sample []float64

func (s Sample) dropUndefined() Sample { return slices.DeleteFunc(slices.Clone(s), math.IsNaN) }

// Mean returns the mean of s.
func (s Sample) Mean() float64 {
	if floats.HasNaN(s) {
		s = s.dropUndefined()
	}
	return stat.Mean(s, nil)
}

// Deviation returns the sample standard deviation of s, with divisor len(s)-1. It
// is 0 for a single value.
func (s Sample) Deviation() float64 {
	if s = s.dropUndefined(); len(s) == 1 {
		return 0
	}
	return stat.StdDev(s, nil)
}

// Percent formats a sample of fractions as the mean and the standard deviation in
// percent, as in "95.33 ± 2.10".
func (s Sample) Percent() string { return s.formatMoments(formatPercent) }

// FormatScores formats the mean and the standard deviation with four decimals, as in "0.9533 ± 0.0210".
func (s Sample) FormatScores() string { return s.formatMoments(formatScore) }

func formatScore(score float64) string { return formatDefined("%.4f", score) }

func (s Sample) formatMoments(format func(float64) string) string {
	if len(s.dropUndefined()) < 2 {
		return format(s.Mean())
	}
	return format(s.Mean()) + " ± " + format(s.Deviation())
}
