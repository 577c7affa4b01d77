package qnn

import (
	"fmt"
	"slices"

	"github.com/qnnlab/qnnlab/qnn/internal/names"
)

// A History holds the learning curves of a fit, and why it stopped.
type History struct {
	Model    string  // such as "Q(2-3)"
	Unit     string  // what Steps counts: "step", "iteration" or "epoch"
	Quantity string  // what the curves measure, such as "cross-entropy"
	Curves   []Curve // on the training rows, then on validation rows if any
	Steps    int
	Status   Status
}

// A Curve is a quantity measured at some of the steps of a fit.
type Curve struct {
	Name   string
	Steps  []int
	Values []float64
}

// Add appends a point to c.
func (c *Curve) Add(step int, value float64) {
	c.Steps, c.Values = append(c.Steps, step), append(c.Values, value)
}

// Clone returns a copy that shares no memory with h.
func (h History) Clone() History {
	h.Curves = slices.Clone(h.Curves)
	for i, c := range h.Curves {
		h.Curves[i] = Curve{c.Name, slices.Clone(c.Steps), slices.Clone(c.Values)}
	}
	return h
}

// Validate returns an error if the Steps and Values of a curve differ in length.
func (h History) Validate() error {
	for _, c := range h.Curves {
		if len(c.Steps) != len(c.Values) {
			return fmt.Errorf("qnn: %w: the curve %q has %d Steps but %d Values", ErrShape, c.Name, len(c.Steps), len(c.Values))
		}
	}
	return nil
}

// String says how the fit ended, as in "converged after 31 steps".
func (h History) String() string {
	if h.Status == NotFitted {
		return h.Status.String()
	}
	plural := "s"
	if h.Steps == 1 {
		plural = ""
	}
	return fmt.Sprintf("%v after %d %s%s", h.Status, h.Steps, h.Unit, plural)
}

// A Status is the reason why a fit stopped.
type Status int

// The reasons for stopping. Model files store these numbers.
const (
	NotFitted        Status = iota // the parameters were given, or the fit is still running
	Converged                      // the tolerance was met
	EarlyStop                      // the validation loss stopped decreasing
	StepLimit                      // the maximum number of steps was reached
	Interrupted                    // the context was canceled
	Plateau                        // the loss stopped decreasing, at a point that is not known to be a minimum
	LineSearchFailed               // no step along the gradient lowered the loss, though the gradient is not small
)

func (s Status) String() string {
	return names.FormatEnum(s, "not fitted", "converged", "stopped early", "reached the limit", "interrupted", "reached a plateau", "line search failed")
}
