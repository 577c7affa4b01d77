package gmm

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/qnn/internal/finite"
	"github.com/qnnlab/qnnlab/qnn/internal/fitted"
	"gonum.org/v1/gonum/floats"
)

// storedMixture is the encoding of a Model or a Classifier, which docs/model-format.md specifies.
type storedMixture struct {
	fitted.StoredMetadata
	Form                  int              `cbor:"Form"` // 0 for Full
	Gaussians             []storedGaussian `cbor:"Gaussians"`
	ClassComponentCounts  []int            `cbor:"ClassGaussians"`
	ParameterCount        int              `cbor:"Parameters"`
	RowCount              int              `cbor:"Rows"`
	LogLikelihood         float64          `cbor:"LogLikelihood"`
	Entropy               *float64         `cbor:"Entropy,omitempty"`
	Categorical           []storedColumn   `cbor:"Categorical,omitempty"`
	UnknownLogProbability float64          `cbor:"UnknownLogProbability,omitempty"`
	Tuning                *tuningRecord    `cbor:"Tuning,omitempty"`
}

type storedGaussian struct {
	Weight        float64   `cbor:"Weight"`
	Mean          []float64 `cbor:"Mean"`
	Whitener      []float64 `cbor:"Whitener"`
	FlooredCount  int       `cbor:"Floored"`
	Probabilities []float64 `cbor:"Probabilities,omitempty"`
}

type storedColumn struct {
	Features []int        `cbor:"Features"`
	IsOneHot bool         `cbor:"OneHot,omitempty"`
	Levels   [][3]float64 `cbor:"Levels,omitempty"` // low, high and mean
}

// MarshalBinary encodes the mixture with its scaling, names and history.
func (m *Model) MarshalBinary() ([]byte, error) { return fitted.OrZero(m).encodeMixture() }

// MarshalBinary encodes the classifier with its scaling, names and history.
func (c *Classifier) MarshalBinary() ([]byte, error) { return fitted.OrZero(c).encodeMixture() }

// UnmarshalBinary sets m to the mixture that this or an earlier version encoded in data.
func (m *Model) UnmarshalBinary(data []byte) error { return decodeMixture(m, data, false) }

// UnmarshalBinary sets c to the classifier that this or an earlier version encoded in data.
func (c *Classifier) UnmarshalBinary(data []byte) error { return decodeMixture(c, data, true) }

func (m *mixture) encodeMixture() ([]byte, error) {
	if err := m.core.CheckFitted(); err != nil {
		return nil, err
	}
	data := m.data
	stored := storedMixture{ClassComponentCounts: data.classComponentCounts, ParameterCount: data.parameterCount, RowCount: data.rowCount, LogLikelihood: data.logLikelihood, Tuning: data.tuning}
	if data.form != Full {
		stored.Form = int(data.form)
	}
	if !math.IsNaN(data.entropy) {
		stored.Entropy = &data.entropy
	}
	for _, c := range data.encoding.categorical {
		column := storedColumn{Features: c.features, IsOneHot: c.isOneHot}
		for _, l := range c.levels {
			column.Levels = append(column.Levels, [3]float64{l.low, l.high, l.mean})
		}
		stored.Categorical = append(stored.Categorical, column)
		stored.UnknownLogProbability = data.encoding.unknownLogProbability
	}
	for _, g := range data.gaussians {
		stored.Gaussians = append(stored.Gaussians, storedGaussian{
			Weight: g.weight, Mean: g.mean, Whitener: g.inverseCholesky, FlooredCount: g.flooredCount, Probabilities: g.probabilities,
		})
	}
	return m.core.Encode(&stored)
}

func decodeMixture[M Model | Classifier](dst *M, encoded []byte, isClassifier bool) error {
	var stored storedMixture
	return fitted.Decode("gmm", dst, encoded, &stored, func(metadata fitted.Metadata) (*M, error) {
		if isClassifier != (stored.ClassComponentCounts != nil) {
			return nil, errors.New("a Model and a Classifier cannot be decoded as each other")
		}
		encoding, err := stored.loadEncoding(len(metadata.Schema.Features))
		if err = cmp.Or(checkForm("Form", Form(stored.Form)), err); err != nil {
			return nil, err
		}
		data := mixtureData{
			Metadata: metadata, componentLayout: newComponentLayout(cmp.Or(Form(stored.Form), Full), encoding), classComponentCounts: stored.ClassComponentCounts,
			parameterCount: stored.ParameterCount, rowCount: stored.RowCount, logLikelihood: stored.LogLikelihood, entropy: *cmp.Or(stored.Entropy, new(math.NaN())),
			tuning: stored.Tuning,
		}
		for _, g := range stored.Gaussians {
			data.gaussians = append(data.gaussians, gaussian{weight: g.Weight, mean: g.Mean, inverseCholesky: g.Whitener, flooredCount: g.FlooredCount, probabilities: g.Probabilities})
		}
		if err := data.validateFields(); err != nil {
			return nil, err
		}
		return &M{newMixture(data)}, nil
	})
}

