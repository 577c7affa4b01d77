package qnn_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"github.com/qnnlab/qnnlab/qnn/internal/tabular"
)

func readText(t *testing.T, text string, o tabular.Options) *qnn.Dataset {
	t.Helper()
	d, err := tabular.Read(t.Context(), strings.NewReader(text), o)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// formatMatch formats the rows and labels of d after matching to s, or the error.
func formatMatch(t *testing.T, s qnn.Schema, d *qnn.Dataset) string {
	t.Helper()
	formatDataset := func(d *qnn.Dataset) string {
		labels := []string{}
		for _, y := range d.Y {
			labels = append(labels, fmt.Sprint(y, ":", d.Schema().Classes[y]))
		}
		return fmt.Sprint(d.X.RawMatrix().Data, labels)
	}
	before := formatDataset(d)
	once, err := s.Match(d)
	if err != nil {
		return err.Error()
	}
	if twice, err := s.Match(once); err != nil || formatDataset(twice) != formatDataset(once) || formatDataset(d) != before {
		t.Errorf("matching %s changed it, or gave another result the second time (%v)", before, err)
	}
	return formatDataset(once)
}

func TestMatchSecondFile(t *testing.T) {
	const (
		named    = "size,color,age,kind\n1,blue,2,cat\n3,red,4,dog\n"
		unnamed  = "1,blue,2,cat\n3,red,4,dog\n5,red,6,cat\n"
		numbered = "a,doors,y\n1,2,0\n1,many,1\n1,none,1\n"
		sparse   = "1 1:1 3:1\n2 2:1\n"
		both     = "[5 0 1 6 7 1 0 8] [1:dog 0:cat]"
	)
	var none tabular.Options
	for _, c := range []struct {
		name, first, second string
		options             tabular.Options
		expected            string
	}{
		{"same columns", named, "size,color,age,kind\n5,red,6,dog\n7,blue,8,cat\n", none, both},
		{"another order", named, "age,size,color,kind\n6,5,red,dog\n8,7,blue,cat\n", none, both},
		{"label first", named, "kind,size,age,color\ndog,5,6,red\ncat,7,8,blue\n", none, both},
		{"extra columns", named, "n,size,color,age,kind,note\n1,5,red,6,dog,u\n2,7,blue,8,cat,v\n", none, both},
		{"other case", named, "Size,COLOR,a_ge,Kind\n5,Red,6,DOG\n7,blue,8,cat.\n", none, both},
		{"full-width letters", named, "size,color,age,kind\n5,ｒｅｄ,6,ＤＯＧ\n7,blue,8,cat\n", none, both},
		{"label renamed", named, "size,color,age,animal\n5,red,6,dog\n7,blue,8,cat\n", none, both},
		{"numbers as text", named, "size,color,age,kind\n5.0,red,6,dog\n7,blue,8,cat\n", tabular.Options{Text: []string{"size"}}, both},
		{"one category and class", named, "size,color,age,kind\n5,red,6,dog\n", none, "[5 0 1 6] [1:dog]"},
		{"new category and class", named, "size,color,age,kind\n5,green,6,ant\n7,,8,dog\n", none, "[5 0 0 6 7 NaN NaN 8] [2:ant 1:dog]"},
		{"empty columns", named, "size,color,age,kind\n5,,,dog\n", none, "[5 NaN NaN NaN] [1:dog]"},
		{"like an identifier", named, "size,color,age,kind\n1,a,1,cat\n1,b,1,cat\n1,c,1,cat\n1,d,1,cat\n1,e,1,cat\n1,red,1,cat\n", none, "1 0 0 1 1 0 1 1] [0:cat"},
		{"no label column", named, "size,color,age\n5,red,6\n7,blue,8\n", none, "[5 0 1 6 7 1 0 8] []"},
		{"no label column, text last", named, "size,age,color\n5,6,red\n7,8,blue\n", none, "[5 0 1 6 7 1 0 8] []"},
		{"no label column, fractions last", named, "size,color,age\n5,red,0.1\n7,blue,1e-9\n", none, "[5 0 1 0.1 7 1 0 1e-09] []"},
		{"empty label column", named, "size,color,age,kind\n5,red,6,?\n", none, "[5 0 1 6] []"},
		{"looks numeric", numbered, "a,doors,y\n5,2.0,1\n6,4,0\n", none, "[5 1 0 0 6 0 0 0] [1:1 0:0]"},
		{"class spellings", numbered, "a,doors,y\n5,many,1.0\n6,many,+0\n", tabular.Options{Text: []string{"y"}}, "[1:1 0:0]"},
		{"data unnamed", named, "5,red,6,dog\n7,blue,8,cat\n", none, both},
		{"data unnamed, column empty", named, "5,,6,dog\n7,,8,cat\n", none, "[5 NaN NaN 6 7 NaN NaN 8]"},
		{"model unnamed", unnamed, "size,color,age,kind\n5,red,6,dog\n7,blue,8,cat\n", none, both},
		{"both unnamed", unnamed, "5,red,6,dog\n", none, "[5 0 1 6] [1:dog]"},
		{"sparse and narrower", sparse, "2 1:5\n", none, "[5 0 0] [1:2]"},
		{"sparse and wider", sparse, "2 1:5 4:1\n", none, "[5 0 0] [1:2]"},

		{"column lacking", named, "size,colour,age,kind\n5,red,6,dog\n", none, `the data has no column "color"; the nearest is "colour"; the columns are "size", "colour"`},
		{"words for numbers", named, "size,color,age,kind\nbig,red,6,dog\n", none, `takes numbers in column "size", but the data has "big"`},
		{"numbers for words", named, "size,color,age,kind\n5,1,6,dog\n", none, `takes text in column "color"`},
		{"unnamed, no label column", unnamed, "5,red,6\n7,blue,8\n", none, "the data has no feature names to match by; if what was read as its label is a feature, read it with NoLabel"},
		{"unnamed, extra column", unnamed, "5,red,6,9,dog\n", none, "takes 3 columns, but the data has 4"},
		{"sparse from 0", sparse, "2 0:5\n", none, "counts its columns from 0"},
	} {
		s := readText(t, c.first, none).Schema()
		if actual := formatMatch(t, s, readText(t, c.second, c.options)); !strings.Contains(actual, c.expected) {
			t.Errorf("%s: result = %s, expected %s", c.name, actual, c.expected)
		}
	}
}

func TestMatchBareMatrices(t *testing.T) {
	named := readText(t, "size,color,kind\n1,blue,cat\n3,red,dog\n", tabular.Options{})
	bare := &qnn.Dataset{X: mat.NewDense(2, 3, []float64{5, 0, 1, 7, 1, 0}), Y: []int{1, 0}}
	if actual := formatMatch(t, named.Schema(), bare); actual != "[5 0 1 7 1 0] [1:dog 0:cat]" {
		t.Errorf("bare data gave %s", actual)
	}
	if actual := formatMatch(t, qnn.Schema{Features: bare.Schema().Features}, named); actual != "[1 1 0 3 0 1] [0:cat 1:dog]" {
		t.Errorf("a model of a bare matrix gave %s", actual)
	}
	unnamed := readText(t, "1,blue,cat\n3,red,dog\n5,blue,cat\n", tabular.Options{})
	if actual := formatMatch(t, qnn.Schema{Features: bare.Schema().Features}, unnamed); !strings.HasPrefix(actual, "[1 1 0 3 0 1 5 1 0]") {
		t.Errorf("a model of a bare matrix and data without a header gave %s", actual)
	}
	if actual := formatMatch(t, qnn.Schema{}, named); !strings.Contains(actual, "not fitted") {
		t.Errorf("a zero model gave %s", actual)
	}
	if actual := formatMatch(t, qnn.Schema{Features: []string{"a", "b"}}, bare); !strings.Contains(actual, "takes 2 columns, but the data has 3") {
		t.Errorf("too many columns gave %s", actual)
	}
}

func TestMatchDistinguishesSimilarNames(t *testing.T) {
	d := &qnn.Dataset{X: mat.NewDense(1, 2, []float64{1, 2}), Features: []string{"a", "b"}, Y: []int{0}, Classes: []string{"1.0"}}
	if actual := formatMatch(t, qnn.Schema{Features: []string{"a", "A"}}, d); !strings.Contains(actual, `no column "A"`) {
		t.Errorf("result = %s, expected an unknown column", actual)
	}
	s := qnn.Schema{Features: []string{"b", "a"}, Classes: []string{"1", "01"}}
	if actual := formatMatch(t, s, d); !strings.Contains(actual, "could be more than one") {
		t.Errorf("result = %s, expected an ambiguous class", actual)
	}
	if x, err := s.Rows(d); err != nil || x.At(0, 0) != 2 {
		t.Errorf("Rows failed on ambiguous labels, which it does not need: %v", err)
	}
}

func TestSubsetKeepsLabelSparseAndAside(t *testing.T) {
	d := &qnn.Dataset{X: mat.NewDense(2, 1, nil), Label: "y", Sparse: true, Aside: map[string][]string{"id": {"u", "v"}}}
	if sub := d.Subset([]int{1}); sub.Label != "y" || !sub.Sparse || fmt.Sprint(sub.Aside, d.Aside) != "map[id:[v]] map[id:[u v]]" {
		t.Errorf("subset = %#v, expected Label, Sparse and Aside to be kept", sub)
	}
	if d.Aside["id"] = nil; d.Validate() == nil {
		t.Error("Validate accepted an Aside column of the wrong length")
	}
}

func TestMatchClassesByIndexOrName(t *testing.T) {
	// makeDataset returns a dataset with a row for each label.
	makeDataset := func(features []string, classes string, labels ...int) *qnn.Dataset {
		d := &qnn.Dataset{X: mat.NewDense(len(labels), 1, nil), Y: labels, Features: features}
		if classes != "" {
			d.Classes = strings.Fields(classes)
		}
		return d
	}
	named, headerless := []string{"a"}, []string{"x1"}
	bare, numerals := makeDataset(nil, "", 0, 1, 2), makeDataset(named, "1 2 3", 0, 1, 2)
	readFile := func(text string) *qnn.Dataset { return readText(t, text, tabular.Options{}) }
	for name, c := range map[string]struct {
		train, test *qnn.Dataset
		expected    string
	}{
		"bare test":                   {numerals, bare, "[0:1 1:2 2:3]"},
		"bare test lacks a class":     {numerals, makeDataset(nil, "", 1, 2), "[1:2 2:3]"},
		"bare test, names contained":  {makeDataset(named, "-1 0 1", 0), makeDataset(nil, "", 0, 1), "[0:-1 1:0]"},
		"subset of bare test":         {numerals, bare.Subset([]int{0, 1}), "[0:1 1:2]"},
		"subset with feature names":   {numerals, makeDataset(named, "", 0, 1, 2).Subset([]int{0, 1}), "[0:1 1:2]"},
		"subset of bare test, words":  {makeDataset(named, "u v w", 0), bare.Subset([]int{2}), "[2:w]"},
		"labels that are no indexes":  {numerals, makeDataset(nil, "", 1, 3), "[0:1 2:3]"},
		"bare fit":                    {bare, numerals, "[0:0 1:1 2:2]"},
		"bare fit, words":             {bare, makeDataset(named, "u v w", 2, 0), "[2:2 0:0]"},
		"bare fit, new class":         {bare, makeDataset(nil, "", 3, 0), "[3:3 0:0]"},
		"bare fit, other class count": {bare, makeDataset(named, "1 3", 0, 1), "by name or by index"},
		"files with a header":         {readFile("a,y\n0,0\n0,1\n0,0\n0,1\n"), readFile("a,y\n0,1\n0,2\n0,1\n0,2\n"), "[1:1 2:2 1:1 2:2]"},
		"headerless, a class lacking": {makeDataset(headerless, "0 1 2", 0), makeDataset(headerless, "1 2", 0, 1), "[1:1 2:2]"},
		"headerless, shifted":         {makeDataset(headerless, "0 1 2", 0), makeDataset(headerless, "1 2 3", 0), "by name or by index"},
		"headerless, named model":     {numerals, makeDataset(headerless, "0 1 2", 0, 1), "[3:0 0:1]"},
	} {
		if actual := formatMatch(t, c.train.Schema(), c.test); !strings.Contains(actual, c.expected) {
			t.Errorf("%s: result = %s, expected %s", name, actual, c.expected)
		}
	}
}

func TestMatchWrapsSentinelErrors(t *testing.T) {
	s, x := qnn.Schema{Features: []string{"a", "b"}}, mat.NewDense(1, 3, nil)
	for _, c := range []struct{ actual, expected error }{
		{qtest.GetError(s.Rows(x)), qnn.ErrShape},
		{qtest.GetError(s.Match(&qnn.Dataset{X: x})), qnn.ErrShape},
		{qtest.GetError(s.Match(&qnn.Dataset{X: x, Features: []string{"x1", "x2", "x3"}})), qnn.ErrShape},
		{qtest.GetError(s.Match(&qnn.Dataset{X: x, Y: []int{0, 1}})), qnn.ErrShape},
		{qtest.GetError(s.Rows(&qnn.Dataset{X: x, Features: []string{"a", "c", "d"}})), qnn.ErrUnknownColumn},
		{qtest.GetError(qnn.Schema{}.Match(&qnn.Dataset{X: x})), qnn.ErrNotFitted},
	} {
		if !errors.Is(c.actual, c.expected) {
			t.Errorf("error = %v, expected one that wraps %q", c.actual, c.expected)
		}
		qtest.ExpectErrors(t, map[string]error{c.expected.Error(): c.actual})
	}
}
