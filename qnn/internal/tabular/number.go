package tabular

import (
	"math"
	"math/bits"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/qnnlab/qnnlab/qnn/internal/names"
)

const decimalDigits = "0123456789"

// A numberFormat specifies the decimal and thousands separators of a table.
type numberFormat struct {
	decimalSeparator byte // '.' or ','
	allowsGrouping   bool // the other of '.' and ',' is the thousands separator
}

var (
	plainFormat        = numberFormat{'.', false}
	decimalPointFormat = numberFormat{'.', true}
	decimalCommaFormat = numberFormat{',', true}
	powersOfTen        = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19}

	// groupedNumberPattern matches an integer part with thousands separators, and an
	// optional fractional part.
	groupedNumberPattern = regexp.MustCompile(`^([-+]?[1-9]\d{0,2}(?:(?:,\d{3})+|(?:\.\d{3})+|(?:[ '’]\d{3})+))($|[.,]\d*$)`)
)

// parseNumber returns the float64 nearest to s, and whether s is a finite decimal
// number. It exists because it is 2.3 to 3.8 times as fast as strconv.ParseFloat
// in Go 1.27 (see BenchmarkParseNumber).
func (f numberFormat) parseNumber(s string) (float64, bool) {
	start := 0
	if s != "" && (s[0] == '-' || s[0] == '+') {
		start = 1
	}
	var mantissa uint64
	digitCount, integerDigitCount := 0, -1
	for i := start; i < len(s); i++ {
		if c := s[i]; c-'0' <= 9 {
			mantissa = 10*mantissa + uint64(c-'0')
			digitCount++
		} else if c == f.decimalSeparator && integerDigitCount < 0 {
			integerDigitCount = digitCount
		} else if (c == 'e' || c == 'E') && !strings.Contains(s, "_") {
			return f.parseWithStrconv(s)
		} else {
			return 0, false
		}
	}
	if digitCount == 0 {
		return 0, false
	}
	if digitCount >= len(powersOfTen) {
		return f.parseWithStrconv(s)
	}
	if integerDigitCount < 0 {
		integerDigitCount = digitCount
	}
	v := divideRounded(mantissa, powersOfTen[digitCount-integerDigitCount])
	if s[0] == '-' {
		v = -v
	}
	return v, true
}

// divideRounded returns the float64 nearest to a/b, where b is a power of ten.
func divideRounded(a, b uint64) float64 {
	if a < 1<<53 {
		return float64(a) / float64(b) // both operands are exactly representable
	}
	// Compute 63 or 64 bits of the quotient. The lowest is a sticky bit, for correct rounding.
	shiftA, shiftB := bits.LeadingZeros64(a), bits.LeadingZeros64(b)
	q, remainder := bits.Div64(a<<shiftA>>1, a<<shiftA<<63, b<<shiftB)
	return float64(q|min(remainder, 1)) / float64(uint64(1)<<(63-shiftB)) / float64(uint64(1)<<shiftA)
}

// parseWithStrconv is the slow path of parseNumber, for exponents and for 20 or
// more digits.
func (f numberFormat) parseWithStrconv(s string) (float64, bool) {
	if f.decimalSeparator != '.' {
		s = strings.Replace(s, ",", ".", 1)
	}
	v, err := strconv.ParseFloat(s, 64)
	return v, err == nil
}

// parseLocalized extends parseNumber to the Unicode minus sign (U+2212), full-width
// digits and thousands separators.
func (f numberFormat) parseLocalized(s string) (float64, bool) {
	if strings.ContainsFunc(s, func(r rune) bool { return r > unicode.MaxASCII }) {
		s = strings.ReplaceAll(width.Fold.String(s), "−", "-")
	}
	if v, ok := f.parseNumber(s); ok || !strings.ContainsAny(s, "., '’") || !strings.ContainsAny(s[:1], "+-123456789") {
		return v, ok
	}
	match := groupedNumberPattern.FindStringSubmatch(s)
	if match == nil || strings.IndexByte(match[1], f.decimalSeparator) >= 0 {
		return 0, false
	}
	if !f.allowsGrouping && strings.Count(s, ".")+strings.Count(s, ",") == 1 && match[2] == "" {
		return 0, false // the only separator may be a decimal separator
	}
	return f.parseNumber(strings.Map(func(r rune) rune {
		if strings.ContainsRune("., '’", r) {
			return -1
		}
		return r
	}, match[1]) + match[2])
}

// parseAmount extends parseLocalized to a number with a currency sign or %, which is its
// unit: $5, -$5, ($5), R$ 5, 5 € or 5%.
func (f numberFormat) parseAmount(s string) (v float64, unit string, ok bool) {
	if v, ok = f.parseLocalized(s); ok {
		return v, "", true
	}
	start := strings.IndexFunc(s, func(r rune) bool { return r == '%' || r == '$' || r > unicode.MaxASCII && unicode.Is(unicode.Sc, r) })
	if start < 0 {
		return 0, "", false
	}
	_, size := utf8.DecodeRuneInString(s[start:])
	before, after := s[:start], s[start+size:]
	if s[start] == '$' {
		before = strings.TrimRight(before, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") // as in US$
	}
	unit = s[len(before) : start+size]
	before, after = strings.TrimSpace(before), strings.TrimSpace(after)
	if strings.HasPrefix(before, "(") && strings.HasSuffix(after, ")") { // negative, in accounts
		before, after = "-"+before[1:], after[:len(after)-1]
	}
	if after != "" && strings.Trim(before, "+-−") != "" {
		return 0, "", false
	}
	if before+after == "-" && unit != "%" { // zero, in accounts
		return 0, unit, true
	}
	v, ok = f.parseLocalized(before + after)
	return v, unit, ok
}

// isNumber reports whether field is a number or an amount, with either decimal separator.
func isNumber(field string) bool {
	if _, ok := plainFormat.parseNumber(field); ok {
		return true
	}
	parsesWithPoint, parsesWithComma := tryDecimalSeparators(field)
	return parsesWithPoint || parsesWithComma
}

func tryDecimalSeparators(field string) (parsesWithPoint, parsesWithComma bool) {
	field = names.NormalizeText(field)
	_, _, parsesWithPoint = decimalPointFormat.parseAmount(field)
	_, _, parsesWithComma = decimalCommaFormat.parseAmount(field)
	return parsesWithPoint, parsesWithComma
}

// formatNumber returns the shortest text that f parses as v.
func (f numberFormat) formatNumber(v float64) string {
	return strings.Replace(names.FormatNumber(v), ".", string(f.decimalSeparator), 1)
}

// mayBeCode is a fast test that is true if hasCodePrefix or losesDigits is.
func mayBeCode(numeral string, v float64) bool {
	return len(numeral) > 2 && numeral[0] == '0' && numeral[1]-'0' <= 9 || numeral[0] == '+' || math.Abs(v) >= 1<<53
}

// hasCodePrefix reports whether text is three or more digits that start with 0, or a telephone number that starts with +.
func hasCodePrefix(text string) bool {
	return (len(text) > 2 && text[0] == '0' || len(text) > 9 && text[0] == '+') && strings.TrimLeft(text[1:], decimalDigits) == ""
}

// losesDigits reports whether text is an integer that differs from the shortest spelling of its value v.
func losesDigits(text string, v float64) bool {
	return math.Abs(v) >= 1<<53 && strings.TrimLeft(text, "-"+decimalDigits) == "" && text != strconv.FormatFloat(v, 'f', -1, 64)
}