// loadEncoding validates the categorical columns of s, and returns their encoding.
func (s *storedMixture) loadEncoding(featureCount int) (*columnEncoding, error) {
	var categorical []categoricalColumn
	isUsed := make([]bool, featureCount)
	for i, c := range s.Categorical {
		for _, j := range c.Features {
			if j < 0 || j >= featureCount || isUsed[j] {
				return nil, fmt.Errorf("the Features of Categorical[%d] include %d, which is repeated or out of range [0, %d)", i, j, featureCount)
			}
			isUsed[j] = true
		}
		if c.IsOneHot && (len(c.Features) == 0 || len(c.Levels) > 0) || !c.IsOneHot && len(c.Features) != 1 {
			return nil, fmt.Errorf("the %d Features and %d Levels of Categorical[%d] are inconsistent with OneHot = %t", len(c.Features), len(c.Levels), i, c.IsOneHot)
		}
		column := categoricalColumn{features: c.Features, isOneHot: c.IsOneHot}
		for index, l := range c.Levels {
			if !finite.All(l[:]) || index > 0 && l[2] <= c.Levels[index-1][2] {
				return nil, fmt.Errorf("the Levels of Categorical[%d] must be finite and ascending", i)
			}
			column.levels = append(column.levels, interval{low: l[0], high: l[1], mean: l[2]})
		}
		categorical = append(categorical, column)
	}
	if !finite.Is(s.UnknownLogProbability) {
		return nil, fmt.Errorf("UnknownLogProbability is %g, but must be finite", s.UnknownLogProbability)
	}
	return newColumnEncoding(featureCount, categorical, s.UnknownLogProbability), nil
}

// validateFields checks decoded data. Its errors name the keys of the stored form, and have no package prefix.
func (d *mixtureData) validateFields() error {
	componentCount := len(d.gaussians)
	labelCount, assignedCount := componentCount, componentCount
	if d.classComponentCounts != nil {
		labelCount, assignedCount = len(d.classComponentCounts), 0
	}
	for class, count := range d.classComponentCounts {
		if count < 0 || count > componentCount {
			return fmt.Errorf("ClassGaussians[%d] is %d, out of range [0, %d]", class, count, componentCount)
		}
		assignedCount += count
	}
	switch {
	case len(d.Schema.Features) == 0 || componentCount == 0:
		return fmt.Errorf("len(Schema.Features) is %d and len(Gaussians) is %d, but both must be positive", len(d.Schema.Features), componentCount)
	case assignedCount != componentCount:
		return fmt.Errorf("the sum of ClassGaussians is %d, expected len(Gaussians) = %d", assignedCount, componentCount)
	case labelCount != len(d.Schema.Classes):
		return fmt.Errorf("len(Schema.Classes) is %d, expected %d", len(d.Schema.Classes), labelCount)
	case slices.Min(d.Scaler.Scale) <= 0:
		return fmt.Errorf("Scaler.Scale[%d] is %g, but must be positive", floats.MinIdx(d.Scaler.Scale), slices.Min(d.Scaler.Scale))
	case d.rowCount < 0 || d.parameterCount < 0:
		return fmt.Errorf("invalid counts: Rows is %d and Parameters is %d, expected at least 0", d.rowCount, d.parameterCount)
	}
	for k, g := range d.gaussians {
		switch {
		case len(g.mean) != d.featureCount || len(g.inverseCholesky) != d.countElements():
			return fmt.Errorf("the Mean and Whitener of Gaussians[%d] have lengths %d and %d, expected %d and %d",
				k, len(g.mean), len(g.inverseCholesky), d.featureCount, d.countElements())
		case !finite.All(g.mean) || !finite.All(g.inverseCholesky):
			return fmt.Errorf("the Mean or Whitener of Gaussians[%d] is not finite", k)
		case !finite.Is(d.computeLogPeakDensity(&g)):
			return fmt.Errorf("the Weight (%g) and the diagonal of the Whitener of Gaussians[%d] must be positive and finite", g.weight, k)
		case len(g.probabilities) != d.encoding.levelCount || slices.ContainsFunc(g.probabilities, func(p float64) bool { return !(0 <= p && p <= 1) }):
			return fmt.Errorf("the Probabilities of Gaussians[%d] must be %d values in [0, 1]", k, d.encoding.levelCount)
		}
	}
	return nil
}
