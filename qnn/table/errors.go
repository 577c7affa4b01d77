package table

import (
	"fmt"

	"github.com/qnnlab/qnnlab/qnn/internal/tabular"
)

// Errors that [Read], [ReadContext] and [ReadFrom] wrap. Test for them with
// errors.Is. A column name in [Options] that the file lacks wraps
// qnn.ErrUnknownColumn. I/O errors and context errors are wrapped as they are.
var (
	// ErrInvalidOption marks a field of Options that is out of range, conflicts
	// with another field, names a sheet that the workbook lacks, or makes a
	// column of measurements the label.
	ErrInvalidOption = tabular.ErrInvalidOption

	// ErrUnsupportedFormat marks a file in a format such as XML or xls.
	ErrUnsupportedFormat = tabular.ErrUnsupportedFormat

	// ErrNotUTF8 marks binary data, or text in an encoding that Options.Encoding does not name.
	ErrNotUTF8 = tabular.ErrNotUTF8

	// ErrMalformed marks a truncated or corrupt gzip, xlsx or Parquet file, or a
	// syntax error in ARFF, LIBSVM or JSON.
	ErrMalformed = tabular.ErrMalformed

	// ErrQuote marks an unclosed quote, or text after a closing quote.
	ErrQuote = tabular.ErrQuote

	// ErrFieldCount marks a row with too few or too many fields.
	ErrFieldCount = tabular.ErrFieldCount

	// ErrInvalidValue marks a cell that is invalid for its column, such as text
	// in a numeric column or a formula without a cached value.
	ErrInvalidValue = tabular.ErrInvalidValue

	// ErrMissingLabel marks a row without a label, in a table that has labels.
	ErrMissingLabel = tabular.ErrMissingLabel

	// ErrAmbiguous marks input with two interpretations, such as the number
	// 1,500. The message names the option that selects one.
	ErrAmbiguous = tabular.ErrAmbiguous

	// ErrNoRows marks a table without data rows.
	ErrNoRows = tabular.ErrNoRows

	// ErrNoFeatures marks a table in which no column becomes a feature.
	ErrNoFeatures = tabular.ErrNoFeatures

	// ErrLimitExceeded marks a table with too many bytes, columns, cells,
	// categories or classes.
	ErrLimitExceeded = tabular.ErrLimitExceeded
)

// A ParseError is an error at a specific line of a table. Extract it with
// errors.AsType[*table.ParseError]. Its fields are:
//
//   - Line, the 1-based line number, or in a format without lines the row number
//   - Column, the 1-based column number, or 0 for the whole line
//   - Name, the column name, or "" if it is unknown
//   - Err, the cause, which wraps a sentinel error such as [ErrInvalidValue]
type ParseError = tabular.ParseError

// addPrefix returns err with the package prefix, or nil if err is nil.
func addPrefix(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("table: %w", err)
}
