package nn

import (
	"cmp"
	"fmt"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/simd"
	"gonum.org/v1/gonum/mat"
)

// A Layer holds the weights of one layer in the paper's notation, with a row
// for each input and a column for each neuron.
type Layer struct {
	Neuron   Neuron
	W        *mat.Dense // w in Eq. 5, or wb in Eq. 6
	B        []float64  // b in Eq. 5, or c in Eq. 6
	Products []Product  // its length is the rank; empty in a conventional layer

	// Scaler maps raw rows to the input of the first layer, and is nil in the others.
	// Without it, rows are unscaled and missing cells are filled with 0.
	Scaler *qnn.Scaler
}

// A Product is the term (a·Wr + Br)∘(a·Wg + Bg) of a quadratic layer.
type Product struct {
	Wr, Wg *mat.Dense
	Br, Bg []float64
}

// Layers returns a copy of the weights, with the model's Scaler in the first
// layer. [New] builds the same network from them.
func (m *Model) Layers() []Layer {
	if m.getCore() == nil {
		return nil
	}
	s := m.data.Shape
	layers := make([]Layer, len(s.Sizes)-1)
	for l, view := range appendLayerViews(nil, s, m.Weights()) {
		layer := &layers[l]
		layer.W, layer.B = unpackWeights(view.w)
		layer.Neuron = Conventional
		for i := range s.Rank {
			var p Product
			wr, wg := sliceProduct(view.factors, view.w.Rows, i)
			p.Wr, p.Br = unpackWeights(wr)
			p.Wg, p.Bg = unpackWeights(wg)
			layer.Neuron, layer.Products = Quadratic, append(layer.Products, p)
		}
	}
	layers[0].Scaler = new(m.Scaler())
	return layers
}

// New returns the network with the given schema and layers, which must be of one
// kind and rank. Nil biases, and the nil W of a quadratic layer, are zeros.
func New(schema qnn.Schema, layers ...Layer) (*Model, error) {
	featureCount := len(schema.Features)
	s, err := inferShape(featureCount, layers)
	if err != nil {
		return nil, err
	}
	scaler := qnn.Scaler{Fill: make([]float64, featureCount)}.FillOnly()
	if layers[0].Scaler != nil {
		scaler = layers[0].Scaler.Clone()
		if err := scaler.Validate(featureCount); err != nil {
			return nil, fmt.Errorf("nn: layers[0].Scaler: %w", err)
		}
	}
	theta := make([]float64, s.countParameters())
	for l, view := range appendLayerViews(nil, s, theta) {
		if err := packLayer(view, layers[l]); err != nil {
			return nil, fmt.Errorf("nn: layers[%d]: %w", l, err)
		}
	}
	data := modelData{Schema: schema.Clone(), Scaler: scaler, Shape: s, Weights: convertFloats(make([]float32, len(theta)), theta)}
	if err := data.validateData(); err != nil {
		return nil, fmt.Errorf("nn: %w", err)
	}
	return newModel(data), nil
}

// inferShape returns the validated shape of the network that layers define.
func inferShape(featureCount int, layers []Layer) (shape, error) {
	s := shape{Sizes: []int{featureCount}}
	for l, layer := range layers {
		w, field := layer.W, "W"
		if s.Rank = len(layer.Products); s.Rank > 0 {
			w, field = layer.Products[0].Wr, "Products[0].Wr"
		}
		switch {
		case (layer.Neuron == Quadratic) != (s.Rank > 0):
			return shape{}, fmt.Errorf("nn: layers[%d] is %v but has %d Products", l, layer.Neuron, s.Rank)
		case s.Rank != len(layers[0].Products):
			return shape{}, fmt.Errorf("nn: layers[%d] has %d Products, but layers[0] has %d", l, s.Rank, len(layers[0].Products))
		case w == nil:
			return shape{}, fmt.Errorf("nn: layers[%d].%s is nil", l, field)
		case layer.Scaler != nil && l > 0:
			return shape{}, fmt.Errorf("nn: layers[%d] has a Scaler, which only layers[0] may have", l)
		}
		s.Sizes = append(s.Sizes, w.RawMatrix().Cols)
	}
	if err := s.validateSizes(); err != nil {
		return shape{}, fmt.Errorf("nn: %w", err)
	}
	return s, nil
}

// packLayer copies the weights of layer to dst.
func packLayer(dst layerView[float64], layer Layer) error {
	if err := packWeights(dst.w, layer.W, layer.B, ""); err != nil {
		return err
	}
	for i, p := range layer.Products {
		wr, wg := sliceProduct(dst.factors, dst.w.Rows, i)
		if err := cmp.Or(packWeights(wr, p.Wr, p.Br, "r"), packWeights(wg, p.Wg, p.Bg, "g")); err != nil {
			return fmt.Errorf("in Products[%d]: %w", i, err)
		}
	}
	return nil
}

// packWeights sets dst to [wᵀ b], skipping whichever is nil. Errors name the fields
// W and B with fieldSuffix.
func packWeights(dst simd.Matrix[float64], w *mat.Dense, b []float64, fieldSuffix string) error {
	inputCount, neuronCount := dst.Cols-1, dst.Rows
	packed := mat.NewDense(dst.Rows, dst.Cols, dst.Data)
	if w != nil {
		if rowCount, columnCount := w.Dims(); rowCount != inputCount || columnCount != neuronCount {
			return fmt.Errorf("%w: W%s is %d×%d, expected %d×%d", qnn.ErrShape, fieldSuffix, rowCount, columnCount, inputCount, neuronCount)
		}
		packed.Copy(w.T())
	}
	if b != nil {
		if len(b) != neuronCount {
			return fmt.Errorf("%w: len(B%s) is %d, expected %d", qnn.ErrShape, fieldSuffix, len(b), neuronCount)
		}
		packed.SetCol(inputCount, b)
	}
	return nil
}

// unpackWeights returns copies of w and b from src = [wᵀ b].
func unpackWeights(src simd.Matrix[float64]) (w *mat.Dense, b []float64) {
	packed := mat.NewDense(src.Rows, src.Cols, src.Data)
	return mat.DenseCopyOf(packed.Slice(0, src.Rows, 0, src.Cols-1).T()), mat.Col(nil, src.Cols-1, packed)
}
