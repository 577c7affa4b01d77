package viz

import (
	"bytes"
	"encoding/gob"
	"image/color"
	"slices"
	"sync"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg/draw"
)

// A rectangleLayer is a kind of figure that the rest of the package does not know.
type rectangleLayer struct{ Width, Height float64 }

func init() { gob.Register(rectangleLayer{}) }

func (rectangleLayer) getZOrder() zOrder { return zData }

func (rectangleLayer) findNextStyle() seriesStyle { return 1 }

func (l rectangleLayer) listCoordinates(*axis) (xs, ys [][]float64) {
	return [][]float64{{0, l.Width}}, [][]float64{{0, l.Height}}
}

func (rectangleLayer) listLegendEntries() []legendEntry {
	return []legendEntry{{name: "rectangle", hasBar: true}}
}

func (l rectangleLayer) drawLayer(c draw.Canvas, p *plot.Plot, _ *scene) error {
	x, y := p.Transforms(&c)
	c.FillPolygon(palette[0], buildRectangle(x(0), y(0), x(l.Width), y(l.Height)))
	return nil
}

func TestNewLayerTypeGetsAxesLegendAndOverlays(t *testing.T) {
	f := Figure{scene{Kind: "rectangle", Layers: newLayerStack(rectangleLayer{30, 7}, gridLineLayer{})}}
	f = carryFigure(t, f).HLine("limit", 2).Add(Series{Name: "line", X: []float64{0, 30}, Y: []float64{5, 5}})
	getColor := newColorSampler(t, f)
	if actual, expected := [2]color.RGBA{getColor(20, 6), getColor(20, 5)}, [2]color.RGBA(palette[:2]); actual != expected {
		t.Errorf("colors of the rectangle and the line = %v, expected %v", actual, expected)
	}
	var actual []string
	for _, entry := range f.Scene.collectLegendEntries() {
		actual = append(actual, entry.name)
	}
	if expected := []string{"rectangle", "line", "limit"}; !slices.Equal(actual, expected) {
		t.Errorf("legend = %q, expected %q", actual, expected)
	}
}

func TestConcurrentChainedCallsDoNotModifyFigure(t *testing.T) {
	series := Series{Name: "added", Y: []float64{1, 2}}
	mixture := gaussianMixture{{Weight: 1, Mean: []float64{1, 2}, Covariance: mat.NewSymDense(2, []float64{2, 1, 1, 2})}}
	gallery := getGallery()
	for _, f := range []Figure{Scatter(&qnn.Dataset{X: twoPoints.X}), gallery["clusters"], gallery["curves"], gallery["scatter-3d-wine"]} {
		expected := qtest.Must(f.PNG())
		var group sync.WaitGroup
		for _, chainCalls := range []func() Figure{
			func() Figure { return f.Add(series).Only("added") },
			func() Figure { return f.Ellipses("added", mixture) },
			func() Figure { return f.VLine("limit", 1).Range(1, 2) },
			func() Figure { return f.View(10, 10) },
		} {
			group.Go(func() { _, _ = chainCalls().PNG() }) // some calls are errors for some kinds
		}
		group.Wait()
		if !bytes.Equal(qtest.Must(f.PNG()), expected) {
			t.Errorf("the PNG of %q changed after calls on its copies", f)
		}
	}
}
