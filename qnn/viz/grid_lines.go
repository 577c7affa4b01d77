package viz

import (
	"encoding/gob"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg/draw"
)

// A gridLineLayer draws a line at each major tick, except on a categorical axis.
type gridLineLayer struct{}

func init() { gob.Register(gridLineLayer{}) }

func (gridLineLayer) getZOrder() zOrder { return zBackground }

func (gridLineLayer) drawLayer(c draw.Canvas, p *plot.Plot, s *scene) error {
	x, y := p.Transforms(&c)
	for _, t := range p.X.Tick.Marker.Ticks(p.X.Min, p.X.Max) {
		if !t.IsMinor() && s.X.Categories == nil {
			c.StrokeLine2(newLineStyle(gridColor, 1), x(t.Value), c.Min.Y, x(t.Value), c.Max.Y)
		}
	}
	for _, t := range p.Y.Tick.Marker.Ticks(p.Y.Min, p.Y.Max) {
		if !t.IsMinor() && s.Y.Categories == nil {
			c.StrokeLine2(newLineStyle(gridColor, 1), c.Min.X, y(t.Value), c.Max.X, y(t.Value))
		}
	}
	return nil
}
