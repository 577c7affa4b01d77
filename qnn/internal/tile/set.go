package tile

import (
	"context"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
	"github.com/qnnlab/qnnlab/qnn/internal/simd"
	"gonum.org/v1/gonum/mat"
)

// A Source is the rows that a model is fitted to.
type Source struct {
	X       *mat.Dense
	Scaler  *qnn.Scaler // without Fill, a missing cell is an error unless KeepsMissing is true
	Y       []int       // nil gives every row simd.NoLabel
	Weights []float64   // by row; nil gives every row 1

	KeepsMissing bool // without Fill, a missing cell is NaN in its tile
}

// A Tile holds some samples, one per column. Those that pad it have weight 0.
type Tile[F simd.Float] struct {
	X             simd.Matrix[F]
	Label, Weight []F
}

// A Set is a Source partitioned into tiles and chunks, for passes. Any number of them may share it.
type Set[F simd.Float] struct {
	Width int // of each tile

	source               Source
	packer               packer[F]
	rowCount, chunkCount int
	height               int // of a tile, with its labels and weights
	packed               []F // nil in a set for batches
}

// PackRows scales the rows and stores them in tiles, for passes over all of them.
func PackRows[F simd.Float](ctx context.Context, source Source, cost Cost) (*Set[F], error) {
	rowCount, _ := source.X.Dims()
	s := NewBatchSet[F](source, rowCount, cost)
	tileCount := ceilDiv(rowCount, s.Width)
	s.packed = simd.MakeAligned[F](tileCount * s.height * s.Width)
	return s, par.TryForEach(ctx, s.chunkCount, func(c int) error {
		buffer := make([]int, s.Width)
		for i := c * tileCount / s.chunkCount; i < (c+1)*tileCount/s.chunkCount; i++ {
			if err := s.fillTile(s.getTile(s.packed, i), fillIndexRange(buffer, i*s.Width, rowCount)); err != nil {
				return err
			}
		}
		return nil
	})
}

// NewBatchSet returns a set for passes over at most size selected rows at a time,
// which are packed as they are needed.
func NewBatchSet[F simd.Float](source Source, size int, cost Cost) *Set[F] {
	_, featureCount := source.X.Dims()
	n := chooseChunkCount[F](size, cost)
	return &Set[F]{Width: chooseTileWidth[F](ceilDiv(size, n), cost), source: source, packer: newPacker[F](source.Scaler, source.KeepsMissing), rowCount: size, chunkCount: n, height: featureCount + 2}
}

// CountChunks returns the number of chunks, which bounds the parallelism of a pass.
func (s *Set[F]) CountChunks() int { return s.chunkCount }

// getTile returns tile i of data.
func (s *Set[F]) getTile(data []F, i int) Tile[F] {
	m := simd.Matrix[F]{Data: data[i*s.height*s.Width:], Rows: s.height, Cols: s.Width}
	return Tile[F]{m.Slice(0, s.height-2), m.Row(s.height - 2), m.Row(s.height - 1)}
}

func (s *Set[F]) fillTile(t Tile[F], rowIndexes []int) error {
	if err := s.packer.gatherRows(t.X, s.source.X.RawMatrix(), rowIndexes); err != nil {
		return err
	}
	s.packer.clipTile(t.X, t.Weight) // the distances are not needed, and are overwritten below
	y, weights := s.source.Y, s.source.Weights
	for i, row := range rowIndexes {
		t.Label[i], t.Weight[i] = simd.NoLabel, 1
		if y != nil {
			t.Label[i] = F(y[row])
		}
		if weights != nil {
			t.Weight[i] = F(weights[row])
		}
	}
	clear(t.Weight[len(rowIndexes):])
	return nil
}
