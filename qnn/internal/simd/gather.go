package simd

import (
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
)

// GatherRows standardizes and transposes the selected rows of x into the first
// len(rowIndexes) columns of dst,
//
//	dst[j, i] = (x[rowIndexes[i], j] - shift[j])·scale[j],
//
// and reports whether all results are finite.
func GatherRows[F Float](dst Matrix[F], x blas64.General, rowIndexes []int, shift, scale []float64) (allFinite bool) {
	assertShape(len(rowIndexes) <= dst.Cols && len(shift) == dst.Rows && len(scale) == dst.Rows)
	kernels, laneCount, vectorizedCount := getActiveKernels[F](), activeImplementation.vectorBytes/getElementSize[F](), 0
	allFinite = true
	if kernels != nil && len(rowIndexes) >= laneCount && dst.Rows >= laneCount {
		if slices.Min(rowIndexes) < 0 || slices.Max(rowIndexes)*x.Stride+dst.Rows > len(x.Data) {
			panic("simd: row index out of range")
		}
		vectorizedCount = len(rowIndexes) &^ (laneCount - 1)
		for start := 0; start < dst.Rows; {
			featureCount := max((dst.Rows-start)&^(laneCount-1), laneCount)
			start = min(start, dst.Rows-featureCount) // the last vector of features overlaps the previous one
			allFinite = kernels.gatherRows(&dst.Data[start*dst.Cols], &x.Data[start], &shift[start], &scale[start], &rowIndexes[0], vectorizedCount, featureCount, dst.Cols, x.Stride) && allFinite
			start += featureCount
		}
	}
	return gatherRowsPortable(dst, vectorizedCount, x, rowIndexes[vectorizedCount:], shift, scale) && allFinite
}

// gatherRowsPortable implements GatherRows for the columns of dst from
// startColumn.
func gatherRowsPortable[F Float](dst Matrix[F], startColumn int, x blas64.General, rowIndexes []int, shift, scale []float64) bool {
	var nanAccumulator F
	if dst.Cols == 1 && len(rowIndexes) == 1 {
		out, scale := dst.Data[:len(shift)], scale[:len(shift)]
		for j, cell := range x.Data[rowIndexes[0]*x.Stride:][:len(shift)] {
			if out[j] = F((cell - shift[j]) * scale[j]); out[j]*0 != 0 {
				nanAccumulator = 1
			}
		}
		return nanAccumulator == 0
	}
	for j := range shift {
		out, column, shift, scale := dst.Data[j*dst.Cols+startColumn:][:len(rowIndexes)], x.Data[j:], shift[j], scale[j]
		for i, rowIndex := range rowIndexes {
			v := F((column[rowIndex*x.Stride] - shift) * scale)
			out[i] = v
			nanAccumulator += v - v // NaN unless v is finite
		}
	}
	return nanAccumulator == 0
}
