package viz

import (
	"errors"
	"fmt"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
)

// A scene is the content of a figure: either Panels, or axes and Layers. Its fields
// are exported so that the notebook kernel can copy it by reflection.
type scene struct {
	Kind          string // the type of figure, for String and error messages
	Err           error  // the first error, without the package prefix and Kind
	Title         string
	Notes         []string // sentences that are drawn under the title
	Width, Height int      // in CSS pixels; 0 for the default

	Panels      []scene // the figures of a grid
	ColumnCount int     // of a grid; 0 for the default

	X, Y, Z axis
	Layers  layerStack

	// Model is for a layer that predicts while it is drawn. It is outside Layers
	// because only the kernel, not gob, can restore a type that the user defines.
	Model qnn.Predictor

	// Rows is the dataset that a colorable layer was made from. Only a change of colors reads it.
	Rows *qnn.Dataset
}

// recordError sets s.Err, unless it is already set.
func (s *scene) recordError(err error) {
	if s.Err == nil {
		s.Err = err
	}
}

// validateContent returns the reason why s cannot be drawn, without the package prefix, or nil.
func (s *scene) validateContent() error {
	if s.Kind == "" {
		return errors.New("the figure is empty")
	} else if s.Err != nil {
		return fmt.Errorf("%s: %w", s.Kind, s.Err)
	}
	for i := range s.Panels {
		if err := s.Panels[i].validateContent(); err != nil {
			return wrapPanelError(i, err)
		}
	}
	if err := errors.Join(s.X.validateSettings("X"), s.Y.validateSettings("Y")); err != nil {
		return fmt.Errorf("%s: %w", s.Kind, err)
	}
	return nil
}

// addNote appends a formatted sentence to s.Notes. Copies of s are not affected.
func (s *scene) addNote(format string, args ...any) {
	s.Notes = append(slices.Clip(s.Notes), fmt.Sprintf(format, args...))
}

// findNextStyle returns the first style after those that the layers use.
func (s *scene) findNextStyle() (next seriesStyle) {
	for _, l := range s.Layers.layers {
		if consumer, ok := l.(styleConsumer); ok {
			next = max(next, consumer.findNextStyle())
		}
	}
	return next
}
