package paper

import (
	"fmt"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/eval"
	"github.com/qnnlab/qnnlab/qnn/gmm"
	"github.com/qnnlab/qnnlab/qnn/nn"
)

// A Study holds the measured results for one table of Qi and Wang.
type Study struct {
	Title string
	Runs  int

	// Methods names the protocol's Networks, as in "C(D-100-K)", then its
	// Mixtures, and then "Bayes" if the true Gaussians are known.
	Methods []string

	Cases       []Case
	Unavailable []Absence
}

// A Case holds the measured results for one block of a table.
type Case struct {
	Printed    Block
	Comparison *eval.Comparison // its Results are in the order of the study's Methods
	Fits       [][]Fit          // indexed by method, then by run; excludes Bayes

	// The models of the first run. A mixture that failed is nil.
	Networks []*nn.Model
	Mixtures []*gmm.Classifier
}

// A Fit records the outcome of training one method in one run.
type Fit struct {
	Steps int

	// Failure is the error message if a mixture's covariance became singular. Such a
	// run is included in the results, with the accuracy of predicting the majority
	// class.
	Failure string
}

// An Absence is a block whose data could not be loaded.
type Absence struct {
	Printed Block
	Reason  string
}

const missingCell = "–"

// String returns a table of each method's published and measured accuracy and
// training time.
func (s *Study) String() string { return s.buildTable().String() }

// HTML returns the table of String as HTML.
func (s *Study) HTML() string { return s.buildTable().HTML() }

func (s *Study) buildTable() qnn.Table {
	t := qnn.Table{Title: s.Title, Header: []string{"data", "method", "printed %", "our %", "printed seconds", "our seconds", "our steps"}}
	if s.Runs > 1 {
		t.Notes = []string{fmt.Sprintf("Means over %d runs, with the deviation of the accuracy.", s.Runs)}
	}
	for _, c := range s.Cases {
		for i, r := range c.Comparison.Results {
			published, accuracyCell, secondsCell, stepsCell := c.Printed.Entries[s.Methods[i]], r.Accuracy.Percent(), missingCell, missingCell
			if i < len(c.Fits) {
				completedSteps, failures := partitionFits(c.Fits[i])
				if len(completedSteps) > 0 {
					secondsCell, stepsCell = fmt.Sprintf("%.3f", r.Seconds.Mean()), fmt.Sprintf("%.0f", completedSteps.Mean())
				} else {
					accuracyCell = "failed"
				}
				if len(failures) > 0 {
					t.Notes = append(t.Notes, fmt.Sprintf("%s: %s failed in %d of %d runs (%s).", c.Printed.Name, r.Name, len(failures), s.Runs, failures[0]))
				}
			}
			t.Add(formatGroupLabel(i, c.Printed.Name), r.Name, published.formatAccuracy(), accuracyCell, published.formatSeconds(), secondsCell, stepsCell)
		}
	}
	for _, a := range s.Unavailable {
		for i, method := range s.Methods {
			published := a.Printed.Entries[method]
			t.Add(formatGroupLabel(i, a.Printed.Name+" (unavailable)"), method, published.formatAccuracy(), missingCell, published.formatSeconds(), missingCell, missingCell)
		}
		t.Notes = append(t.Notes, a.Reason)
	}
	return t
}

// formatGroupLabel returns label for the first row of a group, and "" for the
// others.
func formatGroupLabel(rowIndex int, label string) string {
	if rowIndex > 0 {
		return ""
	}
	return label
}

// partitionFits returns the step counts of the successful fits and the error
// messages of the failed fits.
func partitionFits(fits []Fit) (steps eval.Sample, failures []string) {
	for _, f := range fits {
		if f.Failure == "" {
			steps = append(steps, float64(f.Steps))
		} else {
			failures = append(failures, f.Failure)
		}
	}
	return steps, failures
}

func (e Entry) formatAccuracy() string {
	switch {
	case e.Accuracy == 0:
		return missingCell
	case e.AccuracyDeviation == 0:
		return fmt.Sprintf("%.2f", e.Accuracy)
	}
	return fmt.Sprintf("%.2f ± %.2f", e.Accuracy, e.AccuracyDeviation)
}

func (e Entry) formatSeconds() string {
	if e.Seconds == 0 {
		return missingCell
	}
	return fmt.Sprintf("%.1f", e.Seconds)
}

// Shortfalls returns the accuracy of the Bayes classifier minus that of method, in
// percentage points, ordered by case and then by run. It returns nil if either is
// not in s.Methods.
func (s *Study) Shortfalls(method string) (points eval.Sample) {
	methodIndex, bayesIndex := slices.Index(s.Methods, method), slices.Index(s.Methods, bayesName)
	if methodIndex < 0 || bayesIndex < 0 {
		return nil
	}
	for _, c := range s.Cases {
		for runIndex, accuracy := range c.Comparison.Results[methodIndex].Accuracy {
			points = append(points, 100*(c.Comparison.Results[bayesIndex].Accuracy[runIndex]-accuracy))
		}
	}
	return points
}
