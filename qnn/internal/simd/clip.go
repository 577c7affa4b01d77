package simd

// Clip limits each row j of x to [low[j], high[j]], and adds to distance[i] the
// squared Euclidean distance by which column i moved. x must have no NaN.
func Clip[F Float](x Matrix[F], low, high, distance []F) {
	assertShape(len(low) == x.Rows && len(high) == x.Rows && len(distance) == x.Cols && isTileWidth[F](x.Cols))
	if kernels := getActiveKernels[F](); kernels != nil && x.Cols > 1 {
		kernels.clip(&x.Data[0], &low[0], &high[0], &distance[0], x.Rows, x.Cols)
		return
	}
	clipPortable(x, low, high, distance)
}
