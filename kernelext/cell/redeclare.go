package cell

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

func isTemporary(id *ast.Ident) bool { return strings.Contains(id.Name, temporarySuffix) }

// openBlock starts a block before the top-level statement s, which lasts to the end
// of the cell.
func (p *program) openBlock(s ast.Stmt, outer *ast.BlockStmt) {
	p.insertText(p.body, s.Pos(), "{")
	p.insertText(p.body, outer.Rbrace, "}")
	p.nestedBlocks++
}

// allowRedeclaration opens a block before each statement in which Go would find
// a variable declared twice.
func (p *program) allowRedeclaration() {
	statements, outer := p.getStatements()
	if p.IsStock || p.err != nil {
		return
	}
	isDeclared := map[string]bool{}
	for _, s := range statements {
		ids := getDeclaredVariables(s)
		oldCount := 0
		for _, id := range ids {
			if isDeclared[id.Name] {
				oldCount++
			}
		}
		if _, isVar := s.(*ast.DeclStmt); oldCount > 0 && (isVar || oldCount == len(ids)) {
			p.openBlock(s, outer)
			clear(isDeclared)
		}
		for _, id := range ids {
			isDeclared[id.Name] = true
		}
	}
}

// resolveShortDeclarations edits each statement such as "a, b := f()" in which b is new
// and a is not. As in one Go program, it assigns to a, wherever that was declared. If
// the value is not assignable to a, it declares a again.
func (p *program) resolveShortDeclarations() {
	for !p.IsStock && p.editShortDeclarations() {
		p.checkTypes()
	}
}

// editShortDeclarations reports whether it has made an edit.
func (p *program) editShortDeclarations() (isEdited bool) {
	statements, outer := p.getStatements()
	previous := map[string]types.Object{}
	// A variable from an earlier run of this cell is new, so that a rerun means the same.
	getExisting := func(id *ast.Ident) types.Object {
		if _, isCarried := p.scope.Variables[id.Name]; previous[id.Name] != nil || !isCarried ||
			p.scope.CellID != "" && p.scope.declaringCells[id.Name] == p.scope.CellID {
			return previous[id.Name]
		}
		return p.pkg.Scope().Lookup(p.getGlobalName(id.Name))
	}
	for _, s := range statements {
		ids := getDeclaredVariables(s)
		if assignment, ok := s.(*ast.AssignStmt); ok && len(ids) > 1 {
			if p.hasErrors(s) && slices.ContainsFunc(ids, func(id *ast.Ident) bool { return p.info.Uses[id] != nil }) {
				p.openBlock(s, outer)
				return true // the types of the later statements are out of date
			}
			hasNew := slices.ContainsFunc(ids, func(id *ast.Ident) bool { return getExisting(id) == nil })
			for _, id := range ids {
				if old, ok := getExisting(id).(*types.Var); ok && hasNew && p.info.Defs[id] != nil && old.Name() == id.Name {
					isEdited = p.assignExisting(assignment, id, old) || isEdited
				}
			}
			if isEdited {
				return true
			}
		}
		for _, id := range ids {
			previous[id.Name] = p.info.ObjectOf(id)
		}
	}
	return false
}

// assignExisting makes s assign to old in place of declaring id, and reports whether it
// has. It does not if the value is not assignable, or if a new variable is equivalent.
func (p *program) assignExisting(s *ast.AssignStmt, id *ast.Ident, old *types.Var) bool {
	temporary := fmt.Sprint(id.Name, temporarySuffix, p.getOffset(p.body, id.Pos()))
	if types.Identical(p.info.Defs[id].Type(), old.Type()) {
		v := p.scope.Variables[id.Name]
		if old.Parent() == p.pkg.Scope() && (v.SaveError != "" || !v.IsAliased && !p.isReferenced(old)) {
			p.reusedNames = append(p.reusedNames, id.Name)
			return false
		}
	} else if typ := getTypeKey(old.Type()); typ != "" && p.isAssignable(s, id, old) {
		p.insertText(p.body, s.Pos(), "var "+temporary+" "+p.formatType(typ)+"; ")
	} else {
		return false
	}
	p.renameIdent(p.body, id, temporary)
	p.insertText(p.body, s.End(), "; "+id.Name+" = "+temporary)
	p.reusedNames = append(p.reusedNames, id.Name)
	return true
}

func (p *program) isReferenced(o types.Object) bool {
	for _, used := range p.info.Uses {
		if used == o {
			return true
		}
	}
	return false
}

// isAssignable reports whether the value that s gives to id is assignable to old.
func (p *program) isAssignable(s *ast.AssignStmt, id *ast.Ident, old *types.Var) bool {
	if v, ok := p.scope.Variables[id.Name]; ok && old.Parent() == p.pkg.Scope() && v.Type == "" {
		return false // its type is private, and is declared here as any
	}
	if i := slices.Index(s.Lhs, ast.Expr(id)); len(s.Rhs) == len(s.Lhs) {
		// A comparison converts an untyped constant or nil as an assignment does.
		if value := p.info.Types[s.Rhs[i]]; value.Value != nil || types.ExprString(s.Rhs[i]) == "nil" {
			return types.CheckExpr(p.fset, p.pkg, s.Pos(), &ast.BinaryExpr{X: id, Op: token.EQL, Y: s.Rhs[i]}, nil) == nil
		}
	}
	typ := p.info.Defs[id].Type()
	return typ != types.Typ[types.Invalid] && types.AssignableTo(typ, old.Type())
}

// isTemporaryAssignment reports whether editShortDeclarations has added s.
func isTemporaryAssignment(s ast.Stmt) bool {
	if assignment, ok := s.(*ast.AssignStmt); ok && assignment.Tok == token.ASSIGN {
		id, ok := assignment.Rhs[0].(*ast.Ident)
		return ok && isTemporary(id)
	}
	return false
}
