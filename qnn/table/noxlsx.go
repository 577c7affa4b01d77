//go:build qnn_noxlsx

package table

import (
	"bufio"
	"context"
	"io"

	"github.com/qnnlab/qnnlab/qnn"
)

var errNoWorkbooks = newOmissionError("xlsx or zip", "qnn_noxlsx")

func readWorkbook(context.Context, *bufio.Reader, Options) (*qnn.Dataset, error) {
	return nil, errNoWorkbooks
}

func writeWorkbook(io.Writer, []qnn.ColumnValues) error { return errNoWorkbooks }
