package simd

// An Op is a set of flags that specifies how a product is stored in dst.
type Op int

// The flag constants in _asm/mul.go must have the same values.
const (
	Set Op = 0 // overwrite dst

	Add  Op = 1 // add the product to dst
	ReLU Op = 2 // replace negative results with 0, after any Add

	opBias Op = 4
	opMask Op = 8
)

// A stridedMatrix has element (i, j) at data[i*rowStride + j*colStride].
type stridedMatrix[F Float] struct {
	data                 []F
	rowStride, colStride int
}

// Mul computes w·x and stores it in dst as op specifies. If w.Cols is x.Rows+1,
// the last column of w is a bias that is added to each column of the product.
// x.Cols must be 1, or padded as by PadToCacheLine.
func Mul[F Float](dst, w, x Matrix[F], op Op) {
	if w.Cols == x.Rows+1 {
		op |= opBias
	}
	assertShape(w.Rows == dst.Rows && x.Cols == dst.Cols && (w.Cols == x.Rows || op&opBias != 0))
	if x.Cols == 1 {
		mulVector(dst.Data[:dst.Rows], w, x.Data[:x.Rows], op)
		return
	}
	mulStrided(dst.Data, dst.Cols, stridedMatrix[F]{w.Data, w.Cols, 1}, dst.Rows, x, nil, op)
}

// mulVector is Mul for one column. It is vectorized along the rows of w.
func mulVector[F Float](dst []F, w Matrix[F], x []F, op Op) {
	if op&Add == 0 {
		clear(dst)
	}
	kernels, laneCount := getActiveKernels[F](), activeImplementation.vectorBytes/getElementSize[F]()
	if kernels == nil || w.Cols < laneCount {
		addMatrixVectorPortable(dst, w, x)
	} else {
		// The last vector of a row has the remaining elements and the bias, and overlaps the previous one.
		tail, vectorizedCount := [16]F{}, len(x)&^(laneCount-1)
		copy(tail[laneCount-(w.Cols-vectorizedCount):], x[vectorizedCount:])
		if op&opBias != 0 {
			tail[laneCount-1] = 1
		}
		kernels.mulVector(&dst[0], &w.Data[0], &x[0], len(dst), vectorizedCount, w.Cols, tail)
	}
	for i := 0; op&ReLU != 0 && i < len(dst); i++ {
		dst[i] = max(dst[i], 0)
	}
}

// MulT computes wᵀ·d, excluding any bias column of w, and stores it in dst as op
// specifies. If mask is not nil, it then zeroes each element of dst whose mask
// element is not positive. mask may alias dst.Data, in which case the values
// before the call are used.
func MulT[F Float](dst, w, d Matrix[F], mask []F, op Op) {
	assertShape(w.Rows == d.Rows && w.Cols >= dst.Rows && d.Cols == dst.Cols && (mask == nil || len(mask) == len(dst.Data)))
	if mask != nil {
		op |= opMask
	}
	mulStrided(dst.Data, dst.Cols, stridedMatrix[F]{w.Data, 1, w.Cols}, dst.Rows, d, mask, op)
}

// mulStrided multiplies the first m rows of w by x. dstStride is the row stride of
// dst and mask.
func mulStrided[F Float](dst []F, dstStride int, w stridedMatrix[F], m int, x Matrix[F], mask []F, op Op) {
	assertShape(x.Rows > 0 && x.Cols*getElementSize[F]()%cacheLineBytes == 0)
	kernels := getActiveKernels[F]()
	if kernels == nil {
		mulPortable(dst, dstStride, w, m, x, mask, op)
		return
	}
	var maskPointer *F
	if mask != nil {
		maskPointer = &mask[0]
	}
	kernels.mul(&dst[0], &w.data[0], &x.Data[0], maskPointer, m, x.Rows, x.Cols, dstStride, w.rowStride, w.colStride, int(op))
}
