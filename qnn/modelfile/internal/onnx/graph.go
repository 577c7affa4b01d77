package onnx

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
)

// A tensor is the name of a value in a graph.
type tensor string

// A graph builds a GraphProto.
type graph struct {
	encoded   message
	nameCount *int // shared with its subgraphs, as names are unique in a model
}

func newGraph(nameCount *int) *graph {
	g := &graph{nameCount: nameCount}
	g.encoded = g.encoded.addBytes(graphName, g.generateName("graph"))
	return g
}

func (g *graph) generateName(prefix string) tensor {
	*g.nameCount++
	return tensor(fmt.Sprint(prefix, "_", *g.nameCount))
}

func (g *graph) addInput(name tensor, dataType int, shape []int) tensor {
	g.encoded = g.encoded.addBytes(graphInput, encodeValueInfo(name, dataType, shape))
	return name
}

// addOutput makes a copy of value, with the given name, the next output.
func (g *graph) addOutput(name, value tensor, dataType int, shape []int) {
	g.addNode("Identity", []tensor{value}, []tensor{name})
	g.encoded = g.encoded.addBytes(graphOutput, encodeValueInfo(name, dataType, shape))
}

func (g *graph) addNode(operator string, inputs, outputs []tensor, attributes ...attribute) {
	node := message{}.addBytes(nodeOpType, operator)
	for _, input := range inputs {
		node = node.addBytes(nodeInput, input)
	}
	for _, output := range outputs {
		node = node.addBytes(nodeOutput, output)
	}
	for _, a := range attributes {
		node = node.addBytes(nodeAttribute, a)
	}
	g.encoded = g.encoded.addBytes(graphNode, node)
}

// applyOp adds an operator with one output. An operand is a tensor, an attribute, or a constant: a float64, a []float64 or a []int.
func (g *graph) applyOp(operator string, operands ...any) tensor {
	var inputs []tensor
	var attributes []attribute
	for _, operand := range operands {
		switch operand := operand.(type) {
		case attribute:
			attributes = append(attributes, operand)
		case float64:
			inputs = append(inputs, g.addConstant([]float64{operand}))
		case []float64:
			inputs = append(inputs, g.addConstant(operand, len(operand)))
		case []int:
			inputs = append(inputs, g.addConstant(operand, len(operand)))
		default:
			inputs = append(inputs, operand.(tensor))
		}
	}
	output := g.generateName(operator)
	g.addNode(operator, inputs, []tensor{output}, attributes...)
	return output
}

// addConstant adds a tensor of the given shape, whose values are in row-major order.
func (g *graph) addConstant[T float64 | int](values []T, shape ...int) tensor {
	name, dataType, data := g.generateName("constant"), int64Type, make([]byte, 0, 8*len(values))
	if _, isFloat := any(values).([]float64); isFloat {
		dataType = doubleType
	}
	for _, v := range values {
		bits := uint64(int64(v))
		if dataType == doubleType {
			bits = math.Float64bits(float64(v))
		}
		data = binary.LittleEndian.AppendUint64(data, bits)
	}
	m := message{}.addBytes(tensorName, name).addInteger(tensorDataType, dataType).addBytes(tensorRawData, data)
	for _, size := range shape {
		m = m.addInteger(tensorDims, size)
	}
	g.encoded = g.encoded.addBytes(graphInitializer, m)
	return name
}

// addLoop adds a loop of tripCount iterations. buildBody receives the body, the iteration's index and the carried float64
// tensors. It returns their next values, and then any that addLoop is to stack over the iterations.
func (g *graph) addLoop(tripCount tensor, initial []tensor, buildBody func(body *graph, index tensor, carried []tensor) []tensor) (results []tensor) {
	body := newGraph(g.nameCount)
	index, condition := body.addInput(g.generateName("index"), int64Type, []int{}), body.addInput(g.generateName("condition"), boolType, []int{})
	carried := make([]tensor, len(initial))
	for i := range carried {
		carried[i] = body.addInput(g.generateName("carried"), doubleType, nil)
	}
	body.addOutput(g.generateName("condition"), condition, boolType, []int{})
	for _, value := range buildBody(body, index, carried) {
		body.addOutput(g.generateName("next"), value, doubleType, nil)
		results = append(results, g.generateName("Loop"))
	}
	g.addNode("Loop", append([]tensor{tripCount, ""}, initial...), results, newAttribute("body", body))
	return results
}

func newAxis(axis int) attribute { return newAttribute("axis", axis) }

func (g *graph) castTensor(dataType int, x tensor) tensor {
	return g.applyOp("Cast", x, newAttribute("to", dataType))
}

// gatherColumns returns the columns of the matrix x with the given indexes.
func (g *graph) gatherColumns(x tensor, indexes []int) tensor {
	return g.applyOp("Gather", x, indexes, newAxis(1))
}

// sumAxis returns the sum over an axis, which keeps a size of 1.
func (g *graph) sumAxis(x tensor, axis int) tensor { return g.applyOp("ReduceSum", x, []int{axis}) }

func (g *graph) computeSquare(x tensor) tensor { return g.applyOp("Mul", x, x) }

func (g *graph) clipValues(x tensor, low, high []float64) tensor {
	return g.applyOp("Min", g.applyOp("Max", x, low), high)
}

// applyAffine returns x·Wᵀ + b, for the rows [W b] of length inputCount+1 in weights.
func (g *graph) applyAffine(x tensor, weights []float64, inputCount int) tensor {
	var matrix, biases []float64
	for row := range slices.Chunk(weights, inputCount+1) {
		matrix, biases = append(matrix, row[:inputCount]...), append(biases, row[inputCount])
	}
	return g.applyOp("Gemm", x, g.addConstant(matrix, len(biases), inputCount), biases, newAttribute("transB", 1))
}
