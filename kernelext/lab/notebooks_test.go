package lab

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/kernelext/internal/labtest"
)

// TestNotebooks executes a copy of every notebook in the real kernel.
func TestNotebooks(t *testing.T) {
	l := labtest.New(t)
	dir := t.TempDir()
	labtest.Check(t, os.CopyFS(dir, os.DirFS(filepath.Join(l.Library, "notebooks"))))
	_, names, err := listNotebooks(dir)
	labtest.Check(t, err)
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := filepath.Join(dir, name)
			expectNotContains(t, readFile(t, path), `"output_type": "error"`, `"iopub.status`, "os.Remove", "os.Rename")
			outputDirectory := t.TempDir()
			runAndExpectStatus(t, 0, l.Command(t.Context(), "run", "--quick", "--out", outputDirectory, path))
			expectNotContains(t, readFile(t, outputDirectory, filepath.Base(name)), dir, filepath.Join(os.TempDir(), "qnnlab-"), filepath.Join(os.TempDir(), "gonb_"))
		})
	}
}

// TestTutorialPreservesUserFiles runs the tutorial on user files that have
// the same names as its sample and result files.
func TestTutorialPreservesUserFiles(t *testing.T) {
	l := labtest.New(t)
	dir := t.TempDir()
	table := readFile(t, l.Library, "qnn", "datasets", "bundled", "iris.csv")
	userFiles := []string{"kiln.csv", "next.csv", "predictions.csv", "model.qnn"}
	for _, name := range userFiles {
		writeFile(t, table, dir, name)
	}
	text := readFile(t, l.Library, "notebooks", "tutorials", "your-own-data.ipynb")
	for i, edit := range [][2]string{{`"path := sampleLog`, `"path := \"kiln.csv\"`}, {`"next := sampleBatch`, `"next := \"next.csv\"`}} {
		expectContains(t, text, edit[0])
		text = strings.Replace(text, edit[0], edit[1], 1)
		runAndExpectStatus(t, 0, l.Command(t.Context(), "run", writeFile(t, text, dir, "tutorial.ipynb")))
		for _, name := range userFiles {
			if readFile(t, dir, name) != table {
				t.Errorf("run %d changed %s", i+1, name)
			}
		}
		results, _ := filepath.Glob(filepath.Join(dir, "results-*"))
		if len(results) != i+1 {
			t.Fatalf("after run %d the result directories are %q", i+1, results)
		}
		for _, result := range results {
			expectContains(t, readFile(t, result, "predictions.csv"), "p(setosa)")
			expectContains(t, readFile(t, result, "model.qnn"), "QNNMODEL")
		}
	}
}
