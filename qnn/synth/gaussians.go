// Package synth generates classification problems with a known distribution: the
// Gaussian mixtures of Qi and Wang (2022), doi:10.1186/s42492-022-00118-z, and
// circles, XOR and spirals. The output is deterministic for a given seed.
package synth

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/gmm"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
	"github.com/qnnlab/qnnlab/qnn/internal/sampling"
	"gonum.org/v1/gonum/mat"
)

// A Problem is a shuffled dataset sampled from one Gaussian per class, and its
// Bayes classifier.
type Problem struct {
	Data  *qnn.Dataset
	Bayes *gmm.Classifier // built from the true parameters
}

// String returns a summary of the dataset and of the generating Gaussians.
func (p *Problem) String() string { return p.Data.String() + "\n\n" + p.Bayes.String() }

// HTML returns the summary as HTML tables.
func (p *Problem) HTML() string { return p.Data.HTML() + p.Bayes.HTML() }

// A Config specifies a problem. A zero field selects the generator's default.
type Config struct {
	Features, Classes int // the numbers of each

	// Scale multiplies the row count of each class. It does not affect the Gaussians.
	Scale float64

	Seed uint64 // selects the random numbers; equal seeds give equal results
}

// Illustrative generates a problem like that of the paper's Table 1, by default
// with two features and three classes. Class 0 is the background, N(0, 40·I), with
// as many rows as all other classes combined. Each other class is a cluster as in
// [Config.Systematic], with 20,000 to 30,000 rows.
func (c Config) Illustrative() (*Problem, error) {
	return c.generateProblem("illustrative", 2, 3, 50_000, func(components []qnn.Component, featureCount int, rng *rand.Rand) []string {
		components[0] = qnn.Component{Mean: make([]float64, featureCount), Covariance: mat.NewSymDense(featureCount, nil)}
		addToDiagonal(components[0].Covariance, 40)
		for k := 1; k < len(components); k++ {
			components[k] = newRandomCluster(featureCount, 20_000, 30_000, rng)
			components[0].Weight += components[k].Weight
		}
		classNames := names.GenerateClasses(len(components))
		classNames[0] = "background"
		return classNames
	})
}

// Systematic generates a problem like those of the paper's Table 2, by default
// with two features and five classes. Each class has 6,000 to 9,000 rows, a mean
// uniform on (-5, 5), and the covariance 2·a·aᵀ, where a is a square matrix with
// elements uniform on (-1, 1).
func (c Config) Systematic() (*Problem, error) {
	return c.generateProblem("systematic", 2, 5, 7_500, func(components []qnn.Component, featureCount int, rng *rand.Rand) []string {
		for k := range components {
			components[k] = newRandomCluster(featureCount, 6_000, 9_000, rng)
		}
		return nil
	})
}

// ZeroMean generates a problem whose classes differ only in their covariances,
//
//	2·a·aᵀ/Features + 0.3·I,
//
// with a as in [Config.Systematic]. The optimal discriminant is a full-rank
// quadratic form. The default is 16 features and four classes. Each class has
// 8,000 rows, so a 50% split has about 4,000 training rows per class.
func (c Config) ZeroMean() (*Problem, error) {
	const rowsPerClass = 8_000
	return c.generateProblem("zero-mean", 16, 4, rowsPerClass, func(components []qnn.Component, featureCount int, rng *rand.Rand) []string {
		for k := range components {
			components[k] = qnn.Component{Weight: rowsPerClass, Mean: make([]float64, featureCount), Covariance: newRandomGramMatrix(featureCount, 2/float64(featureCount), rng)}
			addToDiagonal(components[k].Covariance, 0.3)
		}
		return nil
	})
}

// newRandomCluster returns a random Gaussian whose Weight is a row count in
// [minRows, maxRows].
func newRandomCluster(featureCount, minRows, maxRows int, rng *rand.Rand) qnn.Component {
	c := qnn.Component{Mean: sampleUniform(featureCount, 5, rng), Covariance: newRandomGramMatrix(featureCount, 2, rng), Weight: float64(minRows + rng.IntN(maxRows-minRows+1))}
	addToDiagonal(c.Covariance, 1e-11*float64(featureCount)) // keeps a nearly singular covariance positive definite in float64
	return c
}

// sampleUniform returns n samples of the uniform distribution on [-limit, limit).
func sampleUniform(n int, limit float64, rng *rand.Rand) []float64 {
	v := make([]float64, n)
	for i := range v {
		v[i] = (2*rng.Float64() - 1) * limit
	}
	return v
}

