package viz

import (
	"errors"
	"fmt"
	"slices"

	"github.com/qnnlab/qnnlab/qnn/internal/names"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/eval"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Confusion draws the confusion matrix of r, with a row for each true class and a
// column for each predicted class. A cell shows its count, and is shaded by its share of its
// row, so that the errors of a rare class are as visible as those of a common one.
func Confusion(r *eval.Report) Figure {
	const kind = "confusion matrix"
	if r == nil || len(r.Classes) == 0 {
		return newFailedFigure(kind, errors.New("the report is nil or empty"))
	}
	classCount := len(r.Classes)
	if len(r.Confusion) != classCount || slices.ContainsFunc(r.Confusion, func(row []int) bool { return len(row) != classCount }) {
		return newFailedFigure(kind, fmt.Errorf("%w: Report.Confusion is not %d by %[2]d, the length of Report.Classes", qnn.ErrShape, classCount))
	}
	counts := mat.NewDense(classCount, classCount, nil)
	counts.Apply(func(i, j int, _ float64) float64 { return float64(r.Confusion[i][j]) }, counts)
	s := HeatMap(counts, r.Classes, r.Classes).XLabel("predicted class").YLabel("true class").Scene
	h, _ := findLayer[*heatMapLayer](&s)
	s.Kind, h.Label, h.Min, h.Max, h.OmitZeros, h.Annotations = kind, "% of the row", 0, 100, classCount > 6, slices.Clone(h.Values)
	for row := range slices.Chunk(h.Values, classCount) {
		floats.Scale(100/max(floats.Sum(row), 1), row)
	}
	s.addNote("Accuracy %.2f%% on %s.", 100*r.Accuracy, names.FormatCount(r.Rows, "row"))
	return Figure{s}
}
