package qnn

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/qnnlab/qnnlab/qnn/internal/names"
)

// MissingCode is the code that [Dataset.EncodeColumn] gives a missing cell.
const MissingCode = -1

// EncodeColumn returns the values of the named column as text, and for each row the index
// of its value, or MissingCode. The values of a categorical column or a label are all of its
// categories or classes. Those of another column are the ones that occur, in ascending order.
func (d *Dataset) EncodeColumn(name string) (values []string, codes []int, err error) {
	c, err := d.findColumn(name)
	if err != nil {
		return nil, nil, err
	}
	values, codes = d.encodeColumn(c)
	return values, codes, nil
}

// otherCategory is the value of a cell whose features are all 0, as Schema.Match leaves those of a new category.
const otherCategory = "(another category)"

func (d *Dataset) encodeColumn(c Column) (values []string, codes []int) {
	switch c.Kind {
	case LabelColumn:
		return slices.Clone(d.getClassNames()), slices.Clone(d.Y)
	case CategoricalColumn:
		values, codes = slices.Clone(c.Categories), make([]int, d.countRows())
		forEachRange(len(codes), 1, func(start, end int) {
			for i := start; i < end; i++ {
				codes[i] = d.getCategoryCode(&c, i)
			}
		})
		if slices.Contains(codes, len(values)) {
			values = append(values, otherCategory)
		}
		return values, codes
	case NumericColumn:
		numbers, codes := encodeCells(d.collectNumbers(c), math.IsNaN, cmp.Compare)
		for _, v := range numbers {
			values = append(values, names.FormatNumber(v))
		}
		return values, codes
	case DateColumn:
		if times, err := d.collectTimes(c); err == nil {
			timeOfText := map[string]time.Time{}
			for i, text := range d.Aside[c.Name] {
				timeOfText[text] = times[i]
			}
			return encodeCells(d.Aside[c.Name], isEmpty, func(a, b string) int { return timeOfText[a].Compare(timeOfText[b]) })
		}
	}
	return encodeCells(d.Aside[c.Name], isEmpty, names.CompareValues)
}

func isEmpty(text string) bool { return text == "" }

// encodeCells returns the distinct cells in ascending order, and the index in them of each cell, or MissingCode.
func encodeCells[T comparable](cells []T, isMissing func(T) bool, compare func(a, b T) int) (values []T, codes []int) {
	type entry struct {
		value T
		code  int // in order of appearance
	}
	var entries []entry
	codes, codeOfValue := make([]int, len(cells)), map[T]int{}
	for i, cell := range cells {
		code, ok := codeOfValue[cell]
		if !ok && isMissing(cell) {
			code = MissingCode
		} else if !ok {
			code, codeOfValue[cell], entries = len(entries), len(entries), append(entries, entry{cell, len(entries)})
		}
		codes[i] = code
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Or(compare(a.value, b.value), a.code-b.code) })
	values, newCodes := make([]T, len(entries)), make([]int, len(entries))
	for rank, e := range entries {
		values[rank], newCodes[e.code] = e.value, rank
	}
	replaceCodes(codes, newCodes)
	return values, codes
}

func replaceCodes(codes, newCodes []int) {
	for i, code := range codes {
		if code != MissingCode {
			codes[i] = newCodes[code]
		}
	}
}

// encodeUsedValues is encodeColumn without the values that no row has. It also counts the rows of each value.
func (d *Dataset) encodeUsedValues(c Column) (values []string, codes, counts []int) {
	values, codes = d.encodeColumn(c)
	used, counts := removeUnusedCodes(codes, len(values))
	return gatherValues(values, used), codes, counts
}

// removeUnusedCodes renumbers codes, which are below codeCount, without gaps. It returns
// the former value and the count of each.
func removeUnusedCodes(codes []int, codeCount int) (used, counts []int) {
	allCounts, newCodes := make([]int, codeCount), make([]int, codeCount)
	for _, code := range codes {
		if code != MissingCode {
			allCounts[code]++
		}
	}
	for code, count := range allCounts {
		if newCodes[code] = len(used); count > 0 {
			used, counts = append(used, code), append(counts, count)
		}
	}
	replaceCodes(codes, newCodes)
	return used, counts
}
