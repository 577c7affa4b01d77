package dbnn

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"

	"github.com/qnnlab/qnnlab/qnn/internal/kmeans"
	"github.com/qnnlab/qnnlab/qnn/internal/setting"
)

// initializeNetwork creates the network with its initial weights, and applies the
// defaults that depend on the data. Their constants were chosen by cross-validation
// on eleven UCI sets and four synthetic ones; accuracy is insensitive to them.
func (t *trainer) initializeNetwork(c Config) {
	f := basisFunction{Basis: c.Basis}
	if c.Basis == Polynomial {
		f.Degree = cmp.Or(c.Degree, 2)
	}
	set, rng := t.trainingSet, rand.New(t.randomSource)
	n := newNetwork(f, len(set.subnetClasses), t.model.NodesPerClass, set.x.Cols-1)
	useClusters := c.Spread == 0 || c.Basis == Radial
	variance := 1.0 // of the rows about their nodes
	if useClusters {
		variance = cmp.Or(n.initializeFromClusters(set, rng)+set.meanSquaredNorm/100, 1)
	}

	// After k-means initialization, each activation u is mapped to scale·u + offset.
	var rate, margin, scale, offset float64
	squaredNorm := set.meanSquaredNorm + 1 // a step of 1/squaredNorm changes a typical row's activation by 1
	t.divergenceThreshold = 1e15           // times maxRowNorm, far below |maskedActivation|
	switch c.Basis {
	case Linear:
		rate, margin, scale = 1/squaredNorm, 1, 1.5/variance
	case Polynomial:
		// Near u = 1, uᵈ is almost linear; elsewhere its gradient vanishes or explodes.
		// The rate is small enough that every row's activation stays near 1.
		d, squaredNorm := float64(f.Degree), max(squaredNorm, set.maxNorm*set.maxNorm/16)
		rate, margin, scale, offset = 0.12/(d*d*d*squaredNorm), 0.2/d, 0.6/(d*squaredNorm), 1
	case Radial:
		n.Width = cmp.Or(c.Width, math.Sqrt(variance))
		rate, margin, scale = 0.3*n.Width*n.Width, 0.4*n.Width*n.Width, 1
		t.divergenceThreshold = float32(10 * (set.maxNorm + n.Width)) // beyond it, ∇Θ vanishes for every row
	}
	n.mapWeights(func(w float32, isBias bool) float32 {
		switch {
		case !useClusters:
			return float32(setting.ApplyDefault(c.Spread, 0)) * (2*rng.Float32() - 1)
		case isBias:
			return float32(scale)*w + float32(offset)
		}
		return float32(scale) * w
	})
	n.eta = float32(setting.ApplyDefault(c.Rate, rate))
	n.gamma = float32(setting.ApplyDefault(c.Gamma, float64(n.eta)/20))
	t.network, t.margin = n, float32(setting.ApplyDefault(c.Margin, margin))
	n.setMargin(t.margin)
}

// mapWeights replaces every weight and bias w with f(w, isBias).
func (n *network) mapWeights(f func(w float32, isBias bool) float32) {
	for j := range n.w.Rows {
		row := n.w.Row(j)[:n.countNodes()]
		for node, w := range row {
			row[node] = f(w, j == n.w.Rows-1)
		}
	}
}

// initializeFromClusters sets each subnet's nodes to the k-means centers of a sample
// of its rows, so that the nearest center wins. It returns the mean squared distance
// from a sampled row to the nearest center of its class.
func (n *network) initializeFromClusters(set *trainingSet, rng *rand.Rand) float64 {
	const maxRowsPerNode = 64
	subnetRows := make([][][]float32, n.subnetCount)
	for _, i := range set.rowOrder {
		if subnet := set.rowSubnets[i]; len(subnetRows[subnet]) < maxRowsPerNode*n.nodesPerSubnet {
			subnetRows[subnet] = append(subnetRows[subnet], set.x.Row(int(i)))
		}
	}
	var totalInertia, rowCount float64
	for subnet, rows := range subnetRows {
		centers, inertia := runKMeans(rows, n.nodesPerSubnet, rng)
		for j := range n.w.Rows {
			copy(n.w.Row(j)[subnet*n.nodesPerSubnet:], centers.Row(j)[:n.nodesPerSubnet])
		}
		totalInertia, rowCount = totalInertia+inertia, rowCount+float64(len(rows))
	}
	return totalInertia / rowCount
}

// runKMeans returns k centers, as the weights of a radial subnet, and the sum of
// the squared distances from the rows to their nearest centers.
func runKMeans(rows [][]float32, k int, rng *rand.Rand) (centers matrix, inertia float64) {
	const maxIterations = 4
	n := newNetwork(basisFunction{Basis: Radial}, 1, k, len(rows[0])-1)
	clusters := kmeans.SeedCenters(rows, k, rng)
	clusters.RunLloyd(context.Background(), maxIterations, n.assignPoints)
	return n.w, clusters.ComputeInertia()
}

// assignPoints is the vectorized assignment step of k-means. It sets the nodes of
// n, a radial network of one subnet, to the centers, and finds each point's local winner.
func (n *network) assignPoints(c *kmeans.Clustering[float32]) {
	for node, center := range c.Centers {
		n.moveCenter(node, center, 1)
	}
	for i, x := range c.Points {
		n.computeActivations(x, 1)
		c.Nearest[i] = n.findLocalWinner(0, 0)
		c.SquaredDistances[i] = float64(max(computeSquaredNorm(x[:len(x)-1])-2*n.u.Data[c.Nearest[i]], 0))
	}
}
