// This command generates the kernels of package simd, for AVX-512 and AVX2 in
// float32 and float64. Package simd documents what they compute.
package main

import (
	"fmt"
	"strings"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	ConstraintExpr("!purego")
	for _, vectorBytes := range []int{64, 32} {
		for _, elementBytes := range []int{4, 8} {
			t := &target{vectorBytes: vectorBytes, elementBytes: elementBytes, constants: map[uint64]Mem{}}
			t.emitMulKernel()
			t.emitMulVectorKernel()
			t.emitAccumulateOuterKernel()
			t.emitFlushOuterKernel()
			t.emitTransposePanelKernel()
			t.emitGatherRowsKernel()
			t.emitClipKernel()
			t.emitMulElementsKernel()
			t.emitSumRowsKernel()
			t.emitApplyStepKernel()
			t.emitSoftmaxKernel()
			t.emitArgmaxKernel()
			t.emitArgmaxWithOffsetKernel()
		}
	}
	Generate()
}

// beginKernel declares a kernel. Each F in params is replaced by the element type.
func (t *target) beginKernel(name, params string) {
	isa := "AVX2"
	if t.isAVX512() {
		isa = "AVX512"
	}
	params = strings.ReplaceAll(params, "F", fmt.Sprint("float", 8*t.elementBytes))
	TEXT(fmt.Sprintf("%s%sF%d", name, isa, 8*t.elementBytes), NOSPLIT, "func("+params+")")
	t.labelCount = 0
}

func emitReturn() {
	VZEROUPPER()
	RET()
}

// loadParam loads an integer or pointer parameter.
func loadParam(name string) reg.Register { return Load(Param(name), GP64()) }

// getParamAddress returns the address of a parameter.
func getParamAddress(name string) Mem { return getComponentAddress(Param(name)) }

func getComponentAddress(c gotypes.Component) Mem {
	p, err := c.Resolve()
	if err != nil {
		panic(err)
	}
	return p.Addr
}

// loadParamAsBytes loads an element count or stride, and converts it to bytes.
func (t *target) loadParamAsBytes(name string) reg.Register {
	r := loadParam(name)
	SHLQ(U8(t.elementBytes/4+1), r)
	return r
}

func copyRegister(r reg.Register) reg.Register {
	c := GP64()
	MOVQ(r, c)
	return c
}

func getAddress(r reg.Register) Mem { return Mem{Base: r} }

func (t *target) newLabel() LabelRef {
	t.labelCount++
	return LabelRef(fmt.Sprint("l", t.labelCount))
}

// emitWhileLoop emits a loop that runs body and subtracts step from remaining,
// while remaining >= minRemaining.
func (t *target) emitWhileLoop(remaining reg.Register, minRemaining, step int, body func()) {
	start, end := t.newLabel(), t.newLabel()
	CMPQ(remaining, U32(minRemaining))
	JL(end)
	Label(string(start))
	body()
	SUBQ(U32(step), remaining)
	CMPQ(remaining, U32(minRemaining))
	JGE(start)
	Label(string(end))
}

// emitCountedLoop emits a loop that runs body ⌈count/step⌉ times, and at least
// once. It clobbers count.
func (t *target) emitCountedLoop(count reg.Register, step int, body func()) {
	start := t.newLabel()
	Label(string(start))
	body()
	SUBQ(U32(step), count)
	JG(start)
}

// emitIfFlag emits body, conditional on flag being set in the parameter flags.
func (t *target) emitIfFlag(flag int, body func()) {
	end := t.newLabel()
	TESTQ(U32(flag), getParamAddress("flags"))
	JZ(end)
	body()
	Label(string(end))
}

// A rowStride holds a stride in bytes and its triple, to address four rows from
// one base register.
type rowStride struct{ times1, times3 reg.Register }

func newRowStride(strideBytes reg.Register) rowStride {
	s := rowStride{strideBytes, GP64()}
	LEAQ(Mem{Base: strideBytes, Index: strideBytes, Scale: 2}, s.times3)
	return s
}

func (s rowStride) getRowAddress(base reg.Register, i int) Mem {
	switch i {
	case 0:
		return getAddress(base)
	case 3:
		return Mem{Base: base, Index: s.times3, Scale: 1}
	}
	return Mem{Base: base, Index: s.times1, Scale: uint8(i)}
}

// emitAdvance advances base by rowCount rows.
func (s rowStride) emitAdvance(base reg.Register, rowCount int) {
	for ; rowCount > 0; rowCount -= 4 {
		LEAQ(s.getRowAddress(base, min(rowCount, 4)), base)
	}
}
