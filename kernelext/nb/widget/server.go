package widget

import (
	"context"
	"encoding/gob"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/qnnlab/qnnlab/kernelext/nb/display"
	"github.com/qnnlab/qnnlab/kernelext/nb/internal/stop"
	"github.com/qnnlab/qnnlab/kernelext/nb/widget/wire"
)

// closeTimeout is the time for a canceled call to return once the last panel has closed.
const closeTimeout = 2 * time.Second

// A server makes the calls of a cell's open panels. It makes one at a time,
// because their functions share variables.
type server struct {
	mu     sync.Mutex // cells may call Interact from goroutines
	panels []*Panel
}

var cellServer server

func (s *server) addPanel(p *Panel) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.panels = append(s.panels, p)
}

// findPanel returns the first open panel that matches, or nil.
func (s *server) findPanel(matches func(*Panel) bool) *Panel {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.panels, matches); i >= 0 {
		return s.panels[i]
	}
	return nil
}

// getCommands returns the commands from the kernel.
var getCommands = sync.OnceValue(func() <-chan wire.Command {
	commands := make(chan wire.Command)
	go func() {
		for decoder := gob.NewDecoder(os.NewFile(display.PanelDescriptor, "panels")); ; {
			var command wire.Command
			if decoder.Decode(&command) != nil {
				os.Exit(1) // the kernel has exited
			}
			commands <- command
		}
	}()
	return commands
})

// makeFirstCall calls the function of p while its cell is still running. A command for p
// cancels the call.
func (s *server) makeFirstCall(ctx context.Context, p *Panel, commands <-chan wire.Command) {
	defer stop.IsDiscarding.Store(false)
	returned := make(chan struct{}, 1)
	for cancel := p.startCall(ctx, func() {}, returned); ; {
		select {
		case <-returned:
			return
		case command := <-commands:
			s.applyCommand(command, p, cancel)
		}
	}
}

// serveCell ends the cell, and then executes the kernel's commands until every panel
// has closed.
func (s *server) serveCell(commit func()) {
	display.SendEvent(display.CellEnded, "")
	if os.Getenv(wire.SaveEnv) == "" {
		commit = func() {}
	}
	if isIdle := s.serveCommands(getCommands(), commit); !isIdle {
		os.Exit(0) // the cell's deferred calls would race with the call
	}
}

// serveCommands calls save after each call that returns. It returns when every panel has
// closed, and reports whether the last call has returned.
func (s *server) serveCommands(commands <-chan wire.Command, save func()) (isIdle bool) {
	var (
		active   *Panel
		cancel   context.CancelFunc
		returned = make(chan struct{}, 1)
	)
	for s.findPanel(func(*Panel) bool { return true }) != nil {
		if active == nil {
			if active = s.findPanel(func(p *Panel) bool { return p.isStale }); active != nil {
				cancel = active.startCall(active.ctx, save, returned)
			}
		}
		select {
		case <-returned:
			active = nil
		case command := <-commands:
			s.applyCommand(command, active, cancel)
		}
	}
	if active == nil {
		return true
	}
	select {
	case <-returned:
		return true
	case <-time.After(closeTimeout):
		return false
	}
}

// applyCommand updates the open panel that command names. If that is active, it cancels
// its call.
func (s *server) applyCommand(command wire.Command, active *Panel, cancel context.CancelFunc) {
	p := s.findPanel(func(p *Panel) bool { return p.id == command.Panel })
	if p == nil {
		return
	}
	if p == active {
		stop.IsDiscarding.Store(true)
		cancel()
	}
	p.isStale, p.nextValues = command.Action == wire.Call, command.Values
	if command.Action == wire.Close {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.panels = slices.DeleteFunc(s.panels, func(other *Panel) bool { return other == p })
	}
}

// startCall calls the Panel's function in a goroutine, which then sends on returned.
func (p *Panel) startCall(parent context.Context, save func(), returned chan<- struct{}) context.CancelFunc {
	ctx, cancel := context.WithCancel(parent)
	p.values, p.isStale = p.nextValues, false
	stop.IsDiscarding.Store(false)
	go func() {
		defer func() { returned <- struct{}{} }()
		defer cancel()
		p.callFunc(ctx, save)
	}()
	return cancel
}
