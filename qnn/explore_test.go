package qnn_test

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"github.com/qnnlab/qnnlab/qnn/internal/tabular"
)

const visitsCSV = `id,day,size,city,floor,kind
10,13/02/2024,2.5,Oslo,2,dog
9,01/03/2024,,Bern,10,cat
11,02/01/2024,1.5,,2,dog
8,,4.5,Oslo,1,cat
`

// formatCells returns the names and the cells of d, or its error.
func formatCells(d *qnn.Dataset) string {
	columns, err := d.GetColumns()
	if err != nil {
		return err.Error()
	}
	var parts []string
	for _, c := range columns {
		if c.Kind == qnn.NumericColumn {
			parts = append(parts, fmt.Sprint(c.Name, c.Numbers))
		} else {
			parts = append(parts, fmt.Sprintf("%s[%s]", c.Name, strings.Join(c.Text, "|")))
		}
	}
	return strings.Join(parts, " ")
}

func TestRowAndColumnOperations(t *testing.T) {
	d := readText(t, visitsCSV, tabular.Options{})
	before := formatCells(d)
	listIDs := func(d *qnn.Dataset) *qnn.Dataset { return d.SelectColumns("id") }
	march := time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		actual   *qnn.Dataset
		expected string
	}{
		{d.SelectColumns("kind", "city", "id"), "kind[dog|cat|dog|cat] city[Oslo|Bern||Oslo] id[10|9|11|8]"},
		{d.DropColumns("id", "day", "city", "kind"), "size[2.5 NaN 1.5 4.5] floor[2 10 2 1]"},
		{listIDs(d.PreviewRows(2)), "id[10|9]"},
		{listIDs(d.PreviewRows(-1)), "id[8]"},
		{listIDs(d.PreviewRows(math.MinInt)), "id[10|9|11|8]"},
		{listIDs(d.SortRows("id")), "id[8|9|10|11]"},
		{listIDs(d.SortRows("day")), "id[11|10|9|8]"},
		{listIDs(d.Subset([]int{1, 2}).SortRows("day")), "id[11|9]"},
		{d.RenameColumn("id", "n").RenameColumn("city", "town").RenameColumn("kind", "pet").RenameColumn("pet", "pet").DropColumns("day", "size", "floor"),
			"n[10|9|11|8] town[Oslo|Bern||Oslo] pet[dog|cat|dog|cat]"},
		{listIDs(d.SortRows("id")).AddColumn("i", qnn.Row.GetIndex), "id[8|9|10|11] i[0 1 2 3]"},
		{listIDs(d.SortRows("-size")), "id[8|10|11|9]"},
		{listIDs(d.SortRows("-city", "floor")), "id[8|10|9|11]"},
		{listIDs(d.DropIncomplete()), "id[10|8]"},
		{listIDs(d.DropIncomplete("day", "city")), "id[10|9]"},
		{listIDs(d.FilterRows(func(r qnn.Row) bool { return r.GetText("city") == "Oslo" && r.GetNumber("id") > 8 })), "id[10]"},
		{listIDs(d.FilterRows(func(r qnn.Row) bool { return !r.IsMissing("day") && r.GetTime("day").Before(march) })), "id[10|11]"},
		{d.PreviewRows(0).SortRows("size").DropColumns("id", "day").AddColumn("one", func(qnn.Row) int { return 1 }), "size[] city[] floor[] kind[] one[]"},
		{listIDs(d).AddColumn("n", func(r qnn.Row) int { return r.GetRowNumber() }), "id[10|9|11|8] n[1 2 3 4]"},
		{d.AddColumn("size", func(r qnn.Row) bool { return r.GetNumber("size") > 2 }).DropColumns("id", "day", "city"), "size[1 0 0 1] floor[2 10 2 1] kind[dog|cat|dog|cat]"},
		{d.AddColumn("day", func(r qnn.Row) time.Time { return r.GetTime("day") }).SelectColumns("day"), "day[2024-02-13|2024-03-01|2024-01-02|]"},
		{listIDs(d.SortRows("id").PreviewRows(2)).AddRowNumbers("row"), "row[4|2] id[8|9]"},
		{d.CountValues("city"), "city[Oslo|Bern|] count[2 1 1] share[0.5 0.25 0.25]"},
		{d.CountValues("floor", "kind"), "floor[2|1|10] kind[dog|cat|cat] count[2 1 1] share[0.5 0.25 0.25]"},
		{d.CountValues("city").CountValues("count"), "count[1|2] count (2)[2 1] share[0.6666666666666666 0.3333333333333333]"},
		{d.CrossTabulate("floor", "city"), "floor[1|2|10] Bern[0 0 1] Oslo[1 1 0] NaN[0 1 0]"},
		{d.CrossTabulate("day", "kind").SelectColumns("day"), "day[02/01/2024|13/02/2024|01/03/2024|]"},
		{d.SummarizeBy("city").SelectColumns("column", "city", "count", "missing", "median"),
			"column[size|size|size|floor|floor|floor] city[Bern|Oslo||Bern|Oslo|] count[0 2 1 1 2 1] missing[1 0 0 0 0 0] median[NaN 3.5 1.5 10 1.5 2]"},
		{d.PreviewRows(0).SummarizeBy("kind").SelectColumns("mean"), "mean[]"},
	} {
		if actual := formatCells(c.actual); actual != c.expected || c.actual.String() == "" {
			t.Errorf("cells = %s, expected %s", actual, c.expected)
		}
		if c.actual.X != nil {
			c.actual.X.Zero()
		}
		for _, cells := range c.actual.Aside {
			clear(cells)
		}
	}
	if after := formatCells(d); after != before {
		t.Errorf("the source changed to %s, from %s", after, before)
	}
}

