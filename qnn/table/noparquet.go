//go:build qnn_noparquet

package table

import (
	"context"
	"io"

	"github.com/qnnlab/qnnlab/qnn"
)

var errNoParquet = newOmissionError("Parquet", "qnn_noparquet")

func readParquetAt(context.Context, *io.SectionReader, Options) (*qnn.Dataset, error) {
	return nil, errNoParquet
}

func writeParquet(io.Writer, []qnn.ColumnValues) error { return errNoParquet }
