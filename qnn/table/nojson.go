//go:build qnn_nojson

package table

import (
	"context"
	"io"

	"github.com/qnnlab/qnnlab/qnn"
)

func readJSON(context.Context, io.Reader, Options) (*qnn.Dataset, error) {
	return nil, newOmissionError("JSON", "qnn_nojson")
}
