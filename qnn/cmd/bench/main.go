// Bench measures the run time of the named workloads through qnnlab's public API.
//
// Usage:
//
//	go run ./qnn/cmd/bench [WORKLOAD...]
//
// A workload is task/model/rows, such as train/C2-100-3/50000. The model is Q
// (quadratic network) or C (conventional network) followed by the layer sizes, or
// GD-K (Gaussian mixture with D features and K components). The default is every
// workload in targets.tsv. The tasks and their units of work are:
//
//	train    one full-batch Adam step
//	epoch    one Adam epoch in mini-batches of 200
//	em       one EM iteration with full covariances
//	predict  one call that classifies every row
//	row      one call that classifies one row
//
// For the workloads fit/pendigits and fit/isolet, the unit is a complete fit of
// nn.Config{}.
//
// Bench prints one tab-separated line per workload: its name, "qnnlab", the
// precision, and microseconds per unit, as the minimum over five blocks of about
// 0.2 s. A block of train, epoch or em is one Fit call, including its setup. The
// script compare.py compares these times with JAX, PyTorch and scikit-learn.
package main

import (
	_ "embed"
	"fmt"
	"log"
	"math"
	"os"
	"strings"
	"time"
)

//go:embed targets.tsv
var targets string

func main() {
	log.SetFlags(0)
	workloadNames := os.Args[1:]
	if len(workloadNames) == 0 {
		for line := range strings.Lines(targets) {
			workloadNames = append(workloadNames, strings.Fields(line)[0])
		}
	}
	for _, name := range workloadNames {
		w, err := parseWorkload(name)
		if err != nil {
			log.Fatalf("bench: %v", err)
		}
		unitSeconds, err := w.measureUnitTime()
		if err != nil {
			log.Fatalf("bench: %s: %v", name, err)
		}
		fmt.Printf("%s\tqnnlab\t%s\t%.2f\n", name, w.getPrecision(), unitSeconds*1e6)
	}
}

// measureUnitTime returns the minimum time per unit of work, in seconds.
func (w workload) measureUnitTime() (float64, error) {
	runUnits, err := w.newRunner()
	if err != nil {
		return 0, err
	}
	const blockSeconds, blockCount = 0.2, 5
	minSeconds, unitCount := math.Inf(1), 10 // initial steps per fit, as in peers.py
	if w.task == "fit" || w.task == "predict" {
		unitCount = 1
	}
	for timedCount := 0; timedCount < blockCount; {
		start := time.Now()
		if err := runUnits(unitCount); err != nil {
			return 0, err
		}
		seconds := time.Since(start).Seconds()
		if timedCount == 0 && seconds < 0.85*blockSeconds {
			unitCount = int(math.Ceil(float64(unitCount) * blockSeconds / seconds))
			continue
		}
		minSeconds = min(minSeconds, seconds/float64(unitCount))
		timedCount++
	}
	return minSeconds, nil
}
