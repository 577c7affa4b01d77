package gmm

import (
	"context"

	"github.com/qnnlab/qnnlab/qnn/internal/simd"
	"gonum.org/v1/gonum/floats"
)

// A momentLayout describes sufficient statistics that are summed one row at a time. Each component has
// a matrix. Row 0 holds the effective count, row 1 the first moment, and the others the second moment or its diagonal.
type momentLayout struct {
	packedLayout
	componentCount int
	height, stride int // of the matrix; stride is featureCount, padded to a multiple of the cache line
}

func newMomentLayout(layout packedLayout, componentCount int) momentLayout {
	l := momentLayout{layout, componentCount, 2 + layout.featureCount, simd.PadToCacheLine[float64](layout.featureCount)}
	if layout.isDiagonal {
		l.height = 3
	}
	return l
}

func (l *momentLayout) countMoments() int { return l.componentCount * l.height * l.stride }

// getMoments returns the part of statistics that belongs to component k.
func (l *momentLayout) getMoments(k int, statistics []float64) matrix {
	return matrix{Data: statistics, Cols: l.stride}.Slice(k*l.height, (k+1)*l.height)
}

// addMoments adds the statistics of component k to those that [engine.extractStatistics] describes.
func (l *momentLayout) addMoments(k int, statistics []float64, dst *gaussian, secondMoment []float64) {
	sums := l.getMoments(k, statistics)
	dst.weight += sums.Data[0]
	floats.Add(dst.mean, sums.Row(1)[:l.featureCount])
	if l.isDiagonal {
		floats.Add(secondMoment, sums.Row(2)[:l.featureCount])
		return
	}
	for i := range l.featureCount {
		floats.Add(l.getRow(secondMoment, i), sums.Row(2 + i)[:i+1])
	}
}

// A momentAccumulator buffers rows, and adds their moments with matrix products.
type momentAccumulator struct {
	*momentLayout
	ctx     context.Context // once it is done, the moments are incomplete
	buffers []rowBuffer     // one for each component, allocated on first use
}

// A rowBuffer holds the rows that have not yet been added to a component's statistics.
type rowBuffer struct {
	rows                 matrix    // √r·(x - origin), for the responsibilities r
	sqrtResponsibilities []float64 // √r
}

// appendRow returns the buffer for a row of component k, which the caller must set to sqrtR·(x - origin).
func (a *momentAccumulator) appendRow(statistics []float64, k int, sqrtR float64) []float64 {
	const capacity = 64
	for len(a.buffers) < a.componentCount {
		a.buffers = append(a.buffers, rowBuffer{simd.NewMatrix[float64](capacity, a.stride), make([]float64, 0, capacity)})
	}
	buffer := &a.buffers[k]
	if len(buffer.sqrtResponsibilities) == capacity {
		a.flushBuffer(buffer, a.getMoments(k, statistics))
	}
	buffer.sqrtResponsibilities = append(buffer.sqrtResponsibilities, sqrtR)
	return buffer.rows.Row(len(buffer.sqrtResponsibilities) - 1)[:a.featureCount]
}

// flushBuffer adds the moments of the rows in buffer to sums, and empties buffer.
func (a *momentAccumulator) flushBuffer(buffer *rowBuffer, sums matrix) {
	rowCount := len(buffer.sqrtResponsibilities)
	if rowCount == 0 {
		return
	}
	rows := buffer.rows.Slice(0, rowCount)
	sums.Data[0] += floats.Dot(buffer.sqrtResponsibilities, buffer.sqrtResponsibilities)
	simd.Mul(sums.Slice(1, 2), matrix{Data: buffer.sqrtResponsibilities, Rows: 1, Cols: rowCount}, rows, simd.Add)
	if a.isDiagonal {
		squares := sums.Row(2)
		for i := range rowCount {
			for j, v := range rows.Row(i) {
				squares[j] += v * v
			}
		}
	} else {
		const height = 20 * panelHeight
		for start := 0; start < a.featureCount && a.ctx.Err() == nil; start += height {
			columns := matrix{Data: rows.Data[start:], Rows: rows.Rows, Cols: rows.Cols}
			simd.MulT(sums.Slice(2+start, min(2+start+height, sums.Rows)), columns, rows, nil, simd.Add)
		}
	}
	buffer.sqrtResponsibilities = buffer.sqrtResponsibilities[:0]
}

// Flush adds the moments of the buffered rows to statistics.
func (a *momentAccumulator) Flush(statistics []float64) {
	for k := range a.buffers {
		a.flushBuffer(&a.buffers[k], a.getMoments(k, statistics))
	}
}
