package qnn

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/qnnlab/qnnlab/qnn/internal/labels"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
	"github.com/qnnlab/qnnlab/qnn/internal/order"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// A grouping partitions the rows by their values in some key columns. A missing cell is a
// value that follows the others.
type grouping struct {
	keys   []columnSource // with a cell for each group, in ascending order
	codes  []int          // the group of each row
	counts []int          // the row count of each group
}

func (d *Dataset) groupRows(keyNames []string) (grouping, error) {
	columns, err := d.findColumns(keyNames...)
	if err != nil {
		return grouping{}, err
	}
	columns = columns[:len(keyNames)]
	g, groupCount := grouping{codes: make([]int, d.countRows())}, 1
	for _, c := range columns {
		values, codes := d.encodeColumn(c)
		for i, code := range codes {
			if code == MissingCode {
				code = len(values)
			}
			g.codes[i] = g.codes[i]*(len(values)+1) + code
		}
		if groupCount *= len(values) + 1; groupCount > len(codes) { // too many to index by
			var combinations []int
			combinations, g.codes = encodeCells(g.codes, func(int) bool { return false }, cmp.Compare)
			groupCount = len(combinations)
		}
	}
	_, g.counts = removeUnusedCodes(g.codes, groupCount)
	memberRows := make([]int, len(g.counts))
	for i, code := range g.codes {
		memberRows[code] = i
	}
	for _, c := range columns {
		g.keys = append(g.keys, newAsideColumn(c.ColumnHeader, convertCells(memberRows, func(i int) string {
			if text := d.getText(&c, i); text != "" || d.isMissing(&c, i) {
				return text
			}
			return names.FormatCategory("")
		})))
	}
	return g, nil
}

// newResult returns a table of statistics: the keys as identifiers, and then numeric columns
// that are renamed where a key has their name.
func newResult(title string, keys []columnSource, statisticNames []string, statistics [][]float64) *Dataset {
	const shownRowCount = 60
	columns := slices.Clip(keys)
	used := convertCells(keys, func(c columnSource) string { return c.Name })
	for k, name := range statisticNames {
		used = append(used, names.ChooseUnused(name, used))
		columns = append(columns, newNumericColumn(ColumnHeader{Name: used[len(used)-1]}, statistics[k]))
	}
	rows := &Dataset{Name: title, Aside: map[string][]string{keys[0].Name: keys[0].text}, ShownRowCount: shownRowCount}
	return rows.assembleColumns(columns)
}

// CountValues returns a row for each combination of values in the named columns, with its
// "count" and its "share" of the rows, most frequent first. Missing cells count as a value.
func (d *Dataset) CountValues(columnNames ...string) *Dataset {
	g, err := d.groupRows(columnNames)
	if err != nil {
		return newFailedDataset(err)
	} else if len(columnNames) == 0 {
		return newFailedDataset(errors.New("qnn: CountValues needs the name of a column"))
	}
	counts := convertCells(g.counts, func(count int) float64 { return float64(count) })
	shares := convertCells(counts, func(count float64) float64 { return count / float64(len(g.codes)) })
	result := newResult("Counts of "+strings.Join(columnNames, " and "), g.keys, []string{"count", "share"}, [][]float64{counts, shares})
	return result.SortRows("-" + result.Features[0])
}

// CrossTabulate returns the contingency table of two columns: a row for each value of the first,
// and for each value of the second a numeric column of row counts. Missing cells count as a value.
func (d *Dataset) CrossTabulate(rowColumn, headerColumn string) *Dataset {
	rows, rowsErr := d.groupRows([]string{rowColumn})
	header, headerErr := d.groupRows([]string{headerColumn})
	if err := cmp.Or(rowsErr, headerErr); err != nil {
		return newFailedDataset(err)
	} else if len(header.counts) > labels.MaxCategories || int64(len(rows.counts))*int64(len(header.counts)) > labels.MaxCells {
		return newFailedDataset(fmt.Errorf("qnn: a cross-table of %d values of %.80q by %d of %.80q exceeds the limit of %d columns or %d cells; use CountValues",
			len(rows.counts), rowColumn, len(header.counts), headerColumn, labels.MaxCategories, labels.MaxCells))
	}
	counts := convertCells(header.counts, func(int) []float64 { return make([]float64, len(rows.counts)) })
	for i, code := range rows.codes {
		counts[header.codes[i]][code]++
	}
	columnNames := convertCells(header.keys[0].text, func(value string) string { return cmp.Or(value, missingText) })
	return newResult(fmt.Sprintf("Counts of %s by %s", rowColumn, headerColumn), rows.keys, columnNames, counts)
}

