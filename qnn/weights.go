package qnn

import (
	"fmt"
	"slices"

	"github.com/qnnlab/qnnlab/qnn/internal/finite"
)

// ChooseWeights returns a copy whose Weights are the numbers in the named column. That
// column is no longer a feature, and is kept as an identifier.
func (d *Dataset) ChooseWeights(name string) *Dataset {
	c, err := d.findColumn(name)
	if err != nil {
		return newFailedDataset(err)
	} else if !c.HasNumbers || c.Kind == LabelColumn {
		return newFailedDataset(fmt.Errorf("qnn: ChooseWeights(%.80q): the column is of kind %v, expected a numeric column", name, c.Kind))
	}
	weights := d.collectNumbers(c)
	if err := d.validateWeights(weights); err != nil {
		return newFailedDataset(fmt.Errorf("qnn: ChooseWeights(%.80q): %w", name, err))
	}
	out := d.setColumn(newAsideColumn(c.ColumnHeader, d.collectText(c)))
	out.Weights = weights
	return out
}

// validateWeights checks that weights is nil, or has a valid weight for each row of d.
func (d *Dataset) validateWeights(weights []float64) error {
	if weights != nil && len(weights) != d.countRows() {
		return fmt.Errorf("%w: the dataset has %d rows but %d Weights", ErrShape, d.countRows(), len(weights))
	}
	if i := slices.IndexFunc(weights, func(w float64) bool { return w < 0 || !finite.Is(w) }); i >= 0 {
		return fmt.Errorf("row %d has weight %g; it must be finite and non-negative", d.getRowNumber(i), weights[i])
	}
	return nil
}
