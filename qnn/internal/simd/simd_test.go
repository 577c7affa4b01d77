package simd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	_ "github.com/qnnlab/qnnlab/qnn/internal/seeded"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"
)

// checkProperty tests a property in float32 and float64 under each implementation.
func checkProperty(t *testing.T, property32 func(*fixture[float32]), property64 func(*fixture[float64])) {
	ForEachImplementation(func(name string) {
		t.Run(name+"/float32", rapid.MakeCheck(func(t *rapid.T) { runProperty(t, 2e-6, property32) }))
		t.Run(name+"/float64", rapid.MakeCheck(func(t *rapid.T) { runProperty(t, 1e-14, property64) }))
	})
}

// A fixture generates random operands with random alignment, each surrounded by
// guard regions that are filled with sentinel.
type fixture[F Float] struct {
	*rapid.T
	rng          *rand.Rand
	tolerance    float64
	guardRegions [][]F
}

const sentinel = 12345

func runProperty[F Float](t *rapid.T, tolerance float64, property func(*fixture[F])) {
	f := &fixture[F]{T: t, rng: rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)), tolerance: tolerance}
	property(f)
	for _, guard := range f.guardRegions {
		if slices.ContainsFunc(guard, func(v F) bool { return v != sentinel }) {
			t.Fatal("out-of-bounds write to a guard region")
		}
	}
}

func (f *fixture[F]) drawSize(maxSize int) int { return rapid.IntRange(1, maxSize).Draw(f.T, "size") }

func (f *fixture[F]) newRandomMatrix(rowCount, colCount int) Matrix[F] {
	offset := 64 + f.rng.IntN(16)
	buffer := slices.Repeat([]F{sentinel}, offset+rowCount*colCount+64)
	data := buffer[offset : offset+rowCount*colCount]
	f.guardRegions = append(f.guardRegions, buffer[:offset], buffer[offset+len(data):])
	for i := range data {
		data[i] = F(f.rng.NormFloat64())
	}
	return Matrix[F]{data, rowCount, colCount}
}

// assertClose checks that |actual[i] - expected[i]| ≤ tolerance·(scale +
// |expected[i]|).
func (f *fixture[F]) assertClose(name string, actual []F, expected []float64, scale float64) {
	f.Helper()
	for i, v := range convertToFloat64(actual) {
		if math.IsNaN(v) || math.Abs(v-expected[i]) > f.tolerance*(scale+math.Abs(expected[i])) {
			f.Fatalf("%s[%d] = %g, expected %g", name, i, v, expected[i])
		}
	}
}

func convertToFloat64[F Float](s []F) []float64 {
	out := make([]float64, len(s))
	for i, v := range s {
		out[i] = float64(v)
	}
	return out
}

func convertToDense[F Float](m Matrix[F]) *mat.Dense {
	return mat.NewDense(m.Rows, m.Cols, convertToFloat64(m.Data))
}

func appendOnesRow[F Float](x Matrix[F]) *mat.Dense {
	return mat.NewDense(x.Rows+1, x.Cols, append(convertToFloat64(x.Data), slices.Repeat([]float64{1}, x.Cols)...))
}

func TestMul(t *testing.T) { checkProperty(t, testMul[float32], testMul[float64]) }

func testMul[F Float](f *fixture[F]) {
	m, k, n := f.drawSize(20), f.drawSize(300), max(1, (f.drawSize(10)-1)*GetBlockSize[F]()/4)
	bias, op := f.rng.IntN(2), Op(f.rng.IntN(4))
	dst, w, x := f.newRandomMatrix(m, n), f.newRandomMatrix(m, k+bias), f.newRandomMatrix(k, n)
	var expected mat.Dense
	expected.Mul(convertToDense(w), appendOnesRow(x).Slice(0, k+bias, 0, n))
	if op&Add != 0 {
		expected.Add(&expected, convertToDense(dst))
	}
	if op&ReLU != 0 {
		expected.Apply(func(_, _ int, v float64) float64 { return max(v, 0) }, &expected)
	}
	Mul(dst, w, x, op)
	f.assertClose("dst", dst.Data, expected.RawMatrix().Data, float64(k))
}

func TestMulT(t *testing.T) { checkProperty(t, testMulT[float32], testMulT[float64]) }

