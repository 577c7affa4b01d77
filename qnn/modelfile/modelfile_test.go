package modelfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/fxamacker/cbor/v2"
	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/dbnn"
	"github.com/qnnlab/qnnlab/qnn/gmm"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	_ "github.com/qnnlab/qnnlab/qnn/internal/seeded"
	"github.com/qnnlab/qnnlab/qnn/nn"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"
)

// formatOutputs formats the metadata of m and its predictions for d, with
// probabilities in hexadecimal.
func formatOutputs(m Model, d *qnn.Dataset) string {
	if _, err := m.Predict(d.X); err != nil {
		d = d.DropIncomplete() // a gmm.Model rejects missing cells
	}
	return fmt.Sprintf("%T %v %#v %#v %d %v %v %x", m, m, m.Schema(), m.History(), m.Parameters(),
		qtest.Must(m.Predict(d.X)), qtest.Must(m.PredictRow(d.X.RawRowView(1))), qtest.Must(m.Probabilities(d.X)).RawMatrix().Data)
}

func TestRoundTripPreservesOutputs(t *testing.T) {
	d, path := makeEdgeCaseDataset(2), filepath.Join(t.TempDir(), "a model.qnn")
	for name, m := range getExamples() {
		if err := Save(path, m); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		loaded := qtest.Must(Load(path))
		if actual, expected := formatOutputs(loaded, d), formatOutputs(m, d); actual != expected {
			t.Errorf("%s: outputs of the loaded model =\n%s\nexpected\n%s", name, actual, expected)
		}
		if !bytes.Equal(encodeModel(loaded), qtest.Must(os.ReadFile(path))) {
			t.Errorf("%s: the encoding of the loaded model differs from the file", name)
		}
	}
}

func TestLoadedClassifiersImputeMissingCells(t *testing.T) {
	d := makeEdgeCaseDataset(2)
	for _, name := range []string{"network", "classifier", "dbnn", "ensemble"} {
		m := getExamples()[name]
		loaded := qtest.Must(Read(iotest.OneByteReader(bytes.NewReader(encodeModel(m)))))
		if !mat.Equal(qtest.Must(loaded.Probabilities(d)), qtest.Must(m.Probabilities(d))) {
			t.Errorf("%s: the probabilities differ", name)
		}
		if !reflect.DeepEqual(loaded.Schema(), d.Schema()) {
			t.Errorf("%s: Schema = %q, expected %q", name, loaded.Schema(), d.Schema())
		}
	}
}

func TestSummariesCountMissingCategoricalCellOnce(t *testing.T) {
	d := makeEdgeCaseDataset(1).DropIncomplete()
	d.X.SetRow(0, []float64{math.NaN(), 1.7e9, 0, math.NaN(), math.NaN()})
	if !strings.Contains(d.String(), "Missing cells: 2") {
		t.Errorf("expected 2 missing cells in\n%v", d)
	}
	for _, learner := range []qnn.Learner{nn.Config{}, gmm.ClassifierConfig{}, dbnn.Config{}} {
		if summary := fmt.Sprint(qtest.Must(learner.Learn(t.Context(), d))); !strings.Contains(summary, "Missing cells (2 in training)") {
			t.Errorf("expected 2 missing cells in\n%s", summary)
		}
	}
}

func TestRoundTripWithArbitraryNamesAndScales(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := makeEdgeCaseDataset(rapid.Uint64().Draw(t, "seed"))
		name := rapid.Map(rapid.SliceOfN(rapid.Byte(), 1, 30), func(b []byte) string { return string(b) })
		names := rapid.SliceOfNDistinct(name, 10, 10, rapid.ID).Draw(t, "names")
		d.Features, d.Classes, d.Label, d.Categories = names[:5], names[5:9], names[9], nil
		d.X.Scale(math.Pow10(rapid.IntRange(-30, 30).Draw(t, "exponent")), d.X)
		learners := []qnn.Learner{nn.Config{Steps: 2}, gmm.ClassifierConfig{K: 1}, dbnn.Config{Nodes: 1, Epochs: 1}}
		m := qtest.Must(rapid.SampledFrom(learners).Draw(t, "learner").Learn(context.Background(), d)).(Model)
		if actual, expected := formatOutputs(qtest.Must(Read(bytes.NewReader(encodeModel(m)))), d), formatOutputs(m, d); actual != expected {
			t.Errorf("outputs of the loaded model =\n%s\nexpected\n%s", actual, expected)
		}
	})
}

// unsupportedModel is a Predictor that has no model kind in the file format.
type unsupportedModel struct{ qnn.Predictor }

