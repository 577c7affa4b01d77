package qnn_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	_ "github.com/qnnlab/qnnlab/qnn/internal/seeded"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"
)

// newIndexDataset returns a dataset whose one feature is the row's index.
func newIndexDataset(labels []int) *qnn.Dataset {
	d := &qnn.Dataset{X: mat.NewDense(len(labels), 1, nil), Y: labels}
	d.X.Apply(func(i, _ int, _ float64) float64 { return float64(i) }, d.X)
	return d
}

func TestSplitsPartitionTheRows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := newIndexDataset(rapid.SliceOfN(rapid.IntRange(0, 4), 2, 200).Draw(t, "labels"))
		n, seed := len(d.Y), rapid.Uint64().Draw(t, "seed")
		size := rapid.IntRange(1, n-1).Draw(t, "size")
		fraction := float64(size) / float64(n)
		for _, split := range []func(float64, uint64) (_, _ *qnn.Dataset){d.Split, d.SplitStratified} {
			first, rest := split(fraction, seed)
			again, _ := split(fraction, seed)
			if len(first.Y) != size || !mat.Equal(first, again) {
				t.Fatalf("row count = %d, expected the same %d rows each time", len(first.Y), size)
			}
			rows, labels := append(mat.Col(nil, 0, first), mat.Col(nil, 0, rest)...), append(first.Y, rest.Y...)
			for i, row := range rows {
				if labels[i] != d.Y[int(row)] {
					t.Fatalf("row %g has lost its label", row)
				}
			}
			if slices.Sort(rows); !slices.Equal(rows, mat.Col(nil, 0, d)) {
				t.Fatalf("the parts hold the rows %v", rows)
			}
		}
		first, _ := d.SplitStratified(fraction, seed)
		for k, count := range d.Counts() {
			if actual := first.Counts()[k]; math.Abs(float64(actual)-fraction*float64(count)) >= 1 {
				t.Fatalf("class %d has %d of its %d rows at fraction %g", k, actual, count, fraction)
			}
		}
	})
}

func TestSplitsKeepGroupsTogether(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := newIndexDataset(rapid.SliceOfN(rapid.IntRange(0, 4), 10, 200).Draw(t, "labels"))
		d.Groups = rapid.SliceOfN(rapid.IntRange(-3, 20), len(d.Y), len(d.Y)).Draw(t, "groups")
		d.Groups[0] = 99 // at least two groups
		fraction, seed := rapid.Float64Range(0.1, 0.9).Draw(t, "fraction"), rapid.Uint64().Draw(t, "seed")
		for _, split := range []func(float64, uint64) (_, _ *qnn.Dataset){d.Split, d.SplitStratified} {
			first, rest := split(fraction, seed)
			if err := errors.Join(first.Validate(), rest.Validate()); err != nil {
				t.Fatal(err)
			}
			if slices.ContainsFunc(first.Groups, func(group int) bool { return slices.Contains(rest.Groups, group) }) {
				t.Fatalf("the parts share a group: %v and %v", first.Groups, rest.Groups)
			}
			rows := slices.Sorted(slices.Values(append(mat.Col(nil, 0, first), mat.Col(nil, 0, rest)...)))
			if !slices.Equal(rows, mat.Col(nil, 0, d)) {
				t.Fatalf("the parts hold the rows %v", rows)
			}
		}
	})
}

func TestGroupedSplitsMeetTheFraction(t *testing.T) {
	// 50 groups of 4 rows. Ten of the groups are of class 1.
	d := newIndexDataset(slices.Concat(make([]int, 160), slices.Repeat([]int{1}, 40)))
	for row := range d.Y {
		d.Groups = append(d.Groups, row/4)
	}
	tested := map[int]bool{}
	for seed := range uint64(50) {
		first, _ := d.Split(0.7, seed)
		stratified, rest := d.SplitStratified(0.7, seed)
		if len(first.Y) != 140 || !slices.Equal(stratified.Counts(), []int{112, 28}) {
			t.Fatalf("seed %d: %d rows and class counts %v, expected 140 and [112 28]", seed, len(first.Y), stratified.Counts())
		}
		for _, group := range rest.Groups {
			tested[group] = true
		}
	}
	if len(tested) != 50 {
		t.Errorf("%d groups were in the second part for some seed, expected all 50", len(tested))
	}
	clear(d.Groups)
	if first, _ := d.Split(0.7, 1); !strings.Contains(first.String(), "all rows are in one group") {
		t.Errorf("one group gave %v", first)
	}
}

func TestSplitShufflesAndCopies(t *testing.T) {
	d := newIndexDataset(make([]int, 100))
	a, _ := d.Split(0.5, 1)
	b, _ := d.Split(0.5, 2)
	if slices.IsSorted(mat.Col(nil, 0, a)) || mat.Equal(a, b) {
		t.Error("the rows were not shuffled by the seed")
	}
	if a.X.Zero(); mat.Sum(d) != 4950 {
		t.Error("a part shares memory with the whole")
	}
}

func TestValidateErrors(t *testing.T) {
	d := newIndexDataset([]int{0, 1, 0})
	percent, _ := d.Split(70, 1)
	for expected, invalid := range map[string]*qnn.Dataset{
		"is nil":                                nil,
		"no rows":                               {X: &mat.Dense{}},
		"3 rows but 2 labels":                   {X: d.X, Y: []int{0, 1}},
		"3 rows but 1 Groups":                   {X: d.X, Groups: []int{0}},
		"but 2 feature names":                   {X: d.X, Features: []string{"a", "b"}},
		"row 2 has label 1":                     {X: d.X, Y: d.Y, Classes: []string{"a"}},
		"row 1 has label -1":                    {X: d.X, Y: []int{-1, 0, 1}},
		`duplicate name "a" in Dataset.Classes`: {X: d.X, Y: d.Y, Classes: []string{"a", "a"}},
		"splitting 3 rows at 70":                percent,
		"row index 3 out of range [0, 3)":       d.Subset([]int{3}),
		"every row has a missing":               (&qnn.Dataset{X: mat.NewDense(1, 1, []float64{math.NaN()})}).DropIncomplete(),
	} {
		qtest.ExpectErrors(t, map[string]error{expected: invalid.Validate()})
		if !strings.Contains(invalid.String(), expected) || invalid != nil && invalid.Notes != nil {
			t.Errorf("summary = %v, expected the error %q and no notes", invalid, expected)
		}
	}
}

func TestSummary(t *testing.T) {
	d := &qnn.Dataset{
		X: mat.NewDense(3, 1, []float64{1, math.NaN(), 3}), Y: []int{0, 1, 1},
		Name: "<i>", Features: []string{"<b>"}, Classes: []string{"<script>", "=1+1"},
	}
	for _, expected := range []string{"3 rows, 1 feature", "<script> (1), =1+1 (2)", "Missing cells: 1"} {
		if !strings.Contains(d.String(), expected) {
			t.Errorf("no %q in\n%v", expected, d)
		}
	}
	if html := d.HTML(); strings.Count(html, "&lt;") != 5 || strings.Contains(html, "<script") {
		t.Errorf("names were not escaped in %s", html)
	}
	if actual := d.DropIncomplete(); !slices.Equal(mat.Col(nil, 0, actual), []float64{1, 3}) || !slices.Equal(actual.Y, []int{0, 1}) {
		t.Errorf("the complete rows are %v", actual)
	}
}
