package setup

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/mod/modfile"
)

// Module is the path of the module that cells import.
const Module = "github.com/qnnlab/qnnlab"

// FindCheckout returns the root of the checkout of qnnlab that contains path.
func FindCheckout(path string) (root string, ok bool) {
	dir, err := filepath.Abs(path)
	if err != nil {
		return "", false
	}
	for {
		if text, err := os.ReadFile(filepath.Join(dir, "go.mod")); err == nil && modfile.ModulePath(text) == Module {
			return dir, true
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", false
		}
		dir = parent
	}
}

// UnpackLibrary returns a cache directory that contains the files of source. Its
// name is a hash of their content, so an upgrade creates a new directory and
// does not modify the one that running kernels use.
func (c Cache) UnpackLibrary(ctx context.Context, source fs.FS) (string, error) {
	hash := sha256.New()
	err := fs.WalkDir(source, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(source, path)
		if err != nil {
			return err
		}
		_, err = fmt.Fprintf(hash, "%q %x\n", path, sha256.Sum256(content))
		return err
	})
	if err != nil {
		return "", err
	}
	return c.ensureDirectory(ctx, fmt.Sprintf("library/%x", hash.Sum(nil)[:6]), []string{"go.mod"}, func(b lockedDirectory) error {
		return os.CopyFS(b.dir, source)
	})
}
