package simd

import "unsafe"

// cacheLineBytes is the size of a cache line and of the widest vector.
const cacheLineBytes = 64

// GetBlockSize returns the number of elements in four cache lines: 64 for float32
// and 32 for float64. The column count of a tile is a multiple of it.
func GetBlockSize[F Float]() int { return 4 * cacheLineBytes / getElementSize[F]() }

// isTileWidth reports whether a tile for prediction may have n columns.
func isTileWidth[F Float](n int) bool { return n == 1 || n%GetBlockSize[F]() == 0 }

// PadToBlock rounds n up to a multiple of the block size.
func PadToBlock[F Float](n int) int { return (n + GetBlockSize[F]() - 1) &^ (GetBlockSize[F]() - 1) }

// PadToCacheLine rounds n up to a multiple of the number of elements in a cache
// line, which is sufficient for Mul and ArgmaxWithOffset.
func PadToCacheLine[F Float](n int) int {
	return (n + cacheLineBytes/getElementSize[F]() - 1) &^ (cacheLineBytes/getElementSize[F]() - 1)
}

// MakeAligned returns a zeroed slice of length n that is cache-line aligned and
// shares no cache line with another allocation.
func MakeAligned[F Float](n int) []F {
	s := make([]F, n+2*cacheLineBytes/getElementSize[F]())
	offset := int(-uintptr(unsafe.Pointer(&s[0]))%cacheLineBytes) / getElementSize[F]()
	return s[offset : offset+n : offset+n]
}

// A Matrix is a contiguous row-major matrix.
type Matrix[F Float] struct {
	Data       []F
	Rows, Cols int
}

// NewMatrix returns a zeroed, cache-line aligned matrix.
func NewMatrix[F Float](rowCount, colCount int) Matrix[F] {
	return Matrix[F]{MakeAligned[F](rowCount * colCount), rowCount, colCount}
}

// Row returns row i as a slice of m.Data.
func (m Matrix[F]) Row(i int) []F { return m.Data[i*m.Cols : (i+1)*m.Cols] }

// Slice returns a view of the rows in [start, end).
func (m Matrix[F]) Slice(start, end int) Matrix[F] {
	return Matrix[F]{m.Data[start*m.Cols : end*m.Cols], end - start, m.Cols}
}
