package dbnn

import (
	"github.com/qnnlab/qnnlab/qnn/internal/fitted"
)

// storedModel is the encoding of a Model, which docs/model-format.md specifies.
type storedModel struct {
	fitted.StoredMetadata
	BasisFunction      storedBasisFunction `cbor:"Function"`
	NodesPerClass      int                 `cbor:"Nodes"`
	ClassRowCounts     []int               `cbor:"ClassRows"`
	Weights            []float32           `cbor:"Weights"`
	WinCounts          []int               `cbor:"Wins"`
	InverseTemperature float64             `cbor:"Sharpness"`
}

type storedBasisFunction struct {
	Basis  int     `cbor:"Basis"`
	Degree int     `cbor:"Degree"`
	Width  float64 `cbor:"Width"`
}

// MarshalBinary encodes the model with its scaling, names and history.
func (m *Model) MarshalBinary() ([]byte, error) {
	d := fitted.OrZero(m).data
	return m.getCore().Encode(&storedModel{
		BasisFunction: storedBasisFunction{Basis: int(d.BasisFunction.Basis), Degree: d.BasisFunction.Degree, Width: d.BasisFunction.Width},
		NodesPerClass: d.NodesPerClass, ClassRowCounts: d.ClassRowCounts, Weights: d.Weights, WinCounts: d.WinCounts, InverseTemperature: d.InverseTemperature,
	})
}

// UnmarshalBinary sets m to the model that this or an earlier version encoded in data.
func (m *Model) UnmarshalBinary(data []byte) error {
	var stored storedModel
	return fitted.Decode("dbnn", m, data, &stored, func(metadata fitted.Metadata) (*Model, error) {
		f := stored.BasisFunction
		d := modelData{
			Metadata: metadata, BasisFunction: basisFunction{Basis: Basis(f.Basis), Degree: f.Degree, Width: f.Width},
			NodesPerClass: stored.NodesPerClass, ClassRowCounts: stored.ClassRowCounts, Weights: stored.Weights, WinCounts: stored.WinCounts, InverseTemperature: stored.InverseTemperature,
		}
		if err := d.validateData(); err != nil {
			return nil, err
		}
		return newModel(d), nil
	})
}
