package lab

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/spf13/pflag"

	"github.com/qnnlab/qnnlab/kernelext/internal/setup"
	"github.com/qnnlab/qnnlab/kernelext/kernel"
)

var installCommand = command{
	name:    "install",
	summary: "register the kernel with your own JupyterLab, VS Code or JupyterHub",
	details: `Registers the kernel "qnn", shown as "Go (qnnlab)", for the current user or, with
--prefix, for all users of a Jupyter installation: pass /usr/local, or the directory
of a conda environment or a venv. Widgets require the extension jupyterlab_widgets 3
in the environment that runs JupyterLab.`,
	defineFlags: func(flags *pflag.FlagSet, files Files) action {
		prefix := addPrefixFlag(flags)
		return func(ctx context.Context, _ []string) error { return installKernel(ctx, files, *prefix) }
	},
}

var uninstallCommand = command{
	name:    "uninstall",
	summary: "remove the kernel that install registered",
	details: `Removes the kernel that install registered with the same --prefix. Notebooks and
the cache are not deleted.`,
	defineFlags: func(flags *pflag.FlagSet, _ Files) action {
		prefix := addPrefixFlag(flags)
		return func(context.Context, []string) error { return uninstallKernel(*prefix) }
	},
}

func addPrefixFlag(flags *pflag.FlagSet) *string {
	return flags.String("prefix", "", "use `DIR`/share/jupyter instead of the user's Jupyter data directory")
}

// installKernel writes a kernelspec that does not depend on the cache, which the
// user may clear and other users cannot read.
func installKernel(ctx context.Context, files Files, prefix string) error {
	dir, err := resolveSpecDir(prefix)
	if err != nil {
		return err
	}
	if _, err := isRegistered(dir); err != nil {
		return err
	}
	bin := filepath.Join(dir, "bin")
	cache, library, err := files.resolveLibrary(ctx)
	if err != nil {
		return err
	}
	tools, err := cache.PrepareToolchain(ctx, library)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(bin, 0o755); err != nil {
		return err
	}
	for _, program := range setup.Programs {
		if err := copyProgram(filepath.Join(bin, program), filepath.Join(tools, program)); err != nil {
			return err
		}
	}

	// A kernelspec that refers to the installed executable picks up upgrades. Copy
	// the executable if it is temporary (go run) or other users must run it (--prefix).
	executablePath, err := os.Executable()
	if err != nil {
		return err
	}
	if prefix != "" || goRunPath.MatchString(executablePath) {
		copyPath := filepath.Join(bin, "qnnlab")
		if err := copyProgram(copyPath, executablePath); err != nil {
			return err
		}
		executablePath = copyPath
	}
	goPath, err := exec.LookPath("go")
	if err != nil {
		return err
	}
	spec := setup.Spec{
		Command: executablePath,
		Flags:   []string{"--tools", bin},
		// An editor or a hub may not have the PATH of the user's shell.
		Env: map[string]string{"PATH": filepath.Dir(goPath) + ":${PATH}"},
	}
	if err := spec.Write(dir); err != nil {
		return err
	}
	fmt.Printf("Registered the kernel %q in %s.\nChoose %q in Jupyter or VS Code.\n", setup.KernelName, dir, setup.DisplayName)
	return nil
}

// goRunPath matches the path of an executable built by go run: in the build cache,
// for any GOCACHE, or in its temporary directory.
var goRunPath = regexp.MustCompile(`/([0-9a-f]{64}-d|go-build\d+/b\d+/exe)/[^/]+$`)

// copyProgram atomically replaces the program at path with source, even while it runs.
func copyProgram(path, source string) error {
	content, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, content, 0o755, renameio.WithTempDir(filepath.Dir(path)))
}

func uninstallKernel(prefix string) error {
	dir, err := resolveSpecDir(prefix)
	if err != nil {
		return err
	}
	if ok, err := isRegistered(dir); err != nil {
		return err
	} else if !ok {
		fmt.Printf("No kernel is registered in %s.\n", dir)
		return nil
	}
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	fmt.Printf("Removed %s.\n", dir)
	return nil
}

// isRegistered reports whether dir contains a kernelspec. It returns an error if
// the kernelspec belongs to another program.
func isRegistered(dir string) (bool, error) {
	spec, err := os.ReadFile(filepath.Join(dir, "kernel.json"))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err == nil && !strings.Contains(string(spec), setup.DisplayName) {
		err = fmt.Errorf("%s contains another program's kernelspec: move or remove it first", dir)
	}
	return err == nil, err
}

// resolveSpecDir returns the kernelspec directory, following the rules of
// jupyter_core.paths.
func resolveSpecDir(prefix string) (string, error) {
	var dataDirectory string
	home, err := os.UserHomeDir()
	switch {
	case prefix != "":
		dataDirectory = filepath.Join(prefix, "share", "jupyter")
	case os.Getenv("JUPYTER_DATA_DIR") != "":
		dataDirectory = os.Getenv("JUPYTER_DATA_DIR")
	case err != nil:
		return "", err
	case runtime.GOOS == "darwin":
		dataDirectory = filepath.Join(home, "Library", "Jupyter")
	case os.Getenv("XDG_DATA_HOME") != "":
		dataDirectory = filepath.Join(os.Getenv("XDG_DATA_HOME"), "jupyter")
	default:
		dataDirectory = filepath.Join(home, ".local", "share", "jupyter")
	}
	return filepath.Abs(setup.GetSpecDir(dataDirectory))
}

// startKernel runs the kernel for Jupyter. A registered kernelspec has no
// --source flag, so the library is the notebook's checkout or the embedded copy.
func startKernel(ctx context.Context, args []string, files Files) error {
	if len(args) > 0 && args[0] == "--tools" {
		_, library, err := files.resolveLibrary(ctx)
		if err != nil {
			return err
		}
		args = append([]string{"--source", library}, args...)
	}
	return kernel.Main(args)
}
