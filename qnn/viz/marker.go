package viz

import (
	"github.com/qnnlab/qnnlab/qnn/viz/internal/raster"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// markerEdgeWidth is the width of the white outline that separates overlapping
// markers.
const markerEdgeWidth = 0.7 * px

// minEdgedRadius is the minimum radius of a marker with an outline.
const minEdgedRadius = 2.6 * px

// buildMarker returns the vertices of the marker, whose area is about that of a circle
// of the given radius.
func (style seriesStyle) buildMarker(center vg.Point, radius vg.Length) []vg.Point {
	r := float64(radius)
	switch max(style, 0) % 7 {
	case 1:
		return buildPolygon(center, 3, 1.4*r, 90)
	case 2:
		return buildPolygon(center, 4, 1.22*r, 45)
	case 3:
		return buildPolygon(center, 4, 1.28*r, 0)
	case 4:
		return buildPolygon(center, 3, 1.4*r, -90)
	case 5:
		return buildCross(center, r, 0)
	case 6:
		return buildCross(center, r, 45)
	}
	return buildPolygon(center, 20, r, 0)
}

func (style seriesStyle) drawMarker(c draw.Canvas, position vg.Point, radius vg.Length) {
	if radius >= minEdgedRadius {
		c.FillPolygon(white, style.buildMarker(position, radius+markerEdgeWidth))
	}
	c.FillPolygon(style.getColor(), style.buildMarker(position, radius))
}

// buildSprite rasterizes the marker with the given radius.
func (style seriesStyle) buildSprite(radius vg.Length) *raster.Sprite {
	if radius < px { // dense points compress best as opaque, aligned squares
		return raster.NewBlockSprite(style.getColor())
	}
	sprite := raster.NewSprite(1.5*(radius+markerEdgeWidth), func(c draw.Canvas, center vg.Point) { style.drawMarker(c, center, radius) })
	if radius < minEdgedRadius { // antialiasing would triple the file size
		sprite.RemoveAntialiasing(style.getColor())
	}
	return sprite
}

func drawRing(c draw.Canvas, point vg.Point) {
	strokePolygon(c, newLineStyle(textColor, 1), buildPolygon(point, 24, float64(7*px), 0))
}
