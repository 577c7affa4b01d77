package gmm

import (
	"github.com/qnnlab/qnnlab/qnn/internal/simd"
	"gonum.org/v1/gonum/floats"
)

// A featureMapEngine applies the quadratic feature map φ(x) = [x, packed x·xᵀ]. Since
// log πN(x | μ, C) is affine in φ, one matrix product computes the scores of all
// components, and a second one their sufficient statistics.
type featureMapEngine struct {
	packedLayout
	componentCount int
	blocks         []featureBlock
	coefficients   matrix // of all of φ, with one row for each component

	// laneCount is componentCount padded to a multiple of the cache line, or 0 if that
	// adds more than 25% or the mixture is small. If it is positive, the statistics are
	// stored as [φ; 1]·rᵀ for the responsibilities r, which avoids transposing φ.
	laneCount int
}

// maxBlockLength is the number of elements of φ that are computed at a time, so that they stay in the cache.
const maxBlockLength = 160

// A featureBlock is the part φ[start:start+length] of the feature map.
type featureBlock struct {
	start, length    int
	ranges           []featureRange
	coefficients     matrix // componentCount×(length+1); the first block has the bias in the last column
	statisticsOffset int    // the index of the block's componentCount×(length+1) statistics
}

// A featureRange is x[start:end], multiplied by x[factorIndex] unless factorIndex is negative.
type featureRange struct{ start, end, factorIndex int }

func newFeatureMapEngine(layout packedLayout, componentCount int) *featureMapEngine {
	e := &featureMapEngine{
		packedLayout: layout, componentCount: componentCount, blocks: []featureBlock{{}},
		coefficients: simd.NewMatrix[float64](componentCount, layout.featureCount+layout.countElements()),
	}
	e.appendRange(featureRange{0, layout.featureCount, -1})
	for i := range layout.featureCount {
		e.appendRange(featureRange{layout.getFirstColumn(i), i + 1, i})
	}
	for i := range e.blocks {
		block := &e.blocks[i]
		block.statisticsOffset = componentCount * (block.start + i)
		block.coefficients = simd.NewMatrix[float64](componentCount, block.length+1)
	}
	if paddedCount := simd.PadToCacheLine[float64](componentCount); len(e.blocks) > 1 && 4*paddedCount <= 5*componentCount && componentCount > 8 {
		e.laneCount = paddedCount
	}
	return e
}

// appendRange appends r to φ, and starts a new block whenever the last one is full.
func (e *featureMapEngine) appendRange(r featureRange) {
	for r.start < r.end {
		block := &e.blocks[len(e.blocks)-1]
		if block.length == maxBlockLength {
			e.blocks = append(e.blocks, featureBlock{start: block.start + block.length})
			continue
		}
		length := min(r.end-r.start, maxBlockLength-block.length)
		block.ranges = append(block.ranges, featureRange{r.start, r.start + length, r.factorIndex})
		block.length += length
		r.start += length
	}
}

// setComponent expands -½‖W(x - μ)‖² into coefficients of φ, one row of the inverse Cholesky factor W at a time.
func (e *featureMapEngine) setComponent(k int, g *gaussian) {
	coefficients := e.coefficients.Row(k)
	clear(coefficients)
	linear, quadratic, bias := coefficients[:e.featureCount], coefficients[e.featureCount:], e.computeLogPeakDensity(g)
	for i := range e.featureCount {
		w, whitenedMean, firstColumn := e.getRow(g.inverseCholesky, i), e.multiplyRow(g.inverseCholesky, g.mean, i), e.getFirstColumn(i)
		bias -= whitenedMean * whitenedMean / 2
		floats.AddScaled(linear[firstColumn:i+1], whitenedMean, w)
		e.addOuterProduct(quadratic[firstColumn:], -1, w)
	}
	for i := range e.featureCount {
		quadratic[e.getDiagonalIndex(i)] /= 2 // an off-diagonal element occurs twice in the symmetric matrix
	}
	for _, block := range e.blocks {
		copy(block.coefficients.Row(k)[:block.length], coefficients[block.start:])
	}
	e.blocks[0].coefficients.Row(k)[e.blocks[0].length] = bias
}

func (e *featureMapEngine) countStatistics() int {
	return max(e.componentCount, e.laneCount) * (e.coefficients.Cols + len(e.blocks))
}

