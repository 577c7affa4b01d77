package dbnn

import (
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/qnn/internal/simd"
)

type matrix = simd.Matrix[float32]

// maskedActivation is the activation of a node that must not win.
const maskedActivation = -1e30

// lookaheadRowCount is the number of rows whose activations are computed together,
// at little more than the cost of one. Most rows cause no update; one that does
// invalidates the activations of the rows after it.
const lookaheadRowCount = 4

// A network is the form of a model during training. The learning rule is sequential
// in the rows, so it is vectorized over the nodes. Each row ends in a 1, for the bias.
type network struct {
	basisFunction
	subnetCount, nodesPerSubnet int
	eta, gamma                  float32 // the learning rates of the local winners and of the other nodes

	w matrix // a column for each node, subnet by subnet, and then padding

	// u holds each node's activation for each row of the last computeActivations.
	// The nodes compete on scores, which is |u| if Θ is even and otherwise aliases u.
	u, scores matrix

	stepSizes []float32 // the multiple of each node's gradient to add to it

	// Offsets to the scores, for alignToSubnet. Within the subnet and outside it,
	// marginOffsets is -margin and 0, and subnetMask is 0 and maskedActivation.
	marginOffsets, subnetMask []float32
}

func newNetwork(f basisFunction, subnetCount, nodesPerSubnet, featureCount int) *network {
	laneCount := simd.PadToCacheLine[float32](subnetCount * nodesPerSubnet)
	n := &network{
		basisFunction: f, subnetCount: subnetCount, nodesPerSubnet: nodesPerSubnet,
		w:             simd.NewMatrix[float32](featureCount+1, laneCount),
		u:             simd.NewMatrix[float32](lookaheadRowCount, laneCount),
		stepSizes:     simd.MakeAligned[float32](laneCount),
		marginOffsets: make([]float32, 2*laneCount),
		subnetMask:    slices.Repeat([]float32{maskedActivation}, 2*laneCount),
	}
	clear(n.subnetMask[laneCount : laneCount+nodesPerSubnet])
	biases := n.w.Row(featureCount)
	for node := n.countNodes(); node < laneCount; node++ {
		biases[node] = maskedActivation
	}
	n.scores = n.u
	if f.isEven() {
		n.scores.Data = slices.Repeat(biases, lookaheadRowCount) // masks the padding
	}
	return n
}

// countNodes returns the number of nodes, without the padding.
func (n *network) countNodes() int { return n.subnetCount * n.nodesPerSubnet }

// alignToSubnet returns the sliding window of offsets, one for each node, in which
// the nodesPerSubnet values at offsets[n.w.Cols:] fall on the nodes of subnet.
func (n *network) alignToSubnet(offsets []float32, subnet int) []float32 {
	return offsets[n.w.Cols-subnet*n.nodesPerSubnet:][:n.w.Cols]
}

func (n *network) setMargin(margin float32) {
	for k := range n.nodesPerSubnet {
		n.marginOffsets[n.w.Cols+k] = -margin
	}
}

// computeActivations sets u and scores for the first rowCount rows of the row-major
// matrix x. rowCount is at most lookaheadRowCount.
func (n *network) computeActivations(x []float32, rowCount int) {
	simd.Mul(n.u.Slice(0, rowCount), matrix{Data: x, Rows: rowCount, Cols: n.w.Rows}, n.w, simd.Set)
	for r := 0; r < rowCount && n.isEven(); r++ {
		scores := n.scores.Row(r)
		for node, u := range n.u.Row(r)[:n.countNodes()] {
			scores[node] = computeAbs(u)
		}
	}
}

// findLocalWinner returns the node of subnet with the largest score in row r of scores.
func (n *network) findLocalWinner(r, subnet int) int {
	return simd.ArgmaxWithOffset(n.scores.Row(r), n.alignToSubnet(n.subnetMask, subnet))
}

