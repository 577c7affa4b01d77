package dbnn

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"github.com/qnnlab/qnnlab/qnn/internal/simd"
	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"
)

var basisFunctions = []basisFunction{{Basis: Linear}, {Polynomial, 2, 0}, {Polynomial, 3, 0}, {Radial, 0, 1.5}}

// evaluateBasis returns Θ(x, w) by the paper's formula. The last element of w is the bias.
func evaluateBasis(f basisFunction, x, w []float64) float64 {
	switch f.Basis {
	case Polynomial:
		return math.Pow(floats.Dot(x, w[:len(x)])+w[len(x)], float64(f.Degree))
	case Radial:
		return math.Exp(-math.Pow(floats.Distance(x, w[:len(x)], 2), 2) / (2 * f.Width * f.Width))
	}
	return floats.Dot(x, w[:len(x)]) + w[len(x)]
}

func (n *network) getNodeWeights(node int) (w []float64) {
	for j := range n.w.Rows {
		w = append(w, float64(n.w.Row(j)[node]))
	}
	return w
}

// learnRow applies the learning rule to one row, and reports whether it caused an update.
func (n *network) learnRow(x []float32, subnet int) bool {
	return n.applyLearningRule(matrix{Data: x, Rows: 1, Cols: len(x)}, []int{subnet}) == 1
}

func makeRandomNetwork(f basisFunction, subnetCount, nodesPerSubnet, featureCount int, rng *rand.Rand) *network {
	n := newNetwork(f, subnetCount, nodesPerSubnet, featureCount)
	n.mapWeights(func(float32, bool) float32 { return 2*rng.Float32() - 1 })
	if f.Basis == Radial {
		for node := range subnetCount * nodesPerSubnet {
			n.moveCenter(node, make([]float32, featureCount+1), 0)
		}
	}
	return n
}

func makeRandomRow(featureCount int, rng *rand.Rand) (x []float64, row []float32) {
	for range featureCount {
		v := 2*rng.Float32() - 1
		x, row = append(x, float64(v)), append(row, v)
	}
	return x, append(row, 1)
}

func runOnEachImplementation(t *testing.T, test func(t *testing.T)) {
	simd.ForEachImplementation(func(name string) { t.Run(name, test) })
}

func TestUpdateMatchesWorkedExample(t *testing.T) {
	runOnEachImplementation(t, func(t *testing.T) {
		n := newNetwork(basisFunction{}, 3, 2, 2)
		n.eta, n.gamma = 0.5, 0.125
		// For x = (1, 2), the activations are 1, 2 | 4, -1 | 3, 0.
		for node, w := range [][]float32{{1, 0, 0}, {0, 1, 0}, {1, 1, 1}, {-1, 0, 0}, {0, 0, 3}, {0, 0, 0}} {
			for j := range w {
				n.w.Row(j)[node] = w[j]
			}
		}
		x := []float32{1, 2, 1}
		if n.learnRow(x, 1) || !n.learnRow(x, 0) {
			t.Fatal("expected an update for the row as class 0, and none as class 1")
		}
		for node, expected := range [][]float64{
			{1.125, 0.25, 0.125},    // Eq. 4
			{0.5, 2, 0.5},           // Eq. 3
			{0.5, 0, 0.5},           // Eq. 5
			{-1.125, -0.25, -0.125}, // Eq. 6
			{0, 0, 3}, {0, 0, 0},    // the third subnet is unchanged
		} {
			if actual := n.getNodeWeights(node); !slices.Equal(actual, expected) {
				t.Errorf("node %d: weights = %v, expected %v", node, actual, expected)
			}
		}
		// The updated activations are 1.75, 5 | 1, -1.75 | 3, 0: a gap of 2.
		if n.setMargin(1.9); n.learnRow(x, 0) {
			t.Error("a gap above the margin caused an update, expected none")
		}
		if n.setMargin(2.1); !n.learnRow(x, 0) || !slices.Equal(n.getNodeWeights(4), []float64{-0.5, -1, 2.5}) {
			t.Errorf("with a gap below the margin, node 4 = %v, expected [-0.5 -1 2.5]", n.getNodeWeights(4))
		}
	})
}

