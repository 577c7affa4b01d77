// Package order sorts numbers and computes their quantiles, in linear time.
package order

import (
	"math"
	"math/rand/v2"
	"slices"
)

// SortIndexes stably sorts indexes by keys[index], with NaN last. It is a radix sort,
// which is several times as fast as slices.SortStableFunc (see BenchmarkSortIndexes).
func SortIndexes(indexes []int, keys []float64) {
	const digitBits, digitMask = 11, 1<<11 - 1
	type item struct {
		key   uint64
		index int
	}
	items, buffer := make([]item, len(indexes)), make([]item, len(indexes))
	var varyingBits uint64
	for i, index := range indexes {
		items[i] = item{toOrderedBits(keys[index]), index}
		varyingBits |= items[i].key ^ items[0].key
	}
	for shift := 0; shift < 64; shift += digitBits {
		if varyingBits>>shift&digitMask == 0 {
			continue
		}
		var offsets [digitMask + 1]int
		for _, it := range items {
			offsets[it.key>>shift&digitMask]++
		}
		total := 0
		for digit, count := range offsets {
			offsets[digit], total = total, total+count
		}
		for _, it := range items {
			offset := &offsets[it.key>>shift&digitMask]
			buffer[*offset] = it
			*offset++
		}
		items, buffer = buffer, items
	}
	for i, it := range items {
		indexes[i] = it.index
	}
}

// toOrderedBits maps floats to integers in the same order, with -0 equal to 0 and NaN last.
func toOrderedBits(v float64) uint64 {
	switch {
	case math.IsNaN(v):
		return math.MaxUint64
	case v < 0:
		return ^math.Float64bits(v)
	}
	return math.Float64bits(v) | 1<<63
}

// ComputeQuantiles returns the quantile of values at each of the ascending probabilities.
// For the sorted values x and h = p(n-1), that is
//
//	x[⌊h⌋] + (h - ⌊h⌋)(x[⌊h⌋+1] - x[⌊h⌋]),
//
// as in pandas and R, or NaN if n is 0. It reorders values, which must hold no NaN.
func ComputeQuantiles(values []float64, probabilities ...float64) []float64 {
	quantiles, start := slices.Repeat([]float64{math.NaN()}, len(probabilities)), 0
	for k := 0; k < len(quantiles) && len(values) > 0; k++ {
		rank, fraction := math.Modf(probabilities[k] * float64(len(values)-1))
		selectRank(values[start:], int(rank)-start)
		start = int(rank)
		if quantiles[k] = values[start]; fraction > 0 && !math.IsInf(quantiles[k], 0) {
			quantiles[k] += fraction * (slices.Min(values[start+1:]) - quantiles[k])
		}
	}
	return quantiles
}

// selectRank partitions values around the one that a sort would put at index rank (quickselect).
func selectRank(values []float64, rank int) {
	for len(values) > 12 {
		pivot := values[rand.IntN(len(values))] // the result does not depend on it
		end := partitionBelow(values, pivot)
		if rank < end {
			values = values[:end]
			continue
		}
		if math.IsInf(pivot, 1) {
			return
		} else if end < len(values)/8 { // many values may equal the pivot
			if end += partitionBelow(values[end:], math.Nextafter(pivot, math.Inf(1))); rank < end {
				return
			}
		}
		values, rank = values[end:], rank-end
	}
	slices.Sort(values)
}

// partitionBelow moves the values below limit to the front, and returns their count.
func partitionBelow(values []float64, limit float64) (count int) {
	for i, v := range values {
		values[i], values[count] = values[count], v
		isBelow := 0 // compiles without a branch, which would be unpredictable
		if v < limit {
			isBelow = 1
		}
		count += isBelow
	}
	return count
}
