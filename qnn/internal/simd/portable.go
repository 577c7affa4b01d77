package simd

import (
	"math"
)

// mulPortable computes each row of dst as a linear combination of the rows of x.
func mulPortable[F Float](dst []F, dstStride int, w stridedMatrix[F], m int, x Matrix[F], mask []F, op Op) {
	var buffer [64]F // separate from dst, which may alias mask
	for start := 0; start < x.Cols; start += len(buffer) {
		z := buffer[:min(len(buffer), x.Cols-start)]
		for i := range m {
			var bias F
			if op&opBias != 0 {
				bias = w.data[i*w.rowStride+x.Rows*w.colStride]
			}
			out := dst[i*dstStride+start:][:len(z)]
			if op&Add != 0 {
				for j := range z {
					z[j] = bias + out[j]
				}
			} else {
				for j := range z {
					z[j] = bias
				}
			}
			addLinearCombination(z, w.data[i*w.rowStride:], w.colStride, x.Data[start:], x.Cols, x.Rows)
			switch {
			case op&ReLU != 0:
				for j, v := range z {
					out[j] = v * computeHeaviside(v)
				}
			case op&opMask != 0:
				for j, v := range mask[i*dstStride+start:][:len(z)] {
					out[j] = z[j] * computeHeaviside(v)
				}
			default:
				copy(out, z)
			}
		}
	}
}

// addMatrixVectorPortable adds w·x to dst, with the bias in the last column of w if it has one.
func addMatrixVectorPortable[F Float](dst []F, w Matrix[F], x []F) {
	for i := range dst {
		row, sum := w.Row(i), dst[i]
		for j, v := range x {
			sum += row[j] * v
		}
		if dst[i] = sum; len(row) > len(x) {
			dst[i] += row[len(x)]
		}
	}
}

// addLinearCombination adds Σₖ w[k·wStride]·x[k·xStride + j] to each z[j], for k
// in [0, n). The sums are independent, and k is unrolled by four to reduce the
// loads and stores of z.
func addLinearCombination[F Float](z, w []F, wStride int, x []F, xStride, n int) {
	k := 0
	for ; k+4 <= n; k += 4 {
		a, b, c, d := w[k*wStride], w[(k+1)*wStride], w[(k+2)*wStride], w[(k+3)*wStride]
		p, q, r, s := x[k*xStride:][:len(z)], x[(k+1)*xStride:][:len(z)], x[(k+2)*xStride:][:len(z)], x[(k+3)*xStride:][:len(z)]
		for j := range z {
			z[j] = z[j] + a*p[j] + b*q[j] + c*r[j] + d*s[j]
		}
	}
	for ; k < n; k++ {
		a := w[k*wStride]
		for j, v := range x[k*xStride:][:len(z)] {
			z[j] += a * v
		}
	}
}

// computeHeaviside returns 1 if v > 0 and 0 otherwise. It compiles to branchless
// code, because the signs of a layer's outputs would cause branch mispredictions.
func computeHeaviside[F Float](v F) F {
	var i int
	if v > 0 {
		i = 1
	}
	return [2]F{0, 1}[i]
}

func accumulateOuterPortable[F Float](g, d, x Matrix[F]) {
	for i := 0; i < d.Rows; i += 2 {
		p, q := d.Row(i), d.Row(min(i+1, d.Rows-1))
		firstRow, secondRow := g.Row(i), g.Row(min(i+1, d.Rows-1))
		for j := 0; j < x.Rows; j += 2 {
			pr, ps, qr, qs := computeDotProducts(p, q, x.Row(j), x.Row(min(j+1, x.Rows-1)))
			firstRow[j] += pr
			if j+1 < x.Rows {
				firstRow[j+1] += ps
			}
			if i+1 < d.Rows {
				secondRow[j] += qr
				if j+1 < x.Rows {
					secondRow[j+1] += qs
				}
			}
		}
	}
	for i := range d.Rows {
		g.Row(i)[x.Rows] += sumElements(d.Row(i))
	}
}

// computeDotProducts returns p·r, p·s, q·r and q·s. len(p) must be even.
func computeDotProducts[F Float](p, q, r, s []F) (pr, ps, qr, qs F) {
	q, r, s = q[:len(p)], r[:len(p)], s[:len(p)]
	for i := 1; i < len(p); i += 2 {
		pr += p[i-1]*r[i-1] + p[i]*r[i]
		ps += p[i-1]*s[i-1] + p[i]*s[i]
		qr += q[i-1]*r[i-1] + q[i]*r[i]
		qs += q[i-1]*s[i-1] + q[i]*s[i]
	}
	return pr, ps, qr, qs
}

// sumElements returns the sum of s. len(s) must be a multiple of 4.
func sumElements[F Float](s []F) F {
	var a, b F
	for ; len(s) >= 4; s = s[4:] {
		a += s[0] + s[1]
		b += s[2] + s[3]
	}
	return a + b
}

func mulElementsPortable[F Float](dst []F, alpha F, x, y []F, op Op) {
	for start := 0; start < len(x); start += len(y) {
		dst, x := dst[start:][:len(y)], x[start:][:len(y)]
		if op == Add {
			for i, v := range y {
				dst[i] += alpha * x[i] * v
			}
			continue
		}
		for i, v := range y {
			dst[i] = alpha * x[i] * v
		}
	}
}

