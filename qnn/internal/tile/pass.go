package tile

import (
	"cmp"
	"context"
	"slices"

	"github.com/qnnlab/qnnlab/qnn/internal/par"
	"github.com/qnnlab/qnnlab/qnn/internal/simd"
)

// A Worker does a model's part of a Pass, in buffers of its own.
type Worker[F simd.Float] interface {
	// Add adds a tile's terms to sum, and the loss of each sample to loss.
	Add(sum, loss []F, t Tile[F])

	// Flush adds to sum the terms that Add has buffered.
	Flush(sum []F)
}

// A Pass sums a loss and a vector, such as its gradient, over a Set. Each
// chunk of tiles has its own sums, and those are added in order, in float64.
// After the first, a pass allocates nothing.
type Pass[F simd.Float] struct {
	set       *Set[F]
	pool      *par.WorkerPool
	newWorker func() Worker[F]
	workers   []*passWorker[F]
	sums      simd.Matrix[F] // a row for each chunk
	losses    []float64
	errs      []error

	// The arguments of the running call, and the closures that read them.
	ctx                     context.Context
	batch                   []int
	total                   []F
	onSegment               func(start, end int)
	runChunk, reduceSegment func(worker, i int)
}

type passWorker[F simd.Float] struct {
	Worker[F]
	loss []F
	tile Tile[F] // for batches
}

// NewPass returns a pass that sums a vector of the given size, a multiple of
// the SIMD block size. Passes that alternate should share one pool.
func NewPass[F simd.Float](pool *par.WorkerPool, set *Set[F], size int, newWorker func() Worker[F]) *Pass[F] {
	p := &Pass[F]{
		set: set, pool: pool, newWorker: newWorker,
		workers: make([]*passWorker[F], pool.GetWorkerCount()),
		sums:    simd.NewMatrix[F](set.chunkCount, size),
		losses:  make([]float64, set.chunkCount),
		errs:    make([]error, set.chunkCount),
	}
	p.runChunk = func(w, c int) {
		if err := p.accumulateChunk(p.getWorker(w), c); err != nil {
			p.errs[c] = err
		}
	}
	p.reduceSegment = func(_, i int) {
		start, end := i*segmentLength, min((i+1)*segmentLength, size)
		simd.SumRows(p.total[start:end], p.sums, start)
		if p.onSegment != nil {
			p.onSegment(start, end)
		}
	}
	return p
}

// Run returns the loss on all the rows of a packed set, when batch is nil, or
// on the listed rows of a set for batches. After an error, p must not be reused.
func (p *Pass[F]) Run(ctx context.Context, batch []int) (loss float64, err error) {
	p.ctx, p.batch = ctx, batch
	p.pool.ForEach(p.set.chunkCount, p.runChunk)
	for _, l := range p.losses {
		loss += l
	}
	return loss, cmp.Or(p.errs...)
}

// segmentLength is the number of elements that one task of ReduceSums reduces.
const segmentLength = 4096

// ReduceSums sets total to the vector of the last Run. If onSegment is not nil, it is
// called for each segment total[start:end] once that is final, possibly concurrently.
func (p *Pass[F]) ReduceSums(total []F, onSegment func(start, end int)) {
	p.total, p.onSegment = total, onSegment
	p.pool.ForEach(ceilDiv(p.sums.Cols, segmentLength), p.reduceSegment)
}

// ReduceInPlace returns the vector of the last Run in memory of p, which the next Run overwrites.
func (p *Pass[F]) ReduceInPlace() []F {
	if p.sums.Rows > 1 {
		p.ReduceSums(p.sums.Row(0), nil)
	}
	return p.sums.Row(0)
}

func (p *Pass[F]) getWorker(w int) *passWorker[F] {
	if p.workers[w] == nil {
		s := p.set
		p.workers[w] = &passWorker[F]{Worker: p.newWorker(), loss: simd.MakeAligned[F](s.Width)}
		if s.packed == nil {
			p.workers[w].tile = s.getTile(simd.MakeAligned[F](s.height*s.Width), 0)
		}
	}
	return p.workers[w]
}

func (p *Pass[F]) accumulateChunk(w *passWorker[F], chunk int) error {
	s, sum, rowCount := p.set, p.sums.Row(chunk), p.set.rowCount
	if s.packed == nil {
		rowCount = len(p.batch)
	}
	const clearLength = 1 << 22 // the page faults of a longer vector would delay cancellation
	for part := range slices.Chunk(sum, clearLength) {
		if clear(part); len(part) == clearLength && p.ctx.Err() != nil {
			return p.ctx.Err()
		}
	}
	clear(w.loss)
	tileCount := ceilDiv(rowCount, s.Width)
	for i := chunk * tileCount / s.chunkCount; i < (chunk+1)*tileCount/s.chunkCount; i++ {
		if p.ctx.Err() != nil {
			return p.ctx.Err()
		}
		t := w.tile
		if s.packed != nil {
			t = s.getTile(s.packed, i)
		} else if err := s.fillTile(t, p.batch[i*s.Width:min((i+1)*s.Width, rowCount)]); err != nil {
			return err
		}
		w.Add(sum, w.loss, t)
	}
	w.Flush(sum)
	var loss float64
	for _, l := range w.loss {
		loss += float64(l)
	}
	p.losses[chunk] = loss
	return nil
}
