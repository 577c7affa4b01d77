package main

import (
	"strings"
	"testing"
)

func TestEveryTargetRuns(t *testing.T) {
	for line := range strings.Lines(targets + "row/Q16-10/1000 2\nrow/G2-3/1000 2") {
		w, err := parseWorkload(strings.Fields(line)[0])
		if err != nil {
			t.Fatal(err)
		}
		if w.task == "fit" {
			continue // its dataset is not bundled
		}
		w.rowCount = min(w.rowCount, 2000)
		runUnits, err := w.newRunner()
		if err == nil {
			err = runUnits(3)
		}
		if err != nil {
			t.Errorf("%s: %v", line, err)
		}
	}
}

func TestParseWorkloadRejectsInvalidNames(t *testing.T) {
	for _, name := range []string{"", "train/Q2/10", "train/Q2-3/0", "unknown/Q2-3/10", "em/Q2-3/10", "train/G2-3/10", "em/G2-3-4/10"} {
		if _, err := parseWorkload(name); err == nil {
			t.Errorf("parseWorkload(%q) succeeded, expected an error", name)
		}
	}
}
