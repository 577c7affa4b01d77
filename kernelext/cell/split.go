package cell

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"slices"
	"strings"
)

// An item is the text between two semicolons that no bracket encloses.
type item struct {
	start, end int
	tokens     []token.Token // those that no bracket encloses
	strayBrace int           // 1 + the offset of a } that has no matching {, or 0
}

// scanItems splits code into items. It also returns the offsets of the comments
// that Go would take for line directives, and those of the brackets left open.
func scanItems(code string) (items []item, directives, open []int) {
	var s scanner.Scanner
	file := token.NewFileSet().AddFile("", -1, len(code))
	s.Init(file, []byte(code), nil, scanner.ScanComments)
	var current item
	for {
		pos, tok, text := s.Scan()
		at := file.Offset(pos)
		switch {
		case tok == token.COMMENT:
			if strings.HasPrefix(text[2:], "line ") {
				directives = append(directives, at)
			}
			continue
		case tok == token.EOF || tok == token.SEMICOLON && len(open) == 0:
			if current.end = min(at+len(text), len(code)); current.tokens != nil {
				items = append(items, current)
			}
			if current = (item{}); tok == token.EOF {
				return items, directives, open
			}
			continue
		case current.tokens == nil:
			current.start = at
		}
		if len(open) == 0 {
			if tok == token.RBRACE && current.strayBrace == 0 {
				current.strayBrace = at + 1
			}
			current.tokens = append(current.tokens, tok)
		}
		if tok == token.LPAREN || tok == token.LBRACK || tok == token.LBRACE {
			open = append(open, at)
		} else if len(open) > 0 && tok.String() == closers[code[open[len(open)-1]]] {
			open = open[:len(open)-1]
		}
	}
}

var closers = map[byte]string{'(': ")", '[': "]", '{': "}"}

// isFunc distinguishes the declaration of a func or method from a func literal.
func (it item) isFunc() bool {
	hasPrefix := func(tokens ...token.Token) bool {
		return len(it.tokens) >= len(tokens) && slices.Equal(it.tokens[:len(tokens)], tokens)
	}
	return hasPrefix(token.FUNC, token.IDENT) || hasPrefix(token.FUNC, token.LPAREN, token.IDENT, token.LPAREN) ||
		hasPrefix(token.FUNC, token.LPAREN, token.IDENT, token.LBRACK, token.LPAREN) // a generic method
}

// splitCode sorts code into declarations and statements. All that follows bodyOffset,
// unless that is negative, is statements.
func (c *Cell) splitCode(code string, bodyOffset int) {
	items, directives, open := scanItems(code)
	for _, at := range directives {
		code = code[:at+2] + "L" + code[at+3:]
	}
	if i := slices.IndexFunc(items, func(it item) bool { return it.strayBrace > 0 }); i >= 0 {
		line, column := getLineAndColumn(code, items[i].strayBrace-1)
		c.setError(fmt.Errorf("%s:%d:%d: this } has no matching {", c.label, line, column))
	}
	body := []byte(code)
	var vars []item
	end := 0
	line, lineStart := 1, 0 // of end
	for _, it := range items {
		if bodyOffset >= 0 && it.start >= bodyOffset {
			break
		}
		start := findDocStart(code, end, it.start)
		if n := strings.Count(code[lineStart:start], "\n"); n > 0 {
			line, lineStart = line+n, strings.LastIndexByte(code[:start], '\n')+1
		}
		first := it.tokens[0]
		end = it.end
		if first != token.PACKAGE {
			if !it.isFunc() && !slices.Contains([]token.Token{token.IMPORT, token.TYPE, token.CONST, token.VAR}, first) {
				c.hasBody, c.hidesLastValue = true, code[it.end-1] == ';'
				continue
			}
			c.addDecls(fmt.Sprintf("\n//line %s:%d:%d\n%s\n", c.label, line, start-lineStart+1, code[start:it.end]))
		}
		if first == token.VAR {
			vars = append(vars, it)
		} else {
			copy(body[start:], eraseText(code[start:it.end]))
		}
	}
	if slices.ContainsFunc(c.decls, decl.isMain) {
		if c.IsStock = true; c.hasBody {
			c.setError(fmt.Errorf("%s: a cell with a func main cannot also have statements outside it", c.label))
		}
	}
	// Among statements a var is one of them. Otherwise it is initialized in
	// Go's order for packages, unless it needs the variable that it replaces, or
	// can be stopped.
	if !c.IsStock && (c.hasBody || slices.ContainsFunc(c.decls, decl.isCircular) || slices.ContainsFunc(c.decls, decl.usesContext)) {
		c.hasBody, vars = true, nil
		c.decls = slices.DeleteFunc(c.decls, func(d decl) bool { return d.kind == token.VAR })
	}
	for _, it := range vars {
		copy(body[it.start:], eraseText(code[it.start:it.end]))
	}
	c.body = strings.TrimRight(string(body), " \t\r\n")
	if _, err := c.parseStatements(); err != nil {
		c.setError(err)
	}
	if len(open) > 0 {
		c.reportUnclosed(code, open[len(open)-1])
	}
}

