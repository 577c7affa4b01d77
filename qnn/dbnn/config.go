// Package dbnn fits decision-based neural networks (Kung and Taur, 1995), with
// the local competition of Camps-Valls et al., "Enhancing Decision-Based Neural
// Networks Through Local Competition".
//
// Each class has a subnet of nodes, and each node a basis function Θ(x, w). The
// node with the largest Θ in a subnet is its local winner. The largest of those
// is the global winner, whose subnet gives the predicted class. Training visits
// one row at a time. When a row of class i is classified as j, subnet i gets
// reinforced learning and subnet j antireinforced learning:
//
//	w += η∇Θ  the local winner of i    w += γ∇Θ  the other nodes of i
//	w -= η∇Θ  the local winner of j    w -= γ∇Θ  the other nodes of j
//
// That is the paper's ESCH-DBNN (Eqs. 3 to 6). With Gamma set to qnn.Off it is
// the SCH-DBNN, and with one node per class the plain DBNN (Eqs. 1 and 2).
//
// By default, a fit adds three things that the paper does not have: k-means
// initialization, a margin, and Polyak averaging of the weights. Spread, Margin
// and KeepLast turn them off.
package dbnn

import (
	"cmp"
	"fmt"

	"github.com/qnnlab/qnnlab/qnn/internal/setting"
)

// Config describes a network and how to train it. The zero value needs no tuning.
type Config struct {
	Basis  Basis   // Linear (default), Polynomial or Radial
	Nodes  int     // in each class's subnet; default 8
	Degree int     // d of the Polynomial basis; default 2
	Width  float64 // σ of the Radial basis; by default, the typical distance from a row to its node

	Rate   float64 // η, the local winners' learning rate; by default, set from the norms of the rows
	Gamma  float64 // γ, the other nodes' learning rate; default Rate/20; qnn.Off for none
	Epochs int     // the maximum number of passes over the rows; default 50

	// Margin is the amount by which the activation of a training row's own subnet
	// must exceed the others for the row to cause no update; qnn.Off is 0.
	// The default is 1 for the Linear basis, 0.2/d for Polynomial, 0.4σ² for Radial.
	Margin float64

	// Spread, if positive, initializes each weight and bias uniformly between
	// ±Spread, and qnn.Off initializes them to zero. By default, and always with the
	// Radial basis, the nodes are initialized from the k-means clusters of their class.
	Spread float64

	// Standardize scales the features by the mean and standard deviation of all their
	// cells, and clips none. The default is [qnn.Dataset.FitRobustScaler].
	Standardize bool
	Unscaled    bool // neither scale nor clip the features

	KeepLast bool   // return the last weights, not their Polyak average
	Seed     uint64 // selects the random numbers; equal seeds give equal results
}

func (c Config) validateFields() error {
	if err := cmp.Or(
		basisFunction{c.Basis, c.Degree, c.Width}.validateParameters("Config"),
		setting.CheckPositive("Config.Nodes", c.Nodes),
		setting.CheckPositive("Config.Epochs", c.Epochs),
		setting.CheckPositive("Config.Rate", c.Rate),
		setting.CheckPositiveOrOff("Config.Gamma", c.Gamma),
		setting.CheckPositiveOrOff("Config.Margin", c.Margin),
		setting.CheckPositiveOrOff("Config.Spread", c.Spread),
	); err != nil {
		return fmt.Errorf("dbnn: %w", err)
	}
	return nil
}
