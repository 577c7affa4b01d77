package dbnn

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// A Subnet holds the nodes of one class, in the units of the raw rows.
type Subnet struct {
	// W has a row for each node. For the Radial basis that is the node's center,
	// although distances from it are measured in scaled features.
	W    *mat.Dense
	Bias []float64 // nil for the Radial basis

	// Wins counts, for each node, the training rows of the class for which it is
	// the local winner. Of more than 100,000 rows, that many are sampled.
	Wins []int
}

// Subnets returns a copy of the subnet of each class. That of a class with no
// training rows is all zeros, and never wins.
func (m *Model) Subnets() []Subnet {
	if m.getCore() == nil {
		return nil
	}
	data := &m.data
	shift, scale := data.Scaler.Shift, data.Scaler.Scale
	subnets := make([]Subnet, len(data.ClassRowCounts))
	for class := range subnets {
		subnet := Subnet{W: mat.NewDense(data.NodesPerClass, len(shift), nil), Wins: slices.Clone(data.getWinCounts(class))}
		for k := range data.NodesPerClass {
			w, rawWeights := data.getNodeWeights(class, k), subnet.W.RawRowView(k)
			bias := float64(w[len(rawWeights)])
			for j := range rawWeights {
				if data.BasisFunction.Basis != Radial {
					rawWeights[j] = float64(w[j]) * scale[j]
					bias -= rawWeights[j] * shift[j]
				} else if rawWeights[j] = shift[j]; scale[j] != 0 {
					rawWeights[j] += float64(w[j]) / scale[j]
				}
			}
			if data.BasisFunction.Basis != Radial {
				subnet.Bias = append(subnet.Bias, bias)
			}
		}
		subnets[class] = subnet
	}
	return subnets
}

// Subclusters returns the model that labels a row with its global winner instead
// of that node's class. Node k of class c, counted from 0, has the label
// c·Nodes + k, and a name such as "setosa/2" for k = 1.
func (m *Model) Subclusters() *Model {
	if m.getCore() == nil {
		return new(Model)
	}
	data := m.data
	data.Schema.Classes, data.ClassRowCounts, data.NodesPerClass = nil, nil, 1
	for class, name := range m.data.Schema.Classes {
		for k := range m.data.NodesPerClass {
			data.Schema.Classes = append(data.Schema.Classes, fmt.Sprintf("%s/%d", name, k+1))
			data.ClassRowCounts = append(data.ClassRowCounts, m.data.ClassRowCounts[class])
		}
	}
	return newModel(data)
}
