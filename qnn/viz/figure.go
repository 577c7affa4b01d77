// Package viz draws datasets, models and results, on gonum/plot.
//
// Every function returns a [Figure], which a notebook shows and which
// [Figure.Save] writes to a file. Its methods return changed copies, so calls
// chain:
//
//	viz.Boundary(model, test).Title("Q(2-3)").Range(-10, 10).Save("regions.pdf")
//
// A figure made from invalid input holds the error, which [Figure.Err] and every
// method that draws return.
package viz

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Figure is an immutable description of a chart, which is drawn on demand. It holds
// copies of the data that it draws, and is safe for concurrent use.
type Figure struct {
	// Scene is exported so that reflection-based encoders, such as the notebook
	// kernel's, can copy a figure with its model and its error. It is not part of the API.
	Scene scene
}

// newFailedFigure returns a figure that holds err.
func newFailedFigure(kind string, err error) Figure {
	return Figure{scene{Kind: kind}}.withError(err)
}

// withError returns f holding err, unless it already holds an error.
func (f Figure) withError(err error) Figure {
	f.Scene.recordError(err)
	return f
}

// Err returns the reason why the figure cannot be drawn, or nil. The error wraps its
// cause, such as [qnn.ErrNotFitted], [qnn.ErrShape] or [qnn.ErrUnknownColumn].
func (f Figure) Err() error { return addPackagePrefix(f.Scene.validateContent()) }

// String returns the kind, title, axis labels and notes of the figure, or its error
// message.
func (f Figure) String() string {
	if err := f.Err(); err != nil {
		return err.Error()
	}
	s := &f.Scene
	text := s.Kind
	if s.Title != "" {
		text += fmt.Sprintf(" %q", s.Title)
	}
	if s.X.Label != "" && s.Y.Label != "" {
		text += fmt.Sprintf(": %s against %s", s.Y.Label, s.X.Label)
	}
	if len(s.Notes) > 0 {
		text += ". " + strings.Join(s.Notes, " ")
	}
	for _, panel := range s.Panels {
		text += "\n  " + strings.ReplaceAll(Figure{panel}.String(), "\n", "\n  ")
	}
	return text
}

// Title sets the title.
func (f Figure) Title(title string) Figure {
	f.Scene.Title = title
	return f
}

// The minimum and the maximum width or height of a figure, in CSS pixels.
const minSize, maxSize = 150, 4000

// Size sets the width and height in CSS pixels, which are 1/96 inch. Each must
// be from 150 to 4000.
func (f Figure) Size(width, height int) Figure {
	if min(width, height) < minSize || max(width, height) > maxSize {
		return f.withError(fmt.Errorf("invalid Size(%d, %d); width and height must be from %d to %d pixels", width, height, minSize, maxSize))
	}
	f.Scene.Width, f.Scene.Height = width, height
	return f
}

// XLabel sets the label of the horizontal axis.
func (f Figure) XLabel(label string) Figure {
	return f.updateScenes(func(s *scene) { s.X.Label = label })
}

// YLabel sets the label of the vertical axis.
func (f Figure) YLabel(label string) Figure {
	return f.updateScenes(func(s *scene) { s.Y.Label = label })
}

// XRange sets the limits of the horizontal axis.
func (f Figure) XRange(low, high float64) Figure {
	return f.updateScenes(func(s *scene) { s.X.setRange(low, high) })
}

// YRange sets the limits of the vertical axis.
func (f Figure) YRange(low, high float64) Figure {
	return f.updateScenes(func(s *scene) { s.Y.setRange(low, high) })
}

// Range sets the limits of every axis.
func (f Figure) Range(low, high float64) Figure {
	return f.XRange(low, high).YRange(low, high).updateScenes(func(s *scene) { s.Z.setRange(low, high) })
}

// LogX makes the horizontal axis logarithmic. Points with x <= 0 are not drawn.
func (f Figure) LogX() Figure {
	return f.updateScenes(func(s *scene) {
		if l, ok := findLayer[distributionProvider](s); ok && !s.X.Log {
			positive := slices.DeleteFunc(slices.Clone(l.getXValues()), func(v float64) bool { return v <= 0 })
			s.noteSkipped(len(l.getXValues())-len(positive), "non-positive cell")
		}
		s.X.Log = true
	})
}

// LogY makes the vertical axis logarithmic. Points with y <= 0 are not drawn.
func (f Figure) LogY() Figure { return f.updateScenes(func(s *scene) { s.Y.Log = true }) }

// updateScenes returns a copy of f with update applied to its scene or, in a grid, to
// each panel. The copy shares its layers with f, so update must replace a layer, not
// modify it.
func (f Figure) updateScenes(update func(*scene)) Figure {
	if f.Scene.Panels == nil {
		update(&f.Scene)
		return f
	}
	f.Scene.Panels = slices.Clone(f.Scene.Panels)
	for i, panel := range f.Scene.Panels {
		f.Scene.Panels[i] = Figure{panel}.updateScenes(update).Scene
	}
	return f
}

// addOverlay calls add on each scene that has 2-D axes, as updateScenes does, and
// records its error. Any other scene gets an error.
func (f Figure) addOverlay(add func(*scene) error) Figure {
	return f.updateScenes(func(s *scene) {
		err := errors.New("the figure has no 2-D axes to draw an overlay on")
		if _, hasOwnAxes := findLayer[axesProvider](s); s.Err == nil && !s.X.Hidden && !hasOwnAxes {
			err = add(s)
		}
		if err != nil {
			s.recordError(err)
		}
	})
}
