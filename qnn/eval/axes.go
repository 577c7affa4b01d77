package eval

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/qnnlab/qnnlab/qnn"
)

// Axes maps the name of a Config field to its candidate values.
type Axes map[string][]any

// maxCandidates limits the size of the Cartesian product of a grid.
const maxCandidates = 1_000_000

// expandAxes returns the Cartesian product of g.Learners and g.Axes. The axis whose
// name sorts last varies fastest.
func (g Grid) expandAxes() ([]qnn.Learner, error) {
	learners := g.Learners
	if len(learners) == 0 {
		return nil, errors.New("eval: Grid.Learners is empty")
	}
	for _, field := range slices.Sorted(maps.Keys(g.Axes)) {
		values := g.Axes[field]
		if len(values) == 0 {
			return nil, fmt.Errorf("eval: Grid.Axes[%q] has no values", field)
		}
		if len(learners)*len(values) > maxCandidates {
			return nil, fmt.Errorf("eval: Grid.Axes[%q] expands the grid to %d candidates, more than %d", field, len(learners)*len(values), maxCandidates)
		}
		var expanded []qnn.Learner
		for _, l := range learners {
			for _, value := range values {
				modified, err := copyWithField(l, field, value)
				if err != nil {
					return nil, err
				}
				expanded = append(expanded, modified)
			}
		}
		learners = expanded
	}
	return learners, nil
}

// copyWithField returns a copy of the struct l with the field name set to value.
func copyWithField(l qnn.Learner, name string, value any) (qnn.Learner, error) {
	if m, ok := l.(Method); ok {
		modified, err := copyWithField(m.Learner, name, value)
		return Method{m.Name, modified}, err
	}
	fieldNames := listExportedFields(l)
	if !slices.Contains(fieldNames, name) {
		return nil, fmt.Errorf("eval: invalid Grid.Axes key: %T has no field %q; its fields are [%s]", l, name, strings.Join(fieldNames, ", "))
	}
	config := reflect.New(reflect.TypeOf(l)).Elem()
	config.Set(reflect.ValueOf(l))
	field, v := config.FieldByName(name), reflect.ValueOf(value)
	switch {
	case value == nil:
		field.SetZero()
	case v.Type().AssignableTo(field.Type()) || isExactlyConvertible(v, field.Type()):
		field.Set(v.Convert(field.Type()))
	default:
		return nil, fmt.Errorf("eval: invalid Grid.Axes value: cannot assign %#v to %T.%s of type %v", value, l, name, field.Type())
	}
	return config.Interface().(qnn.Learner), nil
}

// isExactlyConvertible reports whether v is a number that is representable in type
// t, as Go requires of an untyped constant.
func isExactlyConvertible(v reflect.Value, t reflect.Type) bool {
	toFloat := func(v reflect.Value) float64 {
		if !v.CanConvert(reflect.TypeFor[float64]()) {
			return math.NaN()
		}
		return v.Convert(reflect.TypeFor[float64]()).Float()
	}
	return v.CanConvert(t) && toFloat(v) == toFloat(v.Convert(t))
}

// listExportedFields returns the names of the exported fields of l, or nil if l is
// not a struct.
func listExportedFields(l qnn.Learner) (fieldNames []string) {
	if t := reflect.TypeOf(l); t != nil && t.Kind() == reflect.Struct {
		for f := range t.Fields() {
			if f.IsExported() {
				fieldNames = append(fieldNames, f.Name)
			}
		}
	}
	return fieldNames
}
