package simd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestArgmaxWithOffset(t *testing.T) {
	ForEachImplementation(func(name string) {
		t.Run(name+"/32", testArgmaxWithOffset[float32])
		t.Run(name+"/64", testArgmaxWithOffset[float64])
	})
}

func testArgmaxWithOffset[F Float](t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		n := (1 + rng.IntN(9)) * GetBlockSize[F]() / 4
		z, offset, sum := make([]F, n), make([]F, n), make([]F, n)
		for i := range z {
			z[i], offset[i] = F(rng.IntN(n)-n), []F{0, -1, F(math.Inf(-1))}[rng.IntN(3)] // produces many ties
			sum[i] = z[i] + offset[i]
		}
		if actual, expected := ArgmaxWithOffset(z, offset), slices.Index(sum, slices.Max(sum)); actual != expected {
			t.Fatalf("index = %d, expected %d for the sums %v", actual, expected, sum)
		}
		z[rng.IntN(n)] = F(math.NaN())
		if actual := ArgmaxWithOffset(z, offset); actual < 0 || actual >= n {
			t.Fatalf("index = %d with a NaN element, expected in [0, %d)", actual, n)
		}
	}
}
