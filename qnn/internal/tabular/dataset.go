package tabular

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/qnnlab/qnnlab/internal/memory"
	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/dates"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
)

// A featureColumn maps a column of a rawTable to features of the matrix.
type featureColumn struct {
	columnIndex   int
	categoryCount int // 0 for a numeric column; otherwise the cells are category indexes
}

// buildDataset infers the type of each column and returns the dataset.
func (t *rawTable) buildDataset(ctx context.Context) (*qnn.Dataset, error) {
	if len(t.columns) == 0 {
		return nil, fmt.Errorf("%w: Options.Drop and DropColumns remove every column", ErrNoFeatures)
	} else if IsStreaming(t.options) {
		return t.finishStream()
	}
	for j, c := range t.columns {
		if c.keepsSpelling && c.declaredType == InferredType {
			t.resolveCodeLikeMarkers(j)
		}
	}
	if t.emptyRowCount > 0 {
		t.addNote("Skipped %s of separators alone.", names.FormatCount(t.emptyRowCount, "row"))
	}
	d := &qnn.Dataset{Sparse: t.isSparse, Header: make([]qnn.ColumnHeader, len(t.columns))}
	if t.options.SkipUnlabeled && t.labelIndex >= 0 {
		d.RowNumbers = t.removeUnlabeledRows()
	}
	if t.rowCount == 0 {
		return nil, ErrNoRows
	}
	err := t.checkSummaryRow()
	if t.countCellTypes(); err == nil && t.labelIndex >= 0 {
		j := t.labelIndex
		d.Header[j], err = t.encodeLabelColumn(d)
	}
	if err != nil {
		return nil, err
	}
	features, err := t.encodeFeatureColumns(ctx, d)
	if err != nil {
		return nil, err
	}
	if d.Classes != nil {
		if d.Y, err = t.collectLabels(); err != nil {
			return nil, err
		}
	}
	if d.X, err = t.buildMatrix(ctx, features, len(d.Features)); err != nil {
		return nil, err
	}
	d.Notes, d.Header = t.notes, slices.DeleteFunc(d.Header, func(h qnn.ColumnHeader) bool { return h.Name == "" })
	// A generated name, such as "a=b" or "a (2)", may equal the name of another column.
	if err := d.Validate(); err != nil {
		return nil, fmt.Errorf("%w: rename a column, or list it in Options.Drop: %w", ErrAmbiguous, err)
	}
	return d, nil
}

// encodeFeatureColumns sets d.Features, d.Categories, d.Aside and the headers of those columns, replaces
// the cells of categorical columns by category indexes, and returns the columns that become features.
func (t *rawTable) encodeFeatureColumns(ctx context.Context, d *qnn.Dataset) ([]featureColumn, error) {
	var features []featureColumn
	var categorical, excluded []string
	for j, column := range t.columns {
		cellCount := column.numberCount + column.stringCount
		if err := ctx.Err(); err != nil {
			return nil, err
		} else if j == t.labelIndex || column.isUnnamed && cellCount == 0 {
			continue
		}
		inferred, err := t.inferColumnType(j)
		inferred.MissingMarker = column.missingMarker
		switch d.Header[j] = inferred.ColumnHeader; {
		case err != nil:
			return nil, err
		case inferred.kind == qnn.IdentifierColumn:
			if t.copyToAside(d, j); inferred.HasDates && inferred.DateLayout == "" { // a subset of the rows may not show it
				d.Header[j].DateLayout = dates.DetectLayout(d.Aside[column.name])
			}
			d.Header[j].HasNumbers = inferred.HasNumbers && names.AreNumbers(d.Aside[column.name])
			excluded = append(excluded, fmt.Sprintf("%.40s (%s)", column.name, inferred.exclusionReason))
		case inferred.kind == qnn.NumericColumn:
			features, d.Features = append(features, featureColumn{j, 0}), append(d.Features, column.name)
		default:
			hasBlank := cellCount < t.rowCount && len(column.nominalValues) < 2 && inferred.values.areOneValue()
			if hasBlank {
				t.addNote("%.40s is marked or blank, so blank is a category.", column.name)
			}
			categories, err := t.encodeCategories(j, inferred.values, hasBlank)
			if err != nil {
				return nil, err
			}
			if d.Categories == nil {
				d.Categories = map[string][]string{}
			}
			features, d.Categories[column.name] = append(features, featureColumn{j, len(categories)}), categories
			for _, name := range categories {
				d.Features = append(d.Features, column.name+"="+name)
			}
			categorical = append(categorical, fmt.Sprintf("%.40s (%d)", column.name, len(categories)))
		}
		if err := CheckSize(t.rowCount, len(d.Features)); err != nil {
			return nil, fmt.Errorf("after one-hot encoding: %w", err)
		}
	}
	if categorical != nil {
		t.addNote("Text columns, with a feature for each value: %s.", names.FormatList(categorical))
	}
	if excluded != nil {
		t.addNote("Set aside: %s. Options.Text or Numeric makes a column a feature.", names.FormatList(excluded))
	}
	if features == nil && excluded != nil {
		return nil, fmt.Errorf("%w: excluded %s; list a column in Options.Text or Numeric to make it a feature", ErrNoFeatures, names.FormatList(excluded))
	} else if features == nil {
		return nil, fmt.Errorf("%w: the table has only the label column", ErrNoFeatures)
	}
	return features, nil
}

// copyToAside stores the cells of column j in d.Aside, as text.
func (t *rawTable) copyToAside(d *qnn.Dataset, j int) {
	texts := make([]string, 0, t.rowCount)
	for ref := range t.iterateColumn(j) {
		texts = append(texts, names.TrimSingleQuotes(ref.String()))
	}
	if d.Aside == nil {
		d.Aside = map[string][]string{}
	}
	d.Aside[t.columns[j].name] = texts
}

// buildMatrix returns the feature matrix, with categorical columns one-hot
// encoded. A missing category is NaN in each of its column's features.
func (t *rawTable) buildMatrix(ctx context.Context, features []featureColumn, featureCount int) (*mat.Dense, error) {
	x := memory.AllocateFloats(t.rowCount * featureCount)
	blockData := make([][]float64, len(t.blocks))
	for i, remaining := 0, x; i < len(blockData); i++ {
		n := len(t.blocks[i].lineNumbers) * featureCount
		blockData[i], remaining = remaining[:n], remaining[n:]
	}
	return mat.NewDense(t.rowCount, featureCount, x), par.TryForEach(ctx, len(blockData), func(i int) error {
		out, offset := blockData[i], 0
		clear(out)
		for row := range slices.Chunk(t.blocks[i].cells, len(t.columns)) {
			for _, f := range features {
				switch cell := row[f.columnIndex]; {
				case f.categoryCount == 0:
					out[offset] = cell
				case math.IsNaN(cell):
					for k := range f.categoryCount {
						out[offset+k] = cell
					}
				default:
					out[offset+int(cell)] = 1
				}
				offset += max(f.categoryCount, 1)
			}
		}
		return nil
	})
}
