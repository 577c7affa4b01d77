package gobuild

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/kernelext/cell"
	"github.com/qnnlab/qnnlab/kernelext/internal/labtest"
)

func writeFiles(t *testing.T, directory string, files map[string]string) {
	for name, text := range files {
		labtest.Check(t, os.MkdirAll(filepath.Dir(filepath.Join(directory, name)), 0o700))
		labtest.Check(t, os.WriteFile(filepath.Join(directory, name), []byte(text), 0o600))
	}
}

// newBuilder returns a Builder whose module replaces, but does not require, example.com/local.
func newBuilder(t *testing.T) (b *Builder, environ []string) {
	goCommand, err := exec.LookPath("go")
	labtest.Check(t, err)
	b, environ = &Builder{GoCommand: goCommand, Module: t.TempDir(), Scratch: t.TempDir()}, append(os.Environ(), "GOPROXY=off")
	writeFiles(t, b.Module, map[string]string{
		"go.mod":         "module cells\ngo 1.27\nreplace example.com/local => ./local\n",
		"local/go.mod":   "module example.com/local\ngo 1.27\n",
		"local/local.go": "package local\nvar Text = \"first\"\n",
	})
	b.Refresh(environ, nil)
	return b, environ
}

func TestBuildFollowsEditsAndFlags(t *testing.T) {
	b, environ := newBuilder(t)
	const path = "example.com/local"
	if _, err := b.NewLoader(t.Context(), Search).Import(path); err == nil {
		t.Error("a package was added to the module without Fetch")
	}
	for _, step := range []struct {
		files    map[string]string
		flags    []string
		expected string
	}{
		{expected: "first"},
		{files: map[string]string{"local/local.go": "package local\nvar Text = \"edited\"\n"}, expected: "edited"},
		{flags: []string{"-ldflags=-X " + path + ".Text=linked"}, expected: "linked"},
	} {
		writeFiles(t, b.Module, step.files)
		b.Refresh(environ, step.flags)
		_, err := b.NewLoader(t.Context(), Fetch).Import(path)
		labtest.Check(t, err)
		target := Target{Output: filepath.Join(b.Scratch, "program")}
		program := cell.Program{Text: "package main\nimport \"" + path + "\"\nfunc main() { print(local.Text) }\n", Imports: []string{path}}
		labtest.Check(t, b.Build(t.Context(), program, target))
		if out, err := exec.Command(target.Output).CombinedOutput(); err != nil || string(out) != step.expected {
			t.Errorf("the program printed %q with error %v, expected %q", out, err, step.expected)
		}
	}
}

func TestErrorsAreTheToolsOwn(t *testing.T) {
	b, _ := newBuilder(t)
	err := b.Build(t.Context(), cell.Program{Text: "package main\nfunc main() { absent() }\n"}, Target{Output: filepath.Join(b.Scratch, "program")})
	if err == nil || !strings.Contains(err.Error(), "undefined: absent") {
		t.Errorf("Build returned %v", err)
	}
	if _, err := b.NewLoader(t.Context(), Fetch).Import("all"); err == nil || !strings.Contains(err.Error(), "not the path of a package") {
		t.Errorf("Import of a pattern returned %v", err)
	}
}

func TestDependsOn(t *testing.T) {
	b, _ := newBuilder(t)
	b.Preload(t.Context(), "fmt")
	if imports := []string{"fmt"}; !b.DependsOn(imports, "fmt") || !b.DependsOn(imports, "os") || b.DependsOn(imports, "net") {
		t.Error("expected fmt to link fmt and os, but not net")
	}
}
