package simd

// An OuterAccumulator accumulates the outer products
//
//	g += d·[x; 1]ᵀ
//
// over many tiles. If d is the gradient with respect to z in Mul(z, w, x), g is
// the gradient with respect to the weights and bias w.
//
// The sum is over samples, which occupy the vector lanes, so there are two
// methods. Features that fill whole cache lines are transposed and multiplied by
// the Mul kernel. The remaining features, or all features if d has too few rows to
// amortize the transposition, have one partial sum per lane until Flush.
type OuterAccumulator[F Float] struct {
	transposedCount int // number of leading features that are transposed
	laneCount       int // 0 in the portable implementation, which has no partial sums
	laneSums        []F // per row of d, one vector for each remaining feature and for the bias
	transposed      []F // buffer for one transposed panel of x
}

// NewOuterAccumulator returns an accumulator for m×width tiles d and k×width tiles
// x.
func NewOuterAccumulator[F Float](m, k, width int) *OuterAccumulator[F] {
	o := &OuterAccumulator[F]{laneCount: activeImplementation.vectorBytes / getElementSize[F]()}
	const minRowsToTranspose = 8 // transposing is faster if d has at least this many rows
	if getActiveKernels[F]() != nil && m >= minRowsToTranspose {
		o.transposedCount = k &^ (cacheLineBytes/getElementSize[F]() - 1)
		o.transposed = MakeAligned[F](min(o.transposedCount, GetBlockSize[F]()) * width)
	}
	o.laneSums = MakeAligned[F](m * (k - o.transposedCount + 1) * o.laneCount)
	return o
}

// Add accumulates d·[x; 1]ᵀ. g is incomplete until Flush is called.
func (o *OuterAccumulator[F]) Add(g, d, x Matrix[F]) {
	remainderCount := x.Rows - o.transposedCount
	assertShape(g.Rows == d.Rows && g.Cols == x.Rows+1 && d.Cols == x.Cols && x.Cols%GetBlockSize[F]() == 0 && len(o.laneSums) == d.Rows*(remainderCount+1)*o.laneCount)
	kernels := getActiveKernels[F]()
	if kernels == nil {
		accumulateOuterPortable(g, d, x)
		return
	}
	for j := 0; j < o.transposedCount; j += GetBlockSize[F]() {
		n := min(GetBlockSize[F](), o.transposedCount-j)
		panel := Matrix[F]{o.transposed[:n*x.Cols], x.Cols, n}
		kernels.transposePanel(&panel.Data[0], &x.Data[j*x.Cols], n, x.Cols, x.Cols)
		mulStrided(g.Data[j:], g.Cols, stridedMatrix[F]{d.Data, d.Cols, 1}, d.Rows, panel, nil, Add)
	}
	kernels.accumulateOuter(&o.laneSums[0], &d.Data[0], &x.Data[min(o.transposedCount, x.Rows-1)*x.Cols], d.Rows, remainderCount, x.Cols)
}

// Flush adds the partial sums to g and resets them.
func (o *OuterAccumulator[F]) Flush(g Matrix[F]) {
	assertShape(len(o.laneSums) == g.Rows*(g.Cols-o.transposedCount)*o.laneCount)
	if kernels := getActiveKernels[F](); kernels != nil && g.Rows > 0 {
		kernels.flushOuter(&g.Data[o.transposedCount], &o.laneSums[0], g.Rows, g.Cols-o.transposedCount, g.Cols)
	}
}
