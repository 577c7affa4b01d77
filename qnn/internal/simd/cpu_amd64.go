//go:build !purego

package simd

import "golang.org/x/sys/cpu"

func detectImplementations() []implementation {
	var supported []implementation
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ {
		supported = append(supported, implementation{
			"avx512", 64,
			&kernelSet[float32]{mulAVX512F32, mulVectorAVX512F32, accumulateOuterAVX512F32, flushOuterAVX512F32, transposePanelAVX512F32, gatherRowsAVX512F32, clipAVX512F32, mulElementsAVX512F32, sumRowsAVX512F32, applyStepAVX512F32, softmaxAVX512F32, argmaxAVX512F32, argmaxWithOffsetAVX512F32},
			&kernelSet[float64]{mulAVX512F64, mulVectorAVX512F64, accumulateOuterAVX512F64, flushOuterAVX512F64, transposePanelAVX512F64, gatherRowsAVX512F64, clipAVX512F64, mulElementsAVX512F64, sumRowsAVX512F64, applyStepAVX512F64, softmaxAVX512F64, argmaxAVX512F64, argmaxWithOffsetAVX512F64},
		})
	}
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		supported = append(supported, implementation{
			"avx2", 32,
			&kernelSet[float32]{mulAVX2F32, mulVectorAVX2F32, accumulateOuterAVX2F32, flushOuterAVX2F32, transposePanelAVX2F32, gatherRowsAVX2F32, clipAVX2F32, mulElementsAVX2F32, sumRowsAVX2F32, applyStepAVX2F32, softmaxAVX2F32, argmaxAVX2F32, argmaxWithOffsetAVX2F32},
			&kernelSet[float64]{mulAVX2F64, mulVectorAVX2F64, accumulateOuterAVX2F64, flushOuterAVX2F64, transposePanelAVX2F64, gatherRowsAVX2F64, clipAVX2F64, mulElementsAVX2F64, sumRowsAVX2F64, applyStepAVX2F64, softmaxAVX2F64, argmaxAVX2F64, argmaxWithOffsetAVX2F64},
		})
	}
	return supported
}
