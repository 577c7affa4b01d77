// Package matrixjson encodes structs that hold gonum matrices, which encoding/json
// alone writes as {}. A matrix is an array of rows, with null for NaN.
package matrixjson

import (
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"
)

// ErrModel is the result of encoding a model, whose fields are all unexported.
var ErrModel = errors.New("qnn: a model has no JSON form; save it with modelfile.Save or modelfile.Write")

// Marshal is json.Marshal with matrices as arrays of rows, and with null for NaN.
func Marshal(value any) ([]byte, error) {
	marshalers := json.JoinMarshalers(json.MarshalToFunc(encodeMatrix[*mat.Dense]), json.MarshalToFunc(encodeMatrix[*mat.SymDense]), json.MarshalToFunc(encodeNaN))
	return json.Marshal(value, jsonv1.DefaultOptionsV1(), json.WithMarshalers(marshalers))
}

// Unmarshal reverses Marshal for a value whose matrices are *mat.Dense.
func Unmarshal(data []byte, value any) error {
	return json.Unmarshal(data, value, jsonv1.DefaultOptionsV1(), json.WithUnmarshalers(json.UnmarshalFromFunc(decodeDense)))
}

func encodeNaN(encoder *jsontext.Encoder, value float64) error {
	if math.IsNaN(value) {
		return encoder.WriteToken(jsontext.Null)
	}
	return errors.ErrUnsupported // selects the default encoding
}

func encodeMatrix[M mat.Matrix](encoder *jsontext.Encoder, m M) error {
	rowCount, columnCount := m.Dims()
	if err := encoder.WriteToken(jsontext.BeginArray); err != nil {
		return err
	}
	values := make([]float64, columnCount)
	for i := range rowCount {
		if err := json.MarshalEncode(encoder, mat.Row(values, i, m)); err != nil {
			return err
		}
	}
	return encoder.WriteToken(jsontext.EndArray)
}

func decodeDense(decoder *jsontext.Decoder, m *mat.Dense) error {
	var rows [][]*float64
	if err := json.UnmarshalDecode(decoder, &rows); err != nil {
		return err
	}
	var values []float64
	for i, row := range rows {
		if len(row) != len(rows[0]) {
			return fmt.Errorf("matrix row %d has %d columns, but row 1 has %d", i+1, len(row), len(rows[0]))
		}
		for _, cell := range row {
			if cell == nil {
				cell = new(math.NaN())
			}
			values = append(values, *cell)
		}
	}
	if *m = (mat.Dense{}); values != nil {
		*m = *mat.NewDense(len(rows), len(rows[0]), values)
	}
	return nil
}
