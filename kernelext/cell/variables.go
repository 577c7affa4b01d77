package cell

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/qnnlab/qnnlab/kernelext/nb/carry"
)

// A plan records which units a program has, and how it loads and saves its variables.
//
// A carried variable is a package-level one, which is loaded before anything runs. One
// that the statements declare is local to them. If a func refers to it, the func does
// so through a binding.
type plan struct {
	*graph

	live     []*unit             // the units to compile
	isRun    map[*unit]bool      // those of them that can execute
	bindings map[string]*binding // by package-level name

	loaded      []*unit              // the carried variables to load at the start
	loadable    []*unit              // those, and the ones that bindings may load
	overwritten map[ast.Stmt][]*unit // those that a statement assigns before any use
	initialized []*unit              // the var declarations whose values are saved

	requestsInput bool // it calls gonbui.RequestInput, so GoNB supplies standard input
	sentinels     []string
	closures      map[string]closure
}

// savesVariables reports whether the program saves variables.
func (p *plan) savesVariables() bool {
	return !p.IsTest && len(p.locals)+len(p.loadable)+len(p.overwritten)+len(p.initialized) > 0
}

func (p *program) newPlan() (*plan, error) {
	g := p.newGraph()
	result := &plan{graph: g, overwritten: map[ast.Stmt][]*unit{}, closures: map[string]closure{}}
	isRoot := func(u *unit) bool { return g.isAlwaysRun(u) || u.serial == p.scope.Serial }
	if err := result.findBindings(g.findReachable(isRoot, followAll)); err != nil {
		return nil, err
	}
	follow := func(from *unit, e reference) bool {
		b := result.getBinding(from, e.name)
		return b == nil || b.failure == ""
	}
	isLive := g.findReachable(isRoot, follow)
	result.isRun = g.findReachable(g.isAlwaysRun, follow)
	for _, u := range p.units {
		if isLive[u] && !u.isExternal {
			result.live = append(result.live, u)
		}
	}
	isUsed := g.findReachable(func(u *unit) bool { return u.serial == p.scope.Serial || g.isAlwaysRun(u) && u.kind != token.VAR }, follow)
	for _, u := range result.live {
		if u.variable != nil {
			if err := result.planVariable(u); err != nil {
				return nil, err
			}
		} else if u.isSaved() && u.serial > 0 && isUsed[u] {
			result.initialized = append(result.initialized, u)
		}
	}
	return result, nil
}

// planVariable decides whether and when the carried variable of u is loaded.
func (p *plan) planVariable(u *unit) error {
	isRun := p.isRun[u]
	isReferenced := func(e reference) bool { return e.name == u.ident }
	isLazy := p.bindings[u.ident] != nil && !slices.ContainsFunc(p.edges[p.body], isReferenced)
	var assignment ast.Stmt
	if isRun && !isLazy {
		assignment = p.findOverwrite(u)
	}
	if err := p.checkCarried(u, isRun && assignment == nil); err != nil {
		return err
	}
	switch {
	case assignment != nil:
		p.overwritten[assignment] = append(p.overwritten[assignment], u)
	case isRun:
		if p.loadable = append(p.loadable, u); !isLazy {
			p.loaded = append(p.loaded, u)
		}
	}
	return nil
}

// findOverwrite returns the top-level statement that assigns the whole carried
// variable of u before anything can read it, or nil.
func (p *plan) findOverwrite(u *unit) ast.Stmt {
	if u.variable.IsAliased || u.variable.Type == "" || p.bindings[u.ident] != nil {
		return nil
	}
	var initializers, indirect []reference
	for _, other := range p.live {
		if other != p.body && p.isAlwaysRun(other) {
			initializers = append(initializers, p.edges[other]...)
		} else if other.isClosure || len(other.names) > 0 && strings.Contains(other.names[0].key, "~") {
			indirect = append(indirect, p.edges[other]...) // it can be called without being named
		}
	}
	if p.listNames(slices.Concat(initializers, indirect))[u.ident] {
		return nil
	}
	statements, _ := p.getStatements()
	for _, s := range statements {
		edges := p.listReferences(s)
		if !p.listNames(edges)[u.ident] {
			continue
		}
		assignment, ok := s.(*ast.AssignStmt)
		if !ok || assignment.Tok != token.ASSIGN || slices.ContainsFunc(statements, isLabeled) {
			return nil
		}
		reads := slices.DeleteFunc(edges, func(e reference) bool {
			return slices.ContainsFunc(assignment.Lhs, func(left ast.Expr) bool { _, ok := left.(*ast.Ident); return ok && left.Pos() == e.pos })
		})
		if p.listNames(reads)[u.ident] {
			return nil
		}
		return s
	}
	return nil
}

func isLabeled(s ast.Stmt) bool { _, ok := s.(*ast.LabeledStmt); return ok }

