package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// emitClassLoop emits a loop that runs body on each of the k rows of z, with the
// row index in every lane of classIndex. It clobbers tmp.
func (t *target) emitClassLoop(z, stride reg.Register, classIndex, tmp Op, body func(row reg.Register)) {
	t.emitZero(classIndex)
	row := copyRegister(z)
	t.emitCountedLoop(loadParam("k"), 1, func() {
		body(row)
		t.emitAdd(classIndex, classIndex, t.emitConstant(tmp, 1))
		ADDQ(stride, row)
	})
}

func (t *target) emitSoftmaxKernel() {
	t.beginKernel("softmax", "z, label, weight, loss *F, k, n int")
	pool, n := t.newRegisterPool(), t.getUnrollFactor()
	maxLogit, sum, logitGap, x, u, p := pool.allocate(n), pool.allocate(n), pool.allocate(n), pool.allocate(n), pool.allocate(n), pool.allocate(n)
	classIndex, c := pool.allocateOne(), pool.allocateOne()
	z, label, weight, loss, stride := loadParam("z"), loadParam("label"), loadParam("weight"), loadParam("loss"), t.loadParamAsBytes("n")
	t.emitVectorLoop(copyRegister(stride), n, []reg.Register{z, label, weight, loss}, func() {
		// Compute maxLogit and logitGap = maxLogit - z[label].
		for i := range n {
			t.emitMove(maxLogit[i], t.getVectorAddress(z, i))
			t.emitMove(u[i], t.getVectorAddress(label, i))
			t.emitZero(logitGap[i])
			t.emitZero(sum[i])
		}
		t.emitClassLoop(z, stride, classIndex, c, func(row reg.Register) {
			for i := range n {
				t.emitMove(x[i], t.getVectorAddress(row, i))
				t.emitMax(maxLogit[i], maxLogit[i], x[i])
				t.emitSelectOrZero(p[i], x[i], classIndex, predicateEqual, u[i], p[i])
				t.emitAdd(logitGap[i], logitGap[i], p[i])
			}
		})
		t.emitClassLoop(z, stride, classIndex, c, func(row reg.Register) {
			for i := range n {
				t.emitMove(x[i], t.getVectorAddress(row, i))
				t.emitSub(x[i], x[i], maxLogit[i])
			}
			t.emitExp(p, x, u, c)
			for i := range n {
				t.emitAdd(sum[i], sum[i], p[i])
				t.emitMove(t.getVectorAddress(row, i), p[i])
			}
		})
		for i := range n {
			t.emitSub(logitGap[i], maxLogit[i], logitGap[i])
			t.emitMove(maxLogit[i], t.getVectorAddress(weight, i))
		}
		w := maxLogit
		t.emitAddLog(logitGap, sum, x, u, p, c)
		for i := range n {
			t.emitHornerStep(logitGap[i], w[i], t.getVectorAddress(loss, i))
			t.emitMove(t.getVectorAddress(loss, i), logitGap[i])
			t.emitDiv(sum[i], w[i], sum[i])
			t.emitMove(u[i], t.getVectorAddress(label, i))
		}
		t.emitClassLoop(z, stride, classIndex, c, func(row reg.Register) {
			for i := range n {
				t.emitSelectOrZero(p[i], w[i], classIndex, predicateEqual, u[i], p[i])
				selectByPrecision(t, VFMSUB231PS, VFMSUB231PD)(t.getVectorAddress(row, i), sum[i], p[i])
				t.emitMove(t.getVectorAddress(row, i), p[i])
			}
		})
	})
	emitReturn()
}

// getFloatFormat returns the number of fraction bits and the exponent bias.
func (t *target) getFloatFormat() (fractionBits int, bias float64) {
	return selectByPrecision(t, 23, 52), selectByPrecision(t, 127.0, 1023)
}

// emitWithConstant broadcasts v to the register c, and emits op(dst[i], a[i], c)
// for each i.
func (t *target) emitWithConstant(op func(dst, a, b Op), dst, a []Op, c Op, v float64) {
	t.emitConstant(c, v)
	for i := range dst {
		op(dst[i], a[i], c)
	}
}

// emitPolynomial sets p to Σⱼ coefficient(j)·xʲ for j in [0, degree], by Horner's
// method. It clobbers c.
func (t *target) emitPolynomial(p, x []Op, c Op, degree int, coefficient func(j float64) float64) {
	t.emitWithConstant(func(dst, _, b Op) { t.emitMove(dst, b) }, p, p, c, coefficient(float64(degree)))
	for j := degree - 1; j >= 0; j-- {
		t.emitWithConstant(t.emitHornerStep, p, x, c, coefficient(float64(j)))
	}
}

// emitExp sets p to eˣ for x ≤ 0, clamped to the lower bound that simd.Softmax
// documents. It uses the range reduction 2ⁿ·2ʳ, with integer n and |r| ≤ 1/2, and
// clobbers x, u and c.
func (t *target) emitExp(p, x, u []Op, c Op) {
	fractionBits, bias := t.getFloatFormat()
	t.emitWithConstant(t.emitMul, x, x, c, math.Log2E)
	t.emitWithConstant(func(dst, a, b Op) { t.emitMax(dst, b, a) }, x, x, c, selectByPrecision(t, -50.0, -500))
	// The addition rounds x to n, with the biased exponent of 2ⁿ in the low bits.
	t.emitWithConstant(t.emitAdd, u, x, c, math.Ldexp(1.5, fractionBits)+bias)
	for i := range x {
		t.emitSub(p[i], u[i], c)
		t.emitSub(x[i], x[i], p[i])
		selectByPrecision(t, VPSLLD, VPSLLQ)(U8(fractionBits), u[i], u[i])
	}
	t.emitPolynomial(p, x, c, selectByPrecision(t, 6, 12), func(j float64) float64 { return math.Pow(math.Ln2, j) / math.Gamma(j+1) })
	for i := range p {
		t.emitMul(p[i], p[i], u[i])
	}
}

// emitAddLog adds log x = n·log 2 + 2·atanh s to acc, where s = (x - 2ⁿ)/(x + 2ⁿ)
// and 2ⁿ is the power of two nearest to x. It clobbers s, u, p and c.
func (t *target) emitAddLog(acc, x, s, u, p []Op, c Op) {
	fractionBits, bias := t.getFloatFormat()
	t.emitWithConstant(t.emitMul, u, x, c, math.Sqrt2)
	t.emitWithConstant(func(dst, a, b Op) { VANDPS(b, a, dst) }, u, u, c, math.Inf(1))
	for i := range x {
		t.emitSub(s[i], x[i], u[i])
		t.emitAdd(p[i], x[i], u[i])
		t.emitDiv(s[i], s[i], p[i])
		selectByPrecision(t, VPSRLD, VPSRLQ)(U8(fractionBits), u[i], u[i])
	}
	t.emitWithConstant(func(dst, a, b Op) { VORPS(b, a, dst) }, u, u, c, math.Ldexp(1, fractionBits))
	t.emitWithConstant(t.emitSub, u, u, c, math.Ldexp(1, fractionBits)+bias)
	t.emitWithConstant(t.emitFMA, acc, u, c, math.Ln2)
	for i := range s {
		t.emitMul(u[i], s[i], s[i])
	}
	t.emitPolynomial(p, u, c, selectByPrecision(t, 3, 9), func(j float64) float64 { return 2 / (2*j + 1) })
	for i := range acc {
		t.emitFMA(acc[i], p[i], s[i])
	}
}
