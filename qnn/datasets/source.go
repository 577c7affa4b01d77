package datasets

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/atomicfile"
	"github.com/qnnlab/qnnlab/qnn/internal/tabular"
)

// maxBytes is the size limit of a download, and of a decompressed .Z file. The
// largest file is about 30 MB.
const maxBytes = 128 << 20

// A source locates the datasets that are not bundled.
type source struct {
	dataDirectory  string        // if set, the cache and the repository are not used
	baseURL        string        // URL of the repository
	cacheDirectory string        // empty if the user has no cache directory
	idleTimeout    time.Duration // maximum wait for data from the repository
}

func newDefaultSource() source {
	s := source{
		dataDirectory: os.Getenv("QNNLAB_DATA"),
		baseURL:       "https://archive.ics.uci.edu/ml/machine-learning-databases/",
		idleTimeout:   30 * time.Second,
	}
	if directory, err := os.UserCacheDir(); err == nil {
		s.cacheDirectory = filepath.Join(directory, "qnnlab", "datasets")
	}
	return s
}

func (s source) loadSplit(ctx context.Context, train, test fileSpec) (split Split, err error) {
	if split.Train, err = s.loadDataset(ctx, train); err != nil {
		return Split{}, err
	}
	if split.Test, err = s.loadDataset(ctx, test); err != nil {
		return Split{}, err
	}
	return split, nil
}

func (s source) loadDataset(ctx context.Context, spec fileSpec) (*qnn.Dataset, error) {
	if s.dataDirectory == "" {
		return s.loadRemote(ctx, spec)
	}
	file := s.findLocalFile(spec.baseName)
	if file == "" {
		return nil, fmt.Errorf("datasets: %s is %w: the directory QNNLAB_DATA=%s contains neither %s.csv nor %[4]s.csv.gz",
			spec.datasetName, ErrUnavailable, s.dataDirectory, spec.baseName)
	}
	d, err := readFile(ctx, file, spec.dropColumns)
	if err == nil {
		d, err = spec.validateAndAnnotate(d)
	}
	if err != nil {
		return nil, fmt.Errorf("datasets: %s: %w", file, err)
	}
	return d, nil
}

// findLocalFile returns the path of baseName.csv or baseName.csv.gz in
// s.dataDirectory, or "" if neither exists.
func (s source) findLocalFile(baseName string) string {
	for _, extension := range []string{".csv", ".csv.gz"} {
		file := filepath.Join(s.dataDirectory, baseName+extension)
		if _, err := os.Stat(file); s.dataDirectory != "" && err == nil {
			return file
		}
	}
	return ""
}

// loadRemote reads the cached file if it is valid. Otherwise it downloads,
// validates and caches the file.
func (s source) loadRemote(ctx context.Context, spec fileSpec) (*qnn.Dataset, error) {
	cachePath := filepath.Join(s.cacheDirectory, path.Base(spec.urlPath))
	if s.cacheDirectory != "" {
		if d, err := readFile(ctx, cachePath, spec.dropColumns); err == nil {
			if d, err = spec.validateAndAnnotate(d); err == nil {
				return d, nil
			}
		}
	}
	var d *qnn.Dataset
	data, err := s.downloadFile(ctx, spec)
	if err == nil {
		d, err = parseFile(ctx, spec.urlPath, data, spec.dropColumns)
	}
	if err == nil {
		d, err = spec.validateAndAnnotate(d)
	}
	if ctx.Err() != nil {
		return nil, fmt.Errorf("datasets: downloading %s: %w", spec.datasetName, ctx.Err())
	}
	if err != nil {
		// err is not wrapped: a network timeout would match context.DeadlineExceeded,
		// and the kernel cannot carry the error types of package net between cells.
		return nil, fmt.Errorf("datasets: %s is %w: downloading %s: %v", spec.datasetName, ErrUnavailable, s.baseURL+spec.urlPath, err)
	}
	// The dataset is valid without a cache, so a failure to write one is not an error.
	if s.cacheDirectory == "" {
		d.Notes = append(d.Notes, "The download is not cached, because the user has no cache directory.")
	} else if os.MkdirAll(s.cacheDirectory, 0o755) != nil || atomicfile.Write(cachePath, data) != nil {
		d.Notes = append(d.Notes, fmt.Sprintf("The download is not cached. Check that %s is a writable directory with free space.", s.cacheDirectory))
	}
	return d, nil
}

func readFile(ctx context.Context, file string, dropColumns []int) (*qnn.Dataset, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	return parseFile(ctx, file, data, dropColumns)
}

// parseFile parses data as a table, after decompressing it if name ends in .Z or
// .gz.
func parseFile(ctx context.Context, name string, data []byte, dropColumns []int) (_ *qnn.Dataset, err error) {
	if strings.HasSuffix(name, ".Z") {
		if data, err = decompressLZW(data, maxBytes); err != nil {
			return nil, err
		}
	}
	var r io.Reader = bytes.NewReader(data)
	if strings.HasSuffix(name, ".gz") {
		if r, err = gzip.NewReader(r); err != nil {
			return nil, err
		}
	}
	return tabular.Read(ctx, r, tabular.Options{DropColumns: dropColumns})
}
