package cell

import (
	"bytes"
	"fmt"
	"go/ast"
	goimporter "go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	_ "github.com/qnnlab/qnnlab/kernelext/internal/seeded"
	"github.com/qnnlab/qnnlab/kernelext/nb/carry"
	"pgregory.net/rapid"
)

// testPackages is the packages that the tests import, as the go command compiled them.
type testPackages struct{ types.Importer }

func (testPackages) Preload([]string)                    {}
func (testPackages) FindPackage(string, []string) string { return "" }

var getEnvironment = sync.OnceValue(func() Environment {
	out, err := exec.Command("go", "list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}",
		"flag", "encoding/json", "math/rand", "crypto/rand", nbPath+"/...", tablePath).Output()
	if err != nil {
		panic(err)
	}
	files := map[string]string{}
	for line := range bytes.Lines(out) {
		path, file, _ := strings.Cut(strings.TrimSpace(string(line)), " ")
		files[path] = file
	}
	lookup := func(path string) (io.ReadCloser, error) { return os.Open(files[path]) }
	return Environment{Packages: testPackages{goimporter.ForCompiler(token.NewFileSet(), "gc", lookup)}, Store: "store"}
})

// newScope returns the scope in which the tests' cells run.
func newScope() Scope {
	s := Scope{Serial: 1, Variables: map[string]carry.Variable{
		"x":  {Type: "int", Cell: 1},
		"m":  {Type: "*gonum.org/v1/gonum/mat.Dense", Cell: 1},
		"ch": {Type: "chan int", Cell: 1, SaveError: "it holds a chan int"},
	}}
	s, _ = s.Apply(Parse("func getX() int { return x }\nfunc norm() float64 { return m.Norm(2) }", 1), Program{}, false)
	s.Serial++
	return s
}

// findFirstError returns the first error in a program.
func findFirstError(text string) error {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "main.go", text, parser.SkipObjectResolution)
	if err == nil {
		_, err = (&types.Config{Importer: getEnvironment().Packages}).Check("main", fset, []*ast.File{file}, nil)
	}
	return err
}

