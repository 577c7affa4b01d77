//go:build !qnn_noparquet

package table

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
	"github.com/qnnlab/qnnlab/qnn/internal/tabular"
)

// readParquetAt reads each leaf of the schema as a column, named by its path.
func readParquetAt(ctx context.Context, r *io.SectionReader, o Options) (d *qnn.Dataset, err error) {
	var file *parquet.File
	var readers []*leafReader
	err = guardParquet(func() (err error) {
		if file, err = parquet.OpenFile(r, r.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true)); err != nil {
			return err
		}
		for _, leaf := range movePandasIndexFirst(file, listLeaves(file.Root())) {
			readers = append(readers, &leafReader{leaf: leaf})
		}
		if tabular.IsStreaming(tabular.Options(o)) {
			return nil
		}
		return checkParquetSize(file, len(readers))
	})
	defer func() {
		for _, reader := range readers {
			reader.closePages()
		}
	}()
	for start := 0; err == nil && (d == nil || start < int(file.NumRows())); {
		columns, rowCount := make([]*tabular.TypedColumn, len(readers)), min(int(file.NumRows())-start, limitBatchRows(o, len(readers)))
		err = par.TryForEach(ctx, len(readers), func(j int) error {
			return guardParquet(func() (err error) {
				columns[j], err = readers[j].readRows(rowCount, start+rowCount == int(file.NumRows()))
				return err
			})
		})
		if err == nil {
			d, err = readColumns(ctx, columns, start, o, "Read as Parquet.")
		}
		start += rowCount
	}
	if err != nil {
		return nil, err
	}
	return d, nil
}

// guardParquet wraps the error of call in ErrMalformed, and likewise the panic that a corrupt file can cause in parquet-go.
func guardParquet(call func() error) (err error) {
	defer func() {
		if panicValue := recover(); panicValue != nil {
			err = fmt.Errorf("%v", panicValue)
		}
		if err != nil && !errors.Is(err, ErrLimitExceeded) {
			err = fmt.Errorf("%w: the Parquet file is truncated, corrupt or encrypted: %w", ErrMalformed, err)
		}
	}()
	return call()
}

func listLeaves(c *parquet.Column) (leaves []*parquet.Column) {
	for _, child := range c.Columns() {
		if child.Leaf() {
			leaves = append(leaves, child)
		}
		leaves = append(leaves, listLeaves(child)...)
	}
	return leaves
}

// movePandasIndexFirst puts the columns that pandas shows as its index, but stores last, before the others.
func movePandasIndexFirst(file *parquet.File, leaves []*parquet.Column) []*parquet.Column {
	var metadata struct {
		IndexColumns []any `json:"index_columns"` // names, or descriptions of ranges
	}
	text, _ := file.Lookup("pandas")
	_ = json.Unmarshal([]byte(text), &metadata) // other writers store none
	var index, others []*parquet.Column
	for _, leaf := range leaves {
		if slices.ContainsFunc(metadata.IndexColumns, func(name any) bool { return name == leaf.Name() }) {
			index = append(index, leaf)
		} else {
			others = append(others, leaf)
		}
	}
	return append(index, others...)
}

// checkParquetSize applies the limits to the sizes that the metadata declares.
func checkParquetSize(file *parquet.File, columnCount int) error {
	var byteCount, valueCount float64
	for _, group := range file.Metadata().RowGroups {
		for _, chunk := range group.Columns {
			byteCount, valueCount = byteCount+float64(chunk.MetaData.TotalUncompressedSize), valueCount+float64(chunk.MetaData.NumValues)
		}
	}
	if byteCount > maxBytes {
		return errTooLarge
	}
	rowCount := max(float64(uint64(file.NumRows())), valueCount/float64(max(columnCount, 1))) // each element of a list counts
	return tabular.CheckSize(int(min(rowCount, 1<<31-1)), columnCount)
}
