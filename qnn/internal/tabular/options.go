package tabular

import (
	"fmt"
	"strings"
)

// Options configures how a table is read. The zero value suits most files.
// Column numbers count the columns of the file from 1.
type Options struct {
	// Label is the name of the label column. The default is the last column (in
	// LIBSVM, the first), unless it is constant or holds measurements, dates or
	// identifiers. Set at most one of Label, LabelColumn and NoLabel.
	Label string

	// LabelColumn is the number of the label column.
	LabelColumn int

	// NoLabel reads the table without a label column.
	NoLabel bool

	// SkipUnlabeled omits the rows whose label is missing. By default they are
	// an error, unless every label is missing.
	SkipUnlabeled bool

	// Drop lists the names of columns to omit.
	Drop []string

	// DropColumns lists the numbers of columns to omit.
	DropColumns []int

	// Text lists the names of columns to read verbatim, as categories or classes,
	// even if they hold numbers, identifiers or NA. Without a header, the columns
	// are named x1, x2, ... and label.
	Text []string

	// Numeric lists the names of columns to read as numeric features, even if they
	// look like identifiers, codes or dates.
	Numeric []string

	// Missing lists additional markers of a missing value, such as "-" or "-999".
	Missing []string

	// Header specifies that the first row holds the column names. By default a
	// header is detected by comparing the first row with the rows below it.
	Header bool

	// NoHeader specifies that the first row is data.
	NoHeader bool

	// SkipLines is the number of lines to skip at the start of the file. Most
	// titles and comments are detected without it.
	SkipLines int

	// Separator is the field delimiter; ' ' denotes any run of spaces and tabs.
	// By default it is detected from the first rows.
	Separator rune

	// Decimal is the decimal separator, '.' or ','. The other of the two is then
	// the thousands separator. By default it is detected from the first rows.
	Decimal rune

	// Encoding is the WHATWG label of the encoding of a text file, such as "windows-1252"
	// or "shift_jis". The default is UTF-8. A byte-order mark takes precedence.
	Encoding string

	// Sheet is the name of the worksheet to read from an xlsx workbook. The
	// default is the first visible sheet that contains a table.
	Sheet string

	consumer Consumer // see AttachConsumer
}

// validateFields checks the constraints that do not depend on the file.
func (o Options) validateFields() error {
	switch {
	case o.Label != "" && o.LabelColumn != 0, o.NoLabel && (o.Label != "" || o.LabelColumn != 0):
		return fmt.Errorf("%w: Options.Label is %.60q, LabelColumn is %d and NoLabel is %t; set only one of them",
			ErrInvalidOption, o.Label, o.LabelColumn, o.NoLabel)
	case o.Header && o.NoHeader:
		return fmt.Errorf("%w: Options.Header and NoHeader are both true; set only one of them", ErrInvalidOption)
	case o.SkipLines < 0:
		return fmt.Errorf("%w: Options.SkipLines is %d, expected >= 0", ErrInvalidOption, o.SkipLines)
	case o.Decimal != 0 && o.Decimal != '.' && o.Decimal != ',':
		return fmt.Errorf("%w: Options.Decimal is %q, expected '.' or ','", ErrInvalidOption, o.Decimal)
	case o.Separator < 0 || o.Separator > '~' || strings.ContainsRune("\"\r\n", o.Separator):
		return fmt.Errorf("%w: Options.Separator is %q, expected an ASCII character other than a quote, CR or LF", ErrInvalidOption, o.Separator)
	}
	return nil
}
