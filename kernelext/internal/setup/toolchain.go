package setup

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"golang.org/x/mod/modfile"
)

// The versions of GoNB and goimports are in go.mod. gopls does not compile
// against the library's version of x/tools, so it is installed separately.
const (
	gonb      = "github.com/janpfeifer/gonb"
	xtools    = "golang.org/x/tools"
	goimports = xtools + "/cmd/goimports"
	gopls     = xtools + "/gopls@v0.25.0"
)

// KernelTag is the build tag of the programs of cells.
const KernelTag = "qnn_kernel"

// Programs are the names of the files in a tools directory.
var Programs = []string{"gonb", "goimports", "gopls"}

// PrepareToolchain prepares Go for offline compilation of cells that import the
// module in the directory library. It returns the directory that contains gonb,
// goimports and gopls.
func (c Cache) PrepareToolchain(ctx context.Context, library string) (tools string, err error) {
	if _, err := exec.LookPath("go"); err != nil {
		return "", errors.New("cells are compiled by the go command, which is not on PATH: install Go 1.27 or later from https://go.dev/dl")
	}
	err = c.logIfSlow("downloading Go modules", func() error {
		_, err := captureOutput(newGoCommand(ctx, library, "mod", "download"))
		return err
	})
	if err != nil {
		return "", fmt.Errorf("could not download the Go modules; the first start requires network access and Go 1.27 or later:\n%w", err)
	}
	if tools, err = c.ensureTools(ctx, library); err != nil {
		return "", err
	}

	// Go's build cache recompiles only stale packages. A compile error is logged
	// and not returned, because a checkout may contain unfinished edits.
	err = c.logIfSlow("compiling the library to speed up the first cell", func() error {
		// Unlike go build, this does not link the commands at every start.
		_, err := captureOutput(newGoCommand(ctx, library, "list", "-export", "-tags="+KernelTag, `-f={{""}}`, "./qnn/...", "./kernelext/nb/..."))
		return err
	})
	if err != nil && ctx.Err() == nil {
		c.Log.Printf("the library does not compile, so cells that import the failing packages will fail: %v", err)
	}
	return tools, ctx.Err()
}

// ensureTools builds the kernel's programs once for each set of versions. Go's
// version is included, because gopls cannot read a newer standard library.
func (c Cache) ensureTools(ctx context.Context, library string) (string, error) {
	goVersion, err := captureOutput(newGoCommand(ctx, library, "env", "GOVERSION", "GOHOSTOS", "GOHOSTARCH"))
	if err != nil {
		return "", err
	}
	mod, err := ReadGoMod(library)
	if err != nil {
		return "", err
	}
	versions := goVersion + gopls
	for _, r := range mod.Require {
		if r.Mod.Path == gonb || r.Mod.Path == xtools {
			versions += r.Mod.String()
		}
	}
	sum := sha256.Sum256([]byte(versions))
	return c.ensureDirectory(ctx, fmt.Sprintf("tools/%x", sum[:6]), Programs, func(b lockedDirectory) error {
		for i, pkg := range []string{gonb, goimports, gopls} {
			c.Log.Printf("building %s (%d of %d; once, up to a minute each)", Programs[i], i+1, len(Programs))
			cmd := newGoCommand(ctx, library, "install", "-ldflags=-s -w", pkg)
			cmd.Env = append(cmd.Env, "GOBIN="+b.dir)
			if err := b.runCommand(cmd); err != nil {
				return fmt.Errorf("could not build %s; the first start requires network access:\n%w", pkg, err)
			}
		}
		return nil
	})
}

// logIfSlow runs step, and logs message if step takes more than 1.5 seconds.
func (c Cache) logIfSlow(message string, step func() error) error {
	timer := time.AfterFunc(1500*time.Millisecond, func() { c.Log.Print(message) })
	defer timer.Stop()
	return step()
}

// newGoCommand returns a go command for the module in dir that ignores any go.work.
func newGoCommand(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := newCommand(ctx, "go", args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "GOWORK=off")
	return cmd
}

// ReadGoMod parses the go.mod in dir.
func ReadGoMod(dir string) (*modfile.File, error) {
	path := filepath.Join(dir, "go.mod")
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return modfile.ParseLax(path, text, nil)
}
