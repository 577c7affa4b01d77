// Package display carries rich output from a cell's process to its notebook.
//
// Under the qnnlab kernel an [Output] travels as one line of the cell's
// standard output, which keeps it in order with printed text, and the kernel
// extracts it with a [Splitter]. Under stock GoNB it goes through
// GoNB's pipe. Anywhere else its text is printed.
//
// The package imports little, because every cell links it.
package display

import (
	"fmt"
	"math/rand/v2"
	"os"
)

// The environment variables that describe a cell's notebook. Each is set to any text.
const (
	KernelEnv   = "QNNLAB_KERNEL"   // standard output goes through a Splitter
	HeadlessEnv = "QNNLAB_HEADLESS" // no user is watching
)

// An Output is one item below a cell.
type Output struct {
	Text  string // for readers that show neither HTML nor images
	HTML  string
	PNG   []byte
	Width int // of the image, in CSS pixels; 0 for its natural width

	// ID, if set, lets a later Output with the same ID replace this one.
	ID string

	// IsTransient marks an Output, such as a progress bar, that means nothing once
	// its cell has ended. A Splitter erases it then, unless it was replaced.
	IsTransient bool
}

// NewID returns an ID that no other Output has.
func NewID() string { return fmt.Sprintf("qnnlab-%x", rand.Uint64()) }

// stdout stays the notebook's stream in a cell that reassigns os.Stdout.
var stdout = os.Stdout

// Send shows o. It is safe for concurrent use.
func Send(o Output) error {
	var err error
	switch {
	case !isInNotebook():
		_, err = fmt.Println(o.Text)
	case os.Getenv(KernelEnv) != "":
		_, err = stdout.WriteString(o.encodeLine())
	default:
		err = sendToGoNB(o)
	}
	return err
}

// IsInteractive reports whether a user may be watching a notebook, so that animation
// and controls are of use.
func IsInteractive() bool { return isInNotebook() && os.Getenv(HeadlessEnv) == "" }

func isInNotebook() bool {
	return os.Getenv(KernelEnv) != "" || isInGoNB()
}

// GetBundle returns the data and metadata of Jupyter's display_data message for o,
// both keyed by MIME type.
func (o Output) GetBundle() (data, metadata map[string]any) {
	data, metadata = map[string]any{"text/plain": o.Text}, map[string]any{}
	if o.HTML != "" {
		data["text/html"] = o.HTML
	}
	if o.PNG != nil {
		data["image/png"] = o.PNG
		if o.Width > 0 {
			metadata["image/png"] = map[string]float64{"width": float64(o.Width)}
		}
	}
	return data, metadata
}
