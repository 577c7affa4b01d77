package viz

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"
)

func TestPCAMatchesGonum(t *testing.T) {
	for _, d := range []*qnn.Dataset{datasets.Wine(), generateBlobs(200, 120, 4)} {
		scaler, z := qtest.Must(qnn.Standardize(d.X)), mat.DenseCopyOf(d.X)
		z.Apply(func(_, j int, data float64) float64 { return scaler.Apply(j, data) }, z)
		var pc stat.PC
		var vectors, scores mat.Dense
		pc.PrincipalComponents(z, nil)
		pc.VectorsTo(&vectors)
		scores.Mul(z, &vectors)
		data := qtest.Must(projectDataset(d, 2, nil))
		for a, actual := range data.coordinates {
			expected := mat.Col(nil, a, &scores)
			if floats.Scale(math.Copysign(1, floats.Dot(actual, expected)), expected); !floats.EqualApprox(actual, expected, 1e-6) {
				t.Errorf("first scores of component %d = %v, expected %v", a+1, actual[:3], expected[:3])
			}
		}
		row := make([]float64, len(data.Center))
		if data.reconstructRow(row, 1.5, -2); math.Abs(data.projectRow(0, row)-1.5)+math.Abs(data.projectRow(1, row)+2) > 1e-9 {
			t.Error("projectRow is not the inverse of reconstructRow")
		}
	}
}

func TestFirst26SeriesStylesAreDistinct(t *testing.T) {
	for a := range seriesStyle(26) {
		for b := range a {
			shapesDiffer := fmt.Sprint(a.buildMarker(newPoint(0, 0), 1)) != fmt.Sprint(b.buildMarker(newPoint(0, 0), 1))
			if a.getColor() == b.getColor() || int(a-b)%len(palette) == 0 && !shapesDiffer {
				t.Errorf("styles %d and %d have the same color, or the same hue and shape", a, b)
			}
		}
	}
	img, _ := renderImage(t, Scatter(generateBlobs(520, 2, 26)))
	for style := range seriesStyle(26) {
		if pixelCount := countPixels(img, style.getColor()); pixelCount < 200 {
			t.Errorf("pixels of class %d = %d, expected >= 200", style, pixelCount)
		}
	}
}

func TestMillionPointFileSizeIsBounded(t *testing.T) {
	d := generateBlobsOnUniform(1_000_000)
	for i := range d.Y {
		d.Y[i] = int(1e6*math.Abs(d.X.At(i, 0))) % 26 // pseudorandom labels, the worst case for compression
	}
	f := Scatter(d)
	if _, byteCount := renderImage(t, f); byteCount > 500_000 {
		t.Errorf("PNG size = %d bytes, expected <= 500000", byteCount)
	}
	path := filepath.Join(t.TempDir(), "scatter.svg")
	if err := Scatter(generateBlobsOnUniform(1_000_000)).Save(path); err != nil || qtest.Must(os.Stat(path)).Size() > 500_000 {
		t.Errorf("Save error = %v, SVG size = %d bytes, expected nil and <= 500000", err, qtest.Must(os.Stat(path)).Size())
	}
}

func TestArbitrarySmallDatasetsRender(t *testing.T) {
	valueGenerator := rapid.SampledFrom([]float64{0, 0, 1, 14.62, 1e-10, 1.7e9, math.NaN(), math.Inf(-1)})
	rapid.Check(t, func(t *rapid.T) {
		rowCount, columnCount := rapid.IntRange(1, 4).Draw(t, "rows"), rapid.IntRange(1, 5).Draw(t, "columns")
		d := &qnn.Dataset{X: mat.NewDense(rowCount, columnCount, rapid.SliceOfN(valueGenerator, rowCount*columnCount, rowCount*columnCount).Draw(t, "cells"))}
		if rapid.Bool().Draw(t, "labeled") {
			d.Y = rapid.SliceOfN(rapid.IntRange(0, 3), rowCount, rowCount).Draw(t, "labels")
		}
		figures := []Figure{Scatter(d), Scatter(d).LogX()}
		if columnCount > 2 {
			figures = append(figures, Scatter3D(d), Scatter3D(d).View(90, 0), Boundary(&discModel{}, d))
		}
		if _, err := rapid.SampledFrom(figures).Draw(t, "figure").Size(340, 220).PNG(); err != nil {
			t.Fatal(err)
		}
	})
}

func TestProjectionCountsAMissingCategoryOnce(t *testing.T) {
	if notes := strings.Join(Scatter(datasets.Penguins()).Scene.Notes, " "); !strings.Contains(notes, "19 missing cells") {
		t.Errorf("notes = %q, expected 19 missing cells", notes)
	}
}
