package kernel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/janpfeifer/gonb/gonbui/protocol"
	"github.com/qnnlab/qnnlab/kernelext/cell"
	"github.com/qnnlab/qnnlab/kernelext/internal/gobuild"
	"github.com/qnnlab/qnnlab/kernelext/internal/gonb"
	"github.com/qnnlab/qnnlab/kernelext/internal/workspace"
	"github.com/qnnlab/qnnlab/kernelext/nb/carry"
	"github.com/qnnlab/qnnlab/kernelext/nb/display"
	"github.com/qnnlab/qnnlab/kernelext/nb/widget/wire"
)

const executableName = "cell"

// runCode builds and runs the cell's Go code, and updates the scope. GoNB takes part
// only if the settings may have changed, or if the program uses gonbui.
func (e *execution) runCode() (err error) {
	var call *gonb.Call
	defer func() {
		if call != nil {
			err = cmp.Or(call.Wait(), err)
		}
	}()
	startCall := func() error {
		if call = e.callGoNB(e.cell.FormatPlaceholder()); call.Launch == nil {
			return errors.New("GoNB did not start the cell's process")
		}
		e.saveSettings(call.Launch.Settings)
		return nil
	}
	if !e.hasSettings || len(e.cell.RunOptions) > 0 {
		if err := startCall(); err != nil {
			return err
		}
	}
	program, env, err := e.rewriteCell()
	if err != nil {
		return e.newCompileError(e.label, err.Error())
	}
	usesGonbui := e.builder.DependsOn(program.Imports, cell.GonbuiPath)
	if usesGonbui && call == nil {
		if err := startCall(); err != nil {
			return err
		}
	}
	target := gobuild.Target{Output: e.workspace.GetPath(executableName), IsTest: e.cell.IsTest, HasOtherFiles: len(env.Files) > 0}
	if err := e.builder.Build(e.ctx, program, target); err != nil {
		return e.newCompileError(e.label, err.Error())
	}
	if e.ctx.Err() != nil {
		return e.ctx.Err()
	}

	e.program, e.hasOtherFiles = &program, target.HasOtherFiles
	p, settings := &process{execution: e, isGo: true}, e.settings
	if call != nil {
		settings = call.Launch.Settings
		if usesGonbui {
			p.stdin = call.Launch.Stdin
		}
		if slices.ContainsFunc(e.cell.RunOptions, func(option string) bool { return strings.HasPrefix(option, "%capture") }) {
			p.capture = call.Launch.Stdout
			e.isCapturing.Store(true)
		}
	}
	return e.updateScope(p.runCommand(e.newProgramCommand(target.Output, settings)))
}

// saveSettings keeps the settings that apply to later cells too.
func (k *kernel) saveSettings(settings gonb.Settings) {
	settings.Args = nil
	settings.Environ = slices.DeleteFunc(slices.Clone(settings.Environ), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return name == protocol.GONB_PIPE_ENV || name == protocol.GONB_PIPE_BACK_ENV
	})
	k.settings, k.hasSettings = settings, true
}

func (e *execution) newProgramCommand(executable string, settings gonb.Settings) *exec.Cmd {
	cmd := exec.Command(executable, settings.Args...)
	cmd.Dir, cmd.Env = settings.Directory, slices.Clone(settings.Environ)
	if !e.options.AllowStdin || e.options.Silent { // as in nbclient
		cmd.Env = append(cmd.Env, display.HeadlessEnv+"=1")
	}
	if e.program.HasAssigningPanel {
		cmd.Env = append(cmd.Env, wire.SaveEnv+"=1")
	}
	return cmd
}

func (e *execution) rewriteCell() (program cell.Program, env cell.Environment, err error) {
	defer func() {
		if value := recover(); value != nil { // a panic would end the kernel, and lose every variable
			err = fmt.Errorf("the kernel could not rewrite the cell: %v", value)
		}
	}()
	if env, err = e.newEnvironment(e.ctx, e.importMode); err == nil {
		program, err = e.cell.Rewrite(e.scope, env)
	}
	return program, env, err
}

// newEnvironment refreshes the builder, and returns the environment of a rewrite.
func (k *kernel) newEnvironment(ctx context.Context, mode gobuild.Mode) (cell.Environment, error) {
	select {
	case <-k.builderReady:
	case <-ctx.Done():
		return cell.Environment{}, ctx.Err()
	}
	k.builder.Refresh(k.settings.Environ, k.settings.BuildFlags)
	env := cell.Environment{
		Packages: k.builder.NewLoader(ctx, mode), Store: k.workspace.GetPath(workspace.StoreDirectory),
		DetectFormat: func(path string) cell.Format { return detectFormat(k.settings.Directory, path) },
	}
	entries, _ := os.ReadDir(k.gonb.Module)
	for _, entry := range entries {
		if name := entry.Name(); filepath.Ext(name) == ".go" && name != "main.go" && !strings.HasSuffix(name, "_test.go") {
			if text, err := os.ReadFile(filepath.Join(k.gonb.Module, name)); err == nil {
				env.Files = append(env.Files, string(text))
			}
		}
	}
	return env, nil
}

// updateScope adds what the cell has declared and saved, given the error of its process.
func (e *execution) updateScope(processErr error) error {
	store, err := carry.Open(e.workspace.GetPath(workspace.StoreDirectory))
	if err != nil {
		return err
	}
	e.hasSaved = store.Cell == e.scope.Serial
	if processErr == nil && e.program.Commits && !e.hasSaved {
		processErr = errors.New("the cell ended its process before its variables could be saved")
	}
	previous := e.scope.Variables
	e.scope.Variables = store.Variables
	var replaced []string
	if e.scope, replaced = e.scope.Apply(e.cell, *e.program, processErr != nil && !e.hasSaved); len(replaced) > 0 {
		err = e.removeVariables(replaced...)
	}
	e.reportUnsaved(previous)
	return cmp.Or(processErr, err)
}

// reportUnsaved names the variables that this cell has made unusable, given those before it.
func (e *execution) reportUnsaved(previous map[string]carry.Variable) {
	for _, name := range slices.Sorted(maps.Keys(e.scope.Variables)) {
		v, old := e.scope.Variables[name], previous[name]
		reason := v.SaveError
		if v.Heap != old.Heap && reason == "" {
			if held := e.scope.FindUndeclared(v); held != "" && !e.hasOtherFiles && held != e.scope.FindUndeclared(old) {
				reason = "it holds " + held + ", which is not declared at the top level"
			}
		}
		if reason != "" && (v.Cell != old.Cell || old.SaveError == "") && !slices.Contains(e.program.Reinitialized, name) {
			e.output.Notify(fmt.Sprintf("%s does not carry over to later cells: %s.\n", name, reason))
		}
	}
}

// removeVariables reads the saved variables into the scope, without the named ones, and
// deletes the files that are no longer used. No process may be about to save any.
func (k *kernel) removeVariables(names ...string) error {
	store, err := carry.Open(k.workspace.GetPath(workspace.StoreDirectory))
	if err != nil {
		return err
	}
	k.scope.Variables = store.Variables
	return store.RemoveVariables(names...)
}
