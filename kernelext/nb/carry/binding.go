package carry

import (
	"errors"
	"reflect"
	"sync/atomic"
	"unsafe"
)

// A Binding is the current variable of a name that a cell declares again and that
// funcs refer to. Each declaration makes a new variable, so pointers to the
// previous one keep their target.
type Binding[T any] struct {
	current atomic.Pointer[T]
	cell    *Cell
	name    string
	failure atomic.Pointer[string]
}

// Bind returns the Binding of name. Until its first Set it refers to the saved
// variable, which is loaded on first use. If failure is not empty there is no such
// variable, and Get panics with that message.
func (c *Cell) Bind[T any](name, failure string) *Binding[T] {
	b := &Binding[T]{cell: c, name: name}
	b.Unset(failure)
	return b
}

// Set makes the variable at pointer the current one, and returns b.
func (b *Binding[T]) Set(pointer *T) *Binding[T] {
	b.current.Store(pointer)
	return b
}

// Get returns the address of the current variable.
func (b *Binding[T]) Get() *T {
	if pointer := b.current.Load(); pointer != nil {
		return pointer
	}
	return b.loadSaved()
}

// Unset makes Get panic with the message failure, until the next Set.
func (b *Binding[T]) Unset(failure string) {
	b.failure.Store(&failure)
	b.current.Store(nil)
}

func (b *Binding[T]) loadSaved() *T {
	if failure := *b.failure.Load(); failure != "" {
		panic(errors.New(failure))
	}
	b.current.CompareAndSwap(nil, (*T)(b.cell.loadVariable(b.name, (*T)(nil))))
	return b.current.Load()
}

// loadVariable returns the address of the saved variable name, whose type is given by
// a nil pointer to it.
func (c *Cell) loadVariable(name string, pointer any) unsafe.Pointer {
	s := getSession(c)
	s.mu.Lock()
	defer s.mu.Unlock()
	root, d := s.getRoot(name, reflect.TypeOf(pointer).Elem()), decoder{session: s}
	checkLoad(name, d.loadReachable(root))
	return root.memory
}
