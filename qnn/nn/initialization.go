package nn

import (
	"math"
	"math/rand/v2"

	"github.com/qnnlab/qnnlab/qnn/internal/simd"
)

// initializeSmall returns the weight initialization of [Small].
func (s shape) initializeSmall(rng *rand.Rand) []float32 {
	theta := makeWeightVector[float32](s)
	for _, layer := range appendLayerViews(nil, s, theta) {
		drawNormalWeights(layer.factors, 0.01, rng)
		drawNormalWeights(layer.w, 0.01, rng)
	}
	return theta
}

// initializeNearLinear returns the weight initialization of [NearLinear]: the neutral
// weights with noise, He initialization of the linear part of each hidden layer,
// and outputBiases as the additive biases of the last layer.
func (s shape) initializeNearLinear(outputBiases []float32, rng *rand.Rand) []float32 {
	theta := s.makeNeutralWeights()
	layers := appendLayerViews(nil, s, theta)
	for l, layer := range layers {
		fanInScale, linear := 1/math.Sqrt(float64(s.Sizes[l])), layer.w
		if s.Rank > 0 {
			drawNormalWeights(layer.factors, 0.01*fanInScale, rng)
			linear, _ = sliceProduct(layer.factors, layer.w.Rows, 0)
		}
		switch {
		case l < len(layers)-1:
			drawNormalWeights(linear, math.Sqrt2*fanInScale, rng) // preserves the variance through ReLU
		case l > 0:
			drawNormalWeights(linear, 0.1*fanInScale, rng)
		}
	}
	output := layers[len(layers)-1].w
	for k, bias := range outputBiases {
		output.Row(k)[output.Cols-1] = bias
	}
	return theta
}

// makeNeutralWeights returns the weights at which the network outputs zero and each
// neuron is linear in wr: bg is 1 in each neuron's first product, and all else is 0.
func (s shape) makeNeutralWeights() []float32 {
	theta := makeWeightVector[float32](s)
	if s.Rank == 0 {
		return theta
	}
	for _, layer := range appendLayerViews(nil, s, theta) {
		_, wg := sliceProduct(layer.factors, layer.w.Rows, 0)
		for i := range wg.Rows {
			wg.Row(i)[wg.Cols-1] = 1
		}
	}
	return theta
}

// drawNormalWeights draws all of m but its bias column from N(0, stdDev²).
func drawNormalWeights(m simd.Matrix[float32], stdDev float64, rng *rand.Rand) {
	for i := range m.Rows {
		for j := range m.Cols - 1 {
			m.Row(i)[j] = float32(stdDev * rng.NormFloat64())
		}
	}
}

// addWeights adds to the neutral weights theta of a single layer those of a layer of the same
// or a lower rank, and replaces the additive biases. Any noise in theta remains, which
// moves a product off the saddle point at zero.
func (s shape) addWeights(theta []float32, source modelData) {
	dst, src := appendLayerViews(nil, s, theta)[0], appendLayerViews(nil, source.Shape, source.Weights)[0]
	neuronCount, biasIndex := dst.w.Rows, dst.w.Cols-1
	copy(dst.w.Data, src.w.Data)
	if source.Shape.Rank == 0 && s.Rank > 0 { // w becomes wᵣ
		wr, _ := sliceProduct(dst.factors, neuronCount, 0)
		for k := range neuronCount {
			copy(wr.Row(k), dst.w.Row(k)[:biasIndex])
			clear(dst.w.Row(k)[:biasIndex])
		}
	}
	for i := range source.Shape.Rank {
		dstR, dstG := sliceProduct(dst.factors, neuronCount, i)
		srcR, srcG := sliceProduct(src.factors, neuronCount, i)
		for j := range dstR.Data {
			dstR.Data[j] += srcR.Data[j]
			if j%dst.w.Cols == biasIndex {
				dstG.Data[j] = 0
			}
			dstG.Data[j] += srcG.Data[j]
		}
	}
}

// convertToQuadratic returns a single layer as a quadratic one with the same scores.
func (d modelData) convertToQuadratic() modelData {
	if d.Shape.Rank > 0 {
		return d
	}
	s := shape{d.Shape.Sizes, 1}
	theta := s.makeNeutralWeights()
	s.addWeights(theta, d)
	d.Shape, d.Weights = s, theta
	return d
}
