package datasets

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// referenceDirectory holds independent copies of the datasets, if it exists.
const referenceDirectory = "../../../shared/data"

func TestMain(m *testing.M) {
	// Disable downloads. The working directory contains no data files.
	if err := os.Setenv("QNNLAB_DATA", "."); err != nil {
		panic(err)
	}
	m.Run()
}

func requireReferenceData(t *testing.T) {
	t.Helper()
	if _, err := os.Stat(referenceDirectory); err != nil {
		t.Skip("the reference data directory does not exist")
	}
}

var bundledShapes = map[string]struct {
	featureCount int
	classCounts  []int
}{
	"glass":      {9, []int{70, 76, 17, 13, 9, 29}},
	"ionosphere": {34, []int{126, 225}},
	"iris":       {4, []int{50, 50, 50}},
	"sonar":      {60, []int{111, 97}},
	"vehicle":    {18, []int{218, 212, 217, 199}},
	"wdbc":       {30, []int{357, 212}},
	"wine":       {13, []int{59, 71, 48}},
}

func TestEveryDatasetLoadsOrIsUnavailable(t *testing.T) {
	for _, name := range Names() {
		d, err := Load(t.Context(), name)
		expected, isBundled := bundledShapes[name]
		switch {
		case !isBundled:
			if !errors.Is(err, ErrUnavailable) || !strings.HasPrefix(err.Error(), "datasets: ") || !strings.Contains(err.Error(), "QNNLAB_DATA") {
				t.Errorf("%s: error = %v, expected ErrUnavailable with the package prefix and QNNLAB_DATA", name, err)
			}
		case err != nil:
			t.Errorf("%s: %v", name, err)
		case len(d.Features) != expected.featureCount || !slices.Equal(d.Counts(), expected.classCounts) || !strings.Contains(d.String(), credits[name].creators):
			t.Errorf("%s: expected the shape %+v and credits; actual:\n%v", name, expected, d)
		}
	}
	if _, err := Load(t.Context(), "irsi"); err == nil || errors.Is(err, ErrUnavailable) {
		t.Errorf("unknown name: error = %v, expected an error other than ErrUnavailable", err)
	}
}

func TestBundledDatasetsMatchReferenceData(t *testing.T) {
	requireReferenceData(t)
	for name := range bundledShapes {
		expected, err := readFile(t.Context(), filepath.Join(referenceDirectory, "uci", name+".csv.gz"), nil)
		if err != nil {
			t.Fatal(err)
		}
		if name == "iris" { // correct the two errors in UCI's copy
			expected.X.SetRow(34, []float64{4.9, 3.1, 1.5, 0.2})
			expected.X.SetRow(37, []float64{4.9, 3.6, 1.4, 0.1})
		}
		actual := loadBundled(name)
		if !mat.Equal(actual.X, expected.X) || !slices.Equal(actual.Y, expected.Y) || !slices.Equal(actual.Features, expected.Features) {
			t.Errorf("%s differs from the reference data", name)
		}
	}
}

func TestLoadFromDataDirectory(t *testing.T) {
	requireReferenceData(t)
	t.Setenv("QNNLAB_DATA", filepath.Join(referenceDirectory, "uci"))
	for name, expected := range map[string]int{"yeast": 1484, "liver-disorders": 345, "vowel": 990, "pendigits": 10992, "isolet": 7797} {
		d, err := Load(t.Context(), name)
		if err != nil {
			t.Fatal(err)
		}
		if rowCount, _ := d.Dims(); rowCount != expected || d.Validate() != nil {
			t.Errorf("%s: expected a valid dataset with %d rows; actual:\n%v", name, expected, d)
		}
		for i := 0; name == "vowel" && i < expected; i++ {
			if d.Groups[i] != i/66 {
				t.Fatalf("Groups[%d] = %d, expected %d", i, d.Groups[i], i/66)
			}
		}
	}
	if s, err := Pendigits(t.Context()); err != nil || !strings.Contains(s.String(), "7494") || !strings.Contains(s.HTML(), "3498") {
		t.Errorf("Pendigits = %v, %v, expected 7494 training and 3498 test rows", s, err)
	}
}

func TestLocalFilesAreValidated(t *testing.T) {
	directory := t.TempDir()
	t.Setenv("QNNLAB_DATA", directory)
	const text = "a,b,c,d,e,f,g,h,class\n1,2,3,4,5,6,7,8,0\n2,3,4,5,6,7,8,9,1\n"
	for _, name := range []string{"pima-diabetes.csv", "yeast.csv"} {
		if err := os.WriteFile(filepath.Join(directory, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if d, err := Pima(context.Background()); err != nil || d.At(1, 7) != 9 {
		t.Errorf("Pima = %v, %v, expected At(1, 7) = 9", d, err)
	}
	if _, err := Yeast(context.Background()); err == nil || errors.Is(err, ErrUnavailable) || !strings.Contains(err.Error(), "the classes are") {
		t.Errorf("yeast.csv with other classes: error = %v, expected a class mismatch", err)
	}
}
