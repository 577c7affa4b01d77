package glyph

import (
	"bytes"
	"image/color"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"github.com/qnnlab/qnnlab/qnn/viz/internal/raster"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/sfnt"
	_ "gonum.org/v1/plot" // adds the Liberation fonts to font.DefaultCache
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/recorder"
	"gonum.org/v1/plot/vg/vgpdf"
)

func drawString(backend vg.Canvas, handler text.Handler, s string) {
	style := text.Style{Color: color.Black, Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: 24}, Handler: handler}
	canvas := draw.NewCanvas(backend, 150, 40)
	canvas.FillText(style, vg.Point{X: 5, Y: 5}, s)
}

var plainHandler = text.Plain{Fonts: font.DefaultCache}

func TestOutlinesMatchBackendText(t *testing.T) {
	const s = "größe 42" // no kerning pairs, which vgimg spaces differently
	actual, expected := raster.NewCanvas(150, 40), raster.NewCanvas(150, 40)
	drawString(actual, Handler{plainHandler}, s)
	drawString(expected, plainHandler, s)
	darkCount, mismatchCount := 0, 0
	for i := 0; i < len(expected.Pixels.Pix); i += 4 {
		a, b := actual.Pixels.Pix[i], expected.Pixels.Pix[i]
		if b < 128 {
			darkCount++
		}
		if max(a, b)-min(a, b) > 192 {
			mismatchCount++
		}
	}
	if darkCount == 0 || mismatchCount > darkCount/20 {
		t.Errorf("%d pixels differ for %d pixels of text, expected <= 5%%", mismatchCount, darkCount)
	}
}

func TestVectorBackendGetsTextWithoutControlCharacters(t *testing.T) {
	var backend recorder.Canvas
	drawString(&backend, Handler{plainHandler}, "a\x00γ\nb")
	var actual []string
	for _, action := range backend.Actions {
		if fill, ok := action.(*recorder.FillString); ok {
			actual = append(actual, fill.String)
		}
	}
	if expected := []string{"a γ", "b"}; !slices.Equal(actual, expected) {
		t.Errorf("lines = %q, expected %q", actual, expected)
	}
}

func TestPDFEmbedsFontOnlyForASCIIText(t *testing.T) {
	for s, expected := range map[string]bool{"size": true, "größe": false} {
		backend := vgpdf.New(150, 40)
		drawString(backend, Handler{plainHandler}, s)
		var pdf bytes.Buffer
		qtest.Must(backend.WriteTo(&pdf))
		if actual := bytes.Contains(pdf.Bytes(), []byte("/BaseFont")); actual != expected {
			t.Errorf("%q: the PDF has a font = %t, expected %t", s, actual, expected)
		}
	}
}

func TestKerningMatchesMeasuredWidth(t *testing.T) {
	face := font.DefaultCache.Lookup(font.Font{Typeface: "Liberation", Variant: "Sans"}, 24)
	findLastVertexX := func(s string) vg.Length {
		var backend recorder.Canvas
		outlineCanvas{&backend}.FillString(face, vg.Point{}, s)
		path := backend.Actions[0].(*recorder.Fill).Path
		return path[len(path)-1].Pos.X
	}
	actual, expected := findLastVertexX("AV")-findLastVertexX("V"), face.Width("AV")-face.Width("V")
	if math.Abs(float64(actual-expected)) > 1e-9 || actual >= face.Width("A") {
		t.Errorf("advance of A before V = %v, expected %v, less than the unkerned %v", actual, expected, face.Width("A"))
	}
}

func TestSystemFontSuppliesMissingGlyph(t *testing.T) {
	const s = "a∪b" // Go Regular has the union sign, and Liberation Sans does not
	defer func(original *fontLibrary) { systemFonts = original }(systemFonts)
	directory := t.TempDir()
	drawChecked := func() ([]byte, error) {
		systemFonts = &fontLibrary{directories: []string{filepath.Join(directory, "absent"), directory}}
		backend := raster.NewCanvas(150, 40)
		checked := &CheckedCanvas{Canvas: backend}
		drawString(checked, Handler{plainHandler}, s)
		return backend.Pixels.Pix, checked.Err
	}
	qtest.Must(0, os.WriteFile(filepath.Join(directory, "corrupt.ttf"), goregular.TTF[:100], 0o600))
	boxed, err := drawChecked()
	if err == nil || !strings.Contains(err.Error(), `no installed font has "∪", in "a∪b"`) {
		t.Errorf("error = %v, expected it to name the character", err)
	}
	qtest.Must(0, os.WriteFile(filepath.Join(directory, "Go.TTF"), goregular.TTF, 0o600))
	if drawn, err := drawChecked(); err != nil || bytes.Equal(drawn, boxed) {
		t.Errorf("error = %v, expected the glyph from the installed font", err)
	}
	own := font.Font{Typeface: "Liberation", Variant: "Sans", Size: 24}
	ownFace, fallback := font.DefaultCache.Lookup(own, 24), font.Face{Font: own, Face: qtest.Must(sfnt.Parse(goregular.TTF))}
	if actual, _, _ := (Handler{plainHandler}).Box(s, own); math.Abs(float64(actual-ownFace.Width("a")-fallback.Width("∪")-ownFace.Width("b"))) > 1e-9 {
		t.Errorf("width = %v, expected the sum over the two fonts", actual)
	}
}

func TestAlignmentUsesTheWidthOfEachFont(t *testing.T) {
	const s = "a\U0010fffd" // no font has it, so it counts as full-width
	var backend recorder.Canvas
	style := text.Style{Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: 24}, XAlign: text.XRight, Handler: Handler{plainHandler}}
	style.Handler.Draw(&backend, s, style, vg.Point{X: 100})
	i := slices.IndexFunc(backend.Actions, func(action recorder.Action) bool { _, ok := action.(*recorder.FillString); return ok })
	if end := backend.Actions[i].(*recorder.FillString).Point.X + style.Width("a") + 24; math.Abs(float64(end-100)) > 1e-9 {
		t.Errorf("the text ends at %v, expected 100", end)
	}
}
