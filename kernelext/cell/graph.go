package cell

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"
)

// A graph records which units refer to which. Its edges are names: those of the
// package's scope, and ".M" for any method called M.
type graph struct {
	*program
	declarers map[string][]*unit // by edge
	methods   map[string][]*unit // by the name of their type
	edges     map[*unit][]reference
}

type reference struct {
	name string
	pos  token.Pos
}

func (p *program) newGraph() *graph {
	g := &graph{p, map[string][]*unit{}, map[string][]*unit{}, map[*unit][]reference{}}
	for _, u := range p.units {
		g.edges[u] = p.listReferences(u.file)
		for _, n := range u.names {
			key := n.key
			if receiver, method, ok := strings.Cut(key, "~"); ok {
				g.methods[receiver], key = append(g.methods[receiver], u), "."+method
			} else if u.variable != nil {
				key = u.ident
			}
			g.declarers[key] = append(g.declarers[key], u)
		}
	}
	return g
}

// listReferences returns what n refers to. That includes the names that nothing
// declares, which may be variables of the cell's statements.
func (p *program) listReferences(n ast.Node) (edges []reference) {
	forEachName(n, func(id *ast.Ident, _ ast.Node) {
		if o := p.info.Uses[id]; o != nil && o.Parent() == p.pkg.Scope() || p.isUnresolved(id) {
			edges = append(edges, reference{id.Name, id.Pos()})
		}
	})
	ast.Inspect(n, func(n ast.Node) bool {
		if s, ok := n.(*ast.SelectorExpr); ok {
			if f, ok := p.info.Uses[s.Sel].(*types.Func); ok && f.Signature().Recv() != nil {
				edges = append(edges, reference{"." + s.Sel.Name, s.Sel.Pos()})
			}
		} else if p.isTableRead(n) {
			edges = append(edges, reference{contextName, n.Pos()})
		}
		return true
	})
	return edges
}

var testName = regexp.MustCompile(`^(Test|Benchmark|Example|Fuzz)[^~]*$`)

// isAlwaysRun reports whether u runs even if no other unit refers to it.
func (g *graph) isAlwaysRun(u *unit) bool {
	isRepeated := u.isRepeated && g.IsStock
	switch {
	case u.isExternal || u == g.body || u.isMain() || u.isFlag():
		return true
	case u.isInit:
		return isRepeated || u.serial == g.scope.Serial && u.hasName("init")
	case u.kind == token.FUNC:
		return g.IsTest && !u.isClosure && testName.MatchString(u.names[0].key)
	}
	return u.kind == token.VAR && (isRepeated || u.serial == g.scope.Serial)
}

// findReachable returns the roots and the units that they lead to by the edges that
// follow allows. A type leads to all its methods.
func (g *graph) findReachable(isRoot func(*unit) bool, follow func(from *unit, e reference) bool) map[*unit]bool {
	reached := map[*unit]bool{}
	var visit func(u *unit)
	visit = func(u *unit) {
		if reached[u] {
			return
		}
		reached[u] = true
		for _, e := range g.edges[u] {
			if e.name[0] != '.' && follow(u, e) {
				for _, next := range slices.Concat(g.declarers[e.name], g.methods[e.name]) {
					visit(next)
				}
			}
		}
	}
	for _, u := range g.units {
		if isRoot(u) {
			visit(u)
		}
	}
	return reached
}

func followAll(*unit, reference) bool { return true }

// listNames returns the names that edges refer to, directly or through other units.
func (g *graph) listNames(edges []reference) map[string]bool {
	names := map[string]bool{}
	for edges = slices.Clone(edges); len(edges) > 0; edges = edges[1:] {
		if name := edges[0].name; !names[name] {
			names[name] = true
			for _, u := range g.declarers[name] {
				edges = append(edges, g.edges[u]...)
			}
		}
	}
	return names
}
