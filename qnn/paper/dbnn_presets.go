package paper

import (
	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/dbnn"
	"github.com/qnnlab/qnnlab/qnn/eval"
)

// ESCH returns the enhanced subcluster DBNN of Camps-Valls et al., Eqs. 3 to 6,
// without the extensions that a zero dbnn.Config enables: it has linear nodes,
// random initialization, no margin and plain standardization, and returns the final weights. The paper
// specifies neither the epoch count nor the range of the initial weights; this
// preset uses 30 and ±1.
func ESCH(nodeCount int, eta, gamma float64) dbnn.Config {
	if gamma == 0 {
		gamma = qnn.Off
	}
	return dbnn.Config{Nodes: nodeCount, Rate: eta, Gamma: gamma, Epochs: 30, Spread: 1, Margin: qnn.Off, KeepLast: true, Standardize: true}
}

// SCH returns the subcluster DBNN of the paper's section 2: ESCH with γ = 0.
func SCH(nodeCount int, eta float64) dbnn.Config { return ESCH(nodeCount, eta, 0) }

// DBNN returns the basic network of Eqs. 1 and 2: SCH with one node per class.
func DBNN(eta float64) dbnn.Config { return SCH(1, eta) }

// DBNNFolds returns the paper's eight-fold cross-validation, which ignores Groups.
func DBNNFolds(seed uint64) eval.Folds { return eval.Folds{K: 8, Seed: seed, IgnoreGroups: true} }

// SCHGrid returns 18 configurations within the ranges that the paper searched: 1,
// 4 or 12 nodes, initial weights within ±0.1 or ±1, and η of 0.01, 0.1 or 1.
func SCHGrid(seed uint64) eval.Grid { return newDBNNGrid(seed, 0) }

// ESCHGrid returns 36 configurations: those of SCHGrid, with each γ of 0.001, 0.01
// and 0.1 that is less than η.
func ESCHGrid(seed uint64) eval.Grid { return newDBNNGrid(seed, 0.001, 0.01, 0.1) }

func newDBNNGrid(seed uint64, gammas ...float64) eval.Grid {
	grid := eval.Grid{Axes: eval.Axes{"Nodes": {1, 4, 12}, "Spread": {0.1, 1}, "Seed": {seed}}, Folds: DBNNFolds(seed)}
	for _, eta := range []float64{0.01, 0.1, 1} {
		for _, gamma := range gammas {
			if gamma < eta {
				grid.Learners = append(grid.Learners, ESCH(1, eta, gamma))
			}
		}
	}
	return grid
}
