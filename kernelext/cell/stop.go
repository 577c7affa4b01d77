package cell

import (
	"go/ast"
	"go/types"
	"slices"
)

// StoppedModelName is the variable that holds the model of a stopped fit, if no other does.
const StoppedModelName = "stoppedModel"

// usesContext reports whether Stop cancels a context in the program, rather than
// ending its process.
func (p *plan) usesContext() bool {
	return slices.ContainsFunc(p.live, func(u *unit) bool { return u.hasName(contextName) }) || p.callsFunc(nbPath, "Context")
}

// insertStopChecks makes a stopped cell end before its next top-level statement, or
// before the next iteration of a loop that passes a context to a call. A stock cell
// has only the latter, since its local variables are of no use to later cells.
func (p *plan) insertStopChecks() {
	check := p.getAlias(nbPath+"/lifecycle") + ".ExitIfStopped(); "
	statements, _ := p.getStatements()
	for i, s := range statements {
		_, isExpression := s.(*ast.ExprStmt)
		onlyShows := isExpression && !containsCall(s, func(*ast.CallExpr) bool { return true })
		if i > 0 && !p.IsStock && !onlyShows && !isTemporaryAssignment(s) {
			p.insertText(p.body, s.Pos(), check)
		}
		ast.Inspect(s, func(n ast.Node) bool {
			var body *ast.BlockStmt
			switch loop := n.(type) {
			case *ast.FuncLit:
				return false
			case *ast.ForStmt:
				body = loop.Body
			case *ast.RangeStmt:
				body = loop.Body
			}
			if body != nil && containsCall(body, p.passesContext) && !containsCall(n, p.checksContext) {
				p.insertText(p.body, body.Lbrace+1, check)
			}
			return true
		})
	}
}

func containsCall(n ast.Node, matches func(*ast.CallExpr) bool) bool {
	for n := range ast.Preorder(n) {
		if call, ok := n.(*ast.CallExpr); ok && matches(call) {
			return true
		}
	}
	return false
}

func (p *plan) isContext(e ast.Expr) bool {
	t := p.info.TypeOf(e)
	return t != nil && types.TypeString(t, nil) == "context.Context"
}

// passesContext reports whether call is given a context, or calls a func that uses ctx.
func (p *plan) passesContext(call *ast.CallExpr) bool {
	return slices.ContainsFunc(call.Args, p.isContext) || p.listNames(p.listReferences(call))[contextName]
}

// checksContext reports whether call is ctx.Err() or ctx.Done().
func (p *plan) checksContext(call *ast.CallExpr) bool {
	s, ok := call.Fun.(*ast.SelectorExpr)
	return ok && (s.Sel.Name == "Err" || s.Sel.Name == "Done") && p.isContext(s.X)
}
