package raster

import (
	"image"
	"image/color"
	"testing"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/recorder"
	"gonum.org/v1/plot/vg/vgpdf"
)

var (
	white = color.RGBA{255, 255, 255, 255}
	red   = color.RGBA{255, 0, 0, 255}
)

func newPoint(x, y vg.Length) vg.Point { return vg.Point{X: x * Pixel, Y: y * Pixel} }

// measureDrawnArea returns the bounds of the pixels that are not white, and the
// number of those that are not red either.
func measureDrawnArea(pixels *image.RGBA) (bounds image.Rectangle, blendedCount int) {
	for y := range pixels.Rect.Dy() {
		for x := range pixels.Rect.Dx() {
			if c := pixels.RGBAAt(x, y); c != white {
				if bounds = bounds.Union(image.Rect(x, y, x+1, y+1)); c != red {
					blendedCount++
				}
			}
		}
	}
	return bounds, blendedCount
}

func TestDrawnAreaAndAntialiasing(t *testing.T) {
	newDiamondSprite := func() *Sprite {
		return NewSprite(4*Pixel, func(c draw.Canvas, center vg.Point) {
			c.FillPolygon(red, []vg.Point{
				center.Add(newPoint(3.4, 0)), center.Add(newPoint(0, 3.4)), center.Sub(newPoint(3.4, 0)), center.Sub(newPoint(0, 3.4)),
			})
		})
	}
	for _, c := range []struct {
		name          string
		drawShape     func(c *Canvas)
		expected      image.Rectangle
		isAntialiased bool
	}{
		{"axis-aligned path is snapped", func(c *Canvas) {
			canvas := draw.New(c)
			canvas.FillPolygon(red, []vg.Point{newPoint(2.3, 2.3), newPoint(7.6, 2.3), newPoint(7.6, 5.4), newPoint(2.3, 5.4)})
		}, image.Rect(2, 15, 8, 18), false},
		{"diagonal path is not snapped", func(c *Canvas) {
			canvas := draw.New(c)
			canvas.FillPolygon(red, []vg.Point{newPoint(2, 2), newPoint(8, 2), newPoint(2, 8)})
		}, image.Rect(2, 12, 8, 18), true},
		{"PaintArea is cropped and starts at the top left", func(c *Canvas) {
			PaintArea(draw.Crop(draw.New(c), 3*Pixel, 0, 0, -5*Pixel), func(pixels *image.RGBA) { pixels.SetRGBA(0, 0, red) })
		}, image.Rect(3, 5, 4, 6), false},
		{"sprite is centered", func(c *Canvas) { newDiamondSprite().BlitPixels(c.Pixels, 10, 8) }, image.Rect(7, 5, 14, 12), true},
		{"sprite is clipped", func(c *Canvas) { newDiamondSprite().BlitPixels(c.Pixels, 0, 19) }, image.Rect(0, 16, 4, 20), true},
		{"sprite without antialiasing", func(c *Canvas) {
			sprite := newDiamondSprite()
			sprite.RemoveAntialiasing(red)
			sprite.BlitPixels(c.Pixels, 10, 8)
		}, image.Rect(7, 5, 14, 12), false},
		{"block sprite is aligned", func(c *Canvas) { NewBlockSprite(red).BlitPixels(c.Pixels, 5, 7) }, image.Rect(4, 6, 6, 8), false},
		{"aliased line", func(c *Canvas) {
			DrawAliasedLines(draw.New(c), red, [][]vg.Point{{newPoint(3, 17), newPoint(15, 7)}})
		}, image.Rect(2, 2, 16, 14), false},
	} {
		canvas := NewCanvas(20*Pixel, 20*Pixel)
		c.drawShape(canvas)
		if actual, blendedCount := measureDrawnArea(canvas.Pixels); actual != c.expected || blendedCount > 0 != c.isAntialiased {
			t.Errorf("%s: bounds = %v, blended pixels = %d; expected %v, antialiased = %t", c.name, actual, blendedCount, c.expected, c.isAntialiased)
		}
	}
}

func TestPaintAreaEmbedsImageOnVectorBackend(t *testing.T) {
	var backend recorder.Canvas
	PaintArea(draw.NewCanvas(&backend, 6*Pixel, 4*Pixel), func(pixels *image.RGBA) { pixels.SetRGBA(1, 0, red) })
	if len(backend.Actions) != 1 {
		t.Fatalf("actions = %v, expected one DrawImage", backend.Actions)
	}
	actual := backend.Actions[0].(*recorder.DrawImage).Image
	if actual.Bounds() != image.Rect(0, 0, 6, 4) || actual.At(1, 0) != red || actual.At(0, 0) != (color.RGBA{}) {
		t.Errorf("image = %v, expected 6×4 transparent pixels with a red one at (1, 0)", actual)
	}
}

func TestPaintAreaSkipsEmptyCanvas(t *testing.T) {
	for _, backend := range []vg.Canvas{NewCanvas(Pixel, Pixel), &recorder.Canvas{}} {
		PaintArea(draw.NewCanvas(backend, 0, 0), func(*image.RGBA) { t.Errorf("%T: paintPixels was called with no pixels", backend) })
	}
}

func TestBlendPixelCompositesPremultipliedColor(t *testing.T) {
	pixels := NewCanvas(Pixel, Pixel).Pixels
	BlendPixel(pixels, 0, 0, color.RGBA{R: 100, A: 100})
	if actual, expected := pixels.RGBAAt(0, 0), (color.RGBA{255, 155, 155, 255}); actual != expected {
		t.Errorf("color = %v, expected %v", actual, expected)
	}
}

func TestApplyAlphaDependsOnBackend(t *testing.T) {
	for backend, expected := range map[vg.CanvasSizer]color.Color{
		NewCanvas(Pixel, Pixel): color.NRGBA{255, 0, 0, 50},
		vgpdf.New(Pixel, Pixel): color.RGBA{255, 0, 0, 50},
	} {
		if actual := ApplyAlpha(draw.New(backend), red, 50); actual != expected {
			t.Errorf("%T: color = %#v, expected %#v", backend, actual, expected)
		}
	}
}
