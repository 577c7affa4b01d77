package onnx

import "math"

// addGaussianScores returns Σⱼ log Wⱼⱼ - ½‖W(a - μ)‖² for each row a of the continuous features and each component.
// If the scaler has no Fill, it marginalizes the missing cells.
func (m *storedModel) addGaussianScores(g *graph, a, isMissing tensor) tensor {
	k, d, isDiagonal := len(m.Gaussians), len(m.Gaussians[0].Mean), 2 <= m.Form && m.Form <= 7
	var means, whiteners []float64
	logDiagonals, logDeterminants := make([]float64, d*k), make([]float64, k)
	for c, component := range m.Gaussians {
		means = append(means, component.Mean...)
		for j := range d {
			row := component.Whitener[j : j+1]
			if !isDiagonal {
				row = component.Whitener[j*(j+1)/2:][:j+1]
			}
			if whiteners = append(whiteners, row...); !isDiagonal {
				whiteners = append(whiteners, make([]float64, d-len(row))...)
			}
			logDiagonals[j*k+c] = math.Log(row[len(row)-1])
			logDeterminants[c] += logDiagonals[j*k+c]
		}
	}
	centered := g.applyOp("Sub", a, g.addConstant(means, k, 1, d)) // components × rows × features
	if m.Scaler.Fill == nil {
		centered = g.applyOp("Where", isMissing, 0.0, centered)
	}
	var w, whitened tensor
	if isDiagonal {
		whitened = g.applyOp("Mul", centered, g.addConstant(whiteners, k, 1, d))
	} else {
		w = g.transposeMatrices(g.addConstant(whiteners, k, d, d))
		whitened = g.applyOp("MatMul", centered, w)
	}
	scores := g.applyOp("Transpose", g.applyOp("Mul", g.applyOp("Squeeze", g.sumAxis(g.computeSquare(whitened), 2), []int{2}), -0.5))
	if m.Scaler.Fill == nil && isDiagonal {
		scores = g.applyOp("Sub", scores, g.applyOp("MatMul", g.castTensor(doubleType, isMissing), g.addConstant(logDiagonals, d, k)))
	} else if m.Scaler.Fill == nil {
		scores = marginalizeRows(g, scores, whitened, w, isMissing, k)
	}
	return g.applyOp("Add", scores, logDeterminants)
}

// marginalizeRows replaces the scores of the incomplete rows. Integrating over the missing cells m removes from the whitened
// row its projection on the rows m of Wᵀ, and divides the density by the volume that they span. Gram-Schmidt
// orthogonalization gives both. transposed holds Wᵀ for each component.
func marginalizeRows(g *graph, scores, whitened, transposed, isMissing tensor, componentCount int) tensor {
	listIndexes := func(g *graph, isSelected tensor) tensor {
		return g.applyOp("Reshape", g.applyOp("NonZero", isSelected), []int{-1})
	}
	// The first row is always included, as a loop of no iterations has no output shape.
	missingCounts := g.applyOp("Slice", g.applyOp("Reshape", g.sumAxis(g.castTensor(doubleType, isMissing), 1), []int{-1}), []int{1}, []int{math.MaxInt})
	rows := listIndexes(g, g.castTensor(boolType, g.applyOp("Concat", []float64{1}, missingCounts, newAxis(0))))
	updates := g.addLoop(g.applyOp("Size", rows), nil, func(g *graph, i tensor, _ []tensor) []tensor {
		row := g.applyOp("Gather", rows, i)
		missing := listIndexes(g, g.applyOp("Gather", isMissing, row))
		initial := []tensor{
			g.applyOp("Unsqueeze", g.applyOp("Gather", whitened, row, newAxis(1)), []int{1}),
			g.applyOp("Gather", transposed, missing, newAxis(1)),
			g.addConstant(make([]float64, componentCount), componentCount, 1, 1),
		}
		final := g.addLoop(g.applyOp("Size", missing), initial, func(g *graph, j tensor, carried []tensor) []tensor {
			residual, directions, logVolume := carried[0], carried[1], carried[2]
			direction := g.applyOp("Unsqueeze", g.applyOp("Gather", directions, j, newAxis(1)), []int{1})
			length := g.applyOp("Sqrt", g.sumAxis(g.computeSquare(direction), 2))
			unit := g.applyOp("Div", direction, length)
			removeProjection := func(x tensor) tensor {
				return g.applyOp("Sub", x, g.applyOp("Mul", g.sumAxis(g.applyOp("Mul", x, unit), 2), unit))
			}
			return []tensor{removeProjection(residual), removeProjection(directions), g.applyOp("Add", logVolume, g.applyOp("Log", length))}
		})
		return []tensor{g.applyOp("Reshape", g.applyOp("Sub", g.applyOp("Mul", g.sumAxis(g.computeSquare(final[0]), 2), -0.5), final[2]), []int{-1})}
	})
	return g.applyOp("ScatterND", scores, g.applyOp("Unsqueeze", rows, []int{1}), updates[0])
}

// transposeMatrices transposes each matrix of a stack.
func (g *graph) transposeMatrices(x tensor) tensor {
	return g.applyOp("Transpose", x, newAttribute("perm", []int{0, 2, 1}))
}
