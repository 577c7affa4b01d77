package carry

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	_ "time/tzdata"

	_ "github.com/qnnlab/qnnlab/kernelext/internal/seeded"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"
)

// A notebook runs cells in one process, each with variables of its own.
type notebook struct {
	directory string
	serial    int
}

type variables = map[string]any

// runCell loads some variables, calls body, and commits them and those it returns.
func (n *notebook) runCell(load variables, body func() variables) {
	n.serial++
	c := Begin(n.directory, n.serial).RegisterTypes((*Node)(nil), (*[]any)(nil), (*map[string]any)(nil), (*mat.Dense)(nil)).Load(load)
	if body != nil {
		for name, pointer := range body() {
			c.Declare(name, "T", pointer)
		}
	}
	c.Commit()
	if err := n.openStore().RemoveVariables(); err != nil {
		panic(err)
	}
}

func (n *notebook) declareVariables(v variables) { n.runCell(nil, func() variables { return v }) }

func (n *notebook) openStore() *Store {
	s, err := Open(n.directory)
	if err != nil {
		panic(err)
	}
	return s
}

func carryValue[T any](t *testing.T, value T) (loaded T) {
	n := notebook{directory: t.TempDir()}
	n.declareVariables(variables{"x": &value})
	n.runCell(variables{"x": &loaded}, nil)
	return loaded
}

type Node struct {
	Value int
	Next  *Node
}

type opaque struct{ text string }

func (s opaque) MarshalBinary() ([]byte, error) { return []byte(s.text), nil }

func (s *opaque) UnmarshalBinary(data []byte) error {
	s.text = string(data)
	return nil
}

func TestValuesCarryWhole(t *testing.T) {
	var cholesky mat.Cholesky
	cholesky.Factorize(mat.NewSymDense(2, []float64{2, 1, 1, 2}))
	type embedding struct {
		time.Time // whose MarshalBinary would drop Name
		Name      string
		mu        sync.Mutex
	}
	for _, pointer := range []any{
		new(1), new("é\xff"), new(2i), new(struct{}{}), new([]int(nil)), new([]int{}), new([]struct{}{{}, {}}),
		new(map[string]int(nil)), new(map[[2]int][]string{{1, 2}: {"a"}}), new([2][]float32{{1}, nil}),
		new([]any{1, "a", nil, (*Node)(nil), Node{1, nil}, map[string]any{"k": []any{2.5}}}),
		new(mat.NewDense(2, 2, []float64{1, 2, 3, 4})), new(mat.NewVecDense(1, []float64{1})), &cholesky,
		new(make([]float64, largeBlockSize)), new(big.NewInt(-7)), new(bytes.NewBufferString("text")), new(regexp.MustCompile("a+b")),
		new(rand.NewPCG(1, 2)), new(*rand.NewChaCha8([32]byte{1})), new([]opaque{{"a"}, {}}), &embedding{Time: time.Unix(5, 0).UTC(), Name: "n", mu: sync.Mutex{}}, new((func())(nil)),
	} {
		n := notebook{directory: t.TempDir()}
		n.declareVariables(variables{"x": pointer})
		for range 2 { // the second is of a value that was loaded
			loaded := reflect.New(reflect.TypeOf(pointer).Elem()).Interface()
			if n.runCell(variables{"x": loaded}, nil); !reflect.DeepEqual(loaded, pointer) {
				t.Errorf("%#v was loaded as %#v", pointer, loaded)
			}
		}
	}
	nan := math.Float64frombits(0x7ff8_0000_0000_0123)
	if actual := carryValue(t, map[string]float64{"": nan})[""]; math.Float64bits(actual) != math.Float64bits(nan) {
		t.Errorf("a NaN became %x", math.Float64bits(actual))
	}
}

func TestTimeKeepsItsLocation(t *testing.T) {
	paris, err := time.LoadLocation("Europe/Paris")
	if err != nil {
		t.Fatal(err)
	}
	for _, l := range []*time.Location{paris, time.Local, time.UTC, time.FixedZone("CET", 1234)} {
		winter := time.Date(2020, 1, 1, 12, 0, 0, 7, l)
		if actual, expected := carryValue(t, winter).AddDate(0, 6, 0), winter.AddDate(0, 6, 0); actual.String() != expected.String() {
			t.Errorf("actual %v, expected %v", actual, expected)
		}
	}
}

func TestErrorsKeepTheirIdentity(t *testing.T) {
	err := carryValue(t, errors.Join(fmt.Errorf("a: %w", io.EOF), context.DeadlineExceeded))
	if !errors.Is(err, io.EOF) || !errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		t.Errorf("%v has lost its causes", err)
	}
	if errors.Is(carryValue(t, errors.New("EOF")), io.EOF) {
		t.Error("an error became io.EOF by its text alone")
	}
}

