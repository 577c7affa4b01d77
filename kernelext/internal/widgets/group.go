package widgets

import (
	"slices"

	"github.com/qnnlab/qnnlab/kernelext/internal/jupyter"
	"github.com/qnnlab/qnnlab/kernelext/nb/display"
	"github.com/qnnlab/qnnlab/kernelext/nb/widget/wire"
)

// A Host is the process of a cell, as its panels see it.
type Host struct {
	CellID string

	// SavesVariables is true if the process saves variables when its last panel closes.
	SavesVariables bool

	Exited      <-chan struct{} // closed once the process has exited and its output has been read
	Kill        func()
	SendCommand func(wire.Command)     // must not block
	Display     func(*jupyter.Message) // publishes in order with the cell's output
}

// A Group is the panels of one Host.
type Group struct {
	Host
	Request *jupyter.Message // that of the host's cell

	manager *Manager
	panels  []*panel
	active  *panel // whose function was called last
}

// NewGroup returns an empty Group for the cell of request.
func (m *Manager) NewGroup(request *jupyter.Message, host Host) *Group {
	return &Group{Host: host, manager: m, Request: request}
}

// ApplyUpdate applies an update from the host.
func (g *Group) ApplyUpdate(update wire.Update) {
	g.manager.mu.Lock()
	defer g.manager.mu.Unlock()
	if update.Kind == wire.Opened {
		if g.panels == nil {
			g.manager.groups = append(g.manager.groups, g)
		}
		g.panels = append(g.panels, g.openPanel(update.Panel))
	} else if i := slices.IndexFunc(g.panels, func(p *panel) bool { return p.id == update.Panel }); i >= 0 {
		g.active = g.panels[i]
		g.active.applyUpdate(update)
	}
}

// AddOutput shows what the host has printed or displayed since its cell ended, in the
// panel that was called last.
func (g *Group) AddOutput(piece display.Piece) {
	g.manager.mu.Lock()
	defer g.manager.mu.Unlock()
	if g.active != nil {
		g.active.addOutput(piece)
	}
}

// CancelCalls cancels the calls that are running or due, and leaves the panels open.
func (g *Group) CancelCalls() {
	g.manager.mu.Lock()
	defer g.manager.mu.Unlock()
	for _, p := range g.panels {
		g.SendCommand(wire.Command{Panel: p.id, Action: wire.Wait})
	}
}

// ClosePanels replaces the controls of each open panel by its settings and reason. The
// host then exits.
func (g *Group) ClosePanels(reason string) {
	g.manager.mu.Lock()
	defer g.manager.mu.Unlock()
	for _, p := range g.panels {
		p.closePanel(reason)
	}
}

// TakeIncomplete reports whether the last call of a panel was canceled or has failed,
// the first time that it is asked.
func (g *Group) TakeIncomplete() (found bool) {
	g.manager.mu.Lock()
	defer g.manager.mu.Unlock()
	for _, p := range g.panels {
		found, p.isComplete = found || !p.isComplete, true
	}
	return found
}

// Remove kills the host, and releases the widgets.
func (g *Group) Remove() {
	g.ClosePanels("")
	g.Kill()
	m := g.manager
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, p := range g.panels {
		p.isRemoved = true
	}
	for _, w := range m.models {
		if w.group == g {
			w.closeComm()
		}
	}
	m.groups = slices.DeleteFunc(m.groups, func(other *Group) bool { return other == g })
}
