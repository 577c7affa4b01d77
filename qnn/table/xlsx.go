//go:build !qnn_noxlsx

package table

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
	"github.com/qnnlab/qnnlab/qnn/internal/tabular"
)

// Size limits of a workbook, which occupies many times its file size in memory.
const (
	maxWorkbookBytes = 512 << 20 // after decompression
	maxSheetCells    = 20_000_000
)

var errNotWorkbook = fmt.Errorf("%w: zip archive that is not an xlsx workbook; extract it, or save the table as CSV, xlsx or Parquet", ErrUnsupportedFormat)

// openWorkbook loads the xlsx file in r into memory.
func openWorkbook(r *bufio.Reader) (*excelize.File, error) {
	workbook, err := excelize.OpenReader(io.LimitReader(r, maxWorkbookBytes), excelize.Options{
		UnzipSizeLimit: maxWorkbookBytes, UnzipXMLSizeLimit: maxWorkbookBytes, ShortDatePattern: "yyyy-mm-dd",
	})
	if err == nil {
		return workbook, nil
	}
	// excelize reads to EOF, so Peek fails with the sticky error of the underlying
	// countingReader, or succeeds if the file is longer than maxWorkbookBytes.
	switch _, readErr := r.Peek(1); {
	case readErr == nil, strings.HasPrefix(err.Error(), "unzip size exceeds"): // excelize has no sentinel for UnzipSizeLimit
		return nil, fmt.Errorf("%w: the workbook is larger than %d MiB decompressed; save it as CSV", ErrLimitExceeded, maxWorkbookBytes>>20)
	case readErr != io.EOF:
		return nil, readErr
	case err == io.EOF: // the archive has no workbook part
		return nil, errNotWorkbook
	}
	return nil, wrapWorkbookError(err)
}

// wrapWorkbookError wraps an error of excelize in ErrMalformed. It returns nil if
// err is nil.
func wrapWorkbookError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: the xlsx workbook is truncated or corrupt: %w", ErrMalformed, err)
}

// readWorkbook reads one sheet of an xlsx file.
func readWorkbook(ctx context.Context, r *bufio.Reader, o Options) (*qnn.Dataset, error) {
	workbook, err := openWorkbook(r)
	if err != nil {
		return nil, err
	}
	defer workbook.Close() //nolint:errcheck // opened read-only
	sheetNames := workbook.GetSheetList()
	if len(sheetNames) == 0 {
		return nil, errNotWorkbook
	}
	s, err := selectSheet(ctx, workbook, o.Sheet)
	if err != nil {
		return nil, err
	}
	var d *qnn.Dataset
	mergedRanges, err := workbook.GetMergeCells(s.name, true) // also detects corrupt XML that Rows ignores
	if err = wrapWorkbookError(err); err == nil {
		err = cmp.Or(s.interpretCells(ctx, len(mergedRanges), o.Decimal), wrapWorkbookError(s.fillMergedCells(mergedRanges)))
	}
	if err == nil {
		d, err = tabular.ReadRecords(ctx, s.rows, tabular.Options(o))
	}
	if err != nil {
		return nil, fmt.Errorf("sheet %q: %w", s.name, err)
	}
	note := fmt.Sprintf("Read the sheet %q.", s.name)
	if len(sheetNames) > 1 {
		note += fmt.Sprintf(" Options.Sheet picks another of %q.", sheetNames)
	}
	if s.hiddenRowCount > 0 {
		note += fmt.Sprintf(" It includes %s.", names.FormatCount(s.hiddenRowCount, "hidden row"))
	}
	if s.hasPercentages {
		note += " Percentages are read as stored: 5% is 0.05."
	}
	d.Notes = slices.Insert(d.Notes, 0, note)
	return d, nil
}

// A sheet holds one record for each row of a worksheet, including empty rows.
type sheet struct {
	workbook *excelize.File
	name     string
	rows     []tabular.Record

	columnCount, hiddenRowCount int
	hasPercentages              bool
}

