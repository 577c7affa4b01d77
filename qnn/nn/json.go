package nn

import "github.com/qnnlab/qnnlab/qnn/internal/matrixjson"

// MarshalJSON writes W as an array of rows.
func (l Layer) MarshalJSON() ([]byte, error) {
	type fields Layer
	return matrixjson.Marshal(fields(l))
}

// MarshalJSON writes Wr and Wg as arrays of rows.
func (p Product) MarshalJSON() ([]byte, error) {
	type fields Product
	return matrixjson.Marshal(fields(p))
}

// MarshalJSON writes A as an array of rows.
func (f Form) MarshalJSON() ([]byte, error) {
	type fields Form
	return matrixjson.Marshal(fields(f))
}

// MarshalJSON returns an error, as a model is stored with package modelfile.
func (*Model) MarshalJSON() ([]byte, error) { return nil, matrixjson.ErrModel }
