package lab

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/qnnlab/qnnlab/kernelext/internal/setup"
)

var serveCommand = command{
	name:     "lab",
	operands: "[DIR]",
	summary:  "open JupyterLab, running setup first if necessary",
	details: `Opens JupyterLab on DIR, and copies qnnlab's notebooks there if it has no notebook.
No file is overwritten. DIR defaults to notebooks/ in a checkout, and elsewhere to
the current directory if it contains a notebook, or else ./qnnlab-notebooks. If DIR
is a notebook, that notebook is opened. Ctrl-C stops the server and its kernels.`,
	defineFlags: func(flags *pflag.FlagSet, files Files) action {
		var s server
		flags.BoolVar(&s.noBrowser, "no-browser", false, "print the address without opening it")
		flags.UintVar(&s.port, "port", 8888, "the first port to try; 0 selects any free port")
		flags.StringVar(&s.ip, "ip", "127.0.0.1", "the address to listen on")
		return func(ctx context.Context, operands []string) error {
			return s.serveNotebooks(ctx, files, operands)
		}
	},
}

type server struct {
	ip        string
	port      uint
	noBrowser bool
}

func (s server) serveNotebooks(ctx context.Context, files Files, operands []string) error {
	if s.ip == "" {
		return newUsageError("--ip requires an address") // Jupyter would listen on all interfaces
	}
	if s.port > math.MaxUint16 {
		return newUsageError("--port %d is out of range [0, %d]", s.port, math.MaxUint16)
	}
	dir, notebookName, err := resolveNotebookDirectory(operands)
	if err != nil {
		return err
	}
	session, err := files.openSession(ctx, dir)
	if err != nil {
		return err
	}
	defer session.Close()
	if notebookName == "" && !hasNotebook(dir, maxSearchDepth) {
		logger.Printf("copying the notebooks to %s", dir)
		if err := copyNotebooks(dir, files.Notebooks); err != nil {
			return err
		}
		notebookName = "start.ipynb"
	}

	args := []string{"--dir=" + dir, "--open=" + notebookName, "--ip=" + s.ip, "--port=" + strconv.Itoa(int(s.port))}
	if s.noBrowser {
		args = append(args, "--no-browser")
	}
	cmd, err := newScriptCommand(ctx, session, "serve.py", args...)
	if err != nil {
		return err
	}
	if err := cmd.Run(); err != nil && ctx.Err() == nil {
		return fmt.Errorf("JupyterLab stopped: %w", err)
	}
	return nil
}

// resolveNotebookDirectory returns the directory to serve, and the notebook in it
// to open, if the user named one.
func resolveNotebookDirectory(operands []string) (dir, notebookName string, err error) {
	switch len(operands) {
	case 0:
		dir = "qnnlab-notebooks"
		if root, ok := setup.FindCheckout("."); ok {
			dir = filepath.Join(root, "notebooks")
		} else if hasNotebook(".", 0) {
			dir = "."
		}
	case 1:
		dir = operands[0]
	default:
		return "", "", newUsageError("expected a command or one directory, but got %q", operands)
	}
	info, err := os.Stat(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist) && !isNotebook(dir): // created later
	case err != nil:
		return "", "", err
	case !info.IsDir() && isNotebook(dir):
		dir, notebookName = filepath.Split(dir)
	case !info.IsDir():
		return "", "", newUsageError("%s is neither a directory nor a notebook", dir)
	}
	dir, err = filepath.Abs(dir)
	return dir, notebookName, err
}

func isNotebook(name string) bool { return filepath.Ext(name) == ".ipynb" }

// isHidden reports whether a file is one that Jupyter does not list, such as
// .ipynb_checkpoints.
func isHidden(entry fs.DirEntry) bool { return strings.HasPrefix(entry.Name(), ".") }

// maxSearchDepth bounds the search for a user's notebooks, which may start in a
// home directory.
const maxSearchDepth = 3

// hasNotebook reports whether dir contains a notebook, at most depth levels below it.
func hasNotebook(dir string, depth int) bool {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		switch {
		case isHidden(entry):
		case entry.IsDir():
			if depth > 0 && hasNotebook(filepath.Join(dir, entry.Name()), depth-1) {
				return true
			}
		case isNotebook(entry.Name()):
			return true
		}
	}
	return false
}

// copyNotebooks copies the directory "notebooks" of source to dir, skipping
// files that already exist.
func copyNotebooks(dir string, source fs.FS) error {
	source, err := fs.Sub(source, "notebooks")
	if err != nil {
		return err
	}
	return fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		path := filepath.Join(dir, name)
		if entry.IsDir() {
			return os.MkdirAll(path, 0o777)
		}
		content, err := fs.ReadFile(source, name)
		if err != nil {
			return err
		}
		f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if errors.Is(err, fs.ErrExist) {
			return nil
		} else if err != nil {
			return err
		}
		_, err = f.Write(content)
		if err = errors.Join(err, f.Close()); err != nil {
			_ = os.Remove(path)
		}
		return err
	})
}
