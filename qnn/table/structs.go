package table

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"reflect"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/fields"
	"github.com/qnnlab/qnnlab/qnn/internal/tabular"
)

// ReadStructs returns a dataset with a row for each struct, or pointer to one, and a column for each
// field, exported or not. The options and the default label are those of [Read].
//
// A field may be a number, a bool, a string, a time.Time, a time.Duration (in seconds), an integer type with a String method, which
// gives its text, a type such as uuid.UUID with a MarshalText method, or a driver.Valuer such as sql.NullString. A nil pointer to one is missing. The
// fields of a nested struct are named "outer.inner", and those of an embedded one as if they were the outer one's.
// The tag `qnn:"name"` renames a column, and `qnn:"-"` omits it.
func ReadStructs[T any](rows []T, o Options) (*qnn.Dataset, error) {
	rowType := reflect.TypeFor[T]()
	if rowType.Kind() == reflect.Pointer {
		rowType = rowType.Elem()
	}
	if rowType.Kind() != reflect.Struct {
		return nil, fmt.Errorf("table: %w: the rows are of type %s, expected structs", ErrUnsupportedFormat, rowType)
	}
	list, err := fields.ListFields(rowType)
	columns := make([]*tabular.TypedColumn, len(list))
	for j, f := range list {
		columns[j], err = &tabular.TypedColumn{Name: f.Name}, cmp.Or(err, f.Err)
	}
	if err != nil {
		return nil, addPrefix(err)
	}
	for _, c := range columns {
		c.ReserveRows(len(rows))
	}
	for i := range rows {
		row := reflect.ValueOf(&rows[i]).Elem()
		for j, c := range columns {
			value, err := list[j].ReadValue(row)
			if err != nil {
				return nil, addPrefix(&ParseError{Line: i + 1, Err: err})
			}
			appendField(c, value)
		}
	}
	d, err := tabular.ReadColumns(context.Background(), columns, tabular.Options(o))
	return d, addPrefix(err)
}

func appendField(c *tabular.TypedColumn, v fields.Value) {
	switch v.Kind {
	case fields.Number:
		c.AppendNumber(v.Number)
		return
	case fields.Date:
		c.Type = tabular.DateType
	case fields.Text, fields.Bool:
		c.Type = tabular.TextType
	case fields.Missing:
		c.AppendNumber(math.NaN())
		return
	}
	c.AppendText(v.Text)
}
