package gmm

import (
	"context"
	"math"

	"github.com/qnnlab/qnnlab/qnn/internal/simd"
)

// A centeredEngine processes one component at a time. It scores a row by
// ‖W(x - μ)‖², where W is the inverse Cholesky factor. It accumulates the sufficient
// statistics about μ, and skips the rows with a negligible responsibility, which
// are most rows if there are many features.
type centeredEngine struct {
	momentLayout
	ctx              context.Context
	bands            [][]matrix // for each component, [W | -Wμ] in bands of rows, without their zero columns
	means            matrix
	logPeakDensities []float64
	cutoffs          []float64 // for each component, the largest negligible responsibility
}

const (
	bandHeight           = 12    // rows of W in one band
	responsibilityCutoff = 1e-17 // relative to a component's weight; less is below the rounding error
)

func newCenteredEngine(ctx context.Context, layout packedLayout, componentCount int) *centeredEngine {
	d := layout.featureCount
	return &centeredEngine{
		momentLayout: newMomentLayout(layout, componentCount), ctx: ctx, bands: make([][]matrix, componentCount), means: simd.NewMatrix[float64](componentCount, d),
		logPeakDensities: make([]float64, componentCount), cutoffs: make([]float64, componentCount),
	}
}

func (e *centeredEngine) setComponent(k int, g *gaussian) {
	e.logPeakDensities[k], e.cutoffs[k] = e.computeLogPeakDensity(g), responsibilityCutoff*g.weight
	copy(e.means.Row(k), g.mean)
	for start := len(e.bands[k]) * bandHeight; start < e.featureCount; start += bandHeight {
		end := min(start+bandHeight, e.featureCount)
		e.bands[k] = append(e.bands[k], simd.NewMatrix[float64](end-start, end-e.getFirstColumn(start)+1))
	}
	for i := range e.featureCount {
		row := e.bands[k][i/bandHeight].Row(i % bandHeight)
		copy(row[e.getFirstColumn(i%bandHeight):], e.getRow(g.inverseCholesky, i))
		row[len(row)-1] = -e.multiplyRow(g.inverseCholesky, g.mean, i)
	}
}

func (e *centeredEngine) countStatistics() int { return e.countMoments() }

func (e *centeredEngine) extractStatistics(k int, statistics []float64, dst *gaussian, secondMoment []float64) (origin []float64) {
	dst.weight = 0
	clear(dst.mean)
	clear(secondMoment)
	e.addMoments(k, statistics, dst, secondMoment)
	return e.means.Row(k)
}

type centeredWorker struct {
	*centeredEngine
	accumulator          momentAccumulator
	whitened, scores     matrix
	ones, negativeHalves []float64
}

func (e *centeredEngine) newWorker(tileWidth int) engineWorker {
	height := min(e.featureCount, 6*bandHeight) // small enough that whitened stays in the cache
	return &centeredWorker{
		centeredEngine: e, whitened: simd.NewMatrix[float64](height, tileWidth), scores: simd.NewMatrix[float64](len(e.bands), tileWidth),
		ones: makeFilled(tileWidth, 1), negativeHalves: makeFilled(height, -0.5), accumulator: momentAccumulator{momentLayout: &e.momentLayout, ctx: e.ctx},
	}
}

func (w *centeredWorker) computeScores(x matrix) matrix {
	for k, bands := range w.bands {
		if w.ctx.Err() != nil {
			break
		}
		simd.MulElements(w.scores.Row(k), w.logPeakDensities[k], w.ones, w.ones, simd.Set)
		whitenedCount := 0
		for i, band := range bands {
			start := i * bandHeight
			simd.Mul(w.whitened.Slice(whitenedCount, whitenedCount+band.Rows), band, x.Slice(w.getFirstColumn(start), start+band.Rows), simd.Set)
			if whitenedCount += band.Rows; whitenedCount == w.whitened.Rows || i == len(bands)-1 {
				squares := w.whitened.Slice(0, whitenedCount)
				simd.MulElements(squares.Data, 1, squares.Data, squares.Data, simd.Set)
				simd.Mul(w.scores.Slice(k, k+1), matrix{Data: w.negativeHalves, Rows: 1, Cols: whitenedCount}, squares, simd.Add)
				whitenedCount = 0
			}
		}
	}
	return w.scores
}

func (w *centeredWorker) accumulateStatistics(statistics []float64, x, responsibilities matrix) {
	for k, cutoff := range w.cutoffs {
		mean := w.means.Row(k)
		for i, r := range responsibilities.Row(k) {
			if r > cutoff {
				sqrtR := math.Sqrt(r)
				centerRow(w.accumulator.appendRow(statistics, k, sqrtR), sqrtR, x.Data[i:], x.Cols, mean)
			}
		}
	}
}

// centerRow sets dst[j] to alpha·(x[j·stride] - mean[j]).
func centerRow(dst []float64, alpha float64, x []float64, stride int, mean []float64) {
	dst = dst[:len(mean)]
	for j, m := range mean {
		dst[j] = alpha * (x[j*stride] - m)
	}
}

func (w *centeredWorker) Flush(statistics []float64) { w.accumulator.Flush(statistics) }
