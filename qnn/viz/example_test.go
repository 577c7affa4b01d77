package viz_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/nn"
	"github.com/qnnlab/qnnlab/qnn/viz"
	"gonum.org/v1/plot/plotter"
)

func ExampleBoundary() {
	iris := datasets.Iris()
	model, err := nn.Config{}.Fit(context.Background(), iris)
	if err != nil {
		log.Fatal(err)
	}
	figure := viz.Boundary(model, iris, "petal_length", "petal_width")
	fmt.Println(figure.Err(), figure.XRange(8, 0).Save("iris.pdf"))
	// Output: <nil> viz: decision regions: invalid XRange(8, 0); expected finite limits with low < high
}

func ExampleScatter() {
	fmt.Println(viz.Scatter(datasets.Wine()))
	// Output: scatter plot "wine": PC 2 (19% of variance) against PC 1 (36% of variance). Principal plane of 13 standardized features.
}

func ExampleGrid() {
	relu := viz.Curves(viz.Sample("", func(z float64) float64 { return max(z, 0) }, -2, 2)).Title("ReLU")
	tanh := viz.Curves(viz.Sample("", math.Tanh, -2, 2)).Title("tanh")
	fmt.Println(viz.Grid(relu, tanh).XLabel("z").YLabel("σ(z)").YRange(-1.5, 2))
	// Output:
	// grid
	//   curves "ReLU": σ(z) against z
	//   curves "tanh": σ(z) against z
}

func ExampleFigure_Plot() {
	p, err := viz.Scatter(datasets.Iris()).Plot()
	if err != nil {
		log.Fatal(err)
	}
	p.Add(plotter.NewGrid())
	fmt.Println(viz.FromPlot(p, 560, 440).DisplayWidth())
	// Output: 560
}
