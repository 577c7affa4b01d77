package qnn

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/qnnlab/qnnlab/internal/memory"
	"github.com/qnnlab/qnnlab/qnn/internal/order"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Subset returns a copy of the rows with the given indexes, in that order. It
// keeps every class name. If an index is out of range, the result holds only an Err.
func (d *Dataset) Subset(rows []int) *Dataset {
	if err := d.validateFields(); err != nil {
		return newFailedDataset(err)
	}
	rowCount := d.countRows()
	if i := slices.IndexFunc(rows, func(row int) bool { return row < 0 || row >= rowCount }); i >= 0 {
		return newFailedDataset(fmt.Errorf("qnn: row index %d out of range [0, %d)", rows[i], rowCount))
	}
	return d.copyRows(rows)
}

// copyRows is Subset for a valid dataset and indexes.
func (d *Dataset) copyRows(rows []int) *Dataset {
	rowCount, featureCount := d.Dims()
	subset := d.copyMetadata()
	if len(d.RowNumbers) == rowCount {
		subset.RowNumbers = gatherValues(d.RowNumbers, rows)
	} else if !d.isStatistics() {
		subset.RowNumbers = convertCells(rows, func(row int) int { return row + 1 })
	}
	subset.Y, subset.Groups, subset.Aside = gatherValues(d.Y, rows), gatherValues(d.Groups, rows), maps.Clone(d.Aside)
	subset.Weights = gatherValues(d.Weights, rows)
	for name, cells := range subset.Aside {
		subset.Aside[name] = gatherValues(cells, rows)
	}
	if len(rows) == 0 {
		subset.Features = slices.Clone(d.getFeatureNames())
	}
	subset.X = buildMatrix(len(rows), featureCount, func(i int, row []float64) { copy(row, d.X.RawRowView(rows[i])) })
	return subset
}

// forEachRange calls visit in parallel on the ranges that cover [0, rowCount), given the cells in a row.
func forEachRange(rowCount, cellsPerRow int, visit func(start, end int)) {
	par.ForEachRange(rowCount, max(1<<16/cellsPerRow, 1), visit)
}

// buildMatrix returns a matrix each of whose cells fillRow must set, in parallel, or nil if it has no cells.
func buildMatrix(rowCount, columnCount int, fillRow func(i int, row []float64)) *mat.Dense {
	if rowCount == 0 || columnCount == 0 {
		return nil
	}
	x := mat.NewDense(rowCount, columnCount, memory.AllocateFloats(rowCount*columnCount))
	forEachRange(rowCount, columnCount, func(start, end int) {
		for i := start; i < end; i++ {
			fillRow(i, x.RawRowView(i))
		}
	})
	return x
}

func gatherValues[T any](values []T, rows []int) []T {
	if values == nil {
		return nil
	}
	out := make([]T, len(rows))
	forEachRange(len(rows), 1, func(start, end int) {
		for i := start; i < end; i++ {
			out[i] = values[rows[i]]
		}
	})
	return out
}

func generateIndexes(count int) []int {
	indexes := make([]int, count)
	for i := range indexes {
		indexes[i] = i
	}
	return indexes
}

// PreviewRows returns a copy of the first rowCount rows or, if that is negative, of the last
// -rowCount. It is shown as those rows alone, up to 1,000.
func (d *Dataset) PreviewRows(rowCount int) *Dataset {
	total := d.countRows()
	rowCount = min(max(rowCount, -total), total)
	rows := generateIndexes(max(rowCount, -rowCount))
	for i := 0; rowCount < 0 && i < len(rows); i++ {
		rows[i] += total - len(rows)
	}
	preview := d.Subset(rows)
	preview.ShownRowCount = max(len(rows), 1)
	return preview
}

// FilterRows returns a copy of the rows for which keep is true. It calls keep once for each row, in order.
func (d *Dataset) FilterRows(keep func(Row) bool) *Dataset {
	if keep == nil {
		return newFailedDataset(errors.New("qnn: the func of FilterRows is nil"))
	}
	isKept, err := d.mapRows(keep)
	if err != nil {
		return newFailedDataset(err)
	}
	count := 0
	for _, kept := range isKept {
		count += toInteger(kept)
	}
	rows, k := make([]int, count+1), 0
	for i, kept := range isKept {
		rows[k] = i
		k += toInteger(kept) // a branch would be unpredictable
	}
	return d.copyRows(rows[:count])
}

func toInteger(isTrue bool) int {
	if isTrue {
		return 1
	}
	return 0
}

// DropIncomplete returns a copy without the rows that have a missing cell in one of the
// named columns or, if there are none, in a feature.
func (d *Dataset) DropIncomplete(columnNames ...string) *Dataset {
	columns, err := d.findColumns(columnNames...)
	if err != nil {
		return newFailedDataset(err)
	}
	complete := d.FilterRows(func(r Row) bool {
		if len(columnNames) == 0 {
			return d.X == nil || !floats.HasNaN(d.X.RawRowView(r.index))
		}
		return !slices.ContainsFunc(columns, func(c Column) bool { return d.isMissing(&c, r.index) })
	})
	if d.countRows() > 0 && complete.countRows() == 0 {
		return newFailedDataset(errors.New("qnn: DropIncomplete left no rows, as every row has a missing cell"))
	}
	return complete
}

// SortRows returns a copy with the rows in ascending order of the first named column, then
// of the second, and so on. A "-" before a name sorts that column in descending order.
// Missing cells come last, and equal rows keep their order.
func (d *Dataset) SortRows(columnNames ...string) *Dataset {
	if len(columnNames) == 0 {
		return newFailedDataset(errors.New("qnn: SortRows needs the name of a column"))
	}
	rows := generateIndexes(d.countRows())
	for _, name := range slices.Backward(columnNames) {
		c, err := d.findColumn(name)
		isDescending := err != nil && strings.HasPrefix(name, "-")
		if isDescending {
			c, err = d.findColumn(name[1:])
		}
		var keys []float64
		if err == nil {
			keys, err = d.computeSortKeys(c)
		}
		if err != nil {
			return newFailedDataset(err)
		} else if isDescending {
			floats.Scale(-1, keys)
		}
		order.SortIndexes(rows, keys)
	}
	return d.copyRows(rows)
}

// computeSortKeys returns numbers in the order of the cells of c, with NaN for a missing cell.
func (d *Dataset) computeSortKeys(c Column) ([]float64, error) {
	if c.HasNumbers {
		return d.collectNumbers(c), nil
	}
	if c.HasDates {
		times, err := d.collectTimes(c)
		keys := make([]float64, len(times))
		for i, t := range times {
			if keys[i] = float64(t.UnixMicro()); t.IsZero() {
				keys[i] = math.NaN()
			}
		}
		return keys, err
	}
	_, codes := d.encodeColumn(c)
	keys := make([]float64, len(codes))
	for i, code := range codes {
		if keys[i] = float64(code); code == MissingCode {
			keys[i] = math.NaN()
		}
	}
	return keys, nil
}