func testMulT[F Float](f *fixture[F]) {
	m, k, n, op := f.drawSize(300), f.drawSize(20), f.drawSize(3)*GetBlockSize[F](), Op(f.rng.IntN(2))
	dst, w, d := f.newRandomMatrix(k, n), f.newRandomMatrix(m, k+1), f.newRandomMatrix(m, n)
	mask := [][]F{nil, dst.Data, f.newRandomMatrix(k, n).Data}[f.rng.IntN(3)]
	var expected mat.Dense
	expected.Mul(convertToDense(w).Slice(0, m, 0, k).T(), convertToDense(d))
	if op == Add {
		expected.Add(&expected, convertToDense(dst))
	}
	for i, v := range mask {
		if v <= 0 {
			expected.RawMatrix().Data[i] = 0
		}
	}
	MulT(dst, w, d, mask, op)
	f.assertClose("dst", dst.Data, expected.RawMatrix().Data, float64(m))
}

func TestOuterAccumulator(t *testing.T) {
	checkProperty(t, testOuterAccumulator[float32], testOuterAccumulator[float64])
}

func testOuterAccumulator[F Float](f *fixture[F]) {
	m, k, n := f.drawSize(24), f.drawSize(150), f.drawSize(3)*GetBlockSize[F]()
	g, o := f.newRandomMatrix(m, k+1), NewOuterAccumulator[F](m, k, n)
	expected := convertToDense(g)
	for tile := range 3 {
		d, x := f.newRandomMatrix(m, n), f.newRandomMatrix(k, n)
		var term mat.Dense
		term.Mul(convertToDense(d), appendOnesRow(x).T())
		expected.Add(expected, &term)
		o.Add(g, d, x)
		if tile > 0 {
			o.Flush(g)
		}
	}
	f.assertClose("g", g.Data, expected.RawMatrix().Data, float64(n))
}

func TestGatherRows(t *testing.T) { checkProperty(t, testGatherRows[float32], testGatherRows[float64]) }

func testGatherRows[F Float](f *fixture[F]) {
	k, n := f.drawSize(70), f.drawSize(2)*GetBlockSize[F]()
	dst, parent, scaling := f.newRandomMatrix(k, n), convertToDense(f.newRandomMatrix(40, k+3)), convertToDense(f.newRandomMatrix(2, k))
	x, shift, scale := parent.Slice(0, 40, 1, k+1).(*mat.Dense), scaling.RawRowView(0), scaling.RawRowView(1)
	rowIndexes, expected := make([]int, f.drawSize(n)), slices.Clone(dst.Data)
	for i := range rowIndexes {
		rowIndexes[i] = f.rng.IntN(40)
		for j := range k {
			expected[j*n+i] = F((x.At(rowIndexes[i], j) - shift[j]) * scale[j])
		}
	}
	if !GatherRows(dst, x.RawMatrix(), rowIndexes, shift, scale) || !slices.Equal(dst.Data, expected) {
		f.Fatalf("dst = %v, expected %v and a result of true", dst.Data, expected)
	}
	x.Set(rowIndexes[f.rng.IntN(len(rowIndexes))], f.rng.IntN(k), []float64{math.NaN(), math.Inf(1), math.Inf(-1)}[f.rng.IntN(3)])
	if GatherRows(dst, x.RawMatrix(), rowIndexes, shift, scale) {
		f.Fatal("GatherRows = true with a non-finite element, expected false")
	}
}

func TestMulElements(t *testing.T) {
	checkProperty(t, testMulElements[float32], testMulElements[float64])
}

func testMulElements[F Float](f *fixture[F]) {
	rowCount, n, op := f.drawSize(4), f.drawSize(3)*GetBlockSize[F](), Op(f.rng.IntN(2))
	dst, x, y := f.newRandomMatrix(rowCount, n).Data, f.newRandomMatrix(rowCount, n).Data, f.newRandomMatrix(1, n).Data
	expected := convertToFloat64(x)
	for i := range expected {
		expected[i] = -2*expected[i]*float64(y[i%n]) + float64(op)*float64(dst[i])
	}
	MulElements(dst, -2, x, y, op)
	f.assertClose("dst", dst, expected, 1)
}

func TestClip(t *testing.T) { checkProperty(t, testClip[float32], testClip[float64]) }

