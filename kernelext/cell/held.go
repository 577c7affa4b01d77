package cell

import (
	"go/scanner"
	"go/token"
	"slices"
	"strings"

	"github.com/qnnlab/qnnlab/kernelext/nb/carry"
)

// listHeldNames returns the cells' types and funcs that are needed to load v.
func listHeldNames(v carry.Variable) (names []string) {
	for _, m := range qualifiedName.FindAllStringSubmatch(strings.Join(slices.Concat([]string{v.Type}, v.HeldTypes, v.HeldFuncs), " "), -1) {
		if m[1] == "main" {
			names = append(names, m[2])
		}
	}
	return names
}

// FindUndeclared returns a type or func of the cells that v holds and that s does not
// declare, or "".
func (s Scope) FindUndeclared(v carry.Variable) string {
	for _, key := range listHeldNames(v) {
		declaresKey := func(d decl) bool { return (d.kind == token.TYPE || d.kind == token.FUNC) && d.hasName(key) }
		if !slices.ContainsFunc(prelude, declaresKey) && !slices.ContainsFunc(s.decls, declaresKey) {
			return key
		}
	}
	return ""
}

// listDefinitionTokens returns the tokens of d that saved values depend on: all except
// the body of a func.
func (d decl) listDefinitionTokens() (tokens []string) {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(d.text)), []byte(d.text), nil, 0)
	for {
		switch _, tok, text := s.Scan(); {
		case tok == token.EOF || tok == token.LBRACE && d.kind == token.FUNC:
			return tokens
		case tok.IsLiteral():
			tokens = append(tokens, text)
		case tok != token.SEMICOLON:
			tokens = append(tokens, tok.String())
		}
	}
}

// restoreHeldDeclarations returns decls with the definitions of s in place of those
// changes that would make a variable impossible to load.
func (s Scope) restoreHeldDeclarations(decls []decl) []decl {
	var pending []string
	for _, v := range s.Variables {
		pending = append(pending, listHeldNames(v)...)
	}
	before, after := listVisible(s.decls), listVisible(decls)
	getTokens := func(decls []decl, key string) ([]string, token.Token) {
		if i := slices.IndexFunc(decls, func(d decl) bool { return d.kind != token.IMPORT && d.hasName(key) }); i >= 0 {
			return decls[i].listDefinitionTokens(), decls[i].kind
		}
		return nil, token.ILLEGAL
	}
	isChanged := map[string]bool{}
	for ; len(pending) > 0; pending = pending[1:] {
		key := pending[0]
		if _, isVisited := isChanged[key]; isVisited {
			continue
		}
		oldTokens, kind := getTokens(before, key)
		newTokens, _ := getTokens(after, key)
		if isChanged[key] = oldTokens != nil && kind != token.VAR && !slices.Equal(oldTokens, newTokens); kind == token.TYPE || kind == token.CONST {
			pending = append(pending, oldTokens...)
		}
	}
	isRestored := func(d decl, key string) bool { // a type goes with its methods
		receiver, _, _ := strings.Cut(key, "~")
		return d.kind != token.IMPORT && isChanged[receiver]
	}
	restored := removeNames(before, func(d decl, key string) bool { return !isRestored(d, key) })
	restored = slices.DeleteFunc(restored, func(d decl) bool { return areBlank(d.names) })
	return append(restored, removeNames(decls, isRestored)...)
}
