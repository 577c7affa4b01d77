package auto

import (
	"cmp"
	"math"
	"slices"
)

// A cell is a value of a numeric column, with the label of its row.
type cell struct {
	value float64
	label int
}

// A leaf is a range [start, end) of sorted cells, with its best split. If no
// split has a positive gain, both are 0.
type leaf struct {
	start, end int
	splitIndex int
	gain       float64
}

// findSplits grows a decision tree on sorted cells, best leaf first. It returns at most
// maxCount indexes i, each of which splits cells[i-1] from cells[i].
//
// The gain of a split is the rise in the log-likelihood of the labels. It must exceed
// the number of classes in the leaf, plus 1.
func findSplits(cells []cell, classCount, maxCount int) (indexes []int) {
	if maxCount == 0 {
		return nil
	}
	xLogX := make([]float64, len(cells)+1)
	for i := 1; i < len(xLogX); i++ {
		xLogX[i] = float64(i) * math.Log(float64(i))
	}
	leftCounts, rightCounts := make([]int, classCount), make([]int, classCount)
	newLeaf := func(start, end int) leaf {
		clear(leftCounts)
		clear(rightCounts)
		classTerms := -1.0 // the change in Σₖ nₖ·log nₖ over both sides, less the minimum gain
		for _, c := range cells[start:end] {
			if rightCounts[c.label]++; rightCounts[c.label] == 1 {
				classTerms--
			}
		}
		l := leaf{start: start, end: end}
		for i := start + 1; i < end; i++ {
			k := cells[i-1].label
			classTerms += xLogX[leftCounts[k]+1] - xLogX[leftCounts[k]] + xLogX[rightCounts[k]-1] - xLogX[rightCounts[k]]
			leftCounts[k]++
			rightCounts[k]--
			if gain := classTerms + xLogX[end-start] - xLogX[i-start] - xLogX[end-i]; gain > l.gain && cells[i-1].value < cells[i].value {
				l.splitIndex, l.gain = i, gain
			}
		}
		return l
	}
	leaves := []leaf{newLeaf(0, len(cells))}
	for len(indexes) < maxCount {
		best := slices.MaxFunc(leaves, func(a, b leaf) int { return cmp.Compare(a.gain, b.gain) })
		if best.gain == 0 {
			break
		}
		indexes = append(indexes, best.splitIndex)
		leaves[slices.Index(leaves, best)] = newLeaf(best.start, best.splitIndex)
		leaves = append(leaves, newLeaf(best.splitIndex, best.end))
	}
	return indexes
}
