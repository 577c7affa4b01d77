package nn

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/qnnlab/qnnlab/qnn/internal/tile"
)

// A shape is the architecture of a network.
type shape struct {
	Sizes []int // Eq. 15: the feature count, the width of each hidden layer, the class count
	Rank  int   // 0 for conventional neurons
}

// Limits on a network, well above what a CPU can train.
const (
	maxLayerCount     = 1000
	maxParameterCount = 1 << 28
)

// validateSizes returns an error without a package prefix.
func (s shape) validateSizes() error {
	if layerCount := len(s.Sizes) - 1; layerCount < 1 || layerCount > maxLayerCount {
		return fmt.Errorf("the network has %d layers; it must have 1 to %d", max(layerCount, 0), maxLayerCount)
	}
	if l := slices.IndexFunc(s.Sizes, func(size int) bool { return size < 1 }); l >= 0 {
		return fmt.Errorf("invalid Sizes[%d] %d in the network %v; it must be positive", l, s.Sizes[l], s)
	}
	if s.Rank < 0 {
		return fmt.Errorf("invalid Rank %d; it must be non-negative", s.Rank)
	}
	if count := countParametersAs[float64](s); count > maxParameterCount {
		return fmt.Errorf("the network %v has %.3g parameters; the limit is %d", s, count, maxParameterCount)
	}
	return nil
}

// String returns the paper's notation, such as Q(2-3) or C(2-100-3).
func (s shape) String() string {
	sizes := make([]string, len(s.Sizes))
	for l, size := range s.Sizes {
		sizes[l] = strconv.Itoa(size)
	}
	list := "(" + strings.Join(sizes, "-") + ")"
	switch s.Rank {
	case 0:
		return "C" + list
	case 1:
		return "Q" + list
	}
	return fmt.Sprintf("Q%s rank %d", list, s.Rank)
}

func (s shape) countHiddenLayers() int { return len(s.Sizes) - 2 }

func (s shape) countParameters() int { return countParametersAs[int](s) }

// countParametersAs counts the parameters in type T. In float64 it cannot overflow.
func countParametersAs[T int | float64](s shape) (count T) {
	for l, neuronCount := range s.Sizes[1:] {
		count += (2*T(s.Rank) + 1) * T(neuronCount) * (T(s.Sizes[l]) + 1)
	}
	return count
}

// estimateCost returns the cost of one sample's forward pass, and if withGradient
// of its backward pass too.
func (s shape) estimateCost(withGradient bool) tile.Cost {
	const softmaxWork = 16 // multiply-adds per class
	cost := tile.Cost{Memory: s.Sizes[0], Work: s.countParameters() + softmaxWork*s.Sizes[len(s.Sizes)-1]}
	for l, neuronCount := range s.Sizes[1:] {
		cost.Memory += neuronCount + 2*s.Rank*neuronCount + min(s.Rank, 1)*s.Sizes[l]
		if withGradient {
			cost.Memory += 2 * s.Rank * neuronCount
		}
	}
	if withGradient {
		cost.Work += 2 * s.countParameters()
	}
	return cost
}
