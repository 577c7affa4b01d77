package setup

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"
)

// A fixture has an empty cache, and a PATH that contains only fake programs.
type fixture struct {
	Cache
	t            *testing.T
	bin          string
	originalPath string
	logOutput    strings.Builder
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t, bin: t.TempDir(), originalPath: os.Getenv("PATH")}
	f.Cache = Cache{Dir: filepath.Join(t.TempDir(), "a cache"), Log: log.New(&f.logOutput, "", 0)}
	t.Setenv("PATH", f.bin)
	return f
}

// addFakeProgram adds to PATH a shell script that records its calls.
func (f *fixture) addFakeProgram(name, body string) {
	script := fmt.Sprintf("#!/bin/sh\nPATH='%s'\necho \"%s $*\" >>'%s/calls'\n%s\n", f.originalPath, name, f.bin, body)
	checkError(f.t, os.WriteFile(filepath.Join(f.bin, name), []byte(script), 0o755))
}

// getCalls returns the recorded calls that start with prefix.
func (f *fixture) getCalls(prefix string) []string {
	text, _ := os.ReadFile(filepath.Join(f.bin, "calls"))
	return slices.DeleteFunc(strings.Split(string(text), "\n"), func(call string) bool {
		return call == "" || !strings.HasPrefix(call, prefix)
	})
}

// Like conda, this script fails if the prefix already exists.
const fakeCondaScript = `while [ "$1" != --prefix ]; do shift; done
mkdir "$2" && mkdir "$2/bin" && touch "$2/bin/python"`

func checkError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectError(t *testing.T, err error, substrings ...string) {
	t.Helper()
	for _, substring := range substrings {
		if err == nil || !strings.Contains(err.Error(), substring) {
			t.Errorf("error = %v, expected it to contain %q", err, substring)
		}
	}
}

func TestEachCondaInstallsOnceFromCondaForge(t *testing.T) {
	for _, conda := range []string{"micromamba", "mamba", "conda"} {
		t.Run(conda, func(t *testing.T) {
			f := newFixture(t)
			f.addFakeProgram(conda, "sleep 0.2\n"+fakeCondaScript)
			var group sync.WaitGroup
			for range 3 {
				group.Go(func() {
					if python, err := f.EnsurePython(t.Context()); err != nil || !strings.HasPrefix(python[0], f.Dir) {
						t.Errorf("EnsurePython() = %v, %v, expected a Python in the cache", python, err)
					}
				})
			}
			group.Wait()
			calls := f.getCalls(conda)
			if len(calls) != 1 || !strings.Contains(calls[0], "--override-channels --channel conda-forge") || !strings.Contains(calls[0], "jupyterlab_widgets") {
				t.Errorf("calls = %q, expected one that installs jupyterlab_widgets from conda-forge", calls)
			}
			if !strings.Contains(f.logOutput.String(), "installing JupyterLab") {
				t.Errorf("log = %q, expected an installation message", &f.logOutput)
			}
		})
	}
}

func TestFallsBackToVenvWhenCondaFails(t *testing.T) {
	f := newFixture(t)
	f.addFakeProgram("conda", fakeCondaScript+"\nexit 1")
	f.addFakeProgram("python3", `[ "$3" = pip ] || { mkdir "$4" && mkdir "$4/bin" && ln -s "$0" "$4/bin/python"; }`)
	_, err := f.EnsurePython(t.Context())
	checkError(t, err)
	if calls := f.getCalls("python3 -I -m pip install"); len(calls) != 1 || !strings.Contains(calls[0], "nbclient") || !strings.Contains(calls[0], "jupyterlab_widgets") {
		t.Errorf("pip calls = %q, expected one that installs nbclient and jupyterlab_widgets", calls)
	}

	// Remove the venv's base interpreter.
	checkError(t, os.Remove(filepath.Join(f.bin, "python3")))
	f.addFakeProgram("conda", fakeCondaScript)
	python, err := f.EnsurePython(t.Context())
	checkError(t, err)
	_, err = os.Stat(python[0])
	checkError(t, err)
}

