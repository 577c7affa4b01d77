package cell

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"
)

// Complete returns the names that can replace text[start:cursor], the part of an
// identifier before the cursor. It ignores letter case, but lists first the names that
// match in case too.
func Complete(text string, cursor int, scope Scope, env Environment) (matches []string, start int) {
	matches = []string{}
	p, start := resolveDraft(text, cursor, scope, env)
	if p == nil {
		return matches, start
	}
	id, _, ancestors := p.findCursor()
	if id == nil {
		return matches, start
	}
	prefix, names := text[start:cursor], p.listNamesAt(id, ancestors)
	for _, getKey := range []func(string) string{strings.Clone, strings.ToLower} {
		for _, name := range names {
			name = strings.TrimSuffix(name, marker)
			if strings.HasPrefix(getKey(name), getKey(prefix)) && name != "_" && !strings.Contains(name, marker) && !slices.Contains(matches, name) {
				matches = append(matches, name)
			}
		}
	}
	return matches, start
}

// findCursor returns the identifier after the cursorMarker, if there is one, with its
// unit and its ancestors.
func (p *program) findCursor() (found *ast.Ident, owner *unit, ancestors []ast.Node) {
	for _, u := range p.units {
		offset := strings.Index(u.text, cursorMarker)
		if offset < 0 {
			continue
		}
		pos := u.file.FileStart + token.Pos(u.header+offset+len(cursorMarker))
		ast.PreorderStack(u.file, nil, func(n ast.Node, stack []ast.Node) bool {
			if id, ok := n.(*ast.Ident); ok && id.Pos() == pos {
				found, owner, ancestors = id, u, slices.Clone(stack)
			}
			return true
		})
	}
	return found, owner, ancestors
}

// listNamesAt returns the names that can replace id, whose ancestors are in stack.
func (p *program) listNamesAt(id *ast.Ident, stack []ast.Node) (names []string) {
	parent := stack[len(stack)-1]
	if pair, ok := parent.(*ast.KeyValueExpr); ok && pair.Key == id {
		parent = stack[len(stack)-2]
	}
	switch parent := parent.(type) {
	case *ast.SelectorExpr:
		if path, _ := p.getImported(parent); parent.Sel == id && path != "" {
			return listExported(p.info.Uses[parent.X.(*ast.Ident)].(*types.PkgName).Imported())
		} else if parent.Sel == id {
			return p.listMembers(p.info.TypeOf(parent.X), true)
		}
	case *ast.CompositeLit:
		if parent.Type != id {
			names = p.listMembers(p.info.TypeOf(parent), false)
		}
	}
	for scope := p.pkg.Scope().Innermost(id.Pos()); scope != nil; scope = scope.Parent() {
		for _, name := range scope.Names() {
			if _, o := scope.LookupParent(name, id.Pos()); o != nil && o.Pos() != id.Pos() {
				names = append(names, name)
			}
		}
	}
	for _, d := range p.imports {
		names = append(names, strings.TrimPrefix(d.names[0].key, "."))
	}
	names = slices.AppendSeq(names, slices.Values(slices.Sorted(maps.Keys(getKnownByName()))))
	for keyword := token.BREAK; keyword.IsKeyword(); keyword++ {
		names = append(names, keyword.String())
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

func listExported(pkg *types.Package) []string {
	return slices.DeleteFunc(pkg.Scope().Names(), func(name string) bool { return !token.IsExported(name) })
}

// listMembers returns the fields of t that a cell can select, promoted ones included,
// and then its methods if withMethods is true.
func (p *program) listMembers(t types.Type, withMethods bool) (names []string) {
	if t == nil {
		return nil
	}
	isVisited := map[*types.Struct]bool{}
	for pending := []types.Type{t}; len(pending) > 0; pending = pending[1:] {
		underlying := pending[0].Underlying()
		if pointer, ok := underlying.(*types.Pointer); ok {
			underlying = pointer.Elem().Underlying()
		}
		if fields, ok := underlying.(*types.Struct); ok && !isVisited[fields] {
			isVisited[fields] = true
			for field := range fields.Fields() {
				if names = append(names, field.Name()); field.Embedded() {
					pending = append(pending, field.Type())
				}
			}
		}
	}
	if withMethods {
		for _, receiver := range []types.Type{t, types.NewPointer(t)} {
			for method := range types.NewMethodSet(receiver).Methods() {
				names = append(names, method.Obj().Name())
			}
		}
	}
	return slices.DeleteFunc(names, func(name string) bool {
		member, _, _ := types.LookupFieldOrMethod(t, true, p.pkg, name)
		return member == nil
	})
}
