package cell

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// hasAssigningPanel reports whether a function given to widget.Interact may assign to
// a variable that is declared outside it.
func (p *plan) hasAssigningPanel() bool {
	return slices.ContainsFunc(p.live, func(u *unit) bool {
		return containsCall(u.file, func(call *ast.CallExpr) bool {
			path, name := p.getCallee(call)
			return path == widgetPath && name == "Interact" && len(call.Args) == 2 &&
				slices.ContainsFunc(p.listCalledBodies(u, call.Args[1]), p.modifiesOuterMemory)
		})
	})
}

// listCalledBodies returns the func f, an expression in u, and the funcs that it may call.
func (p *plan) listCalledBodies(u *unit, f ast.Expr) []ast.Node {
	bodies := []ast.Node{f}
	callsLocalFunc := false
	forEachName(f, func(id *ast.Ident, _ ast.Node) {
		if o, ok := p.info.Uses[id].(*types.Var); ok && (o.Pos() < f.Pos() || o.Pos() > f.End()) {
			_, isFunc := o.Type().Underlying().(*types.Signature)
			callsLocalFunc = callsLocalFunc || isFunc && p.getGlobal(id) == nil
		}
	})
	if callsLocalFunc { // its value may be any literal of u
		for n := range ast.Preorder(u.file) {
			if _, ok := n.(*ast.FuncLit); ok {
				bodies = append(bodies, n)
			}
		}
	}
	var edges []reference
	for _, body := range bodies {
		edges = append(edges, p.listReferences(body)...)
	}
	for name := range p.listNames(edges) {
		for _, called := range p.declarers[name] {
			if called.kind == token.FUNC {
				bodies = append(bodies, called.file)
			}
		}
	}
	return bodies
}

// modifiesOuterMemory reports whether body modifies a variable that is declared outside
// it, directly or through a parameter or a local copy of a pointer, slice or map.
func (p *plan) modifiesOuterMemory(body ast.Node) (found bool) {
	isOuter := func(id *ast.Ident) bool {
		o := p.info.Uses[id]
		_, isVar := o.(*types.Var)
		return o == nil || isVar && (o.Pos() < body.Pos() || o.Pos() > body.End() || strings.HasSuffix(id.Name, capturedSuffix))
	}
	isAlias := map[types.Object]bool{}
	addAlias := func(left, right ast.Expr) {
		id, isIdent := left.(*ast.Ident)
		if root := getRootIdent(right); isIdent && root != nil && (isOuter(root) || isAlias[p.info.Uses[root]]) {
			isAlias[p.info.ObjectOf(id)] = true
		}
	}
	for n := range ast.Preorder(body) {
		switch n := n.(type) {
		case *ast.AssignStmt:
			for i, right := range n.Rhs {
				addAlias(n.Lhs[min(i, len(n.Lhs)-1)], right)
			}
		case *ast.RangeStmt:
			addAlias(n.Value, n.X)
		}
	}
	p.forEachModified(body, func(root *ast.Ident, operand ast.Expr) {
		o, _ := p.info.Uses[root].(*types.Var)
		isShared := o != nil && (isAlias[o] || o.Kind() == types.ParamVar || o.Kind() == types.RecvVar)
		found = found || isOuter(root) || isShared && p.isIndirect(operand)
	})
	return found
}

// isIndirect reports whether the operand e lies behind a pointer, slice or map.
func (p *plan) isIndirect(e ast.Expr) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return false
	case *ast.SelectorExpr:
		operand := p.info.TypeOf(e.X)
		return operand != nil && isPointer(operand) || p.isIndirect(e.X)
	}
	return true
}

// servePanelsBeforeDefers makes a cell's deferred calls wait until its panels have
// closed, since those may use what the calls release.
func (p *plan) servePanelsBeforeDefers() {
	statements, outer := p.getStatements()
	if p.callsFunc(widgetPath, "Interact") && slices.ContainsFunc(statements, func(s ast.Stmt) bool { _, ok := s.(*ast.DeferStmt); return ok }) {
		p.insertText(p.body, outer.Rbrace, ";"+p.getAlias(nbPath+"/lifecycle")+".ServeBackground()")
	}
}
