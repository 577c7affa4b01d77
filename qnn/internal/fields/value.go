package fields

import (
	"encoding"
	"fmt"
	"math"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/qnnlab/qnnlab/qnn/internal/dates"
	"github.com/qnnlab/qnnlab/qnn/internal/errs"
)

// A Value is the cell that a Go value stands for. The zero Value is missing.
type Value struct {
	Kind   Kind
	Number float64 // of a Number, and 0 or 1 of a Bool
	Text   string  // of the kinds after Number
}

// A Kind is the type of a Value.
type Kind int

// The kinds of value.
const (
	Missing Kind = iota
	Number
	LongInteger // one that a float64 may not hold
	Bool
	Text
	Date
)

// NewInteger returns the value of v.
func NewInteger[T int64 | uint64](v T) Value {
	if math.Abs(float64(v)) < 1<<53 {
		return Value{Kind: Number, Number: float64(v)}
	}
	return Value{Kind: LongInteger, Text: fmt.Sprint(v)}
}

// ConvertValue returns the value of v, which has one of the types that a field may have.
func ConvertValue(v any) (Value, error) {
	switch v := v.(type) { // the usual types need no reflection
	case nil:
		return Value{}, nil
	case float64:
		return Value{Kind: Number, Number: v}, nil
	case int:
		return NewInteger(int64(v)), nil
	case string:
		return Value{Kind: Text, Text: v}, nil
	}
	value := reflect.ValueOf(v)
	if value.Kind() == reflect.Pointer && value.IsNil() {
		return Value{}, nil
	}
	value = reflect.Indirect(value)
	if read := findReader(value.Type()); read != nil {
		return read(CopyAddressable(value))
	}
	return Value{}, fmt.Errorf("%w: the value has type %T, %s", errs.ErrUnsupportedFormat, v, expectedTypes)
}

const expectedTypes = "expected a number, a bool, a string or a time"

// CopyAddressable returns v, or a copy of it if it is not addressable.
func CopyAddressable(v reflect.Value) reflect.Value {
	if v.CanAddr() {
		return v
	}
	addressable := reflect.New(v.Type()).Elem()
	addressable.Set(v)
	return addressable
}

// A reader returns the value of an addressable v.
type reader func(v reflect.Value) (Value, error)

var readers sync.Map // by reflect.Type

// findReader returns the reader of type t, or nil if t is not the type of a cell.
func findReader(t reflect.Type) reader {
	read, ok := readers.Load(t)
	if !ok {
		read = newReader(t)
		readers.Store(t, read)
	}
	return read.(reader)
}

func newReader(t reflect.Type) reader {
	switch kind := t.Kind(); {
	case isTextStruct(t):
		return func(v reflect.Value) (Value, error) {
			text, err := getPointer(v).(encoding.TextMarshaler).MarshalText()
			return Value{Kind: Text, Text: string(text)}, err
		}
	case isValuer(t):
		return readDriverValue
	case t == reflect.TypeFor[time.Time]():
		return func(v reflect.Value) (Value, error) {
			if instant := getPointer(v).(*time.Time); !instant.IsZero() {
				return Value{Kind: Date, Text: dates.FormatTime(*instant)}, nil
			}
			return Value{}, nil
		}
	case t == reflect.TypeFor[time.Duration]():
		return func(v reflect.Value) (Value, error) {
			return Value{Kind: Number, Number: time.Duration(v.Int()).Seconds()}, nil
		}
	case reflect.Int <= kind && kind <= reflect.Uintptr && reflect.PointerTo(t).Implements(reflect.TypeFor[fmt.Stringer]()):
		return func(v reflect.Value) (Value, error) {
			return Value{Kind: Text, Text: getPointer(v).(fmt.Stringer).String()}, nil
		}
	case kind == reflect.String || reflect.Bool <= kind && kind <= reflect.Float64:
		return readBasicValue
	}
	return nil
}

// getPointer returns the address of v, even if it is an unexported field.
func getPointer(v reflect.Value) any {
	return reflect.NewAt(v.Type(), v.Addr().UnsafePointer()).Interface()
}

func readBasicValue(v reflect.Value) (Value, error) {
	switch {
	case v.CanFloat():
		return Value{Kind: Number, Number: v.Float()}, nil
	case v.CanInt():
		return NewInteger(v.Int()), nil
	case v.CanUint():
		return NewInteger(v.Uint()), nil
	case v.Kind() == reflect.String:
		return Value{Kind: Text, Text: v.String()}, nil
	case v.Bool():
		return Value{Bool, 1, "true"}, nil
	}
	return Value{Bool, 0, "false"}, nil
}

func readDriverValue(valuer reflect.Value) (Value, error) {
	results := reflect.ValueOf(getPointer(valuer)).MethodByName("Value").Call(nil)
	if err, _ := results[1].Interface().(error); err != nil {
		return Value{}, err
	} else if text, ok := results[0].Interface().([]byte); ok {
		return Value{Kind: Text, Text: string(text)}, nil
	}
	return ConvertValue(results[0].Interface())
}

// isTextStruct reports whether t is a struct or an array with a text form of its own, such as netip.Addr or uuid.UUID.
func isTextStruct(t reflect.Type) bool {
	return (t.Kind() == reflect.Array || t.Kind() == reflect.Struct && t != reflect.TypeFor[time.Time]() && !hasEmbeddedField(t)) &&
		t.Implements(reflect.TypeFor[encoding.TextMarshaler]())
}

// hasEmbeddedField reports whether the methods of t may be those of one of its fields.
func hasEmbeddedField(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && slices.ContainsFunc(slices.Collect(t.Fields()), func(f reflect.StructField) bool { return f.Anonymous })
}

// isValuer reports whether t implements driver.Valuer. Importing that package would link package crypto into every cell that reads a file.
func isValuer(t reflect.Type) bool {
	method, ok := t.MethodByName("Value")
	return ok && t.Kind() != reflect.Interface && (!hasEmbeddedField(t) || t.NumField() == 1) &&
		method.Type.NumIn() == 1 && method.Type.NumOut() == 2 && method.Type.Out(0).String() == "driver.Value"
}
