package simd

// ArgmaxWithOffset returns the lowest index i that maximizes z[i] + offset[i], or
// an arbitrary valid index if any sum is NaN. The slices must have equal length,
// padded as by PadToCacheLine.
func ArgmaxWithOffset[F Float](z, offset []F) int {
	assertShape(len(offset) == len(z) && len(z)*getElementSize[F]()%cacheLineBytes == 0)
	if kernels := getActiveKernels[F](); kernels != nil {
		return kernels.argmaxWithOffset(&z[0], &offset[0], len(z))
	}
	maxIndex, maxValue := 0, z[0]+offset[0]
	for i, v := range z {
		if v += offset[i]; v > maxValue {
			maxIndex, maxValue = i, v
		}
	}
	return maxIndex
}

// Argmax sets index[j] to the row index of the first maximum in column j of z, or
// to NaN if that column has a non-finite element.
func Argmax[F Float](index []F, z Matrix[F]) {
	assertShape(isTileWidth[F](z.Cols) && len(index) == z.Cols)
	if kernels := getActiveKernels[F](); kernels != nil && z.Cols > 1 {
		kernels.argmax(&index[0], &z.Data[0], z.Rows, z.Cols)
		return
	}
	argmaxPortable(index, z)
}