func TestWhatCannotCarryIsRefused(t *testing.T) {
	type secret struct{ Open, closed int }
	type promoted struct {
		opaque
		extra int
	}
	for expected, pointer := range map[string]any{
		"chan int":          new(make(chan int)),
		"func()":            new(map[string][]func(){"f": {func() {}}}),
		"closed is":         new([]*secret{{Open: 1, closed: 2}}),
		"extra is":          &promoted{opaque{"a"}, 1},
		"file is":           new(os.Stdout),
		"cancelCtx, a type": new(t.Context()),
	} {
		n := notebook{directory: t.TempDir()}
		n.declareVariables(variables{"x": pointer, "other": new(1)})
		if saved := n.openStore().Variables; !strings.Contains(saved["x"].SaveError, expected) || saved["x"].Heap != "" || saved["other"].SaveError != "" {
			t.Errorf("actual %+v, expected a SaveError with %q", saved, expected)
		}
	}
}

func TestRedefinedTypeIsRefused(t *testing.T) {
	n := notebook{directory: t.TempDir()}
	{
		type Inner struct{ A, B int }
		n.declareVariables(variables{"x": new([]*Inner{{1, 2}})})
	}
	defer func() {
		if err := fmt.Sprint(recover()); !strings.Contains(err, "cannot use x") || !strings.Contains(err, "redefined") {
			t.Errorf("actual %v", err)
		}
	}()
	type Inner struct{ B, A int }
	n.runCell(variables{"x": new([]*Inner)}, nil)
}

func TestPointersKeepTheirTargets(t *testing.T) {
	n := notebook{directory: t.TempDir()}
	ring := []Node{{Value: 1}, {Value: 2}}
	ring[0].Next, ring[1].Next = &ring[1], &ring[0]
	count, table := 1, map[string]any{}
	n.declareVariables(variables{"ring": &ring, "field": new(&ring[1].Value), "count": &count, "p": new(&count), "a": &table, "b": new(table)})

	var field, p *int
	var a, b map[string]any
	n.runCell(variables{"field": &field, "p": &p, "a": &a}, func() variables {
		*field, *p, a["self"] = 20, 10, a
		field, p, a = nil, nil, nil // the changes must outlast these
		return nil
	})
	ring, count = nil, 0
	n.runCell(variables{"ring": &ring, "count": &count, "b": &b}, nil)
	if ring[0].Next != &ring[1] || ring[1].Next != &ring[0] || ring[1].Value != 20 || count != 10 || len(b) != 1 {
		t.Errorf("actual %v, %v and %d entries", ring, count, len(b))
	}
}

func TestLongChain(t *testing.T) {
	var head *Node
	for i := range 100_000 {
		head = &Node{i, head}
	}
	length := 0
	for node := carryValue(t, head); node != nil; node = node.Next {
		length++
	}
	if length != 100_000 {
		t.Errorf("the chain has %d nodes", length)
	}
}

func TestLargeBlocksAreWrittenOnlyWhenChanged(t *testing.T) {
	n := notebook{directory: t.TempDir()}
	n.declareVariables(variables{"x": new(make([]int, largeBlockSize))})
	first := n.openStore().Variables["x"].Files
	n.runCell(variables{"x": new([]int)}, nil)
	if files := n.openStore().Variables["x"].Files; len(first) != 1 || !slices.Equal(files, first) {
		t.Errorf("reading changed the files from %v to %v", first, files)
	}
	var x, y []int
	n.runCell(variables{"x": &x}, func() variables { x[7] = 1; return nil })
	if n.runCell(variables{"x": &y}, nil); y[7] != 1 {
		t.Errorf("y[7] = %d, expected 1", y[7])
	}
	if err := n.openStore().RemoveVariables("x"); err != nil {
		t.Fatal(err)
	}
	if entries, _ := os.ReadDir(n.directory); len(entries) != 1 {
		t.Errorf("the store still has %v", entries)
	}
}

// The oracle is the same steps taken in one process, with no carrying.
func TestCellsActAsOneProgram(t *testing.T) {
	t.Run("bytes", func(t *testing.T) { compareWithOneProgram(t, func(i int) int { return i }) })
	t.Run("pointers", func(t *testing.T) { compareWithOneProgram(t, func(i int) string { return fmt.Sprint(i) }) })
}

func compareWithOneProgram[E comparable](t *testing.T, element func(int) E) {
	rapid.Check(t, func(r *rapid.T) {
		n := notebook{directory: t.TempDir()}
		oracle := map[string][]E{"a": make([]E, 6)}
		n.declareVariables(variables{"a": new(make([]E, 6))})
		for step := range 10 {
			from := rapid.SampledFrom(slices.Sorted(maps.Keys(oracle))).Draw(r, "from")
			to := rapid.SampledFrom([]string{"a", "b", "c"}).Draw(r, "to")
			high := rapid.IntRange(0, cap(oracle[from])).Draw(r, "high")
			low := rapid.IntRange(0, high).Draw(r, "low")
			limit := rapid.IntRange(high, cap(oracle[from])).Draw(r, "limit")
			mutate := func(s []E) []E {
				if s = append(s[low:high:limit], element(step)); step%2 == 0 {
					s[0] = element(-step)
				}
				return s
			}
			var source []E
			n.runCell(variables{from: &source}, func() variables { return variables{to: new(mutate(source))} })
			oracle[to] = mutate(oracle[from])
		}
		for name, expected := range oracle {
			var actual []E
			if n.runCell(variables{name: &actual}, nil); !slices.Equal(actual, expected) || cap(actual) != cap(expected) {
				r.Fatalf("%s is %v, expected %v", name, actual, expected)
			}
		}
	})
}

