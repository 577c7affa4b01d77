package cell

import (
	"go/ast"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Draft is a cell that is still being typed, as a Go file for a language
// server. It has all the declarations and variables of the scope.
type Draft struct {
	Text   string
	Cursor int // an offset in Text, or -1 if the cell's cursor is not in Go code

}

const cursorMarker = "/*" + marker + "*/"

var directives = regexp.MustCompile(`(?m)/\*line \S*:\d+:\d+\*/|^//line .*$`)

// resolveDraft returns the program of a cell that is being typed, with cursorMarker
// before the name at the cursor, and that name's offset in text. The program is nil
// if the cursor is not in Go code.
func resolveDraft(text string, cursor int, scope Scope, env Environment) (_ *program, start int) {
	start = len(strings.TrimRightFunc(text[:cursor], isLetter))
	rest := text[start:]
	if r, _ := utf8.DecodeRuneInString(rest); !isLetter(r) {
		rest = "_" + rest // a selector needs a name
	}
	text = text[:start] + cursorMarker + rest
	code, _ := new(Cell).extractCommands(text)
	_, _, open := scanItems(code)
	for _, offset := range slices.Backward(open) {
		text = strings.TrimRight(text, " \t\r\n") + closers[code[offset]]
	}
	c := Parse(text, 0)
	if c.Script != "" || !strings.Contains(code, cursorMarker) {
		return nil, start
	}
	p := newProgram(c, scope, env)
	p.resolveNames()
	return p, start
}

// NewDraft returns the draft of a cell whose cursor is at the given byte offset.
func NewDraft(text string, cursor int, scope Scope, env Environment) Draft {
	d := Draft{Cursor: -1}
	p, start := resolveDraft(text, cursor, scope, env)
	if p == nil {
		return d
	}
	if id, u, ancestors := p.findCursor(); id != nil {
		// A field's name in a literal is one only if a colon follows it.
		if literal, ok := ancestors[len(ancestors)-1].(*ast.CompositeLit); ok && slices.Contains(p.listMembers(p.info.TypeOf(literal), false), id.Name) {
			p.insertText(u, id.End(), ": 0")
			u.applyEdits()
		}
	}
	var b strings.Builder
	for _, u := range p.units {
		if !u.isExternal {
			b.WriteString(u.text)
		}
	}
	imports, _ := p.formatImports(b.String(), func(string) bool { return true })
	d.Text = directives.ReplaceAllString(filePrefix+"\n"+imports+b.String(), "")
	if before, after, ok := strings.Cut(d.Text, cursorMarker); ok && len(after) >= cursor-start {
		d.Text, d.Cursor = before+after, len(before)+cursor-start
	}
	return d
}

// FindSubject returns the offset of the name that contextual help is about: the one
// at the cursor, or else that of the call whose arguments are being typed.
func FindSubject(text string, cursor int) int {
	if r, _ := utf8.DecodeRuneInString(text[cursor:]); isLetter(r) {
		return cursor
	}
	if r, size := utf8.DecodeLastRuneInString(text[:cursor]); isLetter(r) {
		return cursor - size
	}
	for i, depth := cursor-1, 0; i > 0; i-- {
		switch text[i] {
		case ')', '}':
			depth++
		case '(', '{':
			if depth--; depth < 0 {
				_, size := utf8.DecodeLastRuneInString(text[:i])
				return i - size
			}
		}
	}
	return cursor
}

func isLetter(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
