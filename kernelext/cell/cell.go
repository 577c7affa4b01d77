// Package cell turns the text of a notebook cell into a Go program.
//
// [Parse] splits a cell into commands, declarations and statements. [Cell.Rewrite]
// returns the program to build: the cell, the earlier declarations that it reaches,
// its imports, and the code that loads and saves its variables. [Scope.Apply]
// returns the scope of the next cell. All are pure functions.
package cell

import (
	"fmt"
	"go/token"
	"slices"
	"strings"
)

// A Cell is a parsed cell.
type Cell struct {
	// Script is the whole text of a cell that is not Go, as with %%bash.
	Script string

	// Commands are the cell's lines that begin with % or !, which run before its
	// Go code. Those that apply to that code's process alone, such as %args, are
	// in RunOptions instead.
	Commands, RunOptions []string

	// IsStock marks a cell in one of GoNB's own forms: with %%, %main, %exec, %test
	// or a func main. Its statements are local to it.
	IsStock bool

	// IsTest marks a cell with %test.
	IsTest bool

	label          string // the file name under which errors refer to the cell
	hasBody        bool   // it has statements, or a %% with none after it
	body           string // the text with all but the statements erased
	hidesLastValue bool   // a semicolon ends the last statement
	exec           string // the call that %exec makes
	decls          []decl
	err            error
}

// scriptCommands are GoNB's commands that take the rest of the cell.
var scriptCommands = []string{"%%writefile", "%%script", "%%bash", "%%sh", "%%gx"}

// commandPrefix hides a command from an editor's Go parser.
const commandPrefix = "//gonb:"

// Parse parses the cell with the given execution count. Rewrite reports
// any syntax error.
func Parse(text string, count int) *Cell {
	c := &Cell{label: FormatLabel(count)}
	first, _, _ := strings.Cut(strings.TrimPrefix(text, commandPrefix), "\n")
	if words := strings.Fields(first); len(words) > 0 && slices.Contains(scriptCommands, words[0]) && strings.HasPrefix(first, "%") {
		// GoNB panics on a %%script without a program, and accepts only these as spaces.
		if strings.Trim(first, " \t") != "%%script" && strings.ContainsAny((first + " ")[len(words[0]):][:1], " \t") {
			c.Script = strings.TrimPrefix(text, commandPrefix)
			return c
		}
	}
	code, bodyOffset := c.extractCommands(text)
	c.splitCode(code, bodyOffset)
	return c
}

// FormatLabel returns the name by which errors refer to the cell with the given count.
func FormatLabel(count int) string { return fmt.Sprintf("Cell[%d]", count) }

// extractCommands returns text with its commands erased, and the offset at which
// %% starts the body of main, or -1.
func (c *Cell) extractCommands(text string) (code string, bodyOffset int) {
	var b strings.Builder
	bodyOffset = -1
	closer, command := "", ""
	for line := range strings.Lines(text) {
		rest := strings.TrimRight(strings.TrimPrefix(line, commandPrefix), "\r\n")
		if command == "" && (closer != "" || !strings.HasPrefix(rest, "%") && !strings.HasPrefix(rest, "!")) {
			closer = scanLine(line, closer)
			b.WriteString(line)
			continue
		}
		b.WriteString(eraseText(line))
		command += rest
		if joined, ok := strings.CutSuffix(command, `\`); ok {
			if command = joined + " "; b.Len() < len(text) {
				continue
			}
		}
		if c.addCommand(command) && bodyOffset < 0 {
			bodyOffset = b.Len()
		}
		command = ""
	}
	return b.String(), bodyOffset
}

// addCommand records a command, and reports whether it starts the body of main.
func (c *Cell) addCommand(command string) (startsMain bool) {
	words := strings.Fields(command[1:])
	if len(words) == 0 {
		return false // GoNB panics on an empty command
	}
	args := strings.TrimPrefix(strings.TrimSpace(command[1:]), words[0])
	switch name := command[:1] + words[0]; {
	case name == "%%" || name == "%main":
		startsMain, c.IsStock, c.hasBody = true, true, true
		c.addArgs(args)
	case name == "%exec" && len(words) > 1:
		c.IsStock, c.hasBody, c.exec = true, true, words[1]+"()"
		c.addArgs(strings.TrimPrefix(strings.TrimSpace(args), words[1]))
	case name == "%args":
		c.addArgs(args)
	case name == "%test":
		c.IsStock, c.IsTest = true, true
		c.RunOptions = append(c.RunOptions, name+args)
	case name == "%capture": // first, since after its failure GoNB would apply the others to the next cell
		c.RunOptions = slices.Insert(c.RunOptions, 0, name+args)
	case name == "%wasm":
		c.setError(fmt.Errorf("%s: %%wasm is not supported, since GoNB cannot build it with this version of Go", c.label))
	case strings.HasPrefix(name, "%exec") || strings.HasPrefix(name, "%main"):
		c.Commands = append(c.Commands, "% "+command[1:]) // GoNB would take these for its own, or panic
	default:
		c.Commands = append(c.Commands, command)
	}
	return startsMain
}

func (c *Cell) addArgs(args string) {
	if strings.TrimSpace(args) != "" {
		c.RunOptions = append(c.RunOptions, "%args"+args)
	}
}

// scanLine takes the text that closes the raw string or comment in which a line
// of Go begins, if any, and returns the same for its end.
func scanLine(line, closer string) string {
	for i := 0; i < len(line); i++ {
		switch rest := line[i:]; {
		case closer == "" && strings.HasPrefix(rest, "//"):
			return ""
		case closer == "" && strings.HasPrefix(rest, "/*"):
			closer, i = "*/", i+1
		case closer == "" && strings.ContainsAny(rest[:1], "`\"'"):
			closer = rest[:1]
		case closer != "" && strings.HasPrefix(rest, closer):
			closer, i = "", i+len(closer)-1
		case rest[0] == '\\' && (closer == `"` || closer == "'"):
			i++
		}
	}
	if closer == `"` || closer == "'" {
		return ""
	}
	return closer
}

// eraseText returns as many bytes as text has, all spaces but for its newlines.
func eraseText(text string) string {
	b := []byte(text)
	for i := range b {
		if b[i] != '\n' {
			b[i] = ' '
		}
	}
	return string(b)
}

// HasCode reports whether there is a program to build.
func (c *Cell) HasCode() bool { return c.hasBody || c.IsTest || len(c.decls) > 0 || c.err != nil }

// FormatPlaceholder returns a cell that makes GoNB start a process as it would for
// c: the RunOptions, and the names of the funcs from which %test selects.
func (c *Cell) FormatPlaceholder() string {
	lines := slices.Clone(c.RunOptions)
	for _, d := range c.decls {
		if c.IsTest && d.kind == token.FUNC && testName.MatchString(d.names[0].key) {
			lines = append(lines, "func "+d.names[0].key+"() {}")
		}
	}
	if !c.IsTest {
		lines = append(lines, "func main() {}")
	}
	return strings.Join(lines, "\n")
}
