package cell

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"slices"
	"strings"
)

// An edit replaces a range of a unit's text. Insertions at one offset appear in the
// order in which they were made.
type edit struct {
	start, end int
	text       string
}

// getOffset returns the offset of pos in the text of u.
func (p *program) getOffset(u *unit, pos token.Pos) int {
	return p.fset.File(u.file.FileStart).Offset(pos) - u.header
}

// replaceText records an edit between two positions of u. The text after it keeps
// its line and column.
func (p *program) replaceText(u *unit, from, to token.Pos, text string) {
	if at := p.fset.File(u.file.FileStart).Position(to); at.Column > 0 {
		text += fmt.Sprintf("/*line :%d:%d*/", at.Line, at.Column)
	}
	u.edits = append(u.edits, edit{p.getOffset(u, from), p.getOffset(u, to), text})
}

func (p *program) insertText(u *unit, at token.Pos, text string) { p.replaceText(u, at, at, text) }

func (p *program) renameIdent(u *unit, id *ast.Ident, to string) {
	if to != id.Name {
		p.replaceText(u, id.Pos(), id.End(), to)
	}
}

func (p *program) wrapNode(u *unit, n ast.Node, before, after string) {
	p.insertText(u, n.Pos(), before)
	p.insertText(u, n.End(), after)
}

func (u *unit) applyEdits() {
	slices.SortStableFunc(u.edits, func(a, b edit) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	var b strings.Builder
	done := 0
	for _, e := range u.edits {
		if e.start >= done {
			b.WriteString(u.text[done:e.start] + e.text)
			done = e.end
		}
	}
	u.text, u.edits = b.String()+u.text[done:], nil
}
