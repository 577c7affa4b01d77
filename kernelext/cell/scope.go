package cell

import (
	"go/token"
	"maps"
	"slices"
	"strings"

	"github.com/qnnlab/qnnlab/kernelext/nb/carry"
)

// A Scope is the state that earlier cells have left. The zero value is that of a
// new kernel.
type Scope struct {
	// Variables are the carried variables.
	Variables map[string]carry.Variable

	// Serial numbers the next cell, and must increase from each cell to the next.
	Serial int

	// CellID is Jupyter's ID of the next cell, if it sent one. That cell's declarations
	// replace all those of an earlier execution with the same ID.
	CellID string

	decls    []decl             // in order of execution, with those that later ones hide
	closures map[string]closure // by the name of their constructor

	declaringCells map[string]string // the ID of the cell that declared each variable
}

// addCell returns the declarations of s, without those of an earlier execution of c,
// and then those of c.
func (s Scope) addCell(c *Cell) []decl {
	decls := slices.DeleteFunc(slices.Clone(s.decls), func(d decl) bool { return d.cellID != "" && d.cellID == s.CellID })
	hasInit := slices.ContainsFunc(c.decls, func(d decl) bool { return d.isInit })
	for _, d := range c.decls {
		d.serial, d.cellID = s.Serial, s.CellID
		// A cell of declarations alone may belong to a notebook written for GoNB.
		switch mayBeStock := c.IsStock || !c.hasBody; {
		case d.isInit || d.isBlank():
			d.isRepeated = mayBeStock && !d.hasType
		case d.kind == token.VAR:
			d.isRepeated = c.IsStock || hasInit
		}
		decls = append(decls, d)
	}
	return decls
}

// removeHidden removes each name that a later cell declares again, from the
// declarations for which isRemovable is true.
func removeHidden(decls []decl, isRemovable func(decl) bool) []decl {
	type scopedName struct {
		key      string
		isImport bool
	}
	qualify := func(d decl, key string) scopedName {
		if key == "." {
			key += d.path
		}
		return scopedName{key, d.kind == token.IMPORT}
	}
	latest := map[scopedName]int{}
	for _, d := range decls {
		for _, n := range d.names {
			latest[qualify(d, n.key)] = d.serial
		}
	}
	return removeNames(decls, func(d decl, key string) bool { return isRemovable(d) && latest[qualify(d, key)] > d.serial })
}

// listVisible returns the declarations that are in force.
func listVisible(decls []decl) []decl { return removeHidden(decls, func(decl) bool { return true }) }

// Apply returns the scope that follows c, and the carried variables that its
// declarations replace. The Variables of s must be those that c has saved, and program
// the one that was built for it, if it has code. If c failed, it replaces no variable.
func (s Scope) Apply(c *Cell, program Program, failed bool) (next Scope, replaced []string) {
	isVariable := func(d decl, key string) bool { _, ok := s.Variables[key]; return ok && d.kind != token.IMPORT }
	kept := *c
	kept.decls = slices.DeleteFunc(slices.Clone(c.decls), func(d decl) bool {
		return d.isMain() || failed && d.kind == token.VAR && !c.IsStock
	})
	if failed {
		kept.decls = removeNames(kept.decls, isVariable)
	}
	decls := removeHidden(s.addCell(&kept), func(d decl) bool { return d.cellID == "" })
	if failed {
		decls = s.restoreHeldDeclarations(decls)
	}

	// A variable of the statements replaces every declaration of its name, except a
	// type of its own cell, which it may need.
	locals := c.listLocals()
	s.decls = removeNames(decls, func(d decl, key string) bool {
		return slices.Contains(locals, key) && s.Variables[key].Cell == s.Serial &&
			d.kind != token.IMPORT && (d.kind != token.TYPE || d.serial < s.Serial)
	})
	for _, d := range s.decls {
		for _, n := range d.names {
			if d.serial == s.Serial && isVariable(d, n.key) && s.Variables[n.key].Cell < s.Serial {
				replaced = append(replaced, n.key)
			}
			if d.serial == s.Serial && d.kind == token.VAR {
				locals = append(locals, n.key)
			}
		}
	}
	declaringCells := map[string]string{}
	for key, v := range s.Variables {
		if declaringCells[key] = s.declaringCells[key]; v.Cell == s.Serial && slices.Contains(locals, key) && !slices.Contains(program.reusedNames, key) {
			declaringCells[key] = s.CellID
		}
	}
	if s.declaringCells = declaringCells; !failed {
		s.endRepetition(program, c.IsStock)
	}
	closures := map[string]closure{}
	maps.Copy(closures, program.closures) // a panel's process may save these later
	for _, v := range s.Variables {
		for _, key := range v.HeldFuncs {
			if held, ok := s.closures[key]; ok {
				closures[key] = held
			}
		}
	}
	s.closures = closures
	return s, replaced
}

// endRepetition keeps later stock cells from running again the vars and init funcs that
// would undo what program has done. An init func and the vars that it uses are repeated
// all together or not at all, and stock cells need them if one of those is not saved.
func (s Scope) endRepetition(program Program, isStock bool) {
	modified := maps.Clone(program.modified)
	for pending := maps.Clone(program.initNames); ; {
		keys := slices.Sorted(maps.Keys(pending))
		i := slices.IndexFunc(keys, func(key string) bool {
			return slices.ContainsFunc(pending[key], func(name string) bool { return modified[name] })
		})
		if i < 0 {
			break
		}
		names := pending[keys[i]]
		isNeeded := isStock && slices.ContainsFunc(names, func(name string) bool { return s.Variables[name].SaveError != "" })
		for _, name := range names {
			modified[name] = !isNeeded
		}
		delete(pending, keys[i])
	}
	for i, d := range s.decls {
		if slices.ContainsFunc(d.names, func(n name) bool { return modified[n.key] }) {
			s.decls[i].isRepeated = false
		}
	}
}

// ListDeclarations returns the kind of each declared name, such as "func" or "type". A
// method is named "Type.Method". The carried variables are not included.
func (s Scope) ListDeclarations() map[string]string {
	kinds := map[string]string{}
	for _, d := range s.decls {
		for _, n := range d.names {
			if n.key != "_" {
				kinds[strings.Replace(n.key, "~", ".", 1)] = d.kind.String()
			}
		}
	}
	return kinds
}

// RemoveDeclaration returns s without the declarations of key, which is named as by
// ListDeclarations. Removing a type also removes its methods.
func (s Scope) RemoveDeclaration(key string) Scope {
	s.decls = removeNames(s.decls, func(_ decl, other string) bool {
		return strings.Replace(other, "~", ".", 1) == key || strings.HasPrefix(other, key+"~")
	})
	return s
}
