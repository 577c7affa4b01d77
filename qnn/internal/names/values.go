package names

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
)

// ParseNumeral returns the value of a finite decimal number, such as -1 or 2.5e3, and NaN for any other text.
func ParseNumeral(text string) float64 {
	if text != "" && text[0] <= '9' && strings.TrimLeft(text, "+-.0123456789eE") == "" {
		if v, err := strconv.ParseFloat(text, 64); err == nil {
			return v
		}
	}
	return math.NaN()
}

// IsNumeral reports whether text is a finite decimal number.
func IsNumeral(text string) bool { return !math.IsNaN(ParseNumeral(text)) }

// FormatNumber returns the shortest text that parses as v, or "" for NaN.
func FormatNumber(v float64) string {
	switch magnitude := math.Abs(v); {
	case math.IsNaN(v):
		return ""
	case v == math.Trunc(v) && magnitude < 1<<53:
		return strconv.FormatInt(int64(v), 10)
	case magnitude < 1e-9 || magnitude >= 1e21:
		return strconv.FormatFloat(v, 'e', -1, 64)
	}
	return strconv.FormatFloat(v, 'f', -1, 64)
}

// CompareValues orders categories and classes: numerals by value, and then other text by code point.
func CompareValues(a, b string) int {
	if a != "" && b != "" && a[0] > '9' && b[0] > '9' { // neither is a numeral
		return strings.Compare(a, b)
	}
	return cmp.Or(cmp.Compare(-ParseNumeral(b), -ParseNumeral(a)), strings.Compare(a, b)) // Compare puts NaN first
}

// FormatCategory returns a category for display. The empty one is that of the blank cells of a column of marks.
func FormatCategory(category string) string { return cmp.Or(category, "(blank)") }

// IsCodeLikeMarker reports whether text is a missing marker that is also a code, as NA is of North America and of Namibia.
func IsCodeLikeMarker(text string) bool { return text == "NA" || text == "na" || text == "NAN" }

// AreNumbers reports whether each value is empty or a number in its shortest spelling.
func AreNumbers(values []string) bool {
	return !slices.ContainsFunc(values, func(value string) bool { return FormatNumber(ParseNumeral(value)) != value })
}
