package viz

import (
	"cmp"
	"fmt"
	"image/color"
	"math"
	"slices"
	"strings"

	"github.com/qnnlab/qnnlab/qnn/internal/names"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/nn"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
)

var (
	inputColor    = palette[8]
	neuronColors  = map[nn.Neuron]color.RGBA{nn.Conventional: palette[1], nn.Quadratic: palette[4]}
	neuronSymbols = map[nn.Neuron]string{nn.Conventional: "C", nn.Quadratic: "Q"}
)

// Network draws the neurons of m and the weights between them. The color of an edge
// shows the sign of its weight, and the width its magnitude. Of a wide layer only the
// first and last neurons are drawn.
func Network(m *nn.Model) Figure {
	const kind = "network diagram"
	layers := m.Layers()
	if len(layers) == 0 {
		return newFailedFigure(kind, qnn.ErrNotFitted)
	}
	const nodeSpacing, captionHeight = 33, 44
	sizes, schema := m.Sizes(), m.Schema()
	maxNodes, maxParallelEdges := 9, 3
	for layerIndex := range layers {
		if min(sizes[layerIndex], maxNodes)*min(sizes[layerIndex+1], maxNodes) > 18 {
			maxParallelEdges = 1
		}
		if min(sizes[layerIndex], sizes[layerIndex+1]) > 7 {
			maxNodes = 7
		}
	}
	leftMargin, rightMargin := max(measureWidestName(schema.Features)/px+34, 60), max(measureWidestName(schema.Classes)/px+64, 70)
	layerSpacing := min(max(520/vg.Length(len(layers)), 130), 300)
	bodyHeight := max(vg.Length(min(slices.Max(sizes), maxNodes))*nodeSpacing, 190)
	diagram := &diagramLayer{Width: leftMargin + layerSpacing*vg.Length(len(layers)) + rightMargin, Height: bodyHeight + captionHeight}

	var previousPositions []vg.Point
	for layerIndex, size := range sizes {
		shown, x := selectShownIndexes(size, maxNodes), leftMargin+layerSpacing*vg.Length(layerIndex)
		node, caption := diagramNode{Radius: 12, Color: inputColor}, [2]string{names.FormatCount(size, "feature"), "input"}
		if layerIndex > 0 {
			neuron := layers[layerIndex-1].Neuron
			node.Color, node.Formula = neuronColors[neuron], neuronSymbols[neuron]
			if caption = [2]string{fmt.Sprintf("%d %s", size, strings.ToLower(neuron.String())), "ReLU"}; layerIndex == len(layers) {
				caption[1] = "softmax"
			}
		}
		diagram.addText(caption[0], newPoint(x, bodyHeight+18), text.XCenter, tickFontSize, textColor)
		diagram.addText(caption[1], newPoint(x, bodyHeight+34), text.XCenter, tickFontSize, mutedTextColor)
		positions := make([]vg.Point, len(shown))
		for shownIndex, i := range shown {
			positions[shownIndex] = newPoint(x, bodyHeight/2+min(bodyHeight/vg.Length(len(shown)), 70)*(vg.Length(shownIndex)-vg.Length(len(shown)-1)/2))
			if node.Center = positions[shownIndex]; i == ellipsisIndex {
				diagram.addEllipsis(node.Center, newPoint(0, 6))
				continue
			}
			if diagram.Nodes = append(diagram.Nodes, node); layerIndex == 0 {
				diagram.addText(truncateName(schema.Features[i]), node.Center.Sub(newPoint(19, 0)), text.XRight, tickFontSize, textColor)
			} else if layerIndex == len(layers) {
				diagram.addText(truncateName(formatClassName(schema.Classes[i])), node.Center.Add(newPoint(19, 0)), text.XLeft, tickFontSize, textColor)
			}
		}
		if layerIndex > 0 {
			diagram.addWeightEdges(layers[layerIndex-1], maxParallelEdges, previousPositions, positions, selectShownIndexes(sizes[layerIndex-1], maxNodes), shown)
		}
		previousPositions = positions
	}
	slices.SortStableFunc(diagram.Edges, func(a, b diagramEdge) int { return cmp.Compare(a.Width, b.Width) })

	s := diagram.buildScene(kind, fmt.Sprintf("%s: %s", m.History().Model, names.FormatCount(m.Parameters(), "parameter")))
	s.addNote("Blue weights are positive and red negative; larger ones are stronger.")
	if rank := len(layers[0].Products); rank > 0 && maxParallelEdges == 1 {
		s.addNote("Each link shows the largest of its %d weights.", 2*rank+1)
	} else if rank == 1 {
		s.addNote("Each link has three: two for the product and one for the square.")
	} else if rank > 1 {
		s.addNote("Each link shows the three largest of its %d weights.", 2*rank+1)
	}
	return Figure{s}
}

