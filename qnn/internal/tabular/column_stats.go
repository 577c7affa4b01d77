package tabular

import (
	"cmp"
	"iter"
	"maps"
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/qnn/internal/names"
)

// A cellRef refers to one cell of a rawTable.
type cellRef struct {
	*rowBlock
	cell *float64
	line int
}

func (ref cellRef) String() string { return ref.formatCell(*ref.cell) }

// iterateColumn yields the cells of column j in row order.
func (t *rawTable) iterateColumn(j int) iter.Seq[cellRef] {
	return func(yield func(cellRef) bool) {
		for _, b := range t.blocks {
			for i, line := range b.lineNumbers {
				if !yield(cellRef{b, &b.cells[i*len(t.columns)+j], int(line)}) {
					return
				}
			}
		}
	}
}

// findCell returns the first cell of column j that is not missing and matches.
func (t *rawTable) findCell(j int, matches func(cellRef) bool) (cellRef, bool) {
	for ref := range t.iterateColumn(j) {
		if !isMissingCell(*ref.cell) && matches(ref) {
			return ref, true
		}
	}
	return cellRef{}, false
}

// countCellTypes sets the numberCount and stringCount of each column.
func (t *rawTable) countCellTypes() {
	numberCounts, stringCounts := make([]int, len(t.columns)), make([]int, len(t.columns))
	for _, b := range t.blocks {
		for row := range slices.Chunk(b.cells, len(t.columns)) {
			for j, cell := range row {
				if !math.IsNaN(cell) {
					numberCounts[j]++
				} else if isStringCell(cell) {
					stringCounts[j]++
				}
			}
		}
	}
	for j := range t.columns {
		t.columns[j].numberCount, t.columns[j].stringCount = numberCounts[j], stringCounts[j]
	}
}

// distinctValues holds the values of the first cells of a column, as normalized text.
type distinctValues struct {
	counts    map[string]int // occurrences of each value
	cellCount int            // their sum
	numerals  []string       // the values that are numbers or amounts, in ascending order
	words     []string       // the other values, in lexicographic order
	numbers   map[string]float64
}

// collectDistinctValues returns the distinct values of column j. It stops after
// maxDistinct+1 of them.
func (t *rawTable) collectDistinctValues(j, maxDistinct int) distinctValues {
	numberCounts, stringCounts := map[float64]int{}, map[string]int{}
	for ref := range t.iterateColumn(j) {
		if !math.IsNaN(*ref.cell) {
			numberCounts[*ref.cell]++
		} else if isStringCell(*ref.cell) {
			stringCounts[ref.String()]++
		}
		if len(numberCounts)+len(stringCounts) > maxDistinct {
			break
		}
	}
	values := distinctValues{counts: map[string]int{}, numbers: map[string]float64{}}
	for text, count := range stringCounts {
		text = names.NormalizeText(text)
		values.counts[text] += count
		if v, _, ok := t.numberFormat.parseAmount(text); ok {
			values.numbers[text] = v
		}
	}
	for v, count := range numberCounts {
		values.counts[t.numberFormat.formatNumber(v)] += count
		values.numbers[t.numberFormat.formatNumber(v)] = v
	}
	for _, text := range slices.Sorted(maps.Keys(values.counts)) {
		if _, isNumeral := values.numbers[text]; isNumeral {
			values.numerals = append(values.numerals, text)
		} else {
			values.words = append(values.words, text)
		}
		values.cellCount += values.counts[text]
	}
	slices.SortStableFunc(values.numerals, func(a, b string) int { return cmp.Compare(values.numbers[a], values.numbers[b]) })
	return values
}

func (values distinctValues) countCells(texts []string) (count int) {
	for _, text := range texts {
		count += values.counts[text]
	}
	return count
}

func (values distinctValues) areAllDistinct() bool    { return len(values.counts) == values.cellCount }
func (values distinctValues) areMostlyDistinct() bool { return 2*len(values.counts) > values.cellCount }

// areOneValue reports whether the values are spellings of one category, such as x and X.
func (values distinctValues) areOneValue() bool {
	texts := slices.Concat(values.numerals, values.words)
	return !slices.ContainsFunc(texts, func(text string) bool { return names.NormalizeCategory(text) != names.NormalizeCategory(texts[0]) })
}

func (values distinctValues) hasNonInteger() bool {
	return slices.ContainsFunc(values.numerals, func(text string) bool { return !isInteger(values.numbers[text]) })
}

func isInteger(v float64) bool { return v == math.Trunc(v) }

// hasMajority reports whether predicate holds for more than half of the texts.
func hasMajority(texts []string, predicate func(string) bool) bool {
	matchCount := 0
	for _, text := range texts {
		if predicate(text) {
			matchCount++
		}
	}
	return 2*matchCount > len(texts)
}
