package nn

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	_ "github.com/qnnlab/qnnlab/qnn/internal/seeded"
	"github.com/qnnlab/qnnlab/qnn/internal/simd"
	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"
)

// checkRandomNetworks checks a property of random networks, under each SIMD implementation.
func checkRandomNetworks(t *testing.T, property func(*rapid.T, *Model, *qnn.Dataset)) {
	simd.ForEachImplementation(func(name string) {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			sizeGenerator := rapid.IntRange(1, 20)
			c := Config{Hidden: rapid.SliceOfN(sizeGenerator, 0, 3).Draw(t, "hidden"), Rank: rapid.IntRange(0, 3).Draw(t, "rank"), Steps: qnn.Off, Standardize: true}
			if c.Rank == 0 {
				c.Neuron = Conventional
			}
			seed, classCount := rapid.Uint64().Draw(t, "seed"), 1+sizeGenerator.Draw(t, "classes")
			d := makeBlobs(classCount+rapid.IntRange(0, 300).Draw(t, "rows"), 2*sizeGenerator.Draw(t, "features")-1, classCount, 1, seed)
			data, rng := qtest.Must(c.Fit(t.Context(), d)).data, rand.New(rand.NewPCG(seed, 1))
			for i := range data.Weights {
				data.Weights[i] = float32(0.15 * rng.NormFloat64())
			}
			property(t, newModel(data), d)
		}))
	})
}

// computeReferenceLogits evaluates Eqs. 5 to 7 with gonum.
func computeReferenceLogits(m *Model, x *mat.Dense) *mat.Dense {
	applyAffine := func(a, w *mat.Dense, b []float64) *mat.Dense {
		var z mat.Dense
		z.Mul(a, w)
		z.Apply(func(_, j int, v float64) float64 { return v + b[j] }, &z)
		return &z
	}
	a, scaler := mat.DenseCopyOf(x), m.Scaler()
	a.Apply(func(_, j int, v float64) float64 { return scaler.Apply(j, v) }, a)
	for i, l := range m.Layers() {
		if i > 0 {
			a.Apply(func(_, _ int, v float64) float64 { return max(v, 0) }, a)
		}
		input := mat.DenseCopyOf(a)
		if l.Neuron == Quadratic {
			input.MulElem(a, a)
		}
		z := applyAffine(input, l.W, l.B)
		for _, p := range l.Products {
			term := applyAffine(a, p.Wr, p.Br)
			term.MulElem(term, applyAffine(a, p.Wg, p.Bg))
			z.Add(z, term)
		}
		a = z
	}
	return a
}

func TestForwardMatchesGonum(t *testing.T) {
	checkRandomNetworks(t, func(t *rapid.T, m *Model, d *qnn.Dataset) {
		z, p, labels := computeReferenceLogits(m, d.X), qtest.Must(m.Probabilities(d.X)), qtest.Must(m.Predict(d.X))
		var loss float64
		for i, y := range d.Y {
			row := z.RawRowView(i)
			logSumExp := floats.LogSumExp(row)
			loss += logSumExp - row[y]
			for k, v := range row {
				if expected := math.Exp(v - logSumExp); math.Abs(p.At(i, k)-expected) > 1e-5*(1+math.Abs(logSumExp)) {
					t.Fatalf("p[%d, %d] = %g, expected %g", i, k, p.At(i, k), expected)
				}
			}
			if floats.Max(row)-row[labels[i]] > 1e-4 || qtest.Must(m.PredictRow(d.X.RawRowView(i))) != labels[i] {
				t.Fatalf("row index %d: label = %d, expected the argmax of %v", i, labels[i], row)
			}
		}
		if actual := qtest.Must(m.Loss(d, m.Weights())); math.Abs(actual-loss) > 1e-12*loss {
			t.Fatalf("loss = %v, expected %v", actual, loss)
		}
	})
}

func TestGradientMatchesFiniteDifferences(t *testing.T) {
	checkRandomNetworks(t, func(t *rapid.T, m *Model, d *qnn.Dataset) {
		w := m.Weights()
		gradient := qtest.Must(m.Gradient(d, w))
		rng := rand.New(rand.NewPCG(1, 1))
		for range 10 {
			i := rng.IntN(len(w))
			expected := fd.Derivative(func(v float64) float64 {
				perturbed := m.Weights()
				perturbed[i] = v
				return qtest.Must(m.Loss(d, perturbed))
			}, w[i], &fd.Settings{Formula: fd.Central, Step: 1e-7})
			if math.Abs(gradient[i]-expected) > 1e-6*(floats.Norm(gradient, 2)+float64(len(d.Y))) {
				t.Fatalf("gradient[%d] = %g, expected %g", i, gradient[i], expected)
			}
		}
	})
}

func TestSinglePrecisionAgreesWithDouble(t *testing.T) {
	checkRandomNetworks(t, func(t *rapid.T, m *Model, d *qnn.Dataset) {
		loss, gradient32, err := computeLossAndGradient[float32](m, d, m.Weights())
		if err != nil {
			t.Fatal(err)
		}
		expected, gradient64 := qtest.Must(m.Loss(d, m.Weights())), qtest.Must(m.Gradient(d, m.Weights()))
		distance := floats.Distance(convertFloats(make([]float64, len(gradient32)), gradient32), gradient64, 2)
		if math.Abs(loss-expected) > 1e-5*expected || distance > 1e-5*(1+floats.Norm(gradient64, 2)) {
			t.Fatalf("float32 loss = %g, expected %g; distance between the gradients = %g", loss, expected, distance)
		}
	})
}

func TestNewInvertsLayers(t *testing.T) {
	checkRandomNetworks(t, func(t *rapid.T, m *Model, _ *qnn.Dataset) {
		if rebuilt := qtest.Must(New(m.Schema(), m.Layers()...)); !floats.Equal(rebuilt.Weights(), m.Weights()) {
			t.Fatalf("weights = %v, expected %v", rebuilt.Weights(), m.Weights())
		}
	})
}