func TestJupyterOnPath(t *testing.T) {
	for name, status := range map[string]int{"complete": 0, "incomplete": 1} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.addFakeProgram("micromamba", fakeCondaScript)
			f.addFakeProgram("python3.12", fmt.Sprint("exit ", status))
			userPython := filepath.Join(f.bin, "python3.12")
			checkError(t, os.WriteFile(filepath.Join(f.bin, "jupyter"), []byte("#!"+userPython+" -s\n"), 0o755))
			python, err := f.EnsurePython(t.Context())
			checkError(t, err)
			if (python[0] == userPython) != (status == 0) || len(f.getCalls("micromamba")) != status {
				t.Errorf("EnsurePython() = %v, with micromamba calls %q", python, f.getCalls("micromamba"))
			}
		})
	}
}

// TestProbeChecksPackageVersions runs the probe in a real Python that has only
// the metadata of the listed packages.
func TestProbeChecksPackageVersions(t *testing.T) {
	python, err := exec.LookPath("python3")
	if err != nil {
		t.Skip("python3 is not on PATH")
	}
	for packages, expected := range map[string]bool{
		"jupyterlab-4.2.0 jupyterlab_widgets-3.0.17 nbclient-0.8.0": true,
		"jupyterlab-4.2.0 nbclient-0.8.0":                           false,
		"jupyterlab-4.2.0 jupyterlab_widgets-1.1.11 nbclient-0.8.0": false,
		"jupyterlab-3.6.8 jupyterlab_widgets-3.0.17 nbclient-0.8.0": false,
		"jupyterlab-4.2.0 jupyterlab_widgets-3.0.17 nbclient-0.7.4": false,
	} {
		dir := t.TempDir()
		for distribution := range strings.FieldsSeq(packages) {
			name, version, _ := strings.Cut(distribution, "-")
			metadata := fstest.MapFS{distribution + ".dist-info/METADATA": {Data: fmt.Appendf(nil, "Name: %s\nVersion: %s\n", name, version)}}
			checkError(t, os.CopyFS(dir, metadata))
		}
		cmd := exec.CommandContext(t.Context(), python, "-S", "-c", probeScript) // -S: omit site-packages
		cmd.Env = append(os.Environ(), "PYTHONPATH="+dir)
		if output, err := cmd.CombinedOutput(); (err == nil) != expected {
			t.Errorf("probe with %s: error = %v, expected success = %t\n%s", packages, err, expected, output)
		}
	}
}

func TestErrorsNameMissingDependencies(t *testing.T) {
	f := newFixture(t)
	_, err := f.EnsurePython(t.Context())
	expectError(t, err, "install micromamba", "python3-venv", "jupyterlab_widgets 3")
	_, err = f.PrepareToolchain(t.Context(), ".")
	expectError(t, err, "install Go 1.27")

	f.addFakeProgram("mamba", "echo 'no route to the channel' >&2; exit 1")
	_, err = f.EnsurePython(t.Context())
	expectError(t, err, "no route to the channel", "requires network access")
}

func TestInterruptedSetupResumes(t *testing.T) {
	f := newFixture(t)
	f.addFakeProgram("micromamba", fakeCondaScript+"\nexec sleep 60")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() {
		for ctx.Err() == nil && len(f.getCalls("micromamba")) == 0 {
			time.Sleep(10 * time.Millisecond)
		}
		cancel()
	}()
	if _, err := f.EnsurePython(ctx); err == nil {
		t.Fatal("EnsurePython succeeded, expected an error after cancellation")
	}

	// A kill, unlike an interrupt, leaves the incomplete directory.
	checkError(t, os.MkdirAll(filepath.Join(f.Dir, JupyterDirectory, "bin", "python"), 0o755))
	f.addFakeProgram("micromamba", fakeCondaScript)
	_, err := f.EnsurePython(t.Context())
	checkError(t, err)
	if calls := f.getCalls("micromamba"); len(calls) != 2 {
		t.Errorf("micromamba calls = %q, expected 2", calls)
	}
}

