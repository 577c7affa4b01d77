// Package raster draws on images, and gives direct access to the pixels of any
// gonum/plot canvas.
package raster

import (
	"image"
	"image/color"
	"math"
	"slices"

	"git.sr.ht/~sbinet/gg"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"
)

// Pixel is the side of an image pixel, which is half a CSS pixel.
const Pixel = cssPixel / 2

const cssPixel = vg.Inch / 96

// A Canvas is a vgimg.Canvas that snaps horizontal and vertical edges to pixel
// boundaries, and exposes its image.
type Canvas struct {
	*vgimg.Canvas
	Pixels *image.RGBA
}

// NewCanvas returns a white canvas of the given size.
func NewCanvas(width, height vg.Length) *Canvas {
	pixels := image.NewRGBA(image.Rect(0, 0, RoundToPixels(width), RoundToPixels(height)))
	context := gg.NewContextForRGBA(pixels)
	context.SetLineCapButt()
	context.InvertY()
	return &Canvas{vgimg.NewWith(vgimg.UseImageWithContext(pixels, context), vgimg.UseDPI(RoundToPixels(vg.Inch))), pixels}
}

// RoundToPixels rounds length to a number of image pixels.
func RoundToPixels(length vg.Length) int { return int(math.Round(float64(length / Pixel))) }

// Stroke strokes path, snapped to pixel boundaries if it is axis-aligned.
func (r *Canvas) Stroke(path vg.Path) { r.Canvas.Stroke(snapToPixels(path)) }

// Fill fills path, snapped to pixel boundaries if it is axis-aligned.
func (r *Canvas) Fill(path vg.Path) { r.Canvas.Fill(snapToPixels(path)) }

// snapToPixels rounds the vertices of path to pixel boundaries if all its segments are
// horizontal or vertical, and otherwise returns path.
func snapToPixels(path vg.Path) vg.Path {
	for i, segment := range path {
		isAxisAligned := segment.Type == vg.LineComp && i > 0 && (segment.Pos.X == path[i-1].Pos.X || segment.Pos.Y == path[i-1].Pos.Y)
		if !isAxisAligned && segment.Type != vg.CloseComp && i > 0 {
			return path
		}
	}
	snapped := make(vg.Path, len(path))
	for i, segment := range path {
		segment.Pos = vg.Point{X: vg.Length(RoundToPixels(segment.Pos.X)) * Pixel, Y: vg.Length(RoundToPixels(segment.Pos.Y)) * Pixel}
		snapped[i] = segment
	}
	return snapped
}

// unwrapCanvas returns the canvas that c wraps, or nil if c is a backend.
func unwrapCanvas(c vg.Canvas) vg.Canvas {
	switch c := c.(type) {
	case draw.Canvas:
		return c.Canvas
	case *draw.Canvas:
		return c.Canvas
	case interface{ Unwrap() vg.Canvas }:
		return c.Unwrap()
	}
	return nil
}

// FindCanvas returns c, or the first canvas that it wraps, that is a T.
func FindCanvas[T vg.Canvas](c vg.Canvas) (match T, ok bool) {
	for ; c != nil && !ok; c = unwrapCanvas(c) {
		match, ok = c.(T)
	}
	return match, ok
}

// GetBackend returns the innermost canvas that c wraps.
func GetBackend(c vg.Canvas) vg.Canvas {
	if inner := unwrapCanvas(c); inner != nil {
		return GetBackend(inner)
	}
	return c
}

// PaintArea calls paintPixels with the pixels that cover c, with the origin at the top
// left, unless there are none. On a vector backend the pixels start transparent, and
// are then embedded as an image.
func PaintArea(c draw.Canvas, paintPixels func(*image.RGBA)) {
	area := image.Rect(RoundToPixels(c.Min.X), -RoundToPixels(c.Max.Y), RoundToPixels(c.Max.X), -RoundToPixels(c.Min.Y))
	if r, ok := GetBackend(c).(*Canvas); ok {
		if area = area.Add(image.Pt(0, r.Pixels.Rect.Dy())).Intersect(r.Pixels.Rect); !area.Empty() {
			subimage := r.Pixels.SubImage(area).(*image.RGBA)
			subimage.Rect = area.Sub(area.Min)
			paintPixels(subimage)
		}
	} else if !area.Empty() {
		overlay := image.NewRGBA(area.Sub(area.Min))
		paintPixels(overlay)
		if _, ok := GetBackend(c).(*vgpdf.Canvas); ok { // vgpdf flips images vertically
			rows := slices.Collect(slices.Chunk(overlay.Pix, overlay.Stride))
			slices.Reverse(rows)
			overlay.Pix = slices.Concat(rows...)
		}
		c.DrawImage(c.Rectangle, overlay)
	}
}

// ApplyAlpha returns opaque with the given alpha, in the form that the backend of c
// needs.
func ApplyAlpha(c draw.Canvas, opaque color.RGBA, alpha uint8) color.Color {
	if _, ok := GetBackend(c).(*vgpdf.Canvas); ok { // vgpdf reads the channels as not premultiplied
		return color.RGBA{opaque.R, opaque.G, opaque.B, alpha}
	}
	return color.NRGBA{opaque.R, opaque.G, opaque.B, alpha}
}
