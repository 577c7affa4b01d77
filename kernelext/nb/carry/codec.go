package carry

import (
	"encoding/binary"
	"maps"
	"slices"
)

// A codec encodes or decodes a file of the store, so that one function describes each
// format. It replaces encoding/gob, which nearly every cell would have to link.
type codec struct {
	data       []byte // what has been encoded, or remains to be decoded
	isDecoding bool
	isCorrupt  bool
}

func transcodeInt(n *int, c *codec) {
	if !c.isDecoding {
		c.data = binary.AppendVarint(c.data, int64(*n))
	} else if value, size := binary.Varint(c.data); size > 0 {
		*n, c.data = int(value), c.data[size:]
	} else {
		c.isCorrupt = true
	}
}

// transcodeLength returns the length of a sequence, each of whose elements takes a
// byte or more.
func (c *codec) transcodeLength(n int) int {
	if transcodeInt(&n, c); c.isDecoding && (n < 0 || n > len(c.data)) {
		c.isCorrupt = true
		return 0
	}
	return n
}

func transcodeBool(b *bool, c *codec) {
	n := 0
	if *b {
		n = 1
	}
	transcodeInt(&n, c)
	*b = n != 0
}

func transcodeBytes[T string | []byte](b *T, c *codec) {
	if n := c.transcodeLength(len(*b)); c.isDecoding {
		*b, c.data = T(c.data[:n:n]), c.data[n:]
	} else {
		c.data = append(c.data, *b...)
	}
}

func transcodeSlice[T any](c *codec, elements *[]T, transcode func(*T, *codec)) {
	if n := c.transcodeLength(len(*elements)); c.isDecoding && n > 0 {
		*elements = make([]T, n)
	}
	for i := range *elements {
		transcode(&(*elements)[i], c)
	}
}

func (r *record) transcode(c *codec) {
	for _, text := range []*string{&r.Type, &r.File, &r.Sentinel} {
		transcodeBytes(text, c)
	}
	transcodeInt(&r.Len, c)
	transcodeBool(&r.IsMap, c)
	transcodeBytes(&r.Data, c)
	transcodeSlice(c, &r.Refs, transcodeInt)
	transcodeSlice(c, &r.Dynamic, transcodeBytes)
	transcodeSlice(c, &r.Funcs, transcodeBytes)
}

func (v *Variable) transcode(c *codec) {
	for _, text := range []*string{&v.Type, &v.SaveError, &v.Layout, &v.Heap} {
		transcodeBytes(text, c)
	}
	for _, list := range []*[]string{&v.HeldTypes, &v.HeldFuncs, &v.Files} {
		transcodeSlice(c, list, transcodeBytes)
	}
	transcodeInt(&v.Cell, c)
	transcodeInt(&v.Root, c)
	transcodeBool(&v.IsAliased, c)
}

func (s *Store) transcode(c *codec) {
	transcodeInt(&s.Cell, c)
	names := slices.Sorted(maps.Keys(s.Variables))
	transcodeSlice(c, &names, transcodeBytes)
	for _, name := range names {
		v := s.Variables[name]
		v.transcode(c)
		s.Variables[name] = v
	}
}
