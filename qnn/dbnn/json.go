package dbnn

import "github.com/qnnlab/qnnlab/qnn/internal/matrixjson"

// MarshalJSON writes W as an array of rows.
func (s Subnet) MarshalJSON() ([]byte, error) {
	type fields Subnet
	return matrixjson.Marshal(fields(s))
}

// MarshalJSON returns an error, as a model is stored with package modelfile.
func (*Model) MarshalJSON() ([]byte, error) { return nil, matrixjson.ErrModel }
