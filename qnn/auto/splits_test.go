package auto

import (
	"cmp"
	"math"
	"slices"
	"testing"

	_ "github.com/qnnlab/qnnlab/qnn/internal/seeded"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"
)

// computeLogLikelihood returns that of the labels of cells under their own frequencies.
func computeLogLikelihood(cells []cell) (logLikelihood float64, classCount int) {
	frequencies := make([]float64, 3)
	for _, c := range cells {
		frequencies[c.label] += 1 / float64(len(cells))
	}
	return -float64(len(cells)) * stat.Entropy(frequencies), floats.Count(func(p float64) bool { return p > 0 }, frequencies)
}

func TestFirstSplitMatchesExhaustiveSearch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cells := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) cell {
			value := rapid.IntRange(0, 9).Draw(t, "value")
			return cell{float64(value), min(value/3+rapid.IntRange(0, 1).Draw(t, "noise"), 2)}
		}), 1, 60).Draw(t, "cells")
		slices.SortFunc(cells, func(a, b cell) int { return cmp.Compare(a.value, b.value) })
		total, classCount := computeLogLikelihood(cells)
		gains := make([]float64, len(cells))
		for i := 1; i < len(cells); i++ {
			if cells[i-1].value < cells[i].value {
				left, _ := computeLogLikelihood(cells[:i])
				right, _ := computeLogLikelihood(cells[i:])
				gains[i] = left + right - total - float64(classCount+1)
			}
		}
		actual, indexes := 0.0, findSplits(cells, 3, 4)
		if indexes != nil {
			actual = gains[indexes[0]]
		}
		if expected := floats.Max(gains); math.Abs(actual-expected) > 1e-9 || len(indexes) > 4 {
			t.Fatalf("splits = %v, of which the first gains %g; expected at most 4, and %g", indexes, actual, expected)
		}
	})
}
