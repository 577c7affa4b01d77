package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A target is a vector size and an element type. Its emit methods take the
// destination operand first.
type target struct {
	vectorBytes, elementBytes int

	constants  map[uint64]Mem
	labelCount int
}

func (t *target) isAVX512() bool    { return t.vectorBytes == 64 }
func (t *target) getLaneCount() int { return t.vectorBytes / t.elementBytes }

// getUnrollFactor returns the number of vectors per iteration of an element-wise
// loop.
func (t *target) getUnrollFactor() int { return t.vectorBytes / 16 }

// A registerPool holds the unallocated vector registers. It replaces avo's
// allocator, which may assign AVX-512-only registers to AVX2 code.
type registerPool []Op

func (t *target) newRegisterPool() *registerPool {
	spec, registerCount := reg.S256, 16
	if t.isAVX512() {
		spec, registerCount = reg.S512, 32
	}
	var pool registerPool
	for i := range registerCount {
		pool = append(pool, reg.Vector.Lookup(reg.Index(i), spec))
	}
	return &pool
}

func (p *registerPool) allocate(n int) []Op {
	registers := (*p)[:n:n]
	*p = (*p)[n:]
	return registers
}

func (p *registerPool) allocateOne() Op { return p.allocate(1)[0] }

func (p *registerPool) allocateGrid(rowCount, colCount int) [][]Op {
	grid := make([][]Op, rowCount)
	for i := range grid {
		grid[i] = p.allocate(colCount)
	}
	return grid
}

// selectByPrecision returns single for a float32 target and double for a float64
// target.
func selectByPrecision[T any](t *target, single, double T) T {
	if t.elementBytes == 4 {
		return single
	}
	return double
}

func (t *target) emitMove(dst, a Op)      { VMOVUPS(a, dst) }
func (t *target) emitZero(dst Op)         { VXORPS(dst, dst, dst) }
func (t *target) emitBroadcast(dst, a Op) { selectByPrecision(t, VBROADCASTSS, VBROADCASTSD)(a, dst) }
func (t *target) emitSqrt(dst, a Op)      { selectByPrecision(t, VSQRTPS, VSQRTPD)(a, dst) }
func (t *target) emitAdd(dst, a, b Op)    { selectByPrecision(t, VADDPS, VADDPD)(b, a, dst) }
func (t *target) emitSub(dst, a, b Op)    { selectByPrecision(t, VSUBPS, VSUBPD)(b, a, dst) }
func (t *target) emitMul(dst, a, b Op)    { selectByPrecision(t, VMULPS, VMULPD)(b, a, dst) }
func (t *target) emitDiv(dst, a, b Op)    { selectByPrecision(t, VDIVPS, VDIVPD)(b, a, dst) }

func (t *target) emitMin(dst, a, b Op) { selectByPrecision(t, VMINPS, VMINPD)(b, a, dst) }

// emitMax emits dst = max(a, b). The result is b if either operand is NaN.
func (t *target) emitMax(dst, a, b Op) { selectByPrecision(t, VMAXPS, VMAXPD)(b, a, dst) }

// emitFMA emits dst += a*b.
func (t *target) emitFMA(dst, a, b Op) { selectByPrecision(t, VFMADD231PS, VFMADD231PD)(b, a, dst) }

// emitHornerStep emits dst = dst*a + b.
func (t *target) emitHornerStep(dst, a, b Op) {
	selectByPrecision(t, VFMADD213PS, VFMADD213PD)(b, a, dst)
}

// emitConvertToFloat32 rounds a vector of float64 to float32 in place, and returns
// the lower half of the register, which holds the result.
func (t *target) emitConvertToFloat32(v Op) Op {
	r := v.(reg.VecPhysical)
	if t.isAVX512() {
		VCVTPD2PS(r, r.AsY())
		return r.AsY()
	}
	VCVTPD2PSY(r, r.AsX())
	return r.AsX()
}

// emitInsertUpperHalf copies half to the upper half of dst.
func (t *target) emitInsertUpperHalf(dst, half Op) {
	if t.isAVX512() {
		VINSERTF32X8(U8(1), half, dst, dst)
		return
	}
	VINSERTF128(U8(1), half, dst, dst)
}

// emitReduce sets every lane of v to the reduction of its lanes by op, and returns
// the XMM alias of v for scalar instructions. It clobbers tmp.
func (t *target) emitReduce(op func(dst, a, b Op), v, tmp Op) Op {
	for groupBytes := t.vectorBytes / 2; groupBytes >= t.elementBytes; groupBytes /= 2 {
		t.emitSwap(tmp, v, groupBytes)
		op(v, v, tmp)
	}
	return v.(reg.VecPhysical).AsX()
}

// emitAddLaneSum adds the sum of the lanes of v to the element at dst, and advances dst. It clobbers v and tmp.
func (t *target) emitAddLaneSum(dst reg.Register, v, tmp Op) {
	x := t.emitReduce(t.emitAdd, v, tmp)
	selectByPrecision(t, VADDSS, VADDSD)(getAddress(dst), x, x)
	selectByPrecision(t, VMOVSS, VMOVSD)(x, getAddress(dst))
	ADDQ(U32(t.elementBytes), dst)
}

// emitSwap sets dst to a with adjacent groups of groupBytes bytes swapped in
// pairs.
func (t *target) emitSwap(dst, a Op, groupBytes int) {
	const swapHalves, swapPairs = U8(0b01_00_11_10), U8(0b10_11_00_01)
	switch {
	case groupBytes == 4:
		VPERMILPS(swapPairs, a, dst)
	case groupBytes == 8:
		VPERMILPS(swapHalves, a, dst)
	case groupBytes == 32:
		VSHUFF64X2(swapHalves, a, a, dst)
	case t.isAVX512():
		VSHUFF64X2(swapPairs, a, a, dst)
	default:
		VPERM2F128(U8(1), a, a, dst)
	}
}

// VCMPPS and VCMPPD comparison predicates.
const (
	predicateEqual = 0x00
	predicateLess  = 0x11
)

// emitSelectOrZero sets dst to v in the lanes where predicate(a, b) is true, and
// to zero elsewhere. It may clobber tmp, which may alias dst but not v.
func (t *target) emitSelectOrZero(dst, v, a Op, predicate int, b, tmp Op) {
	if t.isAVX512() {
		k := K()
		selectByPrecision(t, VCMPPS, VCMPPD)(U8(predicate), b, a, k)
		selectByPrecision(t, VMOVUPS_Z, VMOVUPD_Z)(v, k, dst)
		return
	}
	selectByPrecision(t, VCMPPS, VCMPPD)(U8(predicate), b, a, tmp)
	VANDPS(v, tmp, dst)
}

// emitConstant sets every lane of dst to v, and returns dst.
func (t *target) emitConstant(dst Op, v float64) Op {
	bits := selectByPrecision(t, uint64(math.Float32bits(float32(v))), math.Float64bits(v))
	if _, ok := t.constants[bits]; !ok {
		name := fmt.Sprintf("c%dx%d_%d", t.elementBytes, t.getLaneCount(), len(t.constants))
		t.constants[bits] = ConstData(name, U64(bits))
	}
	t.emitBroadcast(dst, t.constants[bits])
	return dst
}
