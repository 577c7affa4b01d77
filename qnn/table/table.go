// Package table reads files and slices of structs as datasets, and writes datasets
// and predictions.
//
// It reads text delimited by commas, semicolons, tabs, vertical bars or spaces,
// ARFF, LIBSVM, JSON Lines, xlsx and Parquet, optionally gzip-compressed, and detects
// the format from the content. Text is UTF-8, UTF-16 with a byte-order mark, or in
// the encoding that Options.Encoding names.
//
// A numeric column becomes one feature, with NaN for a missing cell. A text
// column is one-hot encoded into features named "column=value", unless it holds
// identifiers or dates, in which case it is stored in Dataset.Aside.
// Dataset.Notes, which the dataset's summary shows, records each inference.
// Ambiguous input is an error that names the line, the column and the option
// that resolves it.
package table

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/tabular"
	"github.com/qnnlab/qnnlab/qnn/internal/track"
)

// Options configures how a table is read. The zero value suits most files.
// Its fields are:
//
//   - Label, LabelColumn, NoLabel and SkipUnlabeled, for the label column
//   - Drop, DropColumns, Text and Numeric, to omit columns or set their type
//   - Missing, for additional markers of a missing value
//   - Header, NoHeader and SkipLines, for the first rows
//   - Separator, Decimal and Encoding, for text
//   - Sheet, for a workbook
//
// Each field is documented at [tabular.Options]:
//
//	go doc github.com/qnnlab/qnnlab/qnn/internal/tabular.Options
type Options tabular.Options

// Read reads the table in the file at path.
func Read(path string, o Options) (*qnn.Dataset, error) {
	return ReadContext(context.Background(), path, o)
}

// ReadContext is like [Read], but reports progress through ctx and stops when ctx
// is done.
func ReadContext(ctx context.Context, path string, o Options) (*qnn.Dataset, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, addPrefix(err)
	}
	defer f.Close() //nolint:errcheck // opened read-only
	info, err := f.Stat()
	if err != nil {
		return nil, addPrefix(err)
	}
	if info.Size() > maxBytes {
		return nil, fmt.Errorf("table: %s: %w", path, errTooLarge)
	}
	d, err := readStream(ctx, f, qnn.Progress{Task: "Reading " + info.Name(), Total: int(info.Size())}, o)
	if err != nil {
		return nil, fmt.Errorf("table: %s: %w", path, err)
	}
	d.Name = filepath.Base(path)
	return d, nil
}

// ReadFrom is like [ReadContext], but reads the table from r.
func ReadFrom(ctx context.Context, r io.Reader, o Options) (*qnn.Dataset, error) {
	d, err := readStream(ctx, r, qnn.Progress{Task: "Reading a table"}, o)
	return d, addPrefix(err)
}

func readStream(ctx context.Context, r io.Reader, progress qnn.Progress, o Options) (*qnn.Dataset, error) {
	progress.Unit = "bytes"
	ctx, tracker := track.Start(ctx, progress)
	defer tracker.Finish()
	decompressed, err := decompressStream(ctx, r, maxBytes, func(byteCount int64) { tracker.SetDone(int(byteCount)) })
	if err != nil {
		return nil, err
	}
	return readDecompressed(ctx, bufio.NewReader(decompressed), o)
}
