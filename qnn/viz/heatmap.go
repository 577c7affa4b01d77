package viz

import (
	"encoding/gob"
	"errors"
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/arg"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
	"github.com/qnnlab/qnnlab/qnn/viz/internal/raster"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// HeatMap draws m as colored cells, with its first row at the top. Cells are annotated
// with their values if the text fits, and non-finite cells are white. If the values
// have both signs, the color scale is diverging: red for negative and blue for
// positive. If rowNames or columnNames is nil, that axis shows indexes from 0.
func HeatMap(m mat.Matrix, rowNames, columnNames []string) Figure {
	const kind = "heat map"
	if arg.IsNil(m) {
		return newFailedFigure(kind, errors.New("the matrix is nil"))
	}
	rowCount, columnCount := m.Dims()
	if rowCount == 0 || columnCount == 0 {
		return newFailedFigure(kind, errors.New("the matrix is empty"))
	} else if rowNames != nil && len(rowNames) != rowCount || columnNames != nil && len(columnNames) != columnCount {
		return newFailedFigure(kind, fmt.Errorf("%w: the matrix is %d by %d, but there are %d row names and %d column names",
			qnn.ErrShape, rowCount, columnCount, len(rowNames), len(columnNames)))
	}
	h := &heatMapLayer{Values: mat.DenseCopyOf(m).RawMatrix().Data, RowCount: rowCount, ColumnCount: columnCount, Min: math.Inf(1), Max: math.Inf(-1), Format: "%.3g"}
	for _, v := range h.Values {
		if isPlottable(v) {
			h.Min, h.Max = min(h.Min, v), max(h.Max, v)
		}
	}
	if !slices.ContainsFunc(h.Values, func(v float64) bool { return isPlottable(v) && (v != math.Trunc(v) || math.Abs(v) > 1e7) }) {
		h.Format = "%.0f"
	}
	if h.Min < 0 && h.Max > 0 {
		h.Max = max(h.Max, -h.Min)
		h.Min, h.Diverging = -h.Max, true
	}
	s := scene{Kind: kind, X: newCellAxis("column", columnNames, columnCount), Y: newCellAxis("row", rowNames, rowCount), Layers: newLayerStack(h)}
	s.Y.Inverted = true
	return Figure{s}
}

func newCellAxis(defaultLabel string, categories []string, cellCount int) axis {
	if categories != nil {
		return newCategoryAxis(categories)
	}
	return axis{Label: defaultLabel, Min: -0.5, Max: float64(cellCount) - 0.5, Fixed: true, LinearOnly: true, IntegerTicks: true}
}

type heatMapLayer struct {
	Values                []float64 // row-major
	Annotations           []float64 // shown in place of Values, if not nil
	RowCount, ColumnCount int
	Min, Max              float64
	Diverging             bool
	Format, Label         string
	Highlighted           []int // the indexes in Values of the cells that are outlined
	OmitZeros             bool  // cells with the value 0 are not annotated
}

func init() { gob.Register(&heatMapLayer{}) }

func (*heatMapLayer) getZOrder() zOrder { return zData }

func (h *heatMapLayer) computeLayoutHints(s *scene) layoutHints {
	computeSide := func(cellCount int, maxLength vg.Length) vg.Length {
		return min(max(vg.Length(cellCount)*48, 240), max(vg.Length(cellCount)*22, 380), maxLength) * px
	}
	width, height := computeSide(h.ColumnCount, 600), min(computeSide(h.RowCount, 560), vg.Length(h.RowCount+1)*64*px)
	if s.X.needsRotatedLabels(width) {
		height += 0.7 * measureWidestName(s.X.Categories)
	}
	return layoutHints{
		width:  width + max(measureWidestName(s.Y.Categories), 20*px) + h.buildSidebar().width + 48*px,
		height: height + 56*px,
	}
}

// evaluateColorRamp returns the color at t in [0, 1] of a sequential color map that
// goes from light, through c at t = 0.6, to dark.
func evaluateColorRamp(c color.RGBA, t float64) color.RGBA {
	if t < 0.6 {
		return interpolateColor(newRGB(0xf1f4f8), c, t/0.6)
	}
	return interpolateColor(c, newRGB(0x061a40), 0.85*(t-0.6)/0.4)
}

// computeColorScale returns the value range of the color map.
func (h *heatMapLayer) computeColorScale() axis {
	a := axis{IntegerTicks: h.Format == "%.0f"}
	if h.Min < h.Max {
		a.setRange(h.Min, h.Max)
	}
	a.fitRange([]float64{h.Min})
	return a
}

// colorLevelCount is the number of quantization steps of the color map.
const colorLevelCount = 64

func (h *heatMapLayer) mapColor(scale *axis, v float64) color.RGBA {
	t := math.Round(colorLevelCount*(v-scale.Min)/(scale.Max-scale.Min)) / colorLevelCount
	switch {
	case !isPlottable(v):
		return white
	case !h.Diverging:
		return evaluateColorRamp(positiveColor, t)
	case v < 0:
		return evaluateColorRamp(negativeColor, 0.6*(1-2*t))
	}
	return evaluateColorRamp(positiveColor, 0.75*(2*t-1))
}

func (h *heatMapLayer) drawLayer(c draw.Canvas, p *plot.Plot, _ *scene) error {
	scale := h.computeColorScale()
	if len(h.Values) > maxVectorShapes {
		h.rasterizeCells(c, p, &scale)
		return nil
	}
	buildCell := func(i int) []vg.Point {
		x, y := float64(i%h.ColumnCount), float64(i/h.ColumnCount)
		from, _ := transformPoint(&c, p, x-0.5, y-0.5)
		to, _ := transformPoint(&c, p, x+0.5, y+0.5)
		return buildRectangle(from.X, from.Y, to.X, to.Y)
	}
	labels, fontSize := make([]string, len(h.Values)), min(tickFontSize, 0.75*computeDistance(buildCell(0)[1], buildCell(0)[2]))
	for i, v := range h.Values {
		c.FillPolygon(h.mapColor(&scale, v), c.ClipPolygonXY(buildCell(i)))
		if h.Annotations != nil {
			v = h.Annotations[i]
		}
		if isPlottable(v) && (v != 0 || !h.OmitZeros) && fontSize >= 8*px {
			if labels[i] = fmt.Sprintf(h.Format, v); names.ParseNumeral(labels[i]) == 0 {
				labels[i] = fmt.Sprintf(h.Format, 0.0) // not -0.00
			}
			labels[i] = typesetNumber(labels[i])
			fontSize = min(fontSize, tickFontSize*(computeDistance(buildCell(i)[0], buildCell(i)[1])-4*px)/measureText(labels[i], tickFontSize))
		}
	}
	for i, label := range labels {
		if center := interpolatePoint(buildCell(i)[0], buildCell(i)[2], 0.5); label != "" && fontSize >= 8*px && c.Contains(center) {
			foreground, background := textColor, h.mapColor(&scale, h.Values[i])
			if color.GrayModel.Convert(background).(color.Gray).Y < 135 {
				foreground = white
			}
			drawText(c, label, center, fontSize, text.XCenter, foreground)
		}
	}
	for _, i := range h.Highlighted {
		vertices := buildCell(i)
		c.StrokeLines(newLineStyle(palette[1], 3), c.ClipLinesXY(append(vertices, vertices[:2]...))...)
	}
	return nil
}

// rasterizeCells draws the cells as one image.
func (h *heatMapLayer) rasterizeCells(c draw.Canvas, p *plot.Plot, scale *axis) {
	raster.PaintArea(c, func(pixels *image.RGBA) {
		xs, ys := computePixelCoordinates(&p.X, pixels.Rect.Dx()), computePixelCoordinates(&p.Y, pixels.Rect.Dy())
		for y := range ys {
			for x := range xs {
				row, column := ys[y&^1], xs[x&^1] // blocks of 2×2 pixels compress better
				if i, j := int(math.Round(row)), int(math.Round(column)); i >= 0 && i < h.RowCount && j >= 0 && j < h.ColumnCount {
					pixels.SetRGBA(x, len(ys)-1-y, h.mapColor(scale, h.Values[i*h.ColumnCount+j]))
				}
			}
		}
	})
}

func (h *heatMapLayer) buildSidebar() sidebar {
	const gap, thickness = 14 * px, 12 * px
	scale := h.computeColorScale()
	ticks := generateLinearTicks(scale.Min, scale.Max, 6, scale.IntegerTicks)
	var width vg.Length
	for _, t := range ticks {
		width = max(width, measureText(t.Label, tickFontSize))
	}
	if width += gap + thickness + 7*px; h.Label != "" {
		width += 20 * px
	}
	return sidebar{width, func(c draw.Canvas) {
		left, right := c.Min.X+gap, c.Min.X+gap+thickness
		for i := range colorLevelCount {
			t := float64(i) / colorLevelCount
			c.FillPolygon(h.mapColor(&scale, scale.Min+(t+0.5/colorLevelCount)*(scale.Max-scale.Min)), buildRectangle(left, c.Y(t), right, c.Max.Y))
		}
		strokePolygon(c, newLineStyle(frameColor, 1), buildRectangle(left, c.Min.Y, right, c.Max.Y))
		for _, t := range ticks {
			y := c.Y((t.Value - scale.Min) / (scale.Max - scale.Min))
			c.StrokeLine2(newLineStyle(frameColor, 1), right, y, right+4*px, y)
			drawText(c, t.Label, newPoint(right+7*px, y), tickFontSize, text.XLeft, textColor)
		}
		drawRotatedText(c, h.Label, newPoint(c.Max.X-6*px, c.Center().Y), labelFontSize, math.Pi/2)
	}}
}
