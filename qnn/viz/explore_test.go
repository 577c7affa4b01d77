package viz

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/eval"
	"github.com/qnnlab/qnnlab/qnn/gmm"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"
)

func TestHistogramCountsEachValueInItsBin(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.IntRange(-5000, 5000), 1, 200).Draw(t, "values")
		scale, isLog := rapid.SampledFrom([]float64{1, 10, 1e4}).Draw(t, "scale"), rapid.Bool().Draw(t, "log")
		a, cells := axis{Log: isLog}, []float64{math.NaN(), math.Inf(1)}
		for _, v := range values {
			cells = append(cells, float64(v)/scale)
		}
		h := computeHistogram(cells, &coloring{}, &a, rapid.IntRange(0, 3).Draw(t, "bin count"))
		shown := slices.Sorted(slices.Values(slices.DeleteFunc(cells, func(v float64) bool { return !a.canShow(v) })))
		if len(shown) == 0 {
			return
		}
		for k, edge := range h.Edges {
			h.Edges[k] = edge - 1e-9*(h.Edges[min(k+1, len(h.Edges)-1)]-h.Edges[max(k-1, 0)])
		}
		h.Edges[len(h.Edges)-1] = math.Inf(1) // the last bin includes its right edge
		if expected := stat.Histogram(nil, h.Edges, shown, nil); !slices.Equal(h.Counts[0], expected) || len(expected) > 170 {
			t.Fatalf("counts = %v, expected %v between %v", h.Counts[0], expected, h.Edges)
		}
	})
}

func TestHistogramEdges(t *testing.T) {
	scores := floats.Span(make([]float64, 101), 0, 100)
	if h := computeHistogram(scores, &coloring{}, &axis{}, 0); h.Edges[len(h.Edges)-1] != 100 || h.Counts[0][len(h.Edges)-2] != 11 {
		t.Errorf("histogram = %v, expected a last bin from 90 to 100 inclusive", h)
	}
	if h := computeHistogram([]float64{2008, 2008}, &coloring{}, &axis{}, 5); fmt.Sprint(h) != "{[2007.5 2008.5] [[2]]}" {
		t.Errorf("histogram = %v, expected one bin around 2008", h)
	}
	if f := PlotHistogram(&qnn.Dataset{X: mat.NewDense(101, 1, scores)}).LogX().LogX(); strings.Count(f.String(), "Not shown: 1 non-positive cell.") != 1 {
		t.Errorf("figure = %v, expected one note on the 0", f)
	}
}

func TestTextWithoutSpacesWraps(t *testing.T) {
	title := strings.Repeat("w", 60)
	if lines := wrapText(title, titleFontSize, 300*px); len(lines) != 3 || strings.Join(lines, "") != title {
		t.Errorf("lines = %q, expected the title in three", lines)
	}
}

func TestBoxesMatchMatplotlib(t *testing.T) {
	// From matplotlib.cbook.boxplot_stats, for the masses of the Chinstraps.
	b := mustFindLayer[boxLayer](t, PlotBoxes(datasets.Penguins(), "body_mass_g")).Boxes[1]
	if actual, expected := fmt.Sprint(b.Quartiles, b.Whiskers, b.Outliers), "[3487.5 3700 3950] [2900 4550] [2700 4800]"; actual != expected {
		t.Errorf("box = %s, expected %s", actual, expected)
	}
}

func TestCorrelationsUsePairwiseCompleteRows(t *testing.T) {
	d := generateBlobs(200, 3, 2)
	expected := stat.Correlation(mat.Col(nil, 0, d.X)[1:], mat.Col(nil, 1, d.X)[1:], nil)
	d.X.Apply(func(_, j int, v float64) float64 { return []float64{v + 1e6, v * 1e200, 0.1}[j] }, d.X)
	d.X.Set(0, 1, math.NaN())
	d.X.Set(5, 2, math.NaN())
	r := mustFindLayer[*heatMapLayer](t, PlotCorrelations(d)).Values
	if math.Abs(r[1]-expected) > 1e-9 || r[3] != r[1] || r[0] != 1 || !math.IsNaN(r[2]) {
		t.Errorf("correlations = %v, expected %g between the first two columns and NaN with the constant one", r, expected)
	}
}

func TestColorsFollowTheChosenRows(t *testing.T) {
	d := datasets.Penguins()
	bars := PlotCounts(d, "island")
	readColor := newColorSampler(t, bars)
	if readColor(20, 0) != palette[0] || readColor(100, 0) != palette[2] || readColor(100, 1) != palette[1] || readColor(60, 2) == palette[0] {
		t.Error("the bars are not 44 Adelies and 124 Gentoos, 56 and 68 Chinstraps, and 52 Adelies")
	}
	complete := d.SelectColumns("bill_length_mm", "bill_depth_mm", "species").DropIncomplete()
	mixture := qtest.Must(gmm.Config{K: 2}.Fit(context.Background(), complete))
	for expected, f := range map[string]Figure{
		"0 Adelie, 1 Chinstrap, 2 Gentoo":       bars.ColorBy("sex").ColorBy("species"),
		"0 female, 1 male, 2 (missing)":         PlotHistogram(d, "body_mass_g").ColorBy("sex"),
		"0 year 2007, 1 year 2008, 2 year 2009": Scatter3D(d).ColorBy("year"),
		"2 Gentoo":                              PlotPairs(d.FilterRows(func(r qnn.Row) bool { return r.GetText("species") == "Gentoo" })),
		"0 cluster 0, 1 cluster 1":              Scatter(complete).ColorByModel(mixture),
		"":                                      PlotMissingCells(d).ColorBy(""),
	} {
		var entries []string
		for _, e := range f.Scene.collectLegendEntries() {
			entries = append(entries, fmt.Sprint(int(e.style), " ", e.name))
		}
		if renderImage(t, f); strings.Join(entries, ", ") != expected || strings.Count(f.String(), coloringNote) > 1 {
			t.Errorf("%v: legend = %q, expected %s", f, entries, expected)
		}
	}
}

