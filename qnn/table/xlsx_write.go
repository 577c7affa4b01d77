//go:build !qnn_noxlsx

package table

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"time"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
)

// writeWorkbook writes one sheet, in which each cell has the type of its column.
func writeWorkbook(w io.Writer, columns []qnn.ColumnValues) error {
	rowCount := columns[0].CountRows()
	if rowCount >= excelize.TotalRows || len(columns) > excelize.MaxColumns || rowCount*len(columns) > maxSheetCells {
		return fmt.Errorf("%w: %d rows of %d columns, and a sheet holds at most %d rows, %d columns and %d cells; write CSV or Parquet",
			ErrLimitExceeded, rowCount, len(columns), excelize.TotalRows-1, excelize.MaxColumns, maxSheetCells)
	}
	workbook := excelize.NewFile()
	defer workbook.Close() //nolint:errcheck // it only removes temporary files
	stream, err := workbook.NewStreamWriter(workbook.GetSheetName(0))
	if err != nil {
		return err
	}
	row, getters := make([]any, len(columns)), make([]func(int) any, len(columns))
	for j, c := range columns {
		row[j] = c.Name
		if getters[j], err = newCellGetter(workbook, c); err != nil {
			return err
		}
	}
	const columnWidth = 18 // in characters; a date that does not fit is shown as ####
	err = cmp.Or(stream.SetColWidth(1, len(columns), columnWidth), stream.SetRow("A1", row))
	for i := 0; i < rowCount && err == nil; i++ {
		for j, getCell := range getters {
			row[j] = getCell(i)
		}
		err = stream.SetRow(fmt.Sprint("A", i+2), row)
	}
	if err = cmp.Or(err, stream.Flush()); err != nil {
		return err
	}
	return workbook.Write(w)
}

// newCellGetter returns a func that gives the cell of c in a row, in the form that excelize takes.
func newCellGetter(workbook *excelize.File, c qnn.ColumnValues) (func(i int) any, error) {
	if i := slices.IndexFunc(c.Text, func(text string) bool {
		return len(text) > excelize.TotalCellChars && len(utf16.Encode([]rune(text))) > excelize.TotalCellChars
	}); i >= 0 {
		return nil, fmt.Errorf("%w: row %d of column %.60q is longer than the %d characters of a cell", ErrLimitExceeded, i+1, c.Name, excelize.TotalCellChars)
	}
	times, areDays := parseTimes(c)
	if slices.ContainsFunc(times, func(t time.Time) bool {
		return hasZone(t) || t.Nanosecond()%1e6 != 0 || !t.IsZero() && t.Year() <= 1900
	}) {
		times = nil // a sheet has no zones or microseconds, and its calendar is wrong until March 1900
	}
	format := "yyyy-mm-dd hh:mm:ss"
	if areDays {
		format = "yyyy-mm-dd"
	}
	dateStyle, err := workbook.NewStyle(&excelize.Style{CustomNumFmt: &format})
	return func(i int) any {
		switch {
		case isBlank(&c, i):
			return nil
		case times != nil:
			return excelize.Cell{StyleID: dateStyle, Value: times[i]}
		case !c.HasNumbers, c.Text != nil && math.Abs(c.Numbers[i]) >= 1e15: // a spreadsheet keeps 15 digits
			return c.Text[i]
		case math.IsInf(c.Numbers[i], 0):
			return names.FormatNumber(c.Numbers[i])
		case c.Numbers[i] == float64(int64(c.Numbers[i])) && math.Abs(c.Numbers[i]) < 1<<53:
			return int64(c.Numbers[i]) // excelize rounds only floats
		}
		return c.Numbers[i]
	}, err
}
