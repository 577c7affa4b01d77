package cell

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strconv"
	"strings"
)

// A decl is a package-level declaration: an import, a func, a type, a var or a
// group of constants.
type decl struct {
	kind  token.Token
	text  string // it begins with a line directive
	names []name
	path  string // of an import

	valueNames        []string // the identifiers in the values of a var
	hasType, hasValue bool     // of a var
	isInit            bool     // it is a func init or init_x, with no parameters or results

	serial int    // of its cell
	cellID string // Jupyter's, if known

	// isRepeated marks a var or an init func that later stock cells run again, as in GoNB.
	isRepeated bool
}

// A name is one that a decl declares, at an offset in its text. That of a
// method is "Type~Method", as in GoNB.
type name struct {
	key    string
	offset int
}

const filePrefix = "package main"

// addDecls adds the declarations in the text of one item.
func (c *Cell) addDecls(text string) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "", filePrefix+text, parser.SkipObjectResolution|parser.ParseComments)
	if err != nil || len(file.Decls) != 1 {
		if err == nil {
			err = fmt.Errorf("%s: a declaration is malformed", c.label)
		}
		c.setError(err)
		c.decls = append(c.decls, decl{kind: token.ILLEGAL, text: text}) // for completion
		return
	}
	offset := func(pos token.Pos) int { return fset.File(pos).Offset(pos) - len(filePrefix) }
	var d decl
	switch node := file.Decls[0].(type) {
	case *ast.FuncDecl:
		d.kind = token.FUNC
		d.isInit = (node.Name.Name == "init" || strings.HasPrefix(node.Name.Name, "init_")) &&
			node.Recv == nil && node.Type.TypeParams.NumFields()+node.Type.Params.NumFields()+node.Type.Results.NumFields() == 0
	case *ast.GenDecl:
		if d.kind = node.Tok; d.kind != token.CONST && node.Lparen.IsValid() {
			for _, spec := range node.Specs {
				at := fset.Position(spec.Pos())
				c.addDecls(fmt.Sprintf("\n//line %s:%d:1\n%v /*line :%[2]d:%[4]d*/%s\n",
					c.label, at.Line, d.kind, at.Column, text[offset(spec.Pos()):offset(spec.End())]))
			}
			return
		}
		if d.kind == token.IMPORT {
			d.path, _ = strconv.Unquote(file.Imports[0].Path.Value)
			d.names = []name{{key: guessPackageName(d.path)}}
			if alias := file.Imports[0].Name; alias != nil {
				d.names[0].key = alias.Name
			}
		}
		if d.kind == token.VAR {
			spec := node.Specs[0].(*ast.ValueSpec)
			d.hasType, d.hasValue = spec.Type != nil, len(spec.Values) > 0
			for _, value := range spec.Values {
				d.valueNames = append(d.valueNames, listIdentifiers(value)...)
			}
		}
	}
	d.text = text
	for _, id := range getDeclaredNames(file.Decls[0]) {
		key := id.Name
		if receiver := getReceiverName(file.Decls[0]); receiver != "" {
			key = receiver + "~" + key
		}
		d.names = append(d.names, name{key, offset(id.Pos())})
	}
	c.decls = append(c.decls, d)
}

func getDeclaredNames(d ast.Decl) (ids []*ast.Ident) {
	switch d := d.(type) {
	case *ast.FuncDecl:
		ids = append(ids, d.Name)
	case *ast.GenDecl:
		for _, spec := range d.Specs {
			switch spec := spec.(type) {
			case *ast.ValueSpec:
				ids = append(ids, spec.Names...)
			case *ast.TypeSpec:
				ids = append(ids, spec.Name)
			}
		}
	}
	return ids
}

// getReceiverName returns the name of the type of which d is a method, if it is one.
func getReceiverName(d ast.Decl) string {
	if f, ok := d.(*ast.FuncDecl); ok && f.Recv != nil && len(f.Recv.List) > 0 {
		return append(listIdentifiers(f.Recv.List[0].Type), "_")[0]
	}
	return ""
}

// listIdentifiers returns the names in n, except those after a dot, the keys of
// literals and the bodies of funcs. A name before a dot comes also with the dot.
func listIdentifiers(n ast.Node) (names []string) {
	ast.Inspect(n, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.Ident:
			names = append(names, n.Name)
			return false
		case *ast.SelectorExpr:
			names = append(names, listIdentifiers(n.X)...)
			if x, ok := n.X.(*ast.Ident); ok {
				names = append(names, x.Name+".")
			}
			return false
		case *ast.KeyValueExpr:
			names = append(names, listIdentifiers(n.Value)...)
			return false
		}
		_, isFunc := n.(*ast.FuncLit)
		return !isFunc
	})
	return names
}

func (d decl) hasName(key string) bool {
	return slices.ContainsFunc(d.names, func(n name) bool { return n.key == key })
}

func (d decl) isMain() bool { return d.kind == token.FUNC && d.hasName("main") }

// isCircular reports whether d is a var whose value uses a variable that it replaces.
func (d decl) isCircular() bool {
	return slices.ContainsFunc(d.valueNames, d.hasName)
}

// usesContext reports whether d is a var whose value uses ctx.
func (d decl) usesContext() bool { return slices.Contains(d.valueNames, "ctx") }

// isFlag reports whether d is a var that defines a flag, which every process must do again.
func (d decl) isFlag() bool { return d.kind == token.VAR && slices.Contains(d.valueNames, "flag.") }

// isBlank reports whether d is a var that declares no name.
func (d decl) isBlank() bool { return d.kind == token.VAR && areBlank(d.names) }

func areBlank(names []name) bool {
	return !slices.ContainsFunc(names, func(n name) bool { return n.key != "_" })
}

// isSaved reports whether d is a var whose value carries to later cells.
func (d decl) isSaved() bool { return d.kind == token.VAR && !d.isFlag() && !d.isBlank() }

// removeNames returns decls without the names for which drop is true. A name that shares its
// declaration with others is replaced by _.
func removeNames(decls []decl, drop func(d decl, key string) bool) (rest []decl) {
	for _, d := range decls {
		var kept []name
		for _, n := range d.names {
			if n.key == "_" || !drop(d, n.key) {
				kept = append(kept, n)
			} else if len(d.names) > 1 {
				d.text = d.text[:n.offset] + "_" + eraseText(n.key[1:]) + d.text[n.offset+len(n.key):]
			}
		}
		if len(kept) < len(d.names) && areBlank(kept) {
			continue
		}
		for len(kept) < len(d.names) {
			kept = append(kept, name{key: "_"})
		}
		d.names = kept
		rest = append(rest, d)
	}
	return rest
}
