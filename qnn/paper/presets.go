// Package paper provides the protocols and published tables of the two papers
// that the notebooks reproduce:
//
//   - Qi and Wang (2022), "Superiority of quadratic over conventional neural
//     networks for classification of gaussian mixture data",
//     doi:10.1186/s42492-022-00118-z;
//   - Camps-Valls et al., "Enhancing Decision-Based Neural Networks Through Local
//     Competition". The names that contain DBNN or SCH refer to this paper.
//
// A preset is an ordinary Config, which can be printed, modified and fitted. A
// study runs one experiment, and compares its results with the published ones,
// which fields and table headers call "printed".
//
// Details that Qi and Wang do not specify are taken from their public code,
// github.com/tianrui-qi/QuadraticNeurons.
package paper

import (
	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/gmm"
	"github.com/qnnlab/qnnlab/qnn/internal/sampling"
	"github.com/qnnlab/qnnlab/qnn/nn"
)

// Training returns the configuration of Q(D-K) for Table 1: unscaled features,
// small initial weights, and full-batch Adam with no regularization. Training
// stops after 500 steps without a new minimum loss, or after 20,000 steps, and
// returns the final weights. The paper monitors the validation loss, so set
// Validation.
func Training() nn.Config {
	return nn.Config{
		Unscaled: true, Start: nn.Small, Penalty: qnn.Off,
		Optimizer: nn.Adam, Rate: 0.01, Batch: qnn.Off,
		Steps: 20_000, CheckEvery: 1, Patience: 500, Tolerance: qnn.Off, KeepLast: true,
	}
}

// RepeatedTraining returns the variant of Training for Tables 2 and 4. It
// evaluates the loss every 500 steps, and stops at the first evaluation that is
// not a new minimum.
func RepeatedTraining() nn.Config {
	c := Training()
	c.CheckEvery, c.Patience = 500, 1
	return c
}

// Networks returns the paper's four networks for D features and K classes: C(D-K),
// C(D-10-K), C(D-100-K) and Q(D-K). All fields except Neuron, Hidden and Rank are
// copied from training.
func Networks(training nn.Config) []nn.Config {
	newNetwork := func(neuron nn.Neuron, hidden ...int) nn.Config {
		c := training
		c.Neuron, c.Hidden, c.Rank = neuron, hidden, 0
		return c
	}
	return []nn.Config{newNetwork(nn.Conventional), newNetwork(nn.Conventional, 10), newNetwork(nn.Conventional, 100), newNetwork(nn.Quadratic)}
}

// EM returns the paper's EM configuration; the caller must set K. It uses one
// initialization, with standard normal means and identity covariances, on unscaled
// features. It has no variance floor, and stops when the means change by less than
// 1e-8 or after 500 iterations.
func EM() gmm.Config {
	return gmm.Config{Start: gmm.StandardNormal, Unscaled: true, Continuous: true, Floor: qnn.Off, Movement: 1e-8, Iterations: 500}
}

// Split shuffles the rows of d, and partitions them into 50%, 20% and 30%. As in
// the paper, it ignores Groups.
func Split(d *qnn.Dataset, seed uint64) (train, validation, test *qnn.Dataset) {
	train, rest := splitIgnoringGroups(d, 0.5, seed)
	validation, test = splitIgnoringGroups(rest, 0.4, seed)
	return train, validation, test
}

// splitIgnoringGroups splits d as Dataset.Split does when Groups is nil. The
// subsets retain their Groups.
func splitIgnoringGroups(d *qnn.Dataset, fraction float64, seed uint64) (first, rest *qnn.Dataset) {
	rowCount, _ := d.Dims()
	firstRows, restRows, err := sampling.Rows{Count: rowCount}.Split(fraction, seed)
	if err != nil {
		return d.Split(fraction, seed) // also fails, and sets Err in both subsets
	}
	return d.Subset(firstRows), d.Subset(restRows)
}
