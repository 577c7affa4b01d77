package nn_test

import (
	"context"
	"fmt"
	"log"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/nn"
	"gonum.org/v1/gonum/mat"
)

func ExampleConfig_Fit() {
	model, err := nn.Config{}.Fit(context.Background(), datasets.Iris())
	if err != nil {
		log.Fatal(err)
	}
	class, err := model.PredictRow([]float64{5.0, 3.4, 1.5, 0.2})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Schema().Classes[class])
	// Output: setosa
}

// One quadratic neuron, z = -x·y, solves XOR. The other class keeps a score of 0.
func ExampleNew() {
	schema := qnn.Schema{Features: []string{"x", "y"}, Classes: []string{"same", "different"}}
	model, err := nn.New(schema, nn.Layer{Products: []nn.Product{{
		Wr: mat.NewDense(2, 2, []float64{0, -1, 0, 0}),
		Wg: mat.NewDense(2, 2, []float64{0, 0, 0, 1}),
	}}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Predict(mat.NewDense(4, 2, []float64{-1, -1, -1, 1, 1, -1, 1, 1})))
	// Output: [0 1 1 0] <nil>
}
