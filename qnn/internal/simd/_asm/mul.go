package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The values of simd.Op.
const (
	flagAdd = 1 << iota
	flagReLU
	flagBias
	flagMask
)

// emitMulKernel partitions dst into blocks that fit in registers: column panels in
// order of decreasing width, and within each panel row blocks in order of
// decreasing height.
func (t *target) emitMulKernel() {
	t.beginKernel("mul", "dst, w, x, mask *F, m, k, n, dstStride, wRowStride, wColStride, flags int")
	type panel struct {
		vectorCount int
		heights     []int
	}
	panels := []panel{{2, []int{6, 4, 3, 2, 1}}}
	if t.isAVX512() {
		panels = []panel{{4, []int{6, 4, 3, 2, 1}}, {2, []int{8, 4, 2, 1}}, {1, []int{8, 4, 2, 1}}}
	}
	p := mulState{wRowStride: newRowStride(t.loadParamAsBytes("wRowStride")), wColStride: t.loadParamAsBytes("wColStride"), xStride: t.loadParamAsBytes("n")}
	remainingBytes := copyRegister(p.xStride) // per row
	for _, panel := range panels {
		panelBytes := panel.vectorCount * t.vectorBytes
		t.emitWhileLoop(remainingBytes, panelBytes, panelBytes, func() {
			p.dst, p.w, p.x = loadParam("dst"), loadParam("w"), loadParam("x")
			for _, r := range []reg.Register{p.dst, p.x} {
				ADDQ(p.xStride, r)
				SUBQ(remainingBytes, r)
			}
			remainingRows := loadParam("m")
			for _, height := range panel.heights {
				t.emitWhileLoop(remainingRows, height, height, func() { t.emitMulBlock(p, height, panel.vectorCount) })
			}
		})
	}
	emitReturn()
}

type mulState struct {
	dst, w, x           reg.Register // base address of the current block in each operand
	wRowStride          rowStride
	wColStride, xStride reg.Register
}

// emitMulBlock computes a block of height rows and vectorCount vectors, and
// advances p.dst and p.w by height rows.
func (t *target) emitMulBlock(p mulState, height, vectorCount int) {
	pool := t.newRegisterPool()
	acc, xs, tmp := pool.allocateGrid(height, vectorCount), pool.allocate(vectorCount), pool.allocate(2)

	// getColumnAddresses returns the addresses of height consecutive weights in the
	// column at w, and their base registers.
	getColumnAddresses := func(w reg.Register) (bases []reg.Register, addresses []Mem) {
		for i := range height {
			if i == 4 {
				w = copyRegister(w)
				p.wRowStride.emitAdvance(w, 4)
			}
			if i%4 == 0 {
				bases = append(bases, w)
			}
			addresses = append(addresses, p.wRowStride.getRowAddress(w, i%4))
		}
		return bases, addresses
	}
	// forEachAccumulator calls visit with each accumulator and its address in a matrix
	// with the layout of dst. It advances base.
	forEachAccumulator := func(base reg.Register, visit func(a Op, address Mem)) {
		dstStride := t.loadParamAsBytes("dstStride")
		for _, row := range acc {
			for j, a := range row {
				visit(a, getAddress(base).Offset(j*t.vectorBytes))
			}
			ADDQ(dstStride, base)
		}
	}

	noBias, initialized := t.newLabel(), t.newLabel()
	TESTQ(U32(flagBias), getParamAddress("flags"))
	JZ(noBias)
	biasColumn := loadParam("k")
	IMULQ(p.wColStride, biasColumn)
	ADDQ(p.w, biasColumn)
	_, biases := getColumnAddresses(biasColumn)
	for i, row := range acc {
		t.emitBroadcast(row[0], biases[i])
		for _, a := range row[1:] {
			t.emitMove(a, row[0])
		}
	}
	JMP(initialized)
	Label(string(noBias))
	forEachRegister(acc, t.emitZero)
	Label(string(initialized))

	bases, weights := getColumnAddresses(copyRegister(p.w))
	x := copyRegister(p.x)
	t.emitCountedLoop(loadParam("k"), 1, func() {
		for j := range xs {
			t.emitMove(xs[j], getAddress(x).Offset(j*t.vectorBytes))
		}
		for i, row := range acc {
			t.emitBroadcast(tmp[i%2], weights[i])
			for j, a := range row {
				t.emitFMA(a, tmp[i%2], xs[j])
			}
		}
		ADDQ(p.xStride, x)
		for _, base := range bases {
			ADDQ(p.wColStride, base)
		}
	})

	zero := tmp[0]
	t.emitZero(zero)
	t.emitIfFlag(flagAdd, func() { forEachAccumulator(copyRegister(p.dst), func(a Op, address Mem) { t.emitAdd(a, a, address) }) })
	t.emitIfFlag(flagReLU, func() { forEachRegister(acc, func(a Op) { t.emitMax(a, zero, a) }) })
	t.emitIfFlag(flagMask, func() {
		mask := loadParam("mask")
		ADDQ(p.dst, mask)
		SUBQ(getParamAddress("dst"), mask)
		forEachAccumulator(mask, func(a Op, address Mem) { t.emitSelectOrZero(a, a, zero, predicateLess, address, tmp[1]) })
	})
	forEachAccumulator(p.dst, func(a Op, address Mem) { t.emitMove(address, a) })
	p.wRowStride.emitAdvance(p.w, height)
}

func forEachRegister(grid [][]Op, f func(Op)) {
	for _, row := range grid {
		for _, a := range row {
			f(a)
		}
	}
}
