// Package labels decides whether a column holds classes, categories or identifiers.
package labels

import (
	"fmt"
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/qnn/internal/names"
)

// Limits on the size of a dataset that is read or derived.
const (
	MaxCells      = 500_000_000
	MaxCategories = 1_000 // per column
	MaxClasses    = 10_000
)

// manyValues is the number of distinct values above which a column must show that they are classes.
const manyValues = 20

// AreIdentifiers reports whether the cellCount cells of a text column have too many distinct values to be categories.
func AreIdentifiers(distinctCount, cellCount int) bool {
	return distinctCount > MaxCategories || distinctCount == cellCount && distinctCount > 5 || 2*distinctCount > cellCount && distinctCount > manyValues
}

// FindObjection returns the reason that a column does not hold classes, such as
// "holds measurements", or "". counts has the row count of each of its distinct values.
// If isNumeric is true, the values are numerals in ascending order.
func FindObjection(values []string, counts []int, isNumeric bool) string {
	rowCount := 0
	for _, count := range counts {
		rowCount += count
	}
	if isNumeric && len(values) > 0 && isContinuous(values, counts, rowCount) {
		return "holds measurements"
	} else if len(values) > manyValues && len(values) == rowCount {
		return fmt.Sprintf("has %d values, all distinct", rowCount)
	}
	return ""
}

// isContinuous reports whether numerals are measurements. Many integers are classes only if they
// are numbered from 0 or 1 with few gaps, or if none is rare.
func isContinuous(values []string, counts []int, rowCount int) bool {
	if slices.ContainsFunc(values, func(value string) bool { v := names.ParseNumeral(value); return v != math.Trunc(v) }) {
		return len(values) > manyValues || len(values) > manyValues/2 && slices.Min(counts) < 3 || 2*len(values) > rowCount
	}
	isNumbered := math.Abs(names.ParseNumeral(values[0])) <= 1 && names.ParseNumeral(values[len(values)-1]) < 1.5*float64(len(values))
	return len(values) > manyValues && !isNumbered && slices.Min(counts) < 3
}