var rewrites = []struct {
	cell       string
	has, lacks string // in the program, as patterns
	err        string // of the rewrite or the compiler
}{
	{cell: "1 + 2", has: `nb.Show\(1 \+ 2\)`, lacks: `carry|progress|flag`},
	{cell: "fmt.Println(1)", lacks: `nb\.`},
	{cell: "fmt.Sprint(1)", has: `nb.Show\(fmt.Sprint`},
	{cell: "fmt.Sprint(1);", lacks: `Show`},
	{cell: "println(1)", lacks: `Show`},
	{cell: `strconv.Atoi("1")`, has: `nb.Show\(nb.Must\(strconv`},
	{cell: `os.Remove("f")`, has: `nb.Must\(0, os.Remove`, lacks: `Show`},
	{cell: `io.EOF`, has: `nb.Show\(io.EOF\)`},
	{cell: `strings.Cut("a", "b")`, has: `nb.Show\(strings.Cut`},
	{cell: "ctx.Err() == nil", has: `progress.Display`},
	{cell: "y := 1", has: `y := 1; cell.Declare\("y", "int", &y\)`, lacks: `Load|gonum|getX`},
	{cell: "y := 1\ny := \"a\"\nvar y = 2.5", has: `"float64", &y`},
	{cell: "var y float64\ny, z := 1, 2", lacks: `"y", "int"`},
	{cell: "var y = 1", has: `(?s)var y = 1.*func main.*Declare\("y"`},
	{cell: "var x = x + 1", has: `Load.*"x": &x`},
	{cell: "getX()", has: `"x": &x`, lacks: `gonum`},
	{cell: "x := 2\ngetX()", has: `x := 2; x.Set\(&x\)`, lacks: `"x": &x`},
	{cell: "getX()\nx := 2", has: `Bind\[int\]\("x", ""\)`},
	{cell: "func f(x, ch int) int { return x + ch }\nf(1, 2)", lacks: `carry`},
	{cell: "func f() int { return <-ch }", lacks: `carry`},
	{cell: "func f() int { return y }\ny := 1\nf()", has: `Bind\[int\]\("y", "a func uses y before line 2`},
	{cell: "x := \"a\"\nx := len(x)\ngetX()"},
	{cell: "os.Exit(x)", has: `os.Exit\(cell.CommitOnSuccess\(x\)\)`},
	{cell: "rand.IntN(2)", has: `"math/rand/v2"`},
	{cell: "rand.Intn(2)", has: `"math/rand"`},
	{cell: "import \"crypto/rand\"\n_ = rand.Int", has: `"crypto/rand"`},
	{cell: "import (\"os\"; . \"math\"; . \"sort\")\nPi", has: `\. "math"`, lacks: `"os"|"sort"`},
	{cell: "strings := strings.Fields(\"a\")\nfunc f() int { return len(strings) + len(strings.Fields(\"b\")) }\nf()"},
	{cell: "type T struct{}\nfunc (T) M() {}\nfunc(T) {}(T{})\nT{}.M()"},
	{cell: "type T struct{}\nfunc (T) M[E any](e E) E { return e }\nT{}.M(x)", has: `nb.Show\(T\{\}.M\(x\)\)`},
	{cell: "type G[E any] struct{}\nfunc() G[int] { return G[int]{} }()", has: `nb.Show\(func\(\) G`},
	{cell: "type A struct{ ch int }\ntype B struct{ A }\nB{ch: 1}", lacks: `carry`},
	{cell: "json.Marshal(1)", has: `"encoding/json"`},
	{cell: "json.MarshalWrite(io.Discard, 1)", has: `"encoding/json/v2"`},
	{cell: "x = 1\nx", has: `Declare\("x"`, lacks: `Load`},
	{cell: "ch = make(chan int)\n_ = ch", lacks: `Load`},
	{cell: "x = getX()", has: `Load`},
	{cell: "x, y := 1, 2", lacks: `Load`},
	{cell: "y := 1\ny, z := \"a\", 2", has: `"y", "string"`},
	{cell: "f := func() int { return x }", has: `Capture\("closure", func\(\) int \{ return x \}, &x\)`},
	{cell: "var f func()\nfor range 2 { f = func() {} }\nfunc() {}()", lacks: `Capture`},
	{cell: "var f func()\n{ const c = 1; f = func() { _ = c } }", lacks: `Capture`},
	{cell: "func init() {}\nfunc init() {}\nvar y int\ny++", has: `var y int.*\ninit\(\); init\(\); y\+\+`},
	{cell: "func init_x() {}", lacks: `func init\(`},
	{cell: "_ = ctx\nfor { _ = context.Cause(ctx) }", has: `ExitIfStopped\(\); for \{lifecycle.ExitIfStopped`},
	{cell: "for ctx.Err() == nil { _ = context.Cause(ctx) }", lacks: `ExitIfStopped`},
	{cell: "fmt.Scanln(&x);", has: `input.Scanln\(&x\)`},
	{cell: "var r io.Reader = os.Stdin\nos.Stdin = os.Stdin", has: `(?s)r io.Reader = input.GetReader.*os.Stdin = input.GetFile`},
	{cell: "func f() io.Reader { return os.Stdin }\n_ = io.Reader(os.Stdin)", lacks: `GetFile`},
	{cell: "package main\nfunc main() { y := x; _ = y }", has: `Load`, lacks: `Declare|flag`},
	{cell: "var y = 1\n%% -v\nz := y\n_ = z", has: `flag.Parse`, lacks: `Declare\("z"`},

	{cell: "_ = 1\n  _ = <-ch", err: "Cell[2]:2:9: cannot use ch"},
	{cell: "\n\nx := (", err: "Cell[2]:"},
	{cell: "%%\n}; func f() {", err: "has no matching {"},
	{cell: "func main() {}\nx++", err: "func main"},
	{cell: "f(func() {\n\tx++\n\n", err: "Cell[2]:1:10: this { has no matching }"},
	{cell: "func f() {\n\tx := [\n", err: "Cell[2]:2:7: this [ has no matching ]"},
	{cell: "if true {}\n}", err: "Cell[2]:2:1: this } has no matching {"},
	{cell: "%wasm", err: "%wasm is not supported"},
	{cell: "x := := 1\nfunc() {", err: "Cell[2]:1:6: expected operand"},
	{cell: "if x > 0 { ch = nil }\n_ = ch", err: "cannot use ch"},
	{cell: "func f() string { return y }\ny := 1", err: "Cell[2]:1:26: cannot use y (variable of type int)"},
	{cell: "!ls\nfunc f() {}; y := strings.Count(\"\", nothing)", err: "Cell[2]:2:37: undefined: nothing"},
	{cell: "type (\n\tA int\n\tB nothing\n)", err: "Cell[2]:3:4: undefined: nothing"},
	{cell: "x := \"a\"\ngetX()", err: "Cell[1]:1:26: cannot use x"},
	{cell: "%%\n1 + 2", err: "Cell[2]:2:1: 1 + 2 (untyped int constant 3) is not used"},
}

