// Package tile applies a model to the rows of a matrix one tile at a time,
// on all cores: to sum gradients or statistics with a Pass, and to label rows
// with a Predictor.
package tile

import (
	"unsafe"

	"github.com/qnnlab/qnnlab/qnn/internal/simd"
)

// A Cost describes a model's work on one sample. With the row count, it alone
// determines the tiles and chunks, so results do not depend on the worker count.
type Cost struct {
	Memory int // floats that should stay in the first-level cache
	Work   int // multiply-adds, roughly
}

// chooseTileWidth returns a tile width that fits in the L1 cache and needs little padding.
func chooseTileWidth[F simd.Float](rowCount int, c Cost) int {
	const cacheBytes, maxBlockCount = 36 << 10, 8
	blockSize := simd.GetBlockSize[F]()
	maxWidth := blockSize * min(max(cacheBytes/(max(c.Memory, 1)*blockSize*int(unsafe.Sizeof(F(0)))), 1), maxBlockCount)
	return simd.PadToBlock[F](ceilDiv(rowCount, ceilDiv(rowCount, maxWidth)))
}

// chooseChunkCount returns the number of chunks to partition the rows into, a power of two.
// The work in each must amortize its scheduling and the reduction of its sums.
func chooseChunkCount[F simd.Float](rowCount int, c Cost) int {
	const maxChunkCount, minWork, minRows = 64, 1 << 20, 512
	work := rowCount * c.Work * int(unsafe.Sizeof(F(0)))
	if work < 2*minWork || rowCount <= simd.GetBlockSize[F]() {
		return 1
	}
	chunkCount := 2
	for chunkCount < maxChunkCount && work/(2*chunkCount) >= 4*minWork && rowCount/(2*chunkCount) >= minRows {
		chunkCount *= 2
	}
	return chunkCount
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// fillIndexRange returns start, start+1, ..., end-1 in buffer, truncated to its length.
func fillIndexRange(buffer []int, start, end int) []int {
	buffer = buffer[:min(end-start, len(buffer))]
	for i := range buffer {
		buffer[i] = start + i
	}
	return buffer
}
