package carry

import (
	"context"
	"encoding"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"io/fs"
	"reflect"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
	"unicode"
	"unicode/utf8"
)

// A layout is a type and the method by which its values are saved.
type layout struct {
	reflect.Type
	key    string // the type as Go text, with whole import paths
	method method
	fields []field // of a struct
	elem   *layout // of an array, slice, pointer or map
	index  *layout // a map's key
	hash   string
}

type method int

const (
	byKind    method = iota // field by field or element by element
	byBytes                 // as raw memory, since it holds no pointers
	byMarshal               // by MarshalBinary
	byTime                  // a time.Time, whose own encoding omits its location
)

type field struct {
	*layout
	name      string
	offset    uintptr
	isPrivate bool // to another package, so it can be saved only while it is zero
}

type marshaler interface {
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

var layouts = map[reflect.Type]*layout{}

func getLayout(t reflect.Type) *layout {
	if s := layouts[t]; s != nil {
		return s
	}
	s := &layout{Type: t, key: getTypeKey(t)}
	layouts[t] = s
	switch t.Kind() {
	case reflect.Struct:
		s.analyzeStruct()
	case reflect.Map:
		s.index, s.elem = getLayout(t.Key()), getLayout(t.Elem())
	case reflect.Array, reflect.Slice, reflect.Pointer:
		s.elem = getLayout(t.Elem())
	}
	if s.method == byKind && isPlain(t) {
		s.method = byBytes
	}
	return s
}

func (s *layout) analyzeStruct() {
	if s.Type == reflect.TypeFor[time.Time]() {
		s.method = byTime
		return
	}
	isMarshaler := func(t reflect.Type) bool {
		marshalerType := reflect.TypeFor[marshaler]()
		return t.Implements(marshalerType) || reflect.PointerTo(t).Implements(marshalerType)
	}
	promoted := false
	for f := range s.Fields() {
		// Methods that come from an embedded field would save that field alone.
		promoted = promoted || f.Anonymous && isMarshaler(f.Type)
	}
	if isOpaque(s.Type) && !promoted && isMarshaler(s.Type) {
		s.method = byMarshal
		return
	}
	for f := range s.Fields() {
		s.fields = append(s.fields, field{getLayout(f.Type), f.Name, f.Offset, isForeignPrivate(f)})
	}
}

// isOpaque reports whether a struct has fields for which its MarshalBinary, if it
// has one, is preferred.
func isOpaque(t reflect.Type) bool {
	for f := range t.Fields() {
		kind := f.Type.Kind()
		if isForeignPrivate(f) || isMainPath(f.PkgPath) && !isPlain(t) || kind == reflect.Func || kind == reflect.Chan || f.Anonymous && kind == reflect.Struct && isOpaque(f.Type) {
			return true
		}
	}
	return false
}

// plainDataPackages lists the packages, besides main and gonum's, whose unexported
// fields are data that has the same meaning in another process.
var plainDataPackages = []string{
	"bytes", "container/list", "container/ring", "errors", "fmt", "internal/chacha8rand", "math/big", "math/rand",
	"math/rand/v2", "regexp", "regexp/syntax", "strings", "sync/atomic",
}

// mainPath is the import path of the cells' package.
var mainPath = "main"

// SetMainPackage names the cells' package by the type of a value. Its import path is
// "main", except in a test binary.
//
//go:noinline
func (c *Cell) SetMainPackage(value any) *Cell {
	mainPath = reflect.TypeOf(value).PkgPath()
	return c
}

func isMainPath(path string) bool { return path == mainPath }

// isForeignPrivate reports whether f is an unexported field that may hold state of
// the process, such as a file descriptor.
func isForeignPrivate(f reflect.StructField) bool {
	return !f.IsExported() && !isMainPath(f.PkgPath) && (!f.Anonymous || f.Type.Kind() != reflect.Struct) &&
		!slices.Contains(plainDataPackages, f.PkgPath) && !strings.HasPrefix(f.PkgPath, "gonum.org/v1/gonum/")
}

// isPlain reports whether a value of type t can be saved as raw memory.
func isPlain(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return isPlain(t.Elem())
	case reflect.Struct:
		for f := range t.Fields() {
			if isForeignPrivate(f) || !isPlain(f.Type) {
				return false
			}
		}
		return true
	}
	return t.Kind() <= reflect.Complex128
}

// UsePublicNames rewrites a type that has whole import paths, so that an internal
// type of the library goes by its public alias.
func UsePublicNames(typ string) string {
	return strings.ReplaceAll(typ, "qnnlab/qnn/internal/tabular.ParseError", "qnnlab/qnn/table.ParseError")
}

