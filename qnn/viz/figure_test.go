package viz

import (
	"bytes"
	"encoding/gob"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"github.com/qnnlab/qnnlab/qnn/nn"
)

func TestStringIncludesLabelsAndNotes(t *testing.T) {
	iris := datasets.Iris()
	model, a, b := fitNetwork(nn.Config{}, iris), iris.Features[0], iris.Features[3]
	iris.X.Set(0, 0, math.NaN())
	iris.X.Set(1, 1, math.NaN())
	for expected, f := range map[string]Figure{
		"Principal plane of 4":           Scatter(iris),
		"2 missing cells":                Boundary(model, iris),
		b + " against " + a:              Scatter(iris, a, b),
		"Not shown: 1 row":               Scatter(iris, a, b),
		"2 other features at the mean":   Boundary(model, iris, a, b),
		"cross-entropy against":          Loss(model),
		"Q(2-3) #2 was interrupted":      Histories(newHistory(qnn.Converged), newHistory(qnn.Interrupted)),
		"Interrupted after 2 iterations": Histories(newHistory(qnn.Interrupted)),
	} {
		if renderImage(t, f); !strings.Contains(f.String(), expected) {
			t.Errorf("String() = %q, expected it to contain %q", f, expected)
		}
	}
}

func newHistory(status qnn.Status) qnn.History {
	return qnn.History{Model: "Q(2-3)", Unit: "iteration", Steps: 2, Status: status, Curves: []qnn.Curve{{Steps: []int{1, 2}, Values: []float64{2, 1}}}}
}

func TestFigureIsImmutableAndGobEncodable(t *testing.T) {
	gob.Register(&nn.Model{})
	iris, y := datasets.Iris(), []float64{1, math.NaN(), 3, 4}
	model := fitNetwork(nn.Config{}, iris)
	f := Grid(Boundary(model, iris), Curves(Series{Y: y}), Network(model), Scatter3D(iris), HeatMap(iris.X, nil, iris.Features))
	expected := qtest.Must(f.PNG())

	f.Title("other").Range(0, 1).LogX().Add(Series{Y: y})
	iris.X.Zero()
	clear(iris.Y)
	clear(y)
	var encoded bytes.Buffer
	var decoded Figure
	if err := errors.Join(gob.NewEncoder(&encoded).Encode(f), gob.NewDecoder(&encoded).Decode(&decoded)); err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(qtest.Must(decoded.PNG()), expected) {
		t.Error("the PNG changed after modifying the inputs, chaining calls and a gob round trip")
	}
}
