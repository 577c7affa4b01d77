package cell

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
)

// forEachModified calls f with each operand that n assigns to, takes the address of, or
// gives to clear, copy or delete, and with the variable at its root, such as x in x.f[i].
func (p *program) forEachModified(n ast.Node, f func(root *ast.Ident, operand ast.Expr)) {
	for n := range ast.Preorder(n) {
		var operands []ast.Expr
		switch n := n.(type) {
		case *ast.AssignStmt:
			if n.Tok != token.DEFINE {
				operands = n.Lhs
			}
		case *ast.RangeStmt:
			if n.Tok == token.ASSIGN {
				operands = []ast.Expr{n.Key, n.Value}
			}
		case *ast.IncDecStmt:
			operands = []ast.Expr{n.X}
		case *ast.UnaryExpr:
			if n.Op == token.AND {
				operands = []ast.Expr{n.X}
			}
		case *ast.SelectorExpr:
			if p.takesAddress(n) {
				operands = []ast.Expr{n.X}
			}
		case *ast.CallExpr:
			if name := types.ExprString(n.Fun); len(n.Args) > 0 && (name == "clear" || name == "copy" || name == "delete") {
				operands = []ast.Expr{&ast.IndexExpr{X: n.Args[0]}}
			}
		}
		for _, operand := range operands {
			if root := getRootIdent(operand); root != nil && root.Name != "_" {
				f(root, operand)
			}
		}
	}
}

// takesAddress reports whether s selects a pointer method of an operand that is not a pointer.
func (p *program) takesAddress(s *ast.SelectorExpr) bool {
	method, isMethod := p.info.Uses[s.Sel].(*types.Func)
	operand := p.info.TypeOf(s.X)
	return isMethod && method.Signature().Recv() != nil && operand != nil && isPointer(method.Signature().Recv().Type()) && !isPointer(operand)
}

func isPointer(t types.Type) bool { _, ok := t.Underlying().(*types.Pointer); return ok }

func getRootIdent(e ast.Expr) *ast.Ident {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return e
	case *ast.SelectorExpr:
		return getRootIdent(e.X)
	case *ast.IndexExpr:
		return getRootIdent(e.X)
	case *ast.SliceExpr:
		return getRootIdent(e.X)
	case *ast.StarExpr:
		return getRootIdent(e.X)
	}
	return nil
}

// findDiscardable returns the carried variables that the program assigns a whole new
// value, which does not depend on the old.
func (p *plan) findDiscardable() map[string]bool {
	names := map[string]bool{}
	for _, u := range p.live {
		for n := range ast.Preorder(u.file) {
			s, ok := n.(*ast.AssignStmt)
			for i := 0; ok && i < len(s.Lhs); i++ {
				if id, ok := s.Lhs[i].(*ast.Ident); ok && p.getGlobal(id) != nil &&
					!slices.ContainsFunc(p.listReferences(s), func(e reference) bool { return e.name == id.Name && e.pos > s.TokPos }) {
					names[RestoreNames(id.Name)] = true
				}
			}
		}
	}
	return names
}

// findModified returns the package-level variables that the program modifies outside its
// init funcs. For a cell that is not stock, it adds all the variables that the
// statements use or declare, and the init funcs that they run.
func (p *plan) findModified() map[string]bool {
	names := map[string]bool{}
	var inits []reference
	for _, u := range p.live {
		if u.isInit && p.isAlwaysRun(u) {
			inits = append(inits, p.edges[u]...)
		}
	}
	isCalledByInit, hasStatements := p.listNames(inits), !p.IsStock && p.body != nil
	for _, u := range p.live {
		if u == p.body || p.isRun[u] && u.kind == token.FUNC && !u.isInit && !isCalledByInit[u.names[0].key] {
			p.forEachModified(u.file, func(root *ast.Ident, _ ast.Expr) {
				names[root.Name] = names[root.Name] || p.getGlobal(root) != nil
			})
		}
		if hasStatements && p.isRun[u] && (u.variable != nil || u.isInit) {
			names[u.names[0].key] = true
		}
	}
	for _, key := range p.locals {
		names[key] = true
	}
	return names
}

// listInitNames returns, for each init func that stock cells repeat, its own name and
// those that it refers to.
func (p *plan) listInitNames() map[string][]string {
	names := map[string][]string{}
	for _, u := range p.units {
		if u.isInit && u.isRepeated {
			key := u.names[0].key
			names[key] = slices.AppendSeq(append(names[key], key), maps.Keys(p.listNames(p.edges[u])))
		}
	}
	return names
}
