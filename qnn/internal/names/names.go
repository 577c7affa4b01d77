// Package names generates, normalizes and lists the names of features, classes
// and categories.
package names

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// FormatFeature returns the default name of the feature with the given number,
// which counts from 1: x1, x2, ...
func FormatFeature(number int) string { return "x" + strconv.Itoa(number) }

// ParseFeature is the inverse of FormatFeature. It reports whether name is a default name.
func ParseFeature(name string) (number int, ok bool) {
	digits, ok := strings.CutPrefix(name, "x")
	if !ok || strings.Trim(digits, "0123456789") != "" {
		return 0, false
	}
	number, err := strconv.Atoi(digits)
	return number, err == nil
}

// GenerateFeatures returns the default names of count features.
func GenerateFeatures(count int) (features []string) {
	for j := range count {
		features = append(features, FormatFeature(j+1))
	}
	return features
}

// GenerateClasses returns the default names of count classes: 0, 1, ...
func GenerateClasses(count int) (classes []string) {
	for k := range count {
		classes = append(classes, strconv.Itoa(k))
	}
	return classes
}

// NormalizeCategory returns a key that is equal for spellings of a category or
// class that differ only in case, Unicode compatibility form (NFKC) or a final period.
func NormalizeCategory(category string) string {
	return strings.TrimSuffix(strings.ToLower(norm.NFKC.String(category)), ".")
}

// maxListLength is the number of items that a message shows.
const maxListLength = 12

// FormatList joins the first items with commas, and counts the rest.
func FormatList(items []string) string { return formatList("%.80s", items) }

// FormatQuotedList is FormatList with each item in quotes.
func FormatQuotedList(items []string) string { return formatList("%.40q", items) }

func formatList(itemFormat string, items []string) string {
	shown := make([]string, min(len(items), maxListLength))
	for i := range shown {
		shown[i] = fmt.Sprintf(itemFormat, items[i])
	}
	list := strings.Join(shown, ", ")
	if len(items) > len(shown) {
		list += fmt.Sprintf(" and %d more", len(items)-len(shown))
	}
	return list
}

// FormatEnum returns names[value], or a form such as "Basis(7)" if value is out of range.
func FormatEnum[T ~int](value T, names ...string) string {
	if value < 0 || int(value) >= len(names) {
		return fmt.Sprintf("%s(%d)", reflect.TypeFor[T]().Name(), int(value))
	}
	return names[value]
}

// FormatCount returns count and noun, pluralized, as in "1 row" and "2 classes".
func FormatCount(count int, noun string) string {
	switch {
	case count == 1:
		return "1 " + noun
	case strings.HasSuffix(noun, "s"):
		return fmt.Sprintf("%d %ses", count, noun)
	}
	return fmt.Sprintf("%d %ss", count, noun)
}
