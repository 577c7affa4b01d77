package viz

import (
	"encoding/gob"
	"errors"
	"fmt"

	"github.com/qnnlab/qnnlab/qnn"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Bars draws a grouped bar chart. Each of groups has one bar from each series, with an
// error bar if the series has bounds. Series.X and Series.Style are ignored.
func Bars(groups []string, series ...Series) Figure {
	const kind = "bars"
	if len(series) == 0 {
		return newFailedFigure(kind, errors.New("no series given"))
	}
	s := scene{Kind: kind, X: newCategoryAxis(groups), Y: axis{ZeroBased: true}}
	var bars barLayer
	for i, item := range series {
		if len(item.Y) != len(groups) {
			return newFailedFigure(kind, fmt.Errorf("%w: series %q has %d Y values for %d groups", qnn.ErrShape, item.Name, len(item.Y), len(groups)))
		}
		item.X = nil
		c, err := newCurve(item, seriesStyle(i))
		if err != nil {
			return newFailedFigure(kind, err)
		}
		bars.Series = append(bars.Series, c)
	}
	if len(series) == 1 {
		s.Y.Label, bars.Series[0].Name = series[0].Name, ""
	}
	s.Layers = newLayerStack(gridLineLayer{}, bars)
	return Figure{s}
}

// A barLayer holds grouped bars: group i has Y[i] of each series.
type barLayer struct{ Series []curve }

func init() { gob.Register(barLayer{}) }

func (barLayer) getZOrder() zOrder { return zData }

func (l barLayer) listCoordinates(xAxis *axis) (xs, ys [][]float64) {
	return curveLayer{l.Series}.listCoordinates(xAxis)
}

func (l barLayer) findNextStyle() seriesStyle { return seriesStyle(len(l.Series)) }

func (l barLayer) listLegendEntries() (entries []legendEntry) {
	for _, bars := range l.Series {
		entries = append(entries, legendEntry{name: bars.Name, style: bars.SeriesStyle, hasBar: true})
	}
	return entries
}

func (l barLayer) computeLayoutHints(s *scene) layoutHints {
	width := vg.Length(80 + len(s.X.Categories)*(20*len(l.Series)+16))
	return layoutHints{width: min(max(width, 400), 780) * px, height: 340 * px}
}

func (l barLayer) drawLayer(c draw.Canvas, p *plot.Plot, _ *scene) error {
	const groupWidth = 0.8
	width := groupWidth / float64(len(l.Series))
	for k, bars := range l.Series {
		bars.X = make([]float64, len(bars.Y))
		for i, y := range bars.Y {
			x := float64(i) - groupWidth/2 + (float64(k)+0.5)*width
			fillRectangle(c, p, bars.SeriesStyle.getColor(), x-0.46*width, max(0, p.Y.Min), x+0.46*width, y)
			bars.X[i] = x
		}
		bars.drawErrorBars(c, p, newLineStyle(textColor, 1))
	}
	if p.Y.Min < 0 {
		curve{X: []float64{p.X.Min, p.X.Max}, Y: []float64{0, 0}}.strokeLine(c, p, newLineStyle(frameColor, 1))
	}
	return nil
}
