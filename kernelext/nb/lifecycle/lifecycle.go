// Package lifecycle runs a cell that can be stopped or that has widgets. The
// kernel's generated code calls it; cells do not.
package lifecycle

import "github.com/qnnlab/qnnlab/kernelext/nb/internal/stop"

var (
	commitVariables func() // set by Run
	serveBackground func(commit func())
	hasEnded        bool
)

// Run calls body and then commit, which saves the cell's variables. If Stop ends
// body early, Run commits the variables as they are then, and exits.
func Run(body, commit func()) {
	commitVariables = commit
	stop.RunUnwindable(body, commit)
	endCell()
}

func endCell() {
	if hasEnded {
		return
	}
	hasEnded = true
	isStopped := stop.Finish()
	commitVariables()
	if serveBackground != nil && !isStopped {
		serveBackground(commitVariables)
	}
}

// ServeBackground ends the cell before body returns, if it has panels to serve.
func ServeBackground() {
	if serveBackground != nil {
		endCell()
	}
}

// GetStoppedModel returns the model of the fit that Stop has canceled, or nil.
func GetStoppedModel() any {
	if model := stop.Model.Load(); model != nil {
		return *model
	}
	return nil
}

// ExitIfStopped ends the cell if Stop has been pressed. Generated code calls it
// between top-level statements, and between the iterations of loops that use ctx.
func ExitIfStopped() {
	if stop.IsRequested() {
		stop.Unwind()
	}
}

// SetBackground makes Run call serve after the cell has succeeded. It reports
// whether the program was started by Run.
func SetBackground(serve func(commit func())) bool {
	serveBackground = serve
	return commitVariables != nil
}
