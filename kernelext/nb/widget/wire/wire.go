// Package wire defines the messages between the panels in a cell's process and
// the kernel, which holds their widgets.
package wire

import (
	"bytes"
	"encoding/gob"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/qnnlab/qnnlab/kernelext/nb/display"
)

// A Control is a choice among Options or, if it has none, a slider.
type Control struct {
	Label             string // identifies it in its panel
	Options           []string
	Min, Max, Initial float64
	IsInteger         bool
}

// Values are the positions of sliders and the indexes of chosen options, by label.
type Values map[string]float64

// GetValue returns the value of c in values, within the range of c.
func (c Control) GetValue(values Values) float64 {
	value, ok := values[c.Label]
	if !ok || math.IsNaN(value) {
		return c.Initial
	}
	return min(max(value, c.Min), c.Max)
}

// Equal reports whether c and other have the same fields.
func (c Control) Equal(other Control) bool {
	return c.Label == other.Label && slices.Equal(c.Options, other.Options) &&
		c.Min == other.Min && c.Max == other.Max && c.Initial == other.Initial && c.IsInteger == other.IsInteger
}

// FormatSettings returns the label and value of each control, on one line.
func FormatSettings(controls []Control, values Values) string {
	var parts []string
	for _, c := range controls {
		text := strconv.FormatFloat(c.GetValue(values), 'g', 9, 64)
		if c.Options != nil {
			text = c.Options[int(c.GetValue(values))]
		}
		parts = append(parts, c.Label+": "+text)
	}
	return strings.Join(parts, " · ")
}

// An Update tells the kernel of a change to a panel.
type Update struct {
	Panel    string
	Kind     UpdateKind
	Controls []Control        // for ControlsChanged
	Result   []display.Output // for ResultChanged

	// IsComplete is true for CallEnded if the call neither failed nor was canceled.
	IsComplete bool
}

// An UpdateKind identifies what has changed.
type UpdateKind int

// The kinds of Update.
const (
	Opened UpdateKind = iota
	CallStarted
	ControlsChanged
	ResultChanged
	CallEnded
)

// Send sends u to the kernel.
func (u Update) Send() {
	var data bytes.Buffer
	_ = gob.NewEncoder(&data).Encode(u) // every Update can be encoded
	display.SendEvent(display.PanelUpdated, data.String())
}

// ParseUpdate decodes the Data of the event that Send has sent.
func ParseUpdate(data string) (u Update, err error) {
	err = gob.NewDecoder(strings.NewReader(data)).Decode(&u)
	return u, err
}

// A Command tells a panel what the user has done. The kernel writes a gob stream
// of them to display.PanelDescriptor. Each cancels the panel's current call.
type Command struct {
	Panel  string
	Action Action
	Values Values // for Call
}

// An Action is what a panel does once its current call has returned.
type Action int

// The actions of a Command.
const (
	Call Action = iota
	Wait
	Close
)

// SaveEnv names the environment variable that the kernel sets, to any text, if
// the functions of the cell's panels assign to variables outside themselves.
const SaveEnv = "QNNLAB_PANELS_SAVE"
