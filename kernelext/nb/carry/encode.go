package carry

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/maphash"
	"reflect"
	"slices"
	"strings"
	"time"
	"unsafe"
)

// A span is the memory that one pointer or slice can reach.
type span struct {
	start  unsafe.Pointer
	layout *layout
	n      int
}

func (s span) getEnd() uintptr { return uintptr(s.start) + uintptr(s.n)*s.layout.Size() }

// getSpan returns the memory of an allocated block that is not a map.
func (b *block) getSpan() span {
	if b.layout == nil {
		return span{b.memory, getLayout(reflect.TypeFor[byte]()), b.Len}
	}
	return span{b.memory, b.layout, b.Len}
}

func (b *block) getBytes() []byte { return unsafe.Slice((*byte)(b.memory), b.Len) }

type sliceHeader struct {
	data     unsafe.Pointer
	len, cap int
}

var digestSeed = maphash.MakeSeed()

// An encoder walks memory twice. The first walk discovers the spans, of which
// those that overlap become one block. The second writes each block.
type encoder struct {
	*session
	spans   []span
	scanned map[spanKey]uintptr // the lowest address walked
	pending []func()

	blocks []*block // all except maps, in order of address
	maps   map[unsafe.Pointer]*block

	current *block // being written; nil during the first walk
}

// A spanKey identifies the slices of one array that differ only in their start.
type spanKey struct {
	end    uintptr
	layout *layout
}

func newEncoder(c *session) *encoder {
	e := &encoder{session: c, scanned: map[spanKey]uintptr{}, maps: map[unsafe.Pointer]*block{}}
	// Other variables may reach a loaded block that this cell's no longer do.
	for _, b := range c.loaded {
		if b.IsMap {
			e.discoverMap(b)
		} else {
			e.discoverSpan(b.getSpan())
		}
	}
	return e
}

func (e *encoder) discoverSpan(s span) {
	if s.getEnd() == uintptr(s.start) {
		return
	}
	lowest, seen := e.scanned[spanKey{s.getEnd(), s.layout}]
	if !seen {
		lowest = s.getEnd()
	}
	if uintptr(s.start) >= lowest {
		return
	}
	e.scanned[spanKey{s.getEnd(), s.layout}] = uintptr(s.start)
	e.spans = append(e.spans, s)
	if s.layout.method == byKind {
		e.pending = append(e.pending, func() {
			e.encodeValues(s.start, s.layout, int((lowest-uintptr(s.start))/s.layout.Size()))
		})
	}
}

func (e *encoder) discoverMap(b *block) {
	e.maps[b.memory] = b
	e.pending = append(e.pending, func() { e.encodeEntries(b) })
}

// discoverPending finishes the first walk.
func (e *encoder) discoverPending() {
	for len(e.pending) > 0 {
		walk := e.pending[len(e.pending)-1]
		e.pending = e.pending[:len(e.pending)-1]
		walk()
	}
}

// encodeAll finishes the first walk and makes the second.
func (e *encoder) encodeAll() {
	e.discoverPending()
	e.formBlocks()
	for _, b := range e.blocks {
		e.encodeBlock(b)
	}
	for _, b := range e.maps {
		e.encodeBlock(b)
	}
}

// formBlocks merges the spans that overlap. A loaded block is a whole
// allocation, so no merged span is larger than one.
func (e *encoder) formBlocks() {
	loaded := make(map[unsafe.Pointer]*block, len(e.loaded))
	for _, b := range e.loaded {
		if b.IsMap || b.getSpan().getEnd() > uintptr(b.memory) {
			loaded[b.memory] = b
		}
	}
	slices.SortFunc(e.spans, func(a, b span) int { return cmp.Compare(uintptr(a.start), uintptr(b.start)) })
	for spans := e.spans; len(spans) > 0; {
		start, end := spans[0].start, spans[0].getEnd()
		var outer span // the span with the largest elements that contain pointers
		for ; len(spans) > 0 && uintptr(spans[0].start) < end; spans = spans[1:] {
			s := spans[0]
			end = max(end, s.getEnd())
			if s.layout.method != byBytes && (outer.layout == nil || s.layout.Size() > outer.layout.Size()) {
				outer = s
			}
		}
		b := loaded[start]
		if b == nil {
			b = newBlock(start, end-uintptr(start), outer)
		}
		e.blocks = append(e.blocks, b)
	}
}

