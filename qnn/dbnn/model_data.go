package dbnn

import (
	"fmt"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/finite"
	"github.com/qnnlab/qnnlab/qnn/internal/fitted"
)

// modelData holds the data that defines a Model.
type modelData struct {
	fitted.Metadata
	BasisFunction basisFunction

	NodesPerClass      int
	ClassRowCounts     []int     // the number of training rows in each class
	Weights            []float32 // for each class and node, the weights of the scaled features and the bias
	WinCounts          []int     // for each class and node; see Subnet.Wins
	InverseTemperature float64   // the factor from activations to logits
}

// getNodeWeights returns the subslice of Weights for node k of class.
func (d *modelData) getNodeWeights(class, k int) []float32 {
	stride := len(d.Schema.Features) + 1
	return d.Weights[(class*d.NodesPerClass+k)*stride:][:stride]
}

// getWinCounts returns the subslice of WinCounts for class.
func (d *modelData) getWinCounts(class int) []int {
	return d.WinCounts[class*d.NodesPerClass:][:d.NodesPerClass]
}

// validateData checks decoded data. Its errors have no package prefix, and name each
// field by its key in the encoding.
func (d *modelData) validateData() error {
	featureCount, classCount := len(d.Schema.Features), len(d.Schema.Classes)
	switch {
	case featureCount == 0 || classCount == 0:
		return fmt.Errorf("the Schema has %d features and %d classes; both counts must be positive", featureCount, classCount)
	case len(d.ClassRowCounts) != classCount:
		return fmt.Errorf("%w: len(ClassRows) is %d, expected %d", qnn.ErrShape, len(d.ClassRowCounts), classCount)
	case slices.Min(d.ClassRowCounts) < 0 || slices.Max(d.ClassRowCounts) == 0:
		return fmt.Errorf("invalid ClassRows, from %d to %d; the counts must be non-negative and not all 0", slices.Min(d.ClassRowCounts), slices.Max(d.ClassRowCounts))
	case d.NodesPerClass < 1:
		return fmt.Errorf("invalid Nodes %d; it must be positive", d.NodesPerClass)
	case d.NodesPerClass > len(d.WinCounts) || len(d.WinCounts) != classCount*d.NodesPerClass: // the first test prevents overflow
		return fmt.Errorf("%w: len(Wins) is %d, expected %d classes × %d Nodes", qnn.ErrShape, len(d.WinCounts), classCount, d.NodesPerClass)
	case len(d.Weights) != len(d.WinCounts)*(featureCount+1):
		return fmt.Errorf("%w: len(Weights) is %d, expected %d", qnn.ErrShape, len(d.Weights), len(d.WinCounts)*(featureCount+1))
	case d.InverseTemperature <= 0 || !finite.Is(d.InverseTemperature):
		return fmt.Errorf("invalid Sharpness %g; it must be positive and finite", d.InverseTemperature)
	}
	if i := finite.IndexNonFinite(d.Weights); i >= 0 {
		return fmt.Errorf("invalid Weights[%d] %g; it must be finite", i, d.Weights[i])
	}
	return d.BasisFunction.validateParameters("Function")
}
