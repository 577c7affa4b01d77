package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// emitArgmaxWithOffsetKernel finds the maximum in one pass and its lowest index in
// a second, with no data-dependent branch.
func (t *target) emitArgmaxWithOffsetKernel() {
	t.beginKernel("argmaxWithOffset", "z, offset *F, n int) (index int")
	pool := t.newRegisterPool()
	maxValue, x := pool.allocateOne(), pool.allocateOne()
	z, offset, i := loadParam("z"), loadParam("offset"), GP64()
	emitReverseLoop := func(visit func()) {
		MOVQ(getParamAddress("n"), i)
		t.emitCountedLoop(loadParam("n"), t.getLaneCount(), func() {
			SUBQ(U32(t.getLaneCount()), i)
			t.emitMove(x, getAddress(z).Idx(i, uint8(t.elementBytes)))
			t.emitAdd(x, x, getAddress(offset).Idx(i, uint8(t.elementBytes)))
			visit()
		})
	}
	t.emitConstant(maxValue, math.Inf(-1))
	emitReverseLoop(func() { t.emitMax(maxValue, x, maxValue) })
	t.emitReduce(t.emitMax, maxValue, x)
	index, lane := GP64(), GP64()
	XORQ(index, index)
	emitReverseLoop(func() {
		if t.isAVX512() {
			k := K()
			selectByPrecision(t, VCMPPS, VCMPPD)(U8(predicateEqual), maxValue, x, k)
			KMOVW(k, lane.As32())
		} else {
			selectByPrecision(t, VCMPPS, VCMPPD)(U8(predicateEqual), maxValue, x, x)
			selectByPrecision(t, VMOVMSKPS, VMOVMSKPD)(x, lane.As32())
		}
		BSFQ(lane, lane)
		LEAQ(getAddress(lane).Idx(i, 1), lane)
		CMOVQNE(lane, index)
	})
	Store(index, Return("index"))
	emitReturn()
}

func (t *target) emitArgmaxKernel() {
	t.beginKernel("argmax", "index, z *F, k, n int")
	pool, n := t.newRegisterPool(), t.getUnrollFactor()
	maxValue, maxIndex, nanAccumulator, x := pool.allocate(n), pool.allocate(n), pool.allocate(n), pool.allocate(n)
	classIndex, zero, tmp := pool.allocateOne(), pool.allocateOne(), pool.allocateOne()
	t.emitZero(zero)
	index, z, stride := loadParam("index"), loadParam("z"), t.loadParamAsBytes("n")
	t.emitVectorLoop(copyRegister(stride), n, []reg.Register{index, z}, func() {
		for i := range n {
			t.emitMove(maxValue[i], t.getVectorAddress(z, i))
			t.emitZero(maxIndex[i])
			t.emitZero(nanAccumulator[i])
		}
		t.emitClassLoop(z, stride, classIndex, tmp, func(row reg.Register) {
			for i := range n {
				t.emitMove(x[i], t.getVectorAddress(row, i))
				t.emitSelectOrZero(tmp, classIndex, maxValue[i], predicateLess, x[i], tmp)
				t.emitMax(maxIndex[i], maxIndex[i], tmp)
				t.emitMax(maxValue[i], maxValue[i], x[i])
				t.emitFMA(nanAccumulator[i], x[i], zero) // NaN unless x is finite
			}
		})
		for i := range n {
			t.emitAdd(maxIndex[i], maxIndex[i], nanAccumulator[i])
			t.emitMove(t.getVectorAddress(index, i), maxIndex[i])
		}
	})
	emitReturn()
}
