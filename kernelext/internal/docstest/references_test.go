package docstest

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/kernelext/internal/labtest"
)

// listReferences returns the inline code of p, its shell lines without
// comments, and the test names in its "tested by" comments.
func (p page) listReferences() []string {
	references := slices.Clone(p.spans)
	for _, b := range p.blocks {
		references = append(references, b.test)
		if b.language == "sh" {
			for line := range strings.Lines(b.code) {
				command, _, _ := strings.Cut(line, "#")
				references = append(references, strings.TrimSpace(command))
			}
		}
	}
	return references
}

func TestLanguages(t *testing.T) {
	forEachPage(t, func(t *testing.T, _ string, p page) {
		for _, b := range p.blocks {
			if !slices.Contains([]string{"go", "sh", "text"}, b.language) {
				t.Errorf("code block language = %q, expected go, sh or text:\n%s", b.language, b.code)
			}
		}
	})
}

var (
	pathPattern = regexp.MustCompile(`(?:^|\s)((?:\./)?(?:internal|qnn|kernelext|notebooks|docs|docker|\.ci)/[\w./-]*)`)
	namePattern = regexp.MustCompile(`(?:^|[^\w./])([a-z]+)\.([A-Z]\w*)`)
	testPattern = regexp.MustCompile(`^(?:Test|Benchmark|Fuzz)[A-Z]\w*`)
	flagPattern = regexp.MustCompile(` -(run|bench|fuzz)[ =]['"^]*(\w+)`)
)

// TestReferences checks the paths, library identifiers and test names that pages refer to.
func TestReferences(t *testing.T) {
	byPackage, byDir := collectDeclarations(t)
	forEachPage(t, func(t *testing.T, _ string, p page) {
		for _, reference := range p.listReferences() {
			var scope []string // the names declared in the referenced directories
			for _, m := range pathPattern.FindAllStringSubmatch(reference, -1) {
				path := filepath.Join(repositoryRoot, strings.TrimSuffix(m[1], "..."))
				if _, err := os.Stat(path); err != nil {
					t.Errorf("%s: path %s does not exist", reference, m[1])
				}
				scope = append(scope, byDir[path]...)
			}
			for _, m := range namePattern.FindAllStringSubmatch(reference, -1) {
				if names, isLibraryPackage := byPackage[m[1]]; isLibraryPackage && !slices.Contains(names, m[2]) {
					t.Errorf("%s: package %s does not declare %s", reference, m[1], m[2])
				}
			}
			if test := testPattern.FindString(reference); test != "" && !slices.Contains(byPackage["tests"], test) {
				t.Errorf("test %s does not exist", test)
			}
			for _, m := range flagPattern.FindAllStringSubmatch(reference, -1) {
				isSelected := func(name string) bool { return testPattern.MatchString(name) && strings.Contains(name, m[2]) }
				if strings.Contains(reference, "go test") && !slices.ContainsFunc(scope, isSelected) {
					t.Errorf("%s: -%s matches no test", reference, m[1])
				}
			}
		}
	})
}

// collectDeclarations returns the top-level names in the checkout, by package and by
// directory. Names in test files are listed under the package "tests".
func collectDeclarations(t *testing.T) (byPackage, byDir map[string][]string) {
	byPackage, byDir = map[string][]string{}, map[string][]string{}
	visit := func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		pkg, dir := file.Name.Name, filepath.Dir(path)
		if strings.HasSuffix(path, "_test.go") {
			pkg = "tests"
		}
		ast.Inspect(file, func(node ast.Node) bool {
			var names []*ast.Ident
			switch n := node.(type) {
			case *ast.FuncDecl:
				if n.Recv != nil {
					return false
				}
				names = []*ast.Ident{n.Name}
			case *ast.TypeSpec:
				names = []*ast.Ident{n.Name}
			case *ast.ValueSpec:
				names = n.Names
			}
			for _, name := range names {
				byPackage[pkg], byDir[dir] = append(byPackage[pkg], name.Name), append(byDir[dir], name.Name)
			}
			return names == nil
		})
		return nil
	}
	labtest.Check(t, filepath.WalkDir(filepath.Join(repositoryRoot, "qnn"), visit))
	labtest.Check(t, filepath.WalkDir(filepath.Join(repositoryRoot, "kernelext"), visit))
	return byPackage, byDir
}

var commandPattern = regexp.MustCompile(`^(?:qnnlab|go run \.) \[?([a-z]+)\b`)

// checkCommands checks each subcommand and flag of qnnlab against its help.
func checkCommands(t *testing.T, lab *labtest.Lab, p page) {
	for _, reference := range p.listReferences() {
		m := commandPattern.FindStringSubmatch(reference)
		if m == nil || m[1] == "help" { // "qnnlab help help" is not a valid command
			continue
		}
		help := strings.Fields(runCommand(t, lab.Command(t.Context(), "help", m[1])))
		for _, flag := range regexp.MustCompile(`--[a-z-]+`).FindAllString(reference, -1) {
			if !slices.Contains(help, flag) {
				t.Errorf("%s: unknown flag %s", reference, flag)
			}
		}
	}
}
