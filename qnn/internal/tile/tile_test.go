package tile

import (
	"math/rand/v2"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
	_ "github.com/qnnlab/qnnlab/qnn/internal/seeded"
	"github.com/qnnlab/qnnlab/qnn/internal/simd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"
)

// sumWorker sums the weighted features, and uses the weighted label as the loss.
type sumWorker struct{}

func (sumWorker) Flush([]float64) {}

func (sumWorker) Add(sum, loss []float64, t Tile[float64]) {
	for j := range t.X.Rows {
		sum[j] += floats.Dot(t.X.Row(j), t.Weight)
	}
	simd.MulElements(loss, 1, t.Label, t.Weight, simd.Add)
}

func TestPassVisitsEachRowOnce(t *testing.T) {
	simd.ForEachImplementation(func(name string) { t.Run(name, rapid.MakeCheck(checkPassVisitsEachRowOnce)) })
}

func checkPassVisitsEachRowOnce(t *rapid.T) {
	rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	rowCount, featureCount := rapid.IntRange(1, 5000).Draw(t, "rows"), rapid.IntRange(1, 30).Draw(t, "cols")
	cost := Cost{Memory: 1 << rng.IntN(10), Work: 1 << rng.IntN(20)}
	x := mat.NewDense(rowCount, featureCount, nil)
	x.Apply(func(int, int, float64) float64 { return rng.Float64() }, x)
	scaler, err := qnn.Standardize(x)
	if err != nil {
		t.Fatal(err)
	}
	source := Source{X: x, Scaler: &scaler, Y: make([]int, rowCount), Weights: make([]float64, rowCount)}
	for i := range rowCount {
		source.Y[i], source.Weights[i] = rng.IntN(3), float64(1+rng.IntN(4))/2
	}
	packed, err := PackRows[float64](t.Context(), source, cost)
	if err != nil {
		t.Fatal(err)
	}
	order := rng.Perm(rowCount)
	for set, batch := range map[*Set[float64]][]int{packed: nil, NewBatchSet[float64](source, rowCount, cost): order[:1+rng.IntN(rowCount)]} {
		visited := batch
		if batch == nil {
			visited = order
		}
		actual, expected, expectedLoss := make([]float64, 32), make([]float64, 32), 0.0
		for _, i := range visited {
			w := source.Weights[i]
			expectedLoss += w * float64(source.Y[i])
			for j, v := range x.RawRowView(i) {
				expected[j] += w * scaler.Apply(j, v)
			}
		}
		pool := par.NewWorkerPool(set.CountChunks())
		pass := NewPass(pool, set, len(actual), func() Worker[float64] { return sumWorker{} })
		loss, err := pass.Run(t.Context(), batch)
		pass.ReduceSums(actual, nil)
		pool.Close()
		if err != nil || loss != expectedLoss || !floats.EqualApprox(actual, expected, 1e-9) {
			t.Fatalf("error = %v, loss = %g, sums = %v; expected %g and %v", err, loss, actual, expectedLoss, expected)
		}
	}
}
