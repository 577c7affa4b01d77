package tabular

import (
	"regexp"
	"strings"

	"github.com/qnnlab/qnnlab/qnn/internal/names"
)

// The patterns match a formula prefix at the start of a field, or after a
// character that a spreadsheet may treat as a delimiter. In many locales a
// spreadsheet splits CSV at semicolons, and so ignores the quoting of the field.
var (
	formulaPattern        = regexp.MustCompile(`(^|[;\t\r\n])('*[\s"]*[-+=@])`)
	escapedFormulaPattern = regexp.MustCompile(`(^|[;\t\r\n])'('*[\s"]*[-+=@])`)
)

// EscapeFormula inserts an apostrophe before each formula prefix in text, to
// prevent CSV injection. Numerals such as -1 are unchanged.
func EscapeFormula(text string) string {
	if text == "" || text[0] > '@' && !strings.ContainsAny(text, ";\t\r\n") || !strings.ContainsAny(text, "-+=@") || names.IsNumeral(text) {
		return text
	}
	return formulaPattern.ReplaceAllString(text, "$1'$2")
}

// unescapeFormula is the inverse of EscapeFormula. It also removes the ="..." with which
// exports make Excel keep leading zeros.
func unescapeFormula(text string) string {
	if inner, ok := strings.CutPrefix(text, `="`); ok && strings.IndexByte(inner, '"') == len(inner)-1 && len(inner) > 1 {
		return inner[:len(inner)-1]
	} else if !strings.Contains(text, "'") || names.TrimSingleQuotes(text) != text {
		return text
	}
	return escapedFormulaPattern.ReplaceAllString(text, "$1$2")
}
