package eval

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/finite"
	"github.com/qnnlab/qnnlab/qnn/internal/fitted"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
	"github.com/qnnlab/qnnlab/qnn/internal/order"
	"github.com/qnnlab/qnnlab/qnn/internal/sampling"
	"github.com/qnnlab/qnnlab/qnn/internal/track"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// A PartialDependence holds the mean probabilities of a model as functions of single columns.
type PartialDependence struct {
	Classes  []string
	Positive string // as in a Report
	Columns  []ColumnDependence
}

// A ColumnDependence holds the mean probabilities when every row is given each value of one column.
type ColumnDependence struct {
	Name          string
	Values        []float64   // of a numeric column, in ascending order
	Categories    []string    // of a categorical column, by descending frequency
	Probabilities [][]float64 // for each class, one for each value or category
}

// ComputePartialDependence returns the partial dependence on each named column, or on the first 12. For a value v, it is
//
//	Σᵢ wᵢ·p(class | row i with the column set to v) / Σᵢ wᵢ,
//
// over the rows of d, or over a fixed sample of 2,000. The values are the 30 most frequent categories, all the
// numbers if there are at most 30, or else 30 evenly spaced ones from the 5th to the 95th percentile.
func ComputePartialDependence(ctx context.Context, m qnn.Classifier, d *qnn.Dataset, columnNames ...string) (*PartialDependence, error) {
	const maxRowCount = 2000
	classes, err := getClasses(m)
	if err != nil {
		return nil, err
	}
	columns, err := selectModelColumns(m.Schema(), columnNames)
	if err != nil {
		return nil, err
	} else if d, err = m.Schema().Match(fitted.DropZeroWeightRows(d)); err != nil {
		return nil, err
	}
	result := &PartialDependence{Classes: classes}
	if len(d.Classes) == len(classes) {
		result.Positive = choosePositive(classes, d.Y)
	}
	rowCount, _ := d.Dims()
	sample := d.Subset(sampling.Rows{Count: rowCount}.DrawSubsample(maxRowCount, 0, 0))
	ctx, tracker := track.Start(ctx, qnn.Progress{Task: "Computing partial dependence", Total: len(columns), Unit: "columns"})
	defer tracker.Finish()
	for _, c := range columns {
		dependence, grid := buildGrid(d.X, c)
		dependence.Probabilities = make([][]float64, len(classes))
		x := mat.DenseCopyOf(sample.X)
		for _, features := range grid {
			for i := range x.RawMatrix().Rows {
				for k, j := range c.Features {
					x.Set(i, j, features[k])
				}
			}
			_, probabilities, err := fitted.PredictWithProbabilities(m, x)
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return nil, wrapCancellation(ctx, tracker, err)
			}
			for k := range classes {
				dependence.Probabilities[k] = append(dependence.Probabilities[k], stat.Mean(mat.Col(nil, k, probabilities), sample.Weights))
			}
		}
		result.Columns = append(result.Columns, dependence)
		tracker.IncrementDone()
	}
	return result, nil
}

func selectModelColumns(schema qnn.Schema, columnNames []string) (selected []qnn.Column, err error) {
	const defaultColumnCount = 12
	all := schema.Columns()
	if len(columnNames) == 0 {
		return all[:min(len(all), defaultColumnCount)], nil
	}
	known := make([]string, len(all))
	for j, c := range all {
		known[j] = c.Name
	}
	for _, name := range columnNames {
		j := slices.Index(known, name)
		if j < 0 {
			return nil, fmt.Errorf("eval: %w %.80q of the model: %s", qnn.ErrUnknownColumn, name, names.SuggestColumn(name, known))
		}
		selected = append(selected, all[j])
	}
	return selected, nil
}

// buildGrid returns the values or categories of c to evaluate, and the features of c for each.
func buildGrid(x *mat.Dense, c qnn.Column) (dependence ColumnDependence, grid [][]float64) {
	const maxValueCount = 30
	dependence.Name = c.Name
	if c.Kind == qnn.CategoricalColumn {
		indexes, keys := make([]int, len(c.Features)), make([]float64, len(c.Features))
		for k, j := range c.Features {
			indexes[k], keys[k] = k, -float64(floats.Count(func(v float64) bool { return v > 0 }, mat.Col(nil, j, x)))
		}
		order.SortIndexes(indexes, keys)
		for _, k := range indexes[:min(len(indexes), maxValueCount)] {
			features := make([]float64, len(c.Features))
			features[k] = 1
			dependence.Categories, grid = append(dependence.Categories, c.Categories[k]), append(grid, features)
		}
		return dependence, grid
	}
	cells := slices.DeleteFunc(mat.Col(nil, c.Features[0], x), func(v float64) bool { return !finite.Is(v) })
	slices.Sort(cells)
	if dependence.Values = slices.Compact(slices.Clone(cells)); len(dependence.Values) > maxValueCount {
		limits := order.ComputeQuantiles(cells, 0.05, 0.95)
		if limits[0] == limits[1] {
			limits = []float64{slices.Min(cells), slices.Max(cells)}
		}
		dependence.Values = floats.Span(make([]float64, maxValueCount), limits[0], limits[1])
	}
	return dependence, slices.Collect(slices.Chunk(dependence.Values, 1))
}

// String returns a table of the range of the probabilities over each column.
func (p *PartialDependence) String() string { return p.buildTable().String() }

// HTML returns the summary as an HTML table.
func (p *PartialDependence) HTML() string { return p.buildTable().HTML() }

func (p *PartialDependence) buildTable() qnn.Table {
	p = fitted.OrZero(p)
	t := qnn.Table{Title: "Partial dependence: the range of each mean probability", Header: append([]string{"column"}, p.Classes[:min(len(p.Classes), maxConfusionClasses)]...)}
	for _, c := range p.Columns {
		row := []string{c.Name}
		for _, means := range c.Probabilities[:min(len(c.Probabilities), maxConfusionClasses)] {
			if len(means) > 0 {
				row = append(row, fmt.Sprintf("%.3f to %.3f", slices.Min(means), slices.Max(means)))
			}
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}