// getStatistics returns the part of statistics that belongs to block, if laneCount is 0.
func (e *featureMapEngine) getStatistics(block *featureBlock, statistics []float64) matrix {
	return matrix{Data: statistics[block.statisticsOffset:][:e.componentCount*(block.length+1)], Rows: e.componentCount, Cols: block.length + 1}
}

func (e *featureMapEngine) extractStatistics(k int, statistics []float64, dst *gaussian, secondMoment []float64) (origin []float64) {
	firstMoment := dst.mean
	if e.laneCount > 0 {
		for j := range firstMoment {
			firstMoment[j] = statistics[j*e.laneCount+k]
		}
		for j := range secondMoment {
			secondMoment[j] = statistics[(e.featureCount+j)*e.laneCount+k]
		}
		dst.weight = statistics[e.coefficients.Cols*e.laneCount+k]
		return nil
	}
	for i := range e.blocks {
		block := &e.blocks[i]
		row := e.getStatistics(block, statistics).Row(k)
		dst.weight = row[block.length]
		for j, v := range row[:block.length] {
			if j += block.start; j < e.featureCount {
				firstMoment[j] = v
			} else {
				secondMoment[j-e.featureCount] = v
			}
		}
	}
	return nil
}

type featureMapWorker struct {
	*featureMapEngine
	phi, scores matrix // phi holds one block of φ

	// Allocated on first use, since prediction needs neither.
	accumulators []*simd.OuterAccumulator[float64] // one for each block
	transposed   matrix                            // the transposed responsibilities
}

func (e *featureMapEngine) newWorker(tileWidth int) engineWorker {
	return &featureMapWorker{
		featureMapEngine: e,
		phi:              simd.NewMatrix[float64](e.blocks[0].length, tileWidth),
		scores:           simd.NewMatrix[float64](e.componentCount, tileWidth),
	}
}

// mapFeatures computes one block of φ(x) in w.phi, and returns it.
func (w *featureMapWorker) mapFeatures(block *featureBlock, x matrix) matrix {
	dst := w.phi.Data
	for _, r := range block.ranges {
		src := x.Data[r.start*x.Cols : r.end*x.Cols]
		if r.factorIndex < 0 {
			copy(dst, src)
		} else {
			simd.MulElements(dst[:len(src)], 1, src, x.Row(r.factorIndex), simd.Set)
		}
		dst = dst[len(src):]
	}
	return w.phi.Slice(0, block.length)
}

func (w *featureMapWorker) computeScores(x matrix) matrix {
	op := simd.Set
	for i := range w.blocks {
		simd.Mul(w.scores, w.blocks[i].coefficients, w.mapFeatures(&w.blocks[i], x), op)
		op = simd.Add
	}
	return w.scores
}

func (w *featureMapWorker) accumulateStatistics(statistics []float64, x, responsibilities matrix) {
	byFeature := matrix{Data: statistics, Cols: w.laneCount}
	if w.laneCount > 0 {
		w.transposeResponsibilities(responsibilities, byFeature.Row(w.coefficients.Cols))
	} else if w.accumulators == nil {
		for _, block := range w.blocks {
			w.accumulators = append(w.accumulators, simd.NewOuterAccumulator[float64](w.componentCount, block.length, x.Cols))
		}
	}
	lastIndex := len(w.blocks) - 1
	for i := lastIndex; i >= 0; i-- {
		block := &w.blocks[i]
		phi := w.phi.Slice(0, block.length)
		if i < lastIndex { // w.phi still holds the last block from computeScores
			w.mapFeatures(block, x)
		}
		if w.laneCount > 0 {
			simd.Mul(byFeature.Slice(block.start, block.start+block.length), phi, w.transposed, simd.Add)
		} else {
			w.accumulators[i].Add(w.getStatistics(block, statistics), responsibilities, phi)
		}
	}
}

// transposeResponsibilities sets w.transposed, and adds the sum of row k to effectiveCounts[k].
func (w *featureMapWorker) transposeResponsibilities(responsibilities matrix, effectiveCounts []float64) {
	if w.transposed.Data == nil {
		w.transposed = simd.NewMatrix[float64](responsibilities.Cols, w.laneCount)
	}
	for k := range responsibilities.Rows {
		effectiveCounts[k] += floats.Sum(responsibilities.Row(k))
		for i, r := range responsibilities.Row(k) {
			w.transposed.Data[i*w.laneCount+k] = r
		}
	}
}

func (w *featureMapWorker) Flush(statistics []float64) {
	for i, accumulator := range w.accumulators {
		accumulator.Flush(w.getStatistics(&w.blocks[i], statistics))
	}
}
