package sampling

import (
	"math"
	"slices"
	"strings"
	"testing"

	_ "github.com/qnnlab/qnnlab/qnn/internal/seeded"
	"pgregory.net/rapid"
)

const stratumCount = 5

// drawRows returns at least three rows. If they have Groups, they have at least three.
func drawRows(t *rapid.T, withGroups bool) Rows {
	r := Rows{Count: rapid.IntRange(3, 120).Draw(t, "row count")}
	if rapid.Bool().Draw(t, "stratified") {
		r.Strata = rapid.SliceOfN(rapid.IntRange(0, stratumCount-1), r.Count, r.Count).Draw(t, "strata")
	}
	if withGroups {
		r.Groups = append(rapid.SliceOfN(rapid.IntRange(-3, 9), r.Count-3, r.Count-3).Draw(t, "groups"), 100, 101, 102)
	}
	return r
}

// drawSplit splits r at a fraction that leaves neither part empty.
func drawSplit(t *rapid.T, r Rows) (first, rest []int, fraction float64) {
	fraction = rapid.Float64Range(0.6, float64(r.Count)-0.6).Draw(t, "expected size") / float64(r.Count)
	first, rest, err := r.Split(fraction, rapid.Uint64().Draw(t, "seed"))
	if err != nil {
		t.Fatal(err)
	}
	return first, rest, fraction
}

func listIndexes(count int) []int {
	indexes := make([]int, count)
	for i := range indexes {
		indexes[i] = i
	}
	return indexes
}

func countByStratum(r Rows, rows []int) (counts [stratumCount]int) {
	for _, row := range rows {
		if r.Strata == nil {
			counts[0]++
		} else {
			counts[r.Strata[row]]++
		}
	}
	return counts
}

// listFoldRows returns the row indexes of each fold.
func listFoldRows(assignment []int, foldCount int) [][]int {
	folds := make([][]int, foldCount)
	for row, fold := range assignment {
		folds[fold] = append(folds[fold], row)
	}
	return folds
}

// expectPartition checks that the parts are non-empty, hold each row once and split no group.
func expectPartition(t *rapid.T, r Rows, parts ...[]int) {
	t.Helper()
	if actual := slices.Sorted(slices.Values(slices.Concat(parts...))); !slices.Equal(actual, listIndexes(r.Count)) {
		t.Fatalf("sorted row indexes = %v, expected each of [0, %d) once", actual, r.Count)
	}
	partByGroup := map[int]int{}
	for i, rows := range parts {
		if len(rows) == 0 {
			t.Fatalf("part %d is empty", i)
		}
		if r.Groups == nil {
			continue
		}
		for _, row := range rows {
			if part, ok := partByGroup[r.Groups[row]]; ok && part != i {
				t.Fatalf("group %d spans parts %d and %d", r.Groups[row], part, i)
			}
			partByGroup[r.Groups[row]] = i
		}
	}
}

func TestSplitIsPartition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := drawRows(t, rapid.Bool().Draw(t, "grouped"))
		first, rest, _ := drawSplit(t, r)
		expectPartition(t, r, first, rest)
	})
}

func TestSplitPreservesProportions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := drawRows(t, false)
		first, _, fraction := drawSplit(t, r)
		if expected := int(math.Round(fraction * float64(r.Count))); len(first) != expected {
			t.Fatalf("first part size = %d, expected %d", len(first), expected)
		}
		actual := countByStratum(r, first)
		for k, size := range countByStratum(r, listIndexes(r.Count)) {
			if expected := float64(size*len(first)) / float64(r.Count); math.Abs(float64(actual[k])-expected) >= 1 {
				t.Fatalf("stratum %d: row count = %d, expected within 1 of %g", k, actual[k], expected)
			}
		}
	})
}

func TestGroupedSamplingPreservesProportions(t *testing.T) {
	r := Rows{Count: 120}
	for row := range r.Count { // four groups of ten rows in each of three strata
		r.Strata, r.Groups = append(r.Strata, row%3), append(r.Groups, row%12)
	}
	rapid.Check(t, func(t *rapid.T) {
		seed := rapid.Uint64().Draw(t, "seed")
		first, _, err := r.Split(0.25, seed)
		if err != nil {
			t.Fatal(err)
		}
		for _, rows := range append(listFoldRows(r.AssignFolds(4, 1, seed)[0], 4), first) {
			if actual, expected := countByStratum(r, rows), [stratumCount]int{10, 10, 10}; actual != expected {
				t.Fatalf("stratum sizes = %v, expected %v", actual, expected)
			}
		}
	})
}