func TestRewrite(t *testing.T) {
	for _, test := range rewrites {
		program, err := Parse(test.cell, 2).Rewrite(newScope(), getEnvironment())
		if err == nil {
			err = findFirstError(program.Text)
		}
		text := RestoreNames(directives.ReplaceAllString(program.Text, ""))
		switch {
		case (err != nil) != (test.err != "") || err != nil && !strings.Contains(RestoreNames(err.Error()), test.err):
			t.Errorf("%q: error %v, expected %q\n%s", test.cell, err, test.err, text)
		case !regexp.MustCompile(test.has).MatchString(text):
			t.Errorf("%q: the program lacks %s:\n%s", test.cell, test.has, text)
		case test.lacks != "" && regexp.MustCompile(test.lacks).MatchString(text):
			t.Errorf("%q: the program has %s:\n%s", test.cell, test.lacks, text)
		}
	}
}

func TestOmissionTags(t *testing.T) {
	environment := getEnvironment()
	environment.DetectFormat = func(path string) Format {
		return map[string]Format{"text": OtherFormat, "book": WorkbookFormat, "lines": JSONFormat}[path]
	}
	for code, expected := range map[string]string{
		`table.Read("text", table.Options{Label: "y"})`:           "encodings json parquet xlsx",
		`table.ReadContext(ctx, "book", table.Options{})`:         "encodings json parquet",
		`table.Read("lines", table.Options{Encoding: "gbk"})`:     "parquet xlsx",
		`table.Read("absent", *new(table.Options))`:               "",
		`table.ReadStructs([]struct{ a int }{}, table.Options{})`: "encodings json parquet xlsx",
		`table.WriteFile(fmt.Sprint(1)+".Parquet", nil)`:          "encodings json xlsx",
		`table.WriteFile(fmt.Sprint(1), nil)`:                     "encodings",
		`fmt.Println(table.Read == nil)`:                          "",
	} {
		program, err := Parse(code, 2).Rewrite(newScope(), environment)
		if actual := strings.NewReplacer("qnn_no", "", ",", " ").Replace(program.OmissionTags[tablePath]); err != nil || actual != expected {
			t.Errorf("%s: omitted = %q, %v; expected %q", code, actual, err, expected)
		}
	}
}

func TestCommands(t *testing.T) {
	for text, expected := range map[string][]string{ // the commands, and then the placeholder
		"% \n!\n%":                         {"func main() {}"},
		"!echo a\\\nb\r\n%ls":              {"!echo a b", "%ls", "func main() {}"},
		"//gonb:%% -v\nx := 1":             {"%args -v\nfunc main() {}"},
		"%exec f 1":                        {"%args 1\nfunc main() {}"},
		"%exec":                            {"% exec", "func main() {}"},
		"x, _ := `\n%ls`, 1":               {"func main() {}"},
		"%test\nfunc TestA(*testing.T) {}": {"%test\nfunc TestA() {}"},
	} {
		if c := Parse(text, 1); !slices.Equal(append(c.Commands, c.FormatPlaceholder()), expected) {
			t.Errorf("%q: %q and %q, expected %q", text, c.Commands, c.FormatPlaceholder(), expected)
		}
	}
}

