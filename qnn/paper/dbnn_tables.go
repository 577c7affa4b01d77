package paper

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/eval"
	"gonum.org/v1/gonum/stat"
)

// A dbnnColumn is a table column with one value per dataset. Exactly one of
// getPublished and getMeasured is set. An unavailable dataset has no measured
// value.
type dbnnColumn struct {
	name, format string
	getPublished func(DBNNRow) float64
	getMeasured  func(DBNNResult) float64
}

// buildTable returns a table of the columns, with one row per dataset and, if
// there are several results, a row of means.
func (s *DBNNStudy) buildTable(title string, columns ...dbnnColumn) qnn.Table {
	t := qnn.Table{Title: title, Header: []string{"set"}}
	values := make([]eval.Sample, len(columns))
	for _, row := range DBNNTable1() {
		r, hasResult := s.findResult(row.Set)
		if _, unavailable := s.Unavailable[row.Set]; !hasResult && !unavailable {
			continue
		}
		cells := []string{row.Set}
		for j, c := range columns {
			var v float64
			switch {
			case c.getPublished != nil:
				v = c.getPublished(row)
			case hasResult:
				v = c.getMeasured(r)
			default:
				cells = append(cells, missingCell)
				continue
			}
			if cells = append(cells, fmt.Sprintf(c.format, v)); hasResult {
				values[j] = append(values[j], v)
			}
		}
		if !hasResult {
			cells[0] += " (unavailable)"
		}
		t.Rows = append(t.Rows, cells)
	}
	means := []string{fmt.Sprintf("mean of the %d run", len(s.Results))}
	for j, c := range columns {
		t.Header = append(t.Header, c.name)
		means = append(means, fmt.Sprintf(strings.Replace(c.format, ".0f", ".1f", 1), values[j].Mean()))
	}
	if len(s.Results) > 1 {
		t.Rows = append(t.Rows, means)
	}
	return t
}

func (s *DBNNStudy) findResult(datasetName string) (DBNNResult, bool) {
	i := slices.IndexFunc(s.Results, func(r DBNNResult) bool { return r.Printed.Set == datasetName })
	if i < 0 {
		return DBNNResult{}, false
	}
	return s.Results[i], true
}

// getNestedAccuracy returns the mean accuracy of r.Nested.Results[learnerIndex],
// as a percentage.
func (r DBNNResult) getNestedAccuracy(learnerIndex int) float64 {
	return 100 * r.Nested.Results[learnerIndex].Accuracy.Mean()
}

// String returns Table 1, with the published accuracies and the measured maximum
// accuracy of each grid.
func (s *DBNNStudy) String() string { return s.buildTable1().String() }

// HTML returns the table of String as HTML.
func (s *DBNNStudy) HTML() string { return s.buildTable1().HTML() }

func (s *DBNNStudy) buildTable1() qnn.Table {
	t := s.buildTable("Table 1: accuracy (%), best of the grid",
		dbnnColumn{"printed SCH", "%.0f", func(r DBNNRow) float64 { return r.SCH }, nil},
		dbnnColumn{"printed ESCH", "%.0f", func(r DBNNRow) float64 { return r.ESCH }, nil},
		dbnnColumn{"printed gain", "%+.0f", func(r DBNNRow) float64 { return r.ESCH - r.SCH }, nil},
		dbnnColumn{"our SCH", "%.1f", nil, func(r DBNNResult) float64 { return 100 * r.SCH.Mean() }},
		dbnnColumn{"our ESCH", "%.1f", nil, func(r DBNNResult) float64 { return 100 * r.ESCH.Mean() }},
		dbnnColumn{"our gain", "%+.1f", nil, func(r DBNNResult) float64 { return 100 * (r.ESCH.Mean() - r.SCH.Mean()) }},
		dbnnColumn{"control's gain", "%+.1f", nil, func(r DBNNResult) float64 { return 100 * (r.Control.Mean() - r.SCH.Mean()) }},
	)
	t.Notes = []string{fmt.Sprintf("Seeds averaged: %d. The control is SCH with as many tries as ESCH.", s.Seeds)}
	for _, datasetName := range slices.Sorted(maps.Keys(s.Unavailable)) {
		t.Notes = append(t.Notes, s.Unavailable[datasetName])
	}
	return t
}

