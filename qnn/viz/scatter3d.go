package viz

import (
	"encoding/gob"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/qnn/internal/names"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/finite"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Scatter3D draws a 3-D scatter plot of the rows of d. The axes are the three given
// features or, with none, the features of d if it has three, and otherwise its first
// three principal components.
func Scatter3D(d *qnn.Dataset, features ...string) Figure {
	const kind = "3-D scatter plot"
	data, err := projectDataset(d, 3, features)
	if err != nil {
		return newFailedFigure(kind, err)
	} else if len(data.axisLabels) < 3 {
		return newFailedFigure(kind, fmt.Errorf("%w: the data has only %s, expected at least 3; use Scatter",
			qnn.ErrShape, names.FormatCount(len(data.axisLabels), "feature")))
	}
	s, points := data.buildScatter(kind, d)
	s.Z.Label, s.Rows = data.axisLabels[2], d
	s.Layers = newLayerStack(scatter3DLayer{points, data.coordinates[2], camera{30, 22}})
	return Figure{s}
}

// View sets the camera of a [Scatter3D]: the azimuth about the vertical axis, and the
// elevation, from 0 to 80. Both are in degrees; the defaults are 30 and 22.
func (f Figure) View(azimuth, elevation float64) Figure {
	return f.updateScenes(func(s *scene) {
		if l, ok := findLayer[scatter3DLayer](s); !ok {
			s.recordError(errors.New("only a Scatter3D has a View"))
		} else if !isPlottable(azimuth) || !finite.Is(elevation) || elevation < 0 || elevation > 80 {
			s.recordError(fmt.Errorf("invalid View(%g, %g); expected a finite azimuth and an elevation from 0 to 80 degrees", azimuth, elevation))
		} else {
			l.Camera = camera{azimuth, elevation}
			s.setLayer(l)
		}
	})
}

// A scatter3DLayer holds points in three dimensions, which are drawn with their
// axes in orthographic projection.
type scatter3DLayer struct {
	Points *scatterLayer
	Z      []float64
	Camera camera
}

func init() { gob.Register(scatter3DLayer{}) }

func (scatter3DLayer) getZOrder() zOrder { return zData }

func (l scatter3DLayer) listLegendEntries() []legendEntry { return l.Points.listLegendEntries() }

func (l scatter3DLayer) applyColoring(s *scene, c coloring) error {
	l.Points = l.Points.recolorPoints(c)
	s.setLayer(l)
	return s.checkRowCount(len(l.Z))
}

func (scatter3DLayer) computeLayoutHints(*scene) layoutHints {
	return layoutHints{width: viewportWidth * px, height: viewportHeight * px, isSquare: true}
}

func (scatter3DLayer) getPlotAxes() (x, y axis) {
	return axis{Max: viewportWidth, Fixed: true, Hidden: true}, axis{Max: viewportHeight, Fixed: true, Hidden: true}
}

// A camera is a viewing direction, in degrees.
type camera struct{ Azimuth, Elevation float64 }

// A vector3 is a point or a direction in the space where each axis spans [-1, 1].
type vector3 [3]float64

func (v vector3) replaceComponent(index int, value float64) vector3 {
	v[index] = value
	return v
}

func (v vector3) negateComponent(index int) vector3 { return v.replaceComponent(index, -v[index]) }

// A cameraBasis is the orthonormal basis of the view.
type cameraBasis struct{ right, up, toViewer vector3 }

func (c camera) computeBasis() cameraBasis {
	sinA, cosA := math.Sincos(c.Azimuth * math.Pi / 180)
	sinE, cosE := math.Sincos(c.Elevation * math.Pi / 180)
	return cameraBasis{vector3{cosA, sinA, 0}, vector3{-sinA * sinE, cosA * sinE, cosE}, vector3{sinA * cosE, -cosA * cosE, sinE}}
}

func (v vector3) computeDot(w vector3) float64 { return v[0]*w[0] + v[1]*w[1] + v[2]*w[2] }

// The viewport of a 3-D figure, in CSS pixels.
const viewportWidth, viewportHeight = 460, 420

// projectPoint returns the viewport coordinates of point, with the origin at the top
// left.
func (basis *cameraBasis) projectPoint(point vector3) vg.Point {
	computeL1Norm := func(v vector3) float64 { return math.Abs(v[0]) + math.Abs(v[1]) + math.Abs(v[2]) }
	return newPoint(vg.Length(252+188*point.computeDot(basis.right)/computeL1Norm(basis.right)), vg.Length(190-186*point.computeDot(basis.up)/computeL1Norm(basis.up)))
}

func (l scatter3DLayer) drawLayer(c draw.Canvas, p *plot.Plot, s *scene) error {
	axes, values := [3]axis{s.X, s.Y, s.Z}, [3][]float64{l.Points.X, l.Points.Y, l.Z}
	for a := range axes {
		axes[a].fitRange(values[a])
	}
	basis := l.Camera.computeBasis()

	// Painter's algorithm: a bucket sort by depth puts the nearest points last.
	var depthBuckets [256]scatterLayer
	for i := range l.Points.X {
		point := vector3{axes[0].normalizeToCube(values[0][i]), axes[1].normalizeToCube(values[1][i]), axes[2].normalizeToCube(values[2][i])}
		if max(math.Abs(point[0]), math.Abs(point[1]), math.Abs(point[2])) <= 1 {
			position, bucket := basis.projectPoint(point), &depthBuckets[int(128+72*point.computeDot(basis.toViewer))]
			bucket.X, bucket.Y = append(bucket.X, float64(position.X)), append(bucket.Y, viewportHeight-float64(position.Y))
			bucket.Labels = append(bucket.Labels, int(l.Points.getStyle(i)))
		}
	}
	points := &scatterLayer{LabelNames: l.Points.LabelNames, DepthSorted: true}
	for _, bucket := range &depthBuckets {
		points.X, points.Y, points.Labels = append(points.X, bucket.X...), append(points.Y, bucket.Y...), append(points.Labels, bucket.Labels...)
	}
	if err := basis.buildAxesDiagram(axes).drawLayer(c, p, s); err != nil {
		return err
	}
	return points.drawLayer(c, p, s)
}

// normalizeToCube maps [a.Min, a.Max] to [-1, 1].
func (a *axis) normalizeToCube(v float64) float64 {
	if a.Log {
		return 2*logScale{}.Normalize(a.Min, a.Max, v) - 1
	}
	return 2*(v-a.Min)/(a.Max-a.Min) - 1
}

// buildAxesDiagram returns the bottom face and the two back faces of the cube, with
// grid lines, ticks and axis labels.
func (basis *cameraBasis) buildAxesDiagram(axes [3]axis) *diagramLayer {
	diagram := &diagramLayer{Width: viewportWidth, Height: viewportHeight, Stretch: true}
	farCorner := vector3{-math.Copysign(1, basis.toViewer[0]), -math.Copysign(1, basis.toViewer[1]), -1}
	var frontEdges []diagramEdge
	addGridLine := func(from, to vector3) {
		diagram.Edges = append(diagram.Edges, diagramEdge{
			From: basis.projectPoint(from), To: basis.projectPoint(to), Width: 0.75, Color: interpolateColor(white, textColor, 0.16),
		})
	}
	// The ticks are on the two front edges of the bottom face, and on the left vertical edge.
	edges := [3]vector3{
		farCorner.negateComponent(1),
		farCorner.negateComponent(0),
		{-math.Copysign(1, basis.right[0]), -math.Copysign(1, basis.right[1]), 0},
	}
	for a, axis := range axes {
		b, c := (a+1)%3, (a+2)%3
		diagram.Polygons = append(diagram.Polygons, diagramPolygon{
			[]vg.Point{
				basis.projectPoint(farCorner), basis.projectPoint(farCorner.negateComponent(b)),
				basis.projectPoint(farCorner.negateComponent(b).negateComponent(c)), basis.projectPoint(farCorner.negateComponent(c)),
			},
			interpolateColor(white, textColor, 0.025+0.015*float64(a)),
		})
		projectAxisPoint := func(v float64) vg.Point { return basis.projectPoint(edges[a].replaceComponent(a, v)) }
		from, midpoint, to := projectAxisPoint(-1), projectAxisPoint(0), projectAxisPoint(1)
		length := computeDistance(from, to)
		normal := newPoint(to.Y-from.Y, from.X-to.X).Scale(1 / max(length, 1))
		if normal.Dot(midpoint.Sub(basis.projectPoint(vector3{}))) < 0 {
			normal = normal.Scale(-1)
		}
		var maxLabelWidth vg.Length
		measureLabel := func(label string) vg.Length { return measureText(label, noteFontSize) + 12*px }
		for _, t := range axis.generateTicks(axis.Min, axis.Max, length*px, measureLabel) {
			v := axis.normalizeToCube(t.Value)
			addGridLine(farCorner.replaceComponent(a, v), farCorner.replaceComponent(a, v).negateComponent(b))
			addGridLine(farCorner.replaceComponent(a, v), farCorner.replaceComponent(a, v).negateComponent(c))
			position := projectAxisPoint(v)
			labelPosition := position.Add(normal.Scale(10))
			overlapsLabel := func(l diagramLabel) bool { return computeDistance(l.Position, labelPosition) < 19 }
			if !slices.ContainsFunc(diagram.Labels, overlapsLabel) {
				frontEdges = append(frontEdges, diagramEdge{From: position, To: position.Add(normal.Scale(4)), Width: 1, Color: frameColor})
				diagram.addText(t.Label, labelPosition, text.XAlignment(normal.X-1)/2, noteFontSize, textColor)
				maxLabelWidth = max(maxLabelWidth, measureText(t.Label, noteFontSize)/px)
			}
		}
		frontEdges = append(frontEdges, diagramEdge{From: from, To: to, Width: 1, Color: frameColor})
		gap := 30 + max(maxLabelWidth-10, 0)*vg.Length(math.Abs(float64(normal.X)))
		diagram.Labels = append(diagram.Labels, diagramLabel{
			Text: axis.Label, Position: midpoint.Add(normal.Scale(gap + 4)), Align: text.XCenter, FontSize: labelFontSize, Color: textColor,
			Rotation: math.Atan(float64((from.Y - to.Y) / (to.X - from.X + 1e-9))),
		})
	}
	diagram.Edges = append(diagram.Edges, frontEdges...)
	return diagram
}
