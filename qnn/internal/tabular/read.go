// Package tabular parses tables of UTF-8 text into datasets. Package table adds
// file access, decompression and xlsx workbooks. Package datasets uses tabular
// directly, so that it does not link those.
//
// The parser of each format appends blocks of rows to a rawTable. Column types
// are inferred after the last row is parsed.
package tabular

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/qnnlab/qnnlab/qnn"
)

var unsupportedTextPattern = regexp.MustCompile(`^\s*(\[\s*\[|(?i:<(\?xml|!doctype|html|table)))`)

// Read parses delimited text, ARFF or LIBSVM from r. It detects the format from
// the content.
func Read(ctx context.Context, r io.Reader, o Options) (*qnn.Dataset, error) {
	if err := o.validateFields(); err != nil {
		return nil, err
	}
	s := &lineStream{reader: r, line: 1, isStreaming: IsStreaming(o)}
	if err := s.skipLines(o.SkipLines); err != nil {
		return nil, err
	}
	head, err := s.peekHead()
	if err != nil {
		return nil, err
	}
	readFormat := readDelimited
	switch {
	case strings.Count(head, "\x00") > len(head)/8:
		return nil, fmt.Errorf("%w: the file is binary, or in another encoding; %s", ErrNotUTF8, encodingRemedy)
	case unsupportedTextPattern.MatchString(head):
		return nil, fmt.Errorf("%w: XML, HTML or JSON arrays; save the table as CSV", ErrUnsupportedFormat)
	case isARFF(head):
		readFormat = readARFF
	case o.Separator == 0 && isLIBSVM(head):
		readFormat = readLIBSVM
	}
	t, err := readFormat(ctx, s, head, o)
	if err != nil {
		return nil, err
	}
	return t.buildDataset(ctx)
}

// A Record is one row of fields, with the 1-based number of its first line.
type Record struct {
	Line   int
	Fields []string
}

// ReadRecords builds a dataset from rows that are already split into fields, such
// as those of a worksheet. A record may omit its trailing empty fields.
func ReadRecords(ctx context.Context, records []Record, o Options) (*qnn.Dataset, error) {
	if err := o.validateFields(); err != nil {
		return nil, err
	}
	var rows []Record
	columnCount := 0
	for _, r := range records {
		if n := countUsedFields(r.Fields); n > 0 && r.Line > o.SkipLines {
			rows, columnCount = append(rows, r), max(columnCount, n)
		}
	}
	var footer Record
	if i := findFooter(rows, rowShape{filledCount: measureRows(rows[:min(len(rows), maxSampleRows)]).filledCount}); i < len(rows) {
		rows, footer, columnCount = rows[:i], rows[i], 0
		for _, r := range rows {
			columnCount = max(columnCount, countUsedFields(r.Fields))
		}
	}
	if err := CheckSize(len(rows), columnCount); err != nil {
		return nil, err
	}
	padRecord := func(r Record) Record {
		fields := make([]string, columnCount)
		copy(fields, r.Fields)
		return Record{r.Line, fields}
	}
	var sample []Record
	for _, r := range rows[:min(len(rows), maxSampleRows)] {
		sample = append(sample, padRecord(r))
	}
	l, err := detectLayout(sample, nil, o)
	if err != nil {
		return nil, err
	}
	t, err := l.createRawTable(o)
	if err != nil {
		return nil, err
	}
	t.addFooterNote(footer)
	if t.inspectSample(sample[l.dataStart:]); o.Decimal != 0 {
		t.numberFormat = numberFormat{byte(o.Decimal), true}
	}
	b := t.newBlock(len(rows))
	for _, r := range rows[l.dataStart:] {
		if err := l.appendDataRecord(b, padRecord(r)); err != nil {
			return nil, err
		}
	}
	if err := t.appendBlock(b); err != nil {
		return nil, err
	}
	return t.buildDataset(ctx)
}
