package paper_test

import (
	"context"
	"fmt"
	"log"

	"github.com/qnnlab/qnnlab/qnn/paper"
	"github.com/qnnlab/qnnlab/qnn/synth"
)

// This example runs the experiment of Table 1 with fewer rows and steps.
func ExampleProtocol() {
	problem, err := synth.Config{Scale: 0.02, Seed: 1}.Illustrative()
	if err != nil {
		log.Fatal(err)
	}
	training := paper.Training()
	training.Steps = 100
	protocol := paper.Protocol{Networks: paper.Networks(training), Runs: 1}
	study, err := protocol.Illustrative(context.Background(), problem)
	if err != nil {
		log.Fatal(err)
	}
	for _, m := range study.Cases[0].Networks {
		fmt.Println(m.History().Model, m.Parameters())
	}
	// Output:
	// C(2-3) 9
	// C(2-10-3) 63
	// C(2-100-3) 603
	// Q(2-3) 27
}
