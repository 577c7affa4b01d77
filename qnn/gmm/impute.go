package gmm

import (
	"context"
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// ImputeMissing returns a copy of x in which each missing cell of the model's columns is estimated
// from the observed cells o of its row. With the posteriors rₖ, a continuous cell m gets its conditional mean
//
//	Σₖ rₖ·(μₖₘ + Cₖₘₒ·Cₖₒₒ⁻¹·(xₒ - μₖₒ)),
//
// and a categorical one its most probable value. Imputed cells vary less than the
// true ones would. A column that was entirely missing in training stays missing.
func (m *Model) ImputeMissing(x mat.Matrix) (*qnn.Dataset, error) {
	rows, err := m.getCore().MatchRows(x)
	if err != nil {
		return nil, err
	}
	completed, err := m.completeRows(rows, false)
	if err != nil {
		return nil, err
	}
	return m.data.Schema.FillMissing(wrapMatrix(x), completed)
}

// completeRows returns a copy of the raw rows without missing cells. If usesMode is true, the estimates
// are those of each row's most probable component, and not of the mixture.
func (m *mixture) completeRows(rows *mat.Dense, usesMode bool) (*mat.Dense, error) {
	posteriors, err := m.core.PredictProbabilities(rows)
	if err != nil {
		return nil, err
	}
	data, completed := &m.data, mat.DenseCopyOf(rows)
	components := make([]conditionalGaussian, len(data.gaussians))
	for k := range components {
		components[k].setComponent(data.packedLayout, &data.gaussians[k])
	}
	const chunkSize = 1024
	rowCount, featureCount := rows.Dims()
	par.ForEachRange(rowCount, chunkSize, func(start, end int) {
		imputer := rowImputer{
			mixture: m, components: components, conditioner: newConditioner(context.Background(), data.packedLayout),
			encoded: make([]float64, data.encoding.countEncodedFeatures()), estimates: make([]float64, featureCount),
			y: make([]float64, data.featureCount), mean: make([]float64, data.featureCount), probabilities: make([]float64, data.encoding.levelCount),
		}
		for i := start; i < end; i++ {
			if row, weights := completed.RawRowView(i), posteriors.RawRowView(i); slices.ContainsFunc(row, math.IsNaN) {
				if mode := floats.MaxIdx(weights); usesMode {
					clear(weights)
					weights[mode] = 1
				}
				imputer.imputeRow(row, weights)
			}
		}
	})
	return completed, nil
}

// A rowImputer holds the buffers of completeRows for one goroutine.
type rowImputer struct {
	*mixture
	components  []conditionalGaussian
	conditioner *conditioner

	encoded, estimates, y, mean, probabilities, factor []float64
	missing                                            []int
}

// imputeRow replaces the missing cells of a raw row, given a weight for each component.
func (r *rowImputer) imputeRow(row, weights []float64) {
	data := &r.data
	data.encoding.encodeRawRow(r.encoded, row, r.estimates, &data.Scaler)
	continuous := r.encoded[:data.featureCount]
	r.missing = appendMissingIndexes(r.missing[:0], continuous)
	r.factor = append(r.factor[:0], make([]float64, data.countFactorElements(len(r.missing)))...)
	clear(r.mean)
	clear(r.probabilities)
	for k, weight := range weights {
		g := &r.components[k]
		if floats.AddScaled(r.probabilities, weight, g.probabilities); weight > responsibilityCutoff && len(r.missing) > 0 {
			r.conditioner.conditionRow(r.y, r.factor, g, continuous, r.missing)
			floats.Add(r.y, g.mean)
			floats.AddScaled(r.mean, weight, r.y)
		}
	}
	r.unscaleContinuous(r.estimates, r.mean)
	for _, c := range data.encoding.categorical {
		c.setLevel(r.estimates, c.findMode(r.probabilities))
	}
	for j, v := range row {
		if math.IsNaN(v) {
			row[j] = r.estimates[j]
		}
	}
}
