// Package glyph draws text by filling the outlines of its glyphs, which come from the
// system's fonts where the figure's own font lacks them.
package glyph

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/qnnlab/qnnlab/qnn/viz/internal/raster"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"
)

// A Handler is a text.Plain that fills glyph outlines where the backend's own text is
// slow (raster images), wrongly encoded (non-ASCII text in PDF) or lacks a glyph.
type Handler struct{ text.Plain }

// A CheckedCanvas records the first character that a Handler cannot draw on it.
type CheckedCanvas struct {
	vg.Canvas
	Err error
}

// Unwrap returns the backend, for [raster.GetBackend].
func (c *CheckedCanvas) Unwrap() vg.Canvas { return c.Canvas }

// A run is a part of a line that has one font.
type run struct {
	text      string
	face      font.Face
	isMissing bool // no font has its glyphs
}

// splitRuns divides a line between face and the system's fonts. It drops the invisible characters that face lacks.
func splitRuns(line string, face font.Face) (runs []run) {
	if !hasNonASCII(line) {
		return []run{{text: line, face: face}}
	}
	for _, r := range line {
		next := run{face: face}
		if index, _ := face.Face.GlyphIndex(nil, r); index == 0 {
			if unicode.IsSpace(r) || unicode.IsControl(r) {
				r = ' '
			} else if unicode.In(r, unicode.Cf, unicode.Variation_Selector) {
				continue
			} else if fallback := systemFonts.findFont(r); fallback != nil {
				next.face.Face = fallback
			} else {
				next.isMissing = true
			}
		}
		if last := len(runs) - 1; last < 0 || runs[last].face != next.face || runs[last].isMissing != next.isMissing {
			runs = append(runs, next)
		}
		runs[len(runs)-1].text += string(r)
	}
	return runs
}

func hasNonASCII(s string) bool {
	return strings.ContainsFunc(s, func(r rune) bool { return r > unicode.MaxASCII })
}

func (r run) computeWidth() vg.Length {
	if r.isMissing { // the viewer of an SVG file may have the glyphs, which are most likely full-width
		return vg.Length(utf8.RuneCountInString(r.text)) * r.face.Font.Size
	}
	return r.face.Width(r.text)
}

// Box returns the size of a line of text.
func (h Handler) Box(line string, f font.Font) (width, height, depth vg.Length) {
	_, height, depth = h.Plain.Box("", f)
	return sumWidths(splitRuns(line, h.Fonts.Lookup(f, f.Size))), height, depth
}

func sumWidths(runs []run) (width vg.Length) {
	for _, r := range runs {
		width += r.computeWidth()
	}
	return width
}

// Draw draws s at origin, with spaces in place of control characters other than
// newline.
func (h Handler) Draw(c vg.Canvas, s string, style text.Style, origin vg.Point) {
	s = strings.Map(func(r rune) rune {
		if r != '\n' && unicode.IsControl(r) {
			return ' ' // XML forbids control characters
		}
		return r
	}, s)
	switch raster.GetBackend(c).(type) {
	case *vgsvg.Canvas:
	case *raster.Canvas:
		c = outlineCanvas{c}
	case *vgpdf.Canvas:
		if hasNonASCII(s) {
			c = outlineCanvas{c}
		}
	default:
		if face := h.Fonts.Lookup(style.Font, style.Font.Size); slices.ContainsFunc(splitRuns(s, face), func(r run) bool { return r.face != face }) {
			c = outlineCanvas{c}
		}
	}
	if hasNonASCII(s) {
		c = alignedCanvas{c, style.XAlign}
	}
	h.Plain.Draw(c, s, style, origin)
}

// An alignedCanvas corrects the alignment of text.Plain, which measures a line in one font.
type alignedCanvas struct {
	vg.Canvas
	align text.XAlignment
}

func (a alignedCanvas) FillString(face font.Face, origin vg.Point, s string) {
	origin.X += vg.Length(a.align) * (sumWidths(splitRuns(s, face)) - face.Width(s))
	a.Canvas.FillString(face, origin, s)
}

// An outlineCanvas implements FillString with Fill.
type outlineCanvas struct{ vg.Canvas }

func (o outlineCanvas) FillString(face font.Face, origin vg.Point, s string) {
	for _, r := range splitRuns(s, face) {
		if checked, ok := raster.FindCanvas[*CheckedCanvas](o.Canvas); ok && r.isMissing && checked.Err == nil {
			checked.Err = fmt.Errorf("no installed font has %.20q, in %.60q; install one, such as Noto Sans CJK for Chinese, Japanese and Korean "+
				"(fonts-noto-cjk on Debian and Ubuntu), or save the figure as SVG", r.text, s)
		}
		o.fillRun(r.face, origin, r.text)
		origin.X += r.computeWidth()
	}
}

func (o outlineCanvas) fillRun(face font.Face, origin vg.Point, s string) {
	var (
		buffer       sfnt.Buffer
		path         vg.Path
		currentPoint vg.Point
	)
	unitsPerEm := fixed.Int26_6(face.Face.UnitsPerEm())
	scale := face.Font.Size / vg.Length(unitsPerEm)
	transform := func(p fixed.Point26_6) vg.Point {
		return vg.Point{X: origin.X + vg.Length(p.X)*scale, Y: origin.Y - vg.Length(p.Y)*scale}
	}
	previous := ""
	for _, r := range s {
		if previous != "" { // advance, with kerning
			origin.X += face.Width(previous+string(r)) - face.Width(string(r))
		}
		previous = string(r)
		glyphIndex, _ := face.Face.GlyphIndex(&buffer, r) // on failure 0, the .notdef glyph
		segments, _ := face.Face.LoadGlyph(&buffer, glyphIndex, unitsPerEm, nil)
		for _, segment := range segments {
			a, b, c := transform(segment.Args[0]), transform(segment.Args[1]), transform(segment.Args[2])
			switch segment.Op {
			case sfnt.SegmentOpMoveTo:
				path.Move(a)
			case sfnt.SegmentOpLineTo:
				path.Line(a)
			case sfnt.SegmentOpQuadTo: // as a cubic, because PDF has no quadratic curves
				path.CubeTo(computeControlPoint(currentPoint, a), computeControlPoint(b, a), b)
			case sfnt.SegmentOpCubeTo:
				path.CubeTo(a, b, c)
			}
			currentPoint = path[len(path)-1].Pos
		}
	}
	if path != nil {
		o.Fill(path)
	}
}

// computeControlPoint returns the control point beside end of the cubic Bézier
// curve that equals a quadratic one with the given control point.
func computeControlPoint(end, control vg.Point) vg.Point {
	return end.Add(control.Sub(end).Scale(2.0 / 3))
}
