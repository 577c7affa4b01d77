package tabular

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/qnnlab/qnnlab/qnn/internal/names"
)

// isARFF reports whether the first non-comment line of head is an ARFF
// declaration.
func isARFF(head string) bool {
	for _, line := range (chunk{text: head}).iterateLines() {
		if tokens := strings.Fields(line); len(tokens) > 0 && tokens[0][0] != '%' {
			return strings.EqualFold(tokens[0], "@relation") || strings.EqualFold(tokens[0], "@attribute")
		}
	}
	return false
}

// An attribute is the ARFF declaration of a column.
type attribute struct {
	name          string
	declaredType  ColumnType
	dateLayout    string
	nominalValues []string // nil unless the attribute is nominal
}

// readARFF parses Weka's Attribute-Relation File Format, with dense or sparse
// rows.
func readARFF(ctx context.Context, s *lineStream, _ string, o Options) (*rawTable, error) {
	attributes, err := readAttributes(s)
	if err != nil {
		return nil, err
	}
	columnNames, sparseDefaults := make([]string, len(attributes)), make([]string, len(attributes))
	for j, a := range attributes {
		if columnNames[j] = a.name; a.declaredType == numberType {
			sparseDefaults[j] = "0"
		} else if a.nominalValues != nil {
			sparseDefaults[j] = a.nominalValues[0]
		}
	}
	t, err := newRawTable(columnNames, len(columnNames), 0, o)
	if err != nil {
		return nil, err
	}
	t.notes = slices.Insert(t.notes, 0, "Read as ARFF.")
	for j := range t.columns {
		c := &t.columns[j]
		a := attributes[c.fileIndex]
		c.declareType(a.declaredType)
		if c.dateLayout = a.dateLayout; a.nominalValues != nil {
			c.nominalValues = map[string]bool{}
			for _, value := range a.nominalValues {
				c.nominalValues[names.NormalizeText(value)] = true
			}
		}
	}
	if err := t.prepareStream(); err != nil {
		return nil, err
	}
	var totalSparseRows atomic.Int64 // checked against the size limit before the rows are expanded
	return t, parseChunks(ctx, s, findLastLineEnd, func(c chunk) (*rowBlock, error) {
		lineCount := countLines(c.text) + 1
		sparseRowCount := min(lineCount, strings.Count(c.text, "{"))
		if err := CheckSize(int(totalSparseRows.Add(int64(sparseRowCount))), len(columnNames)); err != nil {
			return nil, err
		}
		b := t.newBlock(min(lineCount, sparseRowCount+len(c.text)/len(columnNames)))
		var tokens []string
		for lineNumber, line := range c.iterateLines() {
			var err error
			if tokens, err = tokenizeLine(tokens[:0], line); err != nil {
				return nil, &ParseError{Line: lineNumber, Err: err}
			} else if len(tokens) == 0 {
				continue
			}
			r := Record{lineNumber, tokens}
			if strings.HasPrefix(strings.TrimSpace(line), "{") {
				if r.Fields, err = expandSparseRow(tokens, sparseDefaults); err != nil {
					return nil, &ParseError{Line: lineNumber, Err: err}
				}
			} else if len(tokens) != len(columnNames) {
				return nil, newFieldCountError(r, len(columnNames))
			}
			if err := b.appendRecord(r); err != nil {
				return nil, err
			}
		}
		return b, nil
	}, t.appendBlock)
}

