package viz

import (
	"encoding/gob"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/qnn/internal/names"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/arg"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg/draw"
)

// A Mixture is a Gaussian mixture, such as a *gmm.Model.
type Mixture interface{ Components() []qnn.Component }

// Ellipses draws a mixture on top of a [Scatter] or a [Boundary]: the mean of each
// component, and its covariance ellipses at one and two standard deviations, which in
// two dimensions enclose 39% and 86% of its probability mass. A second mixture, such
// as the ground truth, is dashed. A non-empty name is shown in the legend.
func (f Figure) Ellipses(name string, mixture Mixture) Figure {
	return f.addOverlay(func(s *scene) error {
		if arg.IsNil(mixture) {
			return errNilModel
		}
		provider, ok := findLayer[pointProvider](s)
		if !ok || len(provider.getPoints().Projection.Weights) != 2 {
			return errors.New("ellipses need a Scatter or a Boundary of two or more features")
		}
		points := provider.getPoints()
		dataProjection, components := points.Projection.matchFeatures(mixture), mixture.Components()
		if len(components) == 0 {
			return fmt.Errorf("%w: the mixture has no components", qnn.ErrNotFitted)
		}
		l, isSecondMixture := findLayer[ellipseLayer](s)
		for k, c := range components {
			e, err := newEllipse(c, dataProjection)
			if err != nil {
				return err
			}
			if e.SeriesStyle, e.Dashed = neutralStyle, isSecondMixture; k == 0 {
				e.Name = name
			}
			if points.Labels == nil && !isSecondMixture { // without classes, the components use the palette
				e.SeriesStyle = seriesStyle(k)
			}
			l.Ellipses = append(slices.Clip(l.Ellipses), e)
		}
		s.setLayer(l)
		if points.Labels == nil {
			mutedPoints := *points
			mutedPoints.SeriesStyle = mutedStyle
			s.setLayer(provider.replacePoints(&mutedPoints))
		}
		return nil
	})
}

// A pointProvider is a layer that shows the rows of a dataset in two dimensions.
type pointProvider interface {
	getPoints() *scatterLayer

	// replacePoints returns a copy of the layer that has the given points.
	replacePoints(points *scatterLayer) layer
}

// An ellipseLayer holds the components of all the mixtures of a scene.
type ellipseLayer struct{ Ellipses []ellipse }

func init() { gob.Register(ellipseLayer{}) }

func (ellipseLayer) getZOrder() zOrder { return zContours }

func (l ellipseLayer) listCoordinates(*axis) (xs, ys [][]float64) {
	for _, e := range l.Ellipses {
		contour := e.buildContour(outerSigma)
		xs, ys = append(xs, contour.X), append(ys, contour.Y)
	}
	return xs, ys
}

func (l ellipseLayer) listLegendEntries() (entries []legendEntry) {
	for _, e := range l.Ellipses {
		entries = append(entries, legendEntry{name: e.Name, style: neutralStyle, hasLine: true, isDashed: e.Dashed})
	}
	return entries
}

func (l ellipseLayer) drawLayer(c draw.Canvas, p *plot.Plot, _ *scene) error {
	for _, e := range l.Ellipses {
		e.drawContours(c, p)
	}
	return nil
}

// An ellipse is a Gaussian projected onto the axes of a figure.
type ellipse struct {
	Name        string
	X, Y        float64    // the mean
	Cholesky    [3]float64 // L₁₁, L₂₁ and L₂₂, where LLᵀ is the covariance
	SeriesStyle seriesStyle
	Dashed      bool
}

// newEllipse projects the mean and the covariance of c. The projected covariance may
// be singular.
func newEllipse(c qnn.Component, dataProjection *projection) (ellipse, error) {
	featureCount := len(dataProjection.Center)
	if len(c.Mean) != featureCount || c.Covariance == nil || c.Covariance.SymmetricDim() != featureCount {
		return ellipse{}, fmt.Errorf("%w: the mixture has %s, but the data has %d", qnn.ErrShape, names.FormatCount(len(c.Mean), "feature"), featureCount)
	}
	u, v := mat.NewVecDense(featureCount, dataProjection.Weights[0]), mat.NewVecDense(featureCount, dataProjection.Weights[1])
	e := ellipse{X: dataProjection.projectRow(0, c.Mean), Y: dataProjection.projectRow(1, c.Mean)}
	if e.Cholesky[0] = math.Sqrt(max(mat.Inner(u, c.Covariance, u), 0)); e.Cholesky[0] > 0 {
		e.Cholesky[1] = mat.Inner(u, c.Covariance, v) / e.Cholesky[0]
	}
	e.Cholesky[2] = math.Sqrt(max(mat.Inner(v, c.Covariance, v)-e.Cholesky[1]*e.Cholesky[1], 0))
	return e, nil
}

const innerSigma, outerSigma = 1, 2

// buildContour returns the closed curve at Mahalanobis distance sigmaCount from the
// mean.
func (e ellipse) buildContour(sigmaCount float64) curve {
	const segmentCount = 96
	var c curve
	for i := range segmentCount + 1 {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / segmentCount)
		c.X = append(c.X, e.X+sigmaCount*e.Cholesky[0]*cos)
		c.Y = append(c.Y, e.Y+sigmaCount*(e.Cholesky[1]*cos+e.Cholesky[2]*sin))
	}
	return c
}

func (e ellipse) drawContours(c draw.Canvas, p *plot.Plot) {
	style := e.SeriesStyle.getLineStyle(e.Dashed)
	lineColor := interpolateColor(e.SeriesStyle.getColor(), textColor, 0.2) // darker than the points
	style.Color, style.Width = lineColor, 1.5*px
	e.buildContour(outerSigma).strokeLine(c, p, style)
	style.Width = px
	e.buildContour(innerSigma).strokeLine(c, p, style)
	if center, ok := transformPoint(&c, p, e.X, e.Y); ok && c.Contains(center) && !e.Dashed {
		c.FillPolygon(white, buildCross(center, float64(5*px), 45))
		c.FillPolygon(lineColor, buildCross(center, float64(3.8*px), 45))
	}
}