// Nested returns the accuracies under nested cross-validation, which selects the
// hyperparameters on the training rows only.
func (s *DBNNStudy) Nested() qnn.Table {
	return s.buildTable("Accuracy (%) under nested cross-validation",
		dbnnColumn{"printed SCH", "%.0f", func(r DBNNRow) float64 { return r.SCH }, nil},
		dbnnColumn{"printed ESCH", "%.0f", func(r DBNNRow) float64 { return r.ESCH }, nil},
		dbnnColumn{"our SCH", "%.1f", nil, func(r DBNNResult) float64 { return r.getNestedAccuracy(0) }},
		dbnnColumn{"our ESCH", "%.1f", nil, func(r DBNNResult) float64 { return r.getNestedAccuracy(1) }},
		dbnnColumn{"our gain", "%+.1f", nil, func(r DBNNResult) float64 { return r.getNestedAccuracy(1) - r.getNestedAccuracy(0) }},
		dbnnColumn{"untuned dbnn.Config{}", "%.1f", nil, func(r DBNNResult) float64 { return r.getNestedAccuracy(2) }},
	)
}

// Times returns a table of the published and measured training times.
func (s *DBNNStudy) Times() qnn.Table {
	getMedianMilliseconds := func(r DBNNResult, learnerIndex int) float64 {
		return 1000 * stat.Quantile(0.5, stat.Empirical, slices.Sorted(slices.Values(r.Timed.Results[learnerIndex].Seconds)), nil)
	}
	t := s.buildTable("Table 1: training time",
		dbnnColumn{"printed SCH (s)", "%.2f", func(r DBNNRow) float64 { return r.SCHSeconds }, nil},
		dbnnColumn{"printed ESCH (s)", "%.2f", func(r DBNNRow) float64 { return r.ESCHSeconds }, nil},
		dbnnColumn{"printed ratio", "%.2f", func(r DBNNRow) float64 { return r.ESCHSeconds / r.SCHSeconds }, nil},
		dbnnColumn{"our SCH (ms)", "%.2f", nil, func(r DBNNResult) float64 { return getMedianMilliseconds(r, 0) }},
		dbnnColumn{"our ESCH (ms)", "%.2f", nil, func(r DBNNResult) float64 { return getMedianMilliseconds(r, 1) }},
		dbnnColumn{"our ratio", "%.2f", nil, func(r DBNNResult) float64 { return getMedianMilliseconds(r, 1) / getMedianMilliseconds(r, 0) }},
	)
	t.Notes = []string{"Ours is the median fit, on one core, with 12 nodes, η = 0.1, γ = 0.01 and at most 30 epochs."}
	return t
}

// Table2 returns the published comparison with other methods, and the measured
// accuracy of ESCH.
func (s *DBNNStudy) Table2() qnn.Table {
	t := qnn.Table{
		Title:  "Table 2: accuracy (%) beside other published methods",
		Header: []string{"set", "printed ESCH", "ours, best of the grid", "ours, nested", "the others, as printed"},
	}
	for entries := range slices.Chunk(DBNNTable2(), 5) {
		row := []string{entries[0].Set, "", missingCell, missingCell}
		var otherMethods []string
		for _, e := range entries {
			if e.Method == "ESCH-DBNN" {
				row[1] = fmt.Sprintf("%.1f", e.Accuracy)
			} else {
				otherMethods = append(otherMethods, fmt.Sprintf("%s %.1f", e.Method, e.Accuracy))
			}
		}
		if r, hasResult := s.findResult(row[0]); hasResult {
			row[2], row[3] = fmt.Sprintf("%.1f", 100*r.ESCH.Mean()), fmt.Sprintf("%.1f", r.getNestedAccuracy(1))
		} else if _, ok := s.Unavailable[row[0]]; ok {
			row[0] += " (unavailable)"
		}
		t.Rows = append(t.Rows, append(row, strings.Join(otherMethods, "; ")))
	}
	return t
}
