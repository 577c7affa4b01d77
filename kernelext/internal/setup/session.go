package setup

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

// A Session makes the kernel available only to the Jupyter processes that it
// starts: it does not modify the user's Jupyter directories.
type Session struct {
	Environment

	// Dir is a private temporary directory that contains the kernelspec and its executable.
	Dir string
}

// Open starts a session whose kernel is the given qnnlab executable. The session
// runs a copy, as the original can be deleted: go run keeps it in the build cache.
func (e Environment) Open(executable []byte) (*Session, error) {
	dir, err := os.MkdirTemp("", "qnnlab-")
	if err != nil {
		return nil, err
	}
	s := &Session{Environment: e, Dir: dir}
	spec := Spec{Command: filepath.Join(dir, "qnnlab"), Flags: []string{"--source", e.Library, "--tools", e.Tools}}
	if err := errors.Join(os.WriteFile(spec.Command, executable, 0o700), spec.Write(GetSpecDir(dir))); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// NewCommand returns a command that runs Python with the given arguments. When
// ctx is done the process receives SIGTERM, and has WaitDelay to shut down its kernels.
func (s *Session) NewCommand(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, s.Python[0], slices.Concat(s.Python[1:], args)...)
	path := s.Dir
	if remainder := os.Getenv("JUPYTER_PATH"); remainder != "" {
		path += string(filepath.ListSeparator) + remainder
	}
	cmd.Env = append(os.Environ(), "JUPYTER_PATH="+path)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // Ctrl-C is delivered only through ctx, not by the terminal
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 20 * time.Second
	return cmd
}

// Close removes the session's directory.
func (s *Session) Close() {
	_ = os.RemoveAll(s.Dir)
}
