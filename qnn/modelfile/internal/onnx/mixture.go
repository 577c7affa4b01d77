package onnx

import (
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
)

// addMixtureProbabilities adds a mixture, for the scaled rows a. It omits the terms that are equal in all components.
func (m *storedModel) addMixtureProbabilities(g *graph, a, isMissing tensor) tensor {
	var logWeights []float64
	for _, component := range m.Gaussians {
		logWeights = append(logWeights, math.Log(component.Weight))
	}
	isCategorical := make([]bool, len(m.Schema.Features))
	for _, c := range m.Categorical {
		for _, j := range c.Features {
			isCategorical[j] = true
		}
	}
	var continuous []int
	for j := range isCategorical {
		if !isCategorical[j] {
			continuous = append(continuous, j)
		}
	}
	scores := g.applyOp("Add", g.applyOp("Mul", g.gatherColumns(g.castTensor(doubleType, isMissing), []int{0}), 0.0), logWeights) // one row for each row of a
	if continuous != nil {
		scores = g.applyOp("Add", scores, m.addGaussianScores(g, g.gatherColumns(a, continuous), g.gatherColumns(isMissing, continuous)))
	}
	if len(m.Gaussians[0].Probabilities) > 0 {
		scores = g.applyOp("Add", scores, m.addLevelScores(g, a, isMissing))
	}
	posteriors := g.applyOp("Softmax", scores)
	if m.ClassGaussians == nil {
		return posteriors
	}
	var membership []float64
	for class, count := range m.ClassGaussians {
		row := make([]float64, len(m.ClassGaussians))
		row[class] = 1
		membership = append(membership, slices.Repeat(row, count)...)
	}
	return g.applyOp("MatMul", posteriors, g.addConstant(membership, len(m.Gaussians), len(m.ClassGaussians)))
}

// addLevelScores returns the log probability of the categorical cells in each component.
func (m *storedModel) addLevelScores(g *graph, a, isMissing tensor) tensor {
	// A level's indicator is slope·a + intercept if lower < a ≤ upper, and otherwise 0.
	var features, firstFeatures []int // a column is missing if its first feature is
	var lower, upper, slopes, intercepts, logProbabilities []float64
	s := qnn.Scaler{Shift: m.Scaler.Shift, Scale: m.Scaler.Scale, Low: m.Scaler.Low, High: m.Scaler.High}
	for _, c := range m.Categorical {
		for i := 0; c.OneHot && i < len(c.Features); i++ {
			features, lower, upper = append(features, c.Features[i]), append(lower, 0), append(upper, math.Inf(1))
			slopes, intercepts = append(slopes, 1), append(intercepts, 0)
		}
		bound := math.Inf(-1)
		for i, level := range c.Levels {
			if lower, bound = append(lower, bound), math.Inf(1); i+1 < len(c.Levels) {
				bound = s.Apply(c.Features[0], level[1]/2+c.Levels[i+1][0]/2)
			}
			features, upper, slopes, intercepts = append(features, c.Features[0]), append(upper, bound), append(slopes, 0), append(intercepts, 1)
		}
		firstFeatures = append(firstFeatures, slices.Repeat(c.Features[:1], len(features)-len(firstFeatures))...)
	}
	for level := range features {
		for _, component := range m.Gaussians {
			logProbability := m.UnknownLogProbability
			if p := component.Probabilities[level]; p > 0 {
				logProbability = math.Log(p)
			}
			logProbabilities = append(logProbabilities, logProbability)
		}
	}
	cells := g.gatherColumns(a, features)
	isOutside := g.applyOp("Or", g.applyOp("LessOrEqual", cells, lower), g.applyOp("Greater", cells, upper))
	if m.Scaler.Fill == nil {
		isOutside = g.applyOp("Or", isOutside, g.gatherColumns(isMissing, firstFeatures))
	}
	indicators := g.applyOp("Where", isOutside, 0.0, g.applyOp("Add", g.applyOp("Mul", cells, slopes), intercepts))
	return g.applyOp("MatMul", indicators, g.addConstant(logProbabilities, len(features), len(m.Gaussians)))
}