func newBlock(start unsafe.Pointer, size uintptr, outer span) *block {
	b := &block{memory: start, Len: int(size)}
	if s := outer.layout; s != nil {
		if size%s.Size() != 0 || (uintptr(outer.start)-uintptr(start))%s.Size() != 0 {
			b.saveError = fmt.Sprintf("it holds a %v that overlaps memory of another type", s.Type)
			return b
		}
		b.layout, b.Type, b.Len = s, s.getID(), int(size/s.Size())
	}
	return b
}

// findBlock returns the block that holds s, and the offset of s in it.
func (e *encoder) findBlock(s span) (*block, int) {
	if s.getEnd() == uintptr(s.start) {
		return &block{}, 0
	}
	i, isStart := slices.BinarySearchFunc(e.blocks, s.start, func(b *block, p unsafe.Pointer) int { return cmp.Compare(uintptr(b.memory), uintptr(p)) })
	if !isStart {
		i--
	}
	if i < 0 || e.blocks[i].getSpan().getEnd() < s.getEnd() {
		return &block{saveError: concurrentWrite}, 0
	}
	return e.blocks[i], int(uintptr(s.start) - uintptr(e.blocks[i].memory))
}

const concurrentWrite = "a goroutine was still concurrentWrite it when its cell ended"

func (e *encoder) encodeBlock(b *block) {
	e.current, b.Data, b.refs, b.Dynamic, b.Funcs = b, nil, nil, nil, nil
	if b.filled {
		b.saveError = "" // of an earlier commit
	}
	switch {
	case b.IsMap:
		e.encodeEntries(b)
	case b.layout != nil:
		e.encodeValues(b.memory, b.layout, b.Len)
	case !b.filled || b.Len < largeBlockSize:
		b.Data = b.getBytes()
	default:
		if digest := maphash.Bytes(digestSeed, b.getBytes()); b.File == "" || digest != b.digest {
			b.File, b.Data, b.digest = "", b.getBytes(), digest
		}
	}
	if b.layout != nil && b.layout.Type == errorStringType {
		message := *(*string)(b.memory)
		if sentinel := e.sentinels[message]; b.filled && b.Sentinel == "" || sentinel != nil && sentinel != b.memory {
			message = "" // another error with a sentinel's message
		}
		b.Sentinel = message
	}
}

func (e *encoder) encodeEntries(b *block) {
	m := reflect.NewAt(b.layout.Type, unsafe.Pointer(&b.memory)).Elem()
	key, value := reflect.New(b.layout.index.Type), reflect.New(b.layout.elem.Type)
	b.Len = 0
	for entry := m.MapRange(); entry.Next(); b.Len++ {
		key.Elem().SetIterKey(entry)
		value.Elem().SetIterValue(entry)
		e.encodeValue(key.UnsafePointer(), b.layout.index)
		e.encodeValue(value.UnsafePointer(), b.layout.elem)
	}
}

func (e *encoder) encodeValues(p unsafe.Pointer, s *layout, n int) {
	for i := range uintptr(n) {
		e.encodeValue(unsafe.Add(p, i*s.Size()), s)
	}
}

// encodeValue walks the value at p, but not the blocks that it refers to.
func (e *encoder) encodeValue(p unsafe.Pointer, s *layout) {
	if s.method != byKind || s.Kind() == reflect.String {
		if e.current != nil {
			e.encodeLeaf(p, s)
		}
		return
	}
	switch s.Kind() {
	case reflect.Array:
		e.encodeValues(p, s.elem, s.Len())
	case reflect.Struct:
		for _, f := range s.fields {
			if p := unsafe.Add(p, f.offset); !f.isPrivate {
				e.encodeValue(p, f.layout)
			} else if !f.isZero(p) {
				e.setSaveError("it holds a %v, whose field %s is unexported", s.Type, f.name)
			}
		}
	case reflect.Pointer:
		e.encodePointer(span{*(*unsafe.Pointer)(p), s.elem, 1})
	case reflect.Slice:
		h := *(*sliceHeader)(p)
		e.encodePointer(span{h.data, s.elem, h.cap})
		e.writeInt(h.len)
		e.writeInt(h.cap)
	case reflect.Map:
		e.encodeMap(*(*unsafe.Pointer)(p), s)
	case reflect.Func:
		e.encodeFunc(p, s)
	case reflect.Interface:
		e.encodeInterface(reflect.NewAt(s.Type, p).Elem().Elem())
	default:
		if !s.isZero(p) {
			e.setSaveError("it holds a %v", s.Type)
		}
	}
}

