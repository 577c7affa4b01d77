package qnn

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/qnn/internal/finite"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
	"gonum.org/v1/gonum/mat"
)

// A Scaler maps a cell x of column j to
//
//	(x - Shift[j]) * Scale[j],
//
// after replacing a missing cell with Fill[j], and clipping x to [Low[j], High[j]].
// Each fitted model owns one.
type Scaler struct {
	Shift, Scale, Fill []float64
	Low, High          []float64 // nil for no clipping

	// Of the rows that it was fitted to:
	Missing  int       // the number of missing cells
	Outliers []Outlier // one for each feature with outlying cells
}

// roundOff is the ratio of standard deviation to mean below which a column is constant.
const roundOff = 1e-15

// Standardize returns the Scaler that gives each column of x mean 0 and
// variance 1, and fills its missing cells with the mean. A constant column
// gets a Scale of 0, so that it maps to zeros. It fails on an infinite cell.
func Standardize(x *mat.Dense) (Scaler, error) {
	if x == nil || x.IsEmpty() {
		return Scaler{}, errEmptyMatrix
	}
	rowCount, columnCount := x.Dims()
	// The shifted-data algorithm: subtracting one of a column's own values avoids
	// catastrophic cancellation in the one-pass variance.
	origin := findFirstFiniteValues(x)
	chunkMoments := make([][]moments, min(1+rowCount*columnCount>>16, rowCount, 64))
	par.ForEach(len(chunkMoments), func(p int) {
		chunkMoments[p] = sumMoments(x, origin, p*rowCount/len(chunkMoments), (p+1)*rowCount/len(chunkMoments))
	})
	s := Scaler{Shift: make([]float64, columnCount), Scale: make([]float64, columnCount), Fill: make([]float64, columnCount)}
	for j := range columnCount {
		var m moments
		for _, part := range chunkMoments {
			m = moments{m.sum + part[j].sum, m.sumOfSquares + part[j].sumOfSquares, m.missingCount + part[j].missingCount}
		}
		if math.IsInf(m.sumOfSquares, 0) {
			return Scaler{}, newOverflowError(x, j)
		}
		n := float64(max(rowCount-m.missingCount, 1))
		offset := m.sum / n
		mean, deviation := origin[j]+offset, math.Sqrt(m.sumOfSquares/n-offset*offset)
		s.Shift[j], s.Fill[j] = mean, mean
		s.Missing += m.missingCount
		if deviation > roundOff*math.Abs(mean) {
			s.Scale[j] = 1 / deviation
		}
	}
	return s, nil
}

// FitScaler is [Standardize] for the features of d. Its Missing counts cells as
// the summary of d does: once in a categorical column, not once for each category.
func (d *Dataset) FitScaler() (Scaler, error) {
	if err := d.Validate(); err != nil {
		return Scaler{}, err
	}
	s, err := Standardize(d.X)
	if s.Missing > 0 && d.Categories != nil {
		s.Missing = sumCounts(maps.Values(d.countMissingCells(d.Schema().Columns())))
	}
	return s, err
}

// FillOnly returns a Scaler that fills missing cells as s does, and leaves the
// others as they are.
func (s Scaler) FillOnly() Scaler {
	return Scaler{Shift: make([]float64, len(s.Fill)), Scale: slices.Repeat([]float64{1}, len(s.Fill)), Fill: s.Fill, Missing: s.Missing}
}

// Apply returns the scaled value of a cell x of column j. Without Fill, a missing cell stays NaN.
func (s *Scaler) Apply(j int, x float64) float64 {
	if math.IsNaN(x) && s.Fill != nil {
		x = s.Fill[j]
	}
	if s.Low != nil {
		x = min(max(x, s.Low[j]), s.High[j])
	}
	return (x - s.Shift[j]) * s.Scale[j]
}

// Clone returns a copy that shares no memory with s.
func (s Scaler) Clone() Scaler {
	s.Shift, s.Scale, s.Fill = slices.Clone(s.Shift), slices.Clone(s.Scale), slices.Clone(s.Fill)
	s.Low, s.High, s.Outliers = slices.Clone(s.Low), slices.Clone(s.High), slices.Clone(s.Outliers)
	return s
}

// Validate returns an error unless Shift, Scale, Fill, Low and High each have featureCount
// finite values, and Low ≤ High. Fill may be nil, in a model that marginalizes or rejects missing cells.
// Low and High may both be nil.
func (s Scaler) Validate(featureCount int) error {
	if s.Fill == nil {
		s.Fill = s.Shift
	}
	if s.Low == nil && s.High == nil {
		s.Low, s.High = s.Shift, s.Shift
	}
	for i, values := range [][]float64{s.Shift, s.Scale, s.Fill, s.Low, s.High} {
		field := [...]string{"Shift", "Scale", "Fill", "Low", "High"}[i]
		if len(values) != featureCount {
			return fmt.Errorf("qnn: %w: Scaler.%s has %d values for %d features", ErrShape, field, len(values), featureCount)
		}
		if j := finite.IndexNonFinite(values); j >= 0 {
			return fmt.Errorf("qnn: Scaler.%s[%d] is %g; it must be finite", field, j, values[j])
		}
	}
	for j, low := range s.Low {
		if low > s.High[j] {
			return fmt.Errorf("qnn: Scaler.Low[%d] is %g; it must not exceed Scaler.High[%d], which is %g", j, low, j, s.High[j])
		}
	}
	return nil
}

// Notes returns the notes on missing and outlying cells for a model's summary.
func (s Scaler) Notes() (notes []string) {
	if s.Missing > 0 {
		notes = append(notes, fmt.Sprintf("Missing cells (%d in training) are filled with the means of the training rows.", s.Missing))
	}
	if len(s.Outliers) > 0 {
		notes = append(notes, formatOutliers(s.Outliers))
	}
	return notes
}

// moments are the shifted sums of one column.
type moments struct {
	sum, sumOfSquares float64
	missingCount      int
}

func sumMoments(x *mat.Dense, origin []float64, start, end int) []moments {
	raw := x.RawMatrix()
	out := make([]moments, len(origin))
	const blockSize = 128 // rows that stay in cache while their columns are summed
	for ; start < end; start += blockSize {
		dataEnd := (min(start+blockSize, end)-1)*raw.Stride + raw.Cols
		for j, o := range origin {
			m, column := out[j], raw.Data[start*raw.Stride+j:dataEnd]
			for i := 0; i < len(column); i += raw.Stride {
				if d := column[i] - o; math.IsNaN(d) {
					m.missingCount++
				} else {
					m.sum += d
					m.sumOfSquares += d * d
				}
			}
			out[j] = m
		}
	}
	return out
}

// findFirstFiniteValues returns the first finite cell of each column, or 0 if it has none.
func findFirstFiniteValues(x *mat.Dense) []float64 {
	rowCount, columnCount := x.Dims()
	first := make([]float64, columnCount)
	for j := range first {
		for i := range rowCount {
			if v := x.At(i, j); finite.Is(v) {
				first[j] = v
				break
			}
		}
	}
	return first
}

// newOverflowError names the cell that made the sums of column j overflow.
func newOverflowError(x *mat.Dense, j int) error {
	rowCount, _ := x.Dims()
	row, largest := 0, 0.0
	for i := range rowCount {
		if v := x.At(i, j); math.Abs(v) > math.Abs(largest) {
			row, largest = i, v
		}
	}
	if math.IsInf(largest, 0) {
		return fmt.Errorf("qnn: row %d, column %d is infinite", row+1, j+1)
	}
	return fmt.Errorf("qnn: row %d, column %d is too large to scale: %g", row+1, j+1, largest)
}
