//go:build !qnn_noxlsx

package table

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
	"github.com/xuri/nfp"

	"github.com/qnnlab/qnnlab/qnn/internal/dates"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
)

// A formatKind is what a number format shows a number as.
type formatKind int

const (
	plainFormat formatKind = iota
	percentFormat
	dateFormat // with or without a time
	durationFormat
)

// classifyFormat returns the kind of a style's number format. ECMA-376 lists the built-in ones, the
// East Asian (27 to 36, 50 to 58) and the Thai (67, 68, 71 to 81) among them.
func classifyFormat(style *excelize.Style) formatKind {
	if style.CustomNumFmt == nil {
		switch id := style.NumFmt; {
		case id == 9, id == 10, id == 67, id == 68:
			return percentFormat
		case id == 46, id == 79:
			return durationFormat
		case 14 <= id && id <= 22, 27 <= id && id <= 36, 45 <= id && id <= 47, 50 <= id && id <= 58, 71 <= id && id <= 81:
			return dateFormat
		}
		return plainFormat
	}
	if strings.HasPrefix(*style.CustomNumFmt, "G/") { // General, in East Asian locales; nfp takes the G for an era
		return plainFormat
	}
	parser := nfp.NumberFormatParser()
	for _, section := range parser.Parse(*style.CustomNumFmt) {
		for _, token := range section.Items {
			switch token.TType {
			case nfp.TokenTypePercent:
				return percentFormat
			case nfp.TokenTypeDateTimes:
				return dateFormat
			case nfp.TokenTypeElapsedDateTimes:
				return durationFormat
			}
		}
	}
	return plainFormat
}

// A cellInterpreter converts the stored values of a sheet to the text that they stand for.
type cellInterpreter struct {
	*sheet
	decimal       rune // Options.Decimal, which is for numbers that were typed as text
	usesEpoch1904 bool
	isUncomputed  bool // the writer stored 0 for each formula, and asks for a calculation on load
	formatKinds   map[int]formatKind

	// excelize finds a cell's type or formula in time linear in the columns and the merged
	// ranges, so each column has a budget of the lookups that find nothing.
	lookupBudgets [][2]int // for its empty cells, and for its 0s and 1s
}

// interpretCells writes dates in ISO 8601 and booleans as TRUE and FALSE. It
// returns an error for a formula without a value, as in a workbook written by a script.
func (s *sheet) interpretCells(ctx context.Context, mergedRangeCount int, decimal rune) error {
	const totalLookupCost, minLookups = 200_000_000, 20
	calculation, _ := s.workbook.GetCalcProps()
	properties, _ := s.workbook.GetWorkbookProps()
	interpreter := cellInterpreter{
		sheet: s, decimal: decimal, formatKinds: map[int]formatKind{}, lookupBudgets: make([][2]int, s.columnCount),
		usesEpoch1904: properties.Date1904 != nil && *properties.Date1904, isUncomputed: calculation.FullCalcOnLoad != nil && *calculation.FullCalcOnLoad,
	}
	for j := range interpreter.lookupBudgets {
		budget := max(totalLookupCost/s.columnCount/(s.columnCount+mergedRangeCount), minLookups)
		interpreter.lookupBudgets[j] = [2]int{budget, budget}
	}
	for _, r := range s.rows {
		for j, cell := range r.Fields {
			var err error
			if r.Fields[j], err = interpreter.interpretCell(cell, j, r.Line); err != nil {
				return &ParseError{Line: r.Line, Column: j + 1, Err: err}
			}
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

func (c *cellInterpreter) interpretCell(cell string, columnIndex, rowNumber int) (string, error) {
	v := names.ParseNumeral(cell)
	if math.IsNaN(v) && cell != "" {
		return cell, nil
	}
	name, _ := excelize.CoordinatesToCellName(columnIndex+1, rowNumber)
	getType := func() excelize.CellType {
		cellType, _ := c.workbook.GetCellType(c.name, name)
		return cellType
	}
	if budget := &c.lookupBudgets[columnIndex][min(len(cell), 1)]; (cell == "" || cell == "0" || cell == "1") && *budget > 0 {
		cellType := getType()
		if cell == "" && cellType != excelize.CellTypeFormula || cell == "0" && c.isUncomputed { // that type has a cached string
			if formula, _ := c.workbook.GetCellFormula(c.name, name); formula != "" && (cell == "" || !c.findComputedFormula(columnIndex)) {
				return "", fmt.Errorf("%w: the formula %.40q has no cached value, in cell %s; open the workbook in a spreadsheet program, recalculate it and save it",
					ErrInvalidValue, formula, name)
			}
		}
		if cellType == excelize.CellTypeBool && cell != "" {
			return strings.ToUpper(fmt.Sprint(cell == "1")), nil
		}
		*budget--
	}
	if cell == "" {
		return cell, nil
	}
	kind := c.getFormatKind(name)
	if c.hasPercentages = c.hasPercentages || kind == percentFormat; kind < dateFormat && c.decimal != ',' {
		return cell, nil
	} else if cellType := getType(); cellType != excelize.CellTypeNumber && cellType != excelize.CellTypeUnset {
		return cell, nil
	}
	const maxSerial = 2_958_466 // the year 10000
	switch seconds := int(math.Round(v * 86400)); {
	case kind < dateFormat || v < 0 || v >= maxSerial:
		return strings.Replace(cell, ".", string(cmp.Or(c.decimal, '.')), 1), nil
	case kind == durationFormat || v < 1:
		return fmt.Sprintf("%02d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60), nil
	}
	day, err := excelize.ExcelDateToTime(math.Floor(v), c.usesEpoch1904)
	return dates.FormatTime(day.Add(time.Duration((v - math.Floor(v)) * 24 * float64(time.Hour)).Round(time.Millisecond))), err
}

// findComputedFormula reports whether a formula of the column has a value other than 0. That
// shows that the writer computed the formulas, so it clears c.isUncomputed.
func (c *cellInterpreter) findComputedFormula(columnIndex int) bool {
	for _, r := range c.rows {
		if columnIndex < len(r.Fields) && r.Fields[columnIndex] != "" && r.Fields[columnIndex] != "0" {
			name, _ := excelize.CoordinatesToCellName(columnIndex+1, r.Line)
			if formula, _ := c.workbook.GetCellFormula(c.name, name); formula != "" {
				c.isUncomputed = false
				return true
			}
		}
	}
	return false
}

func (c *cellInterpreter) getFormatKind(cellName string) formatKind {
	styleID, _ := c.workbook.GetCellStyle(c.name, cellName)
	kind, ok := c.formatKinds[styleID]
	if !ok {
		if style, err := c.workbook.GetStyle(styleID); err == nil {
			kind = classifyFormat(style)
		}
		c.formatKinds[styleID] = kind
	}
	return kind
}
