package tabular

import (
	"errors"
	"fmt"

	"github.com/qnnlab/qnnlab/qnn/internal/errs"
)

// Sentinel errors, which package table exports and documents.
var (
	ErrInvalidOption     = errors.New("invalid option")
	ErrUnsupportedFormat = errs.ErrUnsupportedFormat
	ErrNotUTF8           = errors.New("invalid UTF-8")
	ErrMalformed         = errors.New("malformed file")
	ErrQuote             = errors.New("invalid quoting")
	ErrFieldCount        = errors.New("wrong field count")
	ErrInvalidValue      = errors.New("invalid value")
	ErrMissingLabel      = errors.New("missing label")
	ErrAmbiguous         = errors.New("ambiguous input")
	ErrNoRows            = errors.New("no data rows")
	ErrNoFeatures        = errors.New("no feature columns")
	ErrLimitExceeded     = errs.ErrLimitExceeded
)

// encodingRemedy ends each message that wraps ErrNotUTF8.
const encodingRemedy = `set Options.Encoding, such as to "windows-1252" or "shift_jis", or save the file as UTF-8 (in Excel, "CSV UTF-8")`

// A ParseError is an error at a specific line of a table.
type ParseError struct {
	Line   int    // 1-based line number; in a format without lines, the row number
	Column int    // 1-based column number, or 0 if the error applies to the whole line
	Name   string // column name, or "" if it is unknown
	Err    error  // cause, which wraps one of the sentinel errors
}

func (e *ParseError) Error() string {
	location := fmt.Sprintf("line %d", e.Line)
	if e.Column > 0 {
		location += fmt.Sprintf(", column %d", e.Column)
	}
	if e.Name != "" {
		location += fmt.Sprintf(" (%.60s)", e.Name)
	}
	return location + ": " + e.Err.Error()
}

// Unwrap returns e.Err.
func (e *ParseError) Unwrap() error { return e.Err }

// newLineError returns a ParseError for a whole line, with the cause
// fmt.Errorf(format, args...).
func newLineError(line int, format string, args ...any) error {
	return &ParseError{Line: line, Err: fmt.Errorf(format, args...)}
}
