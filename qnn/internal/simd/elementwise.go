package simd

// MulElements computes the element-wise product alpha·x∘y. It stores it in dst if
// op is Set, and adds it to dst if op is Add. If y is shorter than x it is
// repeated, which broadcasts one row over a tile. It is vectorized if len(y) is a multiple of
// the block size. dst may alias x.
func MulElements[F Float](dst []F, alpha F, x, y []F, op Op) {
	assertShape(len(dst) == len(x) && (len(x) == len(y) || len(x)%len(y) == 0))
	if kernels := getActiveKernels[F](); kernels != nil && len(y)%GetBlockSize[F]() == 0 {
		kernels.mulElements(&dst[0], &x[0], &y[0], len(x), len(y), int(op), alpha)
		return
	}
	mulElementsPortable(dst, alpha, x, y, op)
}

// SumRows sets dst[j] to Σᵢ src[i, startColumn+j], accumulated in row order in
// float64. len(dst) must be a multiple of the block size.
func SumRows[F Float](dst []F, src Matrix[F], startColumn int) {
	assertShape(len(dst)%GetBlockSize[F]() == 0 && startColumn+len(dst) <= src.Cols)
	if kernels := getActiveKernels[F](); kernels != nil {
		kernels.sumRows(&dst[0], &src.Data[startColumn], len(dst), src.Cols, src.Rows)
		return
	}
	sumRowsPortable(dst, src, startColumn)
}

// An OptimizerStep holds the coefficients of a gradient descent update that
// generalizes SGD, AdaGrad, RMSprop and Adam:
//
//	g = grad + Penalty·(w - anchor)
//	mean = MeanDecay·mean + MeanGain·g
//	square = SquareDecay·square + SquareGain·g²
//	w -= Rate·mean / (√square + Epsilon)
//
// To avoid slow arithmetic on denormal numbers, each step adds 1e-30 to mean and
// square, and rounds w by adding and subtracting 1e-8.
type OptimizerStep[F Float] struct {
	Rate, Penalty, MeanDecay, MeanGain, SquareDecay, SquareGain, Epsilon F
}

// Apply updates w, mean and square in place. All slices must have equal length.
func (s *OptimizerStep[F]) Apply(w, anchor, grad, mean, square []F) {
	n := len(w)
	assertShape(len(anchor) == n && len(grad) == n && len(mean) == n && len(square) == n)
	vectorizedCount := 0
	if kernels := getActiveKernels[F](); kernels != nil && n >= cacheLineBytes/getElementSize[F]() {
		vectorizedCount = n &^ (cacheLineBytes/getElementSize[F]() - 1)
		kernels.applyStep(&w[0], &anchor[0], &grad[0], &mean[0], &square[0], &s.Rate, vectorizedCount)
	}
	applyStepPortable(s, w[vectorizedCount:], anchor[vectorizedCount:], grad[vectorizedCount:], mean[vectorizedCount:], square[vectorizedCount:])
}
