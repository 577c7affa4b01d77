package table

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/atomicfile"
	"github.com/qnnlab/qnnlab/qnn/internal/fitted"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
)

// Predictions holds a model's predicted class and class probabilities for each row
// of a table, in row order.
type Predictions struct {
	Labels        []string   // predicted class of each row
	Probabilities *mat.Dense // len(Labels) by len(Classes)
	Classes       []string

	// Aside holds the columns that identify the rows: those of Dataset.Aside, and those of text or of
	// distinct integers that the model does not use. They precede the predictions in the summary and the CSV.
	Aside map[string][]string

	// RowNumbers is a copy of Dataset.RowNumbers, which a filter, a sort or a split sets.
	RowNumbers []int `json:",omitzero"`

	// UnknownCategories lists the categories of each row that the model lacks, as in "region=wst; plan=gold". Such
	// a category sets none of its column's features, so the row's prediction is unreliable. It is nil if no row has one.
	UnknownCategories []string `json:",omitzero"`
}

const unknownColumnName = "unknown_categories"

// Predict returns the predictions of m for the rows of x. If x is a *qnn.Dataset,
// its columns are matched to the model's features by name. Clusters are numbered
// from 0.
func Predict(m qnn.Predictor, x mat.Matrix) (*Predictions, error) {
	labels, probabilities, err := fitted.PredictWithProbabilities(m, x)
	if err != nil {
		return nil, err
	}
	p := &Predictions{Labels: make([]string, len(labels)), Probabilities: probabilities}
	if c, ok := m.(qnn.Classifier); ok {
		p.Classes = c.Schema().Classes
	}
	if _, classCount := p.Probabilities.Dims(); len(p.Classes) < classCount {
		p.Classes = append(p.Classes, names.GenerateClasses(classCount)[len(p.Classes):]...)
	}
	for i, k := range labels {
		p.Labels[i] = p.Classes[k]
	}
	if d, ok := x.(*qnn.Dataset); ok {
		p.RowNumbers, p.Aside = slices.Clone(d.RowNumbers), collectIdentifiers(m, d)
		if c, ok := m.(qnn.Classifier); ok {
			p.UnknownCategories, _ = c.Schema().ListUnknownCategories(d) // a model that takes rows otherwise has none
		}
	}
	return p, nil
}

// collectIdentifiers returns a copy of d.Aside, or nil if it is empty, with the other columns that m does not use if they hold
// text or distinct integers. In a file of a few rows, identifiers cannot be told from categories or counts.
func collectIdentifiers(m qnn.Predictor, d *qnn.Dataset) map[string][]string {
	identifiers := map[string][]string{}
	for name, cells := range d.Aside {
		identifiers[name] = slices.Clone(cells)
	}
	var extraNames []string
	if named, ok := m.(interface{ Schema() qnn.Schema }); ok {
		extraNames, _ = named.Schema().ListExtraColumns(d) // a model that takes rows otherwise has none
	}
	if extraNames = slices.DeleteFunc(extraNames, func(name string) bool { return name == "" || d.Aside[name] != nil }); len(extraNames) > 0 {
		extras, _ := d.GetColumns(extraNames...)
		for _, c := range extras {
			if c.Kind != qnn.NumericColumn {
				identifiers[c.Name] = c.Text
			} else if !d.Sparse && areDistinctIntegers(c.Numbers) {
				for _, v := range c.Numbers {
					identifiers[c.Name] = append(identifiers[c.Name], names.FormatNumber(v))
				}
			}
		}
	}
	if len(identifiers) == 0 {
		return nil
	}
	return identifiers
}

func areDistinctIntegers(numbers []float64) bool {
	isSeen := map[float64]bool{}
	for _, v := range numbers {
		if isSeen[v] || v != math.Trunc(v) {
			return false
		}
		isSeen[v] = true
	}
	return true
}

func (p *Predictions) checkShape() error {
	if p == nil || p.Probabilities == nil {
		return errors.New("table: Predictions or its Probabilities is nil")
	}
	rowCount, classCount := p.Probabilities.Dims()
	if rowCount != len(p.Labels) || classCount != len(p.Classes) {
		return fmt.Errorf("table: %w: Predictions.Probabilities is %d by %d, but there are %d Labels and %d Classes",
			qnn.ErrShape, rowCount, classCount, len(p.Labels), len(p.Classes))
	}
	if p.UnknownCategories != nil && len(p.UnknownCategories) != rowCount {
		return fmt.Errorf("table: %w: Predictions.UnknownCategories has %d cells, expected %d", qnn.ErrShape, len(p.UnknownCategories), rowCount)
	}
	for _, name := range slices.Sorted(maps.Keys(p.Aside)) {
		if cellCount := len(p.Aside[name]); cellCount != rowCount {
			return fmt.Errorf("table: %w: Predictions.Aside[%q] has %d cells, expected %d", qnn.ErrShape, name, cellCount, rowCount)
		}
	}
	return nil
}