func TestMissingCellsAreMarkedAtTheirRows(t *testing.T) {
	d := generateBlobs(100_000, 2, 1)
	d.X.Set(70_000, 1, math.NaN())
	readColor := newColorSampler(t, PlotMissingCells(d))
	if readColor(70_125, 1) != palette[0] || readColor(70_125, 0) == palette[0] || readColor(30_000, 1) == palette[0] {
		t.Error("expected one mark, in the second strip at row 70001")
	}
}

func TestPairPlotSampleHasTheExtremes(t *testing.T) {
	d := generateBlobs(50_000, 2, 2)
	rows := mustFindLayer[pairLayer](t, PlotPairs(d)).sampleRows()
	if !slices.Contains(rows, floats.MaxIdx(mat.Col(nil, 1, d.X))) || len(rows) < 5000 || len(rows) > 5030 {
		t.Errorf("the sample has %d rows, expected about 5000 with the greatest value", len(rows))
	}
}

func TestConfusionShadesByRowShare(t *testing.T) {
	f := Confusion(&eval.Report{Classes: []string{"common", "rare", "absent"}, Confusion: [][]int{{990, 0, 0}, {10, 0, 0}, {0, 0, 0}}})
	if readColor := newColorSampler(t, f); readColor(0.3, 0.3) != readColor(0.3, 1.3) || readColor(0.3, 1.3) == readColor(0.3, 2.3) {
		t.Error("expected one color for the cells that hold a whole row")
	}
	if counts := mustFindLayer[*heatMapLayer](t, f).Annotations; counts[0] != 990 || counts[3] != 10 {
		t.Errorf("annotations = %v, expected the counts", counts)
	}
}

func TestColumnFiguresDrawAnyCells(t *testing.T) {
	for _, cells := range [][]float64{{0, 0}, {math.NaN(), 1}, {5, 1e-320, -7, math.Inf(1)}, {1e300, -1e300, 1e9, 1e9 + 1e-7}, {math.NaN(), 1, math.NaN(), 1 + 1e-15}} {
		d := &qnn.Dataset{X: mat.NewDense(len(cells)/2, 2, cells)}
		for _, f := range []Figure{
			PlotHistogram(d), PlotHistogram(d, "x2").LogX().LogY(), PlotHistogram(d, "x1").SetBinCount(3).XRange(-1, 1), PlotBoxes(d), PlotBoxes(d, "x2").LogX(),
			PlotCounts(d, "x1").LogX(), PlotPairs(d), PlotPairs(d).LogX().LogY(), PlotCorrelations(d), PlotMissingCells(d),
		} {
			if _, err := f.PNG(); err != nil {
				t.Errorf("cells %v: %v", cells, err)
			}
		}
	}
}

func TestColumnFigureErrors(t *testing.T) {
	d := datasets.Penguins()
	shrunk := d.SortRows("year")
	made := PlotHistogram(shrunk, "year")
	*shrunk = *shrunk.PreviewRows(3)
	qtest.ExpectErrors(t, map[string]error{
		`the nearest is "body_mass_g"`:       PlotHistogram(d, "body_mass").Err(),
		`the nearest is "island"`:            PlotPairs(d).ColorBy("iland").Err(),
		`column "sex" holds text`:            PlotBoxes(d, "sex").Err(),
		`"sex" is of the kind categorical`:   Scatter(d, "sex", "year").Err(),
		"1 numeric column, expected 2 to 10": PlotPairs(d, "year").Err(),
		"has 94 values, expected at most 70": PlotCounts(d).ColorBy("body_mass_g").Err(),
		"no categorical column":              PlotCounts(d.SelectColumns("year")).Err(),
		"can be recolored":                   Curves(Series{Y: []float64{1}}).ColorBy("sex").Err(),
		"no rows":                            PlotMissingCells(d.PreviewRows(0)).Err(),
		"the dataset is nil":                 PlotCorrelations(nil).Err(),
		"only a histogram":                   PlotBoxes(d).SetBinCount(3).Err(),
		"SetBinCount(0)":                     made.SetBinCount(0).Err(),
		"has 3 rows, but had 344":            made.ColorBy("sex").Err(),
		"the model is nil":                   made.ColorByModel(nil).Err(),
		"no installed font has":              qtest.GetError(made.Title("a \U0010fffd").PNG()),
		"save the figure as SVG":             made.Title("\U0010fffd").Save(t.TempDir() + "/a.pdf"),
	})
	if err := errors.Join(made.Title("\U0010fffd").Save(t.TempDir()+"/a.svg"), qtest.GetError(made.Title("a\u200d\ufe0fb").PNG())); err != nil {
		t.Errorf("error = %v, expected none for text in SVG and for invisible characters", err)
	}
}
