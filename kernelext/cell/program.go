package cell

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/qnnlab/qnnlab/kernelext/nb/carry"
)

// marker is a letter that every generated name has, with or without a number after it.
// The numbers from 1 are those of import aliases.
const marker = "ˍ"

// The names that generated code declares.
const (
	mainName    = "main" + marker + "0"
	contextName = "ctx" + marker + "0"
	cellName    = "cell" + marker + "0"
	loaderName  = "loader" + marker + "0"
)

// The suffixes that derive a generated name from the name of a variable.
const (
	bindingSuffix   = marker + "01" // its carry.Binding
	capturedSuffix  = marker + "02" // its address in a closure's constructor
	temporarySuffix = marker + "03" // holds a value to be assigned to it
)

var (
	dereference = regexp.MustCompile(`\(\*([\pL\pN_]+)` + marker + `0[12](?:\.Get\(\))?\)|\*([\pL\pN_]+)` + marker + `0[12](?:\.Get\(\))?`)
	suffix      = regexp.MustCompile(marker + `\d*`)
)

// RestoreNames restores the user's own names in a message about a rewritten cell.
func RestoreNames(message string) string {
	return suffix.ReplaceAllString(dereference.ReplaceAllString(message, "$1$2"), "")
}

// generatedDirective starts text that belongs to no cell.
const generatedDirective = "\n//line generated:1:1\n"

// A program is a cell and the declarations that it might need, during the rewrite.
type program struct {
	*Cell
	scope Scope
	env   Environment

	units        []*unit
	body         *unit             // the cell's statements, if it has any
	locals       []string          // the variables that they declare
	nestedBlocks int               // the blocks that were opened to declare one again
	reusedNames  []string          // the locals that a := assigns to, rather than declares
	imports      []decl            // the newest first
	aliases      map[string]string // by import path
	failed       map[string]error  // by import path

	// The results of the last check.
	fset   *token.FileSet
	pkg    *types.Package
	info   *types.Info
	errors map[token.Pos]bool
}

// A unit is one declaration of a program. It is checked as a file of its own.
type unit struct {
	decl
	variable   *carry.Variable // set if names[0] is a carried variable
	ident      string          // that variable's name in Go
	isExternal bool            // it is another file of the package, and is not edited
	isClosure  bool            // it is the constructor of a carried closure

	file   *ast.File
	header int // the length of the file's text before the unit's
	edits  []edit
}