// newRandomGramMatrix returns alpha·a·aᵀ, where a is a square matrix with elements
// uniform on [-1, 1).
func newRandomGramMatrix(featureCount int, alpha float64, rng *rand.Rand) *mat.SymDense {
	var c mat.SymDense
	c.SymOuterK(alpha, mat.NewDense(featureCount, featureCount, sampleUniform(featureCount*featureCount, 1, rng)))
	return &c
}

func addToDiagonal(c *mat.SymDense, v float64) {
	for i := range c.SymmetricDim() {
		c.SetSym(i, i, c.At(i, i)+v)
	}
}

// Size limits, which bound the memory of a problem.
const (
	maxDataElements       = 1 << 30
	maxCovarianceElements = 1 << 27 // summed over the classes
	maxClasses            = 10_000
)

// generateProblem samples a problem. rowsPerClass is the approximate row count of
// a class, for the size limit. initComponents sets each class's Gaussian, with its
// row count as Weight, and returns the class names, or nil for the defaults.
func (c Config) generateProblem(name string, defaultFeatureCount, defaultClassCount int, rowsPerClass float64, initComponents func([]qnn.Component, int, *rand.Rand) []string) (*Problem, error) {
	featureCount, classCount, scale := cmp.Or(c.Features, defaultFeatureCount), cmp.Or(c.Classes, defaultClassCount), cmp.Or(c.Scale, 1)
	switch meanElementCount := float64(featureCount) * float64(classCount); {
	case featureCount < 1:
		return nil, fmt.Errorf("synth: invalid Config.Features %d: must be positive, or 0 for the default", featureCount)
	case classCount < 2 || classCount > maxClasses:
		return nil, fmt.Errorf("synth: invalid Config.Classes %d: must be in [2, %d], or 0 for the default", classCount, maxClasses)
	case !(scale > 0):
		return nil, fmt.Errorf("synth: invalid Config.Scale %g: must be positive, or 0 for the default", scale)
	case meanElementCount*rowsPerClass*scale > maxDataElements:
		return nil, fmt.Errorf("synth: Config.Features %d, Config.Classes %d and Config.Scale %g exceed the limit of %d data elements", featureCount, classCount, scale, maxDataElements)
	case meanElementCount*float64(featureCount) > maxCovarianceElements:
		return nil, fmt.Errorf("synth: Config.Features %d and Config.Classes %d exceed the limit of %d covariance elements", featureCount, classCount, maxCovarianceElements)
	}
	rng, components := sampling.SynthStream.NewRand(c.Seed), make([]qnn.Component, classCount)
	classNames := initComponents(components, featureCount, rng)
	bayes, err := gmm.Bayes(components, qnn.Schema{Classes: classNames})
	if err != nil {
		return nil, err
	}
	rowCounts, seeds := make([]int, classCount), make([]uint64, classCount)
	var labels []int
	for classIndex, component := range components {
		rowCounts[classIndex], seeds[classIndex] = max(int(math.Round(component.Weight*scale)), 1), rng.Uint64()
		for range rowCounts[classIndex] {
			labels = append(labels, classIndex)
		}
	}
	samples, errs := make([][]float64, classCount), make([]error, classCount)
	par.ForEach(classCount, func(classIndex int) {
		samples[classIndex], errs[classIndex] = sampleGaussian(components[classIndex], rowCounts[classIndex], seeds[classIndex])
	})
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	rng.Shuffle(len(labels), func(i, j int) { labels[i], labels[j] = labels[j], labels[i] })
	schema := bayes.Schema()
	data := &qnn.Dataset{Name: name, X: mat.NewDense(len(labels), featureCount, nil), Y: labels, Features: schema.Features, Classes: schema.Classes}
	for i, classIndex := range labels {
		samples[classIndex] = samples[classIndex][copy(data.X.RawRowView(i), samples[classIndex]):]
	}
	return &Problem{data, bayes}, nil
}

// sampleGaussian returns rowCount samples of c in row-major order.
func sampleGaussian(c qnn.Component, rowCount int, seed uint64) ([]float64, error) {
	m, err := gmm.New([]qnn.Component{c})
	if err != nil {
		return nil, err
	}
	samples, err := m.Sample(rowCount, seed)
	if err != nil {
		return nil, err
	}
	return samples.X.RawMatrix().Data, nil
}
