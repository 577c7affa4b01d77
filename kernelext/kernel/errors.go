package kernel

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/qnnlab/qnnlab/kernelext/cell"
)

// An executionError is why a cell failed, as Jupyter shows it.
type executionError struct {
	name, value string
	traceback   []string // what JupyterLab shows in place of the other two
}

func (e *executionError) Error() string { return e.value }

func (e *execution) newInterruptedError() *executionError {
	message := "The cell was stopped."
	if e.hasSaved {
		message = "The cell was stopped, and the variables that it had set were kept."
		if e.scope.Variables[cell.StoppedModelName].Cell == e.scope.Serial {
			message += " The model of the stopped fit is in the variable " + cell.StoppedModelName + "."
		}
	} else if e.program != nil && e.program.Commits {
		message = "The cell was stopped, and changed no variable."
	}
	return &executionError{"Interrupted", message, []string{"Interrupted: " + message}}
}

var (
	// cellPosition matches what cell.FormatLabel and a line directive make of a position in a cell.
	cellPosition = regexp.MustCompile(`(?:\./)?(Cell\[\d+\]):(\d+)(?::(\d+))?`)

	crashStart    = regexp.MustCompile(`(?m)^(panic|fatal error): `)
	stackFrame    = regexp.MustCompile(`(?m)^(\S.*)\n\t(.*:\d+)(?: .*)?$`)
	internalFrame = regexp.MustCompile(`^generated:|/src/runtime/|/kernelext/nb/`)
)

// rewritePositions rewrites the names and positions in a tool's message to those of the cells.
func (k *kernel) rewritePositions(text string) string {
	if !strings.Contains(text, "Cell[") && !strings.Contains(text, k.gonb.Module) {
		return text
	}
	text = strings.ReplaceAll(cell.RestoreNames(text), k.gonb.Module+"/", "")
	return cellPosition.ReplaceAllString(text, "$1: Line $2")
}

// quoteLine returns the line at the first position in text, with a caret under its column.
func (k *kernel) quoteLine(text string) []string {
	m := cellPosition.FindStringSubmatch(text)
	if m == nil {
		return nil
	}
	lines := strings.Split(k.sources[m[1]], "\n")
	number, _ := strconv.Atoi(m[2])
	if number < 1 || number > len(lines) {
		return nil
	}
	line := strings.TrimRight(lines[number-1], "\r")
	expand := func(s string) string { return "    " + strings.ReplaceAll(s, "\t", "    ") }
	excerpt := []string{expand(line)}
	if column, _ := strconv.Atoi(m[3]); column > 0 && column <= len(line)+1 {
		excerpt = append(excerpt, strings.Repeat(" ", utf8.RuneCountInString(expand(line[:column-1])))+"^")
	}
	return excerpt
}

// newCompileError formats the output of the failed build of the cell with the given label.
func (k *kernel) newCompileError(label, output string) *executionError {
	e := &executionError{name: "Error"}
	var messages []string
	for line := range strings.SplitSeq(strings.TrimSpace(cell.RestoreNames(output)), "\n") {
		if !strings.HasPrefix(line, "# gonb_") {
			messages = append(messages, k.rewritePositions(line))
			e.traceback = append(append(e.traceback, k.rewritePositions(line)), k.quoteLine(line)...)
		}
	}
	e.value = strings.Join(messages, "\n")
	if m := cellPosition.FindStringSubmatch(output); m != nil && m[1] != label {
		e.traceback = append(e.traceback, "This is in a declaration of an earlier cell. Edit and run that cell again, or remove the declaration with %rm NAME.")
	}
	return e
}

// newCrashError formats what Go prints of a panic: its message, and the calls of
// the goroutine that made it.
func (k *kernel) newCrashError(report string) *executionError {
	message, stack, _ := strings.Cut(report, "\n\ngoroutine ")
	message, _, _ = strings.Cut(message, "\n\nruntime stack:")
	stack, _, _ = strings.Cut(stack, "\n\n")
	frames := stackFrame.FindAllStringSubmatch(strings.ReplaceAll(stack, k.gonb.Module+"/", ""), -1)
	isEarlyUse := false                                                      // of a variable, by a func; the cause is then the outermost call
	if len(frames) > 0 && strings.Contains(frames[0][2], "/kernelext/nb/") { // such as Must
		message = strings.ReplaceAll(strings.TrimPrefix(message, "panic: "), "\n\t", "\n")
		if isEarlyUse = strings.Contains(stack, "/carry/binding.go"); !isEarlyUse && strings.Contains(frames[0][2], "/carry/") {
			frames = nil
		}
	}
	message = strings.TrimSpace(k.rewritePositions(message))
	e := &executionError{"Error", message, []string{message}}
	for _, f := range slices.CompactFunc(frames, func(a, b []string) bool { return a[2] == b[2] }) {
		switch file := f[2]; {
		case cellPosition.MatchString(file):
			if e.value == message || isEarlyUse {
				e.value = k.rewritePositions(file) + ": " + message
			}
			e.traceback = append(append(e.traceback, k.rewritePositions(file)), k.quoteLine(file)...)
		case !internalFrame.MatchString(file):
			e.traceback = append(e.traceback, file)
		}
	}
	return e
}