func TestChildProcessKeepsLockAfterParentExits(t *testing.T) {
	f := newFixture(t)
	lock, err := f.acquireLock(t.Context(), filepath.Join(f.Dir, "part"))
	checkError(t, err)
	installer := exec.Command("/bin/sh", "-c", "read line")
	stdin, err := installer.StdinPipe()
	checkError(t, err)
	installer.ExtraFiles = []*os.File{lock}
	checkError(t, installer.Start())
	checkError(t, lock.Close()) // simulates the exit of the parent process

	populate := func(b lockedDirectory) error { return os.Mkdir(b.dir, 0o755) }
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := f.ensureDirectory(ctx, "part", nil, populate); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("error = %v, expected a timeout while the installer holds the lock", err)
	}
	checkError(t, stdin.Close())
	_ = installer.Wait()
	_, err = f.ensureDirectory(t.Context(), "part", nil, populate)
	checkError(t, err)
}

func TestToolsAreRebuiltWhenVersionsChange(t *testing.T) {
	f := newFixture(t)
	library := t.TempDir()
	prepareTools := func(goVersion, requires string) string {
		f.addFakeProgram("go", `case $1 in
env) echo `+goVersion+` ;;
install) mkdir -p "$GOBIN" && touch "$GOBIN/$(basename "${3%@*}")" ;;
list) echo 'syntax error' >&2; exit 1 ;;
esac`)
		checkError(t, os.WriteFile(filepath.Join(library, "go.mod"), []byte("module m\nrequire (\n"+requires+"\n)\n"), 0o644))
		dir, err := f.PrepareToolchain(t.Context(), library)
		checkError(t, err)
		return dir
	}
	first := prepareTools("go1.27.0", gonb+" v0.11.4")
	if prepareTools("go1.27.0", gonb+" v0.11.4\nexample.com/other v1.0.0") != first || len(f.getCalls("go install")) != len(Programs) {
		t.Errorf("tools were rebuilt for unchanged versions: %q", f.getCalls("go install"))
	}
	if prepareTools("go1.28.0", gonb+" v0.11.4") == first || prepareTools("go1.27.0", gonb+" v0.11.5") == first {
		t.Error("tools were not rebuilt after a Go or GoNB upgrade")
	}
	if !strings.Contains(f.logOutput.String(), "syntax error") {
		t.Errorf("log = %q, expected the library's compile error", &f.logOutput)
	}
}

func TestUpgradeUnpacksIntoNewDirectory(t *testing.T) {
	f := newFixture(t)
	dirs := make(map[string]string)
	for _, code := range []string{"old", "new", "old"} {
		dir, err := f.UnpackLibrary(t.Context(), fstest.MapFS{"go.mod": {}, "qnn/a.go": {Data: []byte(code)}})
		checkError(t, err)
		dirs[dir] = code
	}
	for dir, code := range dirs {
		if actual, err := os.ReadFile(filepath.Join(dir, "qnn", "a.go")); string(actual) != code || len(dirs) != 2 {
			t.Errorf("%s (one of %d directories) contains %q (error %v), expected %q in one of 2", dir, len(dirs), actual, err, code)
		}
	}
}

func TestFindCheckout(t *testing.T) {
	expected, err := filepath.Abs("../../..")
	checkError(t, err)
	for _, path := range []string{".", "../../../qnn/internal/simd/_asm", "no/such/directory"} {
		if actual, _ := FindCheckout(path); actual != expected {
			t.Errorf("FindCheckout(%q) = %q, expected %q", path, actual, expected)
		}
	}
	other := t.TempDir()
	checkError(t, os.WriteFile(filepath.Join(other, "go.mod"), []byte("module other\nrequire "+Module+" v0.0.0\n"), 0o644))
	if actual, ok := FindCheckout(other); ok {
		t.Errorf("FindCheckout returned %s, which is a different module", actual)
	}
}
