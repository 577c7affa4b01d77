package tabular

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Limits on the sample from which the layout and the number format are detected.
const (
	maxSampleRows   = 1000
	maxSampleFields = 100_000 // applies once the sample has 20 rows
)

var (
	errTooManyFields = fmt.Errorf("%w: the row has more than %d fields", ErrLimitExceeded, MaxColumns)

	// separatorLinePattern matches Excel's delimiter declaration, such as "sep=;".
	separatorLinePattern = regexp.MustCompile(`^(?i:"?sep=)([\t -!#-~])"?$`)

	candidateDelimiters = []struct {
		delimiter
		name string
	}{{'\t', "tabs"}, {';', "semicolons"}, {'|', "bars"}, {',', "commas"}, {' ', "spaces"}}
)

// readDelimited parses delimited text, such as CSV or TSV. head is a prefix of s.
func readDelimited(ctx context.Context, s *lineStream, head string, o Options) (*rawTable, error) {
	sep, body, comment := delimiter(o.Separator), chunk{head, s.line}, Record{}
	for body.text != "" {
		line, rest := cutLine(body.text)
		if match := separatorLinePattern.FindStringSubmatch(line); match != nil {
			if sep == 0 {
				sep = delimiter(match[1][0])
			}
		} else if isComment(line) {
			comment = Record{body.firstLine, []string{strings.TrimLeft(line, "# ")}}
		} else if strings.TrimSpace(line) != "" {
			break
		}
		body = chunk{rest, body.firstLine + 1}
	}
	if sep == 0 {
		sep = detectDelimiter(body)
	}
	if end := sep.findLastRecordEnd(body.text); end > 0 && !s.atEOF {
		body.text = body.text[:end]
	}
	sample, parseErr := sep.sampleRecords(body, maxSampleRows)
	isTabAligned := sep == '\t' && areAlignedByTabs(sample)
	for i := 0; isTabAligned && i < len(sample); i++ {
		sample[i].Fields = removeEmptyFields(sample[i].Fields)
	}
	var footer Record
	shape := measureRows(sample)
	s.setTailFilter(func(tail chunk) int {
		var length int
		footer, length = sep.findFooter(tail, shape)
		return length
	})
	sample = slices.DeleteFunc(sample, func(r Record) bool { return footer.Line > 0 && r.Line >= footer.Line })
	var commentFields []string // NumPy and gnuplot put the header in a comment
	if comment.Fields != nil {
		commentFields, _, _ = sep.splitRecord(nil, comment.Fields[0])
	}
	l, err := detectLayout(sample, commentFields, o)
	if parseErr != nil && (err != nil || parseErr.Line < sample[l.dataStart].Line) {
		return nil, parseErr
	} else if err != nil {
		return nil, err
	}
	if first := sample[max(l.dataStart-1, 0)]; l.columnCount == 1 && strings.Count(first.Fields[0], ",")+strings.Count(first.Fields[0], ";") > 1 && o.Separator == 0 {
		return nil, newLineError(first.Line, "%w: the row %.40q is a single field; remove the quotes around each row, or set Options.Separator to read one column",
			ErrAmbiguous, first.Fields[0])
	}
	named := l
	named.header = slices.Clone(l.header)
	for j, name := range l.header {
		named.header[j] = unescapeFormula(name)
	}
	t, err := named.createRawTable(o)
	if err != nil {
		return nil, err
	}
	t.head, t.escapesFormulas = head, true
	if t.inspectSample(sample[l.dataStart:]); o.Decimal != 0 {
		t.numberFormat = numberFormat{byte(o.Decimal), true}
	} else if t.numberFormat, err = detectNumberFormat(sample[l.dataStart:], t.columns, byte(sep)); err != nil {
		return nil, err
	}
	t.notes = slices.Insert(t.notes, 0, describeDialect(sep, t.numberFormat))
	if isTabAligned {
		t.addNote("Repeated tabs count as one, as only then do the rows agree.")
	}
	if err := s.skipLines(sample[l.dataStart].Line - s.line); err != nil {
		return nil, err
	}
	err = parseChunks(ctx, s, sep.findLastRecordEnd, func(c chunk) (b *rowBlock, err error) {
		b = t.newBlock(min(countLines(c.text), len(c.text)/l.columnCount) + 1)
		b.emptyRowCount = sep.forEachRecord(c, func(r Record, parseErr error) bool {
			if isTabAligned {
				r.Fields = removeEmptyFields(r.Fields)
			}
			if err = parseErr; err == nil {
				err = l.appendDataRecord(b, r)
			}
			return err == nil
		})
		return b, err
	}, t.appendBlock)
	t.addFooterNote(footer)
	return t, err
}

