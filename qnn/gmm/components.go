package gmm

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/finite"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// newMixtureData returns the data of a mixture with the given components and an empty schema.
func newMixtureData(components []Component) (mixtureData, error) {
	if len(components) == 0 {
		return mixtureData{}, errors.New("gmm: components is empty; a mixture needs a component")
	}
	k, d := len(components), len(components[0].Mean)
	if d == 0 {
		return mixtureData{}, errors.New("gmm: components[0].Mean is empty")
	}
	scaler, layout := newIdentityScaler(d), newComponentLayout(Full, newColumnEncoding(d, nil, 0))
	copy(scaler.Shift, components[0].Mean)
	gaussians, err := layout.scaleComponents(context.Background(), "components", components, scaler, nil)
	return mixtureData{
		Scaler: scaler, History: qnn.History{Model: Full.formatModelName(k, d)}, componentLayout: layout, gaussians: gaussians,
		parameterCount: k*(1+d+layout.countElements()) - 1, entropy: math.NaN(),
	}, err
}

// validateComponents checks components, which errors refer to as parameterName, and returns the sum of their weights.
func validateComponents(parameterName string, components []Component, featureCount int) (totalWeight float64, err error) {
	for k, c := range components {
		switch j := finite.IndexNonFinite(c.Mean); {
		case len(c.Mean) != featureCount:
			return 0, fmt.Errorf("gmm: %w: %s[%d].Mean has length %d, expected %d", qnn.ErrShape, parameterName, k, len(c.Mean), featureCount)
		case c.Covariance == nil:
			return 0, fmt.Errorf("gmm: %s[%d].Covariance is nil, expected a %d×%[3]d matrix", parameterName, k, featureCount)
		case c.Covariance.SymmetricDim() != featureCount:
			return 0, fmt.Errorf("gmm: %w: %s[%d].Covariance is %d×%[4]d, expected %d×%[5]d", qnn.ErrShape, parameterName, k, c.Covariance.SymmetricDim(), featureCount)
		case j >= 0:
			return 0, fmt.Errorf("gmm: %s[%d].Mean[%d] is %g, but must be finite", parameterName, k, j, c.Mean[j])
		case c.Weight <= 0 || !finite.Is(totalWeight+c.Weight):
			return 0, fmt.Errorf("gmm: %s[%d].Weight is %g, but the weights must be positive and have a finite sum", parameterName, k, c.Weight)
		}
		totalWeight += c.Weight
	}
	return totalWeight, nil
}

// scaleComponents validates components and converts them to the units of scaler, with weights that sum to 1.
// Errors refer to components as parameterName. Each level with a positive frequency gets a positive probability.
func (l componentLayout) scaleComponents(ctx context.Context, parameterName string, components []Component, scaler qnn.Scaler, frequencies []float64) ([]gaussian, error) {
	const smoothing = 1e-6
	totalWeight, err := validateComponents(parameterName, components, len(scaler.Scale))
	if err != nil {
		return nil, err
	}
	gaussians, factorizer, covariance := l.allocateGaussians(len(components)), l.newFactorizer(ctx, nil), make([]float64, l.countElements())
	features := l.encoding.continuous
	for k, c := range components {
		g := &gaussians[k]
		g.weight = c.Weight / totalWeight
		for i, feature := range features {
			g.mean[i] = scaler.Apply(feature, c.Mean[feature])
			for j := l.getFirstColumn(i); j <= i; j++ {
				covariance[l.getIndex(i, j)] = c.Covariance.At(feature, features[j]) * scaler.Scale[feature] * scaler.Scale[features[j]]
			}
		}
		if !finite.All(covariance) || !factorizer.factorizeCovariance(g, covariance) {
			return nil, fmt.Errorf("gmm: %s[%d].Covariance is not positive definite", parameterName, k)
		}
		for _, column := range l.encoding.categorical {
			column.discretizeGaussian(g.probabilities[column.start:column.end], c)
		}
		floats.AddScaled(g.probabilities, smoothing, frequencies)
		l.encoding.normalizeLevels(g.probabilities)
	}
	return gaussians, nil
}

