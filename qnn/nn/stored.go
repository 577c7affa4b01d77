package nn

import (
	"github.com/qnnlab/qnnlab/qnn/internal/fitted"
)

// storedModel is the encoding of a Model, which docs/model-format.md specifies.
type storedModel struct {
	fitted.StoredMetadata
	Shape   storedShape   `cbor:"Shape"`
	Weights []float32     `cbor:"Weights"`
	Choice  *storedChoice `cbor:"Choice,omitempty"`
}

type storedChoice struct {
	Rank             int     `cbor:"Rank"`
	Penalty          float64 `cbor:"Penalty"`
	QuadraticPenalty float64 `cbor:"QuadraticPenalty"`
}

type storedShape struct {
	Sizes []int `cbor:"Sizes"`
	Rank  int   `cbor:"Rank"`
}

// MarshalBinary encodes the model with its scaling, names and history.
func (m *Model) MarshalBinary() ([]byte, error) {
	d := fitted.OrZero(m).data
	return m.getCore().Encode(&storedModel{Shape: storedShape{Sizes: d.Shape.Sizes, Rank: d.Shape.Rank}, Weights: d.Weights, Choice: (*storedChoice)(d.Choice)})
}

// UnmarshalBinary sets m to the model that this or an earlier version encoded in data.
func (m *Model) UnmarshalBinary(data []byte) error {
	var stored storedModel
	return fitted.Decode("nn", m, data, &stored, func(metadata fitted.Metadata) (*Model, error) {
		d := modelData{Metadata: metadata, Shape: shape{Sizes: stored.Shape.Sizes, Rank: stored.Shape.Rank}, Weights: stored.Weights, Choice: (*hyperparameters)(stored.Choice)}
		if err := d.validateData(); err != nil {
			return nil, err
		}
		return newModel(d), nil
	})
}
