// Package finite tests floats for NaN and infinity.
package finite

// Is reports whether value is neither NaN nor infinite.
func Is[F float32 | float64](value F) bool { return value*0 == 0 }

// All reports whether every value is finite.
func All[F float32 | float64](values []F) bool { return IndexNonFinite(values) < 0 }

// IndexNonFinite returns the index of the first NaN or infinity in values, or -1.
func IndexNonFinite[F float32 | float64](values []F) int {
	for i, value := range values {
		if !Is(value) {
			return i
		}
	}
	return -1
}
