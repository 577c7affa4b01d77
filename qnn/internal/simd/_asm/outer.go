package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// emitAccumulateOuterKernel adds d·[x; 1]ᵀ to sums, which holds m rows of k+1
// vectors of per-lane partial sums.
func (t *target) emitAccumulateOuterKernel() {
	t.beginKernel("accumulateOuter", "sums, d, x *F, m, k, n int")
	blockSize := 3
	if t.isAVX512() {
		blockSize = 4
	}
	p := outerState{d: loadParam("d"), stride: newRowStride(t.loadParamAsBytes("n")), sumsStride: loadParam("k")}
	INCQ(p.sumsStride)
	IMUL3Q(U32(t.vectorBytes), p.sumsStride, p.sumsStride)
	sums, remainingRows := loadParam("sums"), loadParam("m")
	for height := blockSize; height > 0; height-- {
		t.emitWhileLoop(remainingRows, height, height, func() {
			p.sums, p.x = copyRegister(sums), loadParam("x")
			remainingColumns := loadParam("k")
			t.emitWhileLoop(remainingColumns, blockSize+1, blockSize, func() { t.emitOuterBlock(p, height, blockSize, false) })
			for lastWidth := blockSize; lastWidth >= 0; lastWidth-- { // exactly one of these loops executes
				t.emitWhileLoop(remainingColumns, lastWidth, blockSize+1, func() { t.emitOuterBlock(p, height, lastWidth, true) })
			}
			p.stride.emitAdvance(p.d, height)
			for range height {
				ADDQ(p.sumsStride, sums)
			}
		})
	}
	emitReturn()
}

type outerState struct {
	sums, d, x reg.Register // base address of the current block in each operand
	stride     rowStride
	sumsStride reg.Register
}

// emitOuterBlock multiplies height rows of d by width rows of x, and by the row of
// ones if includeBias is true. It advances p.sums and p.x to the next block.
func (t *target) emitOuterBlock(p outerState, height, width int, includeBias bool) {
	pool := t.newRegisterPool()
	columnCount := width
	if includeBias {
		columnCount++
	}
	acc, ds, xv := pool.allocateGrid(height, columnCount), pool.allocate(height), pool.allocateOne()
	forEachAccumulator := func(visit func(a Op, address Mem)) {
		base := copyRegister(p.sums)
		for _, row := range acc {
			for j, a := range row {
				visit(a, getAddress(base).Offset(j*t.vectorBytes))
			}
			ADDQ(p.sumsStride, base)
		}
	}
	forEachAccumulator(func(a Op, address Mem) { t.emitMove(a, address) })
	d, x := copyRegister(p.d), copyRegister(p.x)
	t.emitCountedLoop(copyRegister(p.stride.times1), t.vectorBytes, func() {
		for i := range ds {
			t.emitMove(ds[i], p.stride.getRowAddress(d, i))
			if includeBias {
				t.emitAdd(acc[i][width], acc[i][width], ds[i])
			}
		}
		for j := range width {
			t.emitMove(xv, p.stride.getRowAddress(x, j))
			for i := range ds {
				t.emitFMA(acc[i][j], ds[i], xv)
			}
		}
		ADDQ(U32(t.vectorBytes), d)
		ADDQ(U32(t.vectorBytes), x)
	})
	forEachAccumulator(func(a Op, address Mem) { t.emitMove(address, a) })
	ADDQ(U32(width*t.vectorBytes), p.sums)
	p.stride.emitAdvance(p.x, width)
}

// emitFlushOuterKernel adds the horizontal sum of each vector in sums to the
// corresponding element of the m×k matrix dst, and zeroes the vector.
func (t *target) emitFlushOuterKernel() {
	t.beginKernel("flushOuter", "dst, sums *F, m, k, dstStride int")
	pool := t.newRegisterPool()
	zero, v, tmp := pool.allocateOne(), pool.allocateOne(), pool.allocateOne()
	t.emitZero(zero)
	row, sums, stride := loadParam("dst"), loadParam("sums"), t.loadParamAsBytes("dstStride")
	t.emitCountedLoop(loadParam("m"), 1, func() {
		dst := copyRegister(row)
		t.emitCountedLoop(loadParam("k"), 1, func() {
			t.emitMove(v, getAddress(sums))
			t.emitMove(getAddress(sums), zero)
			t.emitAddLaneSum(dst, v, tmp)
			ADDQ(U32(t.vectorBytes), sums)
		})
		ADDQ(stride, row)
	})
	emitReturn()
}
