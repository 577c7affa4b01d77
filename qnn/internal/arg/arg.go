// Package arg checks and converts the arguments that users pass as interfaces.
package arg

import (
	"reflect"

	"gonum.org/v1/gonum/mat"
)

// IsNil reports whether v is nil, or holds a nil function or a nil pointer, such
// as the model of a failed Fit.
func IsNil(v any) bool {
	r := reflect.ValueOf(v)
	return !r.IsValid() || (r.Kind() == reflect.Pointer || r.Kind() == reflect.Func) && r.IsNil()
}

// ToDense returns x if it is a *mat.ToDense and a copy otherwise, or nil if x has no cells.
func ToDense(x mat.Matrix) *mat.Dense {
	if IsNil(x) {
		return nil
	}
	if rowCount, columnCount := x.Dims(); rowCount == 0 || columnCount == 0 {
		return nil
	}
	if dense, ok := x.(*mat.Dense); ok {
		return dense
	}
	return mat.DenseCopyOf(x)
}
