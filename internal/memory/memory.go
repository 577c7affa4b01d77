// Package memory allocates large arrays.
package memory

import (
	"strings"
	"unsafe"
)

// AllocateFloats returns count floats with unspecified values, which the caller must all set.
//
// For a large array, make would clear the memory on one core, or leave it to small page faults, and either
// takes as long as filling it. So this skips the clearing, and on Linux requests huge pages, as NumPy does.
func AllocateFloats(count int) []float64 {
	const minBytes = 4 << 20
	if 8*count < minBytes {
		return make([]float64, count)
	}
	var b strings.Builder // the standard library's one way to allocate without clearing
	b.Grow(8 * count)
	b.WriteByte(0)
	data := unsafe.StringData(b.String()) // aligned to a page at this size
	requestHugePages(unsafe.Slice(data, 8*count))
	return unsafe.Slice((*float64)(unsafe.Pointer(data)), count)
}
