package table

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/tabular"
)

func hasMagic(r *bufio.Reader, magic string) bool {
	prefix, _ := r.Peek(len(magic))
	return string(prefix) == magic
}

const parquetMagic = "PAR1\x15"

// unsupportedFormats maps the magic numbers of unsupported formats to
// descriptions.
var unsupportedFormats = map[string]string{
	"\xd0\xcf\x11\xe0": "xls or password-protected workbook",
	"\x1f\x8b":         "nested gzip",
	"\x1f\x9d":         "Unix compress",
	"BZh9":             "bzip2",
	"\xfd7zXZ":         "xz",
	"\x28\xb5\x2f\xfd": "zstd",
	"ARROW1":           "Feather or Arrow",
	"<stata_dta>":      "Stata",
	"\x80\x04\x95":     "Python pickle",
	"\x80\x05\x95":     "Python pickle",
	"%PDF-":            "PDF",
}

// jsonObjectPattern matches the start of JSON Lines, or of an array of objects.
var jsonObjectPattern = regexp.MustCompile(`^\s*(\[\s*)?\{\s*["}]`)

// readDecompressed detects the format of r from its magic number, and reads the
// table.
func readDecompressed(ctx context.Context, r *bufio.Reader, o Options) (*qnn.Dataset, error) {
	if hasMagic(r, "PK\x03\x04") {
		return readWorkbook(ctx, r, o)
	} else if hasMagic(r, parquetMagic) {
		data, err := io.ReadAll(io.LimitReader(r, maxBytes+1))
		if err != nil {
			return nil, err
		} else if len(data) > maxBytes {
			return nil, errTooLarge
		}
		return readParquetAt(ctx, io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), o)
	}
	for magic, description := range unsupportedFormats {
		if hasMagic(r, magic) {
			return nil, fmt.Errorf("%w: %s; save the table as CSV, xlsx or Parquet", ErrUnsupportedFormat, description)
		}
	}
	var decoder transform.Transformer = transform.Nop // the parsers report invalid UTF-8, which its decoder would replace
	if o.Encoding != "" {
		named, err := findEncoding(o.Encoding)
		if err != nil {
			return nil, err
		} else if named != unicode.UTF8 {
			decoder = named.NewDecoder()
		}
	}
	text := bufio.NewReader(transform.NewReader(r, unicode.BOMOverride(decoder)))
	if head, _ := text.Peek(512); jsonObjectPattern.Match(head) {
		return readJSON(ctx, text, o)
	}
	return tabular.Read(ctx, text, tabular.Options(o))
}

// readColumns builds a dataset from typed columns, with note before its other notes. In a stream, they follow precedingCount rows.
func readColumns(ctx context.Context, columns []*tabular.TypedColumn, precedingCount int, o Options, note string) (*qnn.Dataset, error) {
	d, err := tabular.ReadColumns(ctx, columns, tabular.Options(o))
	if parseErr, ok := errors.AsType[*ParseError](err); ok {
		parseErr.Line += precedingCount
	} else if err == nil {
		d.Notes = slices.Insert(d.Notes, 0, note)
	}
	return d, err
}

// limitBatchRows returns the maximum number of rows for one call of readColumns.
func limitBatchRows(o Options, columnCount int) int {
	const cellsPerBatch, minRowCount = 1 << 18, 256
	if !tabular.IsStreaming(tabular.Options(o)) {
		return math.MaxInt
	}
	return max(cellsPerBatch/max(columnCount, 1), minRowCount)
}
