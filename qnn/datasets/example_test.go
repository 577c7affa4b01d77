package datasets_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/qnnlab/qnnlab/qnn/datasets"
)

func ExampleIris() {
	iris := datasets.Iris()
	fmt.Println(iris.Features)
	fmt.Println(iris.Classes, iris.Counts())
	// Output:
	// [sepal_length sepal_width petal_length petal_width]
	// [setosa versicolor virginica] [50 50 50]
}

func ExampleLoad() {
	for _, name := range []string{"wine", "pima-diabetes"} {
		d, err := datasets.Load(context.Background(), name)
		if errors.Is(err, datasets.ErrUnavailable) {
			fmt.Println(name, "is unavailable")
			continue
		} else if err != nil {
			panic(err)
		}
		fmt.Println(name, d.Counts())
	}
	// Output:
	// wine [59 71 48]
	// pima-diabetes is unavailable
}
