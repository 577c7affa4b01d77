//go:build !qnn_noxlsx

package table_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"github.com/qnnlab/qnnlab/qnn/table"
)

// buildWorkbook returns an xlsx file with a cover sheet, and with rows at cell C3
// of the sheet Data.
func buildWorkbook(rows [][]any, edit func(*excelize.File)) string {
	workbook := excelize.NewFile()
	qtest.Must(0, workbook.SetCellValue("Sheet1", "A1", "Pets"))
	qtest.Must(workbook.NewSheet("Data"))
	for i, row := range rows {
		qtest.Must(0, workbook.SetSheetRow("Data", fmt.Sprintf("C%d", i+3), &row))
	}
	edit(workbook)
	return qtest.Must(workbook.WriteToBuffer()).String()
}

// rewriteSheetXML returns the xlsx file with edit applied to the XML of its second
// sheet.
func rewriteSheetXML(file string, edit func(string) string) string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, f := range qtest.Must(zip.NewReader(strings.NewReader(file), int64(len(file)))).File {
		text := string(qtest.Must(io.ReadAll(qtest.Must(f.Open()))))
		if strings.HasSuffix(f.Name, "sheet2.xml") {
			text = edit(text)
		}
		qtest.Must(io.WriteString(qtest.Must(w.Create(f.Name)), text))
	}
	qtest.Must(0, w.Close())
	return out.String()
}

// buildZip returns a zip archive of referenceCSV, whose header declares
// uncompressedSize bytes.
func buildZip(uncompressedSize int) string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	entry := qtest.Must(w.CreateRaw(&zip.FileHeader{
		Name: "data.csv", CompressedSize64: uint64(len(referenceCSV)), UncompressedSize64: uint64(uncompressedSize),
	}))
	qtest.Must(io.WriteString(entry, referenceCSV))
	qtest.Must(0, w.Close())
	return out.String()
}

func TestReadWorkbook(t *testing.T) {
	day := time.Date(2024, 1, 31, 0, 0, 0, 0, time.UTC)
	pets := buildWorkbook([][]any{
		{"size", "city", "count", "seen", "kind"},
		{1234.5, "Zürich", 3, day, "cat"},
		{-0.25, "New York", nil, day, "dog"},
		{"7", "Zürich", 12, day, "dog"},
		{0.5, nil, 4, day, "cat"},
	}, func(workbook *excelize.File) {
		qtest.Must(0, workbook.SetCellValue("Data", "C1", "A title"))
		qtest.Must(0, workbook.SetCellStyle("Data", "C4", "C7", qtest.Must(workbook.NewStyle(&excelize.Style{NumFmt: 3})))) // formatted as 1,235
		qtest.Must(0, workbook.MergeCell("Data", "D6", "D7"))
	})
	booleans := buildWorkbook([][]any{{1, true}, {2, false}}, func(*excelize.File) {})
	for _, c := range []struct {
		file, sheet string
		sentinel    error
		expected    string
	}{
		{pets, "", nil, referenceResult},
		{compressGzip(pets), "data", nil, referenceResult},
		{booleans, "", nil, "[x1] [1 2] [FALSE TRUE] [1 0]"},
		{pets, "Other", table.ErrInvalidOption, `Options.Sheet is "Other", but the sheets are "Sheet1", "Data"`},
		{pets[:len(pets)/2], "", table.ErrMalformed, "xlsx workbook is truncated or corrupt"},
		{rewriteSheetXML(pets, func(xml string) string { return xml[:strings.Index(xml, `<row r="7"`)] }), "", table.ErrMalformed, "unexpected EOF"},
		{rewriteSheetXML(pets, func(xml string) string { return strings.Replace(xml, "<v>12</v>", "<f>3*4</f>", 1) }), "",
			table.ErrInvalidValue, `line 6, column 5: invalid value: the formula "3*4" has no cached value`},
		{buildZip(len(referenceCSV)), "", table.ErrUnsupportedFormat, "not an xlsx workbook"},
		{buildZip(1 << 30), "", table.ErrLimitExceeded, "512 MiB"},
	} {
		d, err := readText(c.file, table.Options{Sheet: c.sheet})
		if actual := formatResult(d, err); !strings.Contains(actual, c.expected) {
			t.Errorf("result = %s, expected %s", actual, c.expected)
		}
		if c.sentinel != nil {
			checkSentinel(t, err, c.sentinel)
		}
	}
}

func TestWorkbookReaderErrorIsWrapped(t *testing.T) {
	readErr := errors.New("read failed")
	_, err := table.ReadFrom(t.Context(), io.MultiReader(strings.NewReader(buildZip(len(referenceCSV))), iotest.ErrReader(readErr)), table.Options{})
	checkSentinel(t, err, readErr)
}

