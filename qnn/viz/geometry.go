package viz

import (
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// interpolatePoint returns a + t(b - a).
func interpolatePoint(a, b vg.Point, t vg.Length) vg.Point { return a.Add(b.Sub(a).Scale(t)) }

func computeDistance(a, b vg.Point) vg.Length {
	return vg.Length(math.Hypot(float64(a.X-b.X), float64(a.Y-b.Y)))
}

func buildPolygon(center vg.Point, vertexCount int, radius, degrees float64) []vg.Point {
	points := make([]vg.Point, vertexCount)
	for i := range points {
		points[i] = center.Add(convertPolar(radius, degrees+360*float64(i)/float64(vertexCount)))
	}
	return points
}

func buildCross(center vg.Point, radius, degrees float64) (points []vg.Point) {
	for arm := range 4 {
		angle := degrees + 90*float64(arm)
		points = append(points, center.Add(convertPolar(1.33*radius, angle-19)),
			center.Add(convertPolar(1.33*radius, angle+19)), center.Add(convertPolar(0.61*radius, angle+45)))
	}
	return points
}

func convertPolar(radius, degrees float64) vg.Point {
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	return vg.Point{X: vg.Length(radius * cos), Y: vg.Length(radius * sin)}
}

func buildRectangle(x0, y0, x1, y1 vg.Length) []vg.Point {
	return []vg.Point{{X: x0, Y: y0}, {X: x1, Y: y0}, {X: x1, Y: y1}, {X: x0, Y: y1}}
}

func newPoint(x, y vg.Length) vg.Point { return vg.Point{X: x, Y: y} }

// transformPoint converts the data coordinates (x, y) to a point of c, and reports
// whether the axes can show them. The point may be outside c, but is clamped to
// prevent overflow.
func transformPoint(c *draw.Canvas, p *plot.Plot, x, y float64) (point vg.Point, ok bool) {
	const maxNormalized = 1e6
	u, v := p.X.Scale.Normalize(p.X.Min, p.X.Max, x), p.Y.Scale.Normalize(p.Y.Min, p.Y.Max, y)
	if !isPlottable(x) || !isPlottable(y) || math.IsNaN(u) || math.IsNaN(v) {
		return point, false
	}
	return vg.Point{X: c.X(min(max(u, -maxNormalized), maxNormalized)), Y: c.Y(min(max(v, -maxNormalized), maxNormalized))}, true
}

// fillRectangle fills the rectangle between two corners in data coordinates, if the axes can show them.
func fillRectangle(c draw.Canvas, p *plot.Plot, fill color.Color, x0, y0, x1, y1 float64) {
	from, isFromShown := transformPoint(&c, p, x0, y0)
	if to, isToShown := transformPoint(&c, p, x1, y1); isFromShown && isToShown {
		c.FillPolygon(fill, c.ClipPolygonXY(buildRectangle(from.X, from.Y, to.X, to.Y)))
	}
}

// computePixelCoordinates returns the data coordinate at the center of each of
// pixelCount pixels along a. It inverts the scale by bisection, so any monotonic scale
// is supported.
func computePixelCoordinates(a *plot.Axis, pixelCount int) []float64 {
	values, isIncreasing := make([]float64, pixelCount), a.Norm(a.Max) > a.Norm(a.Min)
	for i := range values {
		low, high := a.Min, a.Max
		for range 40 {
			values[i] = (low + high) / 2
			if isBelow := a.Scale.Normalize(a.Min, a.Max, values[i]) < (float64(i)+0.5)/float64(pixelCount); isBelow == isIncreasing {
				low = values[i]
			} else {
				high = values[i]
			}
		}
	}
	return values
}
