package gmm

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/qnnlab/qnnlab/qnn/internal/kmeans"
	"github.com/qnnlab/qnnlab/qnn/internal/sampling"
	"gonum.org/v1/gonum/floats"
)

// initializeGaussians returns the initial parameters of an EM run, from c.Initial or by the method
// c.Start. If incumbent is not nil, it is one of the starts of [Search].
func (t *trainer) initializeGaussians(ctx context.Context, c Config, incumbent []gaussian, rng *rand.Rand) ([]gaussian, error) {
	distinctRows := t.findDistinctRows(c.K, rng)
	switch {
	case len(distinctRows) < c.K:
		return nil, newDistinctRowsError(c.K, len(distinctRows))
	case len(c.Initial) > 0:
		return t.scaleComponents(ctx, "Config.Initial", c.Initial, t.modelScaler, t.prior.frequencies)
	case c.Start == StandardNormal:
		centers := t.getPoints(distinctRows)
		for _, center := range centers {
			for i, v := range drawStandardNormal(t.featureCount, rng) {
				if center[i] = v; c.Unscaled {
					center[i] -= t.modelScaler.Shift[t.encoding.continuous[i]]
				}
			}
		}
		return t.newIsotropicGaussians(centers, 1), nil
	case c.Start == RandomRows:
		return t.newIsotropicGaussians(t.getPoints(distinctRows), floats.Sum(t.variances)/float64(t.featureCount)), nil
	}
	sample := t.sampleRows(distinctRows, rng)
	if c.Start == KMeans || c.K == 1 {
		return t.initializeByKMeans(ctx, t.getPoints(sample), c.K, maxLloydIterations, false, rng), nil
	}
	return t.searchInitialGaussians(ctx, sample, c.K, incumbent, rng)
}

func newDistinctRowsError(componentCount, distinctCount int) error {
	return fmt.Errorf("gmm: K = %d components need as many distinct rows, but the data has %d", componentCount, distinctCount)
}

// newTaskRand returns the random generator of one of the tasks that share seed.
func newTaskRand(seed uint64, taskIndex int) *rand.Rand {
	return sampling.DeriveStream(seed, taskIndex).NewRand(seed)
}

func drawStandardNormal(length int, rng *rand.Rand) []float64 {
	v := make([]float64, length)
	for i := range v {
		v[i] = rng.NormFloat64()
	}
	return v
}

// getPoints returns the encoded rows at rowIndexes, with the column's mean for a missing continuous cell.
func (t *trainer) getPoints(rowIndexes []int) [][]float64 {
	length := len(t.scaler.Shift)
	points := slices.Collect(slices.Chunk(make([]float64, len(rowIndexes)*length), length))
	for i, rowIndex := range rowIndexes {
		for j, v := range t.scaleRow(points[i], rowIndex) {
			if math.IsNaN(v) {
				points[i][j] = 0
			}
		}
	}
	return points
}

// newIsotropicGaussians returns a Gaussian with the covariance variance·I at each of the centers, with equal weights.
// If the centers have indicators, the level probabilities are halfway between those and the frequencies.
func (t *trainer) newIsotropicGaussians(centers [][]float64, variance float64) []gaussian {
	gaussians := t.allocateGaussians(len(centers))
	for k, center := range centers {
		g := &gaussians[k]
		g.weight = 1 / float64(len(centers))
		copy(g.mean, center)
		for j := range t.featureCount {
			g.inverseCholesky[t.getDiagonalIndex(j)] = 1 / math.Sqrt(variance)
		}
		copy(g.probabilities, center[t.featureCount:])
		floats.Add(g.probabilities, t.prior.frequencies)
		t.encoding.normalizeLevels(g.probabilities)
	}
	return gaussians
}

// sampleRows returns the sorted indexes of a random sample that is large enough to
// compare initializations. It includes distinctRows, which has one row for each component.
func (t *trainer) sampleRows(distinctRows []int, rng *rand.Rand) []int {
	const minSampleSize = 2048
	rowsPerComponent := 400
	if !t.isDiagonal {
		rowsPerComponent = max(rowsPerComponent, 8*t.featureCount)
	}
	return mergeIndexes(drawRowIndexes(t.rowCount, max(minSampleSize, rowsPerComponent*len(distinctRows)), rng), distinctRows)
}

// drawRowIndexes returns all row indexes or, if there are more, one from each of sampleSize equal ranges.
func drawRowIndexes(rowCount, sampleSize int, rng *rand.Rand) []int {
	sample := make([]int, min(sampleSize, rowCount))
	for i := range sample {
		start, end := i*rowCount/len(sample), (i+1)*rowCount/len(sample)
		sample[i] = start + rng.IntN(end-start)
	}
	return sample
}

// mergeIndexes returns the sorted union of a and b.
func mergeIndexes(a, b []int) []int {
	indexes := slices.Concat(a, b)
	slices.Sort(indexes)
	return slices.Compact(indexes)
}

const maxLloydIterations = 8

// initializeByKMeans returns isotropic Gaussians at the centers that k-means++ and at most maxIterations of
// Lloyd's algorithm find. Their variance is the within-cluster variance of points. The distances
// include the indicators if usesLevels is true or no feature is continuous.
func (t *trainer) initializeByKMeans(ctx context.Context, points [][]float64, componentCount, maxIterations int, usesLevels bool, rng *rand.Rand) []gaussian {
	if !usesLevels && 0 < t.featureCount && t.featureCount < len(points[0]) {
		points = slices.Clone(points)
		for i := range points {
			points[i] = points[i][:t.featureCount]
		}
	}
	clustering := kmeans.SeedCenters(points, componentCount, rng)
	clustering.RunLloyd(ctx, maxIterations, (*kmeans.Clustering[float64]).AssignPoints)
	var variance float64
	for i, point := range points {
		variance += kmeans.ComputeSquaredDistance(point[:t.featureCount], clustering.Centers[clustering.Nearest[i]]) / float64(len(points)*t.featureCount)
	}
	for _, columnVariance := range t.variances {
		variance = max(variance, minVarianceFraction*columnVariance)
	}
	return t.newIsotropicGaussians(clustering.Centers, variance)
}