func TestApply(t *testing.T) {
	for _, test := range []struct {
		text, cellID       string
		failed             bool
		declared, replaced string
	}{
		{"func x() {}", "", false, "[T T.M getX norm x]", "[x]"},
		{"func x() {}\nfunc f() {}\nvar v = 1", "", true, "[T T.M f getX norm]", "[]"},
		{"type T string", "", false, "[T T.M getX norm]", "[]"},
		{"type T string", "types", false, "[T getX norm]", "[]"},
	} {
		s := newScope()
		s.CellID = "types"
		s, _ = s.Apply(Parse("type T int\nfunc (T) M() {}", 2), Program{}, false)
		s.Serial, s.CellID = s.Serial+1, test.cellID
		s, replaced := s.Apply(Parse(test.text, 3), Program{}, test.failed)
		if declared := slices.Sorted(maps.Keys(s.ListDeclarations())); fmt.Sprint(declared) != test.declared || fmt.Sprint(replaced) != test.replaced {
			t.Errorf("%+v: declared %v and replaced %v", test, declared, replaced)
		}
	}
}

func TestHasAssigningPanel(t *testing.T) {
	const interact = "widget.Interact(ctx, func(context.Context, *widget.Panel) { %s })"
	for text, expected := range map[string]bool{
		fmt.Sprintf(interact, "y := x; y++; _ = getX()"):                              false,
		"y := 0\ny++\n" + fmt.Sprintf(interact, "_ = y"):                              false,
		"func f() { var y int; y++ }\n" + fmt.Sprintf(interact, "f()"):                false,
		fmt.Sprintf(interact, "y := make([]int, x); y[0]++; _ = m.At(0, 0)"):          false,
		"y := []*int{&x}\n" + fmt.Sprintf(interact, "z := y[0]; *z = 1"):              true,
		"y := map[int]int{}\n" + fmt.Sprintf(interact, "delete(y, 1)"):                true,
		"var y strings.Builder\n" + fmt.Sprintf(interact, "y.Reset()"):                true,
		"func f(y []int) { y[0] = 1 }\nvar y []int\n" + fmt.Sprintf(interact, "f(y)"): true,
		fmt.Sprintf(interact, "x = 1"):                                                true,
		"y := []int{0}\n" + fmt.Sprintf(interact, "y[0]++"):                           true,
		"func f() { x++ }\n" + fmt.Sprintf(interact, "f()"):                           true,
		"y := 0\nf := func() { y++ }\n" + fmt.Sprintf(interact, "f()"):                true,
		"func f(context.Context, *widget.Panel) { x++ }\nwidget.Interact(ctx, f)":     true,
	} {
		if program, err := Parse(text, 2).Rewrite(newScope(), getEnvironment()); err != nil || program.HasAssigningPanel != expected {
			t.Errorf("%q: %v and error %v, expected %v", text, program.HasAssigningPanel, err, expected)
		}
	}
}

func TestComplete(t *testing.T) {
	const types = "type A struct{ inner int }\ntype B struct{ A; Outer int }\nfunc (*A) Mutate() {}\n"
	for text, expected := range map[string]string{
		"m.Nor‸":                          "[Norm]",
		"m.cap‸":                          "[Caps]",
		"strings.ToUp‸(1)":                "[ToUpper ToUpperSpecial]",
		"get‸":                            "[getX]",
		"later1 := 1\nlate‸\nlater2 := 2": "[later1]",
		"datas‸":                          "[datasets]",
		"fallt‸":                          "[fallthrough]",
		types + "var b B\nb.‸":            "[A Outer inner Mutate]",
		types + "B{Out‸}":                 "[Outer]",
		"func f(arg int) { if ar‸":        "[arg]",
		"_ = \"get‸\"":                    "[]",
		"// get‸":                         "[]",
	} {
		before, after, _ := strings.Cut(text, "‸")
		if matches, _ := Complete(before+after, len(before), newScope(), getEnvironment()); fmt.Sprint(matches) != expected {
			t.Errorf("%q: %v, expected %s", text, matches, expected)
		}
	}
}