func testClip[F Float](f *fixture[F]) {
	rowCount, n := f.drawSize(9), f.drawSize(3)*GetBlockSize[F]()
	x, distance, low := f.newRandomMatrix(rowCount, n), f.newRandomMatrix(1, n).Data, f.newRandomMatrix(1, rowCount).Data
	high := slices.Clone(low)
	expected, expectedDistance := convertToFloat64(x.Data), convertToFloat64(distance)
	for j := range high {
		high[j] += 0.5
	}
	for i, v := range expected {
		expected[i] = min(max(v, float64(low[i/n])), float64(high[i/n]))
		expectedDistance[i%n] += (v - expected[i]) * (v - expected[i])
	}
	Clip(x, low, high, distance)
	f.assertClose("x", x.Data, expected, 0)
	f.assertClose("distance", distance, expectedDistance, float64(10*rowCount))
}

func TestSumRows(t *testing.T) { checkProperty(t, testSumRows[float32], testSumRows[float64]) }

func testSumRows[F Float](f *fixture[F]) {
	n, column := f.drawSize(3)*GetBlockSize[F](), f.drawSize(9)
	dst, src := f.newRandomMatrix(1, n).Data, f.newRandomMatrix(2+f.drawSize(9), column+n)
	src.Row(0)[column], src.Row(src.Rows - 1)[column] = 1e9, -1e9 // a float32 accumulator would absorb the other terms
	expected := make([]float64, n)
	for j := range expected {
		for _, v := range mat.Col(nil, column+j, convertToDense(src)) {
			expected[j] += v
		}
	}
	SumRows(dst, src, column)
	f.assertClose("dst", dst, expected, 0)
}

func TestOptimizerStep(t *testing.T) {
	checkProperty(t, testOptimizerStep[float32], testOptimizerStep[float64])
}

func testOptimizerStep[F Float](f *fixture[F]) {
	s := f.newRandomMatrix(5, f.drawSize(100))
	for i, v := range s.Row(4) {
		s.Row(4)[i] = 1 + v*v
	}
	expected := convertToDense(s)
	w, anchor, grad, mean, square := expected.RawRowView(0), expected.RawRowView(1), expected.RawRowView(2), expected.RawRowView(3), expected.RawRowView(4)
	for i := range w {
		g := grad[i] + 0.25*(w[i]-anchor[i])
		mean[i], square[i] = 0.75*mean[i]+0.125*g, 0.875*square[i]+2*g*g
		w[i] -= 0.5 * mean[i] / (math.Sqrt(square[i]) + 0.0625)
	}
	(&OptimizerStep[F]{0.5, 0.25, 0.75, 0.125, 0.875, 2, 0.0625}).Apply(s.Row(0), s.Row(1), s.Row(2), s.Row(3), s.Row(4))
	f.assertClose("state", s.Data, expected.RawMatrix().Data, 1)
}

func TestOptimizerStepAvoidsDenormals(t *testing.T) {
	ForEachImplementation(func(name string) {
		s := NewMatrix[float32](5, 64)
		s.Row(0)[0], s.Row(3)[1], s.Row(4)[1] = 1, 1, 1
		optimizerStep := OptimizerStep[float32]{Rate: 0.5, Penalty: 1, MeanDecay: 0.1, MeanGain: 0.9, SquareDecay: 0.5, Epsilon: 1}
		for step := range 500 {
			optimizerStep.Apply(s.Row(0), s.Row(1), s.Row(2), s.Row(3), s.Row(4))
			if slices.ContainsFunc(convertToFloat64(s.Data), func(v float64) bool { return v != 0 && math.Abs(v) < 0x1p-126 }) {
				t.Fatalf("%s: denormal number after step %d", name, step)
			}
		}
	})
}

func TestSoftmax(t *testing.T) { checkProperty(t, testSoftmax[float32], testSoftmax[float64]) }

