package raster

import (
	"image"
	"image/color"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// DrawAliasedLines draws polylines one CSS pixel wide, without antialiasing, with a
// digital differential analyzer. Every vertex must lie within c.
func DrawAliasedLines(c draw.Canvas, lineColor color.RGBA, lines [][]vg.Point) {
	width, height := int(c.Size().X/cssPixel)+3, int(c.Size().Y/cssPixel)+3 // with a border for rounding errors
	isCovered := make([]bool, width*height)
	const fixedOne = 1 << 16 // 16.16 fixed point
	convertToFixed := func(point vg.Point) (x, y int) {
		return int((point.X-c.Min.X)/cssPixel*fixedOne) + fixedOne, int((c.Max.Y-point.Y)/cssPixel*fixedOne) + fixedOne
	}
	for _, line := range lines {
		for i, end := range line[1:] {
			x, y := convertToFixed(line[i])
			endX, endY := convertToFixed(end)
			stepCount := max(endX-x, x-endX, endY-y, y-endY)/fixedOne + 1
			for dx, dy := (endX-x)/stepCount, (endY-y)/stepCount; stepCount >= 0; x, y, stepCount = x+dx, y+dy, stepCount-1 {
				isCovered[y>>16*width+x>>16] = true
			}
		}
	}
	PaintArea(c, func(pixels *image.RGBA) {
		for y := range pixels.Rect.Dy() {
			for x := range pixels.Rect.Dx() {
				if isCovered[(y/2+1)*width+x/2+1] {
					pixels.SetRGBA(x, y, lineColor)
				}
			}
		}
	})
}