// reportUnclosed points the syntax error at the unclosed bracket at offset, unless the
// parser found an error before the end of code.
func (c *Cell) reportUnclosed(code string, offset int) {
	lastLine, lastColumn := getLineAndColumn(code, len(strings.TrimRight(code, " \t\r\n")))
	if e, ok := errors.AsType[*scanner.Error](c.err); ok && cmp.Or(e.Pos.Line-lastLine, e.Pos.Column-lastColumn) >= 0 {
		line, column := getLineAndColumn(code, offset)
		c.err = fmt.Errorf("%s:%d:%d: this %c has no matching %s", c.label, line, column, code[offset], closers[code[offset]])
	}
}

func getLineAndColumn(code string, offset int) (line, column int) {
	return strings.Count(code[:offset], "\n") + 1, offset - strings.LastIndexByte(code[:offset], '\n')
}

// findDocStart returns the start of the comment lines that lead up to offset to.
func findDocStart(code string, from, to int) int {
	for to > from && code[to-1] == '\n' {
		above := strings.LastIndexByte(code[:to-1], '\n') + 1
		if above < from || !strings.HasPrefix(code[above:], "//") || strings.Contains(code[above:to], "*/") {
			break
		}
		to = above
	}
	return to
}

func (c *Cell) setError(err error) {
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		err = list[0] // the others are usually its consequences
	}
	c.err = cmp.Or(c.err, err)
}

// formatBody returns a func with the given name and the cell's statements.
func (c *Cell) formatBody(name string) string {
	return fmt.Sprintf("\nfunc %s() {\n//line %s:1:1\n%s\n%s}\n", name, c.label, c.body, c.exec)
}

// parseStatements parses the cell's statements.
func (c *Cell) parseStatements() ([]ast.Stmt, error) {
	file, err := parser.ParseFile(token.NewFileSet(), "", "package main"+c.formatBody("_"), parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	if len(file.Decls) > 1 {
		return nil, fmt.Errorf("%s: a } has no matching {", c.label)
	}
	return file.Decls[0].(*ast.FuncDecl).Body.List, nil
}

// listLocals returns the names of the variables that the statements leave to later cells.
func (c *Cell) listLocals() (names []string) {
	if statements, _ := c.parseStatements(); !c.IsStock {
		for _, s := range statements {
			for _, id := range getDeclaredVariables(s) {
				names = append(names, id.Name)
			}
		}
	}
	return names
}

// getDeclaredVariables returns the names on the left of s, if it declares variables.
func getDeclaredVariables(s ast.Stmt) (ids []*ast.Ident) {
	switch s := s.(type) {
	case *ast.LabeledStmt:
		return getDeclaredVariables(s.Stmt)
	case *ast.AssignStmt:
		for _, left := range s.Lhs {
			if id, ok := left.(*ast.Ident); ok && s.Tok == token.DEFINE {
				ids = append(ids, id)
			}
		}
	case *ast.DeclStmt:
		if d, ok := s.Decl.(*ast.GenDecl); ok && d.Tok == token.VAR {
			ids = getDeclaredNames(d)
		}
	}
	return slices.DeleteFunc(ids, func(id *ast.Ident) bool { return id.Name == "_" || isTemporary(id) })
}