func TestDatesAreToldByTheirFormat(t *testing.T) {
	check := func(style *excelize.Style, value float64, expected string) {
		t.Helper()
		d := qtest.Must(readText(buildWorkbook([][]any{{"day", "a", "y"}, {value, 1, "p"}, {value, 2, "q"}}, func(workbook *excelize.File) {
			qtest.Must(0, workbook.SetCellStyle("Data", "C3", "C5", qtest.Must(workbook.NewStyle(style))))
		}), table.Options{}))
		day := d.GetColumn("day")
		if actual := fmt.Sprint(day.Kind, day.Text, day.Numbers); actual != expected {
			t.Errorf("format %d %v: column = %s, expected %s", style.NumFmt, style.CustomNumFmt, actual, expected)
		}
	}
	for _, format := range []string{"yyyy-mm-dd", "d.m.yyyy", "yyyy-mm", "yyyy", "yyyymmdd", "d-mmm", "dddd", "m/d/yy h:mm", `yyyy"年"m"月"`, `[$-411]ggge"年"m"月"d"日"`} {
		check(&excelize.Style{CustomNumFmt: &format}, 45413, "date [2024-05-01 2024-05-01] []")
	}
	for _, id := range []int{14, 22, 27, 31, 57} {
		check(&excelize.Style{NumFmt: id}, 45413.75, "date [2024-05-01 18:00:00 2024-05-01 18:00:00] []")
	}
	check(&excelize.Style{NumFmt: 20}, 0.5, "date [12:00:00 12:00:00] []")
	check(&excelize.Style{NumFmt: 46}, 1.25, "date [30:00:00 30:00:00] []")
	for _, format := range []string{`0 "days"`, `[Red]0.0`, `0.00E+00`, `#,##0 [$kr-41D]`, "General", "G/標準", "0%"} {
		check(&excelize.Style{CustomNumFmt: &format}, 45413, "numeric [] [45413 45413]")
	}
}

func TestWorkbookDetails(t *testing.T) {
	rows := [][]any{{"a", "b", "y"}, {1.234, 0, "p"}, {"2,5", 0, "q"}, {3, 7, "p"}, {}, {"Source: survey"}}
	options := table.Options{Decimal: ','}
	d := qtest.Must(readText(buildWorkbook(rows, func(workbook *excelize.File) { qtest.Must(0, workbook.SetRowVisible("Data", 5, false)) }), options))
	if actual := formatResult(d, nil); actual != "[a b] [1.234 0 2.5 0 3 7] [p q] [0 1 0]" ||
		!strings.Contains(d.String(), "1 hidden row") || !strings.Contains(d.String(), `from line 8 on, which begins "Source: survey"`) {
		t.Errorf("dataset = %s, expected three rows and notes on the hidden row and the footer:\n%v", actual, d)
	}
	for _, isUncomputed := range []bool{false, true} {
		file := buildWorkbook(rows, func(workbook *excelize.File) {
			qtest.Must(0, workbook.SetCalcProps(&excelize.CalcPropsOptions{FullCalcOnLoad: &isUncomputed}))
		})
		_, err := readText(rewriteSheetXML(file, func(xml string) string { return strings.Replace(xml, "<v>0</v>", "<f>C4*2</f><v>0</v>", 1) }), options)
		if (err != nil) != isUncomputed || isUncomputed && !strings.Contains(err.Error(), `"C4*2" has no cached value, in cell D4`) {
			t.Errorf("fullCalcOnLoad = %t: error = %v", isUncomputed, err)
		}
		addFormulas := strings.NewReplacer("<v>0</v>", "<f>0</f><v>0</v>", "<v>7</v>", "<f>7</f><v>7</v>").Replace
		if _, err := readText(rewriteSheetXML(file, addFormulas), options); err != nil {
			t.Errorf("error = %v, expected none beside a formula with another value", err)
		}
	}
}

func FuzzReadSheet(f *testing.F) {
	const startTag = `<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">`
	file := buildWorkbook(nil, func(*excelize.File) {})
	f.Add(`<sheetData><row r="1"><c r="A1"><v>1</v></c><c r="B1" t="s"><v>0</v></c></row><row r="2"><c s="1"><f>1</f></c><c t="b"><v>1</v></c></row></sheetData>` +
		`<mergeCells><mergeCell ref="A1:A2"/></mergeCells>`)
	f.Fuzz(func(t *testing.T, sheet string) {
		d, err := readText(rewriteSheetXML(file, func(string) string { return startTag + sheet + "</worksheet>" }), table.Options{Sheet: "Data"})
		if err == nil && d.Validate() != nil {
			t.Errorf("Validate = %v, expected nil", d.Validate())
		}
	})
}