func TestFailedSavePreservesExistingFile(t *testing.T) {
	dir := t.TempDir()
	path, subdirectory, original := filepath.Join(dir, "model"), filepath.Join(dir, "subdirectory"), encodeModel(getExamples()["dbnn"])
	if err := errors.Join(os.WriteFile(path, original, 0o600), os.Mkdir(subdirectory, 0o700)); err != nil {
		t.Fatal(err)
	}
	unfittedModels := []qnn.Predictor{nil, (*nn.Model)(nil)}
	for _, m := range newEmptyModels() {
		unfittedModels = append(unfittedModels, m)
	}
	for _, m := range unfittedModels {
		if err := Save(path, m); !errors.Is(err, qnn.ErrNotFitted) {
			t.Errorf("Save(%T): error = %v, expected qnn.ErrNotFitted", m, err)
		}
	}
	qtest.ExpectErrors(t, map[string]error{
		"modelfile: unsupported model type modelfile.unsupportedModel; expected a fitted model": Save(path, unsupportedModel{}),
	})
	for _, invalidPath := range []string{subdirectory, filepath.Join(dir, "absent", "model")} {
		if err := Save(invalidPath, getExamples()["network"]); err == nil || !strings.Contains(err.Error(), invalidPath) {
			t.Errorf("Save(%q): error = %v, expected it to contain the path", invalidPath, err)
		}
	}
	if !bytes.Equal(qtest.Must(os.ReadFile(path)), original) {
		t.Error("a failed Save modified the existing file")
	}
	if entries := qtest.Must(os.ReadDir(dir)); len(entries) != 2 {
		t.Errorf("directory entries = %v, expected 2", entries)
	}
}

func TestSaveIsAtomic(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no atomic replacement")
	}
	path, original := filepath.Join(t.TempDir(), "model"), encodeModel(getExamples()["dbnn"])
	if err := os.WriteFile(path, original, 0o600); err != nil {
		t.Fatal(err)
	}
	reader := qtest.Must(os.Open(path))
	defer reader.Close() //nolint:errcheck // read-only file
	if err := Save(path, getExamples()["network"]); err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(encodeModel(qtest.Must(Read(reader))), original) {
		t.Error("Save modified the original file in place")
	}
	if _, ok := qtest.Must(Load(path)).(*nn.Model); !ok {
		t.Error("the file was not replaced")
	}
	if mode := qtest.Must(os.Stat(path)).Mode().Perm(); mode != 0o600 {
		t.Errorf("mode = %v, expected 0600", mode)
	}
}

func TestIOErrorsAreWrapped(t *testing.T) {
	if _, err := Load(filepath.Join(t.TempDir(), "absent")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("Load: error = %v, expected fs.ErrNotExist", err)
	}
	file := encodeModel(getExamples()["dbnn"])
	if _, err := Read(iotest.TimeoutReader(bytes.NewReader(file))); !errors.Is(err, iotest.ErrTimeout) {
		t.Errorf("Read: error = %v, expected iotest.ErrTimeout", err)
	}
	closed := qtest.Must(os.Create(filepath.Join(t.TempDir(), "model")))
	if err := errors.Join(closed.Close(), Write(closed, getExamples()["dbnn"])); !errors.Is(err, fs.ErrClosed) || !strings.HasPrefix(err.Error(), "modelfile: ") {
		t.Errorf("Write: error = %v, expected fs.ErrClosed with the package prefix", err)
	}
}

func TestDependenciesExcludePlotAndKernel(t *testing.T) {
	imports := strings.Fields(string(qtest.Must(exec.Command("go", "list", "-deps", ".").Output())))
	if !slices.Contains(imports, "gonum.org/v1/gonum/mat") {
		t.Fatalf("dependencies = %v, expected them to include gonum/mat", imports)
	}
	for _, path := range imports {
		for _, forbidden := range []string{"gonum.org/v1/plot", "gonb", "kernelext", "excelize", "net/http"} {
			if strings.Contains(path, forbidden) {
				t.Errorf("forbidden dependency %s", path)
			}
		}
	}
}

func TestInvalidDecisionIsRejected(t *testing.T) {
	for name, decision := range map[string]map[string]any{
		"network":    {"Thresholds": []float64{0.5, 0.5}},
		"dbnn":       {"Thresholds": []float64{0.5, 0.5, 0, 0}},
		"classifier": {"Calibration": map[string]any{"Slope": -1.0, "Biases": []float64{0, 0, 0, 0}}},
		"mixture":    {"Thresholds": []float64{0.2, 0.3, 0.5}},
	} {
		var fields map[string]cbor.RawMessage
		if err := cbor.Unmarshal(qtest.Must(getExamples()[name].MarshalBinary()), &fields); err != nil {
			t.Fatal(err)
		}
		for key, value := range decision {
			fields[key] = qtest.Must(cbor.Marshal(value))
			err := newEmptyModels()[slices.Index(kindNames, name)].UnmarshalBinary(qtest.Must(cbor.Marshal(fields)))
			if err == nil || !strings.Contains(strings.ToLower(err.Error()), strings.ToLower(key)) {
				t.Errorf("%s with %v: error = %v, expected one that names the field", name, decision, err)
			}
		}
	}
}
