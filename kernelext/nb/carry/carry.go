// Package carry transfers variables from the process of one cell to that of the
// next. The kernel's generated code calls it; cells do not.
//
// It saves memory rather than values. Each allocation that a variable reaches
// is a block, and pointers, slices and maps are references to blocks, so
// variables that shared memory in one cell still share it in the next. A cell
// loads only the blocks that its own variables reach, and saves them again
// under the same identity, which is how the other variables see its changes.
package carry

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"
	"unsafe"
)

// A Cell loads and saves the variables of one execution of a cell.
type Cell struct {
	// session is a *session. The interface hides package reflect, whose types would
	// double the time to compile a short cell. The go:noinline directives on its
	// methods hide that package too.
	session any
}

// getSession is not a method, since that too would expose the type.
func getSession(c *Cell) *session { return c.session.(*session) }

type session struct {
	mu           sync.Mutex // a Binding may load from any goroutine
	store        *Store     // as it was when the cell began
	serial       int
	heaps        map[string][]*block // those that were opened, by file name
	loaded       []*block
	declared     map[string]declaration
	fallbacks    map[string]reflect.Value // pointers to save if no variable reaches them
	hasCommitted bool

	// discardable are the loaded variables that may become unsaved without
	// failing the cell, because it does not depend on their saved contents.
	discardable map[string]bool

	types     map[string][]*layout       // the types that this program can load, by key
	sentinels map[string]unsafe.Pointer  // by message
	funcs     map[string]reflect.Value   // the funcs and closure constructors that it can load
	closures  map[unsafe.Pointer]closure // by func value
}

type declaration struct {
	typ     string
	pointer reflect.Value
}

// Begin opens the store in directory for the cell with the given serial number,
// which is greater than that of any earlier cell. It panics on failure.
func Begin(directory string, serial int) *Cell {
	store, err := Open(directory)
	if err != nil {
		panic(err)
	}
	s := &session{
		store: store, serial: serial,
		heaps: map[string][]*block{}, declared: map[string]declaration{}, fallbacks: map[string]reflect.Value{}, discardable: map[string]bool{},
		types: map[string][]*layout{}, sentinels: map[string]unsafe.Pointer{},
		funcs: map[string]reflect.Value{}, closures: map[unsafe.Pointer]closure{},
	}
	for t := range getKnownPrivateTypes() {
		s.registerLayout(getLayout(t))
	}
	return (&Cell{s}).RegisterSentinels(commonSentinels...)
}

// RegisterTypes registers the HeldTypes of the variables to be loaded. Each is
// given as a nil pointer to it.
//
//go:noinline
func (c *Cell) RegisterTypes(pointers ...any) *Cell {
	for _, p := range pointers {
		getSession(c).registerLayout(getLayout(reflect.TypeOf(p).Elem()))
	}
	return c
}

// RegisterValue registers the type of value.
//
//go:noinline
func (c *Cell) RegisterValue(value any) *Cell {
	getSession(c).registerLayout(getLayout(reflect.TypeOf(value)))
	return c
}

// RegisterSentinels registers the package-level errors that the cell may compare
// others with. A carried error that was one of them is loaded as that one.
func (c *Cell) RegisterSentinels(errs ...error) *Cell {
	for _, err := range errs {
		if v := reflect.ValueOf(err); err != nil && v.Type().Kind() == reflect.Pointer && v.Type().Elem() == errorStringType {
			getSession(c).sentinels[err.Error()] = v.UnsafePointer()
		}
	}
	return c
}

// AllowDiscard names variables that the cell overwrites. Commit fails rather than
// lose the contents of any other loaded variable that is not zero.
//
//go:noinline
func (c *Cell) AllowDiscard(names ...string) *Cell {
	for _, name := range names {
		getSession(c).discardable[name] = true
	}
	return c
}

// Load fills the variables that the map points to, which it gives by name. It
// panics with an error that names a variable that it cannot fill.
func (c *Cell) Load(variables map[string]any) *Cell {
	names := slices.Sorted(maps.Keys(variables))
	roots := make([]*block, len(names))
	// Every variable has its address before any pointer to one is decoded.
	for i, name := range names {
		pointer := reflect.ValueOf(variables[name])
		roots[i] = getSession(c).getRoot(name, pointer.Type().Elem())
		roots[i].memory = pointer.UnsafePointer()
	}
	d := decoder{session: getSession(c)}
	for i, name := range names {
		checkLoad(name, d.loadReachable(roots[i]))
	}
	for _, name := range names {
		if reflect.ValueOf(variables[name]).Elem().IsZero() {
			getSession(c).discardable[name] = true
		}
	}
	return c
}

