package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// emitVectorLoop emits a loop over byteCount bytes. Each iteration runs body and
// advances the pointers by vectorCount vectors.
func (t *target) emitVectorLoop(byteCount reg.Register, vectorCount int, pointers []reg.Register, body func()) {
	t.emitCountedLoop(byteCount, vectorCount*t.vectorBytes, func() {
		body()
		for _, p := range pointers {
			ADDQ(U32(vectorCount*t.vectorBytes), p)
		}
	})
}

// getVectorAddress returns the address of the vector at index i from p.
func (t *target) getVectorAddress(p reg.Register, i int) Mem {
	return getAddress(p).Offset(i * t.vectorBytes)
}

func (t *target) emitMulElementsKernel() {
	t.beginKernel("mulElements", "dst, x, y *F, n, period, flags int, alpha F")
	pool := t.newRegisterPool()
	alpha, v := pool.allocateOne(), pool.allocate(t.getUnrollFactor())
	t.emitBroadcast(alpha, getParamAddress("alpha"))
	dst, x, remaining := loadParam("dst"), loadParam("x"), loadParam("n")
	emitLoop := func(applyY func(v Op, address Mem)) {
		start := t.newLabel()
		Label(string(start))
		y := loadParam("y")
		t.emitVectorLoop(t.loadParamAsBytes("period"), len(v), []reg.Register{dst, x, y}, func() {
			for i := range v {
				t.emitMul(v[i], alpha, t.getVectorAddress(x, i))
				applyY(v[i], t.getVectorAddress(y, i))
			}
			for i := range v {
				t.emitMove(t.getVectorAddress(dst, i), v[i])
			}
		})
		SUBQ(getParamAddress("period"), remaining)
		JG(start)
		emitReturn()
	}
	t.emitIfFlag(flagAdd, func() {
		tmp := pool.allocateOne()
		emitLoop(func(v Op, y Mem) {
			t.emitMove(tmp, y)
			t.emitHornerStep(v, tmp, getAddress(dst).Offset(y.Disp))
		})
	})
	emitLoop(func(v Op, y Mem) { t.emitMul(v, v, y) })
}

// emitClipKernel clips k rows of n elements.
func (t *target) emitClipKernel() {
	t.beginKernel("clip", "x, low, high, distance *F, k, n int")
	pool := t.newRegisterPool()
	lower, upper, v, clipped := pool.allocateOne(), pool.allocateOne(), pool.allocateOne(), pool.allocateOne()
	x, low, high := loadParam("x"), loadParam("low"), loadParam("high")
	t.emitCountedLoop(loadParam("k"), 1, func() {
		t.emitBroadcast(lower, getAddress(low))
		t.emitBroadcast(upper, getAddress(high))
		distance := loadParam("distance")
		t.emitVectorLoop(t.loadParamAsBytes("n"), 1, []reg.Register{x, distance}, func() {
			t.emitMove(v, getAddress(x))
			t.emitMax(clipped, v, lower)
			t.emitMin(clipped, clipped, upper)
			t.emitMove(getAddress(x), clipped)
			t.emitSub(v, v, clipped)
			t.emitHornerStep(v, v, getAddress(distance))
			t.emitMove(getAddress(distance), v)
		})
		ADDQ(U32(t.elementBytes), low)
		ADDQ(U32(t.elementBytes), high)
	})
	emitReturn()
}

// emitSumRowsKernel sums rowCount rows, srcStride apart, in float64.
func (t *target) emitSumRowsKernel() {
	t.beginKernel("sumRows", "dst, src *F, n, srcStride, rowCount int")
	pool := t.newRegisterPool()
	acc, tmp := pool.allocate(t.getUnrollFactor()), pool.allocateOne()
	chunkBytes := t.vectorBytes * t.elementBytes / 8 // source bytes that convert to one float64 vector
	dst, src, stride := loadParam("dst"), loadParam("src"), t.loadParamAsBytes("srcStride")
	t.emitCountedLoop(t.loadParamAsBytes("n"), len(acc)*chunkBytes, func() {
		forEachRegister([][]Op{acc}, t.emitZero)
		p := copyRegister(src)
		t.emitCountedLoop(loadParam("rowCount"), 1, func() {
			for i, a := range acc {
				selectByPrecision(t, VCVTPS2PD, VMOVUPD)(getAddress(p).Offset(i*chunkBytes), tmp)
				VADDPD(tmp, a, a)
			}
			ADDQ(stride, p)
		})
		for i, a := range acc {
			if t.elementBytes == 4 {
				a = t.emitConvertToFloat32(a)
			}
			t.emitMove(getAddress(dst).Offset(i*chunkBytes), a)
		}
		ADDQ(U32(len(acc)*chunkBytes), dst)
		ADDQ(U32(len(acc)*chunkBytes), src)
	})
	emitReturn()
}

// emitApplyStepKernel implements simd.OptimizerStep.Apply. It depends on the order
// of that struct's fields.
func (t *target) emitApplyStepKernel() {
	t.beginKernel("applyStep", "w, anchor, grad, mean, square, step *F, n int")
	pool := t.newRegisterPool()
	c, step := pool.allocate(7), loadParam("step")
	for i := range c {
		t.emitBroadcast(c[i], getAddress(step).Offset(i*t.elementBytes))
	}
	rate, penalty, meanDecay, meanGain, squareDecay, squareGain, epsilon := c[0], c[1], c[2], c[3], c[4], c[5], c[6]
	momentOffset, roundingOffset := t.emitConstant(pool.allocateOne(), 1e-30), t.emitConstant(pool.allocateOne(), 1e-8)
	w, anchor, grad, mean, square := loadParam("w"), loadParam("anchor"), loadParam("grad"), loadParam("mean"), loadParam("square")
	p, g, m, v, tmp := pool.allocateOne(), pool.allocateOne(), pool.allocateOne(), pool.allocateOne(), pool.allocateOne()
	t.emitVectorLoop(t.loadParamAsBytes("n"), 1, []reg.Register{w, anchor, grad, mean, square}, func() {
		t.emitMove(p, getAddress(w))
		t.emitSub(g, p, getAddress(anchor))
		t.emitHornerStep(g, penalty, getAddress(grad))

		t.emitMove(m, getAddress(mean))
		t.emitHornerStep(m, meanDecay, momentOffset)
		t.emitFMA(m, meanGain, g)
		t.emitMove(getAddress(mean), m)

		t.emitMove(v, getAddress(square))
		t.emitHornerStep(v, squareDecay, momentOffset)
		t.emitMul(tmp, squareGain, g)
		t.emitFMA(v, tmp, g)
		t.emitMove(getAddress(square), v)

		t.emitSqrt(v, v)
		t.emitAdd(v, v, epsilon)
		t.emitMul(m, m, rate)
		t.emitDiv(m, m, v)
		t.emitSub(p, p, m)
		t.emitAdd(p, p, roundingOffset)
		t.emitSub(p, p, roundingOffset)
		t.emitMove(getAddress(w), p)
	})
	emitReturn()
}
