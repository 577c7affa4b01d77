package names

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// NormalizeText removes enclosing single quotes and zero-width and control
// characters from text, collapses whitespace, and converts to Unicode NFC.
func NormalizeText(text string) string {
	if text = TrimSingleQuotes(text); !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return text
	}
	visible := strings.Map(func(r rune) rune {
		if r == '\u200b' || r == '\ufeff' || unicode.IsControl(r) && !unicode.IsSpace(r) {
			return -1
		}
		return r
	}, text)
	return norm.NFC.String(strings.Join(strings.Fields(visible), " "))
}

// TrimSingleQuotes removes the single quotes that enclose text.
func TrimSingleQuotes(text string) string {
	if n := len(text); n >= 2 && text[0] == '\'' && strings.IndexByte(text[1:], '\'') == n-2 {
		return text[1 : n-1]
	}
	return text
}

// IsMissingMarker reports whether text denotes a missing value by default.
func IsMissingMarker(text string) bool { return missingMarkers[text] }

var missingMarkers = map[string]bool{
	"": true, "?": true, "NA": true, "na": true, "N/A": true, "n/a": true, "N/a": true, "n.a.": true, "N.A.": true, "#N/A": true, "<NA>": true,
	"NaN": true, "nan": true, "NAN": true, "-nan": true, "NaT": true, "null": true, "Null": true, "NULL": true, `\N`: true,
}
