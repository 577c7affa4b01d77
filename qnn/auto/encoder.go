package auto

import (
	"math"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/tile"
	"gonum.org/v1/gonum/mat"
)

// An encoder maps a row to the inputs of a model, with one term for each input.
type encoder []term

// A term maps the cell x of one feature to
//
//	Gain·f((x - Shift)·Scale) + Offset,
//
// where Kind selects f, and a missing cell to Fill.
type term struct {
	Feature                          int
	Kind                             termKind
	Shift, Scale, Gain, Offset, Fill float64
}

type termKind int

// The kinds of term. Model files store these numbers.
const (
	linearTerm termKind = iota // t
	smoothTerm                 // t/√(1 + t²/9), a smooth clip to (-3, 3)
	rampTerm                   // t clipped to [0, 1]
)

func (t *term) encodeCell(x float64) float64 {
	if math.IsNaN(x) {
		return t.Fill
	}
	x = (x - t.Shift) * t.Scale
	switch {
	case t.Kind == smoothTerm:
		x /= math.Sqrt(1 + x*x/9)
	case t.Kind == rampTerm && x < 0:
		x = 0
	case t.Kind == rampTerm && x > 1:
		x = 1
	}
	return t.Gain*x + t.Offset
}

// encodeRows returns the inputs for the rows of x, which clipRows has clipped.
func (e encoder) encodeRows(x *mat.Dense) *mat.Dense {
	rowCount, _ := x.Dims()
	inputs := mat.NewDense(rowCount, len(e), nil)
	for i := range rowCount {
		e.encodeRow(inputs.RawRowView(i), x.RawRowView(i))
	}
	return inputs
}

func (e encoder) encodeRow(dst, row []float64) {
	for j := range dst[:len(e)] {
		t := &e[j]
		dst[j] = t.encodeCell(row[t.Feature])
	}
}

// encodeDataset returns the encoded rows of d with their labels.
func (e encoder) encodeDataset(d *qnn.Dataset) *qnn.Dataset {
	return &qnn.Dataset{X: e.encodeRows(d.X), Y: d.Y, Classes: d.Classes, Groups: d.Groups, Weights: d.Weights}
}

// clipRows returns a copy of the rows [start, end) of x, clipped to the bounds of s, and the
// squared distance in scaled units by which each moved. Missing cells stay missing.
func clipRows(s *qnn.Scaler, x *mat.Dense, start, end int) (clipped *mat.Dense, distances []float64, err error) {
	clipped, distances = mat.DenseCopyOf(x.Slice(start, end, 0, len(s.Low))), make([]float64, end-start)
	for i := range distances {
		if distances[i], err = clipRow(s, clipped.RawRowView(i), start+i); err != nil {
			return nil, nil, err
		}
	}
	return clipped, distances, nil
}

// clipRow is clipRows for one row, in place.
func clipRow(s *qnn.Scaler, row []float64, rowIndex int) (distance float64, err error) {
	for j, v := range row {
		if v < s.Low[j] || v > s.High[j] {
			if math.IsInf(v, 0) {
				return 0, tile.NewNonFiniteCellError(rowIndex, j, v)
			}
			row[j] = min(max(v, s.Low[j]), s.High[j])
			excess := (v - row[j]) * s.Scale[j]
			distance += excess * excess
		}
	}
	return distance, nil
}
