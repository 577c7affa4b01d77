package qnn

import (
	"fmt"
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/qnn/internal/labels"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
)

// A columnSource is a column of a dataset that is being built. If it has no cells of its
// own, it is copied from the dataset that the new one derives from.
type columnSource struct {
	Column
	numbers []float64 // of a numeric column
	codes   []int     // indexes into Categories, of a categorical column or a label
	text    []string  // of a column in Aside
}

func wrapColumns(columns []Column) []columnSource {
	return convertCells(columns, func(c Column) columnSource { return columnSource{Column: c} })
}

func newNumericColumn(header ColumnHeader, cells []float64) columnSource {
	header.HasNumbers = true
	return columnSource{ColumnHeader: header, Kind: NumericColumn, numbers: cells}
}

func newAsideColumn(header ColumnHeader, cells []string) columnSource {
	return columnSource{ColumnHeader: header, Kind: IdentifierColumn, text: cells}
}

// newTextColumn returns a categorical column, or an identifier if cells has no value or too many.
func newTextColumn(header ColumnHeader, cells []string) columnSource {
	categories, codes := encodeCells(cells, isEmpty, names.CompareValues)
	if _, counts := removeUnusedCodes(codes, len(categories)); len(categories) == 0 || labels.AreIdentifiers(len(categories), sumCounts(slices.Values(counts))) {
		return newAsideColumn(header, cells)
	}
	return columnSource{ColumnHeader: header, Kind: CategoricalColumn, Categories: categories, codes: codes}
}

// assembleColumns returns a dataset with the rows of d and the given columns, whose cells it takes over.
func (d *Dataset) assembleColumns(columns []columnSource) *Dataset {
	if len(columns) == 0 {
		return newFailedDataset(fmt.Errorf("qnn: no column is left of %s", names.FormatQuotedList(getColumnNames(d.Columns()))))
	}
	out := d.copyMetadata()
	out.Features, out.Classes, out.Categories, out.Label, out.Header = nil, nil, nil, "", nil
	out.Groups, out.Weights, out.RowNumbers = slices.Clone(d.Groups), slices.Clone(d.Weights), slices.Clone(d.RowNumbers)
	var features []columnSource
	copiedCount := 0
	for _, c := range columns {
		out.Header, copiedCount = append(out.Header, c.ColumnHeader), copiedCount+len(c.Features)
		switch c.Kind {
		case NumericColumn:
			features, out.Features = appendFeatures(features, c), append(out.Features, c.Name)
		case CategoricalColumn:
			features, out.Categories = appendFeatures(features, c), insertEntry(out.Categories, c.Name, c.Categories)
			for _, category := range c.Categories {
				out.Features = append(out.Features, c.Name+"="+category)
			}
		case LabelColumn:
			if out.Y, out.Classes, out.Label = c.codes, c.Categories, c.Name; c.codes == nil {
				out.Y, out.Classes, out.Label = slices.Clone(d.Y), slices.Clone(d.getClassNames()), d.Label
			}
		default:
			if c.text == nil {
				c.text = slices.Clone(d.Aside[c.Name])
			}
			out.Aside = insertEntry(out.Aside, c.Name, c.text)
		}
	}
	rowCount, featureCount := d.Dims()
	if len(out.Features) > featureCount+1 && int64(rowCount)*int64(len(out.Features)) > labels.MaxCells {
		return newFailedDataset(fmt.Errorf("qnn: %d rows of %d features exceed the limit of %d cells; use fewer categories", rowCount, len(out.Features), labels.MaxCells))
	}
	if len(columns) < len(d.Columns()) || out.Label != d.Label {
		out.Notes = nil // those of the reader describe the former columns
	}
	out.Sparse = d.Sparse && copiedCount == featureCount // a dropped column is not all zeros
	out.X = buildMatrix(rowCount, len(out.Features), func(i int, row []float64) {
		clear(row)
		for j := range features {
			row = row[d.fillFeatures(row, &features[j], i):]
		}
	})
	if err := out.validateFields(); err != nil {
		return newFailedDataset(err)
	}
	return out
}

// appendFeatures appends c, or merges it into the last source if both are copied, which saves a call for each cell.
func appendFeatures(sources []columnSource, c columnSource) []columnSource {
	if last := len(sources) - 1; last >= 0 && sources[last].Features != nil && c.Features != nil {
		sources[last].Features = append(sources[last].Features, c.Features...)
		return sources
	}
	return append(sources, c)
}

// fillFeatures sets the start of row, which is all zeros, to the features of c in row i, and returns their count.
func (d *Dataset) fillFeatures(row []float64, c *columnSource, i int) int {
	switch {
	case c.Features != nil:
		source := d.X.RawRowView(i)
		for k, j := range c.Features {
			row[k] = source[j]
		}
		return len(c.Features)
	case c.Kind == NumericColumn:
		row[0] = c.numbers[i]
	case c.codes[i] == MissingCode:
		for k := range c.Categories {
			row[k] = math.NaN()
		}
	default:
		row[c.codes[i]] = 1
	}
	return max(len(c.Categories), 1)
}

// insertEntry sets entries[name], and returns entries, which it makes if it is nil.
func insertEntry(entries map[string][]string, name string, values []string) map[string][]string {
	if entries == nil {
		entries = map[string][]string{}
	}
	entries[name] = values
	return entries
}
