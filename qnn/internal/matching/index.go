package matching

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/qnnlab/qnnlab/qnn/internal/names"
)

// A NameIndex looks a name up exactly, and failing that in its normalized form.
type NameIndex struct {
	exact, normalized map[string]int
	normalize         func(string) string
}

// The results of FindName that are not indexes.
const (
	notFound  = -1
	ambiguous = -2
)

func newNameIndex(known []string, normalize func(string) string) NameIndex {
	index := NameIndex{make(map[string]int, len(known)), make(map[string]int, len(known)), normalize}
	for j, name := range slices.Backward(known) {
		index.exact[name] = j
		key := normalize(name)
		if _, isDuplicate := index.normalized[key]; isDuplicate {
			j = ambiguous
		}
		index.normalized[key] = j
	}
	return index
}

// NewColumnIndex returns the index of the names of columns.
func NewColumnIndex(known []string) NameIndex { return newNameIndex(known, normalizeColumnName) }

// FindName returns the index of name, or a negative number: notFound or ambiguous.
func (index NameIndex) FindName(name string) int {
	if j, ok := index.exact[name]; ok {
		return j
	} else if j, ok := index.normalized[index.normalize(name)]; ok {
		return j
	}
	return notFound
}

// matchValues returns the index in known of each class or category in values, or notFound.
func matchValues(values, known []string) ([]int, error) {
	index, indexes := newNameIndex(known, normalizeValue), make([]int, len(values))
	for k, value := range values {
		if indexes[k] = index.FindName(value); indexes[k] == ambiguous {
			return nil, newAmbiguousValueError(value, known)
		}
	}
	return indexes, nil
}

// AreKnown reports whether each value is a spelling of one of the known classes or categories.
func AreKnown(values, known []string) bool {
	indexes, err := matchValues(values, known)
	return err == nil && !slices.Contains(indexes, notFound)
}

func newAmbiguousValueError(value string, known []string) error {
	return fmt.Errorf("the data's %.40q could be more than one of the model's values (%s); spell it as the model does", value, names.FormatQuotedList(known))
}

var separatorRemover = strings.NewReplacer(" ", "", "_", "", "-", "", ".", "")

// normalizeColumnName is equal for "Net income", "net_income", "net-income" and R's "Net.income".
func normalizeColumnName(name string) string { return separatorRemover.Replace(strings.ToLower(name)) }

// normalizeValue is names.NormalizeCategory, and is also equal for "1", "+1" and "1.0".
func normalizeValue(value string) string {
	if number := names.ParseNumeral(value); math.Abs(number) < 1<<53 {
		return strconv.FormatFloat(number, 'g', -1, 64)
	}
	return names.NormalizeCategory(value)
}