// selectSheet loads the sheet with the given name. If name is empty, it loads the
// first visible sheet that contains a table, or else the visible sheet with the
// most rows.
func selectSheet(ctx context.Context, workbook *excelize.File, name string) (*sheet, error) {
	sheetNames := workbook.GetSheetList()
	if name != "" {
		if !slices.ContainsFunc(sheetNames, func(other string) bool { return strings.EqualFold(other, name) }) {
			return nil, fmt.Errorf("%w: Options.Sheet is %q, but the sheets are %s", ErrInvalidOption, name, names.FormatQuotedList(sheetNames))
		}
		return loadSheet(ctx, workbook, name)
	}
	longest := &sheet{workbook: workbook, name: sheetNames[0]}
	for _, name := range sheetNames {
		if visible, _ := workbook.GetSheetVisible(name); !visible {
			continue
		}
		s, err := loadSheet(ctx, workbook, name)
		if err != nil || s.containsTable() {
			return s, err
		}
		if len(s.rows) > len(longest.rows) {
			longest = s
		}
	}
	return longest, nil
}

// containsTable reports whether s has 3 rows with at least 3 non-empty cells, or
// 10 rows with at least 2. This excludes cover sheets.
func (s *sheet) containsTable() bool {
	var twoCellRowCount, threeCellRowCount int
	for _, r := range s.rows {
		nonEmptyCount := len(slices.DeleteFunc(slices.Clone(r.Fields), func(cell string) bool { return cell == "" }))
		if nonEmptyCount >= 2 {
			twoCellRowCount++
		}
		if nonEmptyCount >= 3 {
			threeCellRowCount++
		}
		if twoCellRowCount == 10 || threeCellRowCount == 3 {
			return true
		}
	}
	return false
}

// loadSheet reads the cells as they are stored, without display rounding.
func loadSheet(ctx context.Context, workbook *excelize.File, name string) (*sheet, error) {
	rows, err := workbook.Rows(name)
	if err != nil {
		return nil, wrapWorkbookError(err)
	}
	s := &sheet{workbook: workbook, name: name}
	for rowCount := 0; rows.Next(); {
		isHidden := rows.GetRowOpts().Hidden
		cells, err := rows.Columns(excelize.Options{RawCellValue: true})
		if err := cmp.Or(ctx.Err(), wrapWorkbookError(err)); err != nil {
			return nil, err
		}
		for j, cell := range cells {
			cells[j] = strings.TrimSpace(cell)
		}
		if len(cells) > 0 {
			if rowCount, s.columnCount = rowCount+1, max(s.columnCount, len(cells)); isHidden {
				s.hiddenRowCount++
			}
		}
		if rowCount*s.columnCount > maxSheetCells {
			return nil, fmt.Errorf("%w: sheet %q has more than %d cells; save it as CSV", ErrLimitExceeded, name, maxSheetCells)
		}
		s.rows = append(s.rows, tabular.Record{Line: len(s.rows) + 1, Fields: cells})
	}
	return s, wrapWorkbookError(rows.Close())
}

// fillMergedCells copies the value of each merged range to every row of the range.
func (s *sheet) fillMergedCells(mergedRanges []excelize.MergeCell) error {
	for _, m := range mergedRanges {
		column, firstRow, err := excelize.CellNameToCoordinates(m.GetStartAxis())
		_, lastRow, endErr := excelize.CellNameToCoordinates(m.GetEndAxis())
		if err := cmp.Or(err, endErr); err != nil {
			return err
		}
		if firstRow > len(s.rows) || column > len(s.rows[firstRow-1].Fields) {
			continue
		}
		for i := firstRow; i < min(lastRow, len(s.rows)); i++ {
			if cells := s.rows[i].Fields; len(cells) > 0 {
				cells = append(cells, make([]string, max(0, column-len(cells)))...)
				cells[column-1], s.rows[i].Fields = s.rows[firstRow-1].Fields[column-1], cells
			}
		}
	}
	return nil
}
