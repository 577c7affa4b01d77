package tabular

import (
	"fmt"
	"slices"
	"strings"
)

// A delimiter is the byte that separates the fields of a record. ' ' denotes any
// run of spaces and tabs.
type delimiter byte

var (
	errUnclosedQuote  = fmt.Errorf("%w: a quote is not closed", ErrQuote)
	errTextAfterQuote = fmt.Errorf(`%w: text follows a closing quote; in a quoted field, escape a quote as ""`, ErrQuote)
)

// splitRecord appends the fields of the first record of text to fields, without
// quotes and padding, and returns the text after the record. A quoted field may
// contain delimiters, line endings and doubled quotes, as in RFC 4180.
func (sep delimiter) splitRecord(fields []string, text string) (_ []string, rest string, err error) {
	alternate := byte(sep)
	if sep == ' ' {
		alternate = '\t'
	}
	for i := 0; len(fields) <= MaxColumns; i++ {
		i = sep.skipPadding(text, i)
		if sep == ' ' && isRecordEnd(text, i) {
			return fields, skipLineEnding(text[i:]), nil
		}
		start := i
		if i < len(text) && text[i] == '"' {
			if i = findClosingQuote(text, i); i < 0 {
				return fields, "", errUnclosedQuote
			}
			fields = append(fields, strings.TrimSpace(strings.ReplaceAll(text[start+1:i], `""`, `"`)))
			if i++; sep != ' ' {
				i = sep.skipPadding(text, i)
			}
			if !isRecordEnd(text, i) && text[i] != byte(sep) && text[i] != alternate {
				_, rest = cutLine(text[i:])
				return fields, rest, errTextAfterQuote
			}
		} else {
			for ; i < len(text); i++ {
				if c := text[i]; c == byte(sep) || c <= '\r' && (c == '\n' || c == '\r' || c == alternate) {
					break
				}
			}
			end := i
			for end > start && (text[end-1] == ' ' || text[end-1] == '\t') {
				end--
			}
			fields = append(fields, text[start:end])
		}
		if isRecordEnd(text, i) {
			return fields, skipLineEnding(text[i:]), nil
		}
	}
	return fields, "", errTooManyFields
}

func (sep delimiter) skipPadding(text string, i int) int {
	for i < len(text) && (text[i] == ' ' || text[i] == '\t' && sep != '\t') {
		i++
	}
	return i
}

func isRecordEnd(text string, i int) bool {
	return i == len(text) || text[i] == '\n' || text[i] == '\r'
}

// findClosingQuote returns the index of the quote that closes text[i], or -1.
func findClosingQuote(text string, i int) int {
	for i++; i < len(text); i++ {
		if text[i] == '"' {
			if i+1 == len(text) || text[i+1] != '"' {
				return i
			}
			i++
		}
	}
	return -1
}

// findLastRecordEnd returns the offset after the last complete record of text.
// Unlike findLastLineEnd, it skips line endings inside quotes.
func (sep delimiter) findLastRecordEnd(text string) int {
	text = text[:findLastLineEnd(text)]
	if !strings.Contains(text, `"`) {
		return len(text)
	}
	var fields []string
	for rest := text; rest != ""; {
		recordStart := len(text) - len(rest)
		var err error
		if fields, rest, err = sep.splitRecord(fields[:0], rest); err == errUnclosedQuote {
			return recordStart
		}
	}
	return len(text)
}

// forEachRecord calls visit with each non-blank record of c and its parse error,
// if any, until visit returns false. The Fields slice is reused between calls.
// It returns the number of records that are separators alone.
func (sep delimiter) forEachRecord(c chunk, visit func(Record, error) bool) (emptyRowCount int) {
	hasQuotes := strings.Contains(c.text, `"`)
	var fields []string
	for text, line := c.text, c.firstLine; text != ""; {
		var rest string
		var err error
		if fields, rest, err = sep.splitRecord(fields[:0], text); err != nil {
			err = &ParseError{Line: line, Err: err}
		}
		if err == nil && (countUsedFields(fields) == 0 || isRule(fields)) {
			emptyRowCount += min(max(len(fields)-1, 0), 1)
		} else if !visit(Record{line, fields}, err) {
			break
		}
		if hasQuotes {
			line += countLines(text[:len(text)-len(rest)])
		} else {
			line++
		}
		text = rest
	}
	return emptyRowCount
}

// isRule reports whether fields are a line of dashes, as Markdown and database clients put under a header.
func isRule(fields []string) bool {
	first := fields[findFirstNonEmpty(fields)]
	return len(first) > 2 && first[1] == '-' && !slices.ContainsFunc(fields, func(field string) bool { return strings.Trim(field, "-:+") != "" })
}

// countUsedFields returns the length of fields without its trailing empty fields.
func countUsedFields(fields []string) int {
	n := len(fields)
	for n > 0 && fields[n-1] == "" {
		n--
	}
	return n
}
