package viz

import (
	"encoding/gob"
	"image"
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/viz/internal/raster"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Scatter draws a scatter plot of the rows of d, with a marker for each class.
//
// Data with more than two features is projected onto the two given features or, with
// none, onto the first two principal components of the standardized features. A note
// in the figure states the projection and the treatment of missing values.
func Scatter(d *qnn.Dataset, features ...string) Figure {
	const kind = "scatter plot"
	for _, c := range d.Columns() {
		if c.Kind == qnn.IdentifierColumn && c.HasNumbers && slices.Contains(features, c.Name) { // such as the key of a table of statistics
			d = d.AddColumn(c.Name, func(r qnn.Row) float64 { return r.GetNumber(c.Name) })
		}
	}
	data, err := projectDataset(d, 2, features)
	if err != nil {
		return newFailedFigure(kind, err)
	}
	s, points := data.buildScatter(kind, d)
	s.Layers, s.Rows = newLayerStack(points), d
	return Figure{s}
}

// buildScatter returns a scene with the axes of data and no layers, and the rows of d as points.
func (data *projectedData) buildScatter(kind string, d *qnn.Dataset) (scene, *scatterLayer) {
	points := &scatterLayer{X: data.coordinates[0], Projection: data.projection}
	if d.Y != nil {
		points.Labels, points.LabelNames = slices.Clone(d.Y), d.Schema().Classes
	}
	s := scene{Kind: kind, Title: d.Name, Notes: data.notes, X: axis{Label: data.axisLabels[0]}}
	if len(data.axisLabels) > 1 {
		points.Y, s.Y.Label = data.coordinates[1], data.axisLabels[1]
		return s, points
	}
	s.Y.Hidden = true
	s.addNote("One feature; the points are jittered vertically.")
	points.jitterVertically()
	return s, points
}

// jitterVertically sets l.Y to a band for each style.
func (l *scatterLayer) jitterVertically() {
	l.Y = make([]float64, len(l.X))
	for i := range l.X {
		_, jitter := math.Modf(float64(i) * math.Phi)
		l.Y[i] = float64(l.getStyle(i)) + 0.7*jitter
	}
}

// A scatterLayer holds points that are drawn as markers.
type scatterLayer struct {
	X, Y        []float64
	Labels      []int // the style of each point; nil if all have SeriesStyle
	LabelNames  []string
	SeriesStyle seriesStyle
	DepthSorted bool       // the points are drawn in order; otherwise the classes are interleaved
	Projection  projection // from the features of the dataset to X and Y
}

func init() { gob.Register(&scatterLayer{}) }

func (*scatterLayer) getZOrder() zOrder { return zData }

func (l *scatterLayer) listCoordinates(*axis) (xs, ys [][]float64) {
	return [][]float64{l.X}, [][]float64{l.Y}
}

func (l *scatterLayer) findNextStyle() seriesStyle { return seriesStyle(max(len(l.LabelNames), 1)) }

func (*scatterLayer) computeLayoutHints(*scene) layoutHints {
	return layoutHints{width: 440 * px, height: 420 * px, isSquare: true}
}

func (l *scatterLayer) getPoints() *scatterLayer { return l }

func (*scatterLayer) replacePoints(points *scatterLayer) layer { return points }

func (l *scatterLayer) applyColoring(s *scene, c coloring) error {
	if err := s.checkRowCount(len(l.X)); err != nil {
		return err
	}
	points := l.recolorPoints(c)
	if s.Y.Hidden {
		points.jitterVertically()
	}
	s.setLayer(points)
	return nil
}

func (l *scatterLayer) recolorPoints(c coloring) *scatterLayer {
	points := *l
	points.Labels, points.LabelNames = c.Groups, c.Names
	return &points
}

func (l *scatterLayer) getStyle(i int) seriesStyle {
	if l.Labels == nil {
		return l.SeriesStyle
	}
	return seriesStyle(l.Labels[i])
}

func (l *scatterLayer) listLegendEntries() (entries []legendEntry) {
	for k, name := range l.LabelNames {
		entries = append(entries, legendEntry{name: formatClassName(name), style: seriesStyle(k), hasMarker: true})
	}
	return entries
}

// maxSampledRows is the number of points above which a figure that must not be covered by them draws a sample.
const maxSampledRows = 5000

// sampleStratified returns the indexes of a systematic sample of about targetCount rows that keeps the class
// proportions, and always includes the first ten rows of each class. labels is nil if there is one class.
func sampleStratified(rowCount int, labels []int, classCount, targetCount int) (rows []int) {
	classCounts, fraction := make([]float64, max(classCount, 1)), float64(targetCount)/float64(rowCount)
	for i := range rowCount {
		count := &classCounts[0]
		if labels != nil {
			count = &classCounts[labels[i]]
		}
		if *count++; *count <= 10 || int(*count*fraction) > int((*count-1)*fraction) {
			rows = append(rows, i)
		}
	}
	return rows
}

// selectPoints returns a layer with the points of l that have the given indexes.
func (l *scatterLayer) selectPoints(indexes []int) *scatterLayer {
	selected := &scatterLayer{LabelNames: l.LabelNames, SeriesStyle: l.SeriesStyle, Projection: l.Projection}
	for _, i := range indexes {
		if selected.X, selected.Y = append(selected.X, l.X[i]), append(selected.Y, l.Y[i]); l.Labels != nil {
			selected.Labels = append(selected.Labels, l.Labels[i])
		}
	}
	return selected
}

// computeMarkerRadius returns a radius that decreases with the density of the points
// in area. It is larger if there are more classes than palette colors, so that the
// shapes stay distinguishable.
func (l *scatterLayer) computeMarkerRadius(area vg.Point) vg.Length {
	spacing := vg.Length(math.Sqrt(float64(area.X*area.Y) / float64(len(l.X))))
	if len(l.LabelNames) > len(palette) {
		spacing *= 1.5
	}
	maxRadius := 3.8 * px
	if len(l.X) > 1000 {
		maxRadius = minEdgedRadius - raster.Pixel/2
	}
	return min(max(1.05*px*vg.Length(math.Pow(float64(spacing/px), 0.4))-0.3*px, raster.Pixel), maxRadius)
}

// forEachVisiblePoint calls visit for each point that is within canvas.
func (l *scatterLayer) forEachVisiblePoint(canvas draw.Canvas, p *plot.Plot, visit func(style seriesStyle, position vg.Point)) {
	// Strided order prevents the last class of a sorted dataset from occluding the others.
	stride := 1
	if !l.DepthSorted {
		stride = len(l.X)/64 | 1
	}
	for offset := range stride {
		for i := offset; i < len(l.X); i += stride {
			if position, ok := transformPoint(&canvas, p, l.X[i], l.Y[i]); ok && canvas.Contains(position) {
				visit(l.getStyle(i), position)
			}
		}
	}
}

func (l *scatterLayer) drawLayer(c draw.Canvas, p *plot.Plot, _ *scene) error {
	l.drawPoints(c, p)
	return nil
}

// drawPoints draws markers as shapes if they are few, and otherwise as sprites.
func (l *scatterLayer) drawPoints(canvas draw.Canvas, p *plot.Plot) {
	radius := l.computeMarkerRadius(canvas.Size())
	if _, isRaster := raster.GetBackend(canvas).(*raster.Canvas); len(l.X) <= 50 || !isRaster && len(l.X) <= maxVectorShapes {
		l.forEachVisiblePoint(canvas, p, func(style seriesStyle, position vg.Point) { style.drawMarker(canvas, position, radius) })
		return
	}
	sprites := make([]*raster.Sprite, max(len(l.LabelNames), 1))
	raster.PaintArea(canvas, func(pixels *image.RGBA) {
		l.forEachVisiblePoint(canvas, p, func(style seriesStyle, position vg.Point) {
			spriteIndex := 0
			if l.Labels != nil {
				spriteIndex = int(style)
			}
			if sprites[spriteIndex] == nil {
				sprites[spriteIndex] = style.buildSprite(radius)
			}
			sprites[spriteIndex].BlitPixels(pixels, int((position.X-canvas.Min.X)/raster.Pixel), int((canvas.Max.Y-position.Y)/raster.Pixel))
		})
	})
}
