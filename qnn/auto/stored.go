package auto

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/dbnn"
	"github.com/qnnlab/qnnlab/qnn/gmm"
	"github.com/qnnlab/qnnlab/qnn/internal/finite"
	"github.com/qnnlab/qnnlab/qnn/internal/fitted"
	"github.com/qnnlab/qnnlab/qnn/nn"
)

// storedEnsemble is the encoding of an Ensemble, which docs/model-format.md specifies.
type storedEnsemble struct {
	fitted.StoredMetadata
	Members            []storedMember `cbor:"Members"`
	Groups             []storedGroup  `cbor:"Groups"`
	InverseTemperature float64        `cbor:"InverseTemperature"`
}

type storedMember struct {
	Name       string   `cbor:"Name"`
	Encoding   Encoding `cbor:"Encoding"`
	Weight     float64  `cbor:"Weight"`
	ModelCount int      `cbor:"ModelCount"`
}

type storedGroup struct {
	Terms  []storedTerm  `cbor:"Terms"`
	Models []storedModel `cbor:"Models"`
}

// A storedTerm is an array, not a map, as an ensemble has thousands of them.
type storedTerm struct {
	_                                struct{} `cbor:",toarray"`
	Feature                          int
	Kind                             termKind
	Shift, Scale, Gain, Offset, Fill float64
}

type storedModel struct {
	Kind   int     `cbor:"Kind"`
	Weight float64 `cbor:"Weight"`
	Body   []byte  `cbor:"Body"`
}

// newEmptyModels returns a zero model of each kind that can be a member, by its number in model files.
func newEmptyModels() map[int]memberModel {
	return map[int]memberModel{1: new(nn.Model), 3: new(gmm.Classifier), 4: new(dbnn.Model)}
}

// findKind returns the key of the type of model in newEmptyModels, or 0 if it has none.
func findKind(model any) int {
	for kind, empty := range newEmptyModels() {
		if reflect.TypeOf(empty) == reflect.TypeOf(model) {
			return kind
		}
	}
	return 0
}

// MarshalBinary encodes the ensemble with its models, encoders and names.
func (e *Ensemble) MarshalBinary() ([]byte, error) {
	d := fitted.OrZero(e).data
	stored := storedEnsemble{InverseTemperature: d.InverseTemperature}
	for _, m := range d.Members {
		stored.Members = append(stored.Members, storedMember(m))
	}
	for _, group := range d.Groups {
		var g storedGroup
		for _, t := range group.encoder {
			g.Terms = append(g.Terms, storedTerm{Feature: t.Feature, Kind: t.Kind, Shift: t.Shift, Scale: t.Scale, Gain: t.Gain, Offset: t.Offset, Fill: t.Fill})
		}
		for m, model := range group.models {
			body, err := model.MarshalBinary()
			if err != nil {
				return nil, err
			}
			g.Models = append(g.Models, storedModel{findKind(model), group.weights[m], body})
		}
		stored.Groups = append(stored.Groups, g)
	}
	return e.getCore().Encode(&stored)
}

// UnmarshalBinary sets e to the ensemble that MarshalBinary encoded in data.
func (e *Ensemble) UnmarshalBinary(data []byte) error {
	var stored storedEnsemble
	return fitted.Decode("auto", e, data, &stored, func(metadata fitted.Metadata) (*Ensemble, error) {
		d := ensembleData{Metadata: metadata, InverseTemperature: stored.InverseTemperature}
		if isValid := d.InverseTemperature > 0 && d.InverseTemperature <= 10; !isValid {
			return nil, fmt.Errorf("invalid InverseTemperature %g; it must be in (0, 10]", d.InverseTemperature)
		}
		if len(d.Scaler.Low) == 0 {
			return nil, errors.New("Scaler.Low is empty")
		}
		for _, m := range stored.Members {
			d.Members = append(d.Members, Member(m))
		}
		var totalWeight float64
		for i, g := range stored.Groups {
			group, err := g.loadGroup(d.Schema)
			if err != nil {
				return nil, fmt.Errorf("in Groups[%d]: %w", i, err)
			}
			d.Groups = append(d.Groups, group)
			for _, weight := range group.weights {
				totalWeight += weight
			}
		}
		if math.Abs(totalWeight-1) > 1e-6 {
			return nil, fmt.Errorf("the weights of the models sum to %g, expected 1", totalWeight)
		}
		return newEnsemble(d), nil
	})
}

// loadGroup returns the validated group, for an ensemble with the given schema.
func (g storedGroup) loadGroup(schema qnn.Schema) (group modelGroup, err error) {
	if len(g.Models) == 0 {
		return modelGroup{}, errors.New("the list of Models is empty")
	}
	for i, t := range g.Terms {
		isFinite := finite.All([]float64{t.Shift, t.Scale, t.Gain, t.Offset, t.Fill})
		if !isFinite || t.Feature < 0 || t.Feature >= len(schema.Features) || t.Kind < linearTerm || t.Kind > rampTerm {
			return modelGroup{}, fmt.Errorf("invalid Terms[%d] %v for %d features", i, t, len(schema.Features))
		}
		group.encoder = append(group.encoder, term{t.Feature, t.Kind, t.Shift, t.Scale, t.Gain, t.Offset, t.Fill})
	}
	for i, m := range g.Models {
		model := newEmptyModels()[m.Kind]
		if isValid := model != nil && m.Weight > 0; !isValid {
			return modelGroup{}, fmt.Errorf("invalid Models[%d] of Kind %d and Weight %g", i, m.Kind, m.Weight)
		}
		if err := model.UnmarshalBinary(m.Body); err != nil {
			return modelGroup{}, fmt.Errorf("in Models[%d]: %w", i, err)
		}
		if s := model.Schema(); len(s.Features) != len(g.Terms) || !slices.Equal(s.Classes, schema.Classes) {
			return modelGroup{}, fmt.Errorf("%w: Models[%d] has %d features and the classes %q, expected %d and %q", qnn.ErrShape, i, len(s.Features), s.Classes, len(g.Terms), schema.Classes)
		}
		group.models, group.weights = append(group.models, model), append(group.weights, m.Weight)
	}
	return group, nil
}
