package lab

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/qnnlab/qnnlab/kernelext/internal/labtest"
)

func TestResolveNotebookDirectory(t *testing.T) {
	home, err := filepath.EvalSymlinks(t.TempDir())
	labtest.Check(t, err)
	writeFile(t, "", home, "user", "a b.ipynb")
	writeFile(t, "module github.com/qnnlab/qnnlab\n", home, "clone", "go.mod")
	writeFile(t, "", home, "clone", "qnn", "qnn.go")
	for _, c := range []struct {
		cwd               string
		operands          []string
		dir, notebookName string // an empty dir means that an error is expected
	}{
		{".", nil, "qnnlab-notebooks", ""},
		{"user", nil, "user", ""},
		{"clone/qnn", nil, "clone/notebooks", ""},
		{".", []string{"new/directory"}, "new/directory", ""},
		{".", []string{"user/a b.ipynb"}, "user", "a b.ipynb"},
		{"user", []string{"a b.ipynb"}, "user", "a b.ipynb"},
		{".", []string{"missing.ipynb"}, "", ""},
		{".", []string{"clone/go.mod"}, "", ""},
		{".", []string{"rnu", "user"}, "", ""},
	} {
		t.Chdir(filepath.Join(home, c.cwd))
		dir, notebookName, err := resolveNotebookDirectory(c.operands)
		if (err != nil) != (c.dir == "") || err == nil && (dir != filepath.Join(home, c.dir) || notebookName != c.notebookName) {
			t.Errorf("resolveNotebookDirectory(%q) in %s = %q, %q, %v, expected %q, %q", c.operands, c.cwd, dir, notebookName, err, c.dir, c.notebookName)
		}
	}
}

func TestCopyNotebooksOverwritesNothing(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, "user", dir, "tutorials", "table.csv")
	writeFile(t, "", dir, ".ipynb_checkpoints", "old.ipynb")
	if hasNotebook(dir, maxSearchDepth) {
		t.Error("hasNotebook = true for a directory with only a checkpoint")
	}
	labtest.Check(t, copyNotebooks(dir, fstest.MapFS{
		"notebooks/tutorials/a.ipynb":   {Data: []byte("bundled")},
		"notebooks/tutorials/table.csv": {Data: []byte("bundled")},
	}))
	if readFile(t, dir, "tutorials", "table.csv") != "user" || readFile(t, dir, "tutorials", "a.ipynb") != "bundled" {
		t.Error("copyNotebooks overwrote the user's file or omitted a notebook")
	}
	if !hasNotebook(dir, maxSearchDepth) {
		t.Error("hasNotebook = false for a notebook in a subdirectory")
	}
}

func TestPlanJobs(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"n/a.ipynb", "n/sub/a.ipynb", "n/.ipynb_checkpoints/a.ipynb", "n/data/a.csv"} {
		writeFile(t, "", name)
	}
	for _, c := range []struct {
		runner
		operands []string
		expected []job // nil means that an error is expected
	}{
		{runner{}, []string{"n/a.ipynb"}, []job{{"n/a.ipynb", "n/a.ipynb"}}},
		{runner{quick: true}, []string{"n/a.ipynb"}, []job{{"n/a.ipynb", ""}}},
		{runner{quick: true, outputDirectory: "o"}, []string{"n/sub/a.ipynb"}, []job{{"n/sub/a.ipynb", "o/a.ipynb"}}},
		{runner{outputDirectory: "o"}, []string{"n"}, []job{{"n/a.ipynb", "o/a.ipynb"}, {"n/sub/a.ipynb", "o/sub/a.ipynb"}}},
		{runner{outputDirectory: "o"}, []string{"n/a.ipynb", "n/sub/a.ipynb"}, nil},
		{runner{}, []string{"n/data"}, nil},
		{runner{}, []string{"n/a.ipynb", "missing.ipynb"}, nil},
		{runner{}, nil, nil},
	} {
		if actual, err := c.planJobs(c.operands); !slices.Equal(actual, c.expected) || (err != nil) != (c.expected == nil) {
			t.Errorf("%+v.planJobs(%q) = %v, %v, expected %v", c.runner, c.operands, actual, err, c.expected)
		}
	}
}

func TestSaveResult(t *testing.T) {
	dir := t.TempDir()
	path := writeFile(t, "before", dir, "a.ipynb")
	labtest.Check(t, os.Chmod(path, 0o600))
	link := filepath.Join(dir, "link.ipynb")
	labtest.Check(t, os.Symlink(path, link))

	labtest.Check(t, job{link, link}.saveResult([]byte("before"), []byte("after")))
	info, err := os.Stat(path)
	labtest.Check(t, err)
	if readFile(t, path) != "after" || info.Mode().Perm() != 0o600 {
		t.Errorf("symlink target contains %q with mode %v, expected the result with mode 0600", readFile(t, path), info.Mode())
	}

	writeFile(t, "edited", path)
	if err := (job{path, path}).saveResult([]byte("after"), []byte("stale")); err == nil || readFile(t, path) != "edited" {
		t.Errorf("error = %v, content = %q, expected an error and the edited content", err, readFile(t, path))
	}
}

func TestForeignKernelspecIsNotModified(t *testing.T) {
	prefix := t.TempDir()
	const foreignSpec = `{"argv": ["/home/a/qnnlab/venv/bin/python"], "display_name": "qnn"}`
	spec := writeFile(t, foreignSpec, prefix, "share", "jupyter", "kernels", "qnn", "kernel.json")
	if installKernel(t.Context(), Files{}, prefix) == nil || uninstallKernel(prefix) == nil || readFile(t, spec) != foreignSpec {
		t.Error("install or uninstall succeeded on, or modified, another program's kernelspec")
	}
}
