package paper

import (
	"context"
	"errors"
	"fmt"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/dbnn"
	"github.com/qnnlab/qnnlab/qnn/eval"
	"github.com/qnnlab/qnnlab/qnn/internal/track"
)

// A DBNNStudy holds the measured results for the rows of DBNNTable1.
type DBNNStudy struct {
	Seeds   int
	Results []DBNNResult // one per dataset that was loaded

	Unavailable map[string]string // error message by name of unavailable dataset
}

// A DBNNResult holds the measured results for one dataset.
type DBNNResult struct {
	Printed DBNNRow
	Classes int // number of classes with at least one row

	// SCH and ESCH hold the maximum accuracy over the grid for each seed, which is the
	// statistic that the paper reports. Control is SCH with two initializations per
	// configuration, so that it has as many candidates as ESCH.
	SCH, ESCH, Control eval.Sample

	// Nested compares SCH, ESCH and a zero dbnn.Config, in that order. SCH and ESCH
	// are tuned by four-fold cross-validation on their training rows.
	Nested *eval.Comparison

	// Timed compares SCH and ESCH in one configuration: 12 nodes, η = 0.1, γ = 0.01.
	Timed *eval.Comparison
}

// RunDBNNStudy runs the experiment of section 4 of Camps-Valls et al. with the
// seeds 1 to seedCount, on the named datasets, or on all ten if datasetNames is
// empty. An unavailable dataset is not an error, and is listed in
// DBNNStudy.Unavailable.
func RunDBNNStudy(ctx context.Context, seedCount int, datasetNames ...string) (*DBNNStudy, error) {
	if seedCount < 1 {
		return nil, fmt.Errorf("paper: invalid seedCount %d: must be at least 1", seedCount)
	}
	rows, err := selectDBNNRows(datasetNames)
	if err != nil {
		return nil, err
	}
	ctx, progress := track.Start(ctx, qnn.Progress{Task: "Searching the grids of SCH and ESCH", Total: len(rows), Unit: "sets"})
	defer progress.Finish()
	study := &DBNNStudy{Seeds: seedCount, Unavailable: map[string]string{}}
	for _, row := range rows {
		result, err := runDBNNExperiment(ctx, row, seedCount)
		switch {
		case err == nil:
			study.Results = append(study.Results, result)
		case errors.Is(err, datasets.ErrUnavailable) && ctx.Err() == nil:
			study.Unavailable[row.Set] = err.Error()
		default:
			return nil, fmt.Errorf("paper: %s: %w", row.Set, err)
		}
		progress.IncrementDone()
	}
	return study, nil
}

// selectDBNNRows returns the rows of Table 1 for datasetNames, or all rows if it
// is empty.
func selectDBNNRows(datasetNames []string) ([]DBNNRow, error) {
	return selectByName(DBNNTable1(), datasetNames, func(row DBNNRow) string { return row.Set })
}

func runDBNNExperiment(ctx context.Context, row DBNNRow, seedCount int) (DBNNResult, error) {
	result := DBNNResult{Printed: row}
	d, err := datasets.Load(ctx, row.Set)
	if err != nil {
		return result, err
	}
	result.Classes = len(d.Classes)
	for seed := uint64(1); seed <= uint64(seedCount); seed++ {
		reseededGrid := SCHGrid(seed)
		reseededGrid.Axes["Seed"] = []any{seed + 1<<32}
		var bestAccuracies [3]float64
		for i, grid := range []eval.Grid{SCHGrid(seed), ESCHGrid(seed), reseededGrid} {
			search, err := grid.Search(ctx, d)
			if err != nil {
				return result, err
			}
			bestAccuracies[i] = search.Best().Accuracy.Mean()
		}
		result.SCH = append(result.SCH, bestAccuracies[0])
		result.ESCH = append(result.ESCH, bestAccuracies[1])
		result.Control = append(result.Control, max(bestAccuracies[0], bestAccuracies[2]))
	}
	folds, sch, esch := DBNNFolds(1), SCHGrid(1), ESCHGrid(1)
	folds.Repeats, sch.Folds.K, esch.Folds.K = seedCount, 4, 4
	result.Nested, err = eval.Compare(ctx, d, folds, eval.Named("SCH", sch), eval.Named("ESCH", esch), eval.Named("defaults", dbnn.Config{}))
	if err != nil {
		return result, err
	}
	result.Timed, err = eval.Compare(ctx, d, folds, SCH(12, 0.1), ESCH(12, 0.1, 0.01))
	return result, err
}
