package nn

import (
	"fmt"
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/arg"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A Mixture is a classifier made of Gaussians, such as those of package gmm.
type Mixture interface {
	Schema() qnn.Schema
	Components() []qnn.Component
}

// FromMixture returns the quadratic layer that classifies as a mixture with one
// Gaussian per class does, to the precision of float32. With a covariance
// Σ = L·Lᵀ, the neuron of a class of weight π and mean μ computes
//
//	log π - log |L| - ½·Σᵢ uᵢ²,  u = L⁻¹·(x - μ),
//
// so its rank is the number of features. A class with no Gaussian is never
// predicted. One with several is an error, as their sum is not a quadratic form.
func FromMixture(mixture Mixture) (*Model, error) {
	if arg.IsNil(mixture) {
		return nil, fmt.Errorf("nn: %w: the mixture is nil", qnn.ErrNotFitted)
	}
	schema, components := mixture.Schema(), mixture.Components()
	n, classCount := len(schema.Features), len(schema.Classes)
	if n == 0 || classCount == 0 || len(components) == 0 {
		return nil, fmt.Errorf("nn: %w: the mixture has %d features, %d classes and %d components", qnn.ErrNotFitted, n, classCount, len(components))
	}
	componentClasses, err := getComponentClasses(mixture, schema.Classes, len(components))
	if err != nil {
		return nil, err
	}
	if m, ok := mixture.(interface{ ListCategoricalColumns() []string }); ok && m.ListCategoricalColumns() != nil {
		return nil, fmt.Errorf("nn: the columns %s of the mixture are categorical, not Gaussian; fit it with ClassifierConfig.K = 1 or Config.Continuous", names.FormatQuotedList(m.ListCategoricalColumns()))
	}
	const minLogWeight = -1e30 // replaces log 0, as weights must be finite
	scaler := buildMixtureScaler(components)
	if m, ok := mixture.(interface{ Scaler() qnn.Scaler }); ok && m.Scaler().Low != nil {
		scaler = m.Scaler() // so that the layer clips rows as the mixture does
	}
	layer := Layer{B: slices.Repeat([]float64{minLogWeight}, classCount), Products: make([]Product, n), Scaler: &scaler}
	for i := range layer.Products {
		layer.Products[i] = Product{mat.NewDense(n, classCount, nil), mat.NewDense(n, classCount, nil), make([]float64, classCount), make([]float64, classCount)}
	}
	for index, c := range components {
		k := componentClasses[index]
		mean, covariance := make([]float64, n), mat.NewSymDense(n, nil)
		for i := range n {
			mean[i] = scaler.Apply(i, c.Mean[i])
			for j := i; j < n; j++ {
				covariance.SetSym(i, j, c.Covariance.At(i, j)*scaler.Scale[i]*scaler.Scale[j])
			}
		}
		var cholesky mat.Cholesky
		var whitening mat.TriDense // L⁻ᵀ
		if !cholesky.Factorize(covariance) || whitening.InverseTri(cholesky.RawU()) != nil {
			return nil, fmt.Errorf("nn: the covariance of class %q is singular", schema.Classes[k])
		}
		layer.B[k] = max(math.Log(c.Weight), minLogWeight) - cholesky.LogDet()/2
		for i, p := range layer.Products {
			u := mat.Col(nil, i, &whitening)
			p.Wr.SetCol(k, u)
			p.Br[k] = -floats.Dot(u, mean)
			floats.Scale(-0.5, u)
			p.Wg.SetCol(k, u)
			p.Bg[k] = -0.5 * p.Br[k]
		}
	}
	return New(schema, layer)
}

// getComponentClasses returns the class of each component, and requires them to
// be distinct. Without a ComponentClasses method, component k is of class k.
func getComponentClasses(mixture Mixture, classNames []string, componentCount int) ([]int, error) {
	classifier, ok := mixture.(interface{ ComponentClasses() []int })
	if !ok {
		if componentCount != len(classNames) {
			return nil, fmt.Errorf("nn: %w: the mixture has %d Gaussians for %d classes, expected one for each", qnn.ErrShape, componentCount, len(classNames))
		}
		classes := make([]int, componentCount)
		for k := range classes {
			classes[k] = k
		}
		return classes, nil
	}
	classes := classifier.ComponentClasses()
	for i, k := range classes {
		if slices.Contains(classes[:i], k) {
			return nil, fmt.Errorf("nn: class %q has more than one Gaussian, which one neuron cannot represent; fit the mixture with K: 1", classNames[k])
		}
	}
	return classes, nil
}

// buildMixtureScaler returns the Scaler that standardizes samples of the mixture.
func buildMixtureScaler(components []qnn.Component) qnn.Scaler {
	mean := make([]float64, len(components[0].Mean))
	for _, c := range components {
		floats.AddScaled(mean, c.Weight, c.Mean)
	}
	s := qnn.Scaler{Shift: mean, Scale: make([]float64, len(mean)), Fill: slices.Clone(mean)}
	for j := range mean {
		var variance float64
		for _, c := range components {
			variance += c.Weight * (c.Covariance.At(j, j) + (c.Mean[j]-mean[j])*(c.Mean[j]-mean[j]))
		}
		s.Scale[j] = 1 / math.Sqrt(variance)
	}
	return s
}
