//go:build !qnn_noonnx

package modelfile

import (
	"fmt"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/modelfile/internal/onnx"
)

// ExportONNX writes m, which must be a fitted Model, to path as an ONNX model of opset 17. If it
// fails, an existing file is unchanged.
//
// The input "features" is a float64 matrix of unscaled rows, with the Features of the model's Schema
// and NaN for a missing cell. The outputs are "probabilities", a float64 matrix, and "label", the int64
// index of each row's class. Scaling, clipping, imputation, calibration and thresholds are in the graph.
// The metadata holds "features", "categories", "classes", "label" and any "thresholds" as JSON.
func ExportONNX(path string, m qnn.Predictor) error {
	kind, body, err := encodeBody(m)
	if err != nil {
		return err
	}
	data, err := onnx.ConvertModel(kind, body)
	if err != nil {
		return fmt.Errorf("modelfile: %w", err)
	}
	return writeFile(path, data)
}
