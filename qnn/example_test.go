package qnn_test

import (
	"context"
	"fmt"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/datasets"
	"gonum.org/v1/gonum/mat"
)

func ExampleDataset_SplitStratified() {
	train, test := datasets.Iris().SplitStratified(0.8, 1)
	fmt.Println(train.Counts(), test.Counts())
	// Output: [40 40 40] [10 10 10]
}

func ExampleTable() {
	t := qnn.Table{Title: "Scores", Header: []string{"model", "accuracy"}}
	t.Add("Q(2-3)", 91.8525)
	t.Add("C(2-100-3)", 9.5)
	fmt.Println(t)
	// Output:
	// Scores
	// model       accuracy
	// Q(2-3)         91.85
	// C(2-100-3)       9.5
}

// Only the outermost long call reports.
func ExampleReporter() {
	ctx := qnn.WithProgress(context.Background(), func(p qnn.Progress) { fmt.Println(p.Task, p.Done) })
	outer, nested := qnn.Reporter(ctx)
	inner, _ := qnn.Reporter(nested)
	inner(qnn.Progress{Task: "step", Done: 500})
	outer(qnn.Progress{Task: "fold", Done: 1})
	// Output: fold 1
}

func ExampleDataset_Columns() {
	d := &qnn.Dataset{
		X: mat.NewDense(1, 3, []float64{31, 0, 1}), Features: []string{"age", "region=east", "region=west"},
		Categories: map[string][]string{"region": {"east", "west"}},
		Y:          []int{0}, Label: "outcome", Aside: map[string][]string{"id": {"A-17"}},
	}
	for _, c := range d.Columns() {
		fmt.Println(c.Name, c.Kind, c.Features, c.Categories)
	}
	// Output:
	// age numeric [0] []
	// region categorical [1 2] [east west]
	// outcome label [] []
	// id identifier [] []
}
