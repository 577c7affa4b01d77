package widget_test

import (
	"context"

	"github.com/qnnlab/qnnlab/kernelext/nb/widget"
)

// Outside a notebook, as here, the controls keep their initial values.
func ExampleInteract() {
	widget.Interact(context.Background(), func(_ context.Context, p *widget.Panel) {
		side := p.Slider("Side", 1, 10, 3)
		if p.Choice("Shape", "square", "cube") == "square" {
			p.Show(side * side)
		} else {
			p.Show(side * side * side)
		}
	})
	// Output:
	// Side: 3 · Shape: square
	// 9
}
