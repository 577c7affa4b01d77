package viz

import (
	"slices"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"github.com/qnnlab/qnnlab/qnn/nn"
	"gonum.org/v1/gonum/mat"
)

func TestNetworkEdgesMatchWeights(t *testing.T) {
	schema := qnn.Schema{Features: []string{"a", "b"}, Classes: []string{"c", "d"}}
	model := qtest.Must(nn.New(schema, nn.Layer{Neuron: nn.Conventional, W: mat.NewDense(2, 2, []float64{0.1, -5, 0.2, 0.3})}))
	diagram := mustFindLayer[*diagramLayer](t, Network(model))
	if widestEdge := diagram.Edges[3]; widestEdge.Color != negativeColor || widestEdge.From != diagram.Nodes[0].Center || widestEdge.To != diagram.Nodes[3].Center {
		t.Errorf("widest edge = %+v, expected negativeColor from a to d", widestEdge)
	}
	if actual := selectShownIndexes(617, 5); !slices.Equal(actual, []int{0, 1, ellipsisIndex, 615, 616}) {
		t.Errorf("selectShownIndexes(617, 5) = %v, expected [0 1 -1 615 616]", actual)
	}
}
