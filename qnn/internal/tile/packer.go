package tile

import (
	"fmt"
	"math"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/finite"
	"github.com/qnnlab/qnnlab/qnn/internal/simd"
	"gonum.org/v1/gonum/blas/blas64"
)

// A packer applies a Scaler to raw rows, and stores them as the columns of a tile.
type packer[F simd.Float] struct {
	scaler       *qnn.Scaler
	low, high    []F // the scaler's bounds in scaled units, or nil
	keepsMissing bool
}

func newPacker[F simd.Float](s *qnn.Scaler, keepsMissing bool) packer[F] {
	p := packer[F]{scaler: s, keepsMissing: keepsMissing}
	for j := range s.Low {
		a, b := F(s.Apply(j, s.Low[j])), F(s.Apply(j, s.High[j]))
		p.low, p.high = append(p.low, min(a, b)), append(p.high, max(a, b))
	}
	return p
}

// gatherRows fills the columns of dst with the scaled rows of x that are listed, and the
// rest with zeros. It does not clip them. If the scaler has no Fill, a missing cell is an error unless keepsMissing is true.
func (p packer[F]) gatherRows(dst simd.Matrix[F], x blas64.General, rowIndexes []int) error {
	if err := simd.CheckSetting(); err != nil {
		return fmt.Errorf("qnn: %w", err)
	}
	if len(rowIndexes) < dst.Cols {
		clear(dst.Data)
	}
	s := p.scaler
	if simd.GatherRows(dst, x, rowIndexes, s.Shift, s.Scale) {
		return nil
	}
	for i, row := range rowIndexes {
		for j, v := range x.Data[row*x.Stride:][:dst.Rows] {
			if !finite.Is(v) {
				if !math.IsNaN(v) || s.Fill == nil && !p.keepsMissing {
					return NewNonFiniteCellError(row, j, v)
				}
				dst.Row(j)[i] = F(s.Apply(j, v))
			}
		}
	}
	return nil
}

// clipTile clips x to the scaler's bounds, if it has any, and sets distance to the
// squared distance by which each sample moved.
func (p packer[F]) clipTile(x simd.Matrix[F], distance []F) {
	if p.low != nil {
		clear(distance)
		simd.Clip(x, p.low, p.high, distance)
	}
}

// NewNonFiniteCellError returns the error for the missing or infinite cell v, at row index i and column index j.
func NewNonFiniteCellError(i, j int, v float64) error {
	if math.IsNaN(v) {
		return fmt.Errorf("qnn: row %d, column %d is missing; Dataset.DropIncomplete removes such rows", i+1, j+1)
	}
	return fmt.Errorf("qnn: row %d, column %d is infinite", i+1, j+1)
}