// BenchmarkCarry times a cell that loads a value and changes it.
func BenchmarkCarry(b *testing.B) {
	b.Run("matrix/30MB", func(b *testing.B) {
		benchmarkCarry(b, mat.NewDense(235_000, 16, nil), func(m *mat.Dense) { m.Set(0, 0, m.At(0, 0)+1) })
	})
	for _, size := range []int{20_000, 200_000} {
		b.Run(fmt.Sprint("rows/", size), func(b *testing.B) {
			rows := make([][]float64, size)
			for i := range rows {
				rows[i] = make([]float64, 16)
			}
			benchmarkCarry(b, rows, func(rows [][]float64) { rows[0][0]++ })
		})
	}
}

func benchmarkCarry[T any](b *testing.B, value T, change func(T)) {
	n := notebook{directory: b.TempDir()}
	n.declareVariables(variables{"x": &value})
	for b.Loop() {
		var x T
		n.runCell(variables{"x": &x}, func() variables { change(x); return nil })
	}
}

func TestFuncsCarryWithTheirVariables(t *testing.T) {
	construct := func(count *int) func() int { return func() int { *count++; return *count } }
	directory, count := t.TempDir(), 5
	c := Begin(directory, 1)
	increment, root := c.Capture("constructor", construct(&count), &count), math.Sqrt
	c.Declare("increment", "T", &increment)
	c.Declare("root", "T", &root)
	c.Declare("count", "T", &count)
	c.Commit()
	for serial := 2; serial < 4; serial++ {
		var loadedCount int
		increment, root = nil, nil
		c = Begin(directory, serial).RegisterFunc("constructor", construct).RegisterFunc("math.Sqrt", math.Sqrt).
			Load(variables{"increment": &increment, "root": &root, "count": &loadedCount})
		if result := increment(); result != 4+serial || loadedCount != result || root(9) != 3 {
			t.Errorf("cell %d: increment() = %d with count %d, and root(9) = %g", serial, result, loadedCount, root(9))
		}
		c.Commit()
	}
}

func TestBindingLeavesThePreviousVariableToItsPointers(t *testing.T) {
	n, x := notebook{directory: t.TempDir()}, 1
	n.declareVariables(variables{"x": &x, "p": new(&x)})
	var p *int
	binding := Begin(n.directory, 2).Load(variables{"p": &p}).Bind[int]("x", "")
	*binding.Get() += 10
	*binding.Set(new(100)).Get() += 10
	if *p != 11 || *binding.Get() != 110 {
		t.Errorf("*p = %d and x = %d, expected 11 and 110", *p, *binding.Get())
	}
}

func TestCommitFailsRatherThanLoseAValue(t *testing.T) {
	n := notebook{directory: t.TempDir()}
	n.declareVariables(variables{"x": new([]any{1})})
	var x []any
	func() {
		defer func() {
			if err := fmt.Sprint(recover()); !strings.Contains(err, "x can no longer be carried") {
				t.Errorf("Commit panicked with %s", err)
			}
		}()
		n.runCell(variables{"x": &x}, func() variables { x = append(x, make(chan int)); return nil })
	}()
	x = nil
	if n.runCell(variables{"x": &x}, nil); len(x) != 1 {
		t.Errorf("x = %v, expected [1]", x)
	}
}

func TestSecondCommitSavesLaterChanges(t *testing.T) {
	n := notebook{directory: t.TempDir()}
	n.declareVariables(variables{"x": new(make([]int, largeBlockSize))})
	var x, loaded []int
	n.serial++
	c := Begin(n.directory, n.serial).Load(variables{"x": &x})
	for _, value := range []int{1, 0} { // the second restores the contents that were loaded
		x[0] = value
		c.Commit()
	}
	if n.runCell(variables{"x": &loaded}, nil); loaded[0] != 0 {
		t.Errorf("x[0] = %d, expected 0", loaded[0])
	}
}

func FuzzCodec(f *testing.F) {
	var seed codec
	(&Store{Cell: 3, Variables: map[string]Variable{"x": {Type: "int", HeldFuncs: []string{"f"}, IsAliased: true}}}).transcode(&seed)
	f.Add(seed.data)
	f.Fuzz(func(t *testing.T, data []byte) {
		first, second := Store{Variables: map[string]Variable{}}, Store{Variables: map[string]Variable{}}
		var encoded codec
		first.transcode(&codec{data: data, isDecoding: true})
		first.transcode(&encoded)
		if second.transcode(&codec{data: encoded.data, isDecoding: true}); !reflect.DeepEqual(first, second) {
			t.Errorf("%+v was decoded as %+v", first, second)
		}
	})
}
