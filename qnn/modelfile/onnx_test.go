package modelfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/auto"
	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/dbnn"
	"github.com/qnnlab/qnnlab/qnn/eval"
	"github.com/qnnlab/qnnlab/qnn/gmm"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"github.com/qnnlab/qnnlab/qnn/nn"
	"gonum.org/v1/gonum/floats"
)

// pythonVariable names a Python interpreter that has onnx and onnxruntime. .ci/run sets it.
const pythonVariable = "QNNLAB_TEST_ONNX_PYTHON"

type onnxCase struct {
	model Model
	rows  *qnn.Dataset
}

// listONNXCases returns every layout of every kind, with rows that have missing, outlying and unknown cells.
func listONNXCases(t *testing.T) map[string]onnxCase {
	edgeRows := makeEdgeCaseDataset(2)
	edgeRows.X.Set(1, 2, -30)
	edgeRows.X.SetRow(2, slices.Repeat([]float64{math.NaN()}, 5))
	edgeRows.X.SetRow(4, []float64{math.NaN(), math.NaN(), 1, 0, 0})
	cases := map[string]onnxCase{"golden ensemble": {qtest.Must(Read(bytes.NewReader(readGoldenFile(2, "ensemble.qnn")))), edgeRows}}
	for name, m := range getExamples() {
		cases[name] = onnxCase{m, edgeRows}
	}
	ctx, penguins := t.Context(), datasets.Penguins()
	for name, d := range map[string]*qnn.Dataset{"penguins": penguins, "wine": datasets.Wine(), "one column": penguins.SelectColumns("body_mass_g", "species")} {
		train, test := d.SplitStratified(0.5, 1)
		test.X.Set(3, 0, math.NaN())
		for _, l := range []qnn.Learner{auto.Config{Metric: eval.MacroF1}, nn.Config{}, nn.Config{Hidden: []int{8, 8}}, gmm.ClassifierConfig{}, dbnn.Config{}} {
			m, key := qtest.Must(l.Learn(ctx, train)).(Model), fmt.Sprintf("%s %T %d", name, l, len(cases))
			report := qtest.Must(eval.Score(m, test))
			adjusted := qtest.Must(eval.ChooseThreshold(qtest.Must(eval.CalibrateProbabilities(m, report)), report, eval.BalancedAccuracy))
			cases[key], cases[key+" adjusted"] = onnxCase{m, test}, onnxCase{adjusted, test}
		}
		cases[name+" clusters"] = onnxCase{qtest.Must(gmm.Config{K: 3}.Fit(ctx, train)), test}
	}
	text := penguins.SelectColumns("island", "sex", "year")
	cases["only categories"] = onnxCase{qtest.Must(gmm.Config{K: 2}.Fit(ctx, text)), text}
	cases["one complete row"] = onnxCase{cases["wine clusters"].model, datasets.Wine().PreviewRows(1)}
	return cases
}

func TestONNXRuntimeAgrees(t *testing.T) {
	python := os.Getenv(pythonVariable)
	if python == "" || testing.Short() {
		t.Skipf("needs %s, and no -short", pythonVariable)
	}
	directory, cases := t.TempDir(), listONNXCases(t)
	getPath := func(name, suffix string) string {
		return filepath.Join(directory, strings.ReplaceAll(name, ".", " ")+suffix)
	}
	for name, c := range cases {
		if err := errors.Join(ExportONNX(getPath(name, ".onnx"), c.model), os.WriteFile(getPath(name, ".in.json"), qtest.Must(json.Marshal(c.rows)), 0o666)); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
	}
	if output, err := exec.CommandContext(t.Context(), python, "testdata/run_onnx.py", directory).CombinedOutput(); err != nil || len(output) > 0 {
		t.Fatalf("error = %v, output:\n%s", err, output)
	}
	for name, c := range cases {
		var actual struct {
			Probabilities [][]float64
			Labels        []int
			Metadata      qnn.Schema
		}
		if err := json.Unmarshal(qtest.Must(os.ReadFile(getPath(name, ".out.json"))), &actual); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		expected, tolerance := qtest.Must(c.model.Probabilities(c.rows)), 1e-5
		if strings.HasPrefix(c.model.History().Model, "Q(13-8-8") { // its logits are large enough to show the round-off of the library's float32
			tolerance = 1e-4
		}
		if distance := floats.Distance(slices.Concat(actual.Probabilities...), expected.RawMatrix().Data, math.Inf(1)); distance > tolerance {
			t.Errorf("%s: the probabilities differ by %g, expected at most %g", name, distance, tolerance)
		}
		for i, label := range qtest.Must(c.model.Predict(c.rows)) {
			if other := actual.Labels[i]; other != label && math.Abs(expected.At(i, other)-expected.At(i, label)) > 1e-5 {
				t.Errorf("%s: label of row %d = %d, expected %d", name, i+1, other, label)
			}
		}
		s := c.model.Schema()
		if m := actual.Metadata; !slices.Equal(m.Classes, s.Classes) || m.Features[0] != s.Features[0] || m.Label != s.Label || !maps.EqualFunc(m.Categories, s.Categories, slices.Equal) {
			t.Errorf("%s: metadata = %v, expected %v", name, m, s)
		}
	}
}

func TestExportONNXRejectsOtherValues(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model.onnx")
	qtest.ExpectErrors(t, map[string]error{
		"not fitted":   ExportONNX(path, new(nn.Model)),
		"a nil model":  ExportONNX(path, nil),
		"no such file": ExportONNX(filepath.Join(path, "model.onnx"), getExamples()["network"]),
	})
}

func TestLoadingDoesNotLinkTheExporter(t *testing.T) {
	if testing.Short() {
		t.Skip("builds programs")
	}
	// By default the linker keeps only the initializers of protobuf's wire package.
	for tag, forbidden := range map[string]string{"": `internal/onnx\.|protowire\.Append|protobuf/(proto\.|reflect|runtime)`, "qnn_noonnx": "protobuf"} {
		program := filepath.Join(t.TempDir(), "load")
		qtest.Must(exec.CommandContext(t.Context(), "go", "build", "-tags", tag, "-o", program, "./testdata/load").Output())
		symbols := qtest.Must(exec.CommandContext(t.Context(), "go", "tool", "nm", program).Output())
		if match := regexp.MustCompile(`.*(` + forbidden + `).*`).Find(symbols); match != nil || !bytes.Contains(symbols, []byte("modelfile.Load")) {
			t.Errorf("with tags %q, the program has the symbol %q, or lacks modelfile.Load", tag, match)
		}
	}
}