// addWeightEdges connects each of inputIndexes, at the positions in from, to each of
// neuronIndexes, at the positions in to. A pair gets an edge for each of its
// maxParallelEdges weights of greatest magnitude.
func (d *diagramLayer) addWeightEdges(networkLayer nn.Layer, maxParallelEdges int, from, to []vg.Point, inputIndexes, neuronIndexes []int) {
	start, maxWeight := len(d.Edges), vg.Length(1/maxMagnitude)
	for a, i := range inputIndexes {
		for b, j := range neuronIndexes {
			if i == ellipsisIndex || j == ellipsisIndex {
				continue
			}
			weights := []float64{networkLayer.W.At(i, j)}
			for _, p := range networkLayer.Products {
				weights = append(weights, p.Wr.At(i, j), p.Wg.At(i, j))
			}
			slices.SortFunc(weights, func(v, w float64) int { return cmp.Compare(math.Abs(w), math.Abs(v)) })
			weights = weights[:min(len(weights), maxParallelEdges)]
			for edgeIndex, w := range weights {
				offset := newPoint(0, 4*(vg.Length(edgeIndex)-vg.Length(len(weights)-1)/2))
				edge := diagramEdge{From: from[a].Add(offset), To: to[b].Add(offset), Width: vg.Length(math.Abs(w)), Color: positiveColor}
				if w < 0 {
					edge.Color = negativeColor
				}
				d.Edges, maxWeight = append(d.Edges, edge), max(maxWeight, edge.Width)
			}
		}
	}
	edges := d.Edges[start:]
	for i, edge := range edges {
		relativeWeight := float64(edge.Width / maxWeight)
		edges[i].Color, edges[i].Width = interpolateColor(white, edge.Color, 0.2+0.8*relativeWeight), vg.Length(0.6+1.6*relativeWeight)
	}
}

// Layer draws the computation graph of the layer of m with the given index, which
// counts from 0: from the input a through the pre-activation z to the output, with the
// shapes of the weight matrices.
func Layer(m *nn.Model, index int) Figure {
	const kind = "layer diagram"
	layers := m.Layers()
	if len(layers) == 0 {
		return newFailedFigure(kind, qnn.ErrNotFitted)
	}
	if index < 0 || index >= len(layers) {
		return newFailedFigure(kind, fmt.Errorf("layer index %d out of range [0, %d)", index, len(layers)))
	}
	networkLayer := layers[index]
	inputCount, neuronCount := networkLayer.W.Dims()
	diagram := &diagramLayer{Width: 620, Height: 130}
	if networkLayer.Neuron == nn.Quadratic {
		diagram.Height = 270
	}
	y := diagram.Height/2 - 22
	addNode := func(n diagramNode, caption string, sources ...diagramNode) diagramNode {
		for _, source := range sources {
			diagram.addArrow(source, n)
		}
		diagram.Nodes = append(diagram.Nodes, n)
		diagram.addText(caption, n.Center.Add(newPoint(0, n.Radius+11)), text.XCenter, noteFontSize, mutedTextColor)
		return n
	}
	newValueNode := func(x, y vg.Length, formula string) diagramNode {
		return diagramNode{newPoint(x, y), 16, 0, inputColor, formula}
	}
	addAffineNode := func(x, y vg.Length, formula string, source diagramNode) diagramNode {
		return addNode(diagramNode{newPoint(x, y), 16, 104, neuronColors[networkLayer.Neuron], formula}, fmt.Sprintf("%d × %d weights", inputCount, neuronCount), source)
	}

	a := addNode(newValueNode(30, y, "a"), names.FormatCount(inputCount, "input"))
	var sum diagramNode
	equation := "z = a w + b"
	if networkLayer.Neuron == nn.Quadratic {
		equation = "z = (a w{r} + b{r}) ◦ (a w{g} + b{g}) + (a ◦ a) w{b} + c"
		caption := "product"
		if rank := len(networkLayer.Products); rank > 1 {
			equation, caption = strings.Replace(equation, "= ", "= ∑ ", 1), fmt.Sprintf("sum of %d products", rank)
		}
		r, g := addAffineNode(190, y-80, "a w{r} + b{r}", a), addAffineNode(190, y-16, "a w{g} + b{g}", a)
		product := addNode(newValueNode(320, y-48, "◦"), "", r, g)
		diagram.addText(caption, product.Center.Sub(newPoint(0, 28)), text.XCenter, noteFontSize, mutedTextColor)
		squares := addNode(diagramNode{newPoint(140, y+62), 16, 56, inputColor, "a ◦ a"}, "squares", a)
		sum = addNode(newValueNode(392, y, "z"), "sum", product, addAffineNode(270, y+62, "(a ◦ a) w{b} + c", squares))
	} else {
		sum = addNode(newValueNode(392, y, "z"), "", addAffineNode(210, y, "a w + b", a))
	}
	activation := "ReLU"
	if index == len(layers)-1 {
		activation = "softmax"
	}
	addNode(newValueNode(588, y, "σ(z)"), names.FormatCount(neuronCount, "output"), addNode(diagramNode{newPoint(490, y), 16, 72, positiveColor, activation}, "", sum))
	diagram.addFormula(equation, newPoint(diagram.Width/2, diagram.Height-14), text.XCenter)
	return Figure{diagram.buildScene(kind, fmt.Sprintf("A %s layer of %s", strings.ToLower(networkLayer.Neuron.String()), m.History().Model))}
}
