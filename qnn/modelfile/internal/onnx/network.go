package onnx

// addNetworkScores adds the layers of a network, for the scaled rows a.
func (m *storedModel) addNetworkScores(g *graph, a tensor) (z tensor) {
	rank, weights := m.Shape.Rank, m.Weights
	for l, neuronCount := range m.Shape.Sizes[1:] {
		if l > 0 {
			a = g.applyOp("Max", z, 0.0)
		}
		inputCount := m.Shape.Sizes[l]
		blockSize := neuronCount * (inputCount + 1)
		applyBlock := func(i int, input tensor) tensor {
			return g.applyAffine(input, weights[i*blockSize:][:blockSize], inputCount)
		}
		if rank == 0 {
			z = applyBlock(0, a)
		} else {
			z = applyBlock(2*rank, g.computeSquare(a))
		}
		for i := range rank {
			z = g.applyOp("Add", z, g.applyOp("Mul", applyBlock(i, a), applyBlock(rank+i, a)))
		}
		weights = weights[(2*rank+1)*blockSize:]
	}
	return z
}

// addDBNNScores adds the local winners of a DBNN, for the scaled rows a.
func (m *storedModel) addDBNNScores(g *graph, a tensor) tensor {
	const polynomialBasis, emptyClassScore = 1, -1e30
	u := g.applyAffine(a, m.Weights, len(m.Schema.Features))
	if m.Function.Basis == polynomialBasis && m.Function.Degree%2 == 0 {
		u = g.applyOp("Abs", u)
	}
	offsets := make([]float64, len(m.ClassRows))
	for class, rowCount := range m.ClassRows {
		if rowCount == 0 {
			offsets[class] = emptyClassScore
		}
	}
	winners := g.applyOp("ReduceMax", g.applyOp("Reshape", u, []int{0, len(offsets), m.Nodes}), newAttribute("axes", []int{2}), newAttribute("keepdims", 0))
	return g.applyOp("Add", g.applyOp("Mul", winners, m.Sharpness), offsets)
}
