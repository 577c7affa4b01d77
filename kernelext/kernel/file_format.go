package kernel

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"

	"github.com/qnnlab/qnnlab/kernelext/cell"
)

// detectFormat returns the format of a regular file, from the start of its decompressed content.
func detectFormat(directory, path string) cell.Format {
	if !filepath.IsAbs(path) {
		path = filepath.Join(directory, path)
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return cell.UnknownFormat
	}
	f, err := os.Open(path)
	if err != nil {
		return cell.UnknownFormat
	}
	defer func() { _ = f.Close() }()
	const headBytes = 512
	var content io.Reader = io.NewSectionReader(f, 0, headBytes)
	if decompressed, err := gzip.NewReader(f); err == nil {
		content = io.LimitReader(decompressed, headBytes)
	}
	switch head, _ := io.ReadAll(content); {
	case bytes.HasPrefix(head, []byte("PK\x03\x04")):
		return cell.WorkbookFormat
	case bytes.HasPrefix(head, []byte("PAR1")):
		return cell.ParquetFormat
	case bytes.ContainsRune(head, '{'): // in any encoding; the tags must not omit what a read may need
		return cell.JSONFormat
	}
	return cell.OtherFormat
}
