package viz

import (
	"encoding/gob"
	"fmt"
	"image"
	"slices"

	"github.com/qnnlab/qnnlab/qnn/internal/names"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/viz/internal/raster"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg/draw"
)

// A regionLayer holds points, and draws the decision regions of scene.Model under them.
type regionLayer struct {
	Points     *scatterLayer
	Schema     qnn.Schema    // the column names of the rows that the model is given
	LabelNames []string      // for each label of the model
	Styles     []seriesStyle // for each label of the model
}

func init() { gob.Register(&regionLayer{}) }

func (*regionLayer) getZOrder() zOrder { return zData }

func (r *regionLayer) listCoordinates(xAxis *axis) (xs, ys [][]float64) {
	return r.Points.listCoordinates(xAxis)
}

func (r *regionLayer) findNextStyle() seriesStyle { return r.Points.findNextStyle() }

func (r *regionLayer) computeLayoutHints(s *scene) layoutHints { return r.Points.computeLayoutHints(s) }

func (r *regionLayer) getPoints() *scatterLayer { return r.Points }

func (r *regionLayer) replacePoints(points *scatterLayer) layer {
	updated := *r
	updated.Points = points
	return &updated
}

// wrapInDataset names the columns of x, so that the model can match them to its own.
func (r *regionLayer) wrapInDataset(x *mat.Dense) *qnn.Dataset {
	return &qnn.Dataset{X: x, Features: r.Schema.Features, Categories: r.Schema.Categories}
}

func (r *regionLayer) predictLabels(model qnn.Predictor, x *mat.Dense) ([]int, error) {
	labels, err := model.Predict(r.wrapInDataset(x))
	if err != nil {
		return nil, err
	}
	if rowCount, _ := x.Dims(); len(labels) != rowCount {
		return nil, fmt.Errorf("%w: Predict returned %s for %s", qnn.ErrShape, names.FormatCount(len(labels), "label"), names.FormatCount(rowCount, "row"))
	}
	for _, label := range labels {
		if label < 0 || label >= len(r.LabelNames) {
			return nil, fmt.Errorf("label %d from Predict out of range [0, %d), the columns of Probabilities", label, len(r.LabelNames))
		}
	}
	return labels, nil
}

// listLegendEntries adds each region's tint to the entry of the points with its style,
// or else gives the region its own entry.
func (r *regionLayer) listLegendEntries() []legendEntry {
	entries := r.Points.listLegendEntries()
	classCount := seriesStyle(len(entries))
	for k, style := range r.Styles {
		if style >= classCount {
			entries = append(entries, legendEntry{name: formatClassName(r.LabelNames[k]), style: style, hasTint: true})
		} else if style >= 0 {
			entries[style].hasTint = true
		}
	}
	return entries
}

// drawLayer draws the regions and the points. The borders are drawn under at most 500
// points, and over more, which would occlude them.
func (r *regionLayer) drawLayer(c draw.Canvas, p *plot.Plot, s *scene) (err error) {
	var m *labelMap
	raster.PaintArea(c, func(pixels *image.RGBA) {
		xs, ys := computePixelCoordinates(&p.X, pixels.Rect.Dx()), computePixelCoordinates(&p.Y, pixels.Rect.Dy())
		slices.Reverse(ys)
		dataProjection := &r.Points.Projection
		featureCount := len(dataProjection.Center)
		const minBatchRows = 128 // each call matches the names and fills a tile, whatever its rows
		batch := make([]float64, max(1<<17/featureCount, minBatchRows)*featureCount)
		m, err = buildLabelMap(len(xs), len(ys), len(batch)/featureCount, func(points []image.Point) ([]int, error) {
			x := mat.NewDense(len(points), featureCount, batch[:len(points)*featureCount])
			for i, pixel := range points {
				dataProjection.reconstructRow(x.RawRowView(i), xs[min(pixel.X, len(xs)-1)], ys[min(pixel.Y, len(ys)-1)])
			}
			return r.predictLabels(s.Model, x)
		})
		if err == nil {
			m.fillRegions(pixels, r.Styles)
		}
	})
	if m == nil {
		return err
	}
	if len(r.Points.X) <= 500 {
		raster.PaintArea(c, func(pixels *image.RGBA) { m.drawBorders(pixels, 45) })
		r.Points.drawPoints(c, p)
	} else {
		r.Points.drawPoints(c, p)
		raster.PaintArea(c, func(pixels *image.RGBA) { m.drawBorders(pixels, 63) })
	}
	return nil
}
