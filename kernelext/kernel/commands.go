package kernel

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"

	"github.com/qnnlab/qnnlab/kernelext/cell"
	"github.com/qnnlab/qnnlab/kernelext/internal/gobuild"
	"github.com/qnnlab/qnnlab/kernelext/internal/gonb"
	"github.com/qnnlab/qnnlab/kernelext/internal/jupyter"
	"github.com/qnnlab/qnnlab/kernelext/nb/display"
	"github.com/qnnlab/qnnlab/qnn"
)

// helpText precedes GoNB's own.
const helpText = `qnnlab adds to GoNB: statements need no %%, a last expression is shown, and variables carry over to later cells.
Show, Must and ctx are predeclared, and the library needs no import.
%who lists the variables, %ls lists all names, %rm NAME removes one, and %reset removes all.`

// runCommands runs the cell's script or its commands, until one fails.
func (e *execution) runCommands() error {
	if e.cell.Script != "" {
		call := e.callGoNB(gonb.FormatScript(e.cell.Script))
		if call.Launch == nil {
			return call.Wait()
		}
		args := append([]string{"/usr/bin/env", "--"}, call.Launch.Args...) // searches the PATH that %env has set
		return errors.Join(e.runExternal(strings.Join(call.Launch.Args, " "), args, call.Launch, true), call.Wait())
	}
	inputCommand := "" // applies to the next ! command
	for _, command := range e.cell.Commands {
		var err error
		switch words := strings.Fields(command[1:]); {
		case e.ctx.Err() != nil:
			err = e.ctx.Err()
		case command[0] == '!':
			err, inputCommand = e.runShell(command, inputCommand), ""
		case words[0] == "with_inputs" || words[0] == "with_password":
			inputCommand = command + "\n"
		default:
			err = e.runMagic(command, words[0], words[1:])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// callGoNB has GoNB execute code, and adds its output to the cell's.
func (e *execution) callGoNB(code string) *gonb.Call {
	return e.gonb.Execute(e.request, code, func(m *jupyter.Message) {
		var content struct{ Name, Text string }
		if m.Header.Type != "stream" {
			e.output.Publish(m)
		} else if m.DecodeContent(&content); content.Name != "stdout" || !e.isCapturing.Load() {
			e.output.Print(content.Name, content.Text)
		}
	})
}

func (e *execution) runShell(command, inputCommand string) error {
	if inputCommand != "" && !e.options.AllowStdin {
		return fmt.Errorf("%s needs an input box, which this client does not have", strings.TrimSpace(inputCommand))
	}
	placeholder, args := gonb.FormatShell(command)
	call := e.callGoNB(inputCommand + placeholder)
	if call.Launch == nil {
		return cmp.Or(call.Wait(), errors.New(command+": the shell did not start"))
	}
	return errors.Join(e.runExternal(command, args, call.Launch, inputCommand != ""), call.Wait())
}

// runExternal runs a process that is not the cell's Go code. Its error starts with name.
func (e *execution) runExternal(name string, args []string, launch *gonb.Launch, usesStdin bool) error {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = launch.Directory, launch.Environ
	p := &process{execution: e}
	if usesStdin {
		p.stdin = launch.Stdin
	}
	if err := p.runCommand(cmd); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// runMagic runs a % command. The kernel has the declarations and variables, so it does
// the part that concerns them.
func (e *execution) runMagic(command, name string, args []string) error {
	switch name {
	case "who":
		e.showTable(e.listVariables(), "No variables.")
		return nil
	case "ls", "list":
		e.showTable(e.listNames(), "No declarations.")
		return nil
	case "rm", "remove":
		return e.removeNames(args)
	case "autoget":
		e.importMode = gobuild.Fetch
		return nil
	case "noautoget":
		e.importMode = gobuild.Search
		return nil
	case "help":
		e.showPiece("", display.Piece{Output: &display.Output{Text: helpText}})
	case "reset":
		if len(args) == 0 {
			if err := e.removeVariables(slices.Collect(maps.Keys(e.scope.Variables))...); err != nil {
				return err
			}
			e.scope = cell.Scope{Serial: e.scope.Serial, CellID: e.scope.CellID}
		}
		if err := e.writeTemplate(); err != nil {
			return err
		}
	}
	e.hasSettings = false
	return e.callGoNB("\n" + e.gonb.AdaptCommand(command)).Wait() // a first line could be taken for a script
}

func (e *execution) removeNames(names []string) error {
	for _, name := range names {
		name = strings.Replace(name, "~", ".", 1) // GoNB's name for a method
		if kind := e.getKinds()[name]; kind != "" {
			e.output.Print("stdout", fmt.Sprintf(". removed %s %s\n", kind, name))
		} else {
			e.output.Notify(fmt.Sprintf(". %s is not declared, so it was not removed\n", name))
		}
		e.scope = e.scope.RemoveDeclaration(name)
	}
	return e.removeVariables(names...)
}

func (e *execution) showTable(t qnn.Table, emptyText string) {
	output := display.Output{Text: emptyText}
	if len(t.Rows) > 0 {
		output = display.Output{Text: t.String(), HTML: t.HTML()}
	}
	e.showPiece("", display.Piece{Output: &output})
}

// getKinds returns the kind of every name, such as "func" or "var".
func (k *kernel) getKinds() map[string]string {
	kinds := k.scope.ListDeclarations()
	for name := range k.scope.Variables {
		kinds[name] = "var"
	}
	return kinds
}

func (k *kernel) listNames() qnn.Table {
	t, kinds := qnn.Table{Header: []string{"Name", "Kind"}}, k.getKinds()
	for _, name := range slices.Sorted(maps.Keys(kinds)) {
		t.Add(name, kinds[name])
	}
	return t
}

func (k *kernel) listVariables() qnn.Table {
	t := qnn.Table{Header: []string{"Variable", "Type"}}
	for _, name := range slices.Sorted(maps.Keys(k.scope.Variables)) {
		v := k.scope.Variables[name]
		t.Add(name, cmp.Or(cell.ShortenType(v.Type), "?"))
		if v.SaveError != "" {
			t.Notes = append(t.Notes, name+" was not carried over: "+v.SaveError+".")
		}
	}
	return t
}
