// Package atomicfile replaces files atomically. A concurrent reader sees either
// the old or the new content, and a crash or a full disk leaves no partial file.
package atomicfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write writes data to a temporary file in the directory of path, and renames it
// to path.
//
// It follows symbolic links, and fails if an existing file is not writable. An
// existing file retains its mode and, if the process may set them, its owner and
// group. A device or a pipe is written in place.
func Write(path string, data []byte) error {
	return WriteStream(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// WriteStream is like [Write], for the data that writeContent produces. If that fails, the file is unchanged.
func WriteStream(path string, writeContent func(io.Writer) error) error {
	if err := writeFile(path, writeContent); err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err // omit the path of the temporary file
		}
		return &fs.PathError{Op: "write", Path: path, Err: err}
	}
	return nil
}

func writeFile(path string, writeContent func(io.Writer) error) error {
	existing, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case !existing.Mode().IsRegular():
		return writeInPlace(path, writeContent)
	default: // a rename would ignore the file's own permissions
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		_ = file.Close()
	}
	target, err := resolveLinks(path)
	if err != nil {
		return err
	}
	return replaceFile(target, writeContent, existing)
}

// writeInPlace opens path only once writeContent has succeeded.
func writeInPlace(path string, writeContent func(io.Writer) error) error {
	var content bytes.Buffer
	if err := writeContent(&content); err != nil {
		return err
	}
	return os.WriteFile(path, content.Bytes(), 0o666)
}

// resolveLinks is filepath.EvalSymlinks for a path whose target need not exist.
func resolveLinks(path string) (string, error) {
	const maxLinks = 255
	for range maxLinks {
		directory, name := filepath.Split(path)
		directory, err := filepath.EvalSymlinks(directory + ".")
		if err != nil {
			return "", err
		}
		path = filepath.Join(directory, name)
		target, err := os.Readlink(path)
		if err != nil { // path is not a link
			return path, nil
		}
		if path = target; !filepath.IsAbs(target) {
			path = directory + string(filepath.Separator) + target // Join would remove ".." after a link
		}
	}
	return "", fmt.Errorf("more than %d symbolic links", maxLinks)
}
