// Package widget puts controls on a piece of code, and runs the code again
// whenever one of them moves:
//
//	widget.Interact(ctx, func(ctx context.Context, p *widget.Panel) {
//		width := p.Slider("Hidden neurons", 1, 20, 4)
//		model := Must(nn.Config{Hidden: []int{width}}.Fit(ctx, data))
//		p.Show(viz.Boundary(model, data))
//	})
//
// The controls are standard Jupyter widgets. They need the qnnlab kernel, and in
// JupyterLab the extension jupyterlab_widgets.
package widget

import (
	"context"
	"fmt"
	"os"

	"github.com/qnnlab/qnnlab/kernelext/nb"
	"github.com/qnnlab/qnnlab/kernelext/nb/display"
	"github.com/qnnlab/qnnlab/kernelext/nb/internal/render"
	"github.com/qnnlab/qnnlab/kernelext/nb/lifecycle"
	"github.com/qnnlab/qnnlab/kernelext/nb/widget/wire"
)

// Interact shows a Panel. Its function run asks the Panel for its controls and shows
// its result there. When a control moves, the context of that call is canceled and
// run is called again. If run panics, as when Must fails, the Panel shows the error.
//
// The calls begin when the cell has ended, and other cells can run meanwhile. They
// see the variables as the cell left them. The Panel closes when Done is pressed or
// its cell runs again.
//
// If run assigns to a variable outside itself, Interact makes the first call before it
// returns. That Panel also closes when another cell runs, which then sees what the
// last call assigned.
//
// In a headless run, or outside the qnnlab kernel, Interact calls run once, with
// every control at its initial value.
func Interact(ctx context.Context, run func(ctx context.Context, p *Panel)) {
	p := &Panel{id: display.NewID(), ctx: context.WithoutCancel(ctx), run: run}
	if !display.IsInteractive() || !lifecycle.SetBackground(cellServer.serveCell) {
		run(ctx, p)
		for _, output := range append([]display.Output{{Text: wire.FormatSettings(p.controls, nil)}}, p.result...) {
			nb.Must(output, display.Send(output))
		}
		return
	}
	p.send = wire.Update.Send
	p.sendUpdate(wire.Update{Kind: wire.Opened})
	p.isStale = true
	if cellServer.addPanel(p); os.Getenv(wire.SaveEnv) != "" {
		cellServer.makeFirstCall(ctx, p, getCommands())
	}
}

// A Panel is a row of controls above a result. Its methods may be called only
// by the function given to Interact.
type Panel struct {
	id   string
	ctx  context.Context // the parent of each call's context
	run  func(context.Context, *Panel)
	send func(wire.Update) // nil if the Panel has no widgets

	controls []wire.Control
	values   wire.Values // as they were when the current call began
	result   []display.Output

	// The server's state.
	nextValues wire.Values
	isStale    bool // a call is due
}

func (p *Panel) sendUpdate(u wire.Update) {
	if u.Panel = p.id; p.send != nil {
		p.send(u)
	}
}

// callFunc calls the Panel's function and then save, and shows a panic as the result
// unless the call was canceled.
func (p *Panel) callFunc(ctx context.Context, save func()) {
	p.sendUpdate(wire.Update{Kind: wire.CallStarted})
	isComplete := false
	defer func() { p.sendUpdate(wire.Update{Kind: wire.CallEnded, IsComplete: isComplete}) }()
	defer func() {
		if value := recover(); value != nil && ctx.Err() == nil {
			p.Show(fmt.Sprint("Error: ", value))
		}
	}()
	p.run(ctx, p)
	save()
	isComplete = ctx.Err() == nil
}

// Show is nb.Show, but replaces what the Panel showed before.
func (p *Panel) Show(values ...any) {
	p.result = nil
	for _, value := range values {
		p.result = append(p.result, nb.Must(render.Outputs(value))...)
	}
	p.sendUpdate(wire.Update{Kind: wire.ResultChanged, Result: p.result})
}
