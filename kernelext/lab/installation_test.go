package lab

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/kernelext/internal/labtest"
	"github.com/qnnlab/qnnlab/kernelext/internal/setup"
)

// copyCheckout copies the command's source files to a directory with a space in its name.
func copyCheckout(t *testing.T, l *labtest.Lab) string {
	dir := filepath.Join(t.TempDir(), "a clone")
	for _, name := range []string{"go.mod", "go.sum", "main.go", "LICENSE"} {
		writeFile(t, readFile(t, l.Library, name), dir, name)
	}
	for _, name := range []string{"internal", "qnn", "kernelext", "notebooks"} {
		labtest.Check(t, os.CopyFS(filepath.Join(dir, name), os.DirFS(filepath.Join(l.Library, name))))
	}
	return dir
}

// makeEditionSource returns the source of a package that is not in the library.
func makeEditionSource(name string) string {
	return fmt.Sprintf("package edition\n\nconst Name = %q\n", name)
}

const printEditionCell = `import "` + setup.Module + `/qnn/edition"
fmt.Println("edition", edition.Name)`

// executeWithJupyter runs a notebook in place with nbclient instead of qnnlab run,
// on the named kernel in the Jupyter data directory data.
func executeWithJupyter(t *testing.T, l *labtest.Lab, path, kernel, data string, env ...string) {
	t.Helper()
	const script = `import sys, nbclient, nbformat
notebook = nbformat.read(sys.argv[1], 4)
nbformat.write(nbclient.NotebookClient(notebook, kernel_name=sys.argv[2]).execute(), sys.argv[1])`
	runAndExpectStatus(t, 0, configureCommand(filepath.Dir(path), l.Python(t.Context(), "-c", script, path, kernel), append(env, "JUPYTER_PATH="+data)...))
}

func testInstalled(t *testing.T, l *labtest.Lab) {
	home := filepath.Join(t.TempDir(), "a home")
	binary, data, cache := filepath.Join(home, "bin", "qnnlab"), filepath.Join(home, "jupyter"), filepath.Join(home, "cache")
	installEdition := func(name string) {
		dir := copyCheckout(t, l)
		writeFile(t, makeEditionSource(name), dir, "qnn", "edition", "edition.go")
		runAndExpectStatus(t, 0, configureCommand(dir, exec.Command("go", "install", "-ldflags=-s -w", "."), "GOBIN="+filepath.Dir(binary)))
		labtest.Check(t, os.RemoveAll(dir))
	}
	runQnnlab := func(args ...string) string {
		cmd := configureCommand(home, l.Command(t.Context(), args...), "JUPYTER_DATA_DIR="+data, "QNNLAB_CACHE="+cache)
		cmd.Path = binary
		return runAndExpectStatus(t, 0, cmd)
	}

	// Use a separate cache, with symlinks to the components that require a download.
	labtest.Check(t, os.MkdirAll(cache, 0o755))
	shared := filepath.Dir(filepath.Dir(l.Tools))
	for _, component := range []string{"tools", setup.JupyterDirectory} {
		labtest.Check(t, os.Symlink(filepath.Join(shared, component), filepath.Join(cache, component)))
	}

	installEdition("first")
	path := writeFile(t, makeNotebook(printEditionCell, `fmt.Println("classes", len(datasets.Iris().Classes))`), home, "work", "a.ipynb")
	runQnnlab("run", path)
	expectContains(t, readFile(t, path), "edition first", "classes 3")
	runQnnlab("install")

	// The registered kernel uses the upgraded command, and works after the cache is deleted.
	installEdition("second")
	labtest.Check(t, os.RemoveAll(cache))
	writeFile(t, makeNotebook(printEditionCell), path)
	executeWithJupyter(t, l, path, "qnn", data, "QNNLAB_CACHE="+cache, "PATH=/usr/bin:/bin")
	expectContains(t, readFile(t, path), "edition second")

	expectContains(t, runQnnlab("uninstall"), "Removed")
	expectContains(t, runQnnlab("uninstall"), "No kernel")
	if remainingFiles := listFiles(t, data); remainingFiles != nil {
		t.Errorf("files remain after uninstall: %q", remainingFiles)
	}
}

// linkCommand returns a qnnlab command that runs from a new hard link at path.
func linkCommand(t *testing.T, l *labtest.Lab, path string, args ...string) *exec.Cmd {
	labtest.Check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	labtest.Check(t, os.Link(l.Binary, path))
	cmd := l.Command(t.Context(), args...)
	cmd.Path = path
	return cmd
}

