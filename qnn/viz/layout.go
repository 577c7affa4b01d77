package viz

import (
	"fmt"
	"math"

	"github.com/qnnlab/qnnlab/qnn/viz/internal/raster"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// margin is the padding around a figure.
const margin = 8 * px

// drawScene draws the scene on c.
func (s scene) drawScene(c draw.Canvas) error {
	return s.drawWithHeadingHeight(c, s.layOutHeading(c.Size().X).computeHeight(), true)
}

// drawWithHeadingHeight draws the scene on c, with headingHeight reserved for the
// heading.
func (s scene) drawWithHeadingHeight(c draw.Canvas, headingHeight vg.Length, withLegend bool) error {
	heading, body, centerX := s.layOutHeading(c.Size().X), draw.Crop(c, 0, 0, 0, -headingHeight), c.Center().X
	var err error
	switch {
	case s.Panels != nil:
		centerX, err = s.drawGrid(body)
	case s.computeLayoutHints().bypassesPlot:
		err = s.Layers.layers[0].drawLayer(body, nil, &s)
	default:
		centerX, err = s.drawPlot(draw.Crop(body, margin, -margin, margin, -margin), withLegend)
	}
	heading.drawHeading(draw.Crop(c, 0, 0, 0, heading.computeHeight()-headingHeight), centerX)
	return err
}

// drawPlot draws the axes, layers and sidebar, and returns the horizontal center of
// the data area.
func (s scene) drawPlot(c draw.Canvas, withLegend bool) (centerX vg.Length, err error) {
	p := s.buildPlot(c.Size().X, c.Size().Y, withLegend, func(_ draw.Canvas, cause error) { err = cause })
	area := p.DataCanvas(c)
	if size := area.Size(); size.X < 20*px || size.Y < 20*px || size.X > c.Size().X+px {
		return 0, fmt.Errorf("%s: the labels and legend leave no space for the data in %.0f×%.0f pixels; set a larger Size",
			s.Kind, max(c.Size().X/px, 0), max(c.Size().Y/px, 0))
	}
	p.Draw(c)
	return area.Center().X, err
}

// A plotterFunc adapts a function to plot.Plotter.
type plotterFunc func(c draw.Canvas, p *plot.Plot)

func (f plotterFunc) Plot(c draw.Canvas, p *plot.Plot) { f(c, p) }

// buildPlot returns the scene as a plot without a title, for a canvas of about the
// given size. When the plot is drawn, the error of a layer goes to reportError.
func (s scene) buildPlot(width, height vg.Length, withLegend bool, reportError func(draw.Canvas, error)) *plot.Plot {
	var rightSidebar sidebar
	if provider, ok := findLayer[sidebarProvider](&s); ok {
		rightSidebar = provider.buildSidebar()
	} else if withLegend {
		rightSidebar = newLegend(s.collectLegendEntries(), height).buildSidebar()
	}

	p := plot.New()
	p.BackgroundColor = nil
	p.Title.TextStyle, p.Title.Padding = applyFont(p.Title.TextStyle, labelFontSize), margin
	p.Legend.TextStyle = applyFont(p.Legend.TextStyle, tickFontSize)
	xAxis, yAxis := s.fitAxes()
	applyAxes(p, xAxis, yAxis, width-rightSidebar.width, height)

	for _, l := range s.Layers.layers {
		p.Add(plotterFunc(func(c draw.Canvas, p *plot.Plot) {
			if err := l.drawLayer(c, p, &s); err != nil {
				reportError(c, fmt.Errorf("%s: %w", s.Kind, err))
			}
		}))
	}
	if !xAxis.Hidden {
		p.Add(plotterFunc(drawFrame))
	}
	if rightSidebar.width > 0 {
		p.Add(rightSidebar)
	}
	return p
}

func drawFrame(c draw.Canvas, _ *plot.Plot) {
	strokePolygon(c, newLineStyle(frameColor, 1), buildRectangle(c.Min.X, c.Min.Y, c.Max.X, c.Max.Y))
}

// fitAxes returns the axes of the plot, with their ranges fitted to the layers.
func (s *scene) fitAxes() (xAxis, yAxis axis) {
	xAxis, yAxis = s.X, s.Y
	if provider, ok := findLayer[axesProvider](s); ok {
		xAxis, yAxis = provider.getPlotAxes()
	}
	var xs, ys [][]float64
	for _, l := range s.Layers.layers {
		if provider, ok := l.(extentProvider); ok {
			layerXs, layerYs := provider.listCoordinates(&xAxis)
			xs, ys = append(xs, layerXs...), append(ys, layerYs...)
		}
	}
	xAxis.fitRange(xs...)
	yAxis.fitRange(ys...)
	return xAxis, yAxis
}

// applyAxes configures the axes of p, for a plot of about the given size.
func applyAxes(p *plot.Plot, xAxis, yAxis axis, width, height vg.Length) {
	xLabelGap, yLabelExtent := 22*px, 36*px
	if xAxis.Categories != nil {
		xLabelGap = 5 * px
	}
	if yAxis.Categories != nil {
		yLabelExtent = tickFontSize
	}
	width -= 40*px + max(measureWidestName(yAxis.Categories), 15*px)
	measureXLabel := func(label string) vg.Length { return measureText(label, tickFontSize) + xLabelGap }
	if xAxis.needsRotatedLabels(width) {
		measureXLabel = func(string) vg.Length { return 1.3 * tickFontSize }
		label := &p.X.Tick.Label
		label.Rotation, label.XAlign, label.YAlign = math.Pi/4, text.XRight, -0.85
		height -= 0.7 * measureWidestName(xAxis.Categories)
	}
	xAxis.configurePlotAxis(&p.X, width, measureXLabel)
	yAxis.configurePlotAxis(&p.Y, height-40*px, func(string) vg.Length { return yLabelExtent })
}

// computeSize returns the size of the figure, including its heading and legend.
func (s *scene) computeSize() (width, height vg.Length) {
	if s.Width > 0 {
		return vg.Length(s.Width) * px, vg.Length(s.Height) * px
	}
	width, height = s.computeNaturalSize()
	clampSize := func(l vg.Length) vg.Length { return vg.Length(min(raster.RoundToPixels(l)/2, maxSize)) * px }
	return clampSize(width), clampSize(height)
}

func (s *scene) computeNaturalSize() (width, height vg.Length) {
	if s.Panels != nil {
		return s.computeGridSize()
	}
	hints := s.computeLayoutHints()
	legendWidth := newLegend(s.collectLegendEntries(), hints.height).computeWidth()
	return hints.width + legendWidth, hints.height + s.layOutHeading(hints.width).computeHeight()
}

func (s *scene) computeLayoutHints() layoutHints {
	if provider, ok := findLayer[layoutProvider](s); ok {
		return provider.computeLayoutHints(s)
	}
	return layoutHints{width: 500 * px, height: 340 * px}
}
