package dbnn

import (
	"slices"

	"github.com/qnnlab/qnnlab/qnn/internal/simd"
	"github.com/qnnlab/qnnlab/qnn/internal/tile"
)

// buildScoringMatrix returns a block for each k, whose rows are node k of each
// class, times the inverse temperature. For an even basis it has each block
// with both signs, since |u| = max(u, -u).
func (d *modelData) buildScoringMatrix() matrix {
	signs := []float64{1}
	if d.BasisFunction.isEven() {
		signs = []float64{1, -1}
	}
	m, i := simd.NewMatrix[float32](d.NodesPerClass*len(signs)*len(d.ClassRowCounts), len(d.Schema.Features)+1), 0
	for k := range d.NodesPerClass {
		for _, sign := range signs {
			for class, rowCount := range d.ClassRowCounts {
				row := m.Row(i)
				for j, w := range d.getNodeWeights(class, k) {
					row[j] = float32(sign * d.InverseTemperature * float64(w))
				}
				if i++; rowCount == 0 {
					row[m.Cols-1] = maskedActivation
				}
			}
		}
	}
	return m
}

// newScorer returns the function from a tile x to its logits: the element-wise
// maximum of w·x over the blocks w, which selects each class's local winner.
func newScorer(blocks matrix, classCount, tileWidth int) tile.Scorer[float32] {
	if tileWidth == 1 { // one product is faster than many small ones
		u := simd.NewMatrix[float32](blocks.Rows, 1)
		return func(x matrix) matrix {
			simd.Mul(u, blocks, x, simd.Set)
			for block := range slices.Chunk(u.Data, classCount) {
				for class, activation := range block {
					u.Data[class] = max(u.Data[class], activation)
				}
			}
			return u.Slice(0, classCount)
		}
	}
	logits, increase := simd.NewMatrix[float32](classCount, tileWidth), simd.NewMatrix[float32](classCount, tileWidth)
	ones := slices.Repeat([]float32{1}, tileWidth)
	return func(x matrix) matrix {
		simd.Mul(logits, blocks.Slice(0, classCount), x, simd.Set)
		for start := classCount; start < blocks.Rows; start += classCount { // max(logits, u) = logits + ReLU(u - logits)
			simd.MulElements(increase.Data, -1, logits.Data, ones, simd.Set)
			simd.Mul(increase, blocks.Slice(start, start+classCount), x, simd.Add|simd.ReLU)
			simd.MulElements(logits.Data, 1, increase.Data, ones, simd.Add)
		}
		return logits
	}
}