func TestDraft(t *testing.T) {
	for cell, expected := range map[string]string{
		"m.‸":                   "m.‸_",
		"f(strings.To‸Upper":    "f(strings.To‸Upper)",
		"func g() { if x > ge‸": "x > ge‸}",
		"%%\n_ = \"é\" + getX‸": "\"é\" + getX‸",
	} {
		before, after, _ := strings.Cut(cell, "‸")
		d := NewDraft(before+after, len(before), newScope(), getEnvironment())
		if actual := RestoreNames(d.Text[:d.Cursor] + "‸" + d.Text[d.Cursor:]); !strings.Contains(actual, expected) || !strings.Contains(actual, "var m *mat.Dense") {
			t.Errorf("%q: the draft is\n%s", cell, actual)
		}
	}
}

// fatalToGoNB matches the lines that crash GoNB.
var fatalToGoNB = regexp.MustCompile(`(?m)^(//gonb:)?([%!][ \t]+$|%exec|//line )`)

func FuzzRewrite(f *testing.F) {
	for _, test := range rewrites {
		f.Add(test.cell, uint(len(test.cell)/2))
	}
	f.Add("% \n%exec\tf\n%%script\n/*line a:9*/", uint(0))
	f.Fuzz(func(t *testing.T, text string, cursor uint) { checkRobustness(t, text, cursor) })
}

// TestRewriteOfAnyPhrases reaches further into the rewrite than random bytes do.
func TestRewriteOfAnyPhrases(t *testing.T) {
	phrase := rapid.SampledFrom(strings.Split("x := 1|x := x|x := \"\"|var x, y = y, x|var (y = 1; z = y)|y, x := m, 2|max := max|"+
		"getX := getX()|getX()|norm|x|ch|ctx := ctx|init := 1|main := 1|L:|goto L|return|{}|{ x := 1 }|os.Exit(x)|fmt := fmt.Sprint|"+
		"func f() { y++; max = 1 }|f()|func init() { x++ }|func main() {}|func (T) String() string { return x }|type T int|type x T|"+
		"const (x = iota; y)|var ()|import ()|import . \"os\"|import x \"os\"|func () f() {}|func (T) G[E any]() {}|func _()|var _ = x|package p|"+
		"%%|%test|%exec f|%exec )|!x \\|(|)|{|}|`|/*|*/|//|.|,|func|var|if|x.|f := func() { x++ }|ch = nil|x, z := \"\", 1|_ = ctx|fmt.Scan(&x)|os.Stdin|widget.Interact(ctx, f)|func init_a() {}", "|"))
	rapid.Check(t, func(t *rapid.T) {
		var text string
		for _, p := range rapid.SliceOfN(phrase, 1, 6).Draw(t, "phrases") {
			text += p + rapid.SampledFrom([]string{"\n", "\n", ";", " "}).Draw(t, "separator")
		}
		checkRobustness(t, text, rapid.Uint().Draw(t, "cursor"))
	})
}

func checkRobustness(t interface{ Errorf(string, ...any) }, text string, cursor uint) {
	c := Parse(text, 2)
	program, err := c.Rewrite(newScope(), getEnvironment())
	if err == nil {
		if _, err := parser.ParseFile(token.NewFileSet(), "", program.Text, parser.SkipObjectResolution); err != nil {
			t.Errorf("the program does not parse: %v\n%s", err, program.Text)
		}
		newScope().Apply(c, program, false)
	}
	if text := strings.Join(append(c.Commands, c.FormatPlaceholder()), "\n"); c.Script == "" && fatalToGoNB.MatchString(text) {
		t.Errorf("GoNB would be given %q", text)
	}
	at := int(cursor % uint(len(text)+1))
	if d := NewDraft(text, FindSubject(text, at), newScope(), getEnvironment()); d.Cursor > len(d.Text) {
		t.Errorf("the cursor is at %d of %d", d.Cursor, len(d.Text))
	}
	if _, start := Complete(text, at, newScope(), getEnvironment()); start > at {
		t.Errorf("completion starts at %d, after the cursor at %d", start, at)
	}
}
