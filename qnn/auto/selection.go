package auto

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/eval"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
	"github.com/qnnlab/qnnlab/qnn/internal/weighting"
)

// A Selection is the result of [Config.Select].
type Selection struct {
	Best qnn.Classifier // an *Ensemble

	// Report scores Best on out-of-fold probabilities: those of all rows or, in a large dataset, of several thousand.
	Report          *eval.Report
	Accuracy, Score float64 // of Report; Score is by Config.Metric

	Search *eval.Search // each candidate, with its scores on the folds that it was fitted to

	// Rows is the dataset's row count, and Searched the number that were cross-validated.
	Rows, Searched int
}

// buildSearch returns the scores of each candidate on the folds that it has finished.
func (v *crossValidation) buildSearch(foldScorer scorer) *eval.Search {
	s := &eval.Search{Title: v.title, Ranking: eval.NewRanking(foldScorer.metric)}
	for c, candidate := range v.candidates {
		result := eval.Candidate{
			Learner:  eval.Named(candidate.Name, candidate),
			Settings: map[string]string{"Learner": candidate.Name, "Encoding": candidate.Encoding.String()},
		}
		for _, f := range v.folds {
			if f.fits[c].model == nil {
				continue
			}
			rows := v.collectValidationRows(f)
			if result.Accuracy = append(result.Accuracy, foldScorer.computeAccuracy(rows, f.fits[c].probabilities)); foldScorer.metric != nil {
				result.Scores = append(result.Scores, foldScorer.computeScore(rows, f.fits[c].probabilities))
			}
		}
		if err := v.findError(c); err != nil {
			result.Accuracy, result.Scores, result.Failure = nil, nil, err.Error()
		} else if result.Accuracy == nil {
			result.Failure = notFitted
		}
		s.Candidates = append(s.Candidates, result)
	}
	return s
}

// notFitted is the Failure of a candidate that has no result.
const notFitted = "the search ended before its first fit"

// String returns a table of the candidates, by descending weight in Best and then score.
func (s *Selection) String() string { return s.buildTable().String() }

// HTML returns the summary as an HTML table.
func (s *Selection) HTML() string { return s.buildTable().HTML() }

func (s *Selection) buildTable() qnn.Table {
	if s == nil || s.Search == nil {
		return qnn.Table{Title: "no models have been compared"}
	}
	best, _ := s.Best.(*Ensemble)
	weights := map[[2]string]float64{}
	for _, m := range best.Members() {
		weights[[2]string{m.Name, m.Encoding.String()}] = m.Weight
	}
	getWeight := func(c eval.Candidate) float64 {
		return weights[[2]string{c.Settings["Learner"], c.Settings["Encoding"]}]
	}
	getGain := func(c eval.Candidate) float32 { // float32, so that round-off does not break ties
		if s.Search.Metric != "" {
			return float32(s.Search.ComputeGain(c.Scores.Mean()))
		}
		return float32(c.Accuracy.Mean())
	}
	ranked := slices.Clone(s.Search.Candidates)
	slices.SortStableFunc(ranked, func(a, b eval.Candidate) int {
		return cmp.Or(cmp.Compare(getWeight(b), getWeight(a)), cmp.Compare(getGain(b), getGain(a)))
	})

	t := qnn.Table{Title: s.Search.Title, Header: []string{"model", "encoding", "weight", "accuracy %", "folds"}, Notes: s.listNotes(best)}
	t.Add("ensemble (Best)", "", "", fmt.Sprintf("%.2f", 100*s.Accuracy), "")
	if s.Search.Metric != "" {
		t.Header[3], t.Rows[0][3] = s.Search.Metric, eval.Sample{s.Score}.FormatScores()
	}
	for _, c := range ranked {
		name, weight, score := c.Settings["Learner"], "", ""
		if getWeight(c) > 0 {
			weight = formatWeight(getWeight(c))
		}
		if c.Failure == "" && s.Search.Metric != "" {
			score = c.Scores.FormatScores()
		} else if c.Failure == "" {
			score = c.Accuracy.Percent()
		} else if c.Failure != notFitted {
			t.Notes = append(t.Notes, fmt.Sprintf("The %s failed: %s", name, c.Failure))
		}
		t.Add(name, c.Settings["Encoding"], weight, score, len(c.Accuracy))
	}
	return t
}

func (s *Selection) listNotes(best *Ensemble) []string {
	notes := []string{"Best is the weighted mean of the members' fold models. Its " + s.Search.GetMetricName() + " is optimistically biased: these folds chose the weights."}
	if r := s.Report; s.Search.Metric != "" && r != nil && r.Predictions != nil {
		counts := weighting.Weights(nil).SumByClass(r.Predictions.Actual, len(r.Classes))
		if k := slices.IndexFunc(counts, func(count float64) bool { return 0 < count && count < minAdjustmentRows }); k >= 0 {
			notes = append(notes, fmt.Sprintf("Class %.40q has only %s in these folds, so the score is very uncertain, and its bias may be large.", r.Classes[k], names.FormatCount(int(counts[k]), "row")))
		}
	}
	isUneven := func(c eval.Candidate) bool { return len(c.Scores) != len(s.Search.Candidates[0].Scores) }
	if slices.ContainsFunc(s.Search.Candidates, isUneven) {
		notes = append(notes, "Scores on different numbers of folds are of different rows, and are not comparable.")
	}
	if s.Searched < s.Rows {
		notes = append(notes, fmt.Sprintf("The candidates were compared on a subsample of %d of the %d rows.", s.Searched, s.Rows))
	}
	return slices.Concat(notes, best.listNotes(), best.getCore().GetDecision().ListNotes(best.Schema().Classes))
}
