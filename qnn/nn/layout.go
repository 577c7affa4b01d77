package nn

import "github.com/qnnlab/qnnlab/qnn/internal/simd"

// A layerView is one layer's part of a flat vector of weights or gradients. Each
// matrix has a row for each linear form, and the bias as its last column.
type layerView[F simd.Float] struct {
	factors simd.Matrix[F] // wᵣ for each product and neuron, then wg likewise
	w       simd.Matrix[F] // w in Eq. 5, or wb in Eq. 6
}

// appendLayerViews appends to views a view of each layer of the vector theta.
func appendLayerViews[F simd.Float](views []layerView[F], s shape, theta []F) []layerView[F] {
	for l, neuronCount := range s.Sizes[1:] {
		m := simd.Matrix[F]{Data: theta, Rows: (2*s.Rank + 1) * neuronCount, Cols: s.Sizes[l] + 1}
		views = append(views, layerView[F]{m.Slice(0, m.Rows-neuronCount), m.Slice(m.Rows-neuronCount, m.Rows)})
		theta = theta[m.Rows*m.Cols:]
	}
	return views
}

// sliceProduct returns the rows of m that belong to the two factors of product i.
// The rows of m are ordered as those of layerView.factors.
func sliceProduct[F simd.Float](m simd.Matrix[F], neuronCount, i int) (r, g simd.Matrix[F]) {
	start := i * neuronCount
	return m.Slice(start, start+neuronCount), m.Slice(m.Rows/2+start, m.Rows/2+start+neuronCount)
}

// listBiasIndexes returns the index of each neuron's additive bias: b in Eq. 5, or c
// in Eq. 6. The biases br and bg multiply weights, and so are not among them.
func (s shape) listBiasIndexes() (indexes []int) {
	end := 0
	for l, neuronCount := range s.Sizes[1:] {
		stride := s.Sizes[l] + 1
		end += (2*s.Rank + 1) * neuronCount * stride
		for neuron := range neuronCount {
			indexes = append(indexes, end-1-(neuronCount-1-neuron)*stride)
		}
	}
	return indexes
}

// makeWeightVector returns zero weights, aligned and padded for package simd.
func makeWeightVector[F simd.Float](s shape) []F {
	return simd.MakeAligned[F](simd.PadToBlock[F](s.countParameters()))
}

// copyPadded returns a copy of theta that is aligned and padded for package simd.
func copyPadded[To, From simd.Float](s shape, theta []From) []To {
	return convertFloats(makeWeightVector[To](s), theta)
}

// convertFloats converts min(len(dst), len(src)) elements of src into dst, and returns dst.
func convertFloats[To, From simd.Float](dst []To, src []From) []To {
	for i := range min(len(dst), len(src)) {
		dst[i] = To(src[i])
	}
	return dst
}
