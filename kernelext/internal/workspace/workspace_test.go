package workspace

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/qnnlab/qnnlab/kernelext/internal/labtest"
)

// startShell starts a shell that has a child. Its output ends when both have exited.
func startShell(t *testing.T, w *Workspace, script string) (*Process, io.Reader) {
	reader, writer, err := os.Pipe()
	labtest.Check(t, err)
	cmd := exec.Command("/bin/sh", "-c", script)
	cmd.Stdout = writer
	p, err := w.Start(cmd)
	labtest.Check(t, errors.Join(err, writer.Close()))
	_, err = reader.Read(make([]byte, 1))
	labtest.Check(t, err)
	return p, reader
}

func TestSignalReachesDescendants(t *testing.T) {
	w, err := New()
	labtest.Check(t, err)
	defer w.Close()
	p, output := startShell(t, w, "(echo; sleep 300; echo child); echo parent")
	p.SignalGroup(syscall.SIGTERM)
	text, _ := io.ReadAll(output)
	if <-p.Exited; len(text) > 0 || p.Err == nil {
		t.Errorf("the shell printed %q, and ended with %v", text, p.Err)
	}
}

func TestCloseRemovesEverythingAfterSIGTERM(t *testing.T) {
	w, err := New()
	labtest.Check(t, err)
	p, output := startShell(t, w, "(sleep 300; echo survived) & echo")
	<-p.Exited
	labtest.Check(t, w.cleanupProcess.Process.Signal(syscall.SIGTERM))
	w.Close()
	text, _ := io.ReadAll(output)
	if _, err := os.Stat(w.GetPath()); len(text) > 0 || !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the background process printed %q, and Stat returned %v", text, err)
	}
}

func TestOnlyUnlockedDirectoriesAreStale(t *testing.T) {
	parent := t.TempDir()
	for _, name := range []string{"qnnlab-kernel-live", "qnnlab-kernel-stale", "other"} {
		labtest.Check(t, os.MkdirAll(filepath.Join(parent, name, StoreDirectory), 0o700))
	}
	lock, err := lockDirectory(filepath.Join(parent, "qnnlab-kernel-live"), syscall.LOCK_EX)
	labtest.Check(t, err)
	removeStale(parent)
	labtest.Check(t, lock.Close())
	if entries, _ := os.ReadDir(parent); len(entries) != 2 || entries[1].Name() != "qnnlab-kernel-live" {
		t.Errorf("the remaining directories are %v", entries)
	}
}
