package viz

import (
	"image/color"
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/qnn/viz/internal/raster"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// strokeLine connects the points with a polyline that has a gap at each point that the
// axes cannot show. An isolated point is drawn as a dot.
func (c curve) strokeLine(canvas draw.Canvas, p *plot.Plot, style draw.LineStyle) {
	lines := buildPolylines(&canvas, p, c.X, c.Y)
	for i, line := range lines {
		if len(line) > 1 {
			continue
		} else if len(lines) > maxVectorShapes {
			lines[i] = append(line, line[0])
		} else if canvas.Contains(line[0]) {
			canvas.FillPolygon(style.Color, buildPolygon(line[0], 20, float64(2.5*px), 0))
		}
	}
	strokeClipped(canvas, style, lines)
}

// strokeClipped draws lines clipped to c. Above a total length it omits antialiasing,
// for speed.
func strokeClipped(c draw.Canvas, style draw.LineStyle, lines [][]vg.Point) {
	var clipped [][]vg.Point
	var length vg.Length
	for i, line := range lines {
		if slices.ContainsFunc(line, func(point vg.Point) bool { return !c.Contains(point) }) {
			clipped = append(clipped, c.ClipLinesXY(line)...)
		} else if len(line) > 1 {
			clipped = append(clipped, lines[i])
		}
	}
	for _, polyline := range clipped {
		for i, point := range polyline[1:] {
			length += 4*px + vg.Length(math.Abs(float64(point.X-polyline[i].X))+math.Abs(float64(point.Y-polyline[i].Y)))
		}
	}
	if length > 30_000*px {
		raster.DrawAliasedLines(c, color.RGBAModel.Convert(style.Color).(color.RGBA), clipped)
		return
	}
	for _, polyline := range clipped {
		// Rasterization time is quadratic in the number of edges on a scanline.
		const maxVertices = 64
		for ; style.Dashes == nil && len(polyline) > maxVertices; polyline = polyline[maxVertices-2:] {
			c.StrokeLines(style, polyline[:maxVertices])
		}
		c.StrokeLines(style, polyline)
	}
}

// buildPolylines converts each run of plottable points to a polyline on c. It
// decimates with M4 aggregation: of consecutive points in one pixel column it keeps
// the first, the minimum, the maximum and the last.
func buildPolylines(c *draw.Canvas, p *plot.Plot, xs, ys []float64) (lines [][]vg.Point) {
	var line, column []vg.Point
	flushColumn := func() {
		if n := len(column); n > 4 {
			low, high := 0, 0
			for i, point := range column {
				if point.Y < column[low].Y {
					low = i
				} else if point.Y > column[high].Y {
					high = i
				}
			}
			column = append(column[:1], column[min(low, high)], column[max(low, high)], column[n-1])
		}
		line, column = append(line, column...), column[:0]
	}
	flushLine := func() {
		if flushColumn(); line != nil {
			lines, line = append(lines, slices.Compact(line)), nil
		}
	}
	for i := range xs {
		point, ok := transformPoint(c, p, xs[i], ys[i])
		if !ok {
			flushLine()
			continue
		}
		if len(column) > 0 && math.Abs(float64(point.X-column[0].X)) > float64(raster.Pixel) {
			flushColumn()
		}
		column = append(column, point)
	}
	flushLine()
	return lines
}

// drawBounds draws Low and High, as error bars if the curve has markers and otherwise
// as a band.
func (c curve) drawBounds(canvas draw.Canvas, p *plot.Plot) {
	if c.hasMarkers() {
		c.drawErrorBars(canvas, p, newLineStyle(c.SeriesStyle.getColor(), 1))
		return
	}
	var lower, upper []vg.Point
	flushBand := func() {
		slices.Reverse(upper)
		canvas.FillPolygon(raster.ApplyAlpha(canvas, c.SeriesStyle.getColor(), 50), canvas.ClipPolygonXY(append(lower, upper...)))
		lower, upper = nil, nil
	}
	for i := range c.Low {
		bottom, top, ok := c.transformBounds(&canvas, p, i)
		last := len(lower) - 1
		switch {
		case !ok && last > 0:
			flushBand()
		case !ok:
			lower, upper = lower[:0], upper[:0]
		case last >= 0 && math.Abs(float64(top.X-upper[last].X)) < float64(px): // keep the envelope
			lower[last].Y, upper[last].Y = min(lower[last].Y, bottom.Y), max(upper[last].Y, top.Y)
		default:
			lower, upper = append(lower, bottom), append(upper, top)
		}
	}
	flushBand()
}

// transformBounds converts Low[i] and High[i] to points of canvas. A Low[i] <= 0 on a
// logarithmic axis is put below the canvas.
func (c curve) transformBounds(canvas *draw.Canvas, p *plot.Plot, i int) (bottom, top vg.Point, ok bool) {
	top, ok = transformPoint(canvas, p, c.X[i], c.High[i])
	bottom, hasBottom := transformPoint(canvas, p, c.X[i], c.Low[i])
	if !hasBottom {
		bottom = newPoint(top.X, canvas.Min.Y-px)
	}
	return bottom, top, ok && isPlottable(c.Low[i])
}

func (c curve) drawErrorBars(canvas draw.Canvas, p *plot.Plot, style draw.LineStyle) {
	lines, capOffset := make([][]vg.Point, 0, len(c.Low)), newPoint(3*px, 0)
	for i := range c.Low {
		bottom, top, ok := c.transformBounds(&canvas, p, i)
		if !ok {
			continue
		}
		if lines = append(lines, []vg.Point{bottom, top}); len(c.Low) <= maxVectorShapes {
			lines = append(lines, []vg.Point{bottom.Sub(capOffset), bottom.Add(capOffset)}, []vg.Point{top.Sub(capOffset), top.Add(capOffset)})
		}
	}
	strokeClipped(canvas, style, lines)
}

// strokePolygon strokes the closed outline through points.
func strokePolygon(c draw.Canvas, style draw.LineStyle, points []vg.Point) {
	c.StrokeLines(style, append(points, points[0]))
}
