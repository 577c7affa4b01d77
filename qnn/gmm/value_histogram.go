package gmm

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A valueHistogram holds the distinct values of a column in ascending order, with their counts.
type valueHistogram struct {
	values               []float64
	counts               []int
	cellCount, modeCount int // the sum and the maximum of counts
}

// countValues returns the histogram of the cells that are not missing. It overwrites cells.
func countValues(cells []float64) *valueHistogram {
	cells = slices.DeleteFunc(cells, math.IsNaN)
	slices.Sort(cells)
	h := &valueHistogram{cellCount: len(cells), values: cells[:0]}
	for _, v := range cells {
		if len(h.values) == 0 || v != h.values[len(h.values)-1] {
			h.values, h.counts = append(h.values, v), append(h.counts, 0)
		}
		h.counts[len(h.counts)-1]++
		h.modeCount = max(h.modeCount, h.counts[len(h.counts)-1])
	}
	return h
}

// computeSpread returns the range of the distinct values without the lowest and the highest tenth.
func (h *valueHistogram) computeSpread() float64 {
	trimCount := len(h.values) / 10
	return h.values[len(h.values)-1-trimCount] - h.values[trimCount]
}

// hasSeparateGroups reports whether a wide gap divides the values into two groups that each have several.
// Such a column defines clusters by itself, which unordered levels could not show.
func (h *valueHistogram) hasSeparateGroups() bool {
	minGroupSize := max(3, len(h.values)/5)
	if len(h.values) < 2*minGroupSize {
		return false
	}
	gaps := floats.SubTo(make([]float64, len(h.values)-1), h.values[1:], h.values[:len(h.values)-1])
	widestGap := floats.Max(gaps[minGroupSize-1 : len(h.values)-minGroupSize])
	slices.Sort(gaps)
	chanceRatio := float64(min(len(h.values), 25)) // to the median gap; the widest of many gaps is wider by chance
	return widestGap > max(chanceRatio*gaps[len(gaps)/2], h.computeSpread()/10)
}

// mergeValues returns one level for all values, or none if there is no value.
func (h *valueHistogram) mergeValues() []interval {
	return h.groupValues(func(int, int) bool { return false })
}

// binValues returns a level for each frequent or distant value, and levels of about equal size for the others.
func (h *valueHistogram) binValues() []interval {
	const intervalCount = 8 // besides the most frequent value
	minSize, spread := 1+(h.cellCount-h.modeCount)/intervalCount, h.computeSpread()
	return h.groupValues(func(next, size int) bool {
		return size >= minSize || h.counts[next] >= minSize || h.values[next]-h.values[next-1] > 2*spread
	})
}

// groupValues returns levels of consecutive values. isBoundary reports whether the value
// at the index next starts a new level, if the current one has size cells.
func (h *valueHistogram) groupValues(isBoundary func(next, size int) bool) (levels []interval) {
	size := 0
	for i, v := range h.values {
		if i == 0 || isBoundary(i, size) {
			levels, size = append(levels, interval{low: v}), 0
		}
		size += h.counts[i]
		level := &levels[len(levels)-1]
		level.high, level.mean = v, level.mean+(v-level.mean)*(float64(h.counts[i])/float64(size))
	}
	return levels
}