// The rule must move each node by its rate times the finite-difference gradient
// of Θ, with the winners chosen by Θ itself.
func TestLearningRuleMatchesFiniteDifferences(t *testing.T) {
	runOnEachImplementation(t, rapid.MakeCheck(func(t *rapid.T) {
		f := rapid.SampledFrom(basisFunctions).Draw(t, "basis function")
		subnetCount, nodesPerSubnet, featureCount := rapid.IntRange(2, 6).Draw(t, "subnets"), rapid.IntRange(1, 19).Draw(t, "nodes"), rapid.IntRange(1, 9).Draw(t, "features")
		rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		n := makeRandomNetwork(f, subnetCount, nodesPerSubnet, featureCount, rng)
		n.eta, n.gamma = 0.5, 0.125
		x, row := makeRandomRow(featureCount, rng)
		var expected [][]float64
		var basisValues []float64
		for node := range subnetCount * nodesPerSubnet {
			expected, basisValues = append(expected, n.getNodeWeights(node)), append(basisValues, evaluateBasis(f, x, n.getNodeWeights(node)))
		}
		i, j := rng.IntN(subnetCount), floats.MaxIdx(basisValues)/nodesPerSubnet
		for subnet, sign := range map[int]float64{i: +1, j: -1} {
			for k := 0; k < nodesPerSubnet && i != j; k++ {
				w, rate := expected[subnet*nodesPerSubnet+k], 0.125
				if k == floats.MaxIdx(basisValues[subnet*nodesPerSubnet:][:nodesPerSubnet]) {
					rate = 0.5
				}
				floats.AddScaled(w, sign*rate, fd.Gradient(nil, func(w []float64) float64 { return evaluateBasis(f, x, w) }, w, &fd.Settings{Formula: fd.Central}))
			}
		}
		if n.learnRow(row, i) != (i != j) {
			t.Fatalf("class %d, winning class %d: expected an update if and only if they differ", i, j)
		}
		for node, w := range expected {
			if f.Basis == Radial {
				w[featureCount] = -floats.Dot(w[:featureCount], w[:featureCount]) / 2
			}
			if actual := n.getNodeWeights(node); !floats.EqualApprox(actual, w, 1e-4) {
				t.Fatalf("node %d: weights = %v, expected %v", node, actual, w)
			}
		}
	}))
}

// A referenceNetwork implements the learning rule for a linear basis in scalar loops.
// With a gamma of zero it is SCH: only the two local winners are updated.
type referenceNetwork[F float32 | float64] struct {
	w              [][]F // for each node
	nodesPerSubnet int
	eta, gamma     F
	u              []F
}

func newReferenceNetwork[F float32 | float64](n *network) *referenceNetwork[F] {
	p := &referenceNetwork[F]{nodesPerSubnet: n.nodesPerSubnet, eta: F(n.eta), gamma: F(n.gamma), u: make([]F, n.countNodes())}
	for node := range p.u {
		p.w = append(p.w, nil)
		for _, w := range n.getNodeWeights(node) {
			p.w[node] = append(p.w[node], F(w))
		}
	}
	return p
}

func (p *referenceNetwork[F]) learnRow(x []F, class int) {
	globalWinner, localWinner := 0, class*p.nodesPerSubnet
	for node, w := range p.w {
		var u F
		for j, v := range x {
			u += w[j] * v
		}
		if p.u[node] = u; u > p.u[globalWinner] {
			globalWinner = node
		}
	}
	if globalWinner/p.nodesPerSubnet == class {
		return
	}
	for node := localWinner; node < (class+1)*p.nodesPerSubnet; node++ {
		if p.u[node] > p.u[localWinner] {
			localWinner = node
		}
	}
	p.updateSubnet(x, localWinner, +1)
	p.updateSubnet(x, globalWinner, -1)
}

