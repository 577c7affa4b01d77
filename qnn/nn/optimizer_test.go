package nn

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"github.com/qnnlab/qnnlab/qnn/internal/simd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"
)

func TestOptimizersMatchReferenceUpdateRules(t *testing.T) {
	d := makeBlobs(200, 3, 3, 2, 1)
	const rate, penalty, stepCount = 0.01, 0.5, 20
	simd.ForEachImplementation(func(name string) {
		for _, optimizer := range []Optimizer{SGD, AdaGrad, RMSprop, Adam} {
			c := Config{Neuron: Conventional, Start: Small, Optimizer: optimizer, Rate: rate, Penalty: penalty, Steps: qnn.Off, KeepLast: true}
			initialModel := qtest.Must(c.Fit(t.Context(), d))
			w := initialModel.Weights()
			m, v := make([]float64, len(w)), make([]float64, len(w))
			for step := 1.0; step <= stepCount; step++ {
				for i, g := range qtest.Must(initialModel.Gradient(d, w)) {
					if i%4 != 3 { // each neuron has three weights, then its bias
						g += 2 * penalty * w[i]
					}
					switch optimizer {
					case SGD:
						w[i] -= rate * g / 200
					case AdaGrad:
						v[i] += g * g
						w[i] -= rate * g / (math.Sqrt(v[i]) + 1e-7)
					case RMSprop:
						v[i] = 0.99*v[i] + 0.01*g*g
						w[i] -= rate * g / (math.Sqrt(v[i]) + 1e-7)
					default:
						m[i], v[i] = 0.9*m[i]+0.1*g, 0.999*v[i]+0.001*g*g
						w[i] -= rate * math.Sqrt(1-math.Pow(0.999, step)) / (1 - math.Pow(0.9, step)) * m[i] / (math.Sqrt(v[i]) + 1e-7)
					}
				}
			}
			c.Steps = stepCount
			if actual := qtest.Must(c.Fit(t.Context(), d)).Weights(); !floats.EqualApprox(actual, w, 1e-4) {
				t.Errorf("%s, %v: weights = %.5f, expected %.5f", name, optimizer, actual, w)
			}
		}
	})
}

func TestEveryOptimizerFindsTheConvexOptimum(t *testing.T) {
	d := makeBlobs(500, 4, 3, 2, 2)
	initialModel := qtest.Must(Config{Neuron: Conventional, Steps: qnn.Off}.Fit(t.Context(), d))
	zeroBiases := func(w []float64) []float64 {
		return floats.MulTo(make([]float64, len(w)), w, slices.Repeat([]float64{1, 1, 1, 1, 0}, 3))
	}
	computePenalizedLoss := func(w []float64) float64 { return qtest.Must(initialModel.Loss(d, w)) + 5*floats.Dot(w, zeroBiases(w)) }
	minLoss := qtest.Must(optimize.Minimize(optimize.Problem{Func: computePenalizedLoss, Grad: func(gradient, w []float64) {
		floats.AddScaledTo(gradient, qtest.Must(initialModel.Gradient(d, w)), 10, zeroBiases(w))
	}}, initialModel.Weights(), &optimize.Settings{GradientThreshold: 1e-3}, &optimize.BFGS{})).F
	for _, c := range []Config{{}, {Optimizer: Adam}, {Optimizer: SGD}, {Optimizer: AdaGrad}, {Optimizer: RMSprop}, {Batch: 32}, {Batch: 7, Optimizer: SGD}} {
		c.Neuron, c.Penalty = Conventional, 5
		if actual := computePenalizedLoss(qtest.Must(c.Fit(t.Context(), d)).Weights()); actual > 1.002*minLoss {
			t.Errorf("%v in batches of %d: penalized loss = %g, expected %g", c.Optimizer, c.Batch, actual, minLoss)
		}
	}
}

func TestFitIsDeterministicAcrossWorkerCounts(t *testing.T) {
	d := makeBlobs(20_000, 40, 5, 3, 3)
	for _, c := range []Config{{Steps: 4}, {Hidden: []int{40}, Rate: 0.01, Steps: 3, Holdout: 0.2}, {Hidden: []int{40}, Batch: 4000, Steps: 2}} {
		var expected []byte
		for _, workerCount := range []int{1, 2, 16} {
			restore := par.SetWorkerLimit(workerCount)
			actual := qtest.Must(qtest.Must(c.Fit(t.Context(), d)).MarshalBinary())
			restore()
			if expected == nil {
				expected = actual
			} else if !slices.Equal(actual, expected) {
				t.Errorf("%+v: the model from %d workers differs from that from 1", c, workerCount)
			}
		}
	}
}

func TestStepDoesNotAllocate(t *testing.T) {
	d := makeBlobs(2000, 4, 3, 2, 4)
	for _, c := range []Config{{}, {Optimizer: Adam}, {Batch: 500}} {
		c.Hidden, c.Patience = []int{8}, qnn.Off
		countAllocations := func(stepCount int) float64 {
			c.Steps = stepCount
			return testing.AllocsPerRun(1, func() { qtest.Must(c.Fit(context.Background(), d)) })
		}
		// Only the loss curve grows, by doubling.
		if extraCount := countAllocations(250) - countAllocations(50); extraCount > 10 {
			t.Errorf("%+v: allocations in 200 more steps = %g, expected <= 10", c, extraCount)
		}
	}
}

// At an optimum of the biases, the mean probability of a class is its frequency.
func TestPenaltyExcludesBiases(t *testing.T) {
	d := makeRareClass(1000, 40, 2, 1)
	for _, c := range []Config{{}, {Neuron: Conventional}, {Hidden: []int{8}}, {Neuron: Conventional, Start: Small}, {Optimizer: Adam}, {Batch: 64}} {
		for _, c.Penalty = range []float64{1, 50, 1e4} {
			probabilities := qtest.Must(qtest.Must(c.Fit(t.Context(), d)).Probabilities(d))
			if mean := mat.Sum(probabilities.ColView(1)) / 1000; math.Abs(mean-0.025) > 0.005 {
				t.Errorf("%+v: mean probability = %.4f, expected 0.025", c, mean)
			}
		}
	}
}

func TestFitQualityIsContinuousInTheRowCount(t *testing.T) {
	for _, rowCount := range []int{99_999, 100_001} {
		d := makeBlobs(rowCount, 2, 2, 0, 1)
		for i, label := range d.Y { // only the small difference of the columns holds the label
			row := d.X.RawRowView(i)
			row[0] *= 1000
			row[1] += row[0] + 4*float64(label)
		}
		if actual := computeAccuracy(qtest.Must(Config{}.Fit(t.Context(), d)), d); actual < 0.97 {
			t.Errorf("%d rows: accuracy = %g, expected >= 0.97", rowCount, actual)
		}
	}
	d := datasets.Vehicle()
	computeFinalLoss := func(batchSize int) float64 {
		m := qtest.Must(Config{Batch: batchSize}.Fit(t.Context(), d))
		return qtest.Must(m.Loss(d, m.Weights()))
	}
	if oneBatchLoss, twoBatchLoss := computeFinalLoss(len(d.Y)), computeFinalLoss(len(d.Y)-1); twoBatchLoss > 1.1*oneBatchLoss {
		t.Errorf("loss = %g with one row more than a batch, expected about %g", twoBatchLoss, oneBatchLoss)
	}
}