func TestChooseLabelEqualsReadingAgain(t *testing.T) {
	text := strings.Replace(visitsCSV, "1.5,,2", "1.5,Rome,2", 1)
	formatDataset := func(d *qnn.Dataset) string {
		return fmt.Sprint(d.Err, d.Schema(), d.X.RawMatrix().Data, d.Y, d.Columns())
	}
	for _, first := range []string{"kind", "floor", "city"} {
		d := readText(t, text, tabular.Options{Label: first})
		for _, second := range []string{"kind", "floor", "city", ""} {
			actual, expected := formatDataset(d.ChooseLabel(second)), formatDataset(readText(t, text, tabular.Options{Label: second, NoLabel: second == ""}))
			if actual != expected {
				t.Errorf("from %s to %q: dataset = %s, expected %s", first, second, actual, expected)
			}
		}
	}
	upper := readText(t, text, tabular.Options{}).AddColumn("kind", func(r qnn.Row) string { return strings.ToUpper(r.GetText("kind")) })
	if !slices.Equal(upper.Classes, []string{"CAT", "DOG"}) || upper.Label != "kind" {
		t.Errorf("a replaced label gave %v", upper)
	}
}

func TestDerivedColumnsKeepTheirRoles(t *testing.T) {
	visits, penguins := readText(t, visitsCSV, tabular.Options{}), datasets.Penguins()
	formatName := func(r qnn.Row) string { return fmt.Sprint("P", r.GetRowNumber()) }
	for _, d := range []*qnn.Dataset{visits.AddColumn("id", formatName), penguins.AddColumn("id", formatName)} {
		if kind := d.GetColumn("id").Kind; kind != qnn.IdentifierColumn {
			t.Errorf("kind = %v, expected identifier", kind)
		}
	}
	two := penguins.FilterRows(func(r qnn.Row) bool { return r.GetText("species") != "Chinstrap" })
	if actual := two.ChooseLabel("species").Classes; len(two.Classes) != 3 || !slices.Equal(actual, []string{"Adelie", "Gentoo"}) {
		t.Errorf("classes = %q, expected those that occur", actual)
	}
	if summary := visits.ChooseLabel("floor").String(); strings.Contains(summary, "The label is") {
		t.Errorf("summary has a stale note:\n%s", summary)
	}
}

