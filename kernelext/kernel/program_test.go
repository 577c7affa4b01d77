package kernel_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/kernelext/internal/jupyter"
	"github.com/qnnlab/qnnlab/kernelext/internal/labtest"
	_ "github.com/qnnlab/qnnlab/kernelext/internal/seeded"
	"pgregory.net/rapid"
)

// declarations are the first cell. In the single program, a func refers to the current
// variable of a name through a pointer.
const declarations = `type point struct {
	x    int
	tags []int
	next *point
}
type label struct{}
func (label) String() string { return fmt.Sprint("a=", @a, " x=", @v.x) }
func addB(n int) int { @b += n; return @b }
func getOne() int { return 1 }
`

// expressions are the values of each variable's type. The first of each uses only the
// variables before it.
var expressions = []struct {
	names, values []string
}{
	{[]string{"a", "b"}, []string{"1", "a + 1", "b * 2 % 97", "*p", "v.x", "s[0]", "m[1]", "len(s)", "rng.IntN(100)"}},
	{[]string{"s"}, []string{"make([]int, 2, 4)", "append(s, a)", "s[len(s)-1:]", "v.tags", "q.tags[:1]"}},
	{[]string{"v"}, []string{"point{a, s, nil}", "point{b, []int{b}, q}", "*q"}},
	{[]string{"p"}, []string{"&a", "&b", "&v.x", "&s[0]", "&q.x", "new(5)"}},
	{[]string{"q"}, []string{"&v", "&point{7, s, q}", "cmp.Or(q.next, q)"}},
	{[]string{"m"}, []string{"map[int]int{1: b}", "maps.Clone(m)"}},
	{[]string{"rng"}, []string{"rand.New(rand.NewChaCha8([32]byte{byte(a)}))", "rand.New(rand.NewPCG(1, uint64(b)))"}},
	{[]string{"f", "g"}, []string{"getOne", "f", "func() int { a++; return a }", "func() int { return *p + s[0] + v.x }", "func() int { return addB(1) }"}},
}

var actions = []string{
	"a++", "*p += 3", "v.x += 5", "q.x += 7", "s[0]++", "q.tags[0] += 11", "m[a%3]++", "q.next = &v", "addB(2);", "f();",
	"fmt.Println(label{})", "fmt.Println(g())", printAll,
}

const printAll = "fmt.Println(a, b, s, cap(s), v.x, v.tags, *p, q.x, q.tags, q.next == &v, p == &a, m, rng.IntN(1000))"

// A notebook is a sequence of cells, and the statements of the equivalent program.
type notebook struct {
	cells      []string
	statements string
	blockCount int
}

// declareVariable returns a declaration in a cell, and adds it to the program, in a
// new block.
func (n *notebook) declareVariable(format, name, value string) string {
	statement := fmt.Sprintf(format, name, value)
	n.statements += "{\n" + statement + "\n_ = " + name + "\n"
	if slices.Contains([]string{"a", "b", "v"}, name) {
		n.statements += "current_" + name + " = &" + name + "\n"
	}
	n.blockCount++
	return statement
}

func (n *notebook) drawStatement(t *rapid.T, isStock bool) (statement string) {
	group := rapid.SampledFrom(expressions).Draw(t, "type")
	name, value := rapid.SampledFrom(group.names).Draw(t, "name"), rapid.SampledFrom(group.values).Draw(t, "value")
	switch kind := rapid.IntRange(0, 7).Draw(t, "kind"); {
	case kind < 3 && !isStock:
		return n.declareVariable([]string{"%s := %s", "%s := %s", "var %s = %s"}[kind], name, value)
	case kind == 3 && !isStock:
		n.statements += name + " = " + value + "\n"
		return fmt.Sprintf("%s, fresh%d := %s, 0", name, len(n.statements), value)
	case kind < 5:
		statement = name + " = " + value
	default:
		statement = rapid.SampledFrom(actions).Draw(t, "action")
	}
	n.statements += statement + "\n"
	return statement
}