// checkCarried reports why the program cannot use the variable of u, if so.
func (p *plan) checkCarried(u *unit, isRead bool) error {
	key, at := u.names[0].key, p.label
	for _, from := range p.live {
		if i := slices.IndexFunc(p.edges[from], func(e reference) bool { return e.name == u.ident }); i >= 0 {
			at = p.formatPosition(p.edges[from][i].pos)
		}
	}
	if reason := u.variable.SaveError; reason != "" && (isRead || u.variable.Type == "") {
		advice := "Declare it again with := in the cell that uses it"
		if key == "ctx" {
			advice += "; %rm ctx restores the kernel's"
		}
		return fmt.Errorf("%s: cannot use %s, which was not carried over from its cell: %s. %s.", at, key, reason, advice) //nolint:staticcheck // sentences for the user
	}
	if p.hasErrors(u.file) || slices.ContainsFunc(u.variable.HeldFuncs, p.isFuncMissing) {
		return fmt.Errorf("%s: cannot use %s: %s, which it holds, is not declared at the top level; declare that, or run the cell that declares %[2]s again",
			at, key, cmp.Or(p.scope.FindUndeclared(*u.variable), "a type or func"))
	}
	return nil
}

// isFuncMissing reports whether an element of HeldFuncs names a func of a cell that is
// now something else.
func (p *plan) isFuncMissing(held string) bool {
	key, isMain := strings.CutPrefix(held, "main.")
	_, isFunc := p.pkg.Scope().Lookup(key).(*types.Func)
	return isMain && !isFunc
}

// declareVariables adds, after each statement that declares or overwrites variables,
// the code that binds them and marks them for saving.
func (p *plan) declareVariables() {
	statements, _ := p.getStatements()
	for _, s := range statements {
		var code string
		for _, id := range getDeclaredVariables(s) {
			if o := p.info.Defs[id]; o != nil && !p.IsStock {
				code += p.formatBindingUpdate(o) + "; " + formatDeclareCall(id.Name, getTypeKey(o.Type()), id.Name)
			}
		}
		for _, u := range p.overwritten[s] {
			if p.savesVariables() {
				code += "; " + formatDeclareCall(u.names[0].key, u.variable.Type, u.ident)
			}
		}
		if code != "" {
			p.insertText(p.body, s.End(), code)
		}
	}
}

func formatDeclareCall(key, typ, ident string) string {
	return fmt.Sprintf("%s.Declare(%q, %q, &%s)", cellName, key, typ, ident)
}

// formatInitialized returns the statements that mark the program's own package-level
// variables for saving.
func (p *plan) formatInitialized() (lines []string) {
	for _, u := range p.initialized {
		for _, n := range u.names {
			if o := p.pkg.Scope().Lookup(n.key); o != nil && p.savesVariables() {
				lines = append(lines, formatDeclareCall(n.key, getTypeKey(o.Type()), n.key))
			}
		}
	}
	return lines
}

// literalType matches the types that reflection writes without import paths.
var literalType = regexp.MustCompile(`func\(|chan\b|interface \{ `)

// formatHeldTypes returns the types that v holds, in Go. Those that cannot be written
// are found as parts of the others.
func (p *program) formatHeldTypes(v carry.Variable) (held []string) {
	for _, key := range v.HeldTypes {
		if key != v.Type && canName(key) && !literalType.MatchString(key) {
			held = append(held, p.formatType(key))
		}
	}
	return held
}

// formatLoader returns the declarations that open the store and load the variables.
func (p *plan) formatLoader(usesContext bool) string {
	if len(p.loadable)+len(p.bindings) == 0 && !p.savesVariables() && !usesContext {
		return ""
	}
	text := fmt.Sprintf("var %s = %s.Begin(%q, %d)\n", cellName, p.getAlias(nbPath+"/carry"), p.env.Store, p.scope.Serial)
	if len(p.loadable)+len(p.sentinels) == 0 {
		return text + p.formatBindings()
	}
	calls := fmt.Sprintf("%s.SetMainPackage(%s{}).RegisterSentinels(%s)", cellName, loaderName, strings.Join(p.sentinels, ", "))
	for _, u := range p.loadable {
		for _, held := range p.formatHeldTypes(*u.variable) {
			calls += ".RegisterTypes((*" + held + ")(nil))"
		}
		if slices.Contains(u.variable.HeldTypes, carry.RandSourceType) {
			calls += ".RegisterValue(" + p.getAlias("math/rand") + ".NewSource(0))"
		}
		for _, held := range u.variable.HeldFuncs {
			calls += fmt.Sprintf(".RegisterFunc(%q, %s)", held, p.formatType(held))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(p.findDiscardable())) {
		calls += fmt.Sprintf(".AllowDiscard(%q)", key)
	}
	var addresses string
	for _, u := range p.loaded {
		addresses += fmt.Sprintf("%q: &%s, ", u.names[0].key, u.ident)
	}
	// Go would initialize every variable that a registered func refers to before this
	// one, unless the call is through an interface.
	return text + fmt.Sprintf(`type %[1]s struct{}
func (%[1]s) load() interface{} { return %[2]s.Load(map[string]interface{}{%[3]s}) }
var _ = interface{ load() interface{} }(%[1]s{}).load()
`, loaderName, calls, addresses) + p.formatBindings()
}
