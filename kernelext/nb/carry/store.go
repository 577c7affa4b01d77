package carry

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"unsafe"
)

// A Store is a directory of saved variables. Its index is replaced in one step, and
// its other files never change, so a cell that is killed leaves it unchanged.
type Store struct {
	Variables map[string]Variable
	Cell      int // the serial number of the last cell that committed

	directory string
}

// A Variable is the index entry of a saved variable.
type Variable struct {
	Type      string   // as given to Declare
	Cell      int      // the serial number of the cell that declared it
	SaveError string   // why it was not saved, if it was not
	HeldTypes []string // the other types that a program must register to load it
	HeldFuncs []string // the funcs and closure constructors that it must register

	// IsAliased is true if a saved pointer or closure refers to the variable itself.
	IsAliased bool

	Layout string   // identifies the definition of Type
	Heap   string   // the file of its blocks, and of those it shares memory with
	Root   int      // its own block in Heap
	Files  []string // the files of its large blocks
}

// A block is one allocation: a run of values of one type, or a map.
type block struct {
	record
	refs []*block

	memory    unsafe.Pointer // its address in this process, or nil
	layout    *layout        // of its elements or map; nil for plain bytes
	filled    bool
	digest    uint64 // of the contents of File
	saveError string // why it cannot be saved
}

// A record is the stored form of a block.
type record struct {
	Type     string // a layout's id, or empty for plain bytes, which hold no pointers
	Len      int    // the number of elements or bytes
	IsMap    bool
	Data     []byte
	File     string   // holds the plain bytes, if they are many
	Refs     []int    // the blocks that Data refers to
	Dynamic  []string // the ids of the types that its interfaces hold
	Funcs    []string // the names of the funcs that it holds
	Sentinel string   // the message of an error that may be a package-level one
}

const indexFile = "index"

// Open reads the index of the store in directory. An empty directory is an empty store.
func Open(directory string) (*Store, error) {
	s := &Store{Variables: map[string]Variable{}, directory: directory}
	if err := s.decodeFile(indexFile, s.transcode); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("reading the saved variables: %w", err)
	}
	return s, nil
}

// RemoveVariables removes the named variables, and then the files that no variable uses.
// No cell may be running.
func (s *Store) RemoveVariables(names ...string) error {
	if len(names) > 0 {
		maps.DeleteFunc(s.Variables, func(name string, _ Variable) bool { return slices.Contains(names, name) })
		if err := s.writeIndex(); err != nil {
			return err
		}
	}
	used := map[string]bool{indexFile: true}
	for _, v := range s.Variables {
		used[v.Heap] = true
		for _, file := range v.Files {
			used[file] = true
		}
	}
	entries, err := os.ReadDir(s.directory)
	for _, entry := range entries {
		if !used[entry.Name()] {
			err = errors.Join(err, os.Remove(path.Join(s.directory, entry.Name())))
		}
	}
	return err
}

// saveVariables stores the variables whose blocks are roots. Those that share a block
// go in one heap. If a variable for which isRequired is true cannot be saved, it
// stores nothing and returns an error.
func (s *Store) saveVariables(serial int, roots map[string]*block, isRequired func(name string) bool) error {
	reached := map[string][]*block{}
	owner := map[*block]string{}
	merged := map[string]string{} // a union-find forest of names
	findRoot := func(name string) string {
		for merged[name] != "" {
			name = merged[name]
		}
		return name
	}
	for _, name := range slices.Sorted(maps.Keys(roots)) {
		blocks := listReachable(roots[name])
		v := s.Variables[name]
		v.Heap, v.HeldTypes, v.HeldFuncs, v.Files, v.IsAliased = "", nil, nil, nil, false
		if i := slices.IndexFunc(blocks, func(b *block) bool { return b.saveError != "" }); i >= 0 {
			if v.SaveError = blocks[i].saveError; isRequired(name) {
				return fmt.Errorf("%s can no longer be carried to later cells, since %s; no variable was changed. "+
					"Store that value in a new variable, or reset it before the cell ends", name, v.SaveError)
			}
		} else {
			reached[name] = blocks
			for _, b := range blocks {
				if other := owner[b]; other == "" {
					owner[b] = name
				} else if x, y := findRoot(other), findRoot(name); x != y {
					merged[y] = x
				}
			}
		}
		s.Variables[name] = v
	}
	groups := map[string][]string{}
	for name := range reached {
		groups[findRoot(name)] = append(groups[findRoot(name)], name)
	}
	for _, names := range groups {
		if err := s.writeHeap(names, reached); err != nil {
			return err
		}
	}
	s.Cell = serial
	return s.writeIndex()
}