func TestExplorationErrors(t *testing.T) {
	d := readText(t, visitsCSV, tabular.Options{})
	var nilDataset *qnn.Dataset
	qtest.ExpectErrors(t, map[string]error{
		`unknown column "sise": the nearest is "size"`:     d.SelectColumns("sise").SortRows("id").CountValues("id").Err,
		`unknown column "City": the nearest is "city"`:     d.FilterRows(func(r qnn.Row) bool { return r.GetText("City") == "" }).Err,
		`unknown column "weight": the columns are "id"`:    d.GetColumn("weight").Err,
		`unknown column "city=Oslo"`:                       d.DropColumns("city=Oslo").Err,
		`unknown column "flor": the nearest is "floor"`:    d.SortRows("-flor").Err,
		`the nearest is "body_mass_g"`:                     datasets.Penguins().SummarizeBy("mass").Err,
		`column "id" is given twice`:                       d.SelectColumns("id", "id").Err,
		`GetNumber("city"): row 1 has the text "Oslo"`:     d.AddColumn("a", func(r qnn.Row) float64 { return r.GetNumber("city") }).Err,
		`"12/02/2024" may start with the day or the`:       readText(t, strings.Replace(visitsCSV, "13/", "12/", 1), tabular.Options{}).SortRows("day").Err,
		`"Oslo" is not a date`:                             d.FilterRows(func(r qnn.Row) bool { return r.GetTime("city").IsZero() }).Err,
		`the label, "size", holds measurements`:            d.ChooseLabel("size").Err,
		`is missing in row 3; call DropIncomplete("city")`: d.SortRows("id").ChooseLabel("city").Err,
		"no other column has":                              d.RenameColumn("id", "day").Err,
		"too large for a feature":                          d.AddColumn("n", func(qnn.Row) int { return math.MinInt }).Err,
		"no column is left":                                d.SelectColumns().Err,
		"no features":                                      d.SelectColumns("id", "kind").ValidateForTraining(),
		"no rows":                                          d.FilterRows(func(qnn.Row) bool { return false }).Validate(),
		"no numeric column":                                d.SelectColumns("floor", "city").SummarizeBy("floor").Err,
		"that no column has":                               d.AddRowNumbers("id").Err,
		`duplicate name "city=Oslo"`:                       d.AddColumn("city=Oslo", func(qnn.Row) int { return 1 }).Err,
		"FilterRows is nil":                                d.FilterRows(nil).Err,
		"needs the name of a column":                       d.CountValues().Err,
		"the dataset is nil": errors.Join(nilDataset.PreviewRows(1).Err, nilDataset.SortRows("a").Err, nilDataset.CrossTabulate("a", "b").Err,
			nilDataset.ChooseLabel("").Err, nilDataset.DropColumns().Err, nilDataset.AddColumn("a", qnn.Row.GetRowNumber).Err),
	})
	if err := d.ChooseLabel("knid").Err; !errors.Is(err, qnn.ErrUnknownColumn) {
		t.Errorf("error = %v, expected it to wrap ErrUnknownColumn", err)
	}
}

