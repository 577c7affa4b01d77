package gmm

import (
	"context"
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// A levelRule says which numeric columns are categorical. One in which most cells are equal is, too.
type levelRule struct {
	maxValueCount   int     // a column with at most this many distinct values has a level for each
	minExtremeShare float64 // a column is divided into intervals if its minimum or maximum has this share of its cells
}

// clusteringLevelRule covers the columns onto whose repeated values a Gaussian would collapse:
// ratings, counts, and zero-inflated or censored measurements.
var clusteringLevelRule = levelRule{maxValueCount: 12, minExtremeShare: 0.15}

// A columnClassifier decides which columns of a table are categorical.
type columnClassifier struct {
	levelRule
	x       *mat.Dense
	sample  []int // row indexes
	numeric []int // the features of the numeric columns that vary
}

// findCategoricalColumns returns the one-hot encoded columns of x, its constant ones, and the
// numeric ones that rule selects. A mixture of one categorical column is not identifiable, so
// a numeric column stays continuous if no other column varies.
func findCategoricalColumns(ctx context.Context, x *mat.Dense, schema qnn.Schema, scaler qnn.Scaler, rule levelRule) ([]categoricalColumn, error) {
	const sampleSize = 160
	isConstant := func(c qnn.Column) bool {
		return !slices.ContainsFunc(c.Features, func(j int) bool { return scaler.Scale[j] > 0 })
	}
	classifier := &columnClassifier{levelRule: rule, x: x, sample: drawRowIndexes(x.RawMatrix().Rows, sampleSize, newTaskRand(0, 0))}
	columns, varyingCount := schema.Columns(), 0
	for _, c := range columns {
		if isConstant(c) {
			continue
		}
		if varyingCount++; c.Kind == qnn.NumericColumn {
			classifier.numeric = append(classifier.numeric, c.Features[0])
		}
	}
	categorical := make([]categoricalColumn, len(columns))
	err := par.TryForEach(ctx, len(columns), func(i int) error {
		c := columns[i]
		column := categoricalColumn{features: c.Features, isOneHot: c.Kind == qnn.CategoricalColumn}
		switch {
		case column.isOneHot:
		case isConstant(c):
			column.levels = countValues(mat.Col(nil, c.Features[0], x)).mergeValues()
		case varyingCount == 1:
			return nil
		default:
			if column.levels = classifier.findLevels(c.Features[0]); column.levels == nil {
				return nil
			}
		}
		categorical[i] = column
		return nil
	})
	return slices.DeleteFunc(categorical, func(c categoricalColumn) bool { return c.features == nil }), err
}

// findLevels returns the levels of the numeric feature j, or nil if it is continuous.
func (c *columnClassifier) findLevels(j int) []interval {
	const (
		minRowsPerValue  = 4  // with fewer, a column may have few values only because it has few rows
		minTieCount      = 10 // likewise, for the share of one value
		minObservedCount = 20 // with fewer, a component's variance has too few cells, however many rows it has
		minOrdinalCount  = 6  // values with which a column can be a rounded measurement
	)
	// A sample clears most columns without a sort of all their cells.
	h := countValues(c.getSampleCells(j))
	if len(h.values) > max(c.maxValueCount, minObservedCount) && 25*h.modeCount < h.cellCount {
		return nil
	}
	if h = countValues(mat.Col(nil, j, c.x)); h.cellCount == 0 { // x is a subsample of the rows in which it varies
		return []interval{}
	}
	hasFewValues := len(h.values) <= c.maxValueCount && h.cellCount >= minRowsPerValue*len(h.values)
	extremeCount := max(h.counts[0], h.counts[len(h.counts)-1])
	hasPointMass := h.modeCount >= minTieCount && 2*h.modeCount >= h.cellCount ||
		float64(extremeCount) >= max(c.minExtremeShare*float64(h.cellCount), minTieCount)
	switch {
	case !hasFewValues && h.cellCount < min(minObservedCount, c.x.RawMatrix().Rows/5):
		return h.mergeValues()
	case !hasFewValues && !hasPointMass, h.hasSeparateGroups():
		return nil
	case !hasFewValues:
		return h.binValues()
	case !hasPointMass && len(h.values) >= minOrdinalCount && c.isCorrelated(j):
		return nil
	}
	return h.groupValues(func(int, int) bool { return true })
}

func (c *columnClassifier) getSampleCells(j int) []float64 {
	cells := make([]float64, len(c.sample))
	for i, rowIndex := range c.sample {
		cells[i] = c.x.At(rowIndex, j)
	}
	return cells
}

// isCorrelated reports whether feature j is strongly correlated with one of the nearby numeric features.
// Categorical columns are independent within a component, so a mixture would spend components on that correlation.
func (c *columnClassifier) isCorrelated(j int) bool {
	const maxDistance, minCorrelation, minPairCount = 100, 0.5, 30
	cells, index := c.getSampleCells(j), slices.Index(c.numeric, j)
	return slices.ContainsFunc(c.numeric[max(index-maxDistance, 0):min(index+maxDistance, len(c.numeric))], func(other int) bool {
		var a, b []float64
		for i, v := range c.getSampleCells(other) {
			if !math.IsNaN(v + cells[i]) {
				a, b = append(a, cells[i]), append(b, v)
			}
		}
		return other != j && len(a) >= minPairCount && math.Abs(stat.Correlation(a, b, nil)) > minCorrelation
	})
}