func clipPortable[F Float](x Matrix[F], low, high, distance []F) {
	index := 0
	for j, low := range low {
		for i := range distance {
			if v := x.Data[index]; v < low || v > high[j] {
				clipped := min(max(v, low), high[j])
				x.Data[index], distance[i] = clipped, distance[i]+(v-clipped)*(v-clipped)
			}
			index++
		}
	}
}

func sumRowsPortable[F Float](dst []F, src Matrix[F], startColumn int) {
	for j := range dst {
		var s float64
		for i := startColumn + j; i < len(src.Data); i += src.Cols {
			s += float64(src.Data[i])
		}
		dst[j] = F(s)
	}
}

func applyStepPortable[F Float](s *OptimizerStep[F], w, anchor, grad, mean, square []F) {
	const momentOffset, roundingOffset = 1e-30, 1e-8
	for i := range w {
		g := grad[i] + s.Penalty*(w[i]-anchor[i])
		mean[i] = s.MeanDecay*mean[i] + momentOffset + s.MeanGain*g
		square[i] = s.SquareDecay*square[i] + momentOffset + s.SquareGain*g*g
		w[i] = w[i] - s.Rate*mean[i]/(F(math.Sqrt(float64(square[i])))+s.Epsilon) + roundingOffset - roundingOffset
	}
}

// softmaxPortable processes 32 samples per stage, for instruction-level
// parallelism.
func softmaxPortable[F Float](z Matrix[F], label, weight, loss []F) {
	const n = 32
	for start := 0; start < z.Cols; start += n {
		getRow := func(k int) *[n]F { return (*[n]F)(z.Data[k*z.Cols+start:]) }
		maxLogit, logitGap, sum := *getRow(0), [n]F{}, [n]F{}
		for k := 1; k < z.Rows; k++ {
			for t, v := range getRow(k) {
				maxLogit[t] = max(maxLogit[t], v)
			}
		}
		for t, y := range (*[n]F)(label[start:]) {
			if logitGap[t] = maxLogit[t]; y != NoLabel {
				logitGap[t] -= getRow(int(y))[t]
			}
		}
		for k := range z.Rows {
			addExp(&sum, getRow(k)[:], &maxLogit, n-1)
		}
		for t, w := range (*[n]F)(weight[start:]) {
			loss[start+t] += w * (logitGap[t] + F(math.Log(float64(sum[t]))))
			sum[t] = w / sum[t]
		}
		for k := range z.Rows {
			r := getRow(k)
			for t := range r {
				r[t] *= sum[t]
			}
		}
		for t, y := range (*[n]F)(label[start:]) {
			if y != NoLabel {
				getRow(int(y))[t] -= weight[start+t]
			}
		}
	}
}

// softmaxColumn is Softmax for one sample.
func softmaxColumn[F Float](z []F, label, weight F, loss *F) {
	maxLogit := z[0]
	for _, v := range z {
		if v > maxLogit { // the max function would wait for each comparison
			maxLogit = v
		}
	}
	logitGap := maxLogit
	if label != NoLabel {
		logitGap -= z[int(label)]
	}
	var sums [32]F
	addExp(&sums, z, &[32]F{maxLogit}, 0)
	*loss += weight * (logitGap + F(math.Log(float64(sums[0]))))
	scale := weight / sums[0]
	for k := range z {
		z[k] *= scale
	}
	if label != NoLabel {
		z[int(label)] -= weight
	}
}

// exp2Table holds 2^(j/64) at index j.
var exp2Table = func() (r [64]float64) {
	for j := range r {
		r[j] = math.Exp2(float64(j) / 64)
	}
	return r
}()

// addExp sets each z[t] to exp(z[t] - maxLogit[i]) and adds it to sum[i], where i = t & indexMask.
// It clamps as [Softmax] describes, and uses the range reduction 2^(n/64)·exp r, with integer n and |r| ≤ (ln 2)/128.
func addExp[F Float](sum *[32]F, z []F, maxLogit *[32]F, indexMask int) {
	const roundingShift = 3 << 51 // adding it rounds to the integer n, in the low mantissa bits
	minExponent := GetMinExponent[F]()
	for t, v := range z {
		i := t & indexMask & 31
		x := max(float64(v-maxLogit[i]), minExponent)
		u := x*(64/math.Ln2) + roundingShift
		n, r := math.Float64bits(u), x-(u-roundingShift)*(math.Ln2/64)
		p := 0.5
		if getElementSize[F]() == 8 {
			p += r * (1.0/6 + r*(1.0/24+r*(1.0/120)))
		}
		z[t] = F((1 + r*(1+r*p)) * math.Float64frombits(math.Float64bits(exp2Table[n%64])+n>>6<<52))
		sum[i] += z[t]
	}
}

func argmaxPortable[F Float](index []F, z Matrix[F]) {
	for t := range index {
		maxIndex, maxValue, nanAccumulator := 0, z.Data[t], F(0)
		for k := range z.Rows {
			v := z.Data[k*z.Cols+t]
			if v > maxValue {
				maxIndex = k
			}
			maxValue = max(maxValue, v)
			nanAccumulator += 0 * v // NaN unless v is finite
		}
		index[t] = F(maxIndex) + nanAccumulator
	}
}
