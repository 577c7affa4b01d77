package gobuild

import (
	"context"
	"fmt"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/qnnlab/qnnlab/kernelext/internal/setup"
)

// fetchPackage adds a package to the module, at the version of its module that is
// already required, if one is.
func (b *Builder) fetchPackage(ctx context.Context, path string) error {
	file, err := readModFile(b.Module)
	if err != nil {
		return err
	}
	query := path
	for _, r := range file.Require {
		if rest, ok := strings.CutPrefix(path+"/", r.Mod.Path+"/"); ok && !majorVersion.MatchString(rest) {
			query = path + "@" + r.Mod.Version
		}
	}
	if _, err = b.runCommand(ctx, b.GoCommand, "get", query); err == nil {
		b.settings = ""
	}
	return err
}

var (
	majorVersion = regexp.MustCompile(`^v\d+/`)
	notInModule  = regexp.MustCompile(`no required module provides|missing go.sum entry|updates to go.mod needed|replaced but not required`)
)

// A Mode selects how a Loader finds a package that is not yet known.
type Mode int

// Each Mode includes those before it.
const (
	UseModule Mode = iota // use the module as it is
	Search                // resolve package names with goimports
	Fetch                 // add missing packages with go get
)

// A Loader is the cell.Packages of one request.
type Loader struct {
	*Builder
	ctx       context.Context
	mode      Mode
	hasFailed map[string]bool // the packages that go get has failed on
}

// NewLoader returns a Loader whose commands end when ctx is done.
func (b *Builder) NewLoader(ctx context.Context, mode Mode) Loader {
	return Loader{b, ctx, mode, map[string]bool{}}
}

// Preload implements cell.Packages.
func (l Loader) Preload(paths []string) { _ = l.listPackages(l.ctx, paths...) } // Import reports failures

// Import implements types.Importer.
func (l Loader) Import(path string) (*types.Package, error) {
	err := l.checkPackage(l.ctx, path)
	if err != nil && notInModule.MatchString(err.Error()) {
		if strings.HasPrefix(path+"/", setup.Module+"/") {
			return nil, fmt.Errorf("%s is not in the library, or needs a module that was added since the kernel started", path)
		} else if l.mode == Fetch && !l.hasFailed[path] {
			err = l.fetchPackage(l.ctx, path)
			if err == nil {
				clear(l.listed)
				err = l.checkPackage(l.ctx, path)
			}
			if err != nil {
				l.listed[path] = &listing{Error: &struct{ Err string }{err.Error()}}
				l.hasFailed[path] = true
			}
		}
	}
	if err != nil {
		return nil, err
	}
	if l.importer == nil {
		b := l.Builder
		b.importer = importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
			return os.Open(b.listed[path].Export)
		})
	}
	pkg, err := l.importer.Import(path)
	if err != nil {
		return nil, fmt.Errorf("%w; if Go has been upgraded, build qnnlab again", err)
	}
	return pkg, nil
}

// FindPackage implements cell.Packages with goimports.
func (l Loader) FindPackage(name string, members []string) string {
	text := "package main\n"
	for _, member := range members {
		text += "var _ = " + name + "." + member + "\n"
	}
	if path, ok := l.found[text]; ok || l.mode == UseModule {
		return path
	}
	cmd := l.newCommand(l.ctx, l.environ, l.Goimports, "-srcdir", filepath.Join(l.Module, "main.go"))
	cmd.Stdin = strings.NewReader(text)
	out, err := cmd.Output()
	if err != nil {
		return ""
	}
	l.found[text] = ""
	if file, err := parser.ParseFile(token.NewFileSet(), "", out, parser.ImportsOnly); err == nil && len(file.Imports) > 0 {
		l.found[text], _ = strconv.Unquote(file.Imports[0].Path.Value)
	}
	return l.found[text]
}
