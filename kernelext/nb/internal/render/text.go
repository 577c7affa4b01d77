package render

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

const (
	maxElements = 200 // per slice or map
	maxDepth    = 10  // nesting limit, which also terminates cycles
)

// formatText formats v as the verb %+v does, but follows pointers, truncates
// long slices and maps, and stops once the text exceeds maxTextBytes.
func formatText(v reflect.Value) string {
	var p printer
	p.printValue(v, 0)
	return truncateText(p.String())
}

type printer struct{ strings.Builder }

func (p *printer) printf(format string, args ...any) { fmt.Fprintf(&p.Builder, format, args...) }

func (p *printer) printValue(v reflect.Value, depth int) {
	switch kind := v.Kind(); {
	case p.Len() > maxTextBytes:
	case depth > maxDepth:
		p.printf("…")
	case (kind == reflect.Interface || kind == reflect.Pointer) && v.IsNil():
		p.printf("<nil>")
	case kind == reflect.Interface:
		p.printValue(v.Elem(), depth)
	case p.printByMethod(v):
	case kind == reflect.Pointer:
		p.printf("&")
		p.printValue(v.Elem(), depth+1)
	case kind == reflect.Struct:
		p.printf("{")
		for i := range v.NumField() {
			p.printf("%s%s:", getSeparator(i), v.Type().Field(i).Name)
			p.printValue(v.Field(i), depth+1)
		}
		p.printf("}")
	case kind == reflect.Slice || kind == reflect.Array || kind == reflect.Map:
		p.printElements(v, depth)
	default:
		p.printf("%v", v)
	}
}

// printByMethod prints v if it is a fmt.Stringer, an error or a matrix, and
// reports whether it did.
func (p *printer) printByMethod(v reflect.Value) bool {
	if !v.CanInterface() {
		return false
	}
	switch value := getWithFullMethodSet(v).(type) {
	case fmt.Stringer, error:
		p.printf("%v", value)
	case matrix:
		p.printf("(%s)", formatMatrixTitle(value))
	default:
		return false
	}
	return true
}

func (p *printer) printElements(v reflect.Value, depth int) {
	keys, values := getElements(v, maxElements)
	if v.Kind() == reflect.Map {
		p.printf("map")
	}
	p.printf("[")
	for i, value := range values {
		p.printf("%s", getSeparator(i))
		if keys != nil {
			p.printValue(keys[i], depth+1)
			p.printf(":")
		}
		p.printValue(value, depth+1)
	}
	if omittedCount := v.Len() - len(values); omittedCount > 0 {
		p.printf(" … and %d more", omittedCount)
	}
	p.printf("]")
}

func getSeparator(i int) string {
	if i == 0 {
		return ""
	}
	return " "
}

// getElements returns the first n elements of a slice or array, or of a map with
// their keys, in order. Other values have none.
func getElements(v reflect.Value, n int) (keys, values []reflect.Value) {
	switch v.Kind() {
	case reflect.Slice, reflect.Array:
		for i := range min(n, v.Len()) {
			values = append(values, v.Index(i))
		}
	case reflect.Map:
		// Keep the n smallest keys so far: a huge map is then neither copied nor sorted.
		for entry := v.MapRange(); entry.Next(); {
			key := entry.Key()
			if len(keys) == n && compareKeys(key, keys[n-1]) >= 0 {
				continue
			}
			i, _ := slices.BinarySearchFunc(keys, key, compareKeys)
			keys, values = slices.Insert(keys, i, key), slices.Insert(values, i, entry.Value())
			keys, values = keys[:min(n, len(keys))], values[:min(n, len(values))]
		}
	}
	return keys, values
}

func compareKeys(a, b reflect.Value) int {
	switch {
	case a.CanInt():
		return cmp.Compare(a.Int(), b.Int())
	case a.CanUint():
		return cmp.Compare(a.Uint(), b.Uint())
	case a.CanFloat():
		return cmp.Compare(a.Float(), b.Float())
	case a.Kind() == reflect.String:
		return cmp.Compare(a.String(), b.String())
	}
	return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b))
}
