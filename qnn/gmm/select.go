package gmm

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/fitted"
	"gonum.org/v1/gonum/mat"
)

// A Selection compares mixtures that were fitted to the same rows.
type Selection struct {
	Candidates []Candidate // ordered by form, then by K
	Best       *Model      // the model of the candidate with the lowest Score
	Criterion  Criterion   // the one that Score includes
}

// A Candidate is one of the mixtures that Select fitted. For each criterion, lower is better.
type Candidate struct {
	K             int     // the number of components
	Form          Form    // of the covariances
	Parameters    int     // the number of free parameters
	LogLikelihood float64 // of the fitted rows
	BIC, ICL, AIC float64 // as the methods of [Model] define them

	// Penalty corrects a criterion for degenerate components, which inflate the log-likelihood.
	// It is 0 unless a component has a variance at the floor, or it or the table has very few rows.
	Penalty float64
	Score   float64 // the Selection's Criterion plus Penalty

	Floored bool // a variance is at the floor
	Best    bool // Score is the lowest
}

// Select fits a mixture for each combination of componentCounts and forms, and chooses the one
// with the lowest Score: c.Criterion, by default BIC, plus a penalty for degenerate components.
//
// Without componentCounts, it fits c.K components if that is set, and otherwise 1 to 9. Without forms, it fits
// c.Form if that is set, and otherwise all 14. It omits a mixture for which x has too few rows, unless that leaves none.
//
// With the default Start, the mixtures initialize one another, and only those that might be chosen get the
// complete search and converge to c.Tolerance. With another Start, each is fitted as by Fit.
func (c Config) Select(ctx context.Context, x mat.Matrix, componentCounts []int, forms ...Form) (*Selection, error) {
	if err := cmp.Or(c.validateFields(), validateCandidates(componentCounts, forms)); err != nil {
		return nil, err
	} else if len(c.Initial) > 0 {
		return nil, fmt.Errorf("gmm: Config.Initial has %d components, but must be empty for Select", len(c.Initial))
	}
	if len(componentCounts) == 0 && c.K != 0 {
		componentCounts = []int{c.K}
	}
	if len(forms) == 0 && c.Form != 0 {
		forms = []Form{c.Form}
	}
	t, schema, err := c.applyDefaults().readRows(ctx, x)
	if err != nil {
		return nil, err
	}
	if len(forms) == 0 {
		forms = t.listDistinctForms()
	}
	selection, err := t.selectModel(ctx, c.applyDefaults(), schema, componentCounts, forms)
	if err != nil {
		return nil, wrapContextError(err)
	}
	return &selection, nil
}

// listDistinctForms returns the forms that differ for the continuous features.
func (t *trainer) listDistinctForms() []Form {
	switch t.featureCount {
	case 0:
		return []Form{Full}
	case 1:
		return []Form{Tied, Full}
	}
	return allForms
}

// validateCandidates checks the arguments of Select.
func validateCandidates(componentCounts []int, forms []Form) error {
	for i, count := range componentCounts {
		if err := checkComponentCount(fmt.Sprintf("componentCounts[%d]", i), count, 1); err != nil {
			return fmt.Errorf("gmm: %w", err)
		}
	}
	if i := slices.IndexFunc(forms, func(f Form) bool { return !f.isValid() }); i >= 0 {
		return fmt.Errorf("gmm: invalid forms[%d] %d", i, int(forms[i]))
	}
	return nil
}

// String returns the Score of each candidate as a text table.
func (s *Selection) String() string { return s.buildSummary().String() }

// HTML returns the Score of each candidate as an HTML table.
func (s *Selection) HTML() string { return s.buildSummary().HTML() }

// FormatScoreName returns the name of the candidates' Score, such as "BIC" or "BIC + penalty".
func (s *Selection) FormatScoreName() string {
	if s = fitted.OrZero(s); s.hasPenalty() {
		return s.Criterion.String() + " + penalty"
	}
	return s.Criterion.String()
}

func (s *Selection) hasPenalty() bool {
	return slices.ContainsFunc(s.Candidates, func(c Candidate) bool { return c.Penalty > 0 })
}

// buildSummary returns a table of scores, with a row for each form and a column for each K.
func (s *Selection) buildSummary() qnn.Table {
	if s == nil || len(s.Candidates) == 0 {
		return qnn.Table{Title: "no mixtures have been compared"}
	}
	table := qnn.Table{Title: fmt.Sprintf("%s of each mixture (lower is better)", s.FormatScoreName()), Header: []string{"form"}}
	var componentCounts []int
	for _, c := range s.Candidates {
		componentCounts = append(componentCounts, c.K)
	}
	componentCounts = slices.Compact(slices.Sorted(slices.Values(componentCounts)))
	for _, k := range componentCounts {
		table.Header = append(table.Header, fmt.Sprintf("K=%d", k))
	}
	for i, c := range s.Candidates {
		if i == 0 || c.Form != s.Candidates[i-1].Form {
			table.Rows = append(table.Rows, append([]string{c.Form.formatLongName()}, make([]string, len(componentCounts))...))
		}
		cell := fmt.Sprintf("%.1f", c.Score)
		if c.Penalty > 0 {
			cell += "†"
		}
		if c.Best {
			cell += "*"
			table.Notes = append(table.Notes, fmt.Sprintf("* Chosen: K = %d, %v, with BIC %.1f and ICL %.1f.", c.K, c.Form, c.BIC, c.ICL))
		}
		table.Rows[len(table.Rows)-1][1+slices.Index(componentCounts, c.K)] = cell
	}
	if s.hasPenalty() {
		table.Notes = append(table.Notes, "† Includes a penalty for a variance at the floor or for very few rows, which inflate the log-likelihood.")
	}
	return table
}
