//go:build unix

package atomicfile

import (
	"io"
	"io/fs"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"
)

// replaceFile writes the content to a temporary file and renames it to path. existing
// describes the file at path, or is nil if there is none.
func replaceFile(path string, writeContent func(io.Writer) error, existing fs.FileInfo) error {
	// A file inherits a setgid group and default ACLs from the directory that it is created in.
	file, err := renameio.NewPendingFile(path,
		renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	if existing != nil {
		owner := existing.Sys().(*syscall.Stat_t)
		_ = file.Chown(-1, int(owner.Gid)) // allowed to members of the group
		_ = file.Chown(int(owner.Uid), -1) // allowed to root
	}
	if err := writeContent(file); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}
