package cell

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

// An Environment is what a rewrite needs to know besides the cells.
type Environment struct {
	Packages Packages
	Store    string   // the directory of the carried variables
	Files    []string // the text of the main package's other files

	// DetectFormat, if not nil, returns the format of the file at a path.
	DetectFormat func(path string) Format
}

// Packages describes the packages that cells can import.
type Packages interface {
	types.Importer

	// Preload announces imports, which may be quicker to load together.
	Preload(paths []string)

	// FindPackage returns the path of a package with the given name and members, or "".
	FindPackage(name string, members []string) string
}

// A Program is a rewritten cell.
type Program struct {
	// Text is a Go file. Its line directives give each position in a cell as
	// that cell's label, line and column.
	Text string

	Imports []string

	// OmissionTags gives, by import path, the comma-separated build tags that omit code which the
	// program cannot reach.
	OmissionTags map[string]string

	// Commits is true if the cell has not succeeded unless it has saved its variables.
	Commits bool

	// UsesContext is true if Stop cancels a context, rather than ending the process.
	UsesContext bool

	// HasAssigningPanel is true if a widget's function assigns to variables outside it.
	HasAssigningPanel bool

	// Reinitialized are the variables that later cells initialize again if their
	// values cannot be saved.
	Reinitialized []string

	closures    map[string]closure
	modified    map[string]bool
	initNames   map[string][]string
	reusedNames []string
}

// Rewrite returns the program that runs c after the cells that left scope. It
// reports syntax errors and the use of variables that were not carried, and
// leaves all other errors to the compiler.
func (c *Cell) Rewrite(scope Scope, env Environment) (Program, error) {
	if c.err != nil {
		return Program{}, c.err
	}
	source := newProgram(c, scope, env)
	source.resolveNames()
	source.resolveShortDeclarations()
	p, err := source.newPlan()
	if err != nil {
		return Program{}, err
	}
	result := Program{
		OmissionTags: p.chooseOmissionTags(p.live), Commits: p.savesVariables(), UsesContext: p.usesContext(),
		HasAssigningPanel: p.hasAssigningPanel(), closures: p.closures, modified: p.findModified(),
		initNames: p.listInitNames(), reusedNames: p.reusedNames,
	}
	for _, u := range p.initialized {
		for _, n := range u.names {
			if (c.IsStock || u.serial < scope.Serial) && !result.modified[n.key] {
				result.Reinitialized = append(result.Reinitialized, n.key)
			}
		}
	}

	// The order of these edits is that of their insertions at one offset.
	inits := p.callInits()
	if result.UsesContext {
		p.insertStopChecks()
	}
	if !c.IsStock {
		p.showLastValue()
	}
	p.requestsInput = p.callsFunc(GonbuiPath, "RequestInput")
	isUsed := map[string]bool{}
	for _, u := range p.live {
		p.adaptCalls(u)
		p.useBindings(u)
		if p.savesVariables() {
			p.captureClosures(u)
		}
		forEachName(u.file, func(id *ast.Ident, _ ast.Node) {
			if o := p.info.Uses[id]; o != nil && o.Pkg() != nil {
				isUsed[o.Pkg().Path()] = true
			}
		})
	}
	p.declareVariables()
	p.servePanelsBeforeDefers()

	// Go initializes variables in the order of their text, so loading comes first.
	loader := p.formatLoader(result.UsesContext)
	var carried, others strings.Builder
	for _, u := range p.live {
		if u.applyEdits(); u.variable != nil {
			carried.WriteString(u.text)
		} else {
			others.WriteString(u.text)
		}
	}
	text := carried.String() + generatedDirective + loader + others.String() + generatedDirective + inits
	text += p.formatMain(text, result.UsesContext)
	imports, paths := p.formatImports(text, func(path string) bool { return isUsed[path] })
	for _, path := range paths {
		if err := p.failed[path]; err != nil && path != "C" {
			return Program{}, err
		}
	}
	result.Text, result.Imports = filePrefix+"\n"+imports+text, paths
	return result, nil
}

// formatMain returns the func main of a program whose other text is given.
func (p *plan) formatMain(text string, usesContext bool) string {
	isImported := func(path string) bool { return p.aliases[path] != "" && strings.Contains(text, p.aliases[path]) }
	hasOwnMain := slices.ContainsFunc(p.decls, decl.isMain)
	var lines []string
	if !hasOwnMain && (p.IsStock || isImported("flag")) {
		lines = append(lines, p.getAlias("flag")+".Parse()")
	}
	lines = append(lines, p.formatInitialized()...)
	body, commit := "func() {}", "func() {}"
	if p.hasBody || hasOwnMain {
		body = mainName
	}
	if usesContext && !p.IsTest {
		commit = fmt.Sprintf("func() { %s.DeclareIfUnreachable(%q, %s.GetStoppedModel()); %[1]s.Commit() }",
			cellName, StoppedModelName, p.getAlias(nbPath+"/lifecycle"))
	} else if p.savesVariables() {
		commit = cellName + ".Commit"
	}
	if usesContext || isImported(widgetPath) {
		lines = append(lines, p.getAlias(nbPath+"/lifecycle")+".Run("+body+", "+commit+")")
	} else {
		lines = append(lines, body+"()", commit+"()")
	}
	return "func main() {\n" + strings.Join(lines, "\n") + "\n}\n"
}
