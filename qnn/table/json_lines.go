//go:build !qnn_nojson

package table

import (
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
	"github.com/qnnlab/qnnlab/qnn/internal/tabular"
)

const maxJSONDepth = 32

// A jsonColumn collects the values of one key.
type jsonColumn struct {
	tabular.TypedColumn
	hasNumbers bool // it has a number, or a string with a decimal point that is one
	hasValues  bool // it has a value other than null
}

// A jsonTable collects objects as rows, with a column for each key.
type jsonTable struct {
	decoder           *jsontext.Decoder
	columns           []*jsonColumn // each follows the key that preceded its first appearance
	columnOfName      map[string]*jsonColumn
	columnOfLowerCase map[string]*jsonColumn
	previous          *jsonColumn // of the last key of the current object, or nil
	objectNames       map[string]bool
	rowCount          int
	isNested          bool
}

// readJSON reads JSON Lines, or one array of objects. The keys of a nested
// object are joined by points, and an array is read as its text.
func readJSON(ctx context.Context, r io.Reader, o Options) (*qnn.Dataset, error) {
	t := &jsonTable{decoder: jsontext.NewDecoder(r), columnOfName: map[string]*jsonColumn{}, columnOfLowerCase: map[string]*jsonColumn{}, objectNames: map[string]bool{}}
	isArray := t.decoder.PeekKind() == '['
	if isArray {
		_, _ = t.decoder.ReadToken()
	}
	for precedingCount := 0; ; precedingCount += t.rowCount {
		isComplete, err := t.readRows(o)
		if syntaxErr, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			err = fmt.Errorf("%w: invalid JSON at byte %d: %v; a missing value is null, not NaN", ErrMalformed, syntaxErr.ByteOffset, syntaxErr.Err)
		}
		switch {
		case err != nil:
			return nil, &ParseError{Line: precedingCount + t.rowCount + 1, Err: err}
		case precedingCount+t.rowCount == 1 && t.isNested && !isArray:
			return nil, fmt.Errorf(`%w: one nested JSON object; write an object for each row, as pandas does with orient="records"`, ErrUnsupportedFormat)
		}
		if d, err := readColumns(ctx, t.collectColumns(), precedingCount, o, "Read as JSON, with a row for each object."); err != nil || isComplete {
			return d, err
		}
	}
}

func (t *jsonTable) collectColumns() (columns []*tabular.TypedColumn) {
	for _, c := range t.columns {
		if t.objectNames[c.Name] && !c.hasValues { // an object that was null
			continue
		}
		if c.AppendMissing(t.rowCount); c.hasNumbers {
			c.Type = tabular.InferredType
		} else {
			c.Type = tabular.TextType
		}
		columns = append(columns, &c.TypedColumn)
	}
	return columns
}

// readRows replaces the rows of t with the next batch, and reports whether that ends the input.
func (t *jsonTable) readRows(o Options) (isComplete bool, err error) {
	for _, c := range t.columns {
		c.ClearRows()
	}
	path := make([]byte, 0, 64)
	for t.rowCount = 0; t.rowCount < limitBatchRows(o, len(t.columns)) || t.decoder.PeekKind() != '{'; t.rowCount++ {
		t.previous = nil
		token, err := t.decoder.ReadToken()
		switch {
		case err == io.EOF:
			return true, nil
		case err != nil:
			return false, err
		case token.Kind() == ']':
			t.rowCount--
		case token.Kind() != '{':
			return false, fmt.Errorf("%w: found the JSON value %.40s, expected an object", ErrMalformed, token)
		default:
			if err := errors.Join(t.readObject(path), tabular.CheckSize(t.rowCount+1, len(t.columns))); err != nil {
				return false, err
			}
		}
	}
	return false, nil
}

// readObject reads the members and the end of an object, whose columns have the given prefix.
func (t *jsonTable) readObject(prefix []byte) error {
	if t.decoder.StackDepth() > maxJSONDepth {
		return fmt.Errorf("%w: objects are nested more than %d deep", ErrLimitExceeded, maxJSONDepth)
	}
	for t.decoder.PeekKind() != '}' {
		key, err := t.decoder.ReadValue()
		if err != nil {
			return err
		}
		name, _ := jsontext.AppendUnquote(prefix, key) // the decoder has validated it
		if t.decoder.PeekKind() == '{' {
			_, _ = t.decoder.ReadToken()
			t.objectNames[string(name)] = true
			t.isNested, err = true, t.readObject(append(name, '.'))
		} else {
			err = t.readCell(name)
		}
		if err != nil {
			return err
		}
	}
	_, err := t.decoder.ReadToken()
	return err
}

func (t *jsonTable) readCell(name []byte) error {
	value, err := t.decoder.ReadValue()
	if err != nil {
		return err
	}
	c, ok := t.columnOfName[string(name)]
	if !ok { // keys that differ only in case are one column, unless an object has both
		c, ok = t.columnOfLowerCase[strings.ToLower(string(name))]
		ok = ok && c.CountRows() <= t.rowCount
	}
	if !ok {
		if err := tabular.CheckSize(t.rowCount, len(t.columns)+1); err != nil {
			return err
		}
		position := len(t.columns)
		if t.rowCount > 0 {
			position = slices.Index(t.columns, t.previous) + 1
		}
		c = &jsonColumn{Name: string(name)}
		t.columns, t.columnOfName[c.Name] = slices.Insert(t.columns, position, c), c
		t.columnOfLowerCase[strings.ToLower(c.Name)] = c
	}
	t.previous, c.hasValues = c, c.hasValues || value.Kind() != 'n'
	if c.AppendMissing(t.rowCount); c.CountRows() > t.rowCount {
		return fmt.Errorf("%w: %.60q is both a key and the path of a nested key, or a key in another case", ErrAmbiguous, name)
	}
	switch value.Kind() {
	case 'n':
		c.AppendMissing(t.rowCount + 1)
	case '0':
		c.hasNumbers = true
		if v := names.ParseNumeral(string(value)); math.Abs(v) < 1<<53 {
			c.AppendNumber(v)
		} else {
			c.AppendText(string(value))
		}
	case '"':
		unquoted, _ := jsontext.AppendUnquote(nil, value)
		text := string(unquoted)
		c.hasNumbers = c.hasNumbers || strings.Contains(text, ".") && names.IsNumeral(text)
		c.AppendText(text)
	default:
		t.isNested = t.isNested || value.Kind() == '['
		c.AppendText(string(value))
	}
	return nil
}
