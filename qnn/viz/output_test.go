package viz

import (
	"bytes"
	"image/png"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"gonum.org/v1/plot"
)

func TestFromPlotRendersCustomizedPlot(t *testing.T) {
	p := qtest.Must(Boundary(&discModel{}, twoPoints).Plot())
	p.BackgroundColor = palette[9]
	if img, _ := renderImage(t, FromPlot(p, 300, 200)); countPixels(img, palette[9]) < 10_000 {
		t.Error("the image does not have the BackgroundColor of the plot")
	}
	p.X.Scale = plot.LogScale{}
	if err := FromPlot(p, 300, 200).Err(); err == nil {
		t.Error("error = nil, expected one for a log scale with negative limits")
	}
}

// Regions are embedded as images, which each backend positions differently.
func TestPDFMatchesPNG(t *testing.T) {
	if _, err := exec.LookPath("pdftoppm"); err != nil {
		t.Skip("pdftoppm is not installed")
	}
	band := Series{X: []float64{-9, -2}, Y: []float64{-5, -5}}.PlusMinus([]float64{4, 4})
	f, path := Boundary(&discModel{}, twoPoints).Range(-10, 10).Add(band).Title("größe γ"), filepath.Join(t.TempDir(), "figure.pdf")
	if err := f.Save(path); err != nil {
		t.Fatal(err)
	}
	actual := qtest.Must(png.Decode(bytes.NewReader(qtest.Must(exec.Command("pdftoppm", "-png", "-r", "192", path).Output()))))
	expected, _ := renderImage(t, f)
	mismatchCount, size := 0, expected.Bounds().Size()
	for i := range size.X * size.Y {
		a, _, _, _ := actual.At(i%size.X, i/size.X).RGBA()
		if b, _, _, _ := expected.At(i%size.X, i/size.X).RGBA(); max(a, b)-min(a, b) > 8<<8 {
			mismatchCount++
		}
	}
	if mismatchCount > size.X*size.Y/40 {
		t.Errorf("%d of %d pixels differ, expected <= 2.5%%", mismatchCount, size.X*size.Y)
	}
}

func TestSVGEscapesNames(t *testing.T) {
	d, path := generateBlobs(20, 2, 2), filepath.Join(t.TempDir(), "names.svg")
	d.Classes, d.Features = []string{"<script>&", "$x^2$\x00"}, []string{"größe", "漢字"}
	if err := Scatter(d).Save(path); err != nil {
		t.Fatal(err)
	}
	text, err := readSVGText(path)
	for _, name := range []string{"<script>&", "$x^2$", "größe", "漢字"} {
		if err != nil || !strings.Contains(text, name) {
			t.Errorf("the SVG does not contain the text %q (error %v)", name, err)
		}
	}
}
