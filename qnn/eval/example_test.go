package eval_test

import (
	"context"
	"fmt"
	"log"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/dbnn"
	"github.com/qnnlab/qnnlab/qnn/eval"
	"github.com/qnnlab/qnnlab/qnn/nn"
)

func ExampleScore() {
	train, test := datasets.Iris().SplitStratified(0.7, 1)
	model, err := dbnn.Config{}.Fit(context.Background(), train)
	if err != nil {
		log.Fatal(err)
	}
	report, err := eval.Score(model, test)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Rows, report.Classes[0], report.Confusion[0])
	// Output: 45 setosa [15 0 0]
}

// The grid is searched within each fold (nested cross-validation), so its accuracy
// has no selection bias.
func ExampleCompare() {
	single := eval.Named("one node", dbnn.Config{Nodes: 1})
	tuned := eval.Named("tuned", eval.Tune(dbnn.Config{}, eval.Axes{"Nodes": {1, 4, 12}}))
	c, err := eval.Compare(context.Background(), datasets.Sonar(), eval.Folds{K: 8}, single, tuned)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(c.Title, "-", c.Results[c.Best()].Name)
	// Output: sonar: 8 folds - tuned
}

func ExampleRepeat() {
	wine := datasets.Wine()
	c, err := eval.Repeat(context.Background(), 20, func(run int) (eval.Trial, error) {
		seed := uint64(run)
		train, test := wine.Split(0.7, seed)
		return eval.Trial{Train: train, Test: test, Learners: []qnn.Learner{dbnn.Config{Seed: seed}}}, nil
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: %.1f\n", c.Results[0].Name, c.Results[0].Accuracy.Mean())
	// Output: ESCH-DBNN(3×8): 1.0
}

func ExampleGrid_Search() {
	grid := eval.Tune(dbnn.Config{}, eval.Axes{"Nodes": {1, 8}})
	search, err := grid.Search(context.Background(), datasets.Sonar())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(search.Best().Settings)
	// Output: map[Nodes:8]
}

func ExampleChooseThreshold() {
	ctx := context.Background()
	train, test := datasets.WDBC().SplitStratified(0.5, 1)
	config, malignant := nn.Config{Penalty: 30}, train.Classes[1]
	comparison, err := eval.Compare(ctx, train, eval.Folds{}, config)
	if err != nil {
		log.Fatal(err)
	}
	model, err := config.Fit(ctx, train)
	if err != nil {
		log.Fatal(err)
	}
	costs := eval.Costs{malignant: 20}
	thresholded, err := eval.ChooseThreshold(model, comparison.Results[0].Pooled(), costs)
	if err != nil {
		log.Fatal(err)
	}
	before, _ := eval.Score(model, test)
	after, _ := eval.Score(thresholded, test)
	fmt.Println(eval.GetThresholds(thresholded)[malignant] < 0.5, costs.ComputeScore(after) < costs.ComputeScore(before))
	// Output: true true
}
