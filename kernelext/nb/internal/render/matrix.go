package render

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A matrix with more rows or columns than these limits shows only the first and
// last edgeItemCount.
const (
	maxRows       = 20
	maxColumns    = 16
	edgeItemCount = 5
)

func formatMatrixTitle(m matrix) string {
	rows, columns := m.Dims()
	return fmt.Sprintf("%d×%d matrix", rows, columns)
}

func formatMatrixText(m matrix) string {
	cells := formatMatrixCells(m)
	widths := make([]int, len(cells[0]))
	for _, row := range cells {
		for j, cell := range row {
			widths[j] = max(widths[j], utf8.RuneCountInString(cell))
		}
	}
	var b strings.Builder
	b.WriteString(formatMatrixTitle(m))
	for _, row := range cells[1:] {
		b.WriteString("\n")
		for j := 1; j < len(row); j++ {
			fmt.Fprintf(&b, "  %*s", widths[j], row[j])
		}
	}
	return b.String()
}

func formatMatrixHTML(m matrix) string {
	cells := formatMatrixCells(m)
	var b strings.Builder
	fmt.Fprintf(&b, `<div><b>%s</b></div><table style="margin:0.3em 0">`, formatMatrixTitle(m))
	fmt.Fprintf(&b, "<thead><tr><th>%s</th></tr></thead><tbody>", strings.Join(cells[0], "</th><th>"))
	for _, row := range cells[1:] {
		fmt.Fprintf(&b, "<tr><th>%s</th><td>%s</td></tr>", row[0], strings.Join(row[1:], "</td><td>"))
	}
	return b.String() + "</tbody></table>"
}

// formatMatrixCells returns the entries to show, with a header row and a header
// column of indexes.
func formatMatrixCells(m matrix) [][]string {
	r, c := m.Dims()
	columns := selectIndexes(c, maxColumns)
	header := []string{""}
	for _, j := range columns {
		header = append(header, formatIndex(j))
	}
	cells := [][]string{header}
	for _, i := range selectIndexes(r, maxRows) {
		row := []string{formatIndex(i)}
		for _, j := range columns {
			if i == ellipsisIndex || j == ellipsisIndex {
				row = append(row, "…")
			} else {
				row = append(row, formatNumber(m.At(i, j)))
			}
		}
		cells = append(cells, row)
	}
	return cells
}

// ellipsisIndex is a sentinel for the omitted indexes.
const ellipsisIndex = -1

func selectIndexes(n, limit int) []int {
	var indexes []int
	for i := 0; i < n; i++ {
		if n > limit && i == edgeItemCount {
			indexes, i = append(indexes, ellipsisIndex), n-edgeItemCount
		}
		indexes = append(indexes, i)
	}
	return indexes
}

func formatIndex(i int) string {
	if i == ellipsisIndex {
		return "…"
	}
	return strconv.Itoa(i)
}

// formatNumber formats x with four significant digits, or more to avoid an exponent.
func formatNumber(x float64) string {
	if magnitude := math.Abs(x); magnitude >= 1e3 && magnitude < 1e9 {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return strconv.FormatFloat(x, 'g', 4, 64)
}
