package paper

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/dbnn"
	"github.com/qnnlab/qnnlab/qnn/eval"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
)

func TestDBNNPresetNamesAndGridSizes(t *testing.T) {
	for expected, c := range map[string]dbnn.Config{"DBNN": DBNN(0.1), "SCH-DBNN(3×4)": SCH(4, 0.1), "ESCH-DBNN(3×4)": ESCH(4, 0.1, 0.01)} {
		if m, err := c.Fit(t.Context(), datasets.Iris()); err != nil || m.History().Model != expected {
			t.Errorf("Fit = %v, %v, expected model %s", m, err, expected)
		}
	}
	for expected, grid := range map[int]eval.Grid{18: SCHGrid(1), 36: ESCHGrid(1)} {
		if s, err := grid.Search(t.Context(), datasets.Wine()); err != nil || len(s.Candidates) != expected {
			t.Errorf("Search = %v, %v, expected %d candidates", s, err, expected)
		}
	}
}

func TestDBNNTablesAreConsistent(t *testing.T) {
	for _, e := range DBNNTable2() {
		rows, err := selectDBNNRows([]string{e.Set})
		if err != nil || e.Method == "ESCH-DBNN" && math.Round(e.Accuracy) != rows[0].ESCH {
			t.Errorf("Table 2 entry %v is inconsistent with Table 1 rows %v (error %v)", e, rows, err)
		}
	}
}

func TestDBNNStudyReportsUnavailableDatasets(t *testing.T) {
	t.Setenv("QNNLAB_DATA", t.TempDir())
	s, err := RunDBNNStudy(t.Context(), 1, "wine", "vowel", "pima-diabetes")
	if err != nil {
		t.Fatal(err)
	}
	if r := s.Results[0]; len(s.Results) != 1 || r.SCH[0] < 0.94 || r.ESCH[0] < 0.94 || r.Control[0] < r.SCH[0] || r.getNestedAccuracy(1) < 90 {
		t.Errorf("expected one result, with SCH and ESCH >= 94%%, Control >= SCH and nested ESCH >= 90%%, in\n%v\n%v", s, s.Nested())
	}
	for _, table := range []string{s.HTML(), s.Nested().String(), s.Times().String(), s.Table2().String()} {
		if !strings.Contains(table, "pima-diabetes (unavailable)") || !strings.Contains(table, "77") || strings.Contains(table, "NaN") {
			t.Errorf("expected pima-diabetes (unavailable), its published accuracy 77 and no NaN in\n%s", table)
		}
	}
}

func TestDBNNStudyErrors(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if s, err := RunDBNNStudy(ctx, 1, "iris"); s != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("canceled study = %v, %v, expected nil, %v", s, err, context.Canceled)
	}
	qtest.ExpectErrors(t, map[string]error{
		`paper: invalid dataset name "yeast"`: qtest.GetError(RunDBNNStudy(t.Context(), 1, "yeast")),
		"paper: invalid seedCount 0":          qtest.GetError(RunDBNNStudy(t.Context(), 0)),
	})
}