func newProgram(c *Cell, scope Scope, env Environment) *program {
	p := &program{Cell: c, scope: scope, env: env, locals: c.listLocals(), aliases: map[string]string{}, failed: map[string]error{}}
	isDeclared := map[string]bool{}
	for _, text := range env.Files {
		p.units = append(p.units, &unit{text: text, isExternal: true})
		if file, _ := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution); file != nil {
			for _, d := range file.Decls {
				for _, id := range getDeclaredNames(d) {
					isDeclared[id.Name] = isDeclared[id.Name] || getReceiverName(d) == ""
				}
			}
		}
	}
	var last []*unit // text that does not parse would consume the text after it
	for _, d := range listVisible(scope.addCell(c)) {
		switch {
		case d.kind == token.IMPORT:
			p.imports = slices.Insert(p.imports, 0, d)
		case d.kind == token.ILLEGAL:
			last = append(last, &unit{decl: d})
		case p.isIncluded(d):
			p.units = append(p.units, &unit{decl: d})
			for _, n := range d.names {
				isDeclared[n.key] = true
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(scope.Variables)) {
		if !isDeclared[key] {
			p.addVariable(key)
			isDeclared[key] = true
		}
	}
	for _, key := range slices.Sorted(maps.Keys(scope.closures)) {
		p.addClosure(key, scope.closures[key])
	}
	nb := p.getAlias(nbPath)
	p.addGenerated(token.VAR, contextName, fmt.Sprintf("var %s = %s.Display(%s.Context())", contextName, p.getAlias(nbPath+"/progress"), nb))
	for _, d := range prelude {
		if key := d.names[0].key; !isDeclared[key] {
			p.addGenerated(d.kind, key, strings.ReplaceAll(d.text, "nb.", nb+"."))
		}
	}
	if c.hasBody {
		p.body = &unit{kind: token.FUNC, text: generatedDirective + c.formatBody(mainName), serial: scope.Serial}
		p.units = append(p.units, p.body)
	}
	p.units = append(p.units, last...)
	return p
}

// prelude is what every cell has, unless the user declares the same name.
var prelude = []decl{
	{kind: token.VAR, names: []name{{key: "ctx"}}, text: `// ctx is canceled by Stop. A long call that is given it shows its progress.
var ctx = ` + contextName},
	{kind: token.FUNC, names: []name{{key: "Show"}}, text: `// Show displays each value below the cell, in order with printed text.
func Show(values ...any) { nb.Show(values...) }`},
	{kind: token.FUNC, names: []name{{key: "Must"}}, text: `// Must returns value, or fails the cell with err. It accepts the model of a stopped fit.
func Must[T any](value T, err error) T { return nb.Must(value, err) }`},
}

func (p *program) addGenerated(kind token.Token, key, text string) *unit {
	u := &unit{kind: kind, text: generatedDirective + "\n" + text + "\n", names: []name{{key: key}}}
	p.units = append(p.units, u)
	return u
}

// isIncluded reports whether the program has the declaration d itself. A var of an
// earlier cell is otherwise replaced by its carried value.
func (p *program) isIncluded(d decl) bool {
	switch {
	case d.serial == p.scope.Serial || d.isFlag():
		return true
	case d.isBlank():
		return d.isRepeated && p.IsStock
	case d.kind != token.VAR || d.isRepeated && p.IsStock:
		return true
	}
	return slices.ContainsFunc(d.names, func(n name) bool {
		v, ok := p.scope.Variables[n.key]
		return n.key != "_" && (!ok || v.SaveError != "" && (p.IsStock || d.isRepeated && d.hasValue))
	})
}

// addVariable declares a carried variable, and refers to the types and funcs that it holds.
func (p *program) addVariable(key string) {
	v := p.scope.Variables[key]
	text := fmt.Sprintf("var %s %s\n", p.getGlobalName(key), p.formatType(cmp.Or(v.Type, "any")))
	for _, held := range p.formatHeldTypes(v) {
		text += "var _ *" + held + "\n"
	}
	for _, held := range v.HeldFuncs {
		text += "var _ = " + p.formatType(held) + "\n"
	}
	u := p.addGenerated(token.VAR, key, text)
	u.variable, u.ident = &v, p.getGlobalName(key)
}

// getGlobalName returns the package-level name of the variable key, which must
// not shadow a predeclared name that other code uses.
func (p *program) getGlobalName(key string) string {
	_, isBuiltin := types.Universe.Lookup(key).(*types.Builtin)
	_, isType := types.Universe.Lookup(key).(*types.TypeName)
	if key == "init" || key == "main" || isBuiltin || isType {
		return key + marker
	}
	return key
}

// importer serves the type checker, and records the imports that fail.
type importer struct{ *program }

func (p importer) Import(path string) (*types.Package, error) {
	pkg, err := p.env.Packages.Import(path)
	if err != nil {
		p.failed[path] = err
	}
	return pkg, err
}

// checkTypes applies the pending edits, and then parses and type-checks the units. It
// continues past errors, which the compiler reports later.
func (p *program) checkTypes() {
	p.fset, p.errors = token.NewFileSet(), map[token.Pos]bool{}
	var files []*ast.File
	var paths []string
	for _, u := range p.units {
		u.applyEdits()
		header := ""
		if !u.isExternal {
			imports, used := p.formatImports(u.text, func(string) bool { return true })
			header, paths = filePrefix+"\n"+imports, append(paths, used...)
		}
		u.file, _ = parser.ParseFile(p.fset, "", header+u.text, parser.SkipObjectResolution|parser.AllErrors)
		u.header = len(header)
		files = append(files, u.file)
	}
	p.env.Packages.Preload(paths)
	p.info = &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
	}
	config := types.Config{Importer: importer{p}, FakeImportC: true, Error: func(err error) {
		if e, ok := err.(types.Error); ok && !e.Soft {
			p.errors[e.Pos] = true
		}
	}}
	p.pkg, _ = config.Check("main", p.fset, files, p.info)
}

// getStatements returns the cell's statements, and the block that holds them all.
func (p *program) getStatements() (statements []ast.Stmt, outer *ast.BlockStmt) {
	if p.body == nil {
		return nil, nil
	}
	for _, d := range p.body.file.Decls {
		if f, ok := d.(*ast.FuncDecl); ok && f.Body != nil && outer == nil {
			outer, statements = f.Body, slices.Clone(f.Body.List)
		}
	}
	for range p.nestedBlocks {
		last := len(statements) - 1
		if block, ok := statements[last].(*ast.BlockStmt); ok {
			statements = append(statements[:last], block.List...)
		}
	}
	return statements, outer
}

// forEachName calls f with each identifier in n that does not follow a dot, and the
// node that holds it.
func forEachName(n ast.Node, f func(id *ast.Ident, parent ast.Node)) {
	ast.PreorderStack(n, nil, func(n ast.Node, stack []ast.Node) bool {
		if id, ok := n.(*ast.Ident); ok && len(stack) == 0 {
			f(id, nil)
		} else if ok {
			switch parent := stack[len(stack)-1].(type) {
			case *ast.File:
			case *ast.SelectorExpr:
				if parent.Sel != id {
					f(id, parent)
				}
			default:
				f(id, parent)
			}
		}
		return true
	})
}

// isUnresolved reports whether id refers to something that the check did not find.
func (p *program) isUnresolved(id *ast.Ident) bool {
	_, defines := p.info.Defs[id]
	return !defines && p.info.Uses[id] == nil && id.Name != "_"
}

// hasErrors reports whether the type checker found an error in n.
func (p *program) hasErrors(n ast.Node) bool {
	for pos := range p.errors {
		if n.Pos() <= pos && pos <= n.End() {
			return true
		}
	}
	return false
}

// formatPosition returns pos as errors give it.
func (p *program) formatPosition(pos token.Pos) string { return p.fset.Position(pos).String() }

// getGlobal returns the package-level variable that id refers to, or nil.
func (p *program) getGlobal(id *ast.Ident) *types.Var {
	if o, ok := p.info.Uses[id].(*types.Var); ok && o.Parent() == p.pkg.Scope() {
		return o
	}
	return nil
}
