package auto_test

import (
	"context"
	"fmt"
	"log"

	"github.com/qnnlab/qnnlab/qnn/auto"
	"github.com/qnnlab/qnnlab/qnn/eval"
	"github.com/qnnlab/qnnlab/qnn/synth"
)

func ExampleConfig_Select() {
	train, test := synth.Circles(200, 0.05, 1).Split(0.7, 1)
	selection, err := auto.Config{}.Select(context.Background(), train)
	if err != nil {
		log.Fatal(err)
	}
	report, err := eval.Score(selection.Best, test)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("an ensemble from %d candidates scores %.1f\n", len(selection.Search.Candidates), report.Accuracy)
	// Output: an ensemble from 10 candidates scores 1.0
}
