package setup

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// completionMarker is the file written last to a cache directory, to mark it complete.
const completionMarker = ".complete"

// A lockedDirectory is a cache directory that is being populated, and its lock file.
type lockedDirectory struct {
	dir  string
	lock *os.File
}

// ensureDirectory returns the cache directory with the given name. It first calls
// populate, unless an earlier call succeeded and requiredFiles still exist. The
// directory is populated in place, because a Python environment is not relocatable.
func (c Cache) ensureDirectory(ctx context.Context, name string, requiredFiles []string, populate func(lockedDirectory) error) (string, error) {
	dir := filepath.Join(c.Dir, name)
	isComplete := func() bool {
		for _, file := range append([]string{completionMarker}, requiredFiles...) {
			if _, err := os.Stat(filepath.Join(dir, file)); err != nil {
				return false
			}
		}
		return true
	}
	if isComplete() {
		return dir, nil
	}
	lock, err := c.acquireLock(ctx, dir)
	if err != nil {
		return "", err
	}
	defer func() {
		_ = syscall.Flock(int(lock.Fd()), syscall.LOCK_UN) // unlocks even if a child process still has the descriptor
		_ = lock.Close()
	}()
	if isComplete() {
		return dir, nil
	}
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	if err := populate(lockedDirectory{dir, lock}); err != nil {
		return "", errors.Join(err, os.RemoveAll(dir))
	}
	return dir, os.WriteFile(filepath.Join(dir, completionMarker), nil, 0o644)
}

// acquireLock blocks until it holds the exclusive lock on dir.
func (c Cache) acquireLock(ctx context.Context, dir string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(dir+".lock", os.O_CREATE|os.O_RDWR, 0o644)
	if err != nil {
		return nil, err
	}
	for first := true; ; first = false {
		err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return f, nil
		}
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, errors.Join(fmt.Errorf("locking %s: %w", f.Name(), err), f.Close())
		}
		if first {
			c.Log.Printf("waiting for another qnnlab process to release the lock on %s", dir)
		}
		select {
		case <-ctx.Done():
			return nil, errors.Join(ctx.Err(), f.Close())
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// runCommand runs cmd, which inherits the lock: if qnnlab is killed, the next start
// waits for the orphaned installer.
func (b lockedDirectory) runCommand(cmd *exec.Cmd) error {
	cmd.ExtraFiles = []*os.File{b.lock}
	_, err := captureOutput(cmd)
	return err
}

// newCommand returns a command that is interrupted when ctx is done.
func newCommand(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 3 * time.Second
	return cmd
}

// captureOutput runs cmd and returns its standard output. An error includes
// the command line and the last lines of its output.
func captureOutput(cmd *exec.Cmd) (string, error) {
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		const maxErrorLines = 20
		lines := strings.Split(strings.TrimSpace(stdout.String()+stderr.String()), "\n")
		lines = lines[max(0, len(lines)-maxErrorLines):]
		return "", fmt.Errorf("%s: %w\n\t%s", cmd, err, strings.Join(lines, "\n\t"))
	}
	return strings.TrimSpace(stdout.String()), nil
}