// listColumns returns the columns of the CSV file.
func (p *Predictions) listColumns() (columns []qnn.ColumnValues) {
	for _, name := range slices.Sorted(maps.Keys(p.Aside)) {
		columns = append(columns, qnn.ColumnValues{Name: name, Kind: qnn.IdentifierColumn, Text: p.Aside[name]})
	}
	columns = p.appendOutputs(columns)
	if _, isTaken := p.Aside["row"]; len(p.RowNumbers) == len(p.Labels) && !isTaken {
		rows := qnn.ColumnValues{Name: "row"}
		for _, number := range p.RowNumbers {
			rows.Numbers = append(rows.Numbers, float64(number))
		}
		columns = append(columns, rows)
	}
	return columns
}

// appendOutputs appends the columns of the predictions to the copied ones, which it renames if they have the same names.
func (p *Predictions) appendOutputs(copied []qnn.ColumnValues) []qnn.ColumnValues {
	outputs := []qnn.ColumnValues{{Name: "predicted", Kind: qnn.LabelColumn, Text: p.Labels}}
	for k, class := range p.Classes {
		outputs = append(outputs, qnn.ColumnValues{Name: "p(" + class + ")", Numbers: mat.Col(nil, k, p.Probabilities)})
	}
	if p.UnknownCategories != nil {
		outputs = append(outputs, qnn.ColumnValues{Name: unknownColumnName, Kind: qnn.IdentifierColumn, Text: p.UnknownCategories})
	}
	var used []string
	for _, c := range outputs {
		used = append(used, c.Name)
	}
	for j := range copied {
		copied[j].Name = names.ChooseUnused(copied[j].Name, used)
		used = append(used, copied[j].Name)
	}
	return append(copied, outputs...)
}

// WriteCSV writes a header and one record per row: the Aside cells, the class in the column
// "predicted", the probabilities in the columns "p(class)", any UnknownCategories in the column
// "unknown_categories", and any RowNumbers in the column "row". Text that a spreadsheet would evaluate as a formula is escaped with an apostrophe.
func (p *Predictions) WriteCSV(w io.Writer) error {
	if err := p.checkShape(); err != nil {
		return err
	}
	return addPrefix(writeCSV(w, p.listColumns()))
}

// Save writes the output of WriteCSV to the file at path, which it replaces
// atomically.
func (p *Predictions) Save(path string) error {
	if err := p.checkShape(); err != nil {
		return err
	}
	return addPrefix(atomicfile.WriteStream(path, func(w io.Writer) error { return writeCSV(w, p.listColumns()) }))
}

// String returns a summary: the first rows, and the row counts of each predicted
// class and of unknown categories.
func (p *Predictions) String() string { return p.buildSummary().String() }

// HTML returns the summary as an HTML table.
func (p *Predictions) HTML() string { return p.buildSummary().HTML() }

func (p *Predictions) buildSummary() qnn.Table {
	const maxRows, maxClasses = 10, 12
	if err := p.checkShape(); err != nil {
		return qnn.Table{Title: err.Error()}
	}
	t := qnn.Table{Title: "Predictions for " + names.FormatCount(len(p.Labels), "row"), Rows: make([][]string, min(len(p.Labels), maxRows))}
	addColumn := func(name string, formatCell func(i int) string) {
		t.Header = append(t.Header, name)
		for i := range t.Rows {
			t.Rows[i] = append(t.Rows[i], formatCell(i))
		}
	}
	if len(p.RowNumbers) == len(p.Labels) {
		addColumn("", func(i int) string { return fmt.Sprint(p.RowNumbers[i]) })
	}
	for _, name := range slices.Sorted(maps.Keys(p.Aside)) {
		addColumn(name, func(i int) string { return p.Aside[name][i] })
	}
	addColumn("predicted", func(i int) string { return p.Labels[i] })
	if len(p.Classes) > maxClasses {
		addColumn("probability", func(i int) string {
			return fmt.Sprintf("%.3f", p.Probabilities.At(i, max(slices.Index(p.Classes, p.Labels[i]), 0)))
		})
	} else {
		for k, class := range p.Classes {
			addColumn("p("+class+")", func(i int) string { return fmt.Sprintf("%.3f", p.Probabilities.At(i, k)) })
		}
	}
	if p.UnknownCategories != nil {
		addColumn(unknownColumnName, func(i int) string { return fmt.Sprintf("%.60s", p.UnknownCategories[i]) })
	}
	if omittedCount := len(p.Labels) - maxRows; omittedCount > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("And %d more rows.", omittedCount))
	}
	counts := map[string]int{}
	for _, label := range p.Labels {
		counts[label]++
	}
	summary := StreamSummary{Classes: p.Classes}
	for _, class := range p.Classes {
		summary.ClassCounts = append(summary.ClassCounts, counts[class])
	}
	summary.countUnknownRows(p.UnknownCategories)
	t.Notes = append(t.Notes, summary.listNotes()...)
	return t
}