func getTypeKey(t reflect.Type) string {
	switch {
	case t.PkgPath() != "":
		return UsePublicNames(strings.ReplaceAll(t.PkgPath()+"."+t.Name(), mainPath+".", "main."))
	case t.Name() != "":
		return t.Name()
	}
	switch t.Kind() {
	case reflect.Pointer:
		return "*" + getTypeKey(t.Elem())
	case reflect.Slice:
		return "[]" + getTypeKey(t.Elem())
	case reflect.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), getTypeKey(t.Elem()))
	case reflect.Map:
		return "map[" + getTypeKey(t.Key()) + "]" + getTypeKey(t.Elem())
	case reflect.Struct:
		var fields []string
		for f := range t.Fields() {
			if f.Anonymous {
				f.Name = ""
			}
			fields = append(fields, fmt.Sprintf("%s %s %q", f.Name, getTypeKey(f.Type), f.Tag))
		}
		return "struct{" + strings.Join(fields, "; ") + "}"
	}
	return t.String()
}

// getID identifies the type by its key and a hash of its definition, recursively.
func (s *layout) getID() string {
	if s.hash == "" {
		h := fnv.New64a()
		s.visitParts(map[*layout]bool{}, func(part *layout) {
			text := fmt.Appendln(nil, part.key, part.Kind(), part.method)
			for _, f := range part.fields {
				text = fmt.Appendln(text, f.name, f.key)
			}
			if part.method == byMarshal && isMainPath(part.PkgPath()) {
				for f := range part.Fields() {
					text = fmt.Appendln(text, f.Name, f.Type)
				}
			}
			if part.elem != nil {
				text = fmt.Appendln(text, part.Size(), part.elem.key)
			}
			h.Write(text)
		})
		s.hash = fmt.Sprintf("%016x %s", h.Sum64(), s.key)
	}
	return s.hash
}

func getKey(id string) string {
	_, key, _ := strings.Cut(id, " ")
	return key
}

// visitParts calls f on s and on each layout that is part of it.
func (s *layout) visitParts(seen map[*layout]bool, f func(*layout)) {
	if s == nil || seen[s] {
		return
	}
	seen[s] = true
	f(s)
	s.index.visitParts(seen, f)
	s.elem.visitParts(seen, f)
	for _, field := range s.fields {
		field.visitParts(seen, f)
	}
}

func (c *session) registerLayout(s *layout) {
	s.visitParts(map[*layout]bool{}, func(part *layout) {
		if !slices.Contains(c.types[part.key], part) {
			c.types[part.key] = append(c.types[part.key], part)
		}
	})
}

// findLayout returns the layout with the given id.
func (c *session) findLayout(id string) (*layout, error) {
	known := c.types[getKey(id)]
	for _, s := range known {
		if s.getID() == id {
			return s, nil
		}
	}
	if known != nil {
		return nil, newRedefinedError(getKey(id))
	}
	return nil, fmt.Errorf("it holds a %s, a type that this cell cannot name", getKey(id))
}

func newRedefinedError(key string) error {
	return fmt.Errorf("the type %s, or a part of it, has been redefined since it was saved", strings.ReplaceAll(key, "main.", ""))
}

// isPrivate reports whether t is, or points to, a type that no cell can name.
func isPrivate(t reflect.Type) bool {
	if t.Kind() == reflect.Pointer && t.Name() == "" {
		return isPrivate(t.Elem())
	}
	key := t.PkgPath() + "." + t.Name()
	return isPrivateName(t.PkgPath(), t.Name()) && UsePublicNames(key) == key
}

// isPrivateName reports whether cells cannot refer to name in the package at path.
func isPrivateName(path, name string) bool {
	first, _ := utf8.DecodeRuneInString(name)
	return path != "" && !isMainPath(path) && (!unicode.IsUpper(first) || strings.Contains("/"+path+"/", "/internal/"))
}

// getKnownPrivateTypes returns the private types that an interface may nonetheless hold:
// those of the standard library's errors, and context.Background.
var getKnownPrivateTypes = sync.OnceValue(func() map[reflect.Type]bool {
	types := map[reflect.Type]bool{reflect.TypeOf(context.Background()): true}
	for _, err := range []error{
		io.EOF, errors.Join(io.EOF, io.EOF), context.DeadlineExceeded, syscall.ENOENT,
		fmt.Errorf("%w", io.EOF), fmt.Errorf("%w%w", io.EOF, io.EOF),
	} {
		types[reflect.TypeOf(err)] = true
	}
	return types
})

// RandSourceType is the private type of a math/rand.Source. A program that loads one
// registers it with RegisterValue, so that others need not link that package.
const RandSourceType = "*math/rand.rngSource"

// errorStringType is the type that errors.New allocates.
var errorStringType = reflect.TypeOf(io.EOF).Elem()

// commonSentinels are errors that library code tests for, whether or not the cell names them.
var commonSentinels = []error{
	io.EOF, io.ErrUnexpectedEOF, context.Canceled, errors.ErrUnsupported,
	fs.ErrExist, fs.ErrNotExist, fs.ErrPermission, fs.ErrClosed, fs.ErrInvalid,
}
