package carry

import (
	"encoding/binary"
	"fmt"
	"hash/maphash"
	"io"
	"os"
	"reflect"
	"time"
	"unsafe"

	"github.com/qnnlab/qnnlab/internal/memory"
)

// A decoder allocates blocks when they are first referenced, and fills them
// afterward, so cycles and long chains need no recursion.
type decoder struct {
	*session
	pending []*block
	zones   map[string]*time.Location

	// The unread part of the block being filled.
	data    []byte
	refs    []*block
	dynamic []*layout

	err error // the first error
}

// loadReachable fills root, which has its memory, and all that it reaches.
func (d *decoder) loadReachable(root *block) error {
	d.allocateBlock(root)
	for d.err == nil && len(d.pending) > 0 {
		b := d.pending[len(d.pending)-1]
		d.pending = d.pending[:len(d.pending)-1]
		d.fillBlock(b)
	}
	return d.err
}

func (d *decoder) setError(err error) {
	if d.err == nil {
		d.err = err
	}
}

// allocateBlock returns the memory of b, or nil after a failure.
func (d *decoder) allocateBlock(b *block) unsafe.Pointer {
	if b.filled {
		return b.memory
	}
	if sentinel := d.sentinels[b.Sentinel]; b.Sentinel != "" && sentinel != nil {
		return sentinel
	}
	if b.Type != "" {
		var err error
		if b.layout, err = d.findLayout(b.Type); err != nil {
			d.setError(err)
			return nil
		}
	}
	switch {
	case b.memory != nil:
	case b.IsMap:
		b.memory = reflect.MakeMapWithSize(b.layout.Type, b.Len).UnsafePointer()
	case b.layout != nil:
		b.memory = reflect.MakeSlice(reflect.SliceOf(b.layout.Type), b.Len, b.Len).UnsafePointer()
	default:
		b.memory = unsafe.Pointer(unsafe.SliceData(memory.AllocateFloats((b.Len + 7) / 8)))
	}
	b.filled = true
	d.pending, d.loaded = append(d.pending, b), append(d.loaded, b)
	return b.memory
}

func (d *decoder) fillBlock(b *block) {
	d.data, d.refs, d.dynamic = b.Data, b.refs, nil
	for _, id := range b.Dynamic {
		s, err := d.findLayout(id)
		if err != nil {
			d.setError(err)
			return
		}
		d.dynamic = append(d.dynamic, s)
	}
	switch {
	case b.IsMap:
		m := reflect.NewAt(b.layout.Type, unsafe.Pointer(&b.memory)).Elem()
		for range b.Len {
			m.SetMapIndex(d.decodeTemporary(b.layout.index), d.decodeTemporary(b.layout.elem))
		}
	case b.layout != nil:
		d.decodeValues(b.memory, b.layout, b.Len)
	case b.File != "":
		d.setError(d.store.readFile(b.File, func(f *os.File) error { _, err := io.ReadFull(f, b.getBytes()); return err }))
		b.digest = maphash.Bytes(digestSeed, b.getBytes())
	default:
		copy(b.getBytes(), b.Data)
	}
}

// decodeTemporary decodes a value that has no address of its own.
func (d *decoder) decodeTemporary(s *layout) reflect.Value {
	v := reflect.New(s.Type)
	d.decodeValue(v.UnsafePointer(), s)
	return v.Elem()
}

func (d *decoder) decodeValues(p unsafe.Pointer, s *layout, n int) {
	for i := range uintptr(n) {
		d.decodeValue(unsafe.Add(p, i*s.Size()), s)
	}
}

// decodeValue is the inverse of encoder.encodeValue. The memory at p is zero.
func (d *decoder) decodeValue(p unsafe.Pointer, s *layout) {
	if s.method != byKind || s.Kind() == reflect.String {
		d.decodeLeaf(p, s)
		return
	}
	switch s.Kind() {
	case reflect.Array:
		d.decodeValues(p, s.elem, s.Len())
	case reflect.Struct:
		for _, f := range s.fields {
			if !f.isPrivate {
				d.decodeValue(unsafe.Add(p, f.offset), f.layout)
			}
		}
	case reflect.Pointer:
		*(*unsafe.Pointer)(p) = d.decodePointer()
	case reflect.Slice:
		*(*sliceHeader)(p) = sliceHeader{d.decodePointer(), d.readInt(), d.readInt()}
	case reflect.Map:
		if d.readInt() == isReference {
			*(*unsafe.Pointer)(p) = d.readReference()
		}
	case reflect.Func:
		d.decodeFunc(p, s)
	case reflect.Interface:
		if i := d.readInt(); i >= 0 {
			if held := d.decodeTemporary(d.dynamic[i]); held.Type().Implements(s.Type) {
				reflect.NewAt(s.Type, p).Elem().Set(held)
			} else {
				d.setError(fmt.Errorf("it holds a %v, which no longer implements %v", held.Type(), s.Type))
			}
		}
	}
}

func (d *decoder) decodeLeaf(p unsafe.Pointer, s *layout) {
	switch {
	case s.method == byBytes:
		d.data = d.data[copy(unsafe.Slice((*byte)(p), s.Size()), d.data):]
	case s.Kind() == reflect.String:
		*(*string)(p) = d.readString()
	case d.readInt() == 0:
	case s.method == byTime:
		*(*time.Time)(p) = d.decodeTime()
	default:
		d.setError(reflect.NewAt(s.Type, p).Interface().(marshaler).UnmarshalBinary([]byte(d.readString())))
	}
}

func (d *decoder) decodeTime() time.Time {
	t := time.Unix(int64(d.readInt()), int64(d.readInt()))
	location, zone, offset := d.readString(), d.readString(), d.readInt()
	if _, ok := d.zones[location]; !ok {
		if d.zones == nil {
			d.zones = map[string]*time.Location{}
		}
		d.zones[location], _ = time.LoadLocation(location) // a fixed zone is in no database
	}
	if l := d.zones[location]; l != nil {
		if name, seconds := t.In(l).Zone(); name == zone && seconds == offset {
			return t.In(l)
		}
	}
	return t.In(time.FixedZone(zone, offset))
}

// zeroBase is what empty slices, and pointers to empty values, point to.
var zeroBase struct{}

func (d *decoder) decodePointer() unsafe.Pointer {
	switch d.readInt() {
	case isEmpty:
		return unsafe.Pointer(&zeroBase)
	case isReference:
		if p, offset := d.readReference(), d.readInt(); p != nil {
			return unsafe.Add(p, offset)
		}
	}
	return nil
}

func (d *decoder) readReference() unsafe.Pointer {
	b := d.refs[0]
	d.refs = d.refs[1:]
	return d.allocateBlock(b)
}

func (d *decoder) readInt() int {
	n, size := binary.Varint(d.data)
	d.data = d.data[size:]
	return int(n)
}

func (d *decoder) readString() string {
	n := d.readInt()
	s := string(d.data[:n])
	d.data = d.data[n:]
	return s
}