// testDeletedCommand deletes the executable, as go clean -cache does to one built by go run.
func testDeletedCommand(t *testing.T, l *labtest.Lab) {
	dir := t.TempDir()
	executable := filepath.Join(dir, "qnnlab")
	sameKernel := writeFile(t, makeNotebook(fmt.Sprintf("os.Remove(%q)", executable), "6 * 70"), dir, "a.ipynb")
	newKernel := writeFile(t, makeNotebook("6 * 90"), dir, "b.ipynb")
	runAndExpectStatus(t, 0, linkCommand(t, l, executable, "run", sameKernel, newKernel))
	expectContains(t, readFile(t, sameKernel), "420")
	expectContains(t, readFile(t, newKernel), "540")
}

func testGoRunInstall(t *testing.T, l *labtest.Lab) {
	for _, parent := range []string{"cache/ab/" + strings.Repeat("ab", 32) + "-d", "go-build123/b001/exe"} {
		data := t.TempDir()
		runAndExpectStatus(t, 0, configureCommand("", linkCommand(t, l, filepath.Join(t.TempDir(), parent, "qnnlab"), "install"), "JUPYTER_DATA_DIR="+data))
		expectContains(t, readFile(t, setup.GetSpecDir(data), "kernel.json"), filepath.Join(setup.GetSpecDir(data), "bin", "qnnlab"))
	}
}

func testEditedCheckout(t *testing.T, l *labtest.Lab) {
	dir := copyCheckout(t, l)
	source := writeFile(t, makeEditionSource("first"), dir, "qnn", "edition", "edition.go")
	edit := fmt.Sprintf("os.WriteFile(%q, []byte(%q), 0o644)", source, makeEditionSource("second"))
	path := writeFile(t, makeNotebook(printEditionCell, edit, printEditionCell), dir, "notebooks", "a.ipynb")
	runAndExpectStatus(t, 0, configureCommand(dir, l.Command(t.Context(), "run", path)))
	expectContains(t, readFile(t, path), "edition first", "edition second")
}

// makeUserGoMod returns the go.mod of a module that uses the library. It lists
// the library's requirements, as go mod tidy would with network access.
func makeUserGoMod(t *testing.T, l *labtest.Lab) string {
	mod := strings.Replace(readFile(t, l.Library, "go.mod"), setup.Module, "example.com/user", 1)
	return mod + fmt.Sprintf("\nrequire %s v0.0.0\n\nreplace %[1]s => %q\n", setup.Module, l.Library)
}

func testOtherModule(t *testing.T, l *labtest.Lab) {
	dir := t.TempDir()
	writeFile(t, makeUserGoMod(t, l), dir, "go.mod")
	writeFile(t, readFile(t, l.Library, "go.sum"), dir, "go.sum")
	writeFile(t, findSnippet(t, l, "package main"), dir, "main.go")
	expectContains(t, runAndExpectStatus(t, 0, configureCommand(dir, exec.Command("go", "run", "."), "GOPROXY=off", "GOWORK=off")), "accuracy 0.9")
	expectNotContains(t, runAndExpectStatus(t, 0, configureCommand(dir, exec.Command("go", "list", "-deps", "."), "GOPROXY=off", "GOWORK=off")), "gonb", "gonum.org/v1/plot")
}

func testStockGoNB(t *testing.T, l *labtest.Lab) {
	data := t.TempDir()
	spec, err := json.Marshal(map[string]any{
		"argv":         []string{filepath.Join(l.Tools, "gonb"), "--kernel", "{connection_file}", "--raw_error"},
		"display_name": "Go (gonb)", "language": "go", "interrupt_mode": "message",
		"env": map[string]string{"PATH": l.Tools + ":${PATH}", "TMPDIR": makeShortTempDir(t)},
	})
	labtest.Check(t, err)
	writeFile(t, string(spec), data, "kernels", "gonb", "kernel.json")
	connect := strings.ReplaceAll(findSnippet(t, l, "!*"), "/path/to/qnnlab", l.Library)
	path := writeFile(t, makeNotebook(connect, findSnippet(t, l, "import (")), data, "a.ipynb")
	executeWithJupyter(t, l, path, "gonb", data)
	expectContains(t, readFile(t, path), "<table", "image/png")
}

// findSnippet returns the Go code block in docs/install.md that starts with prefix.
func findSnippet(t *testing.T, l *labtest.Lab, prefix string) string {
	_, rest, found := strings.Cut(readFile(t, l.Library, "docs", "install.md"), "```go\n"+prefix)
	if !found {
		t.Fatalf("docs/install.md has no snippet that starts with %q", prefix)
	}
	code, _, _ := strings.Cut(rest, "```")
	return prefix + code
}
