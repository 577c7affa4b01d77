package cell

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
)

// A closure is the source of a constructor, which makes the value of a func literal
// again in a later program, from the addresses of the variables that it captures:
//
//	func name(k *int) func() int { return func() int { return (*k) } }
type closure struct {
	text  string
	paths map[string]string // the import path of each alias in text
}

var aliasName = regexp.MustCompile(`[\pL\pN_]+` + marker + `[1-9]\d*`)

// addClosure adds the constructor of a carried closure.
func (p *program) addClosure(key string, c closure) {
	p.addGenerated(token.FUNC, key, aliasName.ReplaceAllStringFunc(c.text, func(alias string) string {
		if path := c.paths[alias]; path != "" {
			return p.getAlias(path)
		}
		return alias
	})).isClosure = true
}

// captureClosures makes the func literals of u savable, except those in loops and in
// other funcs, which may be evaluated any number of times.
func (p *plan) captureClosures(u *unit) {
	if u != p.body && (!slices.Contains(p.initialized, u) || len(p.bindings) > 0) {
		return
	}
	ast.PreorderStack(u.file, nil, func(n ast.Node, stack []ast.Node) bool {
		switch n := n.(type) {
		case *ast.ForStmt, *ast.RangeStmt:
			return false
		case *ast.FuncLit:
			if canBeStored(n, stack[len(stack)-1]) {
				p.captureClosure(u, n)
			}
			return false
		}
		return true
	})
}

func canBeStored(literal *ast.FuncLit, parent ast.Node) bool {
	switch parent := parent.(type) {
	case *ast.CallExpr:
		return parent.Fun != literal
	case *ast.ExprStmt, *ast.BinaryExpr:
		return false
	}
	return true
}

// captureClosure writes the constructor of literal, and wraps literal in a call of
// carry.Cell.Capture. It does nothing if later programs cannot name its types.
func (p *plan) captureClosure(u *unit, literal *ast.FuncLit) {
	signature := p.info.TypeOf(literal)
	if signature == nil || !p.isPortable(signature) {
		return
	}
	var (
		captured              []types.Object
		parameters, addresses string
		isPortable            = true
		source                = unit{decl: u.decl, file: u.file, header: u.header}
	)
	forEachName(literal, func(id *ast.Ident, _ ast.Node) {
		o := p.info.Uses[id]
		if o == nil || o.Pkg() != p.pkg || literal.Pos() <= o.Pos() && o.Pos() < literal.End() {
			return
		}
		switch o := o.(type) {
		case *types.Var:
			if o.IsField() || o.Parent() == p.pkg.Scope() && !p.isSavedGlobal(o.Name()) {
				return // every program has its own ctx and flags
			}
			p.renameIdent(&source, id, "(*"+id.Name+capturedSuffix+")")
			if !slices.Contains(captured, types.Object(o)) {
				captured, isPortable = append(captured, o), isPortable && p.isPortable(o.Type())
				parameters += fmt.Sprintf("%s%s *%s, ", id.Name, capturedSuffix, p.formatType(getTypeKey(o.Type())))
				addresses += ", &" + id.Name
			}
		case *types.Const, *types.TypeName:
			isPortable = isPortable && o.Parent() == p.pkg.Scope()
		}
	})
	if !isPortable {
		return
	}
	start, end := p.getOffset(u, literal.Pos()), p.getOffset(u, literal.End())
	source.text = source.text[:end]
	source.applyEdits()
	key := fmt.Sprint("closure", marker, "0", p.scope.Serial, marker, "0", len(p.closures))
	c := closure{paths: map[string]string{}, text: fmt.Sprintf("func %s(%s) %s { return /*line %s*/%s }",
		key, parameters, p.formatType(getTypeKey(signature)), p.formatPosition(literal.Pos()), source.text[start:])}
	for path, alias := range p.aliases {
		c.paths[alias] = path
	}
	p.closures[key] = c
	p.wrapNode(u, literal, fmt.Sprintf("%s.Capture(%q, ", cellName, key), addresses+")")
}

func (p *plan) isSavedGlobal(ident string) bool {
	return slices.ContainsFunc(p.declarers[ident], func(u *unit) bool { return u.variable != nil || slices.Contains(p.initialized, u) })
}

// isPortable reports whether a later program can write t.
func (p *plan) isPortable(t types.Type) bool {
	key := getTypeKey(t)
	for _, m := range qualifiedName.FindAllStringSubmatch(key, -1) {
		if _, isType := p.pkg.Scope().Lookup(m[2]).(*types.TypeName); m[1] == "main" && !isType {
			return false // it is declared in a block
		}
	}
	return key != ""
}
