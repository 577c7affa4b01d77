package lab

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/kernelext/internal/labtest"
	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/table"
)

func testFitAndPredict(t *testing.T, l *labtest.Lab) {
	dir, cache := t.TempDir(), t.TempDir()
	labtest.Check(t, table.WriteFile(filepath.Join(dir, "penguins.csv"), datasets.Penguins().AddRowNumbers("id")))
	newCommand := func(args string) *exec.Cmd {
		return configureCommand(dir, l.Command(t.Context(), strings.Fields(args)...), "QNNLAB_CACHE="+cache)
	}
	report := runAndExpectStatus(t, 0, newCommand("fit --label species --metric Macro_F1 --weights year --out model.qnn penguins.csv"))
	expectContains(t, report, "344 weighted rows", "macro F1", "baseline", "Saved the model to model.qnn")

	var summary strings.Builder
	predict := newCommand("predict --keep sex model.qnn")
	predict.Stdin, predict.Stderr = strings.NewReader(strings.Replace(readFile(t, dir, "penguins.csv"), "Torgersen", "Torg", 1)), &summary
	output, err := predict.Output()
	labtest.Check(t, err)
	records, err := csv.NewReader(bytes.NewReader(output)).ReadAll()
	labtest.Check(t, err)
	expectContains(t, fmt.Sprint(len(records), records[0], records[1][:3], records[1][6], records[344][:3]),
		"345 [id sex predicted p(Adelie) p(Chinstrap) p(Gentoo) unknown_categories] [1 male Adelie]island=Torg[344 female Chinstrap]")
	expectContains(t, summary.String(), "Scored 344 rows", "Unknown categories in 1 row")

	model := readFile(t, dir, "model.qnn")
	for _, c := range []struct {
		args     string
		status   int
		expected string
	}{
		{"fit penguins.csv", 2, "requires --out"},
		{"fit --out model.qnn --metric auc penguins.csv", 2, "roc-auc"},
		{"fit --out model.qnn --label specis penguins.csv", 1, `"specis" in --label: the nearest is "species"`},
		{"fit --out model.qnn --label sex penguins.csv", 1, "set --skip-unlabeled to omit such rows, or --label if"},
		{"fit --out penguins.csv penguins.csv", 1, "is not a model file"},
		{"fit --out absent/model.qnn penguins.csv", 1, "cannot write to its directory"},
		{"fit --out model.qnn --weights year penguins.csv", 2, "name another with --label"},
		{"fit --out model.qnn --label species --positive Gento penguins.csv", 1, `the nearest is "Gentoo"`},
		{"predict", 2, "requires a model file"},
		{"predict penguins.csv model.qnn", 1, "not a qnnlab model file"},
		{"predict model.qnn penguins.csv --decimal x", 2, "--decimal is 'x'"},
		{"predict model.qnn penguins.csv --drop island", 1, `no column "island"`},
	} {
		expectContains(t, runAndExpectStatus(t, c.status, newCommand(c.args)), c.expected)
	}

	// The write returns only once the command is reading, and so handles signals.
	interrupted := newCommand("fit --out model.qnn -")
	input, err := interrupted.StdinPipe()
	labtest.Check(t, errors.Join(err, interrupted.Start()))
	_, err = io.WriteString(input, strings.Repeat("1,a\n", 100_000))
	labtest.Check(t, errors.Join(err, interrupted.Process.Signal(os.Interrupt)))
	if err := interrupted.Wait(); interrupted.ProcessState.ExitCode() != 130 {
		t.Errorf("interrupted fit: %v, expected exit status 130", err)
	}
	if readFile(t, dir, "model.qnn") != model || len(listFiles(t, dir)) != 2 || listFiles(t, cache) != nil {
		t.Errorf("a failed command changed the model, or files were created: %q and %q", listFiles(t, dir), listFiles(t, cache))
	}
}
