package display

import "os"

// An Event is a message from a cell's process to the qnnlab kernel. It travels
// like an Output, and so arrives after what was printed before it.
type Event struct {
	Kind EventKind
	Data string
}

// An EventKind identifies what an Event means.
type EventKind string

// The kinds of Event.
const (
	StopObserved   EventKind = "stop"  // the process will end by itself, and must not be killed
	InputRequested EventKind = "input" // it waits for a line on InputDescriptor
	PanelUpdated   EventKind = "panel" // Data describes a change to a widget panel
	CellEnded      EventKind = "end"   // the cell has succeeded; the process remains for its panels
)

// The file descriptors on which the kernel writes to a cell's process.
const (
	InputDescriptor = 3
	PanelDescriptor = 4
)

var stderr = os.Stderr

// SendEvent sends an Event, and CellEnded on standard error too. It does nothing
// outside the qnnlab kernel.
func SendEvent(kind EventKind, data string) {
	if os.Getenv(KernelEnv) == "" {
		return
	}
	line := encodeFields(string(kind), data)
	_, _ = stdout.WriteString(line) // fails only if the kernel has exited
	if kind == CellEnded {
		_, _ = stderr.WriteString(line)
	}
}
