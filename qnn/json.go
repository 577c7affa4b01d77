package qnn

import "github.com/qnnlab/qnnlab/qnn/internal/matrixjson"

// MarshalJSON writes X as an array of rows, with null for a missing cell.
func (d Dataset) MarshalJSON() ([]byte, error) {
	type fields Dataset
	return matrixjson.Marshal(fields(d))
}

// MarshalJSON writes Covariance as an array of rows.
func (c Component) MarshalJSON() ([]byte, error) {
	type fields Component
	return matrixjson.Marshal(fields(c))
}
