package lab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/qnnlab/qnnlab/qnn/table"
	"github.com/spf13/pflag"
)

// defineTableFlags adds the flags that say how to read a table, and returns the options that they set.
func defineTableFlags(flags *pflag.FlagSet) *table.Options {
	o := new(table.Options)
	defineCharacter := func(dst *rune, name, usage string) {
		flags.Func(name, usage, func(value string) error {
			characters := []rune(strings.Replace(value, `\t`, "\t", 1))
			if len(characters) != 1 {
				return errors.New("expected one character")
			}
			*dst = characters[0]
			return nil
		})
	}
	flags.StringSliceVar(&o.Drop, "drop", nil, "omit the `COLUMNS`, separated by commas")
	flags.IntSliceVar(&o.DropColumns, "drop-columns", nil, "omit the columns with these `NUMBERS`, from 1")
	flags.StringSliceVar(&o.Missing, "missing", nil, "further `MARKERS` of a missing cell, such as -999")
	flags.BoolVar(&o.Header, "header", false, "the first row has the column names (default: detected)")
	flags.BoolVar(&o.NoHeader, "no-header", false, "the first row is data")
	flags.IntVar(&o.SkipLines, "skip-lines", 0, "skip the first `N` lines")
	defineCharacter(&o.Separator, "separator", "the field `DELIMITER` (default: detected)")
	defineCharacter(&o.Decimal, "decimal", "the decimal `SEPARATOR`, . or , (default: detected)")
	flags.StringVar(&o.Encoding, "encoding", "", "the `NAME` of the text encoding (default: UTF-8)")
	flags.StringVar(&o.Sheet, "sheet", "", "the `NAME` of the worksheet (default: the first with a table)")
	return o
}

var (
	optionPattern    = regexp.MustCompile(`\b(Stream)?Options\.\w+((, | or | and )(LabelColumn|NoLabel|NoHeader|DropColumns|Drop|Numeric|Text)\b)*`)
	fieldPattern     = regexp.MustCompile(`(\w*Options\.)?[A-Z]\w*`)
	wordBreakPattern = regexp.MustCompile(`([a-z])([A-Z])`)
)

// translateOptions returns text with each field of table.Options replaced by its flag.
func translateOptions(text string) string {
	text = strings.NewReplacer(" or NoLabel", "", "set Options.NoLabel, or ", "").Replace(text) // fit needs a label
	return optionPattern.ReplaceAllStringFunc(text, func(list string) string {
		return fieldPattern.ReplaceAllStringFunc(list, func(field string) string {
			return "--" + strings.ToLower(wordBreakPattern.ReplaceAllString(field[strings.Index(field, ".")+1:], "$1-$2"))
		})
	})
}

// convertTableError returns the error of reading the named input in the terms of the command line.
func convertTableError(inputName string, err error) error {
	converted := fmt.Errorf("%s: %s", inputName, translateOptions(strings.TrimPrefix(err.Error(), "table: ")))
	if errors.Is(err, table.ErrInvalidOption) {
		return usageError{converted}
	}
	return converted
}

// openInput opens the file at path or, for "-", standard input, and returns its name for messages. A read that
// blocks, as on a pipe, fails once ctx is done.
func openInput(ctx context.Context, path string) (input io.ReadCloser, name string, err error) {
	file, name := os.Stdin, "standard input"
	if path != "-" {
		if file, err = os.Open(path); err != nil {
			return nil, "", err
		}
		name = path
	}
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		return file, name, nil
	}
	reader, writer := io.Pipe()
	context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })
	go func() {
		_, err := io.Copy(writer, file)
		writer.CloseWithError(err)
	}()
	return reader, name, nil
}
