package progress

import (
	"encoding/base64"
	"fmt"
	"html"
	"slices"
	"time"

	"github.com/qnnlab/qnnlab/kernelext/nb/display"
	"github.com/qnnlab/qnnlab/qnn"
)

// A frame is a snapshot of a call's progress.
type frame struct {
	task, unit  string
	done, total int
	elapsed     time.Duration
	history     qnn.History // zero unless the call is a single fit
}

// The colors are JupyterLab's theme variables, with light-theme values as fallbacks.
const (
	openHTML   = `<div class="tex2jax_ignore mathjax_ignore">`
	headerHTML = `<div><b>%s</b> <span style="color:var(--jp-ui-font-color2,#666);margin-left:0.5em;` +
		`font-variant-numeric:tabular-nums">%s</span></div>`
	barHTML = `<div style="max-width:%dpx;height:5px;margin:5px 0;border-radius:3px;overflow:hidden;` +
		`background:var(--jp-layout-color2,#eee)"><div style="height:100%%;margin-left:%.1f%%;width:%.1f%%;` +
		`background:var(--jp-brand-color1,#1976d2)"></div></div>`
)

// renderRunning renders the progress bar, and the chart if there is a curve.
func (f frame) renderRunning() display.Output {
	status := f.formatCount() + " · " + formatDuration(f.elapsed)
	offsetPercent, widthPercent := float64(f.elapsed/initialFrameInterval%9)*10, 20.0 // an indeterminate bar, for an unknown total
	if f.total > 0 {
		offsetPercent, widthPercent = 0, 100*min(1, float64(f.done)/float64(f.total))
		// A fit may converge at any step, so only other calls show an estimated remaining time.
		if f.history.Curves == nil && f.done > 0 && f.done < f.total {
			remaining := time.Duration(float64(f.elapsed) * float64(f.total-f.done) / float64(f.done))
			status += " · about " + formatDuration(max(remaining, time.Second)) + " left"
		}
	}
	body := fmt.Sprintf(barHTML, chartWidth, offsetPercent, widthPercent)
	if f.hasCurve() {
		body += renderChart(f.history)
	}
	return f.makeOutput(status, body)
}

// renderFinished renders the chart of a finished fit as an img element, because
// Jupyter strips SVG from the HTML of an untrusted notebook.
func (f frame) renderFinished() display.Output {
	source := base64.StdEncoding.EncodeToString([]byte(renderChart(f.history)))
	image := fmt.Sprintf(`<img alt="%s" width="%d" height="%d" style="margin:5px 0 0" src="data:image/svg+xml;base64,%s">`,
		html.EscapeString(f.history.Quantity), chartWidth, chartHeight, source)
	status := f.formatCount()
	if f.history.Status != qnn.NotFitted {
		status = f.history.String()
	}
	return f.makeOutput(status+" · "+formatDuration(f.elapsed), image)
}

func (f frame) makeOutput(status, body string) display.Output {
	header := fmt.Sprintf(headerHTML, html.EscapeString(f.task), html.EscapeString(status))
	return display.Output{Text: f.task + ": " + status, HTML: openHTML + header + body + "</div>"}
}

func (f frame) hasCurve() bool {
	return slices.ContainsFunc(f.history.Curves, func(c qnn.Curve) bool { return len(c.Values) > 0 })
}

// formatCount formats the completed and total amounts, as in "3 of 10 fits" or "1.2 of 9.6 MB".
func (f frame) formatCount() string {
	unit, scale, decimals := f.unit, 1.0, 0
	if unit == "bytes" {
		for _, largerUnit := range []string{"kB", "MB", "GB"} {
			if float64(max(f.done, f.total)) >= 1000*scale {
				unit, scale, decimals = largerUnit, 1000*scale, 1
			}
		}
	}
	count := fmt.Sprintf("%.*f", decimals, float64(f.done)/scale)
	if f.total > 0 {
		count += fmt.Sprintf(" of %.*f", decimals, float64(f.total)/scale)
	}
	return count + " " + unit
}

func formatDuration(d time.Duration) string {
	if d < 10*time.Second {
		return fmt.Sprintf("%.1f s", d.Seconds())
	}
	seconds := int(d.Seconds())
	switch {
	case seconds < 60:
		return fmt.Sprintf("%d s", seconds)
	case seconds < 3600:
		return fmt.Sprintf("%d min %d s", seconds/60, seconds%60)
	}
	return fmt.Sprintf("%d h %d min", seconds/3600, seconds%3600/60)
}
