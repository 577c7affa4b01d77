// Package fields reads the fields of a struct as the cells of a row. The documentation
// of table.ReadStructs gives the rules. Its errors have no package prefix.
package fields

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/qnnlab/qnnlab/qnn/internal/errs"
)

// A Field is a column of a struct type.
type Field struct {
	Name       string
	JSONName   string // Name with the key of the json tag as its last part
	IsExported bool
	Err        error // set if the field's type is not that of a cell

	path []int // the field index in each nested struct
	read reader
}

// ReadValue returns the field's value in an addressable struct, or in a pointer to one.
func (f *Field) ReadValue(v reflect.Value) (Value, error) {
	for depth := 0; f.Err == nil; depth++ {
		for v.Kind() == reflect.Pointer {
			v = v.Elem()
		}
		if !v.IsValid() { // a nil pointer
			break
		} else if depth == len(f.path) {
			return f.read(v)
		}
		v = v.Field(f.path[depth])
	}
	return Value{}, f.Err
}

// ListFields returns the columns of the struct type t.
func ListFields(t reflect.Type) ([]Field, error) { return appendFields(nil, t, "", nil) }

func appendFields(fields []Field, t reflect.Type, prefix string, path []int) (_ []Field, err error) {
	const maxDepth, remedy = 16, "omit it with the tag `qnn:\"-\"`"
	if len(path) > maxDepth {
		return nil, fmt.Errorf("%w: field %.60s is nested more than %d deep, as in a recursive type; %s", errs.ErrLimitExceeded, prefix, maxDepth, remedy)
	}
	for field := range t.Fields() {
		tag := field.Tag.Get("qnn")
		if tag == "-" || field.Name == "_" {
			continue
		}
		target := field.Type
		for range maxDepth {
			if target.Kind() == reflect.Pointer {
				target = target.Elem()
			}
		}
		f := Field{Name: prefix + cmp.Or(tag, field.Name), path: slices.Concat(path, field.Index), read: findReader(target)}
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		f.JSONName, f.IsExported = prefix+key, field.IsExported()
		switch {
		case f.read != nil:
			fields = append(fields, f)
		case target.Kind() != reflect.Struct:
			f.Err = fmt.Errorf("%w: field %.60s has type %s, %s; %s", errs.ErrUnsupportedFormat, f.Name, target, expectedTypes, remedy)
			fields = append(fields, f)
		case field.Anonymous && tag == "":
			fields, err = appendFields(fields, target, prefix, f.path)
		default:
			fields, err = appendFields(fields, target, f.Name+".", f.path)
		}
		if err != nil {
			return nil, err
		}
	}
	return fields, nil
}
