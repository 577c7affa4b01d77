package gmm

import "github.com/qnnlab/qnnlab/qnn/internal/matrixjson"

// MarshalJSON always returns an error; use package modelfile to store a model.
func (*Model) MarshalJSON() ([]byte, error) { return nil, matrixjson.ErrModel }

// MarshalJSON always returns an error; use package modelfile to store a model.
func (*Classifier) MarshalJSON() ([]byte, error) { return nil, matrixjson.ErrModel }
