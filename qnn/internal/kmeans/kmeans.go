// Package kmeans implements k-means clustering: k-means++ seeding followed by Lloyd's algorithm.
package kmeans

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
)

// Float is the precision of the points.
type Float interface{ float32 | float64 }

// A Clustering assigns each of its points to the nearest of its centers.
type Clustering[F Float] struct {
	Points, Centers  [][]F
	Nearest          []int     // for each point, the index of its center
	SquaredDistances []float64 // from each point to that center
}

// SeedCenters draws k centers from points by k-means++: the first uniformly, and
// each of the others with a probability proportional to its squared distance from
// the nearest earlier one. With fewer than k distinct points, centers repeat.
func SeedCenters[F Float](points [][]F, k int, rng *rand.Rand) *Clustering[F] {
	c := &Clustering[F]{points, make([][]F, k), make([]int, len(points)), slices.Repeat([]float64{math.Inf(1)}, len(points))}
	cumulative := make([]float64, len(points))
	for center := range k {
		i := rng.IntN(len(points))
		if center > 0 {
			floats.CumSum(cumulative, c.SquaredDistances)
			i = sort.SearchFloat64s(cumulative, (1-rng.Float64())*cumulative[len(points)-1])
		}
		c.Centers[center] = slices.Clone(points[i])
		c.updateNearest(center)
	}
	return c
}

// RunLloyd alternates between moving each center to the mean of its points and
// calling assignPoints, until no point changes its center, maxIterations is
// reached or ctx is done. assignPoints is [Clustering.AssignPoints] or a vectorized equivalent.
func (c *Clustering[F]) RunLloyd(ctx context.Context, maxIterations int, assignPoints func(*Clustering[F])) {
	var previous []int
	for i := 0; i < maxIterations && !slices.Equal(previous, c.Nearest) && ctx.Err() == nil; i++ {
		previous = append(previous[:0], c.Nearest...)
		c.updateCenters()
		assignPoints(c)
	}
}

// AssignPoints sets Nearest and SquaredDistances from the current Centers.
func (c *Clustering[F]) AssignPoints() {
	for i := range c.SquaredDistances {
		c.SquaredDistances[i] = math.Inf(1)
	}
	for center := range c.Centers {
		c.updateNearest(center)
	}
}

// ComputeInertia returns the sum of the squared distances from the points to their centers.
func (c *Clustering[F]) ComputeInertia() float64 { return floats.Sum(c.SquaredDistances) }

// updateNearest assigns to a center the points that are nearer to it than to their own.
func (c *Clustering[F]) updateNearest(center int) {
	mean, nearest, distances := c.Centers[center], c.Nearest, c.SquaredDistances
	for i, x := range c.Points {
		if d := float64(ComputeSquaredDistance(x, mean)); d < distances[i] {
			distances[i], nearest[i] = d, center
		}
	}
}

// updateCenters sets each center that has points to their running mean.
func (c *Clustering[F]) updateCenters() {
	counts := make([]F, len(c.Centers))
	for i, x := range c.Points {
		center := c.Nearest[i]
		counts[center]++
		mean, weight := c.Centers[center], 1/counts[center]
		for j, value := range x {
			mean[j] += weight * (value - mean[j])
		}
	}
}

// ComputeSquaredDistance returns ‖x - y‖².
func ComputeSquaredDistance[F Float](x, y []F) (sum F) {
	for j, value := range y[:len(x)] {
		sum += (x[j] - value) * (x[j] - value)
	}
	return sum
}
