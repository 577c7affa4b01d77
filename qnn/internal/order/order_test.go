package order

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	_ "github.com/qnnlab/qnnlab/qnn/internal/seeded"
	"pgregory.net/rapid"
)

func generateIndexes(count int) []int {
	indexes := make([]int, count)
	for i := range indexes {
		indexes[i] = i
	}
	return indexes
}

func sortByComparison(indexes []int, keys []float64) {
	slices.SortStableFunc(indexes, func(a, b int) int { return cmp.Compare(-keys[b], -keys[a]) }) // Compare puts NaN first
}

func TestSortIndexesMatchesStableSort(t *testing.T) {
	special := rapid.SampledFrom([]float64{0, math.Copysign(0, -1), 1, -1, math.NaN(), math.Inf(1), math.Inf(-1)})
	rapid.Check(t, func(t *rapid.T) {
		keys := rapid.SliceOf(rapid.OneOf(rapid.Float64(), special)).Draw(t, "keys")
		actual := rapid.Permutation(generateIndexes(len(keys))).Draw(t, "indexes")
		expected := slices.Clone(actual)
		sortByComparison(expected, keys)
		if SortIndexes(actual, keys); !slices.Equal(actual, expected) {
			t.Fatalf("indexes = %v, expected %v", actual, expected)
		}
	})
}

func TestQuantilesMatchSortedValues(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		distinct := rapid.SliceOfN(rapid.Float64Range(-9, 9), 1, 200).Draw(t, "distinct")
		values := rapid.SliceOfN(rapid.SampledFrom(distinct), 30, 500).Draw(t, "values")
		probabilities := slices.Sorted(slices.Values(rapid.SliceOf(rapid.Float64Range(0, 1)).Draw(t, "probabilities")))
		sorted := slices.Sorted(slices.Values(values))
		for k, actual := range ComputeQuantiles(values, probabilities...) {
			h := probabilities[k] * float64(len(values)-1)
			low, high := sorted[int(h)], sorted[int(math.Ceil(h))]
			if expected := low + (h-math.Floor(h))*(high-low); math.Abs(actual-expected) > 1e-12 {
				t.Fatalf("quantile %g = %g, expected %g", probabilities[k], actual, expected)
			}
		}
	})
	infinite := slices.Concat(slices.Repeat([]float64{math.Inf(1), math.Inf(-1)}, 20), []float64{3})
	if actual := ComputeQuantiles(infinite, 0.01, 0.5, 0.99); !slices.Equal(actual, []float64{math.Inf(-1), 3, math.Inf(1)}) {
		t.Errorf("quantiles = %v, expected [-Inf 3 +Inf]", actual)
	}
}

func BenchmarkSortIndexes(b *testing.B) {
	keys, random := make([]float64, 1_000_000), rand.New(rand.NewPCG(1, 1))
	for i := range keys {
		keys[i] = random.NormFloat64()
	}
	for name, sortIndexes := range map[string]func([]int, []float64){"radix": SortIndexes, "comparison": sortByComparison} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				sortIndexes(generateIndexes(len(keys)), keys)
			}
		})
	}
}