// readAttributes consumes the lines of s up to and including @data, and returns
// the declared attributes.
func readAttributes(s *lineStream) (attributes []attribute, err error) {
	foundDataLine := false
	err = s.scanLines(func(lineNumber int, line string) (bool, error) {
		tokens, err := tokenizeLine(nil, strings.Clone(line))
		if err != nil {
			return false, &ParseError{Line: lineNumber, Err: err}
		} else if len(tokens) == 0 {
			return true, nil
		}
		switch strings.ToLower(tokens[0]) {
		case "@relation":
		case "@data":
			foundDataLine = true
		case "@attribute":
			a, ok := parseAttribute(tokens[1:])
			if !ok {
				return false, newLineError(lineNumber, "%w: invalid declaration %.60q, expected a name followed by numeric, real, integer, string, date or {values}",
					ErrMalformed, line)
			}
			attributes = append(attributes, a)
		default:
			return false, newLineError(lineNumber, "%w: found %.40q, expected @attribute or @data", ErrMalformed, tokens[0])
		}
		return !foundDataLine, CheckSize(0, len(attributes))
	})
	if err == nil && (!foundDataLine || attributes == nil) {
		err = fmt.Errorf("%w: ARFF requires @attribute lines followed by a @data line", ErrMalformed)
	}
	return attributes, err
}

// javaLayoutReplacer converts a pattern of Java's SimpleDateFormat to a layout of package time.
var javaLayoutReplacer = strings.NewReplacer("yyyy", "2006", "yy", "06", "MMMM", "January", "MMM", "Jan", "MM", "01", "M", "1",
	"dd", "02", "d", "2", "HH", "15", "hh", "03", "mm", "04", "ss", "05", "SSS", "000", "XXX", "Z07:00", "Z", "-0700", "a", "PM", "'", "")

func parseAttribute(tokens []string) (a attribute, ok bool) {
	if len(tokens) < 2 {
		return a, false
	}
	switch a.name = tokens[0]; strings.ToLower(tokens[1]) {
	case "numeric", "real", "integer":
		a.declaredType = numberType
	case "string":
		a.declaredType = TextType
	case "date":
		if a.declaredType = DateType; len(tokens) > 2 {
			a.dateLayout = javaLayoutReplacer.Replace(tokens[2])
		}
	case "{":
		if len(tokens) < 4 || tokens[len(tokens)-1] != "}" {
			return a, false
		}
		a.declaredType, a.nominalValues = categoryType, tokens[2:len(tokens)-1]
	default:
		return a, false
	}
	return a, true
}

// expandSparseRow returns the fields of the sparse row {index value, ...}. Omitted
// fields come from sparseDefaults.
func expandSparseRow(tokens, sparseDefaults []string) ([]string, error) {
	if len(tokens)%2 != 0 || tokens[len(tokens)-1] != "}" {
		return nil, fmt.Errorf("%w: expected a sparse row of the form {index value, index value}", ErrMalformed)
	}
	fields := slices.Clone(sparseDefaults)
	for pair := range slices.Chunk(tokens[1:len(tokens)-1], 2) {
		j, err := strconv.Atoi(pair[0])
		if err != nil || j < 0 || j >= len(fields) {
			return nil, fmt.Errorf("%w: sparse index %.40q is not an integer in [0, %d)", ErrMalformed, pair[0], len(fields))
		}
		fields[j] = pair[1]
	}
	return fields, nil
}

// tokenizeLine appends the values and braces of line to tokens. As in Weka, commas
// and spaces both separate values, and % starts a comment. An unquoted ? becomes
// "".
func tokenizeLine(tokens []string, line string) ([]string, error) {
	for {
		line = strings.TrimLeft(line, " \t,")
		if line == "" || line[0] == '%' {
			return tokens, nil
		}
		switch line[0] {
		case '{', '}':
			tokens, line = append(tokens, line[:1]), line[1:]
		case '\'', '"':
			var value []byte
			i := 1
			for ; i < len(line) && line[i] != line[0]; i++ {
				c := line[i]
				if c == '\\' && i+1 < len(line) {
					if i++; strings.IndexByte("nrt", line[i]) >= 0 {
						c = ' '
					} else {
						c = line[i]
					}
				}
				value = append(value, c)
			}
			if i == len(line) {
				return nil, errUnclosedQuote
			}
			tokens, line = append(tokens, string(value)), line[i+1:]
		default:
			end := strings.IndexAny(line, " \t,%{}")
			if end < 0 {
				end = len(line)
			}
			token := line[:end]
			if token == "?" {
				token = ""
			}
			tokens, line = append(tokens, token), line[end:]
		}
	}
}
