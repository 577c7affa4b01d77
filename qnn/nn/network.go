package nn

import (
	"github.com/qnnlab/qnnlab/qnn/internal/simd"
	"github.com/qnnlab/qnnlab/qnn/internal/tile"
)

// A network runs the forward pass and backpropagation on tiles, with shared weights
// and buffers of its own. A tile has a column per sample, so each product below is
// the transpose of the paper's.
type network[F simd.Float] struct {
	shape     shape
	layers    []layerState[F]
	gradients []layerView[F] // nil in a network that only runs the forward pass
}

// A layerState holds a layer's weights and its buffers for one tile.
type layerState[F simd.Float] struct {
	layerView[F]
	a, z simd.Matrix[F] // input and output

	aSquared, zFactors, dzFactors simd.Matrix[F] // quadratic only: a∘a, [zᵣ; zg] and its gradient
	dw, dFactors                  *simd.OuterAccumulator[F]
}

func newNetwork[F simd.Float](s shape, theta []F, tileWidth int, withGradient bool) *network[F] {
	n := &network[F]{shape: s}
	for _, view := range appendLayerViews(nil, s, theta) {
		inputCount, neuronCount, factorCount := view.w.Cols-1, view.w.Rows, view.factors.Rows
		layer := layerState[F]{layerView: view, z: simd.NewMatrix[F](neuronCount, tileWidth)}
		if s.Rank > 0 {
			layer.aSquared, layer.zFactors = simd.NewMatrix[F](inputCount, tileWidth), simd.NewMatrix[F](factorCount, tileWidth)
		}
		if withGradient {
			layer.dzFactors = simd.NewMatrix[F](factorCount, tileWidth)
			layer.dw = simd.NewOuterAccumulator[F](neuronCount, inputCount, tileWidth)
			layer.dFactors = simd.NewOuterAccumulator[F](factorCount, inputCount, tileWidth)
		}
		n.layers = append(n.layers, layer)
	}
	if withGradient {
		n.gradients = make([]layerView[F], len(n.layers))
	}
	return n
}

// computeLogits is the forward pass. It returns the last layer's z for the tile a.
func (n *network[F]) computeLogits(a simd.Matrix[F]) simd.Matrix[F] {
	for l := range n.layers {
		activation := simd.ReLU // Eq. 7
		if l == len(n.layers)-1 {
			activation = simd.Set
		}
		a = n.layers[l].propagateForward(a, n.shape.Rank, activation)
	}
	return a
}

// Add implements [tile.Worker]. It adds the loss of t to loss and, unless
// n.gradients is nil, its gradient to sum.
func (n *network[F]) Add(sum, loss []F, t tile.Tile[F]) {
	dz := n.computeLogits(t.X)
	addTileLoss(loss, dz, t) // Eq. 9
	if n.gradients == nil {
		return
	}
	// Backpropagation.
	appendLayerViews(n.gradients[:0], n.shape, sum)
	for l := len(n.layers) - 1; l >= 0; l-- {
		n.layers[l].accumulateGradient(n.gradients[l], dz)
		if l > 0 {
			dz = n.layers[l].propagateBackward(dz)
		}
	}
}

// Flush implements [tile.Worker]. It adds the buffered terms of the gradient to sum.
func (n *network[F]) Flush(sum []F) {
	if n.gradients == nil {
		return
	}
	for l, gradient := range appendLayerViews(n.gradients[:0], n.shape, sum) {
		n.layers[l].dw.Flush(gradient.w)
		n.layers[l].dFactors.Flush(gradient.factors)
	}
}

func (s *layerState[F]) isQuadratic() bool { return s.factors.Rows > 0 }

// propagateForward returns the layer's output for the input a.
func (s *layerState[F]) propagateForward(a simd.Matrix[F], rank int, activation simd.Op) simd.Matrix[F] {
	s.a = a
	if !s.isQuadratic() {
		simd.Mul(s.z, s.w, a, activation) // Eq. 5
		return s.z
	}
	// Eq. 6: z = Σ zᵣ∘zg + wb·(a∘a) + c.
	simd.Mul(s.zFactors, s.factors, a, simd.Set)
	op := simd.Set
	for i := range rank {
		zr, zg := sliceProduct(s.zFactors, s.z.Rows, i)
		simd.MulElements(s.z.Data, 1, zr.Data, zg.Data, op)
		op = simd.Add
	}
	simd.MulElements(s.aSquared.Data, 1, a.Data, a.Data, simd.Set)
	simd.Mul(s.z, s.w, s.aSquared, simd.Add|activation)
	return s.z
}

// accumulateGradient adds the gradient of the layer's weights to gradient, given
// dz, the gradient of z.
func (s *layerState[F]) accumulateGradient(gradient layerView[F], dz simd.Matrix[F]) {
	if !s.isQuadratic() {
		s.dw.Add(gradient.w, dz, s.a) // Eq. 11
		return
	}
	// Eq. 13, with dzᵣ = zg∘dz and dzg = zᵣ∘dz.
	half := len(s.zFactors.Data) / 2
	simd.MulElements(s.dzFactors.Data[:half], 1, s.zFactors.Data[half:], dz.Data, simd.Set)
	simd.MulElements(s.dzFactors.Data[half:], 1, s.zFactors.Data[:half], dz.Data, simd.Set)
	s.dFactors.Add(gradient.factors, s.dzFactors, s.a)
	s.dw.Add(gradient.w, dz, s.aSquared)
}

// propagateBackward returns the dz of the previous layer. It must follow
// accumulateGradient, whose inputs it overwrites. The mask a > 0 is Eq. 10.
func (s *layerState[F]) propagateBackward(dz simd.Matrix[F]) simd.Matrix[F] {
	if !s.isQuadratic() {
		simd.MulT(s.a, s.w, dz, s.a.Data, simd.Set) // Eq. 12
		return s.a
	}
	// Eq. 14: da = 2a∘(wbᵀ·dz) + wᵣᵀ·dzᵣ + wgᵀ·dzg.
	da := s.aSquared
	simd.MulT(da, s.w, dz, nil, simd.Set)
	simd.MulElements(da.Data, 2, da.Data, s.a.Data, simd.Set)
	simd.MulT(da, s.factors, s.dzFactors, s.a.Data, simd.Add)
	return da
}
