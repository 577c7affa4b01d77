// Package workspace manages a kernel's private directory and its child processes.
// Both are removed when the kernel ends, even if it is killed.
package workspace

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
)

// A Workspace is a directory that only the user can read, and a set of process groups.
type Workspace struct {
	directory string
	lock      *os.File

	cleanupProcess *exec.Cmd
	cleanupStdin   io.WriteCloser

	mu     sync.Mutex
	groups []int
}

// StoreDirectory is the subdirectory of the carried variables.
const StoreDirectory = "variables"

const directoryPattern = "qnnlab-kernel-*"

// cleanupScript reads lists of process groups until the kernel's end of its input
// closes. It then kills the groups of the last list, and removes the directory. It
// ignores the signals that editors send to all of a kernel's descendants.
const cleanupScript = `trap '' HUP INT TERM
echo
while read -r line; do groups=$line; done
for group in $groups; do kill -9 "-$group" 2>/dev/null; done
rm -rf "$1" || { sleep 1; rm -rf "$1"; }`

// New creates a Workspace in the temporary directory.
func New() (*Workspace, error) {
	parent, err := filepath.EvalSymlinks(os.TempDir())
	if err != nil {
		return nil, err
	}
	if len(parent) > 70 {
		parent = "/tmp" // the path of a socket has at most 103 bytes
	}
	go removeStale(parent)
	w := &Workspace{}
	if w.directory, err = os.MkdirTemp(parent, directoryPattern); err != nil {
		return nil, err
	}
	if err := w.startCleanupProcess(); err != nil {
		return nil, errors.Join(err, os.Remove(w.directory))
	}
	if w.lock, err = lockDirectory(w.directory, syscall.LOCK_EX); err == nil {
		err = os.Mkdir(w.GetPath(StoreDirectory), 0o700)
	}
	if err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

func (w *Workspace) startCleanupProcess() (err error) {
	w.cleanupProcess = exec.Command("/bin/sh", "-c", cleanupScript, "qnnlab-cleanup", w.directory)
	w.cleanupProcess.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // Jupyter kills the kernel's whole group
	if w.cleanupStdin, err = w.cleanupProcess.StdinPipe(); err != nil {
		return err
	}
	stdout, err := w.cleanupProcess.StdoutPipe()
	if err == nil {
		err = w.cleanupProcess.Start()
	}
	if err == nil {
		_, err = stdout.Read(make([]byte, 1)) // the trap is set
	}
	return err
}

// GetPath returns the path of a file in the directory.
func (w *Workspace) GetPath(elem ...string) string {
	return filepath.Join(append([]string{w.directory}, elem...)...)
}

// Close kills every process of the Workspace, and removes its directory.
func (w *Workspace) Close() {
	_ = w.cleanupStdin.Close()
	_ = w.cleanupProcess.Wait()
}

func lockDirectory(directory string, mode int) (*os.File, error) {
	f, err := os.Open(directory)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(f.Fd()), mode); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// removeStale removes the directories of kernels that ended together with their
// cleanup processes, as in a power failure. New locks a directory before it
// creates the StoreDirectory.
func removeStale(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		directory := filepath.Join(parent, entry.Name())
		if matches, _ := filepath.Match(directoryPattern, entry.Name()); !matches || !entry.IsDir() {
			continue
		}
		info, err := os.Stat(filepath.Join(directory, StoreDirectory))
		if err != nil || int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid() {
			continue
		}
		if f, err := lockDirectory(directory, syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
			_ = os.RemoveAll(directory)
			_ = f.Close()
		}
	}
}
