// Package render converts values to notebook outputs. It detects figures, tables
// and matrices by their method sets, without importing their packages.
package render

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/qnnlab/qnnlab/kernelext/nb/display"
)

// Output limits for one value.
const (
	maxTextBytes = 20_000    // longer text is truncated
	maxHTMLBytes = 300 << 10 // longer HTML is replaced by the value's text
	maxOutputs   = 30        // per slice or map
)

type (
	figure interface {
		PNG() ([]byte, error)
		DisplayWidth() int
	}
	htmlRenderer interface{ HTML() string }
	matrix       interface {
		Dims() (rows, columns int)
		At(i, j int) float64
	}
)

// Outputs returns the outputs that show value.
func Outputs(value any) ([]display.Output, error) {
	if IsNil(value) {
		return []display.Output{{Text: strings.TrimPrefix(fmt.Sprintf("%T nil", value), "<nil> ")}}, nil
	}
	v := reflect.ValueOf(value)
	var o display.Output
	var err error
	switch rich := getWithFullMethodSet(v).(type) {
	case figure:
		o.Text, o.Width = textFallback(rich), rich.DisplayWidth()
		o.PNG, err = rich.PNG()
	case htmlRenderer:
		o.Text, o.HTML = textFallback(rich), rich.HTML()
		if _, hasText := rich.(fmt.Stringer); hasText && len(o.HTML) > maxHTMLBytes {
			o.HTML = ""
		}
	case matrix:
		o.Text, o.HTML = formatMatrixText(rich), formatMatrixHTML(rich)
	case fmt.Stringer, error:
		o.Text = formatText(v)
	default:
		if containsRichValue(v) {
			return renderCollection(v)
		}
		o.Text = formatText(v)
	}
	return []display.Output{o}, err
}

// IsNil reports whether value is nil or a nil pointer.
func IsNil(value any) bool {
	v := reflect.ValueOf(value)
	return !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil()
}

// getWithFullMethodSet returns v, or a pointer to a copy of it if that has more
// methods: the m of "var m mat.Dense" implements matrix only through its pointer.
func getWithFullMethodSet(v reflect.Value) any {
	if reflect.PointerTo(v.Type()).NumMethod() <= v.Type().NumMethod() {
		return v.Interface()
	}
	pointer := reflect.New(v.Type())
	pointer.Elem().Set(v)
	return pointer.Interface()
}

// textFallback returns the plain-text alternative to an image or HTML.
func textFallback(value any) string {
	if _, ok := value.(fmt.Stringer); ok {
		return truncateText(fmt.Sprint(value))
	}
	return fmt.Sprintf("%T", value)
}

// containsRichValue reports whether v is a slice, array or map with a figure,
// htmlRenderer or matrix among the elements that would be shown.
func containsRichValue(v reflect.Value) bool {
	_, values := getElements(v, maxOutputs)
	for _, element := range values {
		if value := element.Interface(); !IsNil(value) {
			switch getWithFullMethodSet(reflect.ValueOf(value)).(type) {
			case figure, htmlRenderer, matrix:
				return true
			}
		}
	}
	return false
}

// renderCollection renders the elements of v in order, each map value after its key.
func renderCollection(v reflect.Value) ([]display.Output, error) {
	var outputs []display.Output
	keys, values := getElements(v, maxOutputs)
	for i, element := range values {
		if keys != nil {
			outputs = append(outputs, display.Output{Text: formatText(keys[i]) + ":"})
		}
		if containsRichValue(reflect.ValueOf(element.Interface())) { // one level only, since v may contain itself
			outputs = append(outputs, display.Output{Text: formatText(element)})
			continue
		}
		rendered, err := Outputs(element.Interface())
		if err != nil {
			return nil, err
		}
		outputs = append(outputs, rendered...)
	}
	if omittedCount := v.Len() - len(values); omittedCount > 0 {
		outputs = append(outputs, display.Output{Text: fmt.Sprintf("… and %d more", omittedCount)})
	}
	return outputs, nil
}

// truncateText truncates s to maxTextBytes and appends a notice, if s is longer.
func truncateText(s string) string {
	if len(s) <= maxTextBytes {
		return s
	}
	return strings.ToValidUTF8(s[:maxTextBytes], "") + "\n… truncated; fmt.Println prints the full value"
}
