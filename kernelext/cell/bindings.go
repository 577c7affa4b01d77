package cell

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/types"
	"maps"
	"slices"
	"strings"
)

// A binding is a name that the statements declare and that funcs refer to. The funcs
// get its current variable from a carry.Binding.
type binding struct {
	lastDeclaration types.Object // its last declaration, whose type the funcs see
	previous        types.Object // what the name refers to before the first, or nil
	failure         string       // why funcs cannot use previous, if so
}

// getBinding returns the binding through which u refers to ident, or nil.
func (p *plan) getBinding(u *unit, ident string) *binding {
	b := p.bindings[ident]
	if b == nil || u == p.body || u.variable != nil || u.isExternal {
		return nil
	}
	if _, isVar := b.previous.(*types.Var); b.previous != nil && !isVar && u.serial < p.scope.Serial {
		return nil // an earlier cell means the func, type or constant
	}
	return b
}

// findBindings finds the variables of the statements that the reachable units refer to.
func (p *plan) findBindings(reachable map[*unit]bool) error {
	p.bindings = map[string]*binding{}
	statements, _ := p.getStatements()
	for _, s := range statements {
		for _, id := range getDeclaredVariables(s) {
			// Funcs refer to the cell's own func or type of that name, if it has one.
			isShadowing := slices.ContainsFunc(p.declarers[id.Name], func(u *unit) bool { return u.serial == p.scope.Serial })
			if o, ident := p.info.Defs[id], p.getGlobalName(id.Name); o != nil && !isShadowing && !p.IsStock {
				p.bindings[ident] = &binding{lastDeclaration: o, previous: p.pkg.Scope().Lookup(ident)}
			}
		}
	}
	isUsed := map[string]bool{}
	for u := range reachable {
		for _, e := range p.edges[u] {
			isUsed[e.name] = isUsed[e.name] || p.getBinding(u, e.name) != nil
		}
	}
	maps.DeleteFunc(p.bindings, func(ident string, _ *binding) bool { return !isUsed[ident] })
	for _, ident := range slices.Sorted(maps.Keys(p.bindings)) {
		b := p.bindings[ident]
		typ := getTypeKey(b.lastDeclaration.Type())
		if typ == "" && !strings.Contains(b.lastDeclaration.Type().String(), "invalid type") {
			return fmt.Errorf("%s: a func cannot use %s, whose type %v is private to its package; declare it with an interface type",
				p.formatPosition(b.lastDeclaration.Pos()), b.lastDeclaration.Name(), ShortenType(b.lastDeclaration.Type().String()))
		}
		if !p.canUsePrevious(ident, b) {
			b.failure = fmt.Sprintf("a func uses %s before line %d declares it as %s; move the declaration up",
				b.lastDeclaration.Name(), p.fset.Position(b.lastDeclaration.Pos()).Line, ShortenType(typ))
		}
	}
	return nil
}

// canUsePrevious reports whether b.previous is a variable of the right type that has a value.
func (p *plan) canUsePrevious(ident string, b *binding) bool {
	if _, isVar := b.previous.(*types.Var); !isVar || !types.Identical(b.previous.Type(), b.lastDeclaration.Type()) {
		return false
	}
	u := p.declarers[ident][0]
	return u.variable == nil || p.checkCarried(u, true) == nil && !slices.ContainsFunc(u.variable.HeldFuncs, func(held string) bool {
		return slices.ContainsFunc(p.declarers[held], func(constructor *unit) bool { return p.hasErrors(constructor.file) })
	})
}

// useBindings makes u refer to each bound name through its binding.
func (p *plan) useBindings(u *unit) {
	forEachName(u.file, func(id *ast.Ident, _ ast.Node) {
		if b := p.getBinding(u, id.Name); b != nil && (p.isUnresolved(id) || b.previous != nil && p.info.Uses[id] == b.previous) {
			p.renameIdent(u, id, "(*"+id.Name+bindingSuffix+".Get())")
		}
	})
}

// formatBindingUpdate returns the code that makes the local variable o current.
func (p *plan) formatBindingUpdate(o types.Object) string {
	ident := p.getGlobalName(o.Name())
	switch b := p.bindings[ident]; {
	case b == nil || getTypeKey(b.lastDeclaration.Type()) == "":
		return ""
	case types.Identical(o.Type(), b.lastDeclaration.Type()):
		return fmt.Sprintf("; %s%s.Set(&%s)", ident, bindingSuffix, o.Name())
	default:
		return fmt.Sprintf("; %s%s.Unset(%q)", ident, bindingSuffix, fmt.Sprintf(
			"a func uses %s while it is a %s, but line %d declares it as %s; give the two variables different names",
			o.Name(), ShortenType(o.Type().String()), p.fset.Position(b.lastDeclaration.Pos()).Line, ShortenType(b.lastDeclaration.Type().String())))
	}
}

// formatBindings returns the declarations of the bindings.
func (p *plan) formatBindings() (text string) {
	for _, ident := range slices.Sorted(maps.Keys(p.bindings)) {
		b := p.bindings[ident]
		text += fmt.Sprintf("var %s%s = %s.Bind[%s](%q, %q)", ident, bindingSuffix, cellName,
			p.formatType(cmp.Or(getTypeKey(b.lastDeclaration.Type()), "interface{}")), b.lastDeclaration.Name(), b.failure)
		if b.failure == "" && p.declarers[ident][0].variable == nil {
			text += ".Set(&" + ident + ")"
		}
		text += "\n"
	}
	return text
}
