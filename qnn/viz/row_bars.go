package viz

import (
	"encoding/gob"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg/draw"
)

// plotRowBars is [Bars] with horizontal bars, which leave room for long names.
func plotRowBars(kind string, groups []string, series ...Series) Figure {
	f := Bars(groups, series...)
	bars, ok := findLayer[barLayer](&f.Scene)
	if f.Scene.Kind = kind; !ok {
		return f
	}
	return Figure{scene{Kind: kind, X: axis{ZeroBased: true}, Y: newRowAxis(groups), Layers: newLayerStack(gridLineLayer{}, rowBarLayer{bars})}}
}

// A rowBarLayer holds grouped bars whose values are on the X axis.
type rowBarLayer struct{ Bars barLayer }

func init() { gob.Register(rowBarLayer{}) }

func (rowBarLayer) getZOrder() zOrder { return zData }

func (l rowBarLayer) listCoordinates(*axis) (xs, ys [][]float64) {
	for _, bars := range l.Bars.Series {
		xs = append(xs, bars.Y, bars.Low, bars.High)
	}
	return xs, nil
}

func (l rowBarLayer) findNextStyle() seriesStyle       { return l.Bars.findNextStyle() }
func (l rowBarLayer) listLegendEntries() []legendEntry { return l.Bars.listLegendEntries() }

func (l rowBarLayer) computeLayoutHints(s *scene) layoutHints {
	return computeRowLayout(s, 20+10*len(l.Bars.Series))
}

func (l rowBarLayer) drawLayer(c draw.Canvas, p *plot.Plot, _ *scene) error {
	const groupHeight = 0.72
	height := groupHeight / float64(len(l.Bars.Series))
	for k, bars := range l.Bars.Series {
		for i, x := range bars.Y {
			y := float64(i) - groupHeight/2 + (float64(k)+0.5)*height
			if fillRectangle(c, p, bars.SeriesStyle.getColor(), max(0, p.X.Min), y-height/2, x, y+height/2); bars.Low != nil {
				curve{X: []float64{bars.Low[i], bars.High[i]}, Y: []float64{y, y}}.strokeLine(c, p, newLineStyle(textColor, 1.5))
			}
		}
	}
	return nil
}