func (s *layout) isZero(p unsafe.Pointer) bool { return reflect.NewAt(s.Type, p).Elem().IsZero() }

func (e *encoder) encodeLeaf(p unsafe.Pointer, s *layout) {
	switch {
	case s.method == byBytes:
		e.current.Data = append(e.current.Data, unsafe.Slice((*byte)(p), s.Size())...)
	case s.Kind() == reflect.String:
		e.writeString(*(*string)(p))
	case s.isZero(p):
		e.writeInt(0)
	case s.method == byTime:
		t := *(*time.Time)(p)
		zone, offset := t.Zone()
		e.writeInt(1)
		e.writeInt(int(t.Unix()))
		e.writeInt(t.Nanosecond())
		e.writeString(t.Location().String())
		e.writeString(zone)
		e.writeInt(offset)
	default:
		data, err := reflect.NewAt(s.Type, p).Interface().(marshaler).MarshalBinary()
		if err != nil {
			e.setSaveError("it holds a %v, whose MarshalBinary failed: %v", s.Type, err)
		}
		e.writeInt(1)
		e.writeString(string(data))
	}
}

// The tags of a pointer, slice or map.
const (
	isNil = iota
	isEmpty
	isReference // to the block's next element of refs
)

func (e *encoder) encodePointer(s span) {
	switch {
	case s.start == nil:
		e.writeInt(isNil)
	case s.getEnd() == uintptr(s.start):
		e.writeInt(isEmpty)
	case e.current == nil:
		e.discoverSpan(s)
	default:
		b, offset := e.findBlock(s)
		e.writeReference(b)
		e.writeInt(offset)
	}
}

func (e *encoder) encodeMap(m unsafe.Pointer, s *layout) {
	switch b := e.maps[m]; {
	case m == nil:
		e.writeInt(isNil)
	case b != nil:
		e.writeReference(b)
	case e.current == nil:
		e.discoverMap(&block{memory: m, layout: s, Type: s.getID(), IsMap: true})
	default:
		e.setSaveError(concurrentWrite)
	}
}

// encodeInterface walks the value that an interface holds.
func (e *encoder) encodeInterface(v reflect.Value) {
	if !v.IsValid() {
		e.writeInt(-1)
		return
	}
	s := getLayout(v.Type())
	if isPrivate(s.Type) && !getKnownPrivateTypes()[s.Type] && s.key != RandSourceType {
		e.setSaveError("it holds a %v, a type that is private to its package", s.Type)
		return
	}
	if b := e.current; b != nil {
		if !slices.Contains(b.Dynamic, s.getID()) {
			b.Dynamic = append(b.Dynamic, s.getID())
		}
		e.writeInt(slices.Index(b.Dynamic, s.getID()))
	}
	held := reflect.New(s.Type)
	held.Elem().Set(v)
	e.encodeValue(held.UnsafePointer(), s)
}

func (e *encoder) writeReference(b *block) {
	if e.current != nil {
		e.writeInt(isReference)
		e.current.refs = append(e.current.refs, b)
	}
}

func (e *encoder) writeInt(n int) {
	if e.current != nil {
		e.current.Data = binary.AppendVarint(e.current.Data, int64(n))
	}
}

func (e *encoder) writeString(s string) {
	if e.writeInt(len(s)); e.current != nil {
		e.current.Data = append(e.current.Data, s...)
	}
}

func (e *encoder) setSaveError(format string, args ...any) {
	if e.current != nil && e.current.saveError == "" {
		e.current.saveError = strings.ReplaceAll(fmt.Sprintf(format, args...), "main.", "")
	}
}
