//go:build !qnn_nodownload

package datasets

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/qnnlab/qnnlab/qnn"
)

// startRepository returns a source with an empty cache and a loopback repository.
func startRepository(t *testing.T, handler http.HandlerFunc) source {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return source{baseURL: server.URL + "/", cacheDirectory: filepath.Join(t.TempDir(), "cache"), idleTimeout: time.Minute}
}

// generateFile returns a file with the shape and class counts of spec. In row i,
// feature j is (i+j)%8/4.
func generateFile(spec fileSpec, separator, labelSuffix string) string {
	var b strings.Builder
	i := 0
	for k, count := range spec.classCounts {
		for range count {
			for j := range spec.features {
				fmt.Fprint(&b, float64((i+j)%8)/4, separator)
			}
			fmt.Fprintf(&b, "%s%s\n", spec.classes[k], labelSuffix)
			i++
		}
	}
	return b.String()
}

func newTextHandler(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", fmt.Sprint(len(text)))
		_, _ = io.WriteString(w, text)
	}
}

func TestDownloadIsCachedAndRepaired(t *testing.T) {
	text := generateFile(liver, ",", "")
	var requestCount atomic.Int32
	s := startRepository(t, func(w http.ResponseWriter, r *http.Request) {
		requestCount.Add(1)
		newTextHandler(text)(w, r)
	})
	var reports []qnn.Progress
	ctx := qnn.WithProgress(t.Context(), func(p qnn.Progress) { reports = append(reports, p) })
	checkLoad := func(expectedRequestCount int32) {
		t.Helper()
		d, err := s.loadDataset(ctx, liver)
		if err != nil || d.At(2, 3) != 1.25 || d.Features[0] != "mcv" || requestCount.Load() != expectedRequestCount {
			t.Fatalf("request count = %d, expected %d; loadDataset = %v, %v", requestCount.Load(), expectedRequestCount, d, err)
		}
	}
	checkLoad(1)
	if last := reports[len(reports)-1]; !last.Finished || last.Done != len(text) || last.Total != len(text) {
		t.Errorf("last progress = %+v, expected finished at %d bytes", last, len(text))
	}
	checkLoad(1)
	if err := os.Truncate(filepath.Join(s.cacheDirectory, "bupa.data"), 1000); err != nil {
		t.Fatal(err)
	}
	checkLoad(2)
	checkLoad(2)

	// A directory cannot be created below a regular file.
	for _, s.cacheDirectory = range []string{filepath.Join(s.cacheDirectory, "bupa.data", "cache"), ""} {
		d, err := s.loadDataset(ctx, liver)
		if err != nil || d.Err != nil || !strings.Contains(d.String(), "not cached") {
			t.Errorf("cacheDirectory %q: loadDataset = %v, %v, expected a dataset with a note", s.cacheDirectory, d, err)
		}
	}
}

func TestInvalidDownloadsAreNotCached(t *testing.T) {
	text := generateFile(liver, ",", "")
	for cause, handler := range map[string]http.HandlerFunc{
		"404":                    http.NotFound,
		"HTML":                   newTextHandler("<html>Sign in to this network</html>"),
		"counts are [146 200]":   newTextHandler("1,1,1,1,1,1,1\n" + text),
		"7 features, expected 6": newTextHandler(strings.ReplaceAll("1,"+strings.TrimSpace(text), "\n", "\n1,")),
		"missing cells":          newTextHandler("?" + text[1:]),
		"unexpected EOF": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", fmt.Sprint(len(text)+1))
			_, _ = io.WriteString(w, text)
		},
		"larger than 128 MiB": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", fmt.Sprint(maxBytes+1))
		},
	} {
		s := startRepository(t, handler)
		_, err := s.loadDataset(t.Context(), liver)
		if !errors.Is(err, ErrUnavailable) || !strings.Contains(err.Error(), cause) {
			t.Errorf("error = %v, expected ErrUnavailable with %q", err, cause)
		}
		if entries, _ := os.ReadDir(s.cacheDirectory); len(entries) > 0 {
			t.Errorf("%s: cache entries = %v, expected none", cause, entries)
		}
	}
}

func TestIdleTimeoutAndCancellation(t *testing.T) {
	s := startRepository(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	s.idleTimeout = time.Millisecond
	if _, err := s.loadDataset(t.Context(), liver); !errors.Is(err, ErrUnavailable) || !strings.Contains(err.Error(), "idle timeout") {
		t.Errorf("unresponsive server: error = %v, expected ErrUnavailable with an idle timeout", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	s = startRepository(t, func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	})
	if _, err := s.loadDataset(ctx, liver); !errors.Is(err, context.Canceled) || errors.Is(err, ErrUnavailable) {
		t.Errorf("canceled download: error = %v, expected context.Canceled and not ErrUnavailable", err)
	}
}

func TestDataDirectoryDisablesDownloads(t *testing.T) {
	s := startRepository(t, func(http.ResponseWriter, *http.Request) { t.Error("unexpected HTTP request") })
	s.dataDirectory = t.TempDir()
	if _, err := s.loadDataset(t.Context(), yeast); !errors.Is(err, ErrUnavailable) {
		t.Errorf("error = %v, expected ErrUnavailable", err)
	}
}

func TestDownloadIsolet(t *testing.T) {
	s := startRepository(t, newTextHandler(string(runCompress(t, []byte(generateFile(isoletTest, ", ", ".")), 16))))
	d, err := s.loadDataset(t.Context(), isoletTest)
	if err != nil || d.Classes[25] != "26" || d.At(1558, 616) != float64((1558+616)%8)/4 {
		t.Errorf("loadDataset = %v, %v, expected the generated dataset", d, err)
	}
}

func TestPublishedFilesMatchDataDirectory(t *testing.T) {
	requireReferenceData(t)
	s := startRepository(t, func(w http.ResponseWriter, r *http.Request) {
		http.ServeFile(w, r, filepath.Join(referenceDirectory, "raw", path.Base(r.URL.Path)))
	})
	for _, spec := range []fileSpec{yeast, liver, vowel, pendigitsTrain, pendigitsTest} {
		actual, err := s.loadDataset(t.Context(), spec)
		expected, localErr := source{dataDirectory: filepath.Join(referenceDirectory, "uci")}.loadDataset(t.Context(), spec)
		if err := errors.Join(err, localErr); err != nil {
			t.Fatal(err)
		}
		if !mat.Equal(actual.X, expected.X) || !slices.Equal(actual.Y, expected.Y) || !slices.Equal(actual.Groups, expected.Groups) {
			t.Errorf("%s: the download differs from the file in the data directory", spec.baseName)
		}
	}
}
