package tabular

import (
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/qnnlab/qnnlab/qnn/internal/names"
)

var (
	libsvmRowPattern    = regexp.MustCompile(`^\s*([^\s:]*[^\s:,;]\s+)?(qid:\S+\s+)?\d+:[^\s:,;]+(\s+\d+:|\s*$)`)
	timeOfDayRowPattern = regexp.MustCompile(`^\s*(\pL\S*\s+)?\d\d?:[0-5]\d\s*$`)
)

// isLIBSVM reports whether most of the first 20 rows with features have the form
// "label index:value ...".
func isLIBSVM(head string) bool {
	var matchCount, mismatchCount int
	for _, line := range (chunk{text: head}).iterateLines() {
		line, _, _ = strings.Cut(line, "#")
		if libsvmRowPattern.MatchString(line) && !timeOfDayRowPattern.MatchString(line) {
			matchCount++
		} else if len(strings.Fields(line)) > 1 || strings.ContainsAny(line, ",;") {
			mismatchCount++
		}
		if matchCount+mismatchCount == 20 {
			break
		}
	}
	return matchCount > mismatchCount
}

// A sparseBlock holds the parsed rows of one chunk.
type sparseBlock struct {
	rows               []sparseRow
	entries            []sparseEntry
	minIndex, maxIndex int // range of the feature indexes
}

type sparseRow struct {
	line       int
	label      string
	entriesEnd int // end offset in sparseBlock.entries
}

type sparseEntry struct {
	index int
	value float64
}

// readLIBSVM parses rows of the form "label index:value ...", in which omitted
// features are 0. Index i becomes the feature "xi".
func readLIBSVM(ctx context.Context, s *lineStream, _ string, o Options) (*rawTable, error) {
	var blocks []*sparseBlock
	rowCount, minIndex, maxIndex := 0, 1, 0
	err := parseChunks(ctx, s, findLastLineEnd, parseSparseBlock, func(sparse *sparseBlock) error {
		blocks, rowCount = append(blocks, sparse), rowCount+len(sparse.rows)
		minIndex, maxIndex = min(minIndex, sparse.minIndex), max(maxIndex, sparse.maxIndex)
		return CheckSize(rowCount, maxIndex)
	})
	if err != nil {
		return nil, err
	}
	columnNames := []string{"label"}
	for index := minIndex; index <= maxIndex; index++ {
		columnNames = append(columnNames, names.FormatFeature(index))
	}
	if o.NoLabel {
		o.DropColumns = slices.Concat(o.DropColumns, []int{1})
	} else if o.Label == "" && o.LabelColumn == 0 {
		o.LabelColumn = 1
	}
	t, err := newRawTable(columnNames, len(columnNames), 0, o)
	if err != nil {
		return nil, err
	}
	t.hasHeader, t.isSparse = false, true
	t.notes = slices.Insert(t.notes, 0, "Read as LIBSVM. Features that a row leaves out are 0.")
	if err := t.prepareStream(); err != nil {
		return nil, err
	}
	for _, sparse := range blocks {
		if err := errors.Join(ctx.Err(), sparse.appendDenseRows(t, minIndex, len(columnNames))); err != nil {
			return nil, err
		}
	}
	return t, nil
}

func parseSparseBlock(c chunk) (*sparseBlock, error) {
	sparse := &sparseBlock{minIndex: 1}
	for lineNumber, line := range c.iterateLines() {
		line, _, _ = strings.Cut(line, "#")
		tokens := strings.Fields(line)
		if len(tokens) == 0 {
			continue
		}
		label, start := "", len(sparse.entries)
		for j, token := range tokens {
			key, _, isPair := strings.Cut(token, ":")
			if j == 0 && !isPair {
				if strings.Contains(token, ",") {
					return nil, newLineError(lineNumber, "%w: multi-label LIBSVM, with the labels %.40q; keep one label in each row", ErrUnsupportedFormat, token)
				}
				label = strings.Clone(token)
				continue
			} else if key == "qid" {
				continue
			}
			e, err := parseEntry(token)
			if err != nil {
				return nil, &ParseError{Line: lineNumber, Column: j + 1, Err: err}
			}
			sparse.entries = append(sparse.entries, e)
			sparse.minIndex, sparse.maxIndex = min(sparse.minIndex, e.index), max(sparse.maxIndex, e.index)
		}
		row := sparse.entries[start:]
		slices.SortFunc(row, func(a, b sparseEntry) int { return a.index - b.index })
		for i := 1; i < len(row); i++ {
			if row[i].index == row[i-1].index {
				return nil, newLineError(lineNumber, "%w: duplicate feature index %d", ErrMalformed, row[i].index)
			}
		}
		sparse.rows = append(sparse.rows, sparseRow{lineNumber, label, len(sparse.entries)})
	}
	return sparse, nil
}

// parseEntry parses a token of the form "index:value".
func parseEntry(token string) (sparseEntry, error) {
	indexText, valueText, _ := strings.Cut(token, ":")
	index, err := strconv.Atoi(indexText)
	value, ok := plainFormat.parseNumber(valueText)
	if valueText != "" && names.IsMissingMarker(valueText) {
		value, ok = math.NaN(), true
	}
	switch {
	case errors.Is(err, strconv.ErrRange) || index > MaxColumns:
		return sparseEntry{}, fmt.Errorf("%w: the index of %.40q is outside [0, %d]", ErrLimitExceeded, token, MaxColumns)
	case err != nil || index < 0 || !ok:
		return sparseEntry{}, fmt.Errorf("%w: found %.40q, expected index:value with an index >= 0 and a finite value", ErrMalformed, token)
	}
	return sparseEntry{index, value}, nil
}

// appendDenseRows expands the rows to columnCount columns, and appends them to t
// as one block.
func (sparse *sparseBlock) appendDenseRows(t *rawTable, minIndex, columnCount int) error {
	b := t.newBlock(len(sparse.rows))
	denseRow, start := make([]float64, columnCount), 0
	for _, r := range sparse.rows {
		clear(denseRow)
		for _, e := range sparse.entries[start:r.entriesEnd] {
			denseRow[1+e.index-minIndex] = e.value
		}
		start = r.entriesEnd
		for j := range t.columns {
			c := &t.columns[j]
			cell := denseRow[c.fileIndex]
			if c.fileIndex == 0 || c.keepsSpelling {
				text := r.label
				if c.fileIndex > 0 {
					text = b.formatCell(cell)
				}
				var err error
				if cell, err = b.encodeField(c, text); err != nil {
					return c.newParseError(r.line, err)
				}
			}
			b.appendCell(cell)
		}
		b.lineNumbers = append(b.lineNumbers, int32(r.line))
	}
	return t.appendBlock(b)
}
