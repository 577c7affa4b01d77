// Package gobuild lists, compiles and links the packages of cells.
package gobuild

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/types"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/qnnlab/qnnlab/kernelext/internal/setup"
	"golang.org/x/mod/module"
)

// A Builder builds programs in one module. It caches what the go command has reported
// of their imports for as long as that is valid, so most builds need no go command. It
// is not safe for concurrent use.
type Builder struct {
	GoCommand, Goimports string // the paths of the programs
	Module               string // the module's directory
	Scratch              string // a directory for intermediate files

	// Generation increases whenever a package or a setting has changed.
	Generation int

	environ, flags []string
	settings       string // all that affects every package
	listed         map[string]*listing
	found          map[string]string // by goimports
	importer       types.Importer
	goEnv          map[string]string // the output of go env
}

// A listing is what go list reports of a package, which it has compiled.
type listing struct {
	ImportPath, Dir, Export string
	Deps, EmbedFiles        []string
	Standard                bool
	Module                  *struct {
		Version string
		Replace *struct{}
	}
	Error *struct{ Err string }

	fingerprint   string            // of its files, if they can be edited
	taggedExports map[string]string // its Export under each value of cell.Program.OmissionTags
}

func (l *listing) isEditable() bool {
	return !l.Standard && (l.Module == nil || l.Module.Version == "" || l.Module.Replace != nil)
}

func (l *listing) listFiles() (paths []string) {
	entries, _ := os.ReadDir(l.Dir)
	for _, entry := range entries {
		paths = append(paths, filepath.Join(l.Dir, entry.Name()))
	}
	for _, name := range l.EmbedFiles {
		paths = append(paths, filepath.Join(l.Dir, name), filepath.Dir(filepath.Join(l.Dir, name)))
	}
	return paths
}

// getFingerprint returns a text that changes when one of the files does, and the time of
// the last change.
func getFingerprint(paths ...string) (text string, changed time.Time) {
	var data []byte
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			if data = fmt.Appendln(data, path, info.Size(), info.ModTime().UnixNano()); info.ModTime().After(changed) {
				changed = info.ModTime()
			}
		}
	}
	return string(data), changed
}

var buildVariable = regexp.MustCompile(`^(GO[^N]|GONO|CGO_|CC=|CXX=|PKG_CONFIG)`)

func (b *Builder) getSettings() string {
	files := []string{filepath.Join(b.Module, "go.mod"), filepath.Join(b.Module, "go.work"), b.GoCommand}
	if dir, err := os.UserConfigDir(); err == nil {
		files = append(files, filepath.Join(dir, "go", "env"))
	}
	variables := slices.DeleteFunc(slices.Clone(b.environ), func(v string) bool { return !buildVariable.MatchString(v) })
	for _, v := range variables {
		if path, ok := strings.CutPrefix(v, "GOENV="); ok {
			files = append(files, path)
		}
	}
	text, _ := getFingerprint(files...)
	slices.Sort(variables)
	return fmt.Sprint(text, b.flags, variables)
}

// Refresh sets the environment and flags of the go command, and drops from the cache
// what may have changed since the last call.
func (b *Builder) Refresh(environ, flags []string) {
	b.environ, b.flags = environ, flags
	if settings := b.getSettings(); settings != b.settings {
		b.settings, b.listed, b.found, b.importer, b.goEnv = settings, map[string]*listing{}, map[string]string{}, nil, nil
		b.Generation++
	}
	stale := map[string]bool{}
	for path, l := range b.listed {
		if _, err := os.Stat(l.Export); err != nil && path != "unsafe" {
			stale[path] = true
		} else if l.isEditable() {
			now, _ := getFingerprint(l.listFiles()...)
			stale[path] = now != l.fingerprint
		}
	}
	maps.DeleteFunc(b.listed, func(path string, l *listing) bool {
		drop := stale[path] || slices.ContainsFunc(l.Deps, func(dep string) bool { return stale[dep] })
		if drop && l.Export != "" {
			b.importer = nil
			b.Generation++
		}
		return drop
	})
}

// Preload lists packages ahead of their first use, which reports any failure.
func (b *Builder) Preload(ctx context.Context, paths ...string) {
	b.hasDefaultFlags(ctx)
	_ = b.listPackages(ctx, paths...)
}

// DependsOn reports whether a program with the given imports, which have been
// listed, links the package at path.
func (b *Builder) DependsOn(imports []string, path string) bool {
	return slices.Contains(imports, path) || b.isDependency(imports, path)
}

func (b *Builder) isDependency(imports []string, path string) bool {
	return slices.ContainsFunc(imports, func(imported string) bool {
		return b.listed[imported] != nil && slices.Contains(b.listed[imported].Deps, path)
	})
}

// newCommand returns a command that runs in the module, and is interrupted when ctx is done.
func (b *Builder) newCommand(ctx context.Context, environ []string, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Env = b.Module, append(slices.Clip(environ), "PWD="+b.Module)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 200 * time.Millisecond
	return cmd
}

// runCommand runs a command in the module, and returns its standard output.
func (b *Builder) runCommand(ctx context.Context, name string, args ...string) ([]byte, error) {
	return getOutput(b.newCommand(ctx, b.environ, name, args...))
}

// getOutput returns the standard output of cmd. If cmd fails, its message is the error.
func getOutput(cmd *exec.Cmd) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return nil, errors.New(cmp.Or(stderr.String(), stdout.String(), err.Error()))
	}
	return stdout.Bytes(), nil
}

// listPackages compiles and lists the packages that are not yet listed, and all that they import.
func (b *Builder) listPackages(ctx context.Context, paths ...string) error {
	paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		isPattern := slices.Contains([]string{"all", "std", "cmd", "tool", "work", "C"}, path) || strings.Contains(path, "...")
		return b.listed[path] != nil || isPattern || module.CheckImportPath(path) != nil
	})
	if len(paths) == 0 {
		return nil
	}
	start := time.Now()
	out, err := b.runCommand(ctx, b.GoCommand, slices.Concat([]string{
		"list", "-e", "-export", "-deps", "-buildvcs=false", "-tags=" + setup.KernelTag, "-json=ImportPath,Dir,Export,Deps,EmbedFiles,Standard,Module,Error",
	}, b.flags, paths)...)
	for decoder := json.NewDecoder(bytes.NewReader(out)); err == nil && decoder.More(); {
		l := new(listing)
		if err = decoder.Decode(l); l.isEditable() {
			// A file that changed while go ran may or may not have been compiled.
			if text, changed := getFingerprint(l.listFiles()...); changed.Before(start.Add(-10*time.Millisecond)) || changed.After(time.Now()) {
				l.fingerprint = text
			}
		}
		if old := b.listed[l.ImportPath]; old != nil && old.Export != l.Export {
			l.fingerprint = "" // the importer may hold the old one
		}
		b.listed[l.ImportPath] = l
	}
	return err
}

// checkPackage compiles a package, and returns the error of it or of a dependency.
func (b *Builder) checkPackage(ctx context.Context, path string) error {
	if err := b.listPackages(ctx, path); err != nil {
		return err
	}
	l := b.listed[path]
	if l == nil {
		return fmt.Errorf("%q is not the path of a package", path)
	}
	for _, path := range append([]string{path}, l.Deps...) {
		if dep := b.listed[path]; dep != nil && dep.Error != nil {
			return errors.New(dep.Error.Err)
		}
	}
	return nil
}
