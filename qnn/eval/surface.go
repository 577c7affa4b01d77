package eval

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/qnn/internal/matrixjson"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
	"gonum.org/v1/gonum/mat"
)

// A Surface is the score of a search as a function of two settings.
type Surface struct {
	Rows, Columns []string // the values of the settings, in the grid's order

	// Scores holds the best mean score over the other settings, and Accuracy that
	// candidate's. Both are NaN where there is no candidate or all failed.
	Scores, Accuracy *mat.Dense
}

// Surface returns the score as a function of the settings named row and column,
// for a heat map. An empty name gives a single row or column.
func (s *Search) Surface(row, column string) (*Surface, error) {
	settingNames := s.Settings()
	for _, name := range []string{row, column} {
		if name != "" && !slices.Contains(settingNames, name) || len(s.Candidates) == 0 {
			return nil, fmt.Errorf("eval: the search did not vary setting %q; it varied [%s]", name, names.FormatList(settingNames))
		}
	}
	listValues := func(name string) (distinct []string) {
		for _, c := range s.Candidates {
			if !slices.Contains(distinct, c.Settings[name]) {
				distinct = append(distinct, c.Settings[name])
			}
		}
		return distinct
	}
	surface := &Surface{Rows: listValues(row), Columns: listValues(column)}
	surface.Accuracy = mat.NewDense(len(surface.Rows), len(surface.Columns), slices.Repeat([]float64{math.NaN()}, len(surface.Rows)*len(surface.Columns)))
	surface.Scores = mat.DenseCopyOf(surface.Accuracy)
	for _, c := range s.Candidates {
		i, j := slices.Index(surface.Rows, c.Settings[row]), slices.Index(surface.Columns, c.Settings[column])
		if mean := s.getScores(c).Mean(); cmp.Less(s.ComputeGain(surface.Scores.At(i, j)), s.ComputeGain(mean)) { // cmp.Less orders NaN first
			surface.Scores.Set(i, j, mean)
			surface.Accuracy.Set(i, j, c.Accuracy.Mean())
		}
	}
	return surface, nil
}

// MarshalJSON encodes each matrix as an array of rows, with null for NaN.
func (s Surface) MarshalJSON() ([]byte, error) {
	type fields Surface
	return matrixjson.Marshal(fields(s))
}
