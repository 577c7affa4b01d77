package qnn

import (
	"fmt"
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/qnn/internal/names"
	"gonum.org/v1/gonum/mat"
)

// FillMissing returns a copy of d whose missing cells are taken from estimates, which has the rows of
// d and the features of s. Columns are matched as by [Schema.Match]; those that s lacks are unchanged.
func (s Schema) FillMissing(d *Dataset, estimates *mat.Dense) (*Dataset, error) {
	matcher, err := s.newMatcher(d)
	if err != nil {
		return nil, err
	}
	sources, err := matcher.FindSources()
	if err != nil {
		return nil, fmt.Errorf("qnn: %w", err)
	}
	rowCount, _ := d.Dims()
	if estimates == nil || estimates.RawMatrix().Rows != rowCount || estimates.RawMatrix().Cols != len(s.Features) {
		return nil, fmt.Errorf("qnn: %w: estimates must be %d×%d", ErrShape, rowCount, len(s.Features))
	}
	var filled *Dataset
	if sources == nil { // d has the features of s
		filled = d.copyRows(generateIndexes(rowCount))
		filled.RowNumbers = slices.Clone(d.RowNumbers) // no row has moved
		for i := range rowCount {
			fillCells(filled.X.RawRowView(i), estimates.RawRowView(i))
		}
	} else {
		columns, targets := wrapColumns(d.Columns()), map[string]Column{}
		for j, target := range s.Columns() {
			targets[sources[j].Name] = target
		}
		for j, c := range columns {
			if target, ok := targets[c.Name]; ok && c.Kind != LabelColumn {
				columns[j] = d.fillColumn(c.Column, target, estimates)
			}
		}
		if filled = d.assembleColumns(columns); len(filled.Aside) < len(d.Aside) {
			filled.Notes = nil // those of the reader describe the former columns
		}
	}
	return filled, filled.Err
}

// fillCells replaces each NaN in cells with the estimate at its index.
func fillCells(cells, estimates []float64) {
	for i, v := range cells {
		if math.IsNaN(v) {
			cells[i] = estimates[i]
		}
	}
}

// fillColumn returns the column c of d, with its missing cells taken from the column target of estimates.
func (d *Dataset) fillColumn(c, target Column, estimates *mat.Dense) columnSource {
	if c.Kind == NumericColumn && target.Kind == NumericColumn {
		cells := mat.Col(nil, c.Features[0], d.X)
		fillCells(cells, mat.Col(nil, target.Features[0], estimates))
		return newNumericColumn(c.ColumnHeader, cells)
	}
	values, codes := d.encodeColumn(c)
	isBlank := !slices.ContainsFunc(codes, func(code int) bool { return code != MissingCode }) // its kind is then arbitrary
	if isBlank && target.Kind == NumericColumn {
		return newNumericColumn(c.ColumnHeader, mat.Col(nil, target.Features[0], estimates))
	} else if !slices.Contains(codes, MissingCode) {
		return columnSource{Column: c}
	}
	cells := make([]string, len(codes))
	for i, code := range codes {
		row := estimates.RawRowView(i)
		if code != MissingCode {
			cells[i] = values[code]
		} else if k := slices.IndexFunc(target.Features, func(j int) bool { return row[j] == 1 }); k >= 0 && target.Kind == CategoricalColumn {
			cells[i] = target.Categories[k]
		} else if v := row[target.Features[0]]; target.Kind == NumericColumn && !math.IsNaN(v) {
			cells[i] = names.FormatNumber(v)
		}
	}
	if c.Features == nil && !isBlank {
		return newAsideColumn(c.ColumnHeader, cells)
	}
	c.HasNumbers = false
	categories, codes := encodeCells(cells, isEmpty, names.CompareValues)
	if len(categories) == 0 {
		return columnSource{Column: c}
	}
	return columnSource{ColumnHeader: c.ColumnHeader, Kind: CategoricalColumn, Categories: categories, codes: codes}
}