// areAlignedByTabs reports whether rows, below any titles, differ in their number of fields but not of filled ones.
func areAlignedByTabs(rows []Record) bool {
	if len(rows) == 0 {
		return false
	}
	filledCount := countFilledFields(rows[len(rows)/2].Fields)
	isRegular := func(r Record) bool { return countFilledFields(r.Fields) == filledCount }
	rows = rows[slices.IndexFunc(rows, isRegular):]
	return !slices.ContainsFunc(rows, func(r Record) bool { return !isRegular(r) }) &&
		slices.ContainsFunc(rows, func(r Record) bool { return countUsedFields(r.Fields) != countUsedFields(rows[0].Fields) })
}

func removeEmptyFields(fields []string) []string {
	return slices.DeleteFunc(fields, func(field string) bool { return field == "" })
}

// isComment is false for a header that starts with a name such as "# of visits".
func isComment(line string) bool {
	return line == "#" || strings.HasPrefix(line, "# ") && !strings.EqualFold(line[:min(len(line), 5)], "# of ") || strings.HasPrefix(line, "##")
}

func describeDialect(sep delimiter, format numberFormat) string {
	name := fmt.Sprintf("%q", rune(sep))
	for _, candidate := range candidateDelimiters {
		if candidate.delimiter == sep {
			name = candidate.name
		}
	}
	if format.decimalSeparator == ',' {
		name += ", with decimal commas"
	}
	return "Read as text separated by " + name + "."
}

// sampleRecords returns the valid records among the first maxRows of c, and the
// first parse error.
func (sep delimiter) sampleRecords(c chunk, maxRows int) (rows []Record, parseErr *ParseError) {
	fieldCount := 0
	sep.forEachRecord(c, func(r Record, err error) bool {
		if err == nil {
			rows = append(rows, Record{r.Line, slices.Clone(r.Fields)})
		} else if parseErr == nil {
			parseErr = err.(*ParseError)
		}
		fieldCount += len(r.Fields)
		maxRows--
		return maxRows > 0 && (fieldCount < maxSampleFields || len(rows) < 20)
	})
	return rows, parseErr
}

// detectDelimiter returns the candidate delimiter with the highest score. The
// score is the fraction of sampled rows that have the modal field count, with each
// row weighted by 1 + scoreFields/2.
func detectDelimiter(c chunk) delimiter {
	best, bestScore, bestMatchesFirstRow := delimiter(','), 0.0, false
	for _, candidate := range candidateDelimiters {
		if !strings.ContainsRune(c.text, rune(candidate.delimiter)) {
			continue
		}
		rows, parseErr := candidate.sampleRecords(c, 100)
		if len(rows) == 0 && parseErr != nil && parseErr.Err == errTooManyFields {
			return candidate.delimiter
		}
		fieldCount, score := findModalFieldCount(rows), 0.0
		for _, r := range rows {
			if len(r.Fields) == fieldCount {
				score += (1 + candidate.scoreFields(r.Fields)/2) / float64(len(rows))
			}
		}
		if parseErr != nil {
			score /= 2
		}
		matchesFirstRow := fieldCount > 1 && len(rows[0].Fields) == fieldCount
		if candidate.delimiter == ' ' && (best == '\t' || bestMatchesFirstRow && !matchesFirstRow) {
			score *= 0.66 // the spaces are probably part of the fields
		}
		if fieldCount > 1 && score > bestScore {
			best, bestScore, bestMatchesFirstRow = candidate.delimiter, score, matchesFirstRow
		}
	}
	return best
}

// scoreFields returns a score in [-1, 1] for a row split at sep: 1 if all fields
// are numbers, and -1 if they average one or more other delimiters each.
func (sep delimiter) scoreFields(fields []string) float64 {
	sum := 0
	for j, field := range fields {
		if sep == ',' && j > 0 && maySplitNumber(fields[j-1], field) {
			sum--
		}
		if isNumber(field) && !strings.HasSuffix(field, ",") {
			sum++
			continue
		}
		for _, other := range "\t;|," {
			sum -= strings.Count(field, string(other))
		}
	}
	return max(-1, float64(sum)/float64(len(fields)))
}

// maySplitNumber reports whether the comma between the fields left and right may
// be a decimal separator in a space-delimited row.
func maySplitNumber(left, right string) bool {
	return strings.Contains(left+right, " ") && strings.TrimRight(left, decimalDigits) != left && strings.TrimLeft(right, decimalDigits) != right
}

// findModalFieldCount returns the most frequent field count of rows. A row with
// one field may be a title, and has half the weight.
func findModalFieldCount(rows []Record) int {
	weights, mode := map[int]int{}, 0
	for _, r := range rows {
		n := len(r.Fields)
		if weights[n] += min(n, 2); weights[n] >= weights[mode] {
			mode = n
		}
	}
	return mode
}
