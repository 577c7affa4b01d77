package gmm

import (
	"math"

	"github.com/qnnlab/qnnlab/qnn/internal/simd"
)

// A categoricalEngine adds the categorical columns to an engine for the continuous features. Their
// log probability is linear in the indicators, and their sufficient statistics are the weighted counts.
type categoricalEngine struct {
	continuous   engine // nil if there is no continuous feature
	encoding     *columnEncoding
	coefficients matrix // for each component, the log probabilities of the levels, 1 for the last encoded feature, and a bias
}

func newCategoricalEngine(continuous engine, encoding *columnEncoding, componentCount int) *categoricalEngine {
	return &categoricalEngine{continuous, encoding, simd.NewMatrix[float64](componentCount, encoding.levelCount+2)}
}

func (e *categoricalEngine) setComponent(k int, g *gaussian) {
	row := e.coefficients.Row(k)
	for level, p := range g.probabilities {
		if row[level] = e.encoding.unknownLogProbability; p > 0 {
			row[level] = math.Log(p)
		}
	}
	if row[len(g.probabilities)] = 1; e.continuous != nil {
		e.continuous.setComponent(k, g)
	} else {
		row[len(row)-1] = math.Log(g.weight)
	}
}

// splitStatistics returns the counts, which have the shape of the coefficients, and the statistics of e.continuous.
func (e *categoricalEngine) splitStatistics(statistics []float64) (counts matrix, continuous []float64) {
	counts, size := e.coefficients, len(e.coefficients.Data)
	counts.Data = statistics[:size]
	return counts, statistics[simd.PadToCacheLine[float64](size):]
}

func (e *categoricalEngine) countStatistics() int {
	count := simd.PadToCacheLine[float64](len(e.coefficients.Data))
	if e.continuous != nil {
		count += e.continuous.countStatistics()
	}
	return count
}

func (e *categoricalEngine) extractStatistics(k int, statistics []float64, dst *gaussian, secondMoment []float64) (origin []float64) {
	counts, continuous := e.splitStatistics(statistics)
	if e.continuous != nil {
		origin = e.continuous.extractStatistics(k, continuous, dst, secondMoment)
	}
	copy(dst.probabilities, counts.Row(k))
	dst.weight = counts.Row(k)[counts.Cols-1]
	return origin
}

type categoricalWorker struct {
	*categoricalEngine
	continuousWorker engineWorker
	scores           matrix                          // used if there is no continuousWorker
	accumulator      *simd.OuterAccumulator[float64] // allocated on first use
}

func (e *categoricalEngine) newWorker(tileWidth int) engineWorker {
	if e.continuous == nil {
		return &categoricalWorker{categoricalEngine: e, scores: simd.NewMatrix[float64](e.coefficients.Rows, tileWidth)}
	}
	return &categoricalWorker{categoricalEngine: e, continuousWorker: e.continuous.newWorker(tileWidth)}
}

func (w *categoricalWorker) splitTile(x matrix) (continuous, indicators matrix) {
	d := len(w.encoding.continuous)
	return x.Slice(0, d), x.Slice(d, x.Rows)
}

func (w *categoricalWorker) computeScores(x matrix) matrix {
	continuous, indicators := w.splitTile(x)
	scores, op := w.scores, simd.Set
	if w.continuousWorker != nil {
		scores, op = w.continuousWorker.computeScores(continuous), simd.Add
	}
	simd.Mul(scores, w.coefficients, indicators, op)
	return scores
}

func (w *categoricalWorker) accumulateStatistics(statistics []float64, x, responsibilities matrix) {
	continuous, indicators := w.splitTile(x)
	if w.accumulator == nil {
		w.accumulator = simd.NewOuterAccumulator[float64](w.coefficients.Rows, indicators.Rows, x.Cols)
	}
	counts, continuousStatistics := w.splitStatistics(statistics)
	if w.accumulator.Add(counts, responsibilities, indicators); w.continuousWorker != nil {
		w.continuousWorker.accumulateStatistics(continuousStatistics, continuous, responsibilities)
	}
}

func (w *categoricalWorker) Flush(statistics []float64) {
	counts, continuousStatistics := w.splitStatistics(statistics)
	if w.accumulator != nil {
		w.accumulator.Flush(counts)
	}
	if w.continuousWorker != nil {
		w.continuousWorker.Flush(continuousStatistics)
	}
}
