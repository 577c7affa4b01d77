package lab

import (
	"context"
	"embed"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/qnnlab/qnnlab/kernelext/internal/setup"
)

//go:embed start.py serve.py execute.py
var scripts embed.FS

// openSession runs setup for the given paths, and starts a
// session that has this command's kernel and scripts.
func (f Files) openSession(ctx context.Context, paths ...string) (*setup.Session, error) {
	executablePath, err := os.Executable()
	if err != nil {
		return nil, err
	}
	executable, err := os.ReadFile(executablePath) // before setup, which can take minutes
	if err != nil {
		return nil, err
	}
	env, err := f.prepareEnvironment(ctx, paths...)
	if err != nil {
		return nil, err
	}
	session, err := env.Open(executable)
	if err != nil {
		return nil, err
	}
	if err := os.CopyFS(session.Dir, scripts); err != nil {
		session.Close()
		return nil, err
	}
	return session, nil
}

// newScriptCommand returns a command that runs one of the scripts. A script stops when
// its standard input closes, which happens when ctx is done or this process
// exits, so even SIGKILL leaves no orphaned server or kernel.
func newScriptCommand(ctx context.Context, session *setup.Session, name string, args ...string) (*exec.Cmd, error) {
	scriptPaths := []string{filepath.Join(session.Dir, "start.py"), filepath.Join(session.Dir, name)}
	cmd := session.NewCommand(ctx, append(scriptPaths, args...)...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	cmd.Cancel = stdin.Close
	return cmd, nil
}
