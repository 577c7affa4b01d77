package widget

import (
	"fmt"
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/kernelext/nb"
	"github.com/qnnlab/qnnlab/kernelext/nb/widget/wire"
)

// Choice returns the chosen option, initially the first. A Panel identifies each of
// its controls by its label.
func (p *Panel) Choice(label string, options ...string) string {
	if len(options) == 0 {
		panic(nb.Failure{Err: fmt.Errorf("widget: the choice %q has no options", label)})
	}
	return options[int(p.readControl(wire.Control{Label: label, Options: slices.Clone(options), Max: float64(len(options) - 1)}))]
}

// Slider returns an integer from low to high.
func (p *Panel) Slider(label string, low, high, initial int) int {
	return int(p.readControl(wire.Control{Label: label, Min: float64(low), Max: float64(high), Initial: float64(initial), IsInteger: true}))
}

// FloatSlider returns a number from low to high, which moves by hundredths of
// that range.
func (p *Panel) FloatSlider(label string, low, high, initial float64) float64 {
	return p.readControl(wire.Control{Label: label, Min: low, Max: high, Initial: initial})
}

// readControl adds c to the Panel, replacing any control with its label, and returns its value.
func (p *Panel) readControl(c wire.Control) float64 {
	if isOrdered := c.Min <= c.Initial && c.Initial <= c.Max; !isOrdered || math.IsInf(c.Max-c.Min, 0) || math.IsInf(c.Initial, 0) {
		panic(nb.Failure{Err: fmt.Errorf("widget: the slider %q needs a finite range that contains its initial value %g, but has %g to %g",
			c.Label, c.Initial, c.Min, c.Max)})
	}
	switch i := slices.IndexFunc(p.controls, func(old wire.Control) bool { return old.Label == c.Label }); {
	case i < 0:
		p.controls = append(p.controls, c)
	case !p.controls[i].Equal(c):
		p.controls[i] = c
	default:
		return c.GetValue(p.values)
	}
	p.sendUpdate(wire.Update{Kind: wire.ControlsChanged, Controls: p.controls})
	return c.GetValue(p.values)
}
