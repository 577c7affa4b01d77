package onnx

import "google.golang.org/protobuf/encoding/protowire"

// A message is an encoded protocol buffer. Its methods append a field.
type message []byte

func (m message) addInteger(field protowire.Number, value int) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(value))
}

func (m message) addBytes[T ~string | ~[]byte](field protowire.Number, value T) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), []byte(value))
}

// The field numbers in onnx.proto, by message.
const (
	modelIRVersion, modelProducerName, modelGraph, modelOpsetImport, modelMetadata = 1, 2, 7, 8, 14
	opsetVersion                                                                   = 2
	entryKey, entryValue                                                           = 1, 2
	graphNode, graphName, graphInitializer, graphInput, graphOutput                = 1, 2, 5, 11, 12
	nodeInput, nodeOutput, nodeOpType, nodeAttribute                               = 1, 2, 4, 5
	attributeName, attributeInt, attributeGraph, attributeInts, attributeType      = 1, 3, 6, 8, 20
	tensorDims, tensorDataType, tensorName, tensorRawData                          = 1, 2, 8, 9
	valueName, valueType                                                           = 1, 2
	typeTensor, tensorTypeElement, tensorTypeShape                                 = 1, 1, 2
	shapeDim, dimValue, dimParam                                                   = 1, 1, 2
)

// The values of TensorProto.DataType.
const floatType, int64Type, boolType, doubleType = 1, 7, 9, 11

// An attribute is an AttributeProto.
type attribute message

// newAttribute returns the attribute with an int, a []int or a *graph.
func newAttribute(name string, value any) attribute {
	const intKind, graphKind, intsKind = 2, 5, 7 // the values of AttributeProto.AttributeType
	m := message{}.addBytes(attributeName, name)
	switch value := value.(type) {
	case int:
		m = m.addInteger(attributeInt, value).addInteger(attributeType, intKind)
	case []int:
		for _, element := range value {
			m = m.addInteger(attributeInts, element)
		}
		m = m.addInteger(attributeType, intsKind)
	case *graph:
		m = m.addBytes(attributeGraph, value.encoded).addInteger(attributeType, graphKind)
	}
	return attribute(m)
}

// anyRowCount is the size of the first dimension of the model's inputs and outputs.
const anyRowCount = -1

// encodeValueInfo returns the ValueInfoProto of a tensor. A nil shape is unknown, and an empty one is a scalar's.
func encodeValueInfo(name tensor, dataType int, shape []int) message {
	var dims message
	for _, size := range shape {
		dim := message{}.addInteger(dimValue, size)
		if size == anyRowCount {
			dim = message{}.addBytes(dimParam, "rows")
		}
		dims = dims.addBytes(shapeDim, dim)
	}
	tensorType := message{}.addInteger(tensorTypeElement, dataType)
	if shape != nil {
		tensorType = tensorType.addBytes(tensorTypeShape, dims)
	}
	return message{}.addBytes(valueName, name).addBytes(valueType, message{}.addBytes(typeTensor, tensorType))
}
