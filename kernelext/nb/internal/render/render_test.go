package render

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/qnnlab/qnnlab/kernelext/nb/display"
	"github.com/qnnlab/qnnlab/qnn"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	_ "github.com/qnnlab/qnnlab/kernelext/internal/seeded"
)

type fakeFigure struct{ name string }

func (p fakeFigure) PNG() ([]byte, error) { return []byte(p.name), nil }
func (p fakeFigure) DisplayWidth() int    { return 320 }
func (p fakeFigure) String() string       { return p.name }

type boldText string

func (b boldText) HTML() string { return "<b>" + string(b) + "</b>" }

func mustRender(t *testing.T, value any) []display.Output {
	t.Helper()
	o, err := Outputs(value)
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func TestOutputs(t *testing.T) {
	type outputList = []display.Output
	a, b := display.Output{Text: "a", PNG: []byte("a"), Width: 320}, display.Output{Text: "render.boldText", HTML: "<b>b</b>"}
	for _, c := range []struct {
		value    any
		expected outputList
	}{
		{nil, outputList{{Text: "nil"}}},
		{(*qnn.Dataset)(nil), outputList{{Text: "*qnn.Dataset nil"}}},
		{[]int(nil), outputList{{Text: "[]"}}},
		{"<b>text</b>", outputList{{Text: "<b>text</b>"}}},
		{errors.New("no"), outputList{{Text: "no"}}},
		{[]time.Duration{time.Second}, outputList{{Text: "[1s]"}}},
		{&struct{ W *mat.Dense }{mat.NewDense(2, 3, nil)}, outputList{{Text: "&{W:(2×3 matrix)}"}}},
		{fakeFigure{"a"}, outputList{a}},
		{boldText("b"), outputList{b}},
		{[]any{fakeFigure{"a"}, nil, boldText("b"), 3}, outputList{a, {Text: "nil"}, b, {Text: "3"}}},
		{map[int]any{10: boldText("b"), 9: fakeFigure{"a"}}, outputList{{Text: "9:"}, a, {Text: "10:"}, b}},
	} {
		if actual := mustRender(t, c.value); !reflect.DeepEqual(actual, c.expected) {
			t.Errorf("Outputs(%#v) = %+v, expected %+v", c.value, actual, c.expected)
		}
	}
}

func TestSmallValuesMatchFmtOutput(t *testing.T) {
	type inner struct {
		Words map[string]uint8
		Pair  [2]bool
	}
	type outer struct {
		Number float64
		Nested map[int][]inner
		Spans  []time.Duration
	}
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.Make[outer]().Draw(t, "value")
		if actual, expected := formatText(reflect.ValueOf(value)), fmt.Sprintf("%+v", value); len(expected) < maxTextBytes && actual != expected {
			t.Fatalf("formatText = %s, expected %s", actual, expected)
		}
	})
}

func TestMatrices(t *testing.T) {
	m := mat.NewDense(2, 2, []float64{12345, math.NaN(), 1e-7, -0.123456})
	for _, value := range []any{m, *m, m.T().T()} {
		o := mustRender(t, value)[0]
		if expected := "2×2 matrix\n  12345      NaN\n  1e-07  -0.1235"; o.Text != expected {
			t.Errorf("%T: text = %q, expected %q", value, o.Text, expected)
		}
		if expected := "<tr><th>1</th><td>1e-07</td><td>-0.1235</td></tr>"; !strings.Contains(o.HTML, expected) {
			t.Errorf("%T: HTML = %s, expected it to contain %s", value, o.HTML, expected)
		}
	}
	if actual := mustRender(t, mat.Dense{})[0].Text; actual != "0×0 matrix" {
		t.Errorf("text of an empty matrix = %q, expected 0×0 matrix", actual)
	}
	if o := mustRender(t, &qnn.Dataset{X: mat.NewDense(3, 1, nil)})[0]; !strings.Contains(o.HTML, "3 rows") {
		t.Errorf("HTML of a dataset = %s, expected its summary", o.HTML)
	}

	large := mat.NewDense(1000, 50, nil)
	large.Set(999, 49, 7)
	html := mustRender(t, large)[0].HTML
	if cells := strings.Count(html, "<td>"); cells != 11*11 || !strings.Contains(html, "<th>999</th>") || !strings.Contains(html, "<td>7</td></tr></tbody>") {
		t.Errorf("large matrix has %d cells, expected 121 including the last row and column: %s", cells, html)
	}
}

func TestLargeValuesAreTruncatedWithNotice(t *testing.T) {
	squares := map[int]int{}
	for i := range 100_000 {
		squares[i] = i * i
	}
	cycle := map[string]any{"figure": fakeFigure{"a"}}
	cycle["self"] = cycle
	type node struct{ Left, Right *node }
	ring := new(node)
	ring.Left, ring.Right = ring, ring
	for name, c := range map[string]struct {
		value    any
		expected string
	}{
		"slice":   {make([]float64, 1e6), "0 … and 999800 more]"},
		"map":     {squares, "198:39204 199:39601 … and 99800 more]"},
		"string":  {"a" + strings.Repeat("é", 1e6), "truncated"},
		"nested":  {slices.Repeat([][]int{make([]int, 1000)}, 1000), "truncated"},
		"table":   {qnn.Table{Rows: slices.Repeat([][]string{{"row"}}, 1e5)}, "truncated"},
		"figures": {make([]fakeFigure, 100), "… and 70 more"},
		"cycle":   {cycle, "…"},
		"ring":    {ring, "…"},
	} {
		var rendered string
		for _, o := range mustRender(t, c.value) {
			rendered += o.Text + o.HTML
		}
		if len(rendered) > maxTextBytes+100 || !strings.Contains(rendered, c.expected) || !utf8.ValidString(rendered) {
			t.Errorf("%s: %d bytes that end in %q, expected truncated valid UTF-8 containing %q", name, len(rendered), rendered[max(0, len(rendered)-80):], c.expected)
		}
	}
}
