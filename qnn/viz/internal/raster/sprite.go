package raster

import (
	"image"
	"image/color"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Sprite is a small image that is rasterized once and copied to many positions.
type Sprite struct {
	pixels    []spritePixel
	alignment int // a power of 2; positions are rounded down to a multiple of it
}

// A spritePixel is a pixel that is not transparent, at an offset from the sprite's origin.
type spritePixel struct {
	x, y  int
	color color.RGBA
}

// NewSprite rasterizes the shape that drawShape draws within radius of center,
// which becomes the sprite's origin.
func NewSprite(radius vg.Length, drawShape func(c draw.Canvas, center vg.Point)) *Sprite {
	halfWidth := RoundToPixels(radius) + 1
	center := (vg.Length(halfWidth) + 0.5) * Pixel
	canvas := NewCanvas(2*center, 2*center)
	clear(canvas.Pixels.Pix)
	drawShape(draw.New(canvas.Canvas), vg.Point{X: center, Y: center})
	s := &Sprite{alignment: 1}
	for y := range 2*halfWidth + 1 {
		for x := range 2*halfWidth + 1 {
			if c := canvas.Pixels.RGBAAt(x, y); c.A > 0 {
				s.pixels = append(s.pixels, spritePixel{x - halfWidth, y - halfWidth, c})
			}
		}
	}
	return s
}

// NewBlockSprite returns a square of 2×2 pixels that is drawn at even coordinates only.
func NewBlockSprite(c color.RGBA) *Sprite {
	return &Sprite{[]spritePixel{{0, 0, c}, {1, 0, c}, {0, 1, c}, {1, 1, c}}, 2}
}

// RemoveAntialiasing sets the pixels that are at least half opaque to c, and removes the others.
func (s *Sprite) RemoveAntialiasing(c color.RGBA) {
	s.pixels = slices.DeleteFunc(s.pixels, func(p spritePixel) bool { return p.color.A < 128 })
	for i := range s.pixels {
		s.pixels[i].color = c
	}
}

// BlitPixels composites the sprite over target with its origin at (x, y), clipped to the
// bounds of target, which must start at (0, 0).
func (s *Sprite) BlitPixels(target *image.RGBA, x, y int) {
	x, y = x&^(s.alignment-1), y&^(s.alignment-1)
	for _, p := range s.pixels {
		x, y := x+p.x, y+p.y
		if uint(x) >= uint(target.Rect.Max.X) || uint(y) >= uint(target.Rect.Max.Y) {
			continue
		}
		BlendPixel(target, x, y, p.color)
	}
}

// BlendPixel composites c over the pixel (x, y) of target, whose bounds must start at (0, 0).
func BlendPixel(target *image.RGBA, x, y int, c color.RGBA) {
	pixel := (*[4]uint8)(target.Pix[y*target.Stride+4*x:])
	result := [4]uint8{c.R, c.G, c.B, c.A}
	for i := 0; c.A < 255 && i < 4; i++ {
		result[i] += uint8(uint(pixel[i]) * uint(255-c.A) / 255)
	}
	*pixel = result
}
