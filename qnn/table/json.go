package table

import "github.com/qnnlab/qnnlab/qnn/internal/matrixjson"

// MarshalJSON encodes p, with Probabilities as an array of rows.
func (p Predictions) MarshalJSON() ([]byte, error) {
	type fields Predictions
	return matrixjson.Marshal(fields(p))
}

// UnmarshalJSON decodes the output of MarshalJSON.
func (p *Predictions) UnmarshalJSON(data []byte) error {
	type fields Predictions
	return matrixjson.Unmarshal(data, (*fields)(p))
}
