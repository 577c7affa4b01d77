package simd

import "math"

// NoLabel is the label of an unlabeled sample.
const NoLabel = -1

// Softmax adds the weighted cross-entropy of each column of logits z to loss, and
// overwrites z with the gradient:
//
//	loss += weight·(log Σₖ exp zₖ - z[label])
//	zₖ = weight·(exp zₖ / Σₖ exp zₖ - [k = label])
//
// With NoLabel and weight 1, the results are the log-sum-exp and the
// probabilities. To avoid denormal numbers in later products, each exponential is
// clamped to at least 2⁻⁵⁰ times the column's maximum in float32, or 2⁻⁵⁰⁰ times
// in float64.
func Softmax[F Float](z Matrix[F], label, weight, loss []F) {
	n := z.Cols
	assertShape(isTileWidth[F](n) && len(label) == n && len(weight) == n && len(loss) == n)
	if kernels := getActiveKernels[F](); kernels != nil && n > 1 {
		kernels.softmax(&z.Data[0], &label[0], &weight[0], &loss[0], z.Rows, n)
		return
	}
	if n == 1 {
		softmaxColumn(z.Data[:z.Rows], label[0], weight[0], &loss[0])
		return
	}
	softmaxPortable(z, label, weight, loss)
}

// GetMinExponent returns the logarithm of the ratio at which Softmax clamps an exponential.
func GetMinExponent[F Float]() float64 {
	if getElementSize[F]() == 4 {
		return -50 * math.Ln2
	}
	return -500 * math.Ln2
}