func drawNotebook(t *rapid.T) *notebook {
	n := &notebook{}
	first := strings.ReplaceAll(declarations, "@", "")
	for _, group := range expressions {
		for _, name := range group.names {
			first += n.declareVariable("%s := %s", name, group.values[0]) + "\n"
		}
	}
	n.cells = []string{first}
	for range 8 {
		before, kind := *n, rapid.IntRange(0, 9).Draw(t, "cell")
		var lines []string
		for range rapid.IntRange(1, 5).Draw(t, "length") {
			lines = append(lines, n.drawStatement(t, kind == 8))
		}
		switch kind {
		case 8:
			lines = slices.Insert(lines, 0, "%%")
		case 9: // a failed cell has no effect
			*n, lines = before, append(lines, `panic("expected")`)
		}
		n.cells = append(n.cells, strings.Join(lines, "\n"))
	}
	last := printAll + "\nfmt.Println(f(), g(), label{})\n"
	n.cells, n.statements = append(n.cells, last), n.statements+last
	return n
}

// runProgram runs the notebooks as the funcs of one program, and returns the output of each.
func runProgram(t *testing.T, notebooks []*notebook) []string {
	source := `package main
import ("cmp"; "fmt"; "maps"; "math/rand/v2")
var _, _ = cmp.Or[int], maps.Clone[map[int]int]
var current_a, current_b *int
var current_v *point
` + strings.NewReplacer("@a", "*current_a", "@b", "*current_b", "@v", "current_v").Replace(declarations) + "func main() {\n"
	for _, n := range notebooks {
		source += n.statements + strings.Repeat("}", n.blockCount) + "\nfmt.Println(\"end\")\n"
	}
	path := filepath.Join(t.TempDir(), "main.go")
	labtest.Check(t, os.WriteFile(path, []byte(source+"}\n"), 0o600))
	out, err := exec.Command("go", "run", path).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return strings.Split(string(out), "end\n")
}

// startKernel returns a func that runs a cell in a new kernel, and returns what it
// printed and its error.
func startKernel(t *testing.T) (runCell func(code string) (text, failure string)) {
	lab := labtest.New(t)
	directory, err := os.MkdirTemp("", "") // the path of t.TempDir is too long for sockets
	labtest.Check(t, err)
	connection, path := jupyter.NewLocalConnection(filepath.Join(directory, "s"), "key"), filepath.Join(directory, "kernel.json")
	labtest.Check(t, connection.WriteFile(path))
	cmd := lab.Command(t.Context(), "kernel", "--source", lab.Library, "--tools", lab.Tools, path)
	labtest.Check(t, cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Wait(), os.RemoveAll(directory) })
	sockets, err := jupyter.Dial(t.Context(), connection)
	labtest.Check(t, err)
	published := make(chan *jupyter.Message, 100)
	go sockets.IOPub.Receive(func(m *jupyter.Message) { published <- m })
	go sockets.Shell.Receive(func(*jupyter.Message) {})
	return func(code string) (text, failure string) {
		sockets.Shell.Send(jupyter.NewMessage("test", "execute_request", jupyter.Object{"code": code, "stop_on_error": false}))
		for {
			var content struct {
				Text, Evalue string
				State        string `json:"execution_state"`
			}
			(<-published).DecodeContent(&content)
			if text, failure = text+content.Text, failure+content.Evalue; content.State == "idle" {
				return text, failure
			}
		}
	}
}

// TestCellsActAsOneProgram compares random notebooks with the same statements in one
// program, as the go command runs it.
func TestCellsActAsOneProgram(t *testing.T) {
	t.Parallel()
	runCell := startKernel(t)
	var notebooks []*notebook
	for seed := range *notebookCount {
		notebooks = append(notebooks, rapid.Custom(drawNotebook).Example(seed))
	}
	for i, expected := range runProgram(t, notebooks)[:len(notebooks)] {
		runCell("%reset")
		var actual string
		for _, code := range notebooks[i].cells {
			text, failure := runCell(code)
			if isFailing := strings.HasSuffix(code, `panic("expected")`); isFailing != (failure != "") || isFailing != strings.HasSuffix(failure, "panic: expected") {
				text = "error: " + failure + "\n"
			} else if isFailing {
				text = ""
			}
			actual += text
		}
		if actual != expected {
			t.Fatalf("seed %d: the cells\n%s\nprinted\n%s\nexpected\n%s", i, strings.Join(notebooks[i].cells, "\n----\n"), actual, expected)
		}
	}
}

var notebookCount = flag.Int("notebooks", 15, "the number of random notebooks")
