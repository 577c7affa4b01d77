package auto

import (
	"cmp"
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
	"gonum.org/v1/gonum/stat"
)

// An Encoding is a way to turn the columns of a table into the inputs of a model. In each, a
// column with missing cells gets an indicator of them, and a category has an indicator
// if it has two or more rows.
type Encoding int

// The encodings.
const (
	// Scaled scales each numeric column as [qnn.Dataset.FitRobustScaler] does.
	Scaled Encoding = iota

	// Thresholds scales each numeric column by its median and interquartile range, and
	// compresses its tails. It adds a step function at each split of a decision tree on that
	// column alone, which is supervised binning.
	Thresholds

	encodingCount
)

func (e Encoding) String() string { return names.FormatEnum(e, "scaled", "thresholds") }

// The range of an indicator's values, and of a step's.
const indicatorGain, stepGain = 2, 0.8

// fitEncoder fits the encoding to d, whose rows are clipped by scaler. A numeric column
// gets at most thresholdLimit thresholds.
func (e Encoding) fitEncoder(d *qnn.Dataset, scaler *qnn.Scaler, thresholdLimit int) encoder {
	columns := d.Schema().Columns()
	terms := make([]encoder, len(columns))
	par.ForEach(len(columns), func(c int) {
		j := columns[c].Features[0]
		terms[c] = fitMissingIndicator(d, j)
		switch {
		case columns[c].Kind == qnn.CategoricalColumn:
			terms[c] = append(terms[c], fitCategoryIndicators(columns[c], scaler, len(d.Y))...)
		case scaler.Scale[j] == 0: // constant
		case e == Thresholds:
			terms[c] = append(terms[c], fitThresholdTerms(d, j, scaler.Scale[j], thresholdLimit)...)
		default:
			terms[c] = append(terms[c], term{Feature: j, Shift: scaler.Shift[j], Scale: scaler.Scale[j], Gain: 1})
		}
	})
	if all := slices.Concat(terms...); len(all) > 0 {
		return all
	}
	return encoder{{}} // a model needs an input, even if every column is constant
}

// fitMissingIndicator returns the centered indicator of the missing cells of feature j,
// unless nearly none or all are missing.
func fitMissingIndicator(d *qnn.Dataset, j int) encoder {
	const minCount = 3
	missingCount := 0
	for i := range d.Y {
		if math.IsNaN(d.X.At(i, j)) {
			missingCount++
		}
	}
	if min(missingCount, len(d.Y)-missingCount) < minCount {
		return nil
	}
	mean := indicatorGain * float64(missingCount) / float64(len(d.Y))
	return encoder{{Feature: j, Offset: -mean, Fill: indicatorGain - mean}}
}

// fitCategoryIndicators returns the centered indicators of a categorical column.
func fitCategoryIndicators(column qnn.Column, scaler *qnn.Scaler, rowCount int) (e encoder) {
	features := column.Features
	if len(features) == 2 { // each implies the other
		features = features[:1]
	}
	for _, j := range features {
		if frequency := scaler.Shift[j]; scaler.Scale[j] > 0 && frequency*float64(rowCount) > 1.5 {
			e = append(e, term{Feature: j, Shift: frequency, Scale: 1, Gain: indicatorGain})
		}
	}
	return e
}

// fitThresholdTerms returns the centered terms of numeric feature j. If the interquartile
// range is 0, it uses defaultScale.
func fitThresholdTerms(d *qnn.Dataset, j int, defaultScale float64, thresholdLimit int) encoder {
	const maxCellCount = 30_000
	var cells []cell
	for i := 0; i < len(d.Y); i += 1 + len(d.Y)/maxCellCount {
		if v := d.X.At(i, j); !math.IsNaN(v) {
			cells = append(cells, cell{v, d.Y[i]})
		}
	}
	if len(cells) == 0 {
		return nil
	}
	slices.SortFunc(cells, func(a, b cell) int { return cmp.Compare(a.value, b.value) })
	n := len(cells)
	smooth := term{Feature: j, Kind: smoothTerm, Shift: cells[n/2].value, Scale: defaultScale, Gain: 1}
	if spread := cells[3*n/4].value - cells[n/4].value; spread*defaultScale > 1e-9 {
		smooth.Scale = 1 / spread
	}
	values := make([]float64, n)
	for i, c := range cells {
		values[i] = smooth.encodeCell(c.value)
	}
	if mean, deviation := stat.PopMeanStdDev(values, nil); deviation > 1e-9 {
		smooth.Gain, smooth.Offset = 1/deviation, -mean/deviation
	}
	e := encoder{smooth}
	for _, i := range findSplits(cells, len(d.Classes), thresholdLimit) {
		// The step rises between two neighboring cells, so its mean is the fraction above it.
		below, above := cells[i-1].value, cells[i].value
		scale := min(1/(above-below), math.MaxFloat64)
		e = append(e, term{Feature: j, Kind: rampTerm, Shift: below, Scale: scale, Gain: stepGain, Offset: -stepGain * float64(n-i) / float64(n)})
	}
	return e
}
