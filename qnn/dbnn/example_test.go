package dbnn_test

import (
	"context"
	"fmt"
	"log"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/dbnn"
	"gonum.org/v1/gonum/mat"
)

// Two linear nodes for each class solve XOR, which one cannot.
func Example() {
	xor := &qnn.Dataset{X: mat.NewDense(4, 2, []float64{0, 0, 0, 1, 1, 0, 1, 1}), Y: []int{0, 1, 1, 0}}
	model, err := dbnn.Config{Nodes: 2}.Fit(context.Background(), xor)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Predict(xor))
	fmt.Println(model)
	// Output:
	// [0 1 1 0] <nil>
	// ESCH-DBNN(2×2): 2 features, 12 parameters, converged after 1 epoch
	// class  node 1  node 2
	//     0       1       1
	//     1       1       1
	// Each node is shown with the training rows of its class that it wins.
}
