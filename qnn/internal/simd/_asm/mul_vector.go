package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// emitMulVectorKernel adds to dst[i] the dot product of the first k elements of row i of w with
// x, and that of the row's last vector with tail. k is a multiple of the lane count.
func (t *target) emitMulVectorKernel() {
	t.beginKernel("mulVector", "dst, w, x *F, m, k, wStride int, tail [16]F")
	pool := t.newRegisterPool()
	acc, tail, xv, tmp := pool.allocate(4), pool.allocateOne(), pool.allocateOne(), pool.allocateOne()
	tailAddress := GP64()
	LEAQ(getComponentAddress(Param("tail").Index(0)), tailAddress)
	t.emitMove(tail, getAddress(tailAddress))
	dst, rows, remainingRows, stride := loadParam("dst"), loadParam("w"), loadParam("m"), newRowStride(t.loadParamAsBytes("wStride"))
	for _, height := range []int{4, 2, 1} {
		t.emitWhileLoop(remainingRows, height, height, func() {
			acc, w, x := acc[:height], copyRegister(rows), loadParam("x")
			stride.emitAdvance(rows, 1)
			for i, a := range acc {
				t.emitMul(a, tail, stride.getRowAddress(rows, i).Offset(-t.vectorBytes))
			}
			stride.emitAdvance(rows, height-1)
			t.emitWhileLoop(loadParam("k"), t.getLaneCount(), t.getLaneCount(), func() {
				t.emitMove(xv, getAddress(x))
				for i, a := range acc {
					t.emitFMA(a, xv, stride.getRowAddress(w, i))
				}
				ADDQ(U32(t.vectorBytes), w)
				ADDQ(U32(t.vectorBytes), x)
			})
			for _, a := range acc {
				t.emitAddLaneSum(dst, a, tmp)
			}
		})
	}
	emitReturn()
}