func TestSplitRejectsInvalidInput(t *testing.T) {
	for _, c := range []struct {
		rows     Rows
		fraction float64
		expected string
	}{
		{Rows{Count: 10}, 0.01, "invalid fraction: splitting 10 rows at 0.01"},
		{Rows{Count: 10}, 0.99, "invalid fraction: splitting 10 rows at 0.99"},
		{Rows{Count: 10}, math.NaN(), "invalid fraction: splitting 10 rows at NaN"},
		{Rows{}, 0.5, "invalid fraction: splitting 0 rows at 0.5"},
		{Rows{Count: 4, Groups: []int{7, 7, 7, 7}}, 0.5, "all rows are in one group"},
	} {
		if _, _, err := c.rows.Split(c.fraction, 1); err == nil || !strings.HasPrefix(err.Error(), c.expected) {
			t.Errorf("error = %v, expected it to start with %q", err, c.expected)
		}
	}
}

func TestSubsampleMeetsQuotas(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := drawRows(t, rapid.Bool().Draw(t, "grouped"))
		sampleSize, minStratumSize := rapid.IntRange(1, r.Count).Draw(t, "sample size"), rapid.IntRange(0, 10).Draw(t, "minimum stratum size")
		rows := r.DrawSubsample(sampleSize, minStratumSize, rapid.Uint64().Draw(t, "seed"))
		if len(slices.Compact(slices.Sorted(slices.Values(rows)))) != len(rows) {
			t.Fatalf("row indexes = %v, expected no duplicates", rows)
		}
		actual := countByStratum(r, rows)
		for k, size := range countByStratum(r, listIndexes(r.Count)) {
			expected := max(float64(size*sampleSize)/float64(r.Count), float64(min(size, minStratumSize)))
			if math.Abs(float64(actual[k])-expected) > 0.5 {
				t.Fatalf("stratum %d: row count = %d, expected within 0.5 of %g", k, actual[k], expected)
			}
		}
	})
}

func TestFoldsArePartitions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := drawRows(t, rapid.Bool().Draw(t, "grouped"))
		foldCount, repeatCount := rapid.IntRange(1, r.CountGroups()).Draw(t, "fold count"), rapid.IntRange(1, 3).Draw(t, "repeat count")
		assignments := r.AssignFolds(foldCount, repeatCount, rapid.Uint64().Draw(t, "seed"))
		if len(assignments) != repeatCount {
			t.Fatalf("repeat count = %d, expected %d", len(assignments), repeatCount)
		}
		for _, assignment := range assignments {
			expectPartition(t, r, listFoldRows(assignment, foldCount)...)
		}
	})
}

func TestFoldsPreserveProportions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := drawRows(t, false)
		foldCount := rapid.IntRange(1, r.Count).Draw(t, "fold count")
		var sizes [stratumCount + 1][]int // the rows per fold of each stratum, then of all strata
		for _, rows := range listFoldRows(r.AssignFolds(foldCount, 1, rapid.Uint64().Draw(t, "seed"))[0], foldCount) {
			counts := countByStratum(r, rows)
			for k, count := range append(counts[:], len(rows)) {
				sizes[k] = append(sizes[k], count)
			}
		}
		for _, counts := range sizes {
			if slices.Max(counts)-slices.Min(counts) > 1 {
				t.Fatalf("rows per fold = %v, expected a range <= 1", counts)
			}
		}
	})
}

func TestCountGroups(t *testing.T) {
	for expected, r := range map[int]Rows{4: {Count: 4}, 3: {Count: 4, Groups: []int{7, -1, 7, 0}}} {
		if actual := r.CountGroups(); actual != expected {
			t.Errorf("%+v: group count = %d, expected %d", r, actual, expected)
		}
	}
}

func TestIndexesDependOnlyOnSeed(t *testing.T) {
	r := Rows{Count: 60, Strata: slices.Repeat([]int{0, 1, 2}, 20)}
	for name, drawIndexes := range map[string]func(seed uint64) []int{
		"Split":         func(seed uint64) []int { first, _, _ := r.Split(0.5, seed); return first },
		"DrawSubsample": func(seed uint64) []int { return r.DrawSubsample(30, 0, seed) },
		"AssignFolds":   func(seed uint64) []int { return r.AssignFolds(5, 1, seed)[0] },
	} {
		if actual, expected := drawIndexes(1), drawIndexes(1); !slices.Equal(actual, expected) {
			t.Errorf("%s: indexes = %v, expected %v for the same seed", name, actual, expected)
		}
		if actual := drawIndexes(2); slices.Equal(actual, drawIndexes(1)) {
			t.Errorf("%s: indexes = %v for both seeds, expected them to differ", name, actual)
		}
	}
}
