package viz

import (
	"fmt"
	"image/color"
	"strconv"
	"strings"

	"github.com/qnnlab/qnnlab/qnn/viz/internal/glyph"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Font sizes.
const (
	titleFontSize = 15 * px
	labelFontSize = 13 * px
	tickFontSize  = 12 * px
	noteFontSize  = 11 * px
)

// applyFont returns style with the font, the text color and the text handler of this
// package.
func applyFont(style text.Style, size vg.Length) text.Style {
	style.Font = font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
	style.Color, style.Handler = textColor, glyph.Handler{Plain: text.Plain{Fonts: font.DefaultCache}}
	return style
}

func measureText(s string, size vg.Length) vg.Length { return applyFont(text.Style{}, size).Width(s) }

// drawText draws one line of text, with its capital letters vertically centered on
// position.
func drawText(c draw.Canvas, s string, position vg.Point, size vg.Length, align text.XAlignment, color color.Color) {
	style := applyFont(text.Style{XAlign: align}, size)
	style.Color = color
	position.Y -= 0.44 * size
	c.FillText(style, position, s)
}

// drawRotatedText draws one line of text centered on position, rotated by angle
// radians.
func drawRotatedText(c draw.Canvas, s string, position vg.Point, size vg.Length, angle float64) {
	c.Push()
	defer c.Pop()
	c.Translate(position)
	c.Rotate(angle)
	drawText(c, s, vg.Point{}, size, text.XCenter, textColor)
}

// truncateName collapses the white space in name, and elides its middle above 32
// runes.
func truncateName(name string) string {
	const maxLength = 32
	runes := []rune(strings.Join(strings.Fields(name), " "))
	if len(runes) > maxLength { // names often differ only in their suffix
		return string(runes[:maxLength-11]) + "…" + string(runes[len(runes)-10:])
	}
	return string(runes)
}

// wrapText breaks text into at most four lines of the given width.
func wrapText(s string, size, width vg.Length) (lines []string) {
	const maxLines = 4
	for paragraph := range strings.Lines(s) {
		line := ""
		for _, word := range splitWords(fmt.Sprintf("%.2000s", paragraph), size, width) {
			if line != "" && measureText(line+" "+word, size) > width {
				lines, line = append(lines, line), ""
			}
			if len(lines) >= maxLines {
				lines[maxLines-1] += " …"
				return lines[:maxLines]
			}
			line = strings.TrimSpace(line + " " + word)
		}
		lines = append(lines, line)
	}
	return lines
}

// splitWords returns the words of paragraph. It divides one that is wider than width, as a sentence in Chinese or Japanese may be.
func splitWords(paragraph string, size, width vg.Length) (words []string) {
	for word := range strings.FieldsSeq(paragraph) {
		start, partWidth := 0, vg.Length(0)
		for i, r := range word {
			runeWidth := measureText(string(r), size)
			if partWidth += runeWidth; partWidth > width && i > start {
				words, start, partWidth = append(words, word[start:i]), i, runeWidth
			}
		}
		words = append(words, word[start:])
	}
	return words
}

// formatClassName prefixes an integer name with "class ".
func formatClassName(name string) string { return prefixInteger("class", name) }

// prefixInteger returns name, after prefix if it is an integer.
func prefixInteger(prefix, name string) string {
	if _, err := strconv.Atoi(name); err == nil {
		return prefix + " " + name
	}
	return name
}

func measureWidestName(labels []string) (width vg.Length) {
	for _, t := range generateCategoryTicks(labels, 100) {
		width = max(width, measureText(t.Label, tickFontSize))
	}
	return width
}
