package qnn

import (
	"fmt"
	"html"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"
)

// A Table is text laid out in rows, for reading. Summaries and results are
// shown through it: as HTML in a notebook, and as aligned text elsewhere.
type Table struct {
	Title  string
	Header []string
	Rows   [][]string
	Notes  []string // shown below the rows
}

// Add appends a row. Floats get four significant digits; other cells are
// formatted as by fmt.Print.
func (t *Table) Add(cells ...any) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		switch cell.(type) {
		case float32, float64:
			row[i] = fmt.Sprintf("%.4g", cell)
		default:
			row[i] = fmt.Sprint(cell)
		}
	}
	t.Rows = append(t.Rows, row)
}

// displayWidth measures text in terminal columns. It ignores the locale, so that output is reproducible.
var displayWidth = runewidth.Condition{StrictEmojiNeutral: true}

// String returns the table as aligned text. A wide character, as in Chinese, counts as two columns.
func (t Table) String() string {
	rows := t.Rows
	if t.Header != nil {
		rows = append([][]string{t.Header}, rows...)
	}
	var widths []int
	for _, row := range rows {
		for j, cell := range row {
			if j == len(widths) {
				widths = append(widths, 0)
			}
			widths[j] = max(widths[j], displayWidth.StringWidth(cell))
		}
	}
	var lines []string
	if t.Title != "" {
		lines = append(lines, t.Title)
	}
	isNumeric := t.findNumericColumns()
	for _, row := range rows {
		cells := make([]string, len(row))
		for j, cell := range row {
			if isNumeric[j] {
				cells[j] = displayWidth.FillLeft(cell, widths[j])
			} else {
				cells[j] = displayWidth.FillRight(cell, widths[j])
			}
		}
		lines = append(lines, strings.TrimRight(strings.Join(cells, "  "), " "))
	}
	return strings.Join(slices.Concat(lines, t.Notes), "\n")
}

// HTML returns the table as an HTML fragment. It escapes all text.
func (t Table) HTML() string {
	var b strings.Builder
	isNumeric := t.findNumericColumns()
	writeRow := func(tag string, cells []string) {
		b.WriteString("<tr>")
		for j, cell := range cells {
			style := ` style="text-align:left"`
			if isNumeric[j] {
				style = "" // Jupyter aligns cells to the right
			}
			fmt.Fprintf(&b, "<%s%s>%s</%[1]s>", tag, style, html.EscapeString(cell))
		}
		b.WriteString("</tr>")
	}
	// The classes keep MathJax 2 and 3 from typesetting text between dollar signs.
	b.WriteString(`<div class="tex2jax_ignore mathjax_ignore">`)
	if t.Title != "" {
		fmt.Fprintf(&b, "<div><b>%s</b></div>", html.EscapeString(t.Title))
	}
	b.WriteString(`<table style="margin:0.3em 0"><thead>`)
	if t.Header != nil {
		writeRow("th", t.Header)
	}
	b.WriteString("</thead><tbody>")
	for _, row := range t.Rows {
		writeRow("td", row)
	}
	b.WriteString("</tbody></table>")
	for _, note := range t.Notes {
		fmt.Fprintf(&b, "<div><small>%s</small></div>", html.EscapeString(note))
	}
	return b.String() + "</div>"
}

// findNumericColumns marks the columns in which most cells start with a number.
func (t Table) findNumericColumns() map[int]bool {
	votes := map[int]int{}
	for _, row := range t.Rows {
		for j, cell := range row {
			first, _ := utf8.DecodeRuneInString(strings.TrimLeft(cell, "+-−"))
			if unicode.IsDigit(first) {
				votes[j]++
			} else if unicode.IsLetter(first) {
				votes[j]--
			}
		}
	}
	isNumeric := map[int]bool{}
	for j, n := range votes {
		isNumeric[j] = n > 0
	}
	return isNumeric
}