func testSoftmax[F Float](f *fixture[F]) {
	k, n := f.drawSize(110), f.drawSize(3)*GetBlockSize[F]()
	z, vectors := f.newRandomMatrix(k, n), f.newRandomMatrix(3, n)
	label, weight, loss := vectors.Row(0), vectors.Row(1), vectors.Row(2)
	scale := F(rapid.SampledFrom([]float64{0, 1, 30, 1e4, 1e30}).Draw(f.T, "scale"))
	for i := range z.Data {
		z.Data[i] *= scale
	}
	expected, expectedLoss := convertToDense(z), convertToFloat64(loss)
	for t := range n {
		y := f.rng.IntN(k+1) - 1
		label[t] = F(y)
		column := mat.Col(nil, t, expected)
		maxLogit := floats.Max(column)
		floats.AddConst(-maxLogit, column)
		logSumExp, target := floats.LogSumExp(column), -maxLogit
		if y != NoLabel {
			target = column[y]
		}
		expectedLoss[t] += float64(weight[t]) * (logSumExp - target)
		for i, v := range column {
			column[i] = math.Exp(v - logSumExp)
		}
		if y != NoLabel {
			column[y]--
		}
		floats.Scale(float64(weight[t]), column)
		expected.SetCol(t, column)
	}
	Softmax(z, label, weight, loss)
	f.assertClose("z", z.Data, expected.RawMatrix().Data, 1)
	f.assertClose("loss", loss, expectedLoss, 4)
}

func TestArgmax(t *testing.T) { checkProperty(t, testArgmax[float32], testArgmax[float64]) }

func testArgmax[F Float](f *fixture[F]) {
	z := f.newRandomMatrix(f.drawSize(30), f.drawSize(3)*GetBlockSize[F]())
	for i, v := range z.Data {
		z.Data[i] = F(math.Round(float64(v))) // produces ties
	}
	index, expected := f.newRandomMatrix(1, z.Cols).Data, make([]float64, z.Cols)
	for t := range expected {
		expected[t] = float64(floats.MaxIdx(mat.Col(nil, t, convertToDense(z))))
	}
	Argmax(index, z)
	f.assertClose("index", index, expected, 0)
}

func TestNonFiniteLogitYieldsNaN(t *testing.T) {
	checkProperty(t, testNonFiniteLogit[float32], testNonFiniteLogit[float64])
}

func testNonFiniteLogit[F Float](f *fixture[F]) {
	z, out := f.newRandomMatrix(f.drawSize(5), GetBlockSize[F]()), NewMatrix[F](4, GetBlockSize[F]())
	t := f.rng.IntN(z.Cols)
	z.Row(f.rng.IntN(z.Rows))[t] = F(rapid.SampledFrom([]float64{math.NaN(), math.Inf(1)}).Draw(f.T, "nonFinite"))
	out.Row(2)[t] = 1
	Argmax(out.Row(0), z)
	Softmax(z, out.Row(1), out.Row(2), out.Row(3))
	if index, loss := float64(out.Row(0)[t]), float64(out.Row(3)[t]); !math.IsNaN(index) || !math.IsNaN(loss) {
		f.Fatalf("index = %g and loss = %g, expected NaN", index, loss)
	}
}

func TestShapeMismatchPanics(t *testing.T) {
	defer func() {
		if actual, expected := recover(), "simd: operand shape mismatch"; actual != expected {
			t.Errorf("panic value = %v, expected %q", actual, expected)
		}
	}()
	Mul(NewMatrix[float32](2, 64), NewMatrix[float32](3, 4), NewMatrix[float32](4, 64), Set)
}

func TestOneColumnMatchesTile(t *testing.T) {
	checkProperty(t, testOneColumn[float32], testOneColumn[float64])
}

func testOneColumn[F Float](f *fixture[F]) {
	k, n := f.drawSize(40), GetBlockSize[F]()
	tile, column := f.newRandomMatrix(k, n), f.newRandomMatrix(k, 1)
	getFirstColumn := func() []float64 { return mat.Col(nil, 0, convertToDense(tile)) }
	for j := range k {
		column.Data[j] = tile.Row(j)[0]
	}
	var outputs [2][]F // the clip distance, the argmax and the loss
	label := F(f.rng.IntN(k+1) - 1)
	for i, z := range []Matrix[F]{tile, column} {
		results := NewMatrix[F](3, z.Cols)
		Clip(z, slices.Repeat([]F{-1}, k), slices.Repeat([]F{1.5}, k), results.Row(0))
		Argmax(results.Row(1), z)
		Softmax(z, slices.Repeat([]F{label}, z.Cols), slices.Repeat([]F{2}, z.Cols), results.Row(2))
		outputs[i] = []F{results.Row(0)[0], results.Row(1)[0], results.Row(2)[0]}
	}
	f.assertClose("gradient", column.Data, getFirstColumn(), 2)
	f.assertClose("outputs", outputs[1], convertToFloat64(outputs[0]), 2)
}
