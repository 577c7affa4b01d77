package eval

import (
	"slices"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"
)

func TestFoldsAreBalanced(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		y := append(rapid.SliceOfN(rapid.IntRange(0, 4), 0, 80).Draw(t, "labels"), 0, 4)
		folds := Folds{K: rapid.IntRange(2, len(y)).Draw(t, "K"), Seed: rapid.Uint64().Draw(t, "seed")}
		p := qtest.Must(folds.makePartition(&qnn.Dataset{X: mat.NewDense(len(y), 1, nil), Y: y}))
		counts := make([][]int, 6) // the rows per fold of each class, then of all classes
		for fold := range folds.K {
			train, test, _ := p.copySplit(fold)
			if len(train.Y)+len(test.Y) != len(y) {
				t.Fatalf("fold %d: row count = %d + %d, expected %d", fold, len(train.Y), len(test.Y), len(y))
			}
			for class, count := range append(test.Counts(), len(test.Y)) {
				counts[class] = append(counts[class], count)
			}
		}
		for _, foldSizes := range counts {
			if slices.Max(foldSizes)-slices.Min(foldSizes) > 1 {
				t.Fatalf("rows per fold = %v, expected a range <= 1 for each class", counts)
			}
		}
	})
}

func TestFoldsDoNotSplitGroups(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		groups := append(rapid.SliceOfN(rapid.IntRange(-3, 9), 0, 80).Draw(t, "groups"), 100, 101, 102)
		d := makeBlobs(len(groups), 1)
		d.Groups = groups
		p := qtest.Must(Folds{K: 3, Repeats: 2, Seed: rapid.Uint64().Draw(t, "seed")}.makePartition(d))
		for fold := range p.countSplits() {
			train, test, _ := p.copySplit(fold)
			if len(test.Y) == 0 || slices.ContainsFunc(test.Groups, func(g int) bool { return slices.Contains(train.Groups, g) }) {
				t.Fatalf("fold %d: training groups = %v, test groups = %v, expected disjoint non-empty sets", fold, train.Groups, test.Groups)
			}
		}
	})
}

func TestGroupedFoldsAreStratified(t *testing.T) {
	d := makeBlobs(120, 1)
	for row := range d.Y {
		d.Groups = append(d.Groups, row%12) // four groups of each class
	}
	p := qtest.Must(Folds{K: 4}.makePartition(d))
	for fold := range 4 {
		if _, test, _ := p.copySplit(fold); !slices.Equal(test.Counts(), []int{10, 10, 10}) {
			t.Errorf("fold %d: class counts = %v, expected [10 10 10]", fold, test.Counts())
		}
	}
	if _, test, _ := qtest.Must(Folds{K: 4, IgnoreGroups: true}.makePartition(d)).copySplit(0); len(slices.Compact(slices.Sorted(slices.Values(test.Groups)))) <= 3 {
		t.Errorf("test groups = %v, expected more than 3 distinct with IgnoreGroups", test.Groups)
	}
}

func TestFoldsDependOnSeedAndRepeat(t *testing.T) {
	assignFolds := func(seed uint64) [][]int {
		return qtest.Must(Folds{Repeats: 2, Seed: seed}.makePartition(makeBlobs(60, 1))).assignments
	}
	if actual := assignFolds(1); !slices.Equal(actual[0], assignFolds(1)[0]) || slices.Equal(actual[0], actual[1]) || slices.Equal(actual[0], assignFolds(2)[0]) {
		t.Errorf("assignments = %v for seed 1 and %v for seed 2, expected deterministic and distinct repeats", actual, assignFolds(2))
	}
}

func TestFoldsRejectInvalidInput(t *testing.T) {
	d, grouped := makeBlobs(6, 1), makeBlobs(6, 1)
	grouped.Groups = make([]int, 6)
	qtest.ExpectErrors(t, map[string]error{
		"invalid Folds.K 1; cross-validation requires at least 2 folds": qtest.GetError(Folds{K: 1}.makePartition(d)),
		"fold count 7 (Folds.K) exceeds the dataset's row count 6":      qtest.GetError(Folds{K: 7}.makePartition(d)),
		"fold count 2 (Folds.K) exceeds the dataset's group count 1":    qtest.GetError(Folds{}.makePartition(grouped)),
		"invalid Folds.Repeats -1":                                      qtest.GetError(Folds{Repeats: -1}.makePartition(d)),
		"only one class":                                                qtest.GetError(Folds{}.makePartition(d.Subset([]int{0, 3}))),
	})
}
