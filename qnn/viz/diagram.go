package viz

import (
	"encoding/gob"
	"image/color"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A diagramLayer holds shapes and text in a viewport of Width by Height CSS pixels,
// with the origin at the top left. It is scaled down to fit a smaller canvas.
type diagramLayer struct {
	Width, Height vg.Length
	Stretch       bool // the viewport fills the canvas, without keeping its aspect ratio
	Polygons      []diagramPolygon
	Edges         []diagramEdge
	Nodes         []diagramNode
	Labels        []diagramLabel
}

type diagramPolygon struct {
	Vertices []vg.Point
	Color    color.RGBA
}

// A diagramEdge is a line segment. If Arrow is set, it has an arrowhead whose tip is
// at distance Gap from To.
type diagramEdge struct {
	From, To   vg.Point
	Color      color.RGBA
	Width, Gap vg.Length
	Arrow      bool
}

// A diagramNode is a circle, or a rectangle of height 2×Radius if Width > 0, labeled
// with Formula.
type diagramNode struct {
	Center        vg.Point
	Radius, Width vg.Length
	Color         color.RGBA
	Formula       string
}

type diagramLabel struct {
	Text      string
	Position  vg.Point
	Align     text.XAlignment
	FontSize  vg.Length
	Color     color.RGBA
	IsFormula bool
	Rotation  float64
}

func (d *diagramLayer) addText(s string, position vg.Point, align text.XAlignment, size vg.Length, c color.RGBA) {
	d.Labels = append(d.Labels, diagramLabel{Text: s, Position: position, Align: align, FontSize: size, Color: c})
}

func (d *diagramLayer) addFormula(s string, position vg.Point, align text.XAlignment) {
	d.Labels = append(d.Labels, diagramLabel{Text: s, Position: position, Align: align, FontSize: labelFontSize, IsFormula: true})
}

// addArrow connects two nodes: circles at their centers, and rectangles at their
// sides.
func (d *diagramLayer) addArrow(from, to diagramNode) {
	edge := diagramEdge{From: from.Center.Add(newPoint(from.Width/2, 0)), To: to.Center.Sub(newPoint(to.Width/2, 0)), Color: frameColor, Width: 1, Arrow: true}
	if to.Width == 0 {
		edge.Gap = to.Radius
	}
	d.Edges = append(d.Edges, edge)
}

// buildScene returns a scene with hidden axes and d as its only layer.
func (d *diagramLayer) buildScene(kind, title string) scene {
	return scene{Kind: kind, Title: title, Layers: newLayerStack(d), X: axis{Hidden: true}, Y: axis{Hidden: true}}
}

func init() { gob.Register(&diagramLayer{}) }

func (*diagramLayer) getZOrder() zOrder { return zData }

func (d *diagramLayer) computeLayoutHints(*scene) layoutHints {
	return layoutHints{width: d.Width*px + 2*margin, height: d.Height*px + 2*margin, needsFullRow: d.Width > 560}
}

func (d *diagramLayer) drawLayer(c draw.Canvas, _ *plot.Plot, _ *scene) error {
	transform := func(p vg.Point) vg.Point {
		return newPoint(c.X(float64(p.X/d.Width)), c.Y(float64(1-p.Y/d.Height)))
	}
	zoom := min(c.Size().X/(d.Width*px), c.Size().Y/(d.Height*px), 1)
	if padding := c.Size().Sub(newPoint(d.Width, d.Height).Scale(zoom * px)).Scale(0.5); !d.Stretch {
		c = draw.Crop(c, padding.X, -padding.X, padding.Y, -padding.Y)
	}
	for _, p := range d.Polygons {
		vertices := make([]vg.Point, len(p.Vertices))
		for i, vertex := range p.Vertices {
			vertices[i] = transform(vertex)
		}
		c.FillPolygon(p.Color, vertices)
	}
	for _, edge := range d.Edges {
		from, to := transform(edge.From), transform(edge.To)
		if edge.Arrow {
			to = drawArrowhead(c, from, to, edge.Gap*zoom*px, edge.Color)
		}
		c.StrokeLines(newLineStyle(edge.Color, edge.Width), []vg.Point{from, to})
	}
	for _, n := range d.Nodes {
		position, r, halfWidth := transform(n.Center), n.Radius*zoom*px, n.Width/2*zoom*px
		outline := buildPolygon(position, 40, float64(r), 0)
		if halfWidth > 0 {
			outline = buildRectangle(position.X-halfWidth, position.Y-r, position.X+halfWidth, position.Y+r)
		}
		c.FillPolygon(interpolateColor(white, n.Color, 0.22), outline)
		strokePolygon(c, newLineStyle(n.Color, 1), outline)
		drawFormula(c, n.Formula, position, labelFontSize*zoom, text.XCenter)
	}
	for _, label := range d.Labels {
		if size := label.FontSize * max(zoom, 0.8); label.IsFormula {
			drawFormula(c, label.Text, transform(label.Position), size, label.Align)
		} else if label.Rotation != 0 {
			drawRotatedText(c, label.Text, transform(label.Position), size, label.Rotation)
		} else {
			drawText(c, label.Text, transform(label.Position), size, label.Align, label.Color)
		}
	}
	return nil
}

// drawArrowhead draws an arrowhead with its tip at distance gap from to, and returns
// the midpoint of its base.
func drawArrowhead(c draw.Canvas, from, to vg.Point, gap vg.Length, color color.Color) vg.Point {
	direction := to.Sub(from).Scale(1 / computeDistance(from, to))
	normal := newPoint(-direction.Y, direction.X).Scale(3 * px)
	tip := to.Sub(direction.Scale(gap))
	base := tip.Sub(direction.Scale(7 * px))
	c.FillPolygon(color, []vg.Point{tip, base.Add(normal), base.Sub(normal)})
	return base
}

// drawFormula draws one line of text in which braces enclose subscripts, as in "w{r}".
func drawFormula(c draw.Canvas, formula string, position vg.Point, size vg.Length, align text.XAlignment) {
	parts := strings.Split(strings.ReplaceAll(formula, "}", "{"), "{")
	sizes, baselineOffsets := [2]vg.Length{size, 0.75 * size}, [2]vg.Length{0, 0.3 * size}
	for i, part := range parts {
		position.X += vg.Length(align) * measureText(part, sizes[i%2])
	}
	for i, part := range parts {
		// SVG trims leading and trailing spaces, but not no-break spaces.
		drawText(c, strings.ReplaceAll(part, " ", "\u00a0"), newPoint(position.X, position.Y-baselineOffsets[i%2]), sizes[i%2], text.XLeft, textColor)
		position.X += measureText(part, sizes[i%2])
	}
}

// addEllipsis adds three dots, at center and center ± step.
func (d *diagramLayer) addEllipsis(center, step vg.Point) {
	for i := -1; i <= 1; i++ {
		d.Nodes = append(d.Nodes, diagramNode{Center: center.Add(step.Scale(vg.Length(i))), Radius: 0.8, Color: textColor})
	}
}

// ellipsisIndex replaces the omitted indexes in the result of selectShownIndexes.
const ellipsisIndex = -1

// selectShownIndexes returns 0 to count-1 or, if count > maxCount, maxCount elements:
// the first and last indexes, with ellipsisIndex between them.
func selectShownIndexes(count, maxCount int) []int {
	shown := make([]int, min(count, maxCount))
	for i := range shown {
		if shown[i] = i; count > maxCount && i >= maxCount/2 {
			shown[i] = count - maxCount + i
		}
	}
	if count > maxCount {
		shown[maxCount/2] = ellipsisIndex
	}
	return shown
}
