package onnx

// addEnsembleProbabilities adds the encoders and the models of an ensemble, for the clipped rows x.
func (m *storedModel) addEnsembleProbabilities(g *graph, x, isMissing tensor) (tensor, error) {
	var shares []any
	for _, group := range m.Groups {
		inputs := addTerms(g, x, isMissing, group.Terms)
		for _, member := range group.Models {
			model, err := decodeModel(member.Body)
			if err != nil {
				return "", err
			}
			p, err := model.addProbabilities(g, member.Kind, inputs)
			if err != nil {
				return "", err
			}
			shares = append(shares, g.applyOp("Mul", p, member.Weight))
		}
	}
	powers := g.applyOp("Pow", g.applyOp("Sum", shares...), m.InverseTemperature)
	return g.applyOp("Div", powers, g.sumAxis(powers, 1)), nil
}

// addTerms adds an encoder. Its three functions are cases of u/√(1 + curvature·u²), for t clipped to u in [low, high].
func addTerms(g *graph, x, isMissing tensor, terms [][7]float64) tensor {
	const maxMagnitude = 1e150 // so that u² is finite
	var features []int
	var shift, scale, gain, offset, fill, low, high, curvature []float64
	for _, t := range terms {
		function := [][3]float64{{-maxMagnitude, maxMagnitude, 0}, {-maxMagnitude, maxMagnitude, 1.0 / 9}, {0, 1, 0}}[int(t[1])]
		low, high, curvature = append(low, function[0]), append(high, function[1]), append(curvature, function[2])
		features, shift, scale = append(features, int(t[0])), append(shift, t[2]), append(scale, t[3])
		gain, offset, fill = append(gain, t[4]), append(offset, t[5]), append(fill, t[6])
	}
	u := g.clipValues(g.applyOp("Mul", g.applyOp("Sub", g.gatherColumns(x, features), shift), scale), low, high)
	values := g.applyOp("Div", u, g.applyOp("Sqrt", g.applyOp("Add", g.applyOp("Mul", g.computeSquare(u), curvature), 1.0)))
	return g.applyOp("Where", g.gatherColumns(isMissing, features), fill, g.applyOp("Add", g.applyOp("Mul", values, gain), offset))
}