// discretizeGaussian sets dst to the probability of each level of c: the mean of its
// indicator in component, or the component's probability mass in its interval.
func (c *categoricalColumn) discretizeGaussian(dst []float64, component Component) {
	j, below := c.features[0], 0.0
	for level := range dst {
		if c.isOneHot {
			dst[level] = max(component.Mean[c.features[level]], 0)
			continue
		}
		cumulative := 1.0
		if level < len(dst)-1 {
			cumulative = math.Erfc((component.Mean[j]-c.getUpperBound(level))/math.Sqrt(2*max(component.Covariance.At(j, j), math.SmallestNonzeroFloat64))) / 2
		}
		dst[level], below = cumulative-below, cumulative
	}
}

// getComponents returns the weight, mean and covariance of each component, in the units of the data.
func (m *mixture) getComponents() []Component {
	data := &m.data
	components := make([]Component, len(data.gaussians))
	par.ForEach(len(components), func(k int) {
		means, variances := m.computeCategoricalMoments(k)
		scaled, raw, scales := data.computeCovariance(&data.gaussians[k]), mat.NewSymDense(len(means), nil), data.Scaler.Scale
		for j, variance := range variances {
			raw.SetSym(j, j, max(variance, 1e-10/(scales[j]*scales[j]))) // positive definite, as New requires
		}
		for i, a := range data.encoding.continuous {
			for j := data.getFirstColumn(i); j <= i; j++ {
				b := data.encoding.continuous[j]
				raw.SetSym(a, b, scaled[data.getIndex(i, j)]/scales[a]/scales[b])
			}
		}
		m.unscaleContinuous(means, data.gaussians[k].mean)
		components[k] = Component{Weight: data.gaussians[k].weight, Mean: means, Covariance: raw}
	})
	return components
}

// computeCategoricalMoments returns the mean and variance in component k of each feature of a
// categorical column, in the units of the data. They are 0 for the other features.
func (m *mixture) computeCategoricalMoments(k int) (means, variances []float64) {
	means, variances = make([]float64, len(m.data.Scaler.Scale)), make([]float64, len(m.data.Scaler.Scale))
	for _, c := range m.data.encoding.categorical {
		probabilities, j := m.data.gaussians[k].probabilities[c.start:c.end], c.features[0]
		for level, l := range c.levels {
			means[j] += probabilities[level] * l.mean
		}
		for level, p := range probabilities {
			if c.isOneHot {
				means[c.features[level]], variances[c.features[level]] = p, p*(1-p)
			} else {
				deviation := c.levels[level].mean - means[j]
				variances[j] += p * deviation * deviation
			}
		}
	}
	return means, variances
}

// computeMarginalMoments returns the mean and variance of each feature in component k, in the units of the data.
func (m *mixture) computeMarginalMoments(k int) (means, variances []float64) {
	means, variances = m.computeCategoricalMoments(k)
	m.unscaleContinuous(means, m.data.gaussians[k].mean)
	factor := m.data.computeCholeskyFactor(&m.data.gaussians[k])
	for i, j := range m.data.encoding.continuous {
		deviation := floats.Norm(m.data.getRow(factor, i), 2) / m.data.Scaler.Scale[j]
		variances[j] = deviation * deviation
	}
	return means, variances
}

// unscaleContinuous sets the continuous features of a raw row from their scaled values.
func (m *mixture) unscaleContinuous(raw, scaled []float64) {
	for i, j := range m.data.encoding.continuous {
		raw[j] = scaled[i]/m.data.Scaler.Scale[j] + m.data.Scaler.Shift[j]
	}
}

// listComponentLabels returns the cluster or class index of each component.
func (m *mixture) listComponentLabels() []int {
	labels := make([]int, 0, len(m.data.gaussians))
	for label := range m.data.Schema.Classes {
		componentCount := 1
		if m.data.classComponentCounts != nil {
			componentCount = m.data.classComponentCounts[label]
		}
		for range componentCount {
			labels = append(labels, label)
		}
	}
	return labels
}
