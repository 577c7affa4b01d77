package viz

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"errors"
	"fmt"
	"image"
	"image/png"

	"github.com/qnnlab/qnnlab/qnn/viz/internal/glyph"
	"github.com/qnnlab/qnnlab/qnn/viz/internal/quantize"
	"github.com/qnnlab/qnnlab/qnn/viz/internal/raster"
	imagedraw "golang.org/x/image/draw"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg/draw"
)

// FromPlot rasterizes any gonum plot, to show in a notebook or put in a grid. Later
// changes to p have no effect. The width and height are in CSS pixels.
func FromPlot(p *plot.Plot, width, height int) (f Figure) {
	f = Figure{scene{Kind: "plot", X: axis{Hidden: true}, Y: axis{Hidden: true}}}.Size(width, height)
	if p == nil {
		return f.withError(errors.New("the plot is nil"))
	} else if f.Err() != nil {
		return f
	}
	defer func() { // gonum/plot panics on settings that it cannot draw
		if panicValue := recover(); panicValue != nil {
			f = f.withError(fmt.Errorf("%v", panicValue))
		}
	}()
	r := raster.NewCanvas(f.Scene.computeSize())
	c, checked := draw.New(r), &glyph.CheckedCanvas{Canvas: r}
	c.Canvas = checked
	p.Draw(draw.Crop(c, margin, -margin, margin, -margin))
	data, err := quantize.EncodePNG(r.Pixels)
	if err = cmp.Or(err, checked.Err); err != nil {
		return f.withError(err)
	}
	f.Scene.Layers = newLayerStack(imageLayer{data})
	return f
}

// An imageLayer is an image that is drawn instead of a plot.
type imageLayer struct{ PNG []byte }

func init() { gob.Register(imageLayer{}) }

func (imageLayer) getZOrder() zOrder { return zData }

func (imageLayer) computeLayoutHints(*scene) layoutHints {
	return layoutHints{bypassesPlot: true} // FromPlot sets the size
}

// drawLayer scales the image to fit c, keeping its aspect ratio.
func (l imageLayer) drawLayer(c draw.Canvas, _ *plot.Plot, _ *scene) error {
	source, err := png.Decode(bytes.NewReader(l.PNG))
	if err != nil {
		return err
	}
	raster.PaintArea(c, func(pixels *image.RGBA) {
		sourceSize, targetSize := source.Bounds().Size(), pixels.Rect.Size()
		scale := min(float64(targetSize.X)/float64(sourceSize.X), float64(targetSize.Y)/float64(sourceSize.Y))
		size := image.Pt(cmp.Or(int(scale*float64(sourceSize.X)), 1), cmp.Or(int(scale*float64(sourceSize.Y)), 1))
		imagedraw.BiLinear.Scale(pixels, image.Rectangle{Max: size}.Add(targetSize.Sub(size).Div(2)), source, source.Bounds(), imagedraw.Src, nil)
	})
	return nil
}
