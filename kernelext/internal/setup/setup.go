// Package setup prepares the dependencies of a notebook: a Python with Jupyter, the
// programs that the kernel runs, and the source of the library.
//
// All results are stored in one cache directory. Each component is created under
// a lock and used only once it is complete, so setup may be interrupted, or run
// by several processes concurrently.
package setup

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"
)

// A Cache is the directory that stores the results of setup.
type Cache struct {
	Dir string
	Log *log.Logger // receives a message for each slow step
}

// OpenCache returns the directory named by QNNLAB_CACHE, or else qnnlab in the
// user's cache directory.
func OpenCache(logger *log.Logger) (Cache, error) {
	const hint = "set QNNLAB_CACHE to a writable directory"
	dir := os.Getenv("QNNLAB_CACHE")
	if dir == "" {
		parent, err := os.UserCacheDir()
		if err != nil {
			return Cache{}, fmt.Errorf("%w: %s", err, hint)
		}
		dir = filepath.Join(parent, "qnnlab")
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Cache{}, err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return Cache{}, fmt.Errorf("%w: %s", err, hint)
	}
	return Cache{Dir: dir, Log: logger}, nil
}

// An Environment lists the paths that Jupyter needs to run the kernel.
type Environment struct {
	Python  Python
	Library string // the directory of the module that cells import
	Tools   string // the directory of gonb, goimports and gopls
}

// PrepareEnvironment runs the remaining setup steps for cells to import the module
// in the directory library. Jupyter is downloaded while the Go programs compile.
func (c Cache) PrepareEnvironment(ctx context.Context, library string) (Environment, error) {
	env := Environment{Library: library}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		env.Python, err = c.EnsurePython(ctx)
		return err
	})
	group.Go(func() (err error) {
		env.Tools, err = c.PrepareToolchain(ctx, library)
		return err
	})
	err := group.Wait()
	return env, err
}
