package cell

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Library is the path of the module that cells use with no import.
const Library = "github.com/qnnlab/qnnlab"

// GonbuiPath is the package through which a program communicates with GoNB.
const GonbuiPath = "github.com/janpfeifer/gonb/gonbui"

const (
	nbPath     = Library + "/kernelext/nb"
	widgetPath = nbPath + "/widget"
	tablePath  = Library + "/qnn/table"
)

// RuntimePaths are the packages that generated code imports.
var RuntimePaths = []string{"flag", nbPath, nbPath + "/carry", nbPath + "/input", nbPath + "/lifecycle", nbPath + "/progress"}

// knownPackages lists the packages that need neither an import nor a search, after the
// prefix of their paths. Of two with one name, a declaration gets the first that
// has all that it uses.
var knownPackages = [][2]string{
	{Library + "/", `qnn qnn/table qnn/datasets qnn/synth qnn/nn qnn/gmm qnn/dbnn qnn/eval qnn/auto qnn/viz
		qnn/modelfile qnn/paper kernelext/nb kernelext/nb/widget`},
	{"gonum.org/v1/", `gonum/mat gonum/floats gonum/floats/scalar gonum/stat gonum/stat/distuv gonum/stat/distmv
		gonum/stat/combin gonum/optimize gonum/diff/fd gonum/mathext gonum/interp gonum/integrate
		plot plot/plotter plot/plotutil plot/vg plot/vg/vgimg plot/palette`},
	{"github.com/janpfeifer/gonb/", `gonbui gonbui/widgets gonbui/dom gonbui/comms`},
	{"", `bufio bytes cmp compress/gzip container/heap container/list context embed encoding/base64
		encoding/binary encoding/csv encoding/gob encoding/hex encoding/json encoding/json/v2 encoding/json/jsontext
		errors flag fmt html image image/color
		image/draw image/gif image/jpeg image/png io io/fs iter log log/slog maps math math/big math/bits math/cmplx
		math/rand/v2 math/rand crypto/rand crypto/sha256 net net/http net/url os os/exec os/signal path path/filepath
		reflect regexp runtime runtime/debug slices sort strconv strings sync sync/atomic syscall testing
		text/tabwriter text/template html/template time unicode unicode/utf8 unsafe uuid`},
	{"gonum.org/v1/", "plot/vg/draw"},
	{"", "image/color/palette"},
}

var getKnownByName = sync.OnceValue(func() map[string][]string {
	byName := map[string][]string{}
	for _, group := range knownPackages {
		for rest := range strings.FieldsSeq(group[1]) {
			byName[guessPackageName(rest)] = append(byName[guessPackageName(rest)], group[0]+rest)
		}
	}
	return byName
})

var versionSuffix = regexp.MustCompile(`/v\d+$`)

// guessPackageName returns the usual name of the package with the given path.
func guessPackageName(importPath string) string {
	base := strings.TrimPrefix(path.Base(versionSuffix.ReplaceAllString(importPath, "")), "go-")
	if i := strings.IndexFunc(base, func(r rune) bool { return !isLetter(r) }); i >= 0 {
		base = base[:i]
	}
	if !token.IsIdentifier(base) {
		return "pkg"
	}
	return base
}

// getAlias returns the name under which the program imports a package. No name of
// the user's can shadow it.
func (p *program) getAlias(importPath string) string {
	if importPath == "C" {
		p.aliases["C"] = "C"
	} else if p.aliases[importPath] == "" {
		p.aliases[importPath] = guessPackageName(importPath) + marker + strconv.Itoa(len(p.aliases)+1)
	}
	return p.aliases[importPath]
}

// formatImports returns the imports that text needs and their paths, with the blank
// imports and those with a dot that usesDot asks for.
func (p *program) formatImports(text string, usesDot func(path string) bool) (imports string, paths []string) {
	add := func(alias, importPath string) {
		imports, paths = imports+fmt.Sprintf("import %s %q\n", alias, importPath), append(paths, importPath)
	}
	for _, importPath := range slices.Sorted(maps.Keys(p.aliases)) {
		if alias := p.aliases[importPath]; importPath == "C" {
			add("", "C")
		} else if strings.Contains(text, alias+".") || strings.Contains(text, alias+"/*line") {
			add(alias, importPath)
		}
	}
	for _, d := range p.imports {
		if d.hasName("_") || d.hasName(".") && usesDot(d.path) {
			add(d.names[0].key, d.path)
		}
	}
	return imports, paths
}

// listCandidates returns the paths of the packages that key may refer to.
func (p *program) listCandidates(key string) (paths []string) {
	for _, d := range p.imports {
		if d.hasName(key) {
			paths = append(paths, d.path)
		}
	}
	return append(paths, getKnownByName()[key]...)
}

// hasMembers reports whether a package has all the members. It is true of one that
// cannot be loaded, so that the reason is reported.
func (p *program) hasMembers(importPath string, members ...string) bool {
	pkg, err := importer{p}.Import(importPath)
	return err != nil || !slices.ContainsFunc(members, func(m string) bool { return pkg.Scope().Lookup(m) == nil })
}

// choosePackage returns the path of the package that key refers to, or "".
func (p *program) choosePackage(key string, members []string) string {
	paths := p.listCandidates(key)
	if len(paths) == 1 {
		return paths[0]
	}
	for _, importPath := range paths {
		if p.hasMembers(importPath, members...) {
			return importPath
		}
	}
	if len(paths) > 0 {
		return paths[0]
	}
	for _, d := range p.imports { // one may have a name that its path does not suggest
		if pkg, err := p.env.Packages.Import(d.path); err == nil && pkg.Name() == key {
			return d.path
		}
	}
	return p.env.Packages.FindPackage(key, members)
}

// refersToPackage reports whether the x of x.member may be a package. A variable
// with a package's name hides only the members that the variable has.
func (p *program) refersToPackage(x *ast.Ident, member string) bool {
	if v, ok := p.info.Uses[x].(*types.Var); ok && v.Parent() == p.pkg.Scope() {
		if found, _, _ := types.LookupFieldOrMethod(v.Type(), true, p.pkg, member); found != nil {
			return false
		}
	} else if !p.isUnresolved(x) {
		return false
	} else if !slices.Contains(p.locals, x.Name) {
		return !strings.Contains(x.Name, marker)
	}
	return slices.ContainsFunc(p.listCandidates(x.Name), func(importPath string) bool { return p.hasMembers(importPath, member) })
}

// resolveImports gives each mention of a package that package's alias.
func (p *program) resolveImports() {
	mentions := map[*unit]map[string][]*ast.SelectorExpr{}
	var likely []string
	for _, u := range p.units {
		mentions[u] = map[string][]*ast.SelectorExpr{}
		forEachName(u.file, func(id *ast.Ident, parent ast.Node) {
			if s, ok := parent.(*ast.SelectorExpr); ok && !u.isExternal && p.refersToPackage(id, s.Sel.Name) {
				mentions[u][id.Name] = append(mentions[u][id.Name], s)
				if paths := p.listCandidates(id.Name); len(paths) > 0 {
					likely = append(likely, paths[0])
				}
			}
		})
	}
	p.env.Packages.Preload(likely)
	for _, u := range p.units {
		for _, key := range slices.Sorted(maps.Keys(mentions[u])) {
			var members []string
			for _, s := range mentions[u][key] {
				members = append(members, s.Sel.Name)
			}
			if importPath := p.choosePackage(key, members); importPath != "" {
				for _, s := range mentions[u][key] {
					p.renameIdent(u, s.X.(*ast.Ident), p.getAlias(importPath))
				}
			}
		}
	}
}
