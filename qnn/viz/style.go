package viz

import (
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// px is a CSS pixel.
const px = vg.Inch / 96

var (
	white          = newRGB(0xffffff)
	textColor      = newRGB(0x222222)
	mutedTextColor = newRGB(0x666666)
	frameColor     = newRGB(0x555555)
	gridColor      = newRGB(0xe6e6e6)
)

// palette is Petroff's sequence of ten colors that are distinguishable with common
// color vision deficiencies (arXiv:2107.02270).
var palette = [...]color.RGBA{
	newRGB(0x3f90da), newRGB(0xffa90e), newRGB(0xbd1f01), newRGB(0x94a4a2), newRGB(0x832db6),
	newRGB(0xa96b59), newRGB(0xe76300), newRGB(0xb9ac70), newRGB(0x717581), newRGB(0x92dadd),
}

func newRGB(hex uint32) color.RGBA {
	return color.RGBA{uint8(hex >> 16), uint8(hex >> 8), uint8(hex), 255}
}

// interpolateColor returns the opaque color a + t(b - a).
func interpolateColor(a, b color.RGBA, t float64) color.RGBA {
	interpolateChannel := func(a, b uint8) uint8 { return uint8(math.Round(float64(a) + t*(float64(b)-float64(a)))) }
	return color.RGBA{interpolateChannel(a.R, b.R), interpolateChannel(a.G, b.G), interpolateChannel(a.B, b.B), 255}
}

// A seriesStyle is the index of a class or a series, which selects its color and its
// marker. There are ten colors and seven markers, so the first 70 styles are distinct.
type seriesStyle int

const (
	neutralStyle seriesStyle = -1 // for items that belong to no class
	mutedStyle   seriesStyle = -2 // for background points
)

// The colors of positive and negative values.
var positiveColor, negativeColor = palette[0], palette[2]

func (style seriesStyle) getColor() color.RGBA {
	switch style {
	case neutralStyle:
		return textColor
	case mutedStyle:
		return newRGB(0xc6c9ce)
	}
	// Each cycle through the palette has its own lightness, for markers too small to show a shape.
	base := palette[int(style)%len(palette)]
	return [...]color.RGBA{base, interpolateColor(base, textColor, 0.45), interpolateColor(base, white, 0.4)}[int(style)/len(palette)%3]
}

// getTint returns a light version of the color, for backgrounds.
func (style seriesStyle) getTint() color.RGBA { return interpolateColor(white, style.getColor(), 0.24) }

func newLineStyle(c color.Color, width vg.Length) draw.LineStyle {
	return draw.LineStyle{Color: c, Width: width * px}
}

func addDashes(style draw.LineStyle) draw.LineStyle {
	style.Dashes = []vg.Length{5 * px, 3 * px}
	return style
}

func (style seriesStyle) getLineStyle(isDashed bool) draw.LineStyle {
	if isDashed {
		return addDashes(newLineStyle(style.getColor(), 1.5))
	}
	return newLineStyle(style.getColor(), 2)
}
