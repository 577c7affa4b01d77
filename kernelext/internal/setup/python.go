package setup

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// requirements are the packages of the private Jupyter, in a form that both
// conda and pip read. jupyterlab_widgets is the extension that renders widgets.
var requirements = []string{"jupyterlab>=4.2,<5", "jupyterlab_widgets>=3,<4", "nbclient>=0.10,<1"}

// JupyterDirectory is the name of the private Jupyter environment in the cache.
// Change it with requirements, so that an older environment is not reused.
const JupyterDirectory = "jupyter-4-widgets-3"

// requiredPackages describes, for messages, what probeScript checks.
const requiredPackages = "JupyterLab 4, jupyterlab_widgets 3 and nbclient 0.8 or later"

// probeScript exits with status 0 if Python has requiredPackages. It reads only
// their metadata, because importing them takes a second.
const probeScript = `import sys
sys.path = [p for p in sys.path if p]
from importlib.metadata import version
get_version = lambda name: [int(n) for n in version(name).split(".")[:2]]
sys.exit(get_version("jupyterlab") < [4, 0] or get_version("jupyterlab_widgets")[0] != 3 or get_version("nbclient") < [0, 8])`

// A Python is the command line of an interpreter that has JupyterLab,
// jupyterlab_widgets, nbclient and jupyter_client.
type Python []string

// EnsurePython returns the interpreter of the Jupyter on PATH, if it has
// requiredPackages, and otherwise that of a private Jupyter, created on first use.
func (c Cache) EnsurePython(ctx context.Context) (Python, error) {
	jupyter, err := exec.LookPath("jupyter")
	onPath := err == nil
	if onPath {
		for _, python := range findInterpreters(jupyter) {
			if newCommand(ctx, python, "-c", probeScript).Run() == nil {
				return Python{python}, nil
			}
		}
	}

	const python = "bin/python" // in a venv, a symlink that a Python upgrade can break
	dir, err := c.ensureDirectory(ctx, JupyterDirectory, []string{python}, func(b lockedDirectory) error {
		if onPath {
			c.Log.Printf("not using %s: its Python must have %s", jupyter, requiredPackages)
		}
		return c.installJupyter(ctx, b)
	})
	if err != nil {
		return nil, err
	}
	return Python{filepath.Join(dir, python), "-I"}, nil // -I: ignore PYTHONPATH and the user's packages
}

// findInterpreters returns the candidate interpreters of script: the one in its
// shebang line and, for a wrapper or a shim, the python3 in its directory.
func findInterpreters(script string) []string {
	var candidates []string
	if f, err := os.Open(script); err == nil {
		line, _ := bufio.NewReader(f).ReadString('\n')
		_ = f.Close()
		if remainder, ok := strings.CutPrefix(line, "#!"); ok {
			candidates = slices.DeleteFunc(strings.Fields(remainder), func(word string) bool {
				return !strings.HasPrefix(filepath.Base(word), "python")
			})
		}
	}
	if target, err := filepath.EvalSymlinks(script); err == nil {
		candidates = append(candidates, filepath.Join(filepath.Dir(target), "python3"))
	}
	return candidates
}

// installJupyter creates the environment with the first installer that
// succeeds.
func (c Cache) installJupyter(ctx context.Context, b lockedDirectory) error {
	var failures []error
	for _, installer := range slices.Concat(condaInstallers, []string{"python3"}) {
		path, err := exec.LookPath(installer)
		if err != nil {
			continue
		}
		c.Log.Printf("installing JupyterLab in %s with %s (once; a few minutes at most)", b.dir, installer)
		if installer == "python3" {
			err = createVenv(ctx, path, b)
		} else {
			err = createCondaEnv(ctx, path, b, requirements)
		}
		if err == nil || ctx.Err() != nil {
			return err
		}
		c.Log.Printf("%s could not install JupyterLab", installer)
		failures = append(failures, err)
		if err := os.RemoveAll(b.dir); err != nil {
			return err
		}
	}
	const hint = "install micromamba, or Python 3.9 or later with venv (python3-venv on Debian and Ubuntu), " +
		"or add to PATH a jupyter that has " + requiredPackages
	if failures == nil {
		return errors.New("no usable Jupyter and no installer on PATH: " + hint)
	}
	return fmt.Errorf("could not install JupyterLab:\n%w\nThe first start requires network access. If that is not the cause, %s",
		errors.Join(failures...), hint)
}

// condaInstallers are the programs that create conda environments, in order of preference.
var condaInstallers = []string{"micromamba", "mamba", "conda"}

// ErrNoConda is returned when a conda environment is needed and no installer is available.
var ErrNoConda = errors.New("none of micromamba, mamba and conda is on PATH")

// EnsureCondaEnvironment returns the cache directory with the given name. On
// first use it creates there an environment with Python, the requirements of
// the private Jupyter and extraPackages, from conda-forge.
func (c Cache) EnsureCondaEnvironment(ctx context.Context, name string, extraPackages ...string) (string, error) {
	return c.ensureDirectory(ctx, name, []string{"bin/python"}, func(b lockedDirectory) error {
		for _, installer := range condaInstallers {
			if path, err := exec.LookPath(installer); err == nil {
				c.Log.Printf("installing %s in %s with %s", strings.Join(extraPackages, " "), b.dir, installer)
				return createCondaEnv(ctx, path, b, slices.Concat(requirements, extraPackages))
			}
		}
		return ErrNoConda
	})
}

func createCondaEnv(ctx context.Context, conda string, b lockedDirectory, packages []string) error {
	args := []string{"create", "--yes", "--quiet", "--prefix", b.dir, "--override-channels", "--channel", "conda-forge"}
	return b.runCommand(newCommand(ctx, conda, slices.Concat(args, []string{"python=3.14"}, packages)...))
}

func createVenv(ctx context.Context, python string, b lockedDirectory) error {
	if err := b.runCommand(newCommand(ctx, python, "-I", "-m", "venv", b.dir)); err != nil {
		return err
	}
	args := []string{"-I", "-m", "pip", "install", "--quiet", "--no-input", "--disable-pip-version-check"}
	return b.runCommand(newCommand(ctx, filepath.Join(b.dir, "bin", "python"), append(args, requirements...)...))
}
