package table

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"strings"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/arg"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
	"github.com/qnnlab/qnnlab/qnn/internal/tabular"
	"github.com/qnnlab/qnnlab/qnn/internal/track"
)

// StreamOptions configures [PredictStream].
type StreamOptions struct {
	// Options says how to read the table. The model decides the type of each column,
	// so the fields for the label, Text and Numeric have no effect.
	Options

	Keep []string // the columns to copy to the output, beside those that identify the rows
}

// A StreamSummary counts the rows that [PredictStream] wrote.
type StreamSummary struct {
	Rows        int
	Classes     []string
	ClassCounts []int // of the predictions

	UnknownRows  int    // the number with a category that the model lacks
	FirstUnknown string // the first of those categories, as "column=value"
}

// String returns the counts as sentences.
func (s *StreamSummary) String() string {
	return "Scored " + names.FormatCount(s.Rows, "row") + ". " + strings.Join(s.listNotes(), "\n")
}

func (s *StreamSummary) listNotes() []string {
	classCounts := make([]string, len(s.Classes))
	for k, class := range s.Classes {
		classCounts[k] = fmt.Sprintf("%.60s (%d)", class, s.ClassCounts[k])
	}
	notes := []string{"Predicted: " + names.FormatList(classCounts)}
	if s.UnknownRows > 0 {
		notes = append(notes, fmt.Sprintf("Unknown categories in %s, such as %.100q. The column %s marks them; their predictions are unreliable.",
			names.FormatCount(s.UnknownRows, "row"), s.FirstUnknown, unknownColumnName))
	}
	return notes
}

func (s *StreamSummary) countUnknownRows(lists []string) {
	for _, list := range lists {
		if list != "" {
			s.UnknownRows, s.FirstUnknown = s.UnknownRows+1, cmp.Or(s.FirstUnknown, list)
		}
	}
}

// PredictStream reads a table from r, and writes the predictions of m to w as [Predictions.WriteCSV] does. The identifiers, which it
// detects in the first rows, and the columns of o.Keep are in the order of the file. A model with a categorical
// column always gets the column "unknown_categories".
//
// For delimited text, ARFF, JSON and a Parquet *os.File, memory does not grow with the rows, and their number has no
// limit. After an error, w may have received the rows before its cause.
func PredictStream(ctx context.Context, m qnn.Classifier, r io.Reader, w io.Writer, o StreamOptions) (*StreamSummary, error) {
	if arg.IsNil(m) || len(m.Schema().Classes) == 0 {
		return nil, fmt.Errorf("table: %w: the model is nil, or its Schema has no classes", qnn.ErrNotFitted)
	}
	ctx, tracker := track.Start(ctx, qnn.Progress{Task: "Predicting", Unit: "rows"})
	defer tracker.Finish()
	s := newStreamScorer(ctx, m, w, o.Keep, tracker)
	o.Text, o.Numeric = nil, nil
	options := Options(tabular.AttachConsumer(s, tabular.Options(o.Options)))
	var err error
	if file := findParquetFile(r); file != nil {
		_, err = readParquetAt(ctx, file, options)
	} else if r, err = decompressStream(ctx, r, math.MaxInt64, func(int64) {}); err == nil {
		_, err = readDecompressed(ctx, bufio.NewReader(r), options)
	}
	if err != nil {
		return nil, addPrefix(err)
	}
	return &s.summary, nil
}

// findParquetFile returns the content of r if it is a regular file in Parquet format, and otherwise nil.
func findParquetFile(r io.Reader) *io.SectionReader {
	if file, ok := r.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() && hasMagic(bufio.NewReader(io.NewSectionReader(file, 0, info.Size())), parquetMagic) {
			return io.NewSectionReader(file, 0, info.Size())
		}
	}
	return nil
}
