package viz

import (
	"encoding/gob"
	"slices"
	"strings"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/order"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// PlotBoxes draws a box plot of each named column, or of the first 12 numeric ones, with one box
// for each class. A box spans the quartiles, and its whiskers reach the furthest values within
// 1.5 times its length of it. Values beyond those are drawn as points. Missing cells are skipped.
func PlotBoxes(d *qnn.Dataset, columns ...string) Figure {
	selected, notes, err := selectNumericColumns(d, columns, maxDefaultPanels)
	return buildPanels("box plot", d, selected, notes, err, func(s scene, c qnn.ColumnValues) Figure {
		s.X, s.Layers = axis{Label: formatAxisLabel(c.Column)}, newLayerStack(gridLineLayer{})
		s.noteSkippedCells(c.Numbers)
		return newDatasetFigure(s, d, boxLayer{Values: c.Numbers})
	})
}

// A box summarizes the values of one group.
type box struct {
	Style     seriesStyle
	Quartiles []float64 // nil if the group has no value
	Whiskers  []float64
	Outliers  []float64
}

// computeBox reorders values.
func computeBox(values []float64, style seriesStyle) box {
	if len(values) == 0 {
		return box{}
	}
	q := order.ComputeQuantiles(values, 0.25, 0.5, 0.75)
	b, reach := box{Style: style, Quartiles: q, Whiskers: []float64{q[0], q[2]}}, 1.5*(q[2]-q[0])
	for _, v := range values {
		if v < q[0]-reach || v > q[2]+reach {
			b.Outliers = append(b.Outliers, v)
		} else if v < b.Whiskers[0] {
			b.Whiskers[0] = v
		} else if v > b.Whiskers[1] {
			b.Whiskers[1] = v
		}
	}
	slices.Sort(b.Outliers)
	return b
}

// A boxLayer holds a box for each category of the Y axis, and the values that they summarize.
type boxLayer struct {
	Values []float64
	Boxes  []box
}

func init() { gob.Register(boxLayer{}) }

func (boxLayer) getZOrder() zOrder { return zData }

func (l boxLayer) applyColoring(s *scene, c coloring) error {
	if err := s.checkRowCount(len(l.Values)); err != nil {
		return err
	}
	groups, categories := make([][]float64, c.countGroups()), []string{}
	for i, v := range l.Values {
		if k := c.getGroup(i); isPlottable(v) {
			groups[k] = append(groups[k], v)
		}
	}
	l.Boxes = nil
	for k, values := range groups {
		if name := "all rows"; c.Groups == nil || c.Names[k] != "" {
			if c.Groups != nil {
				name = strings.TrimPrefix(c.Names[k], c.Title+" ") // the axis has the title
			}
			l.Boxes, categories = append(l.Boxes, computeBox(values, seriesStyle(k))), append(categories, name)
		}
	}
	s.Y = newRowAxis(categories)
	s.Y.Label = truncateName(c.Title)
	s.setLayer(l)
	return nil
}

func (l boxLayer) findNextStyle() seriesStyle { return l.Boxes[len(l.Boxes)-1].Style + 1 }

func (l boxLayer) listCoordinates(*axis) (xs, ys [][]float64) {
	for _, b := range l.Boxes {
		xs = append(xs, b.Whiskers, b.Quartiles, b.Outliers)
	}
	return xs, nil
}

func (l boxLayer) computeLayoutHints(s *scene) layoutHints { return computeRowLayout(s, 44) }

func (l boxLayer) getXValues() []float64 { return l.Values }

func (l boxLayer) drawLayer(c draw.Canvas, p *plot.Plot, _ *scene) error {
	halfHeight := min(0.32*c.Size().Y/vg.Length(len(l.Boxes)), 30*px)
	for k, b := range l.Boxes {
		if b.Quartiles == nil {
			continue
		}
		locate := func(v float64, offset vg.Length) vg.Point {
			point, ok := transformPoint(&c, p, v, float64(k))
			if !ok { // left of a logarithmic axis
				point, _ = transformPoint(&c, p, p.X.Min/2, float64(k))
			}
			return newPoint(point.X, point.Y+offset*halfHeight)
		}
		low, high := locate(b.Quartiles[0], -1), locate(b.Quartiles[2], 1)
		rectangle := buildRectangle(low.X, low.Y, high.X, high.Y)
		c.FillPolygon(b.Style.getTint(), c.ClipPolygonXY(rectangle))
		lines := [][]vg.Point{append(rectangle, rectangle[:2]...)}
		for side, end := range b.Whiskers {
			lines = append(lines, []vg.Point{locate(b.Quartiles[2*side], 0), locate(end, 0)}, []vg.Point{locate(end, -0.4), locate(end, 0.4)})
		}
		c.StrokeLines(newLineStyle(b.Style.getColor(), 1.5), c.ClipLinesXY(lines...)...)
		c.StrokeLines(newLineStyle(textColor, 2), c.ClipLinesXY([]vg.Point{locate(b.Quartiles[1], -1), locate(b.Quartiles[1], 1)})...)
		previous := c.Min.X - 2*px
		for _, v := range b.Outliers {
			if point := locate(v, 0); point.X-previous >= px && c.Contains(point) { // closer points would coincide
				b.Style.drawMarker(c, point, 2.4*px)
				previous = point.X
			}
		}
	}
	return nil
}
