package viz

import (
	"encoding/gob"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg/draw"
)

// A referenceLine is a dashed horizontal or vertical line across the data area.
type referenceLine struct {
	Name        string
	Value       float64
	Vertical    bool
	SeriesStyle seriesStyle
}

// HLine adds a dashed horizontal line at y, such as the Bayes accuracy. A non-empty
// name is shown in the legend.
func (f Figure) HLine(name string, y float64) Figure {
	return f.addReferenceLine(referenceLine{Name: name, Value: y})
}

// VLine adds a dashed vertical line at x. A non-empty name is shown in the legend.
func (f Figure) VLine(name string, x float64) Figure {
	return f.addReferenceLine(referenceLine{Name: name, Value: x, Vertical: true})
}

func (f Figure) addReferenceLine(r referenceLine) Figure {
	return f.addOverlay(func(s *scene) error {
		current, _ := findLayer[referenceLineLayer](s)
		r.SeriesStyle = neutralStyle
		if r.Name != "" && slices.ContainsFunc(current.Lines, func(r referenceLine) bool { return r.Name != "" }) {
			r.SeriesStyle = s.findNextStyle() + seriesStyle(len(current.Lines)) - 1
		}
		s.setLayer(referenceLineLayer{append(slices.Clip(current.Lines), r)})
		return nil
	})
}

// A referenceLineLayer holds all the reference lines of a scene.
type referenceLineLayer struct{ Lines []referenceLine }

func init() { gob.Register(referenceLineLayer{}) }

func (referenceLineLayer) getZOrder() zOrder { return zReferenceLines }

func (l referenceLineLayer) listCoordinates(*axis) (xs, ys [][]float64) {
	for _, r := range l.Lines {
		if r.Vertical {
			xs = append(xs, []float64{r.Value})
		} else {
			ys = append(ys, []float64{r.Value})
		}
	}
	return xs, ys
}

func (l referenceLineLayer) listLegendEntries() (entries []legendEntry) {
	for _, r := range l.Lines {
		entries = append(entries, legendEntry{name: r.Name, style: r.SeriesStyle, hasLine: true, isDashed: true})
	}
	return entries
}

func (l referenceLineLayer) drawLayer(c draw.Canvas, p *plot.Plot, _ *scene) error {
	for _, r := range l.Lines {
		line := curve{X: []float64{p.X.Min, p.X.Max}, Y: []float64{r.Value, r.Value}}
		if r.Vertical {
			line.X, line.Y = line.Y, []float64{p.Y.Min, p.Y.Max}
		}
		line.strokeLine(c, p, r.SeriesStyle.getLineStyle(true))
	}
	return nil
}
