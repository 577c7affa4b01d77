package viz

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"reflect"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A layer is one component of a figure, such as its points or its bars. A layer may
// also implement any of the other interfaces in this file.
//
// Copies of a figure share its layers, so a layer must not change once its figure
// has been returned. A layer is encoded with gob: its type must be passed to
// gob.Register in an init function, and its fields must be exported and hold no
// interfaces.
type layer interface {
	getZOrder() zOrder

	// drawLayer draws the layer of s on c, the data area of p.
	drawLayer(c draw.Canvas, p *plot.Plot, s *scene) error
}

// A zOrder is the position of a layer in the drawing order, from back to front.
// Layers with equal values are drawn in the order of their addition.
type zOrder int

const (
	zBackground zOrder = iota
	zData
	zContours
	zReferenceLines
	zCurves
)

// An extentProvider has coordinates that automatic axis ranges must include.
type extentProvider interface {
	// listCoordinates may omit the y of a point that is outside the range of xAxis.
	listCoordinates(xAxis *axis) (xs, ys [][]float64)
}

// A distributionProvider summarizes values along the X axis, so a note must say if a logarithmic axis omits some.
type distributionProvider interface {
	getXValues() []float64
}

// A legendProvider has legend entries. Those with an empty name are not shown.
type legendProvider interface {
	listLegendEntries() []legendEntry
}

// A sidebarProvider has a sidebar, such as a color bar, that replaces the legend.
type sidebarProvider interface {
	buildSidebar() sidebar
}

// A styleConsumer uses series styles, which series that are added later must skip.
type styleConsumer interface {
	// findNextStyle returns the first style after those that the layer uses.
	findNextStyle() seriesStyle
}

// An axesProvider draws the axes of its scene itself, as a 3-D plot does. Its figure
// accepts no overlays.
type axesProvider interface {
	// getPlotAxes returns the axes that the gonum plot gets in place of the scene's.
	getPlotAxes() (x, y axis)
}

// A layoutProvider sets the layout of its scene. The first in a scene takes precedence.
type layoutProvider interface {
	computeLayoutHints(s *scene) layoutHints
}

// layoutHints holds the preferred size and placement of a scene.
type layoutHints struct {
	width, height vg.Length // of the axes with their labels, without heading and legend
	isSquare      bool      // a grid keeps the aspect ratio, and may have three columns
	needsFullRow  bool      // a grid has one column by default
	bypassesPlot  bool      // the layer is drawn alone under the heading, with no margin and a nil plot
}

// A layerStack is an immutable list of layers, sorted by zOrder.
//
// It has its own binary encoding because the notebook kernel, which copies a figure
// between processes by reflection, cannot restore an unexported type in an interface.
type layerStack struct{ layers []layer }

func newLayerStack(layers ...layer) layerStack {
	return layerStack{slices.SortedStableFunc(slices.Values(layers), func(a, b layer) int {
		return cmp.Compare(a.getZOrder(), b.getZOrder())
	})}
}

// MarshalBinary encodes the layers with gob.
func (stack layerStack) MarshalBinary() ([]byte, error) {
	var buffer bytes.Buffer
	err := gob.NewEncoder(&buffer).Encode(stack.layers)
	return buffer.Bytes(), err
}

// UnmarshalBinary is the inverse of MarshalBinary.
func (stack *layerStack) UnmarshalBinary(data []byte) error {
	stack.layers = nil // the decoder would otherwise overwrite an array that other figures share
	return gob.NewDecoder(bytes.NewReader(data)).Decode(&stack.layers)
}

// setLayer puts l in place of the first layer of the same type, or else adds it.
// Copies of s are not affected.
func (s *scene) setLayer(l layer) {
	layers := slices.Clone(s.Layers.layers)
	if i := slices.IndexFunc(layers, func(other layer) bool { return reflect.TypeOf(other) == reflect.TypeOf(l) }); i >= 0 {
		layers[i] = l
	} else {
		layers = append(layers, l)
	}
	s.Layers = newLayerStack(layers...)
}

// findLayer returns the first layer of s that is or implements T, or the zero T and false.
func findLayer[T any](s *scene) (match T, ok bool) {
	for _, l := range s.Layers.layers {
		if match, ok = l.(T); ok {
			break
		}
	}
	return match, ok
}
