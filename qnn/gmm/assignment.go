package gmm

import (
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/weighting"
	"gonum.org/v1/gonum/floats"
)

// CorrectOrder matches the components to the classes of d by Algorithm 1: it swaps
// the classes of two components whenever that increases the accuracy on d, for at most
// 20 passes over the pairs. That can end at a local optimum; [Model.Assign] finds the global one.
func (m *Model) CorrectOrder(d *qnn.Dataset) (*Classifier, error) {
	return m.matchClasses(d, swapGreedily)
}

// Assign matches each class of d to a different component by the Hungarian algorithm,
// maximizing the accuracy on d. An unmatched component is assigned to the most frequent
// class among its rows; an unmatched class is never predicted.
func (m *Model) Assign(d *qnn.Dataset) (*Classifier, error) {
	return m.matchClasses(d, solveAssignment)
}

// matchClasses returns m as a classifier. solve receives the contingency table of components
// and classes, padded to a square matrix, and returns a distinct column index for each row.
func (m *Model) matchClasses(d *qnn.Dataset, solve func(gain [][]float64) []int) (*Classifier, error) {
	if err := d.ValidateForTraining(); err != nil {
		return nil, err
	}
	clusters, err := m.Predict(d)
	if err != nil {
		return nil, err
	}
	data := m.data
	data.Schema.Classes = d.Schema().Classes
	classCount := len(data.Schema.Classes)
	gain := make([][]float64, max(m.K(), classCount))
	for k := range gain {
		gain[k] = make([]float64, len(gain))
	}
	for i, k := range clusters {
		gain[k][d.Y[i]] += weighting.Weights(d.Weights).GetWeight(i)
	}
	for _, row := range gain { // a padding column represents the row's most frequent class
		copy(row[classCount:], makeFilled(len(row)-classCount, floats.Max(row)))
	}
	classGaussians := make([][]gaussian, classCount)
	for k, class := range solve(gain)[:m.K()] {
		if class >= classCount {
			class = floats.MaxIdx(gain[k])
		}
		classGaussians[class] = append(classGaussians[class], data.gaussians[k])
	}
	data.gaussians, data.classComponentCounts = flattenComponents(classGaussians)
	return &Classifier{newMixture(data)}, nil
}

// flattenComponents returns the concatenation of classGaussians and the length of each element.
func flattenComponents(classGaussians [][]gaussian) (gaussians []gaussian, componentCounts []int) {
	for _, members := range classGaussians {
		componentCounts = append(componentCounts, len(members))
	}
	return slices.Concat(classGaussians...), componentCounts
}

// swapGreedily implements Algorithm 1. A swap does not change the clusters, so gain
// determines its effect on the accuracy.
func swapGreedily(gain [][]float64) []int {
	const maxPasses = 20
	classes := make([]int, len(gain))
	for k := range classes {
		classes[k] = k
	}
	for pass, swapped := 0, true; pass < maxPasses && swapped; pass++ {
		swapped = false
		for i := range classes {
			for j := range classes {
				if gain[i][classes[j]]+gain[j][classes[i]] > gain[i][classes[i]]+gain[j][classes[j]] {
					classes[i], classes[j], swapped = classes[j], classes[i], true
				}
			}
		}
	}
	return classes
}

// solveAssignment returns the permutation that maximizes Σᵢ gain[i][matchedColumn[i]], by the
// Hungarian algorithm in O(n³) time. It matches one row at a time along a shortest augmenting path.
func solveAssignment(gain [][]float64) (matchedColumn []int) {
	n := len(gain)
	matchedColumn = make([]int, n)
	matchedRow := slices.Repeat([]int{-1}, n)
	// For the matched rows i, rowPotential[i] + columnPotential[j] >= gain[i][j], with equality at j = matchedColumn[i].
	rowPotential, columnPotential := make([]float64, n), make([]float64, n)
	for root := range n {
		slack, predecessor, visited := makeFilled(n, math.Inf(1)), make([]int, n), make([]bool, n)
		column := -1
		for row := root; row >= 0; row = matchedRow[column] {
			column = -1
			for j := range n {
				if reducedCost := rowPotential[row] + columnPotential[j] - gain[row][j]; !visited[j] && reducedCost < slack[j] {
					slack[j], predecessor[j] = reducedCost, row
				}
				if !visited[j] && (column < 0 || slack[j] < slack[column] || slack[j] == slack[column] && matchedRow[j] < 0) {
					column = j
				}
			}
			delta := slack[column]
			rowPotential[root] -= delta
			for j := range n {
				if slack[j] -= delta; visited[j] {
					rowPotential[matchedRow[j]] -= delta
					columnPotential[j] += delta
				}
			}
			visited[column] = true
		}
		for row := -1; row != root; { // augment the matching along the path
			row = predecessor[column]
			matchedRow[column], matchedColumn[row], column = row, column, matchedColumn[row]
		}
	}
	return matchedColumn
}
