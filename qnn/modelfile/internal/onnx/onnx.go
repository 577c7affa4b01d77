// Package onnx converts the stored form of a model to an ONNX graph of standard operators, which computes in float64.
package onnx

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/qnn/internal/codec"
	"github.com/qnnlab/qnnlab/qnn/internal/scoring"
	"github.com/qnnlab/qnnlab/qnn/internal/simd"
)

const irVersion, opset = 8, 17 // those of ONNX 1.12

// ConvertModel returns the ModelProto for a valid body of the given kind.
func ConvertModel(kind int, body []byte) ([]byte, error) {
	m, err := decodeModel(body)
	if err != nil {
		return nil, err
	}
	g := newGraph(new(int))
	probabilities, err := m.addProbabilities(g, kind, g.addInput("features", doubleType, []int{anyRowCount, len(m.Schema.Features)}))
	if err != nil {
		return nil, err
	}
	g.addOutput("probabilities", probabilities, doubleType, []int{anyRowCount, len(m.Schema.Classes)})
	metadata := map[string]any{"features": m.Schema.Features, "classes": m.Schema.Classes, "categories": m.Schema.Categories, "label": m.Schema.Label}
	if m.Thresholds != nil {
		probabilities, metadata["thresholds"] = g.applyOp("Div", probabilities, m.Thresholds), m.Thresholds
	}
	g.addOutput("label", g.applyOp("ArgMax", probabilities, newAxis(1), newAttribute("keepdims", 0)), int64Type, []int{anyRowCount})

	model := message{}.addInteger(modelIRVersion, irVersion).addBytes(modelProducerName, "qnnlab").
		addBytes(modelOpsetImport, message{}.addInteger(opsetVersion, opset)).addBytes(modelGraph, g.encoded)
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		value, err := json.Marshal(metadata[key], json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
		if err != nil {
			return nil, err
		}
		model = model.addBytes(modelMetadata, message{}.addBytes(entryKey, key).addBytes(entryValue, value))
	}
	if len(model) > math.MaxInt32 {
		return nil, fmt.Errorf("the ONNX model has %d bytes, over the limit of 2 GiB for a protocol buffer", len(model))
	}
	return model, nil
}

func decodeModel(body []byte) (*storedModel, error) {
	m := new(storedModel)
	return m, codec.UnmarshalKnownKeys(body, m)
}

// addProbabilities adds the nodes from the unscaled rows x to their probabilities.
func (m *storedModel) addProbabilities(g *graph, kind int, x tensor) (p tensor, err error) {
	s, isMissing := m.Scaler, g.applyOp("IsNaN", x)
	fill := s.Fill
	if fill == nil {
		fill = s.Shift
	}
	filled := g.applyOp("Where", isMissing, fill, x)
	clipped := filled
	if s.Low != nil {
		clipped = g.clipValues(filled, s.Low, s.High)
	}
	scaleRows := func() tensor { return g.applyOp("Mul", g.applyOp("Sub", clipped, s.Shift), s.Scale) }
	switch kind {
	case networkKind, dbnnKind:
		addScores := m.addNetworkScores
		if kind == dbnnKind {
			addScores = m.addDBNNScores
		}
		scores := addScores(g, g.castTensor(doubleType, g.castTensor(floatType, scaleRows()))) // these kinds round their inputs
		shifted := g.applyOp("Sub", scores, g.applyOp("ReduceMax", scores, newAttribute("axes", []int{1})))
		if p = g.applyOp("Softmax", g.applyOp("Max", shifted, simd.GetMinExponent[float32]())); s.Fill == nil {
			p = g.applyOp("Add", p, g.sumAxis(g.applyOp("Where", isMissing, x, 0.0), 1)) // NaN, where the library returns an error
		}
	case mixtureKind, mixtureClassifierKind:
		p = m.addMixtureProbabilities(g, scaleRows(), isMissing)
	case ensembleKind:
		if p, err = m.addEnsembleProbabilities(g, clipped, isMissing); err != nil {
			return "", err
		}
	}
	if s.Low != nil { // see tile.NormalizeProbabilities
		excess := g.applyOp("Where", isMissing, 0.0, g.applyOp("Mul", g.applyOp("Sub", filled, clipped), s.Scale))
		uniformWeight := g.applyOp("Div", 0.1, g.applyOp("Add", 1.0, g.applyOp("Div", 100.0, g.sumAxis(g.computeSquare(excess), 1))))
		p = g.applyOp("Add", p, g.applyOp("Mul", uniformWeight, g.applyOp("Sub", 1/float64(len(m.Schema.Classes)), p)))
	}
	if c := m.Calibration; c != nil {
		p = g.applyOp("Softmax", g.applyOp("Add", g.applyOp("Mul", g.applyOp("Log", g.applyOp("Max", p, scoring.MinProbability)), c.Slope), c.Biases))
	}
	return p, nil
}
