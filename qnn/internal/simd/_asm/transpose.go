package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (t *target) emitTransposePanelKernel() {
	t.beginKernel("transposePanel", "dst, src *F, rowCount, colCount, srcStride int")
	dst, src, srcStride, dstStride := loadParam("dst"), loadParam("src"), newRowStride(t.loadParamAsBytes("srcStride")), t.loadParamAsBytes("rowCount")
	t.emitCountedLoop(loadParam("rowCount"), t.getLaneCount(), func() {
		dstBlock, srcBlock := copyRegister(dst), copyRegister(src)
		t.emitCountedLoop(loadParam("colCount"), t.getLaneCount(), func() {
			p := copyRegister(srcBlock)
			t.emitTransposeBlock(t.newRegisterPool(), dstBlock, dstStride, func(v Op, _ int) {
				t.emitMove(v, getAddress(p))
				ADDQ(srcStride.times1, p)
			})
			ADDQ(U32(t.vectorBytes), srcBlock)
		})
		ADDQ(U32(t.vectorBytes), dst)
		srcStride.emitAdvance(src, t.getLaneCount())
	})
	emitReturn()
}

// emitGatherRowsKernel standardizes and transposes k features of n selected rows
// of x, and reports whether every result is finite. n and k must be multiples of
// the lane count.
func (t *target) emitGatherRowsKernel() {
	t.beginKernel("gatherRows", "dst *F, x, shift, scale *float64, rowIndexes *int, n, k, dstStride, xStride int) (finite bool")
	pool := t.newRegisterPool()
	upperHalf, zero, nanAccumulator := pool.allocateOne(), pool.allocateOne(), pool.allocateOne()
	t.emitZero(zero)
	t.emitZero(nanAccumulator)
	dst, rowIndexes, dstStride, xStride := loadParam("dst"), loadParam("rowIndexes"), t.loadParamAsBytes("dstStride"), loadParam("xStride")
	t.emitCountedLoop(loadParam("n"), t.getLaneCount(), func() {
		dstBlock, x, shift, scale := copyRegister(dst), loadParam("x"), loadParam("shift"), loadParam("scale")
		t.emitCountedLoop(loadParam("k"), t.getLaneCount(), func() {
			t.emitTransposeBlock(pool, dstBlock, dstStride, func(v Op, i int) {
				row := GP64()
				MOVQ(getAddress(rowIndexes).Offset(8*i), row)
				IMULQ(xStride, row)
				for j, part := range []Op{v, upperHalf}[:8/t.elementBytes] {
					t.emitMove(part, Mem{Base: x, Index: row, Scale: 8, Disp: j * t.vectorBytes})
					VSUBPD(t.getVectorAddress(shift, j), part, part)
					VMULPD(t.getVectorAddress(scale, j), part, part)
				}
				if t.elementBytes == 4 {
					t.emitConvertToFloat32(v)
					t.emitInsertUpperHalf(v, t.emitConvertToFloat32(upperHalf))
				}
				t.emitFMA(nanAccumulator, v, zero) // NaN unless v is finite
			})
			for _, p := range []reg.Register{x, shift, scale} {
				ADDQ(U32(8*t.getLaneCount()), p)
			}
		})
		ADDQ(U32(t.vectorBytes), dst)
		ADDQ(U32(8*t.getLaneCount()), rowIndexes)
	})
	x, allFinite := t.emitReduce(t.emitAdd, nanAccumulator, upperHalf), GP8()
	selectByPrecision(t, VUCOMISS, VUCOMISD)(x, x)
	SETPC(allFinite)
	Store(allFinite, Return("finite"))
	emitReturn()
}

// emitTransposeBlock loads a square block with one row per vector, and stores its
// columns at dst, advancing dst by stride after each. Each stage interleaves pairs
// of registers, in units twice as large as those of the previous stage.
func (t *target) emitTransposeBlock(pool *registerPool, dst, stride reg.Register, load func(v Op, row int)) {
	type interleave func(lo, hi, a, b Op)
	var stages []interleave
	if t.elementBytes == 4 {
		stages = append(stages, func(lo, hi, a, b Op) { VUNPCKLPS(b, a, lo); VUNPCKHPS(b, a, hi) })
	}
	stages = append(stages, func(lo, hi, a, b Op) { VUNPCKLPD(b, a, lo); VUNPCKHPD(b, a, hi) })
	if t.isAVX512() {
		interleaveQuarters := func(lo, hi, a, b Op) { VSHUFF32X4(U8(0x88), b, a, lo); VSHUFF32X4(U8(0xdd), b, a, hi) }
		stages = append(stages, interleaveQuarters, interleaveQuarters)
	} else {
		stages = append(stages, func(lo, hi, a, b Op) { VPERM2F128(U8(0x20), b, a, lo); VPERM2F128(U8(0x31), b, a, hi) })
	}

	v, scratch := pool.allocate(t.getLaneCount()), pool.allocateOne()
	for i := range v {
		load(v[i], i)
	}
	for s, interleave := range stages {
		for i := range v {
			if i&(1<<s) == 0 {
				interleave(scratch, v[i+1<<s], v[i], v[i+1<<s])
				v[i], scratch = scratch, v[i]
			}
		}
	}
	for i := range v {
		if t.elementBytes == 4 && i%4 == 1 { // the first two stages leave these swapped
			v[i], v[i+1] = v[i+1], v[i]
		}
		t.emitMove(getAddress(dst), v[i])
		ADDQ(stride, dst)
	}
}
