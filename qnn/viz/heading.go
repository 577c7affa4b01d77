package viz

import (
	"slices"
	"strings"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A heading is the title and the notes of a scene, wrapped into lines.
type heading struct {
	titleLines, noteLines []string
	titleFontSize         vg.Length
	bottomGap             vg.Length
}

const noteLineHeight = 14 * px

func (s *scene) layOutHeading(width vg.Length) heading {
	size, gap := titleFontSize, vg.Length(0)
	if s.Panels != nil && (s.Title != "" || len(s.Notes) > 0) {
		size, gap = size+2*px, margin
	}
	width -= 2 * margin
	// Break lines between notes where possible.
	notes := ""
	for _, note := range s.Notes {
		if lastLine := notes[strings.LastIndexByte(notes, '\n')+1:]; lastLine != "" && measureText(lastLine+" "+note, noteFontSize) > min(width, 440*px) {
			notes += "\n"
		}
		notes += " " + note
	}
	return heading{wrapText(s.Title, size, width), wrapText(notes, noteFontSize, width), size, gap}
}

func (h heading) getTitleLineHeight() vg.Length { return 2*h.titleFontSize - 10*px }

func (h heading) computeHeight() vg.Length {
	return vg.Length(len(h.titleLines))*h.getTitleLineHeight() + vg.Length(len(h.noteLines))*noteLineHeight + h.bottomGap
}

// drawHeading draws the heading at the top of c. Each line is centered on x, or shifted to
// stay within c.
func (h heading) drawHeading(c draw.Canvas, x vg.Length) {
	y := c.Max.Y - margin/2
	for i, line := range slices.Concat(h.titleLines, h.noteLines) {
		size, lineHeight, color := h.titleFontSize, h.getTitleLineHeight(), textColor
		if i >= len(h.titleLines) {
			size, lineHeight, color = noteFontSize, noteLineHeight, mutedTextColor
		}
		halfWidth := measureText(line, size)/2 + margin
		drawText(c, line, vg.Point{X: max(min(x, c.Max.X-halfWidth), c.Min.X+halfWidth), Y: y - lineHeight/2}, size, text.XCenter, color)
		y -= lineHeight
	}
}
