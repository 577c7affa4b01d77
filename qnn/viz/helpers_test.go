package viz

import (
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"github.com/qnnlab/qnnlab/qnn/nn"
	"github.com/qnnlab/qnnlab/qnn/viz/internal/raster"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/vg/draw"
)

// generateBlobs returns Gaussian classes with random means, sorted by class.
func generateBlobs(rowCount, featureCount, classCount int) *qnn.Dataset {
	random := rand.New(rand.NewPCG(1, 2))
	means := mat.NewDense(classCount, featureCount, nil)
	means.Apply(func(int, int, float64) float64 { return 14*random.Float64() - 7 }, means)
	d := &qnn.Dataset{X: mat.NewDense(rowCount, featureCount, nil), Y: make([]int, rowCount)}
	for i := range rowCount {
		k, latent := i*classCount/rowCount, random.NormFloat64()
		d.Y[i] = k
		for j := range featureCount {
			d.X.Set(i, j, means.At(k, j)+0.8*random.NormFloat64()+math.Sin(float64(k*j+k))*latent)
		}
	}
	return d
}

// generateBlobsOnUniform returns two Gaussian classes on a uniform background class, as in the
// paper on quadratic networks.
func generateBlobsOnUniform(rowCount int) *qnn.Dataset {
	random, d := rand.New(rand.NewPCG(3, 4)), generateBlobs(rowCount, 2, 4)
	for i, k := range d.Y {
		if d.Y[i] = max(k-1, 0); k < 2 {
			d.X.SetRow(i, []float64{20*random.Float64() - 10, 20*random.Float64() - 10})
		} else if k == 2 {
			d.X.Set(i, 0, d.X.At(i, 0)-5)
		}
	}
	return d
}

func fitNetwork(c nn.Config, d *qnn.Dataset) *nn.Model {
	return qtest.Must(c.Fit(context.Background(), d))
}

func renderImage(t testing.TB, f Figure) (image.Image, int) {
	t.Helper()
	data, err := f.PNG()
	if err != nil {
		t.Fatal(err)
	}
	return qtest.Must(png.Decode(bytes.NewReader(data))), len(data)
}

// readSVGText parses an SVG file, and returns its text.
func readSVGText(path string) (text string, err error) {
	decoder := xml.NewDecoder(bytes.NewReader(qtest.Must(os.ReadFile(path))))
	for {
		token, err := decoder.Token()
		if err == io.EOF {
			return text, nil
		} else if err != nil {
			return "", err
		}
		if s, ok := token.(xml.CharData); ok && len(bytes.TrimSpace(s)) > 0 {
			text += fmt.Sprintf("%s\n", s)
		}
	}
}

var errPredictionFailed = errors.New("prediction failed")

// discModel is a user-defined model that predicts 1 within distance 3 of (1, 2), and 0
// elsewhere. If maxRows > 0, it fails once predictedRowCount exceeds maxRows.
type discModel struct{ predictedRowCount, maxRows int }

func (m *discModel) Predict(x mat.Matrix) (labels []int, err error) {
	rowCount, _ := x.Dims()
	if m.predictedRowCount += rowCount; m.maxRows > 0 && m.predictedRowCount > m.maxRows {
		return nil, errPredictionFailed
	}
	labels = make([]int, rowCount)
	for i := range labels {
		if math.Hypot(x.At(i, 0)-1, x.At(i, 1)-2) < 3 {
			labels[i] = 1
		}
	}
	return labels, nil
}

func (m *discModel) Probabilities(x mat.Matrix) (*mat.Dense, error) {
	rowCount, _ := x.Dims()
	return mat.NewDense(rowCount, 2, slices.Repeat([]float64{0.5}, 2*rowCount)), nil
}

type gaussianMixture []qnn.Component

func (g gaussianMixture) Components() []qnn.Component { return g }

var twoPoints = &qnn.Dataset{X: mat.NewDense(2, 2, []float64{-1, -1, 0, 0}), Y: []int{0, 1}}

func mustFindLayer[T any](t *testing.T, f Figure) T {
	t.Helper()
	l, ok := findLayer[T](&f.Scene)
	if !ok {
		t.Fatalf("figure %q has no %T", f, l)
	}
	return l
}

// newColorSampler draws f, and returns a function that reads the pixel at data coordinates.
func newColorSampler(t *testing.T, f Figure) func(x, y float64) color.RGBA {
	t.Helper()
	p, err := f.Plot()
	if err != nil {
		t.Fatal(err)
	}
	r := raster.NewCanvas(f.Scene.computeSize())
	p.Draw(draw.New(r))
	area := p.DataCanvas(draw.New(r))
	return func(x, y float64) color.RGBA {
		point, _ := transformPoint(&area, p, x, y)
		return r.Pixels.RGBAAt(raster.RoundToPixels(point.X), r.Pixels.Rect.Dy()-raster.RoundToPixels(point.Y))
	}
}

func countPixels(img image.Image, c color.RGBA) (pixelCount int) {
	for y := range img.Bounds().Dy() {
		for x := range img.Bounds().Dx() {
			if color.RGBAModel.Convert(img.At(x, y)) == c {
				pixelCount++
			}
		}
	}
	return pixelCount
}
