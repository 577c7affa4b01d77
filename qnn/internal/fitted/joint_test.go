package fitted

import (
	"slices"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/simd"
	"github.com/qnnlab/qnnlab/qnn/internal/tile"
	"gonum.org/v1/gonum/mat"
)

// identityModel uses its features as scores.
type identityModel struct{ *Core }

func (m identityModel) Probabilities(x mat.Matrix) (*mat.Dense, error) {
	return m.PredictProbabilities(x)
}

func TestRegisteredModelRunsOnce(t *testing.T) {
	tileCount := 0
	metadata := Metadata{
		Schema: qnn.Schema{Features: []string{"a", "b"}, Classes: []string{"a", "b"}},
		Scaler: qnn.Scaler{Fill: []float64{0, 0}}.FillOnly(),
	}
	model := identityModel{NewCore(metadata, NewTilePredictor(metadata, tile.Cost{}, func(int) tile.Scorer[float64] {
		return func(x simd.Matrix[float64]) simd.Matrix[float64] { tileCount++; return x }
	}))}
	Register(func(m identityModel) *Core { return m.Core }, nil)

	labels, probabilities, err := PredictWithProbabilities(model, mat.NewDense(2, 2, []float64{0, 100, 100, 0}))
	if err != nil || tileCount != 1 {
		t.Fatalf("error = %v, scored tiles = %d; expected 1 tile", err, tileCount)
	}
	if expected := mat.NewDense(2, 2, []float64{0, 1, 1, 0}); !slices.Equal(labels, []int{1, 0}) || !mat.EqualApprox(probabilities, expected, 1e-12) {
		t.Errorf("labels = %v, probabilities = %v; expected [1 0] and %v", labels, probabilities, expected)
	}
}
