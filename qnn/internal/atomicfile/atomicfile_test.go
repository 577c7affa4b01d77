//go:build unix

package atomicfile_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/internal/atomicfile"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"github.com/qnnlab/qnnlab/qnn/modelfile"
	"github.com/qnnlab/qnnlab/qnn/nn"
	"github.com/qnnlab/qnnlab/qnn/table"
	"github.com/qnnlab/qnnlab/qnn/viz"
)

func requireSuccess(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func readText(path string) string { return string(qtest.Must(os.ReadFile(path))) }

// forEachWriter runs test for each library function that saves a file, with a path
// in an empty directory.
func forEachWriter(t *testing.T, test func(t *testing.T, path string, save func(path string) error)) {
	iris := datasets.Iris()
	model := qtest.Must(nn.Config{}.Fit(t.Context(), iris))
	for name, save := range map[string]func(string) error{
		"model.qnn":       func(path string) error { return modelfile.Save(path, model) },
		"predictions.csv": qtest.Must(table.Predict(model, iris)).Save,
		"figure.pdf":      viz.Scatter(iris).Save,
		"figure.png":      viz.Scatter(iris).Save,
		"figure.svg":      viz.Scatter(iris).Save,
	} {
		t.Run(name, func(t *testing.T) { test(t, filepath.Join(t.TempDir(), name), save) })
	}
}

// RLIMIT_FSIZE simulates a full disk. It applies to the whole
// process, and a PDF needs temporary files only until the process has cached its fonts.
func TestFailedWritePreservesExistingFile(t *testing.T) {
	if !qtest.RunInSubprocess(t, "QNNLAB_TEST_FILE_LIMIT", "1") {
		return
	}
	forEachWriter(t, func(t *testing.T, path string, save func(string) error) {
		var original syscall.Rlimit
		requireSuccess(t, os.WriteFile(path, []byte("old"), 0o644), syscall.Getrlimit(syscall.RLIMIT_FSIZE, &original))
		requireSuccess(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 100, Max: original.Max}))
		err := save(path)
		requireSuccess(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &original))
		if err == nil || !strings.Contains(err.Error(), syscall.EFBIG.Error()) {
			t.Errorf("error = %v, expected %v", err, syscall.EFBIG)
		}
		if entries := qtest.Must(os.ReadDir(filepath.Dir(path))); readText(path) != "old" || len(entries) != 1 {
			t.Errorf("directory entries = %v and file content = %.20q, expected only the old file", entries, readText(path))
		}
		requireSuccess(t, save(path))
	})
}

func TestSymbolicLinksAreFollowed(t *testing.T) {
	forEachWriter(t, func(t *testing.T, path string, save func(string) error) {
		t.Chdir(filepath.Dir(path))
		requireSuccess(t, os.MkdirAll("a/b", 0o755), os.Symlink("a/b", "directory-link"),
			os.Symlink("directory-link/../link", path), os.Symlink("target", "a/link"))
		for _, state := range []string{"missing", "existing"} {
			requireSuccess(t, save(filepath.Base(path)))
			if qtest.Must(os.Lstat(path)).Mode()&fs.ModeSymlink == 0 || len(readText("a/target")) < 100 {
				t.Errorf("the link to a %s target was not followed", state)
			}
			requireSuccess(t, os.Truncate("a/target", 0))
		}
	})
}

// getSecondGroup returns a group that the process may assign, other than its own.
func getSecondGroup(t *testing.T) int {
	groups := qtest.Must(os.Getgroups())
	if os.Geteuid() == 0 {
		groups = append(groups, 12345)
	}
	for _, group := range groups {
		if group != os.Getegid() {
			return group
		}
	}
	t.Skip("the user has only one group")
	return 0
}

func TestGroupAndModeArePreserved(t *testing.T) {
	group := getSecondGroup(t)
	forEachWriter(t, func(t *testing.T, path string, save func(string) error) {
		getGroup := func() int { return int(qtest.Must(os.Stat(path)).Sys().(*syscall.Stat_t).Gid) }
		directory := filepath.Dir(path)
		requireSuccess(t, os.Chown(directory, -1, group), os.Chmod(directory, fs.ModeSetgid|0o770), save(path))
		if getGroup() != group {
			t.Errorf("a new file has group %d, expected the setgid directory's %d", getGroup(), group)
		}
		requireSuccess(t, os.Chmod(directory, 0o770), os.Chmod(path, 0o660), save(path))
		if mode := qtest.Must(os.Stat(path)).Mode(); getGroup() != group || mode != 0o660 {
			t.Errorf("a replaced file has group %d and mode %v, expected %d and -rw-rw----", getGroup(), mode, group)
		}
	})
}

func TestPipeIsWrittenInPlace(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	requireSuccess(t, syscall.Mkfifo(path, 0o600))
	reader := qtest.Must(os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0))
	requireSuccess(t, atomicfile.Write(path, []byte("data")))
	buffer := make([]byte, 4)
	if _, err := reader.Read(buffer); string(buffer) != "data" {
		t.Errorf("read %q with error %v, expected the data", buffer, err)
	}
	requireSuccess(t, reader.Close())
}

func TestErrorsIncludePathAndCause(t *testing.T) {
	t.Chdir(t.TempDir())
	requireSuccess(t, os.Symlink("loop", "loop"), os.WriteFile("read-only", nil, 0o444))
	causes := map[string]error{"loop": syscall.ELOOP, ".": syscall.EISDIR, "missing/file": fs.ErrNotExist}
	if os.Geteuid() != 0 {
		causes["read-only"] = fs.ErrPermission
	}
	for path, expected := range causes {
		if err := atomicfile.Write(path, nil); !errors.Is(err, expected) || !strings.HasPrefix(err.Error(), "write "+path+": ") {
			t.Errorf("%s: error = %v, expected %v", path, err, expected)
		}
	}
}