// applyLearningRule applies Eqs. 3 to 6 to each row of x in turn, given the subnet
// of its class, and counts the rows that caused an update.
func (n *network) applyLearningRule(x matrix, rowSubnets []int) (updateCount int) {
	r, validRowCount, laneCount := 0, 0, n.w.Cols // row i of x is row r of n.scores
	for i, subnet := range rowSubnets {
		if r++; r >= validRowCount {
			r, validRowCount = 0, min(lookaheadRowCount, len(rowSubnets)-i)
			n.computeActivations(x.Data[i*x.Cols:], validRowCount)
		}
		globalWinner := simd.ArgmaxWithOffset(n.scores.Data[r*laneCount:][:laneCount], n.alignToSubnet(n.marginOffsets, subnet))
		if start := subnet * n.nodesPerSubnet; start <= globalWinner && globalWinner < start+n.nodesPerSubnet {
			continue
		}
		clear(n.stepSizes)
		reinforced := n.setStepSizes(n.findLocalWinner(r, subnet), +1) // reinforced learning: Eqs. 3 and 4
		antireinforced := n.setStepSizes(globalWinner, -1)             // antireinforced learning: Eqs. 5 and 6
		n.updateWeights(x.Row(i), n.u.Row(r), reinforced, antireinforced)
		updateCount, validRowCount = updateCount+1, 0
	}
	return updateCount
}

// A nodeRange is the nodes [start, end).
type nodeRange struct{ start, end int }

// setStepSizes sets the step size of localWinner to sign·η, and those of the other
// nodes of its subnet to sign·γ. It returns the nodes to update.
func (n *network) setStepSizes(localWinner int, sign float32) nodeRange {
	nodes := nodeRange{localWinner, localWinner + 1}
	if n.gamma != 0 {
		nodes.start = localWinner - localWinner%n.nodesPerSubnet
		nodes.end = min(nodes.start+n.nodesPerSubnet, len(n.stepSizes)) // after a NaN, the winner may be padding
		stepSizes, signedGamma := n.stepSizes[nodes.start:nodes.end], sign*n.gamma
		for k := range stepSizes {
			stepSizes[k] = signedGamma
		}
	}
	n.stepSizes[localWinner] = sign * n.eta
	return nodes
}

// updateWeights adds stepSizes[node]·∇Θ(x) to the weights of each node, given the
// activations u. The step sizes outside ranges must be zero.
func (n *network) updateWeights(x, u []float32, ranges ...nodeRange) {
	if n.Basis != Linear {
		var squaredNorm float32
		if n.Basis == Radial {
			squaredNorm = computeSquaredNorm(x[:len(x)-1])
		}
		for _, nodes := range ranges {
			for node := nodes.start; node < nodes.end; node++ {
				n.stepSizes[node] *= n.computeGradientFactor(u[node], squaredNorm)
				if n.Basis == Radial {
					n.moveCenter(node, x, n.stepSizes[node])
				}
			}
		}
	}
	if n.Basis != Radial {
		simd.Mul(n.w, matrix{Data: x, Rows: len(x), Cols: 1}, matrix{Data: n.stepSizes, Rows: 1, Cols: len(n.stepSizes)}, simd.Add)
	}
}

// moveCenter updates a radial node by w += stepSize·(x - w), and sets its bias to
// -‖w‖²/2, with which the nearest node has the largest activation.
func (n *network) moveCenter(node int, x []float32, stepSize float32) {
	var squaredNorm float32
	index := node
	for _, v := range x[:len(x)-1] {
		w := n.w.Data[index] + stepSize*(v-n.w.Data[index])
		n.w.Data[index] = w
		squaredNorm += w * w
		index += n.w.Cols
	}
	n.w.Data[index] = -squaredNorm / 2
}

func computeSquaredNorm(x []float32) (sum float32) {
	for _, v := range x {
		sum += v * v
	}
	return sum
}

func computeAbs(v float32) float32 { return math.Float32frombits(math.Float32bits(v) &^ (1 << 31)) }
