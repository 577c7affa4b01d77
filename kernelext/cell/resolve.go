package cell

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

// resolveNames edits the units so that Go resolves each name to its intended declaration,
// and type-checks them.
func (p *program) resolveNames() {
	p.checkTypes()
	p.resolveImports()
	for _, u := range p.units {
		if u.isMain() {
			p.renameIdent(u, u.getFuncName(), mainName)
		} else if u.isInit && u.hasName("init") {
			p.renameIdent(u, u.getFuncName(), p.getInitName(u))
		}
		forEachName(u.file, func(id *ast.Ident, parent ast.Node) {
			if !u.isExternal && p.refersToVariable(u, id, parent) {
				p.renameIdent(u, id, p.getGlobalName(id.Name))
			}
		})
	}
	p.allowRedeclaration()
	p.checkTypes()
}

func (u *unit) getFuncName() *ast.Ident {
	return u.file.Decls[len(u.file.Decls)-1].(*ast.FuncDecl).Name
}

// getInitName returns a name by which the init func of u can be called.
func (p *program) getInitName(u *unit) string {
	if !u.hasName("init") {
		return u.names[0].key
	}
	return fmt.Sprint("init", marker, "00", slices.Index(p.units, u))
}

// refersToVariable reports whether id, which may be predeclared, refers to a
// variable of the notebook.
func (p *program) refersToVariable(u *unit, id *ast.Ident, parent ast.Node) bool {
	if _, carried := p.scope.Variables[id.Name]; !carried && !slices.Contains(p.locals, id.Name) {
		return false
	}
	switch o := p.info.Uses[id].(type) {
	case *types.Builtin:
		call, ok := parent.(*ast.CallExpr)
		v := p.scope.Variables[id.Name]
		return !ok || call.Fun != id || strings.HasPrefix(v.Type, "func(") && u.serial > v.Cell
	case *types.TypeName:
		return o.Parent() == types.Universe && p.errors[id.Pos()]
	}
	return p.isUnresolved(id)
}