// listReachable returns root and then every block that is reachable from it.
func listReachable(root *block) []*block {
	blocks, seen := []*block{root}, map[*block]bool{root: true}
	for i := 0; i < len(blocks); i++ {
		for _, b := range blocks[i].refs {
			if !seen[b] {
				seen[b], blocks = true, append(blocks, b)
			}
		}
	}
	return blocks
}

// largeBlockSize is the size from which plain bytes get a file of their own, which
// is written again only if they change.
const largeBlockSize = 1 << 16

func (s *Store) writeHeap(names []string, reached map[string][]*block) error {
	index := map[*block]int{}
	for _, name := range names {
		for _, b := range reached[name] {
			if _, ok := index[b]; !ok {
				index[b] = len(index)
			}
		}
	}
	records, isReferenced := make([]record, len(index)), map[*block]bool{}
	for b, i := range index {
		if data := b.Data; b.Type == "" && len(data) >= largeBlockSize {
			file, err := s.createFile(func(f *os.File) error { _, err := f.Write(data); return err })
			if err != nil {
				return err
			}
			b.File, b.Data = file, nil
		}
		b.Refs = make([]int, len(b.refs))
		for j, ref := range b.refs {
			b.Refs[j], isReferenced[ref] = index[ref], true
		}
		records[i] = b.record
	}
	heap, err := s.encodeFile(func(c *codec) { transcodeSlice(c, &records, (*record).transcode) })
	for _, name := range names {
		v := s.Variables[name]
		v.Heap, v.Root, v.IsAliased = heap, index[reached[name][0]], isReferenced[reached[name][0]]
		typeKeys := map[string]bool{}
		for _, b := range reached[name] {
			typeKeys[getKey(b.Type)] = true
			for _, id := range b.Dynamic {
				typeKeys[getKey(id)] = true
			}
			v.HeldFuncs = append(v.HeldFuncs, b.Funcs...)
			if b.File != "" {
				v.Files = append(v.Files, b.File)
			}
		}
		v.HeldFuncs = slices.Compact(slices.Sorted(slices.Values(v.HeldFuncs)))
		v.HeldTypes = slices.DeleteFunc(slices.Sorted(maps.Keys(typeKeys)), func(key string) bool { return key == "" })
		s.Variables[name] = v
	}
	return err
}

func (s *Store) readHeap(file string) ([]*block, error) {
	var records []record
	if err := s.decodeFile(file, func(c *codec) { transcodeSlice(c, &records, (*record).transcode) }); err != nil {
		return nil, err
	}
	heap := make([]*block, len(records))
	for i, r := range records {
		heap[i] = &block{record: r}
	}
	for _, b := range heap {
		for _, i := range b.Refs {
			b.refs = append(b.refs, heap[i])
		}
	}
	return heap, nil
}

func (s *Store) writeIndex() error {
	file, err := s.encodeFile(s.transcode)
	if err != nil {
		return err
	}
	return os.Rename(path.Join(s.directory, file), path.Join(s.directory, indexFile))
}

func (s *Store) decodeFile(file string, transcode func(*codec)) error {
	data, err := os.ReadFile(path.Join(s.directory, file))
	if err != nil {
		return err
	}
	c := codec{data: data, isDecoding: true}
	if transcode(&c); c.isCorrupt || len(c.data) > 0 {
		return fmt.Errorf("the file %s is corrupt", file)
	}
	return nil
}

func (s *Store) encodeFile(transcode func(*codec)) (file string, err error) {
	var c codec
	transcode(&c)
	return s.createFile(func(f *os.File) error { _, err := f.Write(c.data); return err })
}

func (s *Store) readFile(file string, use func(*os.File) error) error {
	f, err := os.Open(path.Join(s.directory, file))
	if err != nil {
		return err
	}
	return errors.Join(use(f), f.Close())
}

// createFile makes a file that only the user can read, and returns its name.
func (s *Store) createFile(fill func(*os.File) error) (file string, err error) {
	f, err := os.CreateTemp(s.directory, "")
	if err != nil {
		return "", err
	}
	return path.Base(f.Name()), errors.Join(fill(f), f.Close())
}