func (p *referenceNetwork[F]) updateSubnet(x []F, winner int, sign F) {
	first := winner - winner%p.nodesPerSubnet
	for k, w := range p.w[first : first+p.nodesPerSubnet] {
		rate := p.gamma
		if first+k == winner {
			rate = p.eta
		}
		if rate != 0 {
			for j, v := range x {
				w[j] += F(sign * rate * v)
			}
		}
	}
}

func TestGammaOffMatchesReferenceSCHExactly(t *testing.T) {
	runOnEachImplementation(t, func(t *testing.T) {
		d := makeBlobs(300, 4, 5)
		c := Config{Nodes: 5, Rate: 0.1, Gamma: qnn.Off, Margin: qnn.Off, Spread: 1, KeepLast: true, Epochs: 6}
		trainer := qtest.Must(c.newTrainer(d))
		reference := newReferenceNetwork[float32](trainer.network)
		for range c.Epochs {
			trainer.trainingSet.shuffleRows(trainer.randomSource)
			for _, i := range trainer.trainingSet.rowOrder {
				reference.learnRow(trainer.trainingSet.x.Row(int(i)), d.Y[i])
			}
		}
		m := qtest.Must(c.Fit(t.Context(), d))
		if m.History().Steps != c.Epochs || !slices.Equal(m.data.Weights, slices.Concat(reference.w...)) {
			t.Errorf("%v: the weights differ from those of SCH", m.History())
		}
	})
}

func TestEpochDoesNotAllocate(t *testing.T) {
	for _, f := range basisFunctions {
		trainer := qtest.Must(Config{Basis: f.Basis, Degree: f.Degree}.newTrainer(makeBlobs(600, 3, 4)))
		if n := testing.AllocsPerRun(3, func() { qtest.Must(trainer.runEpoch(t.Context())) }); n != 0 {
			t.Errorf("%v: allocations = %v, expected 0", f, n)
		}
	}
}

// BenchmarkEpoch times the paper's ESCH in network and in referenceNetwork, on
// shapes like those of the UCI sets.
func BenchmarkEpoch(b *testing.B) {
	for _, size := range []struct {
		name                                          string
		rowCount, classCount, featureCount, nodeCount int
	}{
		{"iris", 150, 3, 4, 4}, {"wdbc", 569, 2, 30, 8}, {"sonar", 208, 2, 60, 12}, {"vehicle", 846, 4, 18, 8},
		{"vowel", 990, 11, 10, 12}, {"pendigits", 7494, 10, 16, 8}, {"isolet", 6238, 26, 617, 8},
	} {
		c := Config{Nodes: size.nodeCount, Rate: 0.1, Gamma: 0.01, Margin: qnn.Off, Spread: 1, KeepLast: true}
		d := makeBlobs(size.rowCount, size.classCount, size.featureCount)
		name := fmt.Sprintf("%s-%dx%dx%d", size.name, size.classCount, size.nodeCount, size.featureCount)
		b.Run(name+"/dbnn", func(b *testing.B) {
			t := qtest.Must(c.newTrainer(d))
			for b.Loop() {
				qtest.Must(t.runEpoch(b.Context()))
			}
		})
		b.Run(name+"/plain", func(b *testing.B) {
			t := qtest.Must(c.newTrainer(d))
			reference, rng := newReferenceNetwork[float64](t.network), rand.New(t.randomSource)
			rows, rowOrder := make([][]float64, size.rowCount), t.trainingSet.rowOrder
			for i := range rows {
				for _, v := range t.trainingSet.x.Row(i) {
					rows[i] = append(rows[i], float64(v))
				}
			}
			for b.Loop() {
				rng.Shuffle(size.rowCount, func(i, j int) { rowOrder[i], rowOrder[j] = rowOrder[j], rowOrder[i] })
				for _, i := range rowOrder {
					reference.learnRow(rows[i], d.Y[i])
				}
			}
		})
	}
}
