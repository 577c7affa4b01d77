package gmm_test

import (
	"context"
	"fmt"
	"log"

	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/eval"
	"github.com/qnnlab/qnnlab/qnn/gmm"
)

// Cluster the iris data without its labels, then measure the accuracy of the clusters against the species.
func Example() {
	iris := datasets.Iris()
	m, err := gmm.Config{K: 3}.Fit(context.Background(), iris)
	if err != nil {
		log.Fatal(err)
	}
	classifier, err := m.Assign(iris)
	if err != nil {
		log.Fatal(err)
	}
	report, err := eval.Score(classifier, iris)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("BIC %.2f, accuracy %.3f\n", m.BIC(), report.Accuracy)
	// Output: BIC 580.84, accuracy 0.967
}

func ExampleConfig_Select() {
	s, err := gmm.Config{}.Select(context.Background(), datasets.Iris(), []int{1, 2, 3}, gmm.Full, gmm.Spherical)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(s.Best.K(), s.Best.Form())
	// Output: 2 full
}

func ExampleClassifierConfig() {
	qda, err := gmm.ClassifierConfig{K: 1}.Fit(context.Background(), datasets.Iris())
	if err != nil {
		log.Fatal(err)
	}
	class, err := qda.PredictRow([]float64{5.0, 3.4, 1.5, 0.2})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(qda.Schema().Classes[class])
	// Output: setosa
}

// Cluster a table with text and missing cells, and estimate those cells.
func ExampleModel_ImputeMissing() {
	penguins := datasets.Penguins()
	m, err := gmm.Config{K: 3}.Fit(context.Background(), penguins)
	if err != nil {
		log.Fatal(err)
	}
	imputed, err := m.ImputeMissing(penguins)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(m.ListCategoricalColumns())
	fmt.Println(len(penguins.DropIncomplete().Y), "complete rows before,", len(imputed.DropIncomplete().Y), "after")
	// Output:
	// [island sex year]
	// 333 complete rows before, 344 after
}

func ExampleModel_FindOutliers() {
	penguins := datasets.Penguins()
	m, err := gmm.Config{K: 3}.Fit(context.Background(), penguins)
	if err != nil {
		log.Fatal(err)
	}
	outliers, err := m.FindOutliers(penguins, 0.001)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(outliers.RowNumbers, outliers.GetColumn("bill_length_mm").Numbers)
	// Output: [294] [58]
}