func checkLoad(name string, err error) {
	if err != nil {
		panic(fmt.Errorf("cannot use %s: %w; run the cell that declares %[1]s again", name, err))
	}
}

// getRoot returns the block of the variable name, which must have the type t.
func (c *session) getRoot(name string, t reflect.Type) *block {
	v, ok := c.store.Variables[name]
	if !ok || v.SaveError != "" {
		checkLoad(name, errors.New("it was not saved"))
	}
	s := getLayout(t)
	c.registerLayout(s)
	if s.getID() != v.Layout {
		checkLoad(name, newRedefinedError(s.key))
	}
	if c.heaps[v.Heap] == nil {
		heap, err := c.store.readHeap(v.Heap)
		checkLoad(name, err)
		c.heaps[v.Heap] = heap
	}
	return c.heaps[v.Heap][v.Root]
}

// Declare marks the variable at pointer for saving, replacing any other of that
// name. Its type is written with whole import paths, as in
// "[]*gonum.org/v1/gonum/mat.Dense", or is empty if no other cell can name it.
//
//go:noinline
func (c *Cell) Declare(name, typ string, pointer any) {
	getSession(c).declared[name] = declaration{typ, reflect.ValueOf(pointer)}
}

// DeclareIfUnreachable makes Commit save pointer as the variable name, unless it is nil or
// another saved variable reaches its target.
//
//go:noinline
func (c *Cell) DeclareIfUnreachable(name string, pointer any) {
	if v := reflect.ValueOf(pointer); v.Kind() == reflect.Pointer && !isPrivate(v.Type()) {
		getSession(c).fallbacks[name] = v
	}
}

// Commit saves the loaded and the declared variables atomically, and panics if it
// cannot. It may be called again, until another cell begins.
//
//go:noinline
func (c *Cell) Commit() { getSession(c).commitVariables() }

func (c *session) commitVariables() {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := newEncoder(c)
	next := &Store{Variables: maps.Clone(c.store.Variables), directory: c.store.directory}
	roots := map[string]*block{}
	for name, v := range next.Variables {
		if heap := c.heaps[v.Heap]; heap != nil {
			roots[name] = heap[v.Root]
		}
	}
	spans := map[string]span{}
	for name, d := range c.declared {
		s := getLayout(d.pointer.Type().Elem())
		v := Variable{Type: d.typ, Cell: c.serial, Layout: s.getID()}
		if d.typ == "" {
			v.SaveError = fmt.Sprintf("its type, %v, is private to its package", s.Type)
		} else {
			spans[name] = span{d.pointer.UnsafePointer(), s, 1}
			e.discoverSpan(spans[name])
		}
		next.Variables[name] = v
		delete(roots, name)
	}
	e.discoverPending()
	for name, pointer := range c.fallbacks {
		target := span{pointer.UnsafePointer(), getLayout(pointer.Type().Elem()), 1}
		if _, isReachable := e.scanned[spanKey{target.getEnd(), target.layout}]; !isReachable {
			variable, s := reflect.New(pointer.Type()), getLayout(pointer.Type())
			variable.Elem().Set(pointer)
			next.Variables[name], spans[name] = Variable{Type: s.key, Cell: c.serial, Layout: s.getID()}, span{variable.UnsafePointer(), s, 1}
			e.discoverSpan(spans[name])
		}
	}
	e.encodeAll()
	for name, s := range spans {
		roots[name], _ = e.findBlock(s)
	}
	isRequired := func(name string) bool { _, isDeclared := spans[name]; return !isDeclared && !c.discardable[name] }
	if err := next.saveVariables(c.serial, roots, isRequired); err != nil {
		panic(fmt.Errorf("saving the cell's variables: %w", err))
	}
	c.hasCommitted = true
}

// CommitOnSuccess commits if status is 0, and returns status for os.Exit. After a Commit it
// does nothing, since a panel's process may be exiting when later cells have run.
//
//go:noinline
func (c *Cell) CommitOnSuccess(status int) int {
	if status == 0 && !getSession(c).hasCommitted {
		c.Commit()
	}
	return status
}
