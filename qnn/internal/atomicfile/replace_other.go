//go:build !unix

package atomicfile

import (
	"io"
	"io/fs"
)

// replaceFile writes in place, as Windows has no atomic rename.
func replaceFile(path string, writeContent func(io.Writer) error, _ fs.FileInfo) error {
	return writeInPlace(path, writeContent)
}