// statisticNames names the results of computeStatistics.
var statisticNames = [...]string{"count", "missing", "sum", "mean", "deviation", "min", "q1", "median", "q3", "max"}

// SummarizeBy returns statistics of each other numeric column, for each group of rows that
// have equal values in the named columns. With no names, all rows are one group.
//
// The result has a row for each column and group. Its columns are "column", the named ones, "count",
// "missing", "sum", "mean", "deviation", "min", "q1", "median", "q3" and "max". The statistics
// skip missing cells. The deviation is √(Σ(x - mean)² / (count - 1)), and quartiles are
// interpolated linearly, as in pandas and R.
func (d *Dataset) SummarizeBy(columnNames ...string) *Dataset {
	g, err := d.groupRows(columnNames)
	if err != nil {
		return newFailedDataset(err)
	}
	columns := slices.DeleteFunc(d.Columns(), func(c Column) bool { return c.Kind != NumericColumn || slices.Contains(columnNames, c.Name) })
	if len(columns) == 0 {
		return newFailedDataset(errors.New("qnn: SummarizeBy found no numeric column besides the named ones; use CountValues"))
	}
	groupCount, starts := len(g.counts), make([]int, len(g.counts)+1)
	for k, count := range g.counts {
		starts[k+1] = starts[k] + count
	}
	statistics := convertCells(statisticNames[:], func(string) []float64 { return make([]float64, len(columns)*groupCount) })
	pool := par.NewWorkerPool(len(columns))
	defer pool.Close()
	buffers := make([][]float64, pool.GetWorkerCount())
	pool.ForEach(len(columns), func(worker, j int) {
		if buffers[worker] == nil {
			buffers[worker] = make([]float64, len(g.codes))
		}
		cells, ends := buffers[worker], slices.Clone(starts)
		for i, code := range g.codes { // a counting sort by group
			if v := d.X.RawRowView(i)[columns[j].Features[0]]; !math.IsNaN(v) {
				cells[ends[code]] = v
				ends[code]++
			}
		}
		for k, rowCount := range g.counts {
			for s, v := range computeStatistics(cells[starts[k]:ends[k]], rowCount) {
				statistics[s][j*groupCount+k] = v
			}
		}
	})
	keys := []columnSource{newAsideColumn(ColumnHeader{Name: names.ChooseUnused("column", columnNames)}, []string{})}
	for _, c := range columns {
		keys[0].text = append(keys[0].text, slices.Repeat([]string{c.Name}, groupCount)...)
	}
	for _, key := range g.keys {
		keys = append(keys, newAsideColumn(key.ColumnHeader, slices.Repeat(key.text, len(columns))))
	}
	return newResult(strings.TrimSuffix("Statistics by "+strings.Join(columnNames, " and "), " by "), keys, statisticNames[:], statistics)
}

// computeStatistics summarizes the values that rowCount rows have, and reorders them.
func computeStatistics(values []float64, rowCount int) [len(statisticNames)]float64 {
	count, sum := float64(len(values)), floats.Sum(values)
	mean, deviation, low, high := computeMoments(values)
	q := order.ComputeQuantiles(values, 0.25, 0.5, 0.75)
	return [...]float64{count, float64(rowCount) - count, sum, mean, deviation, low, q[0], q[1], q[2], high}
}

// computeMoments returns the mean, the sample standard deviation and the range of values, or NaN for each that they are too few for.
func computeMoments(values []float64) (mean, deviation, low, high float64) {
	if len(values) == 0 {
		return math.NaN(), math.NaN(), math.NaN(), math.NaN()
	}
	mean, deviation = stat.MeanStdDev(values, nil)
	return mean, deviation, floats.Min(values), floats.Max(values)
}
