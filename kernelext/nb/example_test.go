package nb_test

import (
	"strconv"

	"github.com/qnnlab/qnnlab/kernelext/nb"
	"gonum.org/v1/gonum/mat"
)

func ExampleShow() {
	nb.Show(mat.NewDense(2, 2, []float64{1, 0.5, -20, 1.0 / 3}), []int{1, 2, 3})
	// Output:
	// 2×2 matrix
	//     1     0.5
	//   -20  0.3333
	// [1 2 3]
}

func ExampleMust() {
	nb.Show(nb.Must(strconv.Atoi("42")))
	// Output: 42
}
