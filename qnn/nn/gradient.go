package nn

import (
	"context"
	"fmt"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
	"github.com/qnnlab/qnnlab/qnn/internal/simd"
	"github.com/qnnlab/qnnlab/qnn/internal/tile"
)

// Weights returns all the weights and biases as one vector: layer by layer, the
// wᵣ of every product and neuron, then their wg, then each neuron's wb (or w),
// with each followed by its bias.
func (m *Model) Weights() []float64 {
	if m.getCore() == nil {
		return nil
	}
	return convertFloats(make([]float64, m.Parameters()), m.data.Weights)
}

// Loss returns the summed cross-entropy on d,
//
//	Q = -Σₙ wₙ·log p(yₙ | xₙ),
//
// that the network would have with weights in place of its Weights. Here w is 1, or d.Weights scaled
// to a mean of 1. It computes in
// float64, so that finite differences of it can check Gradient.
func (m *Model) Loss(d *qnn.Dataset, weights []float64) (float64, error) {
	loss, _, err := computeLossAndGradient[float64](m, d, weights)
	return loss, err
}

// Gradient returns the gradient of Loss, by the backpropagation (Eqs. 9 to 14)
// that training runs.
func (m *Model) Gradient(d *qnn.Dataset, weights []float64) ([]float64, error) {
	_, gradient, err := computeLossAndGradient[float64](m, d, weights)
	return gradient, err
}

func computeLossAndGradient[F simd.Float](m *Model, d *qnn.Dataset, weights []float64) (loss float64, gradient []F, err error) {
	if err := m.getCore().CheckFitted(); err != nil {
		return 0, nil, err
	}
	if d, err = matchLabeledDataset(m.data.Schema, d, "the dataset"); err != nil {
		return 0, nil, err
	}
	if len(weights) != m.Parameters() {
		return 0, nil, fmt.Errorf("nn: %w: len(weights) is %d, expected %d", qnn.ErrShape, len(weights), m.Parameters())
	}
	ctx, s := context.Background(), m.data.Shape
	set, err := tile.PackRows[F](ctx, tile.Source{X: d.X, Scaler: &m.data.Scaler, Y: d.Y, Weights: crossEntropy{}.computeRowWeights(d)}, s.estimateCost(true))
	if err != nil {
		return 0, nil, err
	}
	pool := par.NewWorkerPool(set.CountChunks())
	defer pool.Close()
	pass, gradient := newPass(pool, set, s, copyPadded[F](s, weights), true), makeWeightVector[F](s)
	loss, err = pass.Run(ctx, nil)
	pass.ReduceSums(gradient, nil)
	return loss, gradient[:len(weights)], err
}
