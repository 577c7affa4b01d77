package cell

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// getImported returns the package and name of e, if it is a qualified identifier.
func (p *program) getImported(e ast.Expr) (path, name string) {
	if s, ok := e.(*ast.SelectorExpr); ok {
		if x, ok := s.X.(*ast.Ident); ok {
			if pkg, ok := p.info.Uses[x].(*types.PkgName); ok {
				return pkg.Imported().Path(), s.Sel.Name
			}
		}
	}
	return "", ""
}

// getCallee returns the package and name of the function that call calls, if it is
// an imported one.
func (p *program) getCallee(call *ast.CallExpr) (path, name string) { return p.getImported(call.Fun) }

// isTableRead reports whether n is a call that is to be given the cell's ctx, so
// that reading a large file shows a progress bar and can be stopped.
func (p *program) isTableRead(n ast.Node) bool {
	call, ok := n.(*ast.CallExpr)
	if !ok || len(call.Args) != 2 {
		return false
	}
	path, name := p.getCallee(call)
	return path == tablePath && name == "Read"
}

// adaptCalls edits the calls in u that behave differently in a notebook, and
// records the errors of other packages that it refers to.
func (p *plan) adaptCalls(u *unit) {
	ast.PreorderStack(u.file, nil, func(n ast.Node, stack []ast.Node) bool {
		switch n := n.(type) {
		case *ast.CallExpr:
			switch path, name := p.getCallee(n); {
			case path == "os" && name == "Exit" && len(n.Args) == 1 && p.savesVariables():
				p.wrapNode(u, n.Args[0], cellName+".CommitOnSuccess(", ")")
			case p.isTableRead(n):
				p.replaceText(u, n.Fun.(*ast.SelectorExpr).Sel.Pos(), n.Lparen+1, "ReadContext("+contextName+", ")
			}
		case *ast.SelectorExpr:
			if path, name := p.getImported(n); path == "os" && name == "Stdin" && !p.requestsInput {
				p.adaptStdin(u, n, stack)
			} else if path == "fmt" && slices.Contains([]string{"Scan", "Scanf", "Scanln"}, name) && !p.requestsInput {
				p.renameIdent(u, n.X.(*ast.Ident), p.getAlias(nbPath+"/input"))
			} else if o, ok := p.info.Uses[n.Sel].(*types.Var); ok && !o.IsField() && types.Identical(o.Type(), errorType) {
				p.sentinels = append(p.sentinels, p.getAlias(o.Pkg().Path())+"."+o.Name())
			}
		}
		return true
	})
}

// adaptStdin replaces os.Stdin by a reader of Jupyter's input box, where its parent does
// not need an *os.File.
func (p *plan) adaptStdin(u *unit, stdin *ast.SelectorExpr, ancestors []ast.Node) {
	var expected types.Type
	switch parent := ancestors[len(ancestors)-1].(type) {
	case *ast.UnaryExpr, *ast.BinaryExpr:
		return
	case *ast.SelectorExpr:
		expected = types.NewInterfaceType(nil, nil)
	case *ast.ValueSpec:
		expected = p.info.TypeOf(parent.Type)
	case *ast.AssignStmt:
		i := slices.Index(parent.Rhs, ast.Expr(stdin))
		if i < 0 {
			return
		}
		// A child process would ask for input whether or not it reads any.
		if field, ok := parent.Lhs[min(i, len(parent.Lhs)-1)].(*ast.SelectorExpr); !ok || field.Sel.Name != "Stdin" {
			expected = p.info.TypeOf(parent.Lhs[min(i, len(parent.Lhs)-1)])
		}
	case *ast.ReturnStmt:
		expected = p.getResultType(ancestors, slices.Index(parent.Results, ast.Expr(stdin)))
	case *ast.KeyValueExpr:
		if field, ok := parent.Key.(*ast.Ident); ok && field.Name != "Stdin" {
			expected = p.info.TypeOf(field)
		}
	case *ast.CallExpr:
		if conversion := p.info.Types[parent.Fun]; conversion.IsType() {
			expected = conversion.Type
		} else if signature, ok := p.info.TypeOf(parent.Fun).(*types.Signature); ok && signature.Params().Len() > 0 {
			i := slices.Index(parent.Args, ast.Expr(stdin))
			expected = signature.Params().At(min(max(i, 0), signature.Params().Len()-1)).Type()
			if variadic, ok := expected.(*types.Slice); ok {
				expected = variadic.Elem()
			}
		}
	}
	call := ".GetFile()"
	if expected != nil && types.IsInterface(expected) {
		call = ".GetReader()"
	}
	p.replaceText(u, stdin.Pos(), stdin.End(), p.getAlias(nbPath+"/input")+call)
}

// getResultType returns the type of a result of the innermost func among ancestors, or nil.
func (p *plan) getResultType(ancestors []ast.Node, index int) types.Type {
	var t types.Type
	for _, n := range ancestors {
		switch n := n.(type) {
		case *ast.FuncDecl:
			t = p.info.TypeOf(n.Name)
		case *ast.FuncLit:
			t = p.info.TypeOf(n)
		}
	}
	if signature, ok := t.(*types.Signature); ok && index < signature.Results().Len() {
		return signature.Results().At(index).Type()
	}
	return nil
}

// callsFunc reports whether a live unit refers to the func name of the package at path.
func (p *plan) callsFunc(path, name string) bool {
	return slices.ContainsFunc(p.live, func(u *unit) bool {
		for n := range ast.Preorder(u.file) {
			if s, ok := n.(*ast.SelectorExpr); ok && s.Sel.Name == name {
				if actual, _ := p.getImported(s); actual == path {
					return true
				}
			}
		}
		return false
	})
}

// callInits returns the code that calls the init funcs, in GoNB's order. If the cell is
// not a stock cell and has statements, it inserts that code after the leading var
// declarations instead, since Go initializes variables first.
func (p *plan) callInits() string {
	inits := slices.DeleteFunc(slices.Clone(p.live), func(u *unit) bool { return !u.isInit || !p.isAlwaysRun(u) })
	slices.SortStableFunc(inits, func(a, b *unit) int { return strings.Compare(a.names[0].key, b.names[0].key) })
	var calls string
	for _, u := range inits {
		calls += p.getInitName(u) + "(); "
	}
	statements, outer := p.getStatements()
	switch {
	case calls == "":
		return ""
	case p.IsStock || outer == nil:
		return "func init() { " + calls + "}\n"
	}
	at := outer.Rbrace
	if i := slices.IndexFunc(statements, func(s ast.Stmt) bool {
		d, ok := s.(*ast.DeclStmt)
		return !ok || d.Decl.(*ast.GenDecl).Tok != token.VAR
	}); i >= 0 {
		at = statements[i].Pos()
	}
	p.insertText(p.body, at, calls)
	return ""
}
