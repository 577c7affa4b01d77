package eval

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
	"github.com/qnnlab/qnnlab/qnn/internal/order"
)

// FindMisclassified returns the rows of d that r counts as errors, with the most confident error first. d must
// be the dataset that was scored or cross-validated. The result keeps the RowNumbers, and its first
// columns are the label, "predicted", and "p(class)" for each class. With more than 12 classes, it has
// only the probabilities of the true and the predicted class.
func (r *Report) FindMisclassified(d *qnn.Dataset) (*qnn.Dataset, error) {
	const maxClassColumns, shownRowCount = 12, 10
	p, err := r.getPredictions()
	if err := cmp.Or(err, d.Validate()); err != nil {
		return nil, err
	} else if err := p.checkSource(d); err != nil {
		return nil, err
	}
	var misclassified []int // indexes into p
	keys := make([]float64, len(p.Actual))
	for i, label := range p.Actual {
		if keys[i] = p.GetProbability(i, label); label != p.Predicted[i] {
			misclassified = append(misclassified, i)
		}
	}
	order.SortIndexes(misclassified, keys)
	rowIndexes := make([]int, len(misclassified))
	for j, i := range misclassified {
		rowIndexes[j] = p.getRowIndex(i)
	}

	out := d.Subset(rowIndexes)
	var leading, others []string
	for _, c := range d.Columns() {
		if c.Kind == qnn.LabelColumn {
			leading = append(leading, c.Name)
		} else {
			others = append(others, c.Name)
		}
	}
	appendName := func(name string) string {
		leading = append(leading, names.ChooseUnused(name, slices.Concat(leading, others)))
		return leading[len(leading)-1]
	}
	addProbabilities := func(name string, getClass func(i int) int) {
		out = out.AddColumn(appendName("p("+name+")"), func(row qnn.Row) float64 {
			return p.GetProbability(misclassified[row.GetIndex()], getClass(misclassified[row.GetIndex()]))
		})
	}
	out = out.AddColumn(appendName("predicted"), func(row qnn.Row) string { return p.Classes[p.Predicted[misclassified[row.GetIndex()]]] })
	if len(p.Classes) > maxClassColumns {
		addProbabilities("true", func(i int) int { return p.Actual[i] })
		addProbabilities("predicted", func(i int) int { return p.Predicted[i] })
	} else {
		for k, class := range p.Classes {
			addProbabilities(class, func(int) int { return k })
		}
	}
	if out = out.SelectColumns(slices.Concat(leading, others)...); out.Err != nil {
		return nil, out.Err
	}
	out.Name, out.ShownRowCount = fmt.Sprintf("Misclassified: %d of %s", len(misclassified), names.FormatCount(r.Rows, "row")), shownRowCount
	return out, nil
}

// checkSource returns an error unless d has the rows of p, as far as their labels show.
func (p *Predictions) checkSource(d *qnn.Dataset) error {
	rowCount, _ := d.Dims()
	if p.RowIndexes == nil && rowCount != len(p.Actual) || p.RowIndexes != nil && (slices.Min(p.RowIndexes) < 0 || slices.Max(p.RowIndexes) >= rowCount) {
		return fmt.Errorf("eval: %w: the dataset has %d rows, and is not the one that the report scored", qnn.ErrShape, rowCount)
	}
	classOfLabel := map[int]int{}
	for i := 0; d.Y != nil && i < len(p.Actual); i++ {
		label := d.Y[p.getRowIndex(i)]
		if class, ok := classOfLabel[label]; !ok {
			classOfLabel[label] = p.Actual[i]
		} else if class != p.Actual[i] {
			return fmt.Errorf("eval: the label of row %d differs from the report's; pass the dataset that it scored", p.getRowIndex(i)+1)
		}
	}
	return nil
}