// TestRowsKeepTheirIdentity applies random operations to a dataset and to a list of its row numbers.
func TestRowsKeepTheirIdentity(t *testing.T) {
	source := datasets.Penguins().AddRowNumbers("id")
	masses, islands := source.GetColumn("body_mass_g").Numbers, source.GetColumn("island").Text
	rapid.Check(t, func(t *rapid.T) {
		d, expected := source, make([]int, len(masses))
		for i := range expected {
			expected[i] = i + 1
		}
		for _, operation := range rapid.SliceOfN(rapid.IntRange(0, 5), 1, 6).Draw(t, "operations") {
			switch limit := rapid.Float64Range(2500, 4000).Draw(t, "limit"); operation {
			case 0:
				d = d.FilterRows(func(r qnn.Row) bool { return r.GetNumber("body_mass_g") > limit })
				expected = slices.DeleteFunc(expected, func(row int) bool { return !(masses[row-1] > limit) })
			case 1:
				d = d.SortRows("island", "-body_mass_g")
				slices.SortStableFunc(expected, func(a, b int) int {
					return cmp.Or(cmp.Compare(islands[a-1], islands[b-1]), cmp.Compare(masses[b-1], masses[a-1]))
				})
			case 2:
				_, d = d.SplitStratified(0.2, uint64(limit))
				expected = slices.Clone(d.RowNumbers)
			case 3:
				d = d.ChooseLabel(rapid.SampledFrom([]string{"island", "species", "year", ""}).Draw(t, "label"))
			case 4:
				d = d.AddColumn("extra", func(r qnn.Row) string { return r.GetText("sex") })
			case 5:
				d = d.SelectColumns("year", "island", "id", "sex", "body_mass_g", "species")
			}
		}
		columns := qtest.Must(d.AddRowNumbers("row").GetColumns("row", "id", "body_mass_g", "island"))
		for i, row := range expected {
			actual := fmt.Sprint(columns[0].CountRows(), columns[0].Numbers[i], columns[1].Numbers[i], columns[2].Numbers[i], columns[3].Text[i])
			if cells := fmt.Sprint(len(expected), row, row, masses[row-1], islands[row-1]); actual != cells {
				t.Fatalf("row count and cells at index %d = %s, expected %s", i, actual, cells)
			}
		}
	})
}

func TestSummarizeByMatchesPandas(t *testing.T) {
	// From pandas 3.0.6: penguins.groupby("sex", dropna=False).bill_length_mm, with count, size - count, sum and describe.
	expected := mat.NewDense(3, 10, []float64{
		165, 0, 6946, 42.09696969697, 4.9034759229678, 32.1, 37.6, 42.8, 46.2, 58,
		168, 0, 7703.6, 45.854761904762, 5.3668957510698, 34.6, 40.975, 46.8, 50.325, 59.6,
		9, 2, 371.7, 41.3, 4.6335731352812, 34.1, 37.8, 42, 44.5, 47.3,
	})
	if actual := datasets.Penguins().GetColumn("bill_length_mm").ComputeQuantile(0.99); math.Abs(actual-55.513) > 1e-9 {
		t.Errorf("quantile 0.99 = %g, expected 55.513", actual)
	}
	actual := datasets.Penguins().SelectColumns("sex", "bill_length_mm").SummarizeBy("sex")
	if !floats.EqualApprox(actual.X.RawMatrix().Data, expected.RawMatrix().Data, 1e-12) {
		t.Errorf("statistics:\n%v\nexpected:\n%v", actual, mat.Formatted(expected))
	}
}

func TestLargeCopiesSetEveryCell(t *testing.T) {
	const rowCount = 600_000 // their memory is then not cleared when it is allocated
	d := newIndexDataset(make([]int, rowCount))
	for range 3 {
		parity := d.AddColumn("parity", func(r qnn.Row) string { return fmt.Sprint("p", r.GetRowNumber()%2) }).SortRows("-x1")
		if sum := mat.Sum(parity.X); sum != rowCount*(rowCount-1)/2+rowCount || parity.X.At(0, 0) != rowCount-1 {
			t.Fatalf("sum of X = %g, expected that of the indexes and a 1 in each row", sum)
		}
		runtime.GC()
	}
}

func TestStaleRowNumbersAreIgnored(t *testing.T) {
	d := newIndexDataset([]int{0, 1, 0}).Subset([]int{2, 1})
	d.X, d.Y = mat.NewDense(3, 1, nil), []int{0, 1, 1} // as a program that oversamples would
	if subset := d.Subset([]int{2}); subset.Validate() != nil || !slices.Equal(subset.RowNumbers, []int{3}) {
		t.Errorf("subset = %v, expected row 3", subset)
	}
}
