package carry

import (
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"unsafe"
)

// A closure describes a func value by the constructor that makes it again in
// another program, and the addresses of the variables that it captures. A declared
// func is described by its name alone, such as "math.Sqrt".
type closure struct {
	name     string
	captured []reflect.Value
}

// IsConstructor reports whether an element of HeldFuncs names a closure's
// constructor, rather than a declared func.
func IsConstructor(name string) bool { return !strings.Contains(name, ".") }

// RegisterFunc registers an element of the HeldFuncs of a variable to be loaded.
// A constructor takes the addresses that were passed to Capture.
func (c *Cell) RegisterFunc(name string, f any) *Cell {
	t := reflect.TypeOf(f)
	if IsConstructor(name) {
		for parameter := range t.Ins() {
			getSession(c).registerLayout(getLayout(parameter))
		}
		t = t.Out(0)
	}
	getSession(c).registerLayout(getLayout(t))
	getSession(c).funcs[name] = reflect.ValueOf(f)
	return c
}

// Capture makes the func literal f savable, and returns it. The captured pointers
// are the addresses of its free variables.
func (c *Cell) Capture[F any](constructor string, f F, captured ...any) F {
	c.registerClosure(*(*unsafe.Pointer)(unsafe.Pointer(&f)), constructor, captured)
	return f
}

func (c *Cell) registerClosure(f unsafe.Pointer, constructor string, captured []any) {
	description := closure{name: constructor}
	for _, pointer := range captured {
		description.captured = append(description.captured, reflect.ValueOf(pointer))
	}
	s := getSession(c)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closures[f] = description
}

// getDeclaredName returns the import path and name of a func value, or "" if it is
// a closure, a method value, generic, or private to another package.
func getDeclaredName(f reflect.Value) string {
	symbol := runtime.FuncForPC(f.Pointer()).Name()
	dot := strings.LastIndexByte(symbol, '.')
	path, name := symbol[:max(dot, 0)], symbol[dot+1:]
	if dot < 0 || strings.ContainsAny(symbol, "[%") || strings.Contains(path[strings.LastIndexByte(path, '/')+1:], ".") ||
		isPrivateName(path, name) {
		return ""
	}
	return symbol
}

func (e *encoder) encodeFunc(p unsafe.Pointer, s *layout) {
	description, ok := e.closures[*(*unsafe.Pointer)(p)]
	if f := reflect.NewAt(s.Type, p).Elem(); !ok && !f.IsNil() {
		if description.name = getDeclaredName(f); description.name == "" {
			e.setSaveError("it holds a %v that is a method, generic, or a closure made inside a loop or func", s.Type)
		}
	}
	if b := e.current; b != nil && description.name != "" && !slices.Contains(b.Funcs, description.name) {
		b.Funcs = append(b.Funcs, description.name)
	}
	e.writeString(description.name)
	for _, pointer := range description.captured {
		variable := getLayout(pointer.Type().Elem())
		e.writeString(variable.getID())
		e.encodePointer(span{pointer.UnsafePointer(), variable, 1})
	}
}

// decodeFunc is the inverse of encoder.encodeFunc.
func (d *decoder) decodeFunc(p unsafe.Pointer, s *layout) {
	name := d.readString()
	if name == "" {
		return
	}
	f, description := d.funcs[name], closure{name: name}
	if IsConstructor(name) {
		for parameter := range f.Type().Ins() {
			variable := getLayout(parameter.Elem())
			if d.readString() != variable.getID() {
				d.setError(newRedefinedError(variable.key))
			}
			description.captured = append(description.captured, reflect.NewAt(variable.Type, d.decodePointer()))
		}
		f = f.Call(description.captured)[0]
	}
	if !f.Type().ConvertibleTo(s.Type) {
		d.setError(fmt.Errorf("it holds the func %s, whose signature has changed", strings.TrimPrefix(name, "main.")))
		return
	}
	reflect.NewAt(s.Type, p).Elem().Set(f.Convert(s.Type))
	d.closures[*(*unsafe.Pointer)(p)] = description
}
