package cell

import (
	"fmt"
	"go/ast"
	"go/types"
	"strings"
)

var errorType = types.Universe.Lookup("error").Type()

// showLastValue shows the value of the last statement, unless a semicolon follows it.
// An error that the statement returns last fails the cell.
func (p *program) showLastValue() {
	statements, _ := p.getStatements()
	if len(statements) == 0 {
		return
	}
	last, ok := statements[len(statements)-1].(*ast.ExprStmt)
	if !ok {
		return
	}
	call, isCall := ast.Unparen(last.X).(*ast.CallExpr)
	result, isKnown := p.info.Types[last.X]
	if isKnown && !result.IsValue() || !isKnown && isCall {
		return
	}
	results := []types.Type{result.Type}
	if tuple, ok := result.Type.(*types.Tuple); ok {
		results = nil
		for v := range tuple.Variables() {
			results = append(results, v.Type())
		}
	}
	if isCall {
		if path, name := p.getCallee(call); path == "fmt" && (strings.HasPrefix(name, "Print") || strings.HasPrefix(name, "Fprint")) {
			return
		}
	}
	nb := p.getAlias(nbPath)
	show := nb + ".Show("
	if p.hidesLastValue {
		show = "func(...interface{}) {}("
	}
	switch n := len(results); {
	case !isCall || !types.Identical(results[n-1], errorType):
		p.wrapNode(p.body, last, show, ")")
	case n == 1:
		p.wrapNode(p.body, last, nb+".Must(0, ", ")")
	case n == 2:
		p.wrapNode(p.body, last, show+nb+".Must(", "))")
	default:
		var names []string
		for i := range n {
			names = append(names, fmt.Sprint("result", marker, "0", i))
		}
		p.wrapNode(p.body, last, strings.Join(names, ", ")+" := ",
			fmt.Sprintf("; %s.Must(0, %s); %s%s)", nb, names[n-1], show, strings.Join(names[:n-1], ", ")))
	}
}
