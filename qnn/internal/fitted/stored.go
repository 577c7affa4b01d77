package fitted

import (
	"cmp"
	"fmt"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/codec"
	"github.com/qnnlab/qnnlab/qnn/internal/scoring"
)

// FormatVersion is the version of the encoding that models are written in. Until
// it is released, it may gain keys, each tagged omitempty and with a zero value
// that means what a file without the key means.
const FormatVersion = 2

// StoredMetadata is the stored form of [Metadata]. The stored struct of each model
// embeds it. The CBOR keys, not the Go names, are the file format.
type StoredMetadata struct {
	Version int           `cbor:"Version"` // absent in version 1
	Schema  storedSchema  `cbor:"Schema"`
	Scaler  storedScaler  `cbor:"Scaler"`
	History storedHistory `cbor:"History"`
	scoring.Decision
}

type storedSchema struct {
	Features   []string            `cbor:"Features"`
	Classes    []string            `cbor:"Classes"`
	Categories map[string][]string `cbor:"Categories"`
	Label      string              `cbor:"Label"`
}

type storedScaler struct {
	Shift        []float64       `cbor:"Shift"`
	Scale        []float64       `cbor:"Scale"`
	Fill         []float64       `cbor:"Fill"`
	MissingCount int             `cbor:"Missing"`
	Low          []float64       `cbor:"Low,omitempty"`
	High         []float64       `cbor:"High,omitempty"`
	Outliers     []storedOutlier `cbor:"Outliers,omitempty"`
}

type storedOutlier struct {
	Feature string  `cbor:"Feature"`
	Count   int     `cbor:"Count"`
	Row     int     `cbor:"Row"`
	Value   float64 `cbor:"Value"`
}

type storedHistory struct {
	Model     string        `cbor:"Model"`
	Unit      string        `cbor:"Unit"`
	Quantity  string        `cbor:"Quantity"`
	Curves    []storedCurve `cbor:"Curves"`
	StepCount int           `cbor:"Steps"`
	Status    int           `cbor:"Status"`
}

type storedCurve struct {
	Name   string    `cbor:"Name"`
	Steps  []int     `cbor:"Steps"`
	Values []float64 `cbor:"Values"`
}

// A StoredModel is a pointer to a struct that embeds [StoredMetadata].
type StoredModel interface{ getMetadata() *StoredMetadata }

func (s *StoredMetadata) getMetadata() *StoredMetadata { return s }

// Encode sets the metadata of stored to that of c, and returns its encoding.
func (c *Core) Encode(stored StoredModel) ([]byte, error) {
	if err := c.CheckFitted(); err != nil {
		return nil, err
	}
	*stored.getMetadata() = storeMetadata(c.metadata)
	stored.getMetadata().Decision = c.decision
	return codec.Marshal(stored)
}

// Decode implements UnmarshalBinary for the model type M of the named package. It decodes
// data of any version up to FormatVersion into stored, and sets *dst to the result of
// buildModel, which validates the model's own fields and may read the Version of stored.
func Decode[M any](packageName string, dst *M, data []byte, stored StoredModel, buildModel func(Metadata) (*M, error)) error {
	if dst == nil {
		return fmt.Errorf("%s: %w: UnmarshalBinary on a nil %T; decode into a new value", packageName, qnn.ErrNotFitted, dst)
	}
	var model *M
	metadata, err := decodeStored(data, stored)
	if err == nil {
		model, err = buildModel(metadata)
	}
	if decision := stored.getMetadata().Decision; err == nil && !decision.IsZero() {
		model, err = SetDecision(model, decision)
	}
	if err != nil {
		return fmt.Errorf("%s: invalid model encoding: %w", packageName, err)
	}
	*dst = *model
	return nil
}

// decodeStored decodes data into stored, and returns its validated metadata.
func decodeStored(data []byte, stored StoredModel) (Metadata, error) {
	s := stored.getMetadata()
	s.Version = 1 // unless data has the key
	err := codec.Unmarshal(data, stored)
	if err != nil { // an unknown key may precede the Version that explains it
		s.Version = codec.ReadVersion(data)
	}
	if s.Version < 1 || s.Version > FormatVersion {
		err = fmt.Errorf("unsupported format version %d; this qnnlab reads versions 1 to %d", s.Version, FormatVersion)
	}
	if err != nil {
		return Metadata{}, err
	}
	m := s.loadMetadata()
	return m, cmp.Or(m.Scaler.Validate(len(m.Schema.Features)), m.History.Validate())
}

func storeMetadata(m Metadata) StoredMetadata {
	h := m.History
	s := StoredMetadata{
		Version: FormatVersion,
		Schema:  storedSchema{Features: m.Schema.Features, Classes: m.Schema.Classes, Categories: m.Schema.Categories, Label: m.Schema.Label},
		Scaler:  storedScaler{Shift: m.Scaler.Shift, Scale: m.Scaler.Scale, Fill: m.Scaler.Fill, MissingCount: m.Scaler.Missing, Low: m.Scaler.Low, High: m.Scaler.High},
		History: storedHistory{Model: h.Model, Unit: h.Unit, Quantity: h.Quantity, StepCount: h.Steps, Status: int(h.Status)},
	}
	for _, c := range h.Curves {
		s.History.Curves = append(s.History.Curves, storedCurve{Name: c.Name, Steps: c.Steps, Values: c.Values})
	}
	for _, o := range m.Scaler.Outliers {
		s.Scaler.Outliers = append(s.Scaler.Outliers, storedOutlier(o))
	}
	return s
}

func (s *StoredMetadata) loadMetadata() Metadata {
	h := s.History
	m := Metadata{
		Schema:  qnn.Schema{Features: s.Schema.Features, Classes: s.Schema.Classes, Categories: s.Schema.Categories, Label: s.Schema.Label},
		Scaler:  qnn.Scaler{Shift: s.Scaler.Shift, Scale: s.Scaler.Scale, Fill: s.Scaler.Fill, Missing: s.Scaler.MissingCount, Low: s.Scaler.Low, High: s.Scaler.High},
		History: qnn.History{Model: h.Model, Unit: h.Unit, Quantity: h.Quantity, Steps: h.StepCount, Status: qnn.Status(h.Status)},
	}
	for _, c := range h.Curves {
		m.History.Curves = append(m.History.Curves, qnn.Curve{Name: c.Name, Steps: c.Steps, Values: c.Values})
	}
	for _, o := range s.Scaler.Outliers {
		m.Scaler.Outliers = append(m.Scaler.Outliers, qnn.Outlier(o))
	}
	return m
}
