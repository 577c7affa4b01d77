package gobuild

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"go/version"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/qnnlab/qnnlab/kernelext/cell"
	"github.com/qnnlab/qnnlab/kernelext/internal/setup"
	"golang.org/x/mod/modfile"
)

// ignorableFlags matches the values of GOFLAGS that affect neither main nor its link.
var ignorableFlags = regexp.MustCompile(`^(\s*--?(buildvcs|mod|modcacherw|p|count)(=\S*)?(\s|$))*$`)

// hasDefaultFlags reports whether the go command is known to add no flags of its own to
// those of the compiler and the linker.
func (b *Builder) hasDefaultFlags(ctx context.Context) bool {
	if b.goEnv == nil {
		out, err := b.runCommand(ctx, b.GoCommand, "env", "-json")
		if err != nil || json.Unmarshal(out, &b.goEnv) != nil {
			return false
		}
	}
	return len(b.flags) == 0 && ignorableFlags.MatchString(b.goEnv["GOFLAGS"]) && b.goEnv["GOEXPERIMENT"] == "" && b.goEnv["GOFIPS140"] == "off"
}

// runTool runs the compiler or the linker with the go command's settings in its
// environment. The tools do not read the file that go env -w writes.
func (b *Builder) runTool(ctx context.Context, extraEnviron []string, name string, args ...string) error {
	environ := slices.Concat(b.environ, extraEnviron)
	for key, value := range b.goEnv {
		environ = append(environ, key+"="+value)
	}
	_, err := getOutput(b.newCommand(ctx, environ, filepath.Join(b.goEnv["GOTOOLDIR"], name), args...))
	return err
}

// hasDefaultLanguage reports whether go.mod asks for the given language version
// and no GODEBUG settings, which go build would pass to the linker.
func (b *Builder) hasDefaultLanguage(language string) bool {
	text, err := os.ReadFile(filepath.Join(b.Module, "go.mod"))
	if err != nil {
		return false
	}
	file, err := modfile.Parse("go.mod", text, nil) // readModFile skips godebug lines
	return err == nil && file.Go != nil && version.Lang("go"+file.Go.Version) == language && len(file.Godebug) == 0
}

// A Target specifies what to build from a program.
type Target struct {
	Output        string // the path of the executable
	IsTest        bool
	HasOtherFiles bool // the module's package has files besides the program
}

// Build writes the program in the module, and builds it with the go command, or with
// the compiler and linker directly where that gives the same result.
func (b *Builder) Build(ctx context.Context, program cell.Program, target Target) error {
	command, file, unused := []string{"build"}, "main.go", "main_test.go"
	if target.IsTest {
		command, file, unused = []string{"test", "-c"}, unused, file
	}
	_ = os.Remove(filepath.Join(b.Module, unused))
	_ = os.Remove(target.Output) // an earlier cell's process may still be running it
	if err := os.WriteFile(filepath.Join(b.Module, file), []byte(program.Text), 0o600); err != nil {
		return err
	}
	flags := []string{"-o", target.Output, "-ldflags=-s -w", "-buildvcs=false"}
	tags := []string{setup.KernelTag}
	if !target.IsTest && !target.HasOtherFiles && b.hasDefaultFlags(ctx) && b.listPackages(ctx, append([]string{"runtime"}, program.Imports...)...) == nil {
		// Another import may use what a tag would omit.
		maps.DeleteFunc(program.OmissionTags, func(path, _ string) bool {
			return !slices.Contains(program.Imports, path) || b.isDependency(program.Imports, path)
		})
		if err := b.buildDirectly(ctx, program, target.Output); !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
		tags = append(tags, slices.Sorted(maps.Values(program.OmissionTags))...)
	}
	flags = append(flags, "-tags="+strings.Join(tags, ","))
	_, err := b.runCommand(ctx, b.GoCommand, slices.Concat(command, flags, b.flags)...)
	return err
}

// getExport returns the compiled form of l under the comma-separated build tags.
func (b *Builder) getExport(ctx context.Context, l *listing, tags string) string {
	if tags == "" {
		return l.Export
	}
	if _, err := os.Stat(l.taggedExports[tags]); err != nil {
		out, _ := b.runCommand(ctx, b.GoCommand, "list", "-export", "-buildvcs=false", "-tags="+tags, "-f={{.Export}}", l.ImportPath)
		if l.taggedExports == nil {
			l.taggedExports = map[string]string{}
		}
		l.taggedExports[tags] = strings.TrimSpace(string(out))
	}
	return cmp.Or(l.taggedExports[tags], l.Export)
}

// buildDirectly compiles main.go and links it with packages that are already listed. That
// saves the time in which go build would find them all up to date. It returns
// errors.ErrUnsupported wherever go build might have more to do.
func (b *Builder) buildDirectly(ctx context.Context, program cell.Program, output string) error {
	language := version.Lang(parseGoVersion(b.goEnv["GOVERSION"]))
	if b.goEnv["GOOS"] != "linux" || !b.hasDefaultLanguage(language) ||
		strings.Contains(program.Text, "//go:") || slices.Contains(program.Imports, "C") || slices.Contains(program.Imports, "runtime/debug") {
		return errors.ErrUnsupported
	}
	var config strings.Builder
	for path, l := range b.listed {
		if l.Export != "" {
			config.WriteString("packagefile " + path + "=" + b.getExport(ctx, l, program.OmissionTags[path]) + "\n")
		}
	}
	configFile, archive := filepath.Join(b.Scratch, "importcfg"), filepath.Join(b.Scratch, "main.a")
	if err := os.WriteFile(configFile, []byte(config.String()), 0o600); err != nil {
		return err
	}
	if err := b.runTool(ctx, nil, "compile", "-o", archive, "-p", "main", "-lang="+language,
		"-complete", "-dwarf=false", "-importcfg", configFile, "-pack", "./main.go"); err != nil {
		return err
	}
	// The linker is short-lived, and would spend much of its time collecting garbage.
	if b.runTool(ctx, []string{"GOGC=off", "GOMEMLIMIT=1GiB"}, "link",
		"-o", output, "-importcfg", configFile, "-buildmode=exe", "-s", "-w", archive) != nil {
		return errors.ErrUnsupported
	}
	return nil
}
