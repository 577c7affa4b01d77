package qnn

import (
	"fmt"
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/qnn/internal/names"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// twoValueScale is the difference between the scaled values of a two-valued feature. It is
// what standardization gives if they are equally frequent.
const twoValueScale = 2

// An Outlier describes the outlying cells of one feature by the most extreme of them.
type Outlier struct {
	Feature string
	Count   int // the number of outlying cells
	Row     int // the row index of the most extreme cell
	Value   float64
}

func (o Outlier) String() string {
	if o.Count == 1 {
		return fmt.Sprintf("%s (%g in row %d)", o.Feature, o.Value, o.Row+1)
	}
	return fmt.Sprintf("%s (%d cells, such as %g in row %d)", o.Feature, o.Count, o.Value, o.Row+1)
}

// FitRobustScaler returns the Scaler that classifiers use by default. It differs
// from [Dataset.FitScaler] in three ways.
//
//   - It finds outlying cells. Let [a, b] cover a feature's quartiles, and its n distinct values
//     but for the lowest and highest 2%, at least one each. An outlier is more than
//     (1 + 30/n)·(b - a) outside it, which is over 6 standard deviations from the mean of a Gaussian.
//   - Low and High are the range of the other cells, extended by a quarter on each side.
//     The mean and variance are those of the clipped (winsorized) cells.
//   - A feature with two values is divided by half their difference, not by its standard
//     deviation, which is near 0 for a rare category.
func (d *Dataset) FitRobustScaler() (Scaler, error) {
	s, err := d.FitScaler()
	if err != nil {
		return Scaler{}, err
	}
	features := d.getFeatureNames()
	s.Low, s.High = findColumnRanges(d.X)
	outliers := make([]Outlier, len(features))
	par.ForEach(len(features), func(j int) { outliers[j] = s.fitRobustColumn(d.X, j) })
	for j, o := range outliers {
		if o.Feature = features[j]; o.Count > 0 {
			s.Outliers = append(s.Outliers, o)
		}
	}
	return s, nil
}

// fitRobustColumn updates column j of a standardization whose Low and High are the range of x.
func (s *Scaler) fitRobustColumn(x *mat.Dense, j int) (outlier Outlier) {
	const sampleSize = 256
	low, high, mean := s.Low[j], s.High[j], s.Shift[j]
	if s.Scale[j] == 0 {
		s.Low[j], s.High[j] = mean, mean
		return outlier
	}
	s.Low[j], s.High[j] = extendRange(low, high, 0.25)
	// The variance equals this product only if there are two values (the Bhatia-Davis inequality).
	if (mean-low)*(high-mean)*s.Scale[j]*s.Scale[j] < 1+1e-9 && hasTwoValues(x, j, low, high) {
		s.Scale[j] = twoValueScale / (high - low)
		return outlier
	}
	// A sample clears most columns without a sort of all their cells.
	rowCount, _ := x.Dims()
	if a, b := computeFences(sortCells(x, j, 1+rowCount/sampleSize)); a <= low && high <= b {
		return outlier
	}
	cells := sortCells(x, j, 1)
	a, b := computeFences(cells)
	inliers := slices.DeleteFunc(slices.Compact(cells), func(v float64) bool { return v < a || v > b })
	s.Low[j], s.High[j] = extendRange(inliers[0], inliers[len(inliers)-1], 0.25)
	clipped, center := make([]float64, 0, rowCount), (a+b)/2
	for i := range rowCount {
		v := x.At(i, j)
		if v < a || v > b {
			if outlier.Count++; outlier.Count == 1 || math.Abs(v-center) > math.Abs(outlier.Value-center) {
				outlier.Row, outlier.Value = i, v
			}
		}
		if !math.IsNaN(v) {
			clipped = append(clipped, min(max(v, s.Low[j]), s.High[j]))
		}
	}
	mean, deviation := stat.PopMeanStdDev(clipped, nil)
	if len(inliers) == 2 {
		deviation = (inliers[1] - inliers[0]) / twoValueScale
	}
	s.Shift[j], s.Fill[j], s.Scale[j] = mean, mean, 0
	if deviation > roundOff*math.Abs(mean) {
		s.Scale[j] = 1 / deviation
	}
	return outlier
}

// extendRange moves low and high apart, each by factor times their difference.
func extendRange(low, high, factor float64) (float64, float64) {
	return low - factor*(high-low), high + factor*(high-low)
}

// computeFences returns the limits beyond which a cell is an outlier, given the sorted cells.
// With fewer than three distinct values there is no telling, and both are NaN.
func computeFences(cells []float64) (low, high float64) {
	distinct := slices.Compact(slices.Clone(cells))
	n := len(distinct)
	if n < 3 {
		return math.NaN(), math.NaN()
	}
	trimCount := max(n/50, 1)
	low, high = distinct[trimCount], distinct[n-1-trimCount]
	if n == 3 { // trimming left one value, so restore its nearer neighbor
		if distinct[1]-distinct[0] < distinct[2]-distinct[1] {
			low = distinct[0]
		} else {
			high = distinct[2]
		}
	}
	quartileIndex := (len(cells) + 2) / 4
	return extendRange(min(low, cells[quartileIndex]), max(high, cells[len(cells)-1-quartileIndex]), 1+30/float64(n))
}

// sortCells returns every rowStep-th cell of column j in ascending order, without NaN.
func sortCells(x *mat.Dense, j, rowStep int) []float64 {
	raw := x.RawMatrix()
	cells := make([]float64, 0, 1+raw.Rows/rowStep)
	for i := 0; i < raw.Rows; i += rowStep {
		if v := raw.Data[i*raw.Stride+j]; !math.IsNaN(v) {
			cells = append(cells, v)
		}
	}
	slices.Sort(cells)
	return cells
}

// hasTwoValues reports whether each cell of column j is low, high or missing.
func hasTwoValues(x *mat.Dense, j int, low, high float64) bool {
	raw := x.RawMatrix()
	for i := range raw.Rows {
		if v := raw.Data[i*raw.Stride+j]; low < v && v < high {
			return false
		}
	}
	return true
}

// findColumnRanges returns the minimum and maximum of each column, without NaN.
func findColumnRanges(x *mat.Dense) (low, high []float64) {
	rowCount, columnCount := x.Dims()
	low = findFirstFiniteValues(x)
	high = slices.Clone(low)
	for i := range rowCount {
		for j, v := range x.RawRowView(i)[:columnCount] {
			if v < low[j] {
				low[j] = v
			} else if v > high[j] {
				high[j] = v
			}
		}
	}
	return low, high
}

// formatOutliers returns the note on outliers for a model's summary.
func formatOutliers(outliers []Outlier) string {
	var items []string
	for _, o := range outliers {
		items = append(items, o.String())
	}
	return "Outlying cells are clipped: " + names.FormatList(items) + "."
}
