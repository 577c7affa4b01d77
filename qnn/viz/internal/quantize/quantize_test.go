package quantize

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"testing"

	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
)

// encodeAndDecode returns an image of 257×64 pixels with the given colors, and its decoded PNG.
func encodeAndDecode(t *testing.T, computeColor func(x, y int) color.RGBA) (*image.RGBA, *image.Paletted) {
	t.Helper()
	source := image.NewRGBA(image.Rect(0, 0, 257, 64))
	for y := range source.Rect.Dy() {
		for x := range source.Rect.Dx() {
			source.SetRGBA(x, y, computeColor(x, y))
		}
	}
	return source, qtest.Must(png.Decode(bytes.NewReader(qtest.Must(EncodePNG(source))))).(*image.Paletted)
}

// computeMaxError returns the greatest difference of a channel within area.
func computeMaxError(source *image.RGBA, decoded image.Image, area image.Rectangle) (maxError uint8) {
	for y := area.Min.Y; y < area.Max.Y; y++ {
		for x := area.Min.X; x < area.Max.X; x++ {
			a, b := source.RGBAAt(x, y), color.RGBAModel.Convert(decoded.At(x, y)).(color.RGBA)
			maxError = max(maxError, max(a.R, b.R)-min(a.R, b.R), max(a.G, b.G)-min(a.G, b.G), max(a.B, b.B)-min(a.B, b.B))
		}
	}
	return maxError
}

func TestUpTo256ColorsAreLossless(t *testing.T) {
	for _, colorCount := range []int{1, 2, 256} {
		source, decoded := encodeAndDecode(t, func(x, y int) color.RGBA {
			index := (x/3 + 5*y) % colorCount
			return color.RGBA{uint8(index % 16 * 17), uint8(index / 16 * 17), 99, 255}
		})
		if actual := computeMaxError(source, decoded, source.Rect); actual != 0 || len(decoded.Palette) != colorCount {
			t.Errorf("maximum error = %d with %d colors, expected 0 with %d", actual, len(decoded.Palette), colorCount)
		}
	}
}

func TestGradientIsApproximatedAndUniformAreaIsExact(t *testing.T) {
	source, decoded := encodeAndDecode(t, func(x, y int) color.RGBA {
		if y >= 32 {
			return color.RGBA{101, 102, 7, 255}
		}
		return color.RGBA{uint8(x), uint8(8 * y), 7, 255}
	})
	if actual := computeMaxError(source, decoded, source.Rect); actual > 20 || len(decoded.Palette) != 256 {
		t.Errorf("maximum error = %d with %d colors, expected <= 20 with 256", actual, len(decoded.Palette))
	}
	if actual := computeMaxError(source, decoded, image.Rect(0, 32, 257, 64)); actual != 0 {
		t.Errorf("maximum error in the uniform area = %d, expected 0", actual)
	}
}
