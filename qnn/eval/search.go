package eval

import (
	"fmt"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
)

// A Search holds the cross-validated scores of each candidate of a Grid.
type Search struct {
	Title      string
	Candidates []Candidate // in the grid's order
	Ranking
}

// A Candidate is one point of a Grid.
type Candidate struct {
	Learner qnn.Learner

	// Settings holds the formatted value of each field in which the candidates
	// differ. If their types or names differ, it also has the key "Learner".
	Settings map[string]string

	Accuracy Sample // for each fold; nil after a failure
	Scores   Sample `json:",omitzero"` // likewise by Grid.Metric, unless that is accuracy
	Failure  string // the error message of the first failed fold, if any
}

// Best returns the candidate with the best mean score. A tie goes to the
// lowest index.
func (s *Search) Best() Candidate {
	bestIndex := s.findBestCandidate(s.Candidates)
	if bestIndex < 0 {
		return Candidate{}
	}
	return s.Candidates[bestIndex]
}

func (s *Search) getScores(c Candidate) Sample { return s.selectScores(c.Accuracy, c.Scores) }

func (s *Search) findBestCandidate(candidates []Candidate) int {
	return s.findBest(len(candidates), func(i int) Sample { return s.getScores(candidates[i]) })
}

// Settings returns the names of the settings in which the candidates differ:
// "Learner" first, and the others sorted.
func (s *Search) Settings() []string {
	var settingNames []string
	for _, c := range s.Candidates {
		for name := range c.Settings {
			if !slices.Contains(settingNames, name) {
				settingNames = append(settingNames, name)
			}
		}
	}
	slices.Sort(settingNames)
	if i := slices.Index(settingNames, "Learner"); i > 0 {
		settingNames = slices.Insert(slices.Delete(settingNames, i, i+1), 0, "Learner")
	}
	return settingNames
}

// String returns a table of the best candidates.
func (s *Search) String() string { return s.buildTable().String() }

// HTML returns the summary as an HTML table.
func (s *Search) HTML() string { return s.buildTable().HTML() }

// maxTableRows is the number of candidates that String shows.
const maxTableRows = 10

func (s *Search) buildTable() qnn.Table {
	settingNames := s.Settings()
	t := qnn.Table{Title: fmt.Sprintf("%s, %d candidates", s.Title, len(s.Candidates)), Header: append(slices.Clone(settingNames), "accuracy %")}
	if s.Metric != "" {
		t.Header = slices.Insert(t.Header, len(settingNames), s.Metric)
	}
	remaining := slices.Clone(s.Candidates)
	for range maxTableRows {
		i := s.findBestCandidate(remaining)
		if i < 0 {
			break
		}
		var row []string
		for _, name := range settingNames {
			row = append(row, remaining[i].Settings[name])
		}
		if s.Metric != "" {
			row = append(row, remaining[i].Scores.FormatScores())
		}
		t.Rows = append(t.Rows, append(row, remaining[i].Accuracy.Percent()))
		remaining[i].Accuracy, remaining[i].Scores = nil, nil
	}
	t.Notes = []string{fmt.Sprintf("Top %d candidates. The best %s is optimistically biased: it was selected on these folds.", len(t.Rows), s.GetMetricName())}
	if failed := slices.DeleteFunc(remaining, func(c Candidate) bool { return c.Failure == "" }); len(failed) > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("%d failed; first error: %s", len(failed), failed[0].Failure))
	}
	return t
}
