package nn

import (
	"math"

	"github.com/qnnlab/qnnlab/qnn/internal/simd"
)

// A parameterGroup is a range [start, end) of the weight vector with a common penalty
// and scale. The optimizers work on weight/scale, so a small scale shortens the group's steps.
type parameterGroup struct {
	start, end int
	scale      float64
	penalty    float64 // the coefficient of (weight/scale)²
}

// buildParameterGroups partitions the weights, for a Config with the defaults applied.
//
// The degree of a quadratic network doubles with each layer, so with h hidden layers
// NearLinear gives wg, bg, wb and c a scale of 0.15/h (ReLinear), which also strengthens
// their penalty.
func (s shape) buildParameterGroups(c Config, rowCount int) []parameterGroup {
	reLinearScale := 1.0
	if h := s.countHiddenLayers(); c.Start == NearLinear && h > 0 {
		reLinearScale = 0.15 / float64(h)
	}
	if s.Rank == 0 || reLinearScale == 1 && c.QuadraticPenalty == c.Penalty {
		return []parameterGroup{{0, simd.PadToBlock[float32](s.countParameters()), 1, c.Penalty}}
	}
	// A weight's curvature is about twice its penalty plus rowCount/50. This diagonal
	// preconditioner equalizes it between the linear and the quadratic terms.
	lossCurvature := float64(rowCount) / 50
	ratio := (lossCurvature + 2*c.Penalty) / (lossCurvature + 2*c.QuadraticPenalty)
	scale, penalty := math.Sqrt(ratio), c.QuadraticPenalty*ratio

	var groups []parameterGroup
	start := 0
	for l, neuronCount := range s.Sizes[1:] {
		matrixSize := neuronCount * (s.Sizes[l] + 1)
		linearEnd, wrEnd, end := start+matrixSize, start+s.Rank*matrixSize, start+(2*s.Rank+1)*matrixSize
		if c.QuadraticPenalty == c.Penalty {
			linearEnd = wrEnd // one range for every wᵣ
		}
		groups = append(groups,
			parameterGroup{start, linearEnd, 1, c.Penalty},
			parameterGroup{linearEnd, wrEnd, scale, penalty},
			parameterGroup{wrEnd, end, scale * reLinearScale, penalty})
		start = end
	}
	return groups
}
