package viz

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/qnnlab/qnnlab/qnn/internal/atomicfile"
	"github.com/qnnlab/qnnlab/qnn/viz/internal/glyph"
	"github.com/qnnlab/qnnlab/qnn/viz/internal/quantize"
	"github.com/qnnlab/qnnlab/qnn/viz/internal/raster"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"
)

// DisplayWidth returns the width in CSS pixels.
func (f Figure) DisplayWidth() int {
	width, _ := f.Scene.computeSize()
	return raster.RoundToPixels(width) / 2
}

// PNG encodes the figure as a PNG image. Its width is 2×DisplayWidth pixels, for
// high-DPI screens.
func (f Figure) PNG() ([]byte, error) {
	if err := f.Err(); err != nil {
		return nil, err
	}
	r := raster.NewCanvas(f.Scene.computeSize())
	if err := f.Scene.drawChecked(draw.New(r)); err != nil {
		return nil, addPackagePrefix(err)
	}
	data, err := quantize.EncodePNG(r.Pixels)
	return data, addPackagePrefix(err)
}

// drawChecked draws the scene, and fails if no font has one of its characters.
func (s *scene) drawChecked(c draw.Canvas) error {
	checked := &glyph.CheckedCanvas{Canvas: c.Canvas}
	c.Canvas = checked
	if err := s.drawScene(c); err != nil || checked.Err == nil {
		return err
	}
	return fmt.Errorf("%s: %w", s.Kind, checked.Err)
}

// Save writes the figure to path, whose extension must be .png, .svg or .pdf. In SVG
// and PDF, decision regions and large point sets are embedded as images. If Save
// fails, an existing file is unchanged.
func (f Figure) Save(path string) error {
	var (
		data []byte
		err  error
	)
	switch strings.ToLower(filepath.Ext(path)) {
	case ".png":
		data, err = f.PNG()
	case ".svg":
		data, err = f.encodeVector(vgsvg.New(f.Scene.computeSize()))
	case ".pdf":
		data, err = f.encodeVector(vgpdf.New(f.Scene.computeSize()))
	default:
		err = fmt.Errorf("viz: unsupported extension in path %q; expected .png, .svg or .pdf", path)
	}
	if err != nil {
		return err
	}
	return addPackagePrefix(atomicfile.Write(path, data))
}

func (f Figure) encodeVector(canvas vg.CanvasWriterTo) (_ []byte, err error) {
	if err := f.Err(); err != nil {
		return nil, err
	}
	defer func() { // vgpdf panics if it cannot write the temporary files of a font
		if panicValue := recover(); panicValue != nil {
			err = fmt.Errorf("viz: %v", panicValue)
		}
	}()
	c := draw.New(canvas)
	c.FillPolygon(white, buildRectangle(c.Min.X, c.Min.Y, c.Max.X, c.Max.Y))
	if err := f.Scene.drawChecked(c); err != nil {
		return nil, addPackagePrefix(err)
	}
	var buffer bytes.Buffer
	_, err = canvas.WriteTo(&buffer)
	return buffer.Bytes(), addPackagePrefix(err)
}

// Plot returns the figure as a new gonum plot, to customize. Save the plot with its
// own Save method, or show it with [FromPlot]. A grid has no single plot, and returns
// an error.
func (f Figure) Plot() (*plot.Plot, error) {
	if err := f.Err(); err != nil {
		return nil, err
	}
	s := f.Scene
	if s.Panels != nil {
		return nil, errors.New("viz: a grid is not a single plot; call Plot on each of its figures")
	} else if s.computeLayoutHints().bypassesPlot {
		return nil, errors.New("viz: a figure from FromPlot holds only an image; keep the original plot")
	}
	width, height := s.computeSize()
	p := s.buildPlot(width, height, true, func(c draw.Canvas, err error) { // p.Draw returns no error
		drawText(c, err.Error(), c.Center(), noteFontSize, draw.XCenter, negativeColor)
	})
	heading := s.layOutHeading(width)
	p.Title.Text = strings.Join(append(heading.titleLines, heading.noteLines...), "\n")
	p.BackgroundColor = white
	return p, nil
}

// maxVectorShapes is the maximum number of points or cells that are drawn as separate
// shapes in SVG and PDF.
const maxVectorShapes = 3000
