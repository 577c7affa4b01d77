package kmeans

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	_ "github.com/qnnlab/qnnlab/qnn/internal/seeded"
	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"
)

func TestSeedProbabilityIsProportionalToSquaredDistance(t *testing.T) {
	const trialCount = 30_000
	points, rng := [][]float64{{0}, {1}, {3}}, rand.New(rand.NewPCG(1, 1))
	counts := map[[2]float64]float64{}
	for range trialCount {
		c := SeedCenters(points, 2, rng)
		counts[[2]float64{c.Centers[0][0], c.Centers[1][0]}]++
	}
	conditionals := map[[2]float64]float64{{0, 1}: 0.1, {0, 3}: 0.9, {1, 0}: 0.2, {1, 3}: 0.8, {3, 0}: 9.0 / 13, {3, 1}: 4.0 / 13}
	for centers, conditional := range conditionals {
		if actual, expected := counts[centers]/trialCount, conditional/3; math.Abs(actual-expected) > 0.01 {
			t.Errorf("frequency of the centers %v = %.3f, expected %.3f", centers, actual, expected)
		}
	}
}

// At a fixed point of Lloyd's algorithm, each point has its nearest center, and each center is the mean of its points.
func TestLloydReachesFixedPoint(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		coordinate := rapid.Map(rapid.IntRange(-20, 20), func(v int) float64 { return float64(v) })
		points := rapid.SliceOfN(rapid.SliceOfN(coordinate, 2, 2), 1, 40).Draw(t, "points")
		c := SeedCenters(points, rapid.IntRange(1, 6).Draw(t, "k"), rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)))
		initialInertia := c.ComputeInertia()
		c.RunLloyd(t.Context(), 1000, (*Clustering[float64]).AssignPoints)
		if inertia := c.ComputeInertia(); inertia > initialInertia+1e-9 {
			t.Errorf("inertia = %g, expected <= %g", inertia, initialInertia)
		}
		residualSums := make([][2]float64, len(c.Centers))
		for i, x := range points {
			center := c.Centers[c.Nearest[i]]
			if slices.ContainsFunc(c.Centers, func(other []float64) bool { return floats.Distance(x, other, 2) < floats.Distance(x, center, 2)-1e-9 }) {
				t.Errorf("point %v is assigned to %v, which is not the nearest of %v", x, center, c.Centers)
			}
			floats.Add(residualSums[c.Nearest[i]][:], floats.SubTo(make([]float64, 2), x, center))
		}
		for k, sum := range residualSums {
			if floats.Norm(sum[:], 2) > 1e-9 {
				t.Errorf("residuals of center %d sum to %v, expected 0", k, sum)
			}
		}
	})
}
