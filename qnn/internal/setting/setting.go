// Package setting validates and resolves the numeric fields of a Config, where 0
// selects the default and qnn.Off, in the fields that allow it, selects zero.
package setting

import (
	"cmp"
	"fmt"
	"math"

	"github.com/qnnlab/qnnlab/qnn"
)

// A Number is the type of a field.
type Number interface{ int | float64 }

// ApplyDefault returns defaultValue if value is 0, 0 if it is qnn.Off, and otherwise value.
func ApplyDefault[T Number](value, defaultValue T) T { return max(cmp.Or(value, defaultValue), 0) }

// CheckPositive returns an error that names the field if value is negative or not finite.
func CheckPositive[T Number](field string, value T) error {
	return checkRange(field, value, "positive, or 0")
}

// CheckPositiveOrOff is CheckPositive for a field that may be qnn.Off.
func CheckPositiveOrOff[T Number](field string, value T) error {
	if value == qnn.Off {
		return nil
	}
	return checkRange(field, value, "positive, qnn.Off, or 0")
}

func checkRange[T Number](field string, value T, allowed string) error {
	if value >= 0 && !math.IsInf(float64(value), 1) {
		return nil
	}
	return fmt.Errorf("invalid %s %v; it must be %s for the default", field, value, allowed)
}
