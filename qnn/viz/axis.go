package viz

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
)

type axis struct {
	Label        string
	Min, Max     float64
	Fixed        bool     // Min and Max are set; otherwise they are fitted to the data
	ZeroBased    bool     // a fitted range includes 0, and starts there if no value is negative
	Inverted     bool     // values increase downward or to the left
	Log          bool     // the scale is logarithmic
	LinearOnly   bool     // Log is an error
	IntegerTicks bool     // ticks are at integers only
	Hidden       bool     // the axis has no line and no ticks
	Categories   []string // the tick labels at 0, 1, 2, ...; nil for a numeric axis
}

func (a *axis) setRange(low, high float64) { a.Min, a.Max, a.Fixed = low, high, true }

// validateSettings checks the settings of the axis with the given name, "X" or "Y".
func (a *axis) validateSettings(name string) error {
	switch {
	case a.Log && (a.Categories != nil || a.Hidden || a.LinearOnly):
		return fmt.Errorf("invalid Log%s; only a continuous numeric axis can be logarithmic", name)
	case a.Fixed && (!isPlottable(a.Min) || !isPlottable(a.Max) || a.Min >= a.Max):
		return fmt.Errorf("invalid %sRange(%g, %g); expected finite limits with low < high", name, a.Min, a.Max)
	case a.Fixed && a.Log && a.Max <= 0:
		return fmt.Errorf("invalid %sRange(%g, %g); a logarithmic axis needs high > 0", name, a.Min, a.Max)
	}
	return nil
}

// maxMagnitude bounds the values that are drawn, so that their differences are finite.
const maxMagnitude = 1e300

// isPlottable reports whether |v| <= maxMagnitude, which is false for NaN.
func isPlottable(v float64) bool { return math.Abs(v) <= maxMagnitude }

// canShow reports whether v is in the domain of the scale of a.
func (a *axis) canShow(v float64) bool { return isPlottable(v) && (!a.Log || v >= 1/maxMagnitude) }

// filterByX returns each ys[i] for which xs[i] is within the range of a.
func (a *axis) filterByX(xs, ys []float64) []float64 {
	filtered := make([]float64, 0, len(ys))
	for i, y := range ys {
		if x := xs[i]; a.canShow(x) && (!a.Fixed || a.Min <= x && x <= a.Max) {
			filtered = append(filtered, y)
		}
	}
	return filtered
}

// findRange returns the least and the greatest of the values that a can show, or +Inf and -Inf if there are none.
func (a *axis) findRange(values []float64) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, v := range values {
		if (v < low || v > high) && a.canShow(v) {
			low, high = min(low, v), max(high, v)
		}
	}
	return low, high
}

// fitRange sets Min and Max to include the values, with a margin of 5%. Of a fixed
// range it changes only an empty extent, or a Min that the scale cannot show.
func (a *axis) fitRange(values ...[]float64) {
	low, high := math.Inf(1), math.Inf(-1)
	if a.ZeroBased && !a.Log {
		low, high = 0, 0
	}
	for _, group := range values {
		groupLow, groupHigh := a.findRange(group)
		low, high = min(low, groupLow), max(high, groupHigh)
	}
	if low > high {
		low, high = 1, 1
	}
	marginFraction := 0.05
	if a.Fixed {
		if a.canShow(a.Min) || low >= a.Max {
			low = max(a.Min, -maxMagnitude)
		}
		if !a.canShow(low) {
			low = a.Max / 10
		}
		high, marginFraction = a.Max, 0
	}
	if a.Log {
		low, high = math.Log10(low), math.Log10(high)
	}
	padding := marginFraction * (high - low)
	if magnitude := max(math.Abs(low), math.Abs(high)); a.Log && high-low < 1e-12*max(magnitude, 1) {
		padding = 0.5
	} else if high-low <= max(1e-13*magnitude, 1/maxMagnitude) { // within rounding error
		if padding = 0.05 * magnitude; magnitude < 1/maxMagnitude || a.IntegerTicks {
			padding = max(padding, 1)
		}
	}
	a.Min, a.Max = low-padding, high+padding
	if a.Log {
		a.Min, a.Max = math.Pow(10, max(a.Min, -305)), math.Pow(10, min(a.Max, 305))
	} else if a.ZeroBased && !a.Fixed && !slices.ContainsFunc(values, hasNegative) {
		a.Min = 0
	}
}

func hasNegative(values []float64) bool {
	return slices.ContainsFunc(values, func(v float64) bool { return v < 0 })
}

// A logScale is a plot.LogScale that returns NaN for v <= 0 instead of panicking.
type logScale struct{}

func (logScale) Normalize(low, high, v float64) float64 {
	if v <= 0 {
		return math.NaN()
	}
	return (math.Log(v) - math.Log(low)) / (math.Log(high) - math.Log(low))
}

// A zeroWidthHandler is a text handler that reports a width of 0. gonum/plot centers
// an axis label, but reserves its space around (Min+Max)/2, which on a logarithmic
// axis is near Max.
type zeroWidthHandler struct{ text.Handler }

func (w zeroWidthHandler) Box(label string, f font.Font) (width, height, depth vg.Length) {
	_, height, depth = w.Handler.Box(label, f)
	return 0, height, depth
}

// configurePlotAxis configures target, an axis of about the given length. measureLabel returns
// the extent of a tick label along the axis.
func (a axis) configurePlotAxis(target *plot.Axis, length vg.Length, measureLabel func(label string) vg.Length) {
	target.Min, target.Max, target.Padding = a.Min, a.Max, 0
	target.Label.Text, target.Label.Padding = a.Label, 5*px
	target.Label.TextStyle = applyFont(target.Label.TextStyle, labelFontSize)
	target.Tick.Label = applyFont(target.Tick.Label, tickFontSize)
	target.Width, target.Tick.LineStyle, target.Tick.Length = 0, newLineStyle(frameColor, 1), 4*px
	if a.Log {
		target.Scale, target.Label.TextStyle.Handler = logScale{}, zeroWidthHandler{target.Label.TextStyle.Handler}
	}
	if a.Inverted {
		target.Scale = plot.InvertedScale{Normalizer: target.Scale}
	}
	target.Tick.Marker = plot.TickerFunc(func(low, high float64) []plot.Tick {
		return a.generateTicks(low, high, length, measureLabel)
	})
}

// needsRotatedLabels reports whether horizontal category labels would overlap on an
// axis of the given length.
func (a *axis) needsRotatedLabels(length vg.Length) bool {
	w := measureWidestName(a.Categories)
	return w > 2*tickFontSize && (w+5*px)*vg.Length(len(a.Categories)) > length
}

// newRowAxis is newCategoryAxis for a Y axis, whose first category is at the top.
func newRowAxis(categories []string) axis {
	a := newCategoryAxis(categories)
	a.Inverted = true
	return a
}

// newCategoryAxis returns an axis on which category i spans [i-0.5, i+0.5].
func newCategoryAxis(categories []string) axis {
	return axis{Categories: slices.Clone(categories), Min: -0.5, Max: float64(len(categories)) - 0.5, Fixed: true}
}
