package progress

import (
	"fmt"
	"html"
	"math"
	"strings"

	"github.com/qnnlab/qnnlab/qnn"
)

// The chart is generated directly as SVG, because gonum/plot would take longer
// to link than most fits take to run.
const (
	chartWidth, chartHeight = 520, 160 // in CSS pixels

	plotLeft, plotRight, plotTop, plotBottom = 56, chartWidth - 8, 26, chartHeight - 20 // the bounds of the plot area

	maxPoints = 240 // per curve
)

var colors = []string{"#0072b2", "#e69f00", "#009e73", "#cc79a7"}

// downsampleHistory returns a copy of h with at most maxPoints evenly spaced
// points per curve, omitting non-finite values.
func downsampleHistory(h *qnn.History) qnn.History {
	downsampled := *h
	downsampled.Curves = make([]qnn.Curve, len(h.Curves))
	for k, c := range h.Curves {
		downsampled.Curves[k].Name = c.Name
		n := min(len(c.Steps), len(c.Values))
		pointCount := min(n, maxPoints)
		for point := range pointCount {
			i := point * (n - 1) / max(1, pointCount-1)
			if v := c.Values[i]; !math.IsNaN(v) && !math.IsInf(v, 0) {
				downsampled.Curves[k].Add(c.Steps[i], v)
			}
		}
	}
	return downsampled
}

// An axis maps the range [low, high] to vertical pixel coordinates.
type axis struct{ low, high float64 }

// isLogarithmic reports whether the range is positive and high/low exceeds 30.
func (a axis) isLogarithmic() bool { return a.low > 0 && a.high > 30*a.low }

func (a axis) toPixelY(v float64) float64 {
	fraction := 0.5
	if a.isLogarithmic() {
		fraction = (math.Log(v) - math.Log(a.low)) / (math.Log(a.high) - math.Log(a.low))
	} else if span := a.high/2 - a.low/2; span > 0 { // halved to avoid overflow
		fraction = (v/2 - a.low/2) / span
	}
	return plotBottom - fraction*(plotBottom-plotTop)
}

func (a axis) getMidpoint() float64 {
	if a.isLogarithmic() {
		return math.Sqrt(a.low) * math.Sqrt(a.high)
	}
	return a.low/2 + a.high/2
}

// renderChart returns the SVG for a downsampled History, which must contain at
// least one point. Its gray colors are legible on both light and dark themes.
func renderChart(h qnn.History) string {
	values, lastStep := axis{math.Inf(1), math.Inf(-1)}, 1
	for _, c := range h.Curves {
		for i, v := range c.Values {
			values, lastStep = axis{min(values.low, v), max(values.high, v)}, max(lastStep, c.Steps[i])
		}
	}
	var b strings.Builder
	writeLabel := func(x, y float64, anchor, text string) {
		fmt.Fprintf(&b, `<text x="%.0f" y="%.0f" text-anchor="%s">%s</text>`, x, y, anchor, html.EscapeString(text))
	}
	fmt.Fprintf(&b, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" `+
		`font-family="system-ui,sans-serif" font-size="11" fill="#808080">`, chartWidth, chartHeight)
	for _, v := range []float64{values.low, values.getMidpoint(), values.high} {
		fmt.Fprintf(&b, `<path d="M%d %.1fH%d" stroke="#808080" opacity="0.25"/>`, plotLeft, values.toPixelY(v), plotRight)
		writeLabel(plotLeft-6, values.toPixelY(v)+4, "end", fmt.Sprintf("%.3g", v))
	}
	quantity := h.Quantity
	if values.isLogarithmic() {
		quantity += " (log scale)"
	}
	writeLabel(plotLeft, 14, "start", quantity)
	writeLabel(plotLeft, chartHeight-5, "start", "0")
	writeLabel((plotLeft+plotRight)/2, chartHeight-5, "middle", h.Unit)
	writeLabel(plotRight, chartHeight-5, "end", fmt.Sprint(lastStep))

	var legend strings.Builder
	for k, c := range h.Curves {
		if len(c.Values) == 0 {
			continue
		}
		color := colors[k%len(colors)]
		fmt.Fprintf(&b, `<polyline fill="none" stroke="%s" stroke-width="1.75" stroke-linejoin="round" points="`, color)
		var x, y float64
		for i, v := range c.Values {
			x, y = plotLeft+(plotRight-plotLeft)*float64(c.Steps[i])/float64(lastStep), values.toPixelY(v)
			fmt.Fprintf(&b, "%.1f,%.1f ", x, y)
		}
		fmt.Fprintf(&b, `"/><circle cx="%.1f" cy="%.1f" r="3" fill="%s"/>`, x, y, color)
		fmt.Fprintf(&legend, `<tspan fill="%s">&#8195;%s %.4g</tspan>`, color, html.EscapeString(c.Name), c.Values[len(c.Values)-1])
	}
	fmt.Fprintf(&b, `<text x="%d" y="14" text-anchor="end" font-weight="600">%s</text></svg>`, plotRight, &legend)
	return b.String()
}
