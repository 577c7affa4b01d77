package table

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/atomicfile"
	"github.com/qnnlab/qnnlab/qnn/internal/dates"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
	"github.com/qnnlab/qnnlab/qnn/internal/tabular"
)

// WriteFile writes the columns of d to path, whose extension must be .csv, .xlsx or .parquet.
// If it fails, an existing file is unchanged.
//
// Numbers are written exactly, except that a workbook keeps 15 digits of a fraction. A missing
// cell is empty or null. Text stays text: in CSV, an apostrophe
// precedes what a spreadsheet would evaluate as a formula, and [Read] removes it.
func WriteFile(path string, d *qnn.Dataset) error {
	var writeColumns func(io.Writer, []qnn.ColumnValues) error
	switch strings.ToLower(filepath.Ext(path)) {
	case ".csv":
		writeColumns = writeCSV
	case ".xlsx":
		writeColumns = writeWorkbook
	case ".parquet":
		writeColumns = writeParquet
	default:
		return fmt.Errorf("table: %w: the extension of path %q, expected .csv, .xlsx or .parquet", ErrUnsupportedFormat, path)
	}
	columns, err := d.GetColumns()
	if err != nil {
		return err
	} else if len(columns) == 0 {
		return errors.New("table: the dataset has no columns")
	}
	return addPrefix(atomicfile.WriteStream(path, func(w io.Writer) error { return writeColumns(w, columns) }))
}

// writeCSV formats ranges of rows in parallel, and writes them in order.
func writeCSV(w io.Writer, columns []qnn.ColumnValues) error {
	err := writeHeader(w, columns)
	rowCount, rangeSize := columns[0].CountRows(), max(1<<16/len(columns), 1)
	buffers := make([]bytes.Buffer, 4*par.GetWorkerLimit())
	for start := 0; start < rowCount && err == nil; start += len(buffers) * rangeSize {
		par.ForEach(len(buffers), func(k int) {
			formatRecords(&buffers[k], columns, start+k*rangeSize, min(start+(k+1)*rangeSize, rowCount))
		})
		for k := 0; k < len(buffers) && err == nil; k++ {
			_, err = buffers[k].WriteTo(w)
		}
	}
	return err
}

func writeHeader(w io.Writer, columns []qnn.ColumnValues) error {
	header := make([]string, len(columns))
	for j, c := range columns {
		header[j] = tabular.EscapeFormula(c.Name)
	}
	return csv.NewWriter(w).WriteAll([][]string{header})
}

func formatRecords(buffer *bytes.Buffer, columns []qnn.ColumnValues, start, end int) {
	writer, record := csv.NewWriter(buffer), make([]string, len(columns))
	for i := start; i < end; i++ {
		for j := range columns {
			if c := &columns[j]; c.Kind == qnn.NumericColumn {
				record[j] = names.FormatNumber(c.Numbers[i])
			} else {
				record[j] = tabular.EscapeFormula(c.Text[i])
			}
		}
		if !slices.ContainsFunc(record, func(field string) bool { return field != "" }) {
			record[0] = "NaN" // readers skip an empty row
		}
		_ = writer.Write(record) // a bytes.Buffer does not fail
	}
	writer.Flush()
}

// isBlank reports whether the cell with index i is missing, or is the blank of a column of marks.
func isBlank(c *qnn.ColumnValues, i int) bool {
	if c.Kind == qnn.NumericColumn {
		return math.IsNaN(c.Numbers[i])
	}
	return c.Text[i] == ""
}

// parseTimes returns the cells of a date column, and whether each is at midnight. They are nil
// unless the column holds dates of one interpretation, and is then written as text.
func parseTimes(c qnn.ColumnValues) (times []time.Time, areDays bool) {
	if !c.HasDates {
		return nil, false
	}
	times, err := dates.ParseColumn(c.Text, c.DateLayout)
	if err != nil {
		return nil, false
	}
	for i, t := range times {
		if c.Text[i] != "" && (t.Year() == 0 || !strings.Contains(c.Text[i], strconv.Itoa(t.Year()))) { // a time of day, or no century
			return nil, false
		}
	}
	return times, !slices.ContainsFunc(times, func(t time.Time) bool { return !t.Equal(t.Truncate(24 * time.Hour)) })
}

func hasZone(t time.Time) bool {
	_, offset := t.Zone()
	return offset != 0
}
