package gmm

import (
	"context"
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/qnn/internal/simd"
	"gonum.org/v1/gonum/floats"
)

// A marginalEngine extends an engine to rows with missing cells. It scores such a row by the marginal
// density of its observed cells, and sums the conditional expectations of its sufficient statistics.
type marginalEngine struct {
	momentLayout        // of the statistics of the incomplete rows, which precede those of complete
	complete     engine // for the other rows
	isCentered   bool   // the origin of the statistics of complete is the component's mean, not zero
	components   []conditionalGaussian
	ctx          context.Context
}

func newMarginalEngine(ctx context.Context, complete engine, layout packedLayout, componentCount int) *marginalEngine {
	_, isCentered := complete.(*centeredEngine)
	return &marginalEngine{newMomentLayout(layout, componentCount), complete, isCentered, make([]conditionalGaussian, componentCount), ctx}
}

func (e *marginalEngine) setComponent(k int, g *gaussian) {
	e.complete.setComponent(k, g)
	e.components[k].setComponent(e.packedLayout, g)
}

func (e *marginalEngine) countStatistics() int {
	return e.countMoments() + e.complete.countStatistics()
}

func (e *marginalEngine) extractStatistics(k int, statistics []float64, dst *gaussian, secondMoment []float64) (origin []float64) {
	origin = e.complete.extractStatistics(k, statistics[e.countMoments():], dst, secondMoment)
	e.addMoments(k, statistics, dst, secondMoment)
	return origin
}

type marginalWorker struct {
	*marginalEngine
	completeWorker engineWorker
	accumulator    momentAccumulator

	// The state of the last tile. The buffers are allocated on first use.
	incompleteIndexes []int     // the columns of the tile that have a missing cell
	missing           []int     // the indexes of the missing cells of each, concatenated
	missingCounts     []int     // the number of missing cells of each
	conditionals      []float64 // for each of those columns and each component, the y and the factor of conditionRow
	filled            matrix    // the tile with zeros for missing cells
	row               []float64
	conditioner       *conditioner
}

func (e *marginalEngine) newWorker(tileWidth int) engineWorker {
	return &marginalWorker{marginalEngine: e, completeWorker: e.complete.newWorker(tileWidth), accumulator: momentAccumulator{momentLayout: &e.momentLayout, ctx: e.ctx}}
}

// findMissingCells sets the state of x, except conditionals, and returns x without NaN.
func (w *marginalWorker) findMissingCells(x matrix) matrix {
	w.incompleteIndexes, w.missing, w.missingCounts = w.incompleteIndexes[:0], w.missing[:0], w.missingCounts[:0]
	if !math.IsNaN(floats.Sum(x.Data)) {
		return x
	}
	if w.conditioner == nil {
		w.conditioner, w.filled, w.row = newConditioner(w.ctx, w.packedLayout), simd.NewMatrix[float64](x.Rows, x.Cols), make([]float64, x.Rows)
	}
	copy(w.filled.Data, x.Data)
	for i := range x.Cols {
		start := len(w.missing)
		for j := range x.Rows {
			if math.IsNaN(x.Data[j*x.Cols+i]) {
				w.missing, w.filled.Data[j*x.Cols+i] = append(w.missing, j), 0
			}
		}
		if len(w.missing) > start {
			w.incompleteIndexes, w.missingCounts = append(w.incompleteIndexes, i), append(w.missingCounts, len(w.missing)-start)
		}
	}
	return w.filled
}

// forEachConditional calls visit for each incomplete column i of the last tile and each component k,
// with their parts of w.conditionals.
func (w *marginalWorker) forEachConditional(visit func(i, k int, missing []int, y, factor []float64)) {
	size := 0
	for _, count := range w.missingCounts {
		size += w.componentCount * (w.featureCount + w.countFactorElements(count))
	}
	w.conditionals = slices.Grow(w.conditionals[:0], size)[:size]
	missing, buffer := w.missing, w.conditionals
	for index, i := range w.incompleteIndexes {
		count := w.missingCounts[index]
		end := w.featureCount + w.countFactorElements(count)
		for k := 0; k < w.componentCount && w.ctx.Err() == nil; k++ {
			visit(i, k, missing[:count], buffer[:w.featureCount], buffer[w.featureCount:end])
			buffer = buffer[end:]
		}
		missing = missing[count:]
	}
}

func (w *marginalWorker) computeScores(x matrix) matrix {
	scores := w.completeWorker.computeScores(w.findMissingCells(x))
	w.forEachConditional(func(i, k int, missing []int, y, factor []float64) {
		for j := 0; k == 0 && j < x.Rows; j++ {
			w.row[j] = x.Data[j*x.Cols+i]
		}
		scores.Row(k)[i] = w.conditioner.conditionRow(y, factor, &w.components[k], w.row, missing)
	})
	return scores
}

func (w *marginalWorker) accumulateStatistics(statistics []float64, x, responsibilities matrix) {
	w.forEachConditional(func(i, k int, missing []int, y, factor []float64) {
		g, r := &w.components[k], responsibilities.Row(k)[i]
		if responsibilities.Row(k)[i] = 0; r <= responsibilityCutoff*g.weight {
			return
		}
		if !w.isCentered {
			floats.Add(y, g.mean)
		}
		floats.ScaleTo(w.accumulator.appendRow(statistics, k, math.Sqrt(r)), math.Sqrt(r), y)
		w.addConditionalCovariance(w.getMoments(k, statistics), r, factor, missing)
	})
	if len(w.incompleteIndexes) > 0 {
		x = w.filled
	}
	w.completeWorker.accumulateStatistics(statistics[w.countMoments():], x, responsibilities)
}

// addConditionalCovariance adds r·Fᵀ·F to the second moment of the missing cells, for the packed factor F.
func (w *marginalWorker) addConditionalCovariance(sums matrix, r float64, factor []float64, missing []int) {
	for c, j := range missing {
		row := w.getRow(factor, c)
		if w.isDiagonal {
			sums.Row(2)[j] += r * row[0] * row[0]
			continue
		}
		for a, u := range row {
			dst := sums.Row(2 + missing[a])
			for b, v := range row[:a+1] {
				dst[missing[b]] += r * u * v
			}
		}
	}
}

func (w *marginalWorker) Flush(statistics []float64) {
	w.accumulator.Flush(statistics)
	w.completeWorker.Flush(statistics[w.countMoments():])
}
