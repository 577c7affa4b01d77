package kernel

import (
	"encoding/gob"
	"os"
	"syscall"

	"github.com/qnnlab/qnnlab/kernelext/internal/widgets"
	"github.com/qnnlab/qnnlab/kernelext/nb/widget/wire"
)

// maxPanelGroups is the number of cells whose panels stay open. Each has a process.
const maxPanelGroups = 20

// newPanelGroup returns the group of the panels that p may open, whose commands are
// written to pipe.
func (p *process) newPanelGroup(pipe *os.File) *widgets.Group {
	commands := make(chan wire.Command, 1024)
	go func() {
		defer func() { _ = pipe.Close() }()
		for encoder := gob.NewEncoder(pipe); ; {
			select {
			case command := <-commands:
				_ = encoder.Encode(command) // fails only if the process has exited
			case <-p.child.Exited:
				return
			}
		}
	}()
	return p.widgets.NewGroup(p.request, widgets.Host{
		CellID: p.scope.CellID, SavesVariables: p.isGo && p.program.HasAssigningPanel,
		Exited: p.exited, Kill: func() { p.child.SignalGroup(syscall.SIGKILL) }, Display: p.output.Publish,
		SendCommand: func(command wire.Command) {
			select {
			case commands <- command:
			default: // the process is not reading
			}
		},
	})
}

// closePanels closes the panels that the cell replaces, and waits until those that assign
// to variables can save no more.
func (e *execution) closePanels() {
	groups := e.widgets.ListGroups()
	for i, group := range groups {
		isRerun := group.CellID != "" && group.CellID == e.scope.CellID
		if group.SavesVariables {
			group.ClosePanels("This panel assigns to variables, so it closed when another cell ran. Run its cell again to use the controls.")
			select {
			case <-group.Exited:
			case <-e.ctx.Done():
				group.Kill()
				<-group.Exited
			}
			if group.TakeIncomplete() && !isRerun {
				e.output.Notify("A panel's last call was canceled or failed, so its variables may not match its last settings.\n")
			}
		}
		if isRerun {
			group.Remove()
		} else if i < len(groups)-maxPanelGroups {
			group.ClosePanels("This panel closed because too many were open. Run its cell again to use the controls.")
			group.Remove()
		}
	}
}

// cancelFirstCalls ends the calls that the running cell's panels make inside it, so that
// a new cell does not wait for them. The caller holds the kernel's lock.
func (k *kernel) cancelFirstCalls() {
	for _, group := range k.widgets.ListGroups() {
		if k.running != nil && group.SavesVariables && group.Request == k.running.request {
			group.CancelCalls()
		}
	}
}
