// Accuracy scores the default models on every table of a directory.
//
// Usage:
//
//	go run ./qnn/cmd/accuracy DIRECTORY [METHOD...]
//
// The tables are the files named *.csv or *.csv.gz. Each has a header, the label in
// its last column, and its rows in random order. The methods are nn, auto, dbnn, gmm
// and softmax, each with its default Config. By default, nn and auto are scored.
//
// Fold k tests on the rows whose index is k modulo 3. A table of 3,000 rows or more
// is scored on fold 0 only. Accuracy prints one tab-separated line for each table and
// method: their names, and the mean error rate, log loss and fit seconds of the folds.
// The script compare.py sets these beside the results of LightGBM.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/auto"
	"github.com/qnnlab/qnnlab/qnn/dbnn"
	"github.com/qnnlab/qnnlab/qnn/eval"
	"github.com/qnnlab/qnnlab/qnn/gmm"
	"github.com/qnnlab/qnnlab/qnn/nn"
	"github.com/qnnlab/qnnlab/qnn/table"
)

var learners = map[string]qnn.Learner{
	"nn":      nn.Config{},
	"auto":    auto.Config{},
	"dbnn":    dbnn.Config{},
	"gmm":     gmm.ClassifierConfig{},
	"softmax": nn.Config{Neuron: nn.Conventional},
}

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 {
		log.Fatal("usage: accuracy DIRECTORY [METHOD...]")
	}
	methods := os.Args[2:]
	if len(methods) == 0 {
		methods = []string{"nn", "auto"}
	}
	if err := scoreDirectory(os.Stdout, os.Args[1], methods); err != nil {
		log.Fatalf("accuracy: %v", err)
	}
}

// scoreDirectory writes a line to w for each table of directory and each method.
func scoreDirectory(w io.Writer, directory string, methods []string) error {
	for _, method := range methods {
		if learners[method] == nil {
			return fmt.Errorf("unknown method %q; expected one of %s", method, strings.Join(slices.Sorted(maps.Keys(learners)), ", "))
		}
	}
	entries, err := os.ReadDir(directory)
	if err != nil {
		return err
	}
	tableCount := 0
	for _, entry := range entries {
		name, isTable := strings.CutSuffix(strings.TrimSuffix(entry.Name(), ".gz"), ".csv")
		if !isTable {
			continue
		}
		tableCount++
		d, err := table.Read(filepath.Join(directory, entry.Name()), table.Options{Header: true})
		if err != nil {
			return err
		}
		for _, method := range methods {
			s, err := scoreLearner(learners[method], d)
			if err != nil {
				return fmt.Errorf("%s on %s: %w", method, name, err)
			}
			if _, err := fmt.Fprintf(w, "%s\t%s\t%.5f\t%.4f\t%.6f\n", name, method, s.errorRate, s.logLoss, s.seconds); err != nil {
				return err
			}
		}
	}
	if tableCount == 0 {
		return fmt.Errorf("%s has no file named *.csv or *.csv.gz", directory)
	}
	return nil
}

// A score holds means over the folds.
type score struct{ errorRate, logLoss, seconds float64 }

// scoreLearner fits one fold at a time, so that each fit has all the cores.
func scoreLearner(learner qnn.Learner, d *qnn.Dataset) (s score, err error) {
	foldCount := 3
	if len(d.Y) >= 3000 {
		foldCount = 1
	}
	for fold := range foldCount {
		var trainingRows, testRows []int
		for i := range d.Y {
			if i%3 == fold {
				testRows = append(testRows, i)
			} else {
				trainingRows = append(trainingRows, i)
			}
		}
		trainingSet := d.Subset(trainingRows)
		start := time.Now()
		model, err := learner.Learn(context.Background(), trainingSet)
		if err != nil {
			return score{}, err
		}
		s.seconds += time.Since(start).Seconds() / float64(foldCount)
		report, err := eval.Score(model, d.Subset(testRows))
		if err != nil {
			return score{}, err
		}
		s.errorRate += (1 - report.Accuracy) / float64(foldCount)
		s.logLoss += report.LogLoss / float64(foldCount)
	}
	return s, nil
}
