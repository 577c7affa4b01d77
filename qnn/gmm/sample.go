package gmm

import (
	"fmt"
	"math"
	"math/rand/v2"
	"sort"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// drawSample draws rowCount rows, each with the label of its component. It selects
// the component by its weight, and transforms z ~ N(0, I) to μ + L·z with the Cholesky factor L.
func (m *mixture) drawSample(rowCount int, seed uint64) (*qnn.Dataset, error) {
	if err := m.core.CheckFitted(); err != nil {
		return nil, err
	}
	data, schema, labels := &m.data, m.core.GetSchema(), m.listComponentLabels()
	if maxRows := math.MaxInt32 / len(schema.Features); rowCount < 1 || rowCount > maxRows {
		return nil, fmt.Errorf("gmm: rowCount is %d, out of range [1, %d]", rowCount, maxRows)
	}
	choleskyFactors, cumulativeWeights := make([][]float64, len(data.gaussians)), make([]float64, len(data.gaussians))
	for k := range data.gaussians {
		choleskyFactors[k], cumulativeWeights[k] = data.computeCholeskyFactor(&data.gaussians[k]), data.gaussians[k].weight
	}
	floats.CumSum(cumulativeWeights, cumulativeWeights)
	totalWeight := cumulativeWeights[len(cumulativeWeights)-1]

	sample := &qnn.Dataset{
		X: mat.NewDense(rowCount, len(schema.Features), nil), Y: make([]int, rowCount),
		Features: schema.Features, Classes: schema.Classes, Categories: schema.Categories,
	}
	const chunkSize = 4096 // rows for each random stream
	par.ForEachRange(rowCount, chunkSize, func(start, end int) {
		rng, z := newTaskRand(seed, start/chunkSize), make([]float64, data.featureCount)
		for i := start; i < end; i++ {
			k, row := sort.SearchFloat64s(cumulativeWeights, rng.Float64()*totalWeight), sample.X.RawRowView(i)
			for j := range z {
				z[j] = rng.NormFloat64()
			}
			for j := len(z) - 1; j >= 0; j-- { // descending, as element j of L·z reads z[:j+1]
				z[j] = data.gaussians[k].mean[j] + data.multiplyRow(choleskyFactors[k], z, j)
			}
			m.unscaleContinuous(row, z)
			for _, c := range data.encoding.categorical {
				c.setLevel(row, drawLevel(data.gaussians[k].probabilities[c.start:c.end], rng))
			}
			sample.Y[i] = labels[k]
		}
	})
	return sample, nil
}

// drawLevel returns a random index of probabilities, or -1 if none is positive.
func drawLevel(probabilities []float64, rng *rand.Rand) int {
	drawn, remainder := -1, rng.Float64()
	for level := 0; level < len(probabilities) && remainder >= 0; level++ {
		if probabilities[level] > 0 {
			drawn, remainder = level, remainder-probabilities[level]
		}
	}
	return drawn
}
