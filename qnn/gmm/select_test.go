package gmm_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/gmm"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"
)

func TestSelectChoosesLowestShownScore(t *testing.T) {
	for _, criterion := range []gmm.Criterion{gmm.BIC, gmm.ICL} {
		s := qtest.Must(gmm.Config{Criterion: criterion}.Select(t.Context(), datasets.Iris(), []int{9, 2, 3}))
		best := slices.MinFunc(s.Candidates, func(a, b gmm.Candidate) int { return cmp.Compare(a.Score, b.Score) })
		if len(s.Candidates) != 42 || !best.Best || best.BIC != s.Best.BIC() || best.ICL != s.Best.ICL() || s.FormatScoreName() != criterion.String()+" + penalty" {
			t.Errorf("expected 42 candidates, of which the one with the lowest %v + penalty is Best:\n%v", criterion, s)
		}
		for _, c := range s.Candidates {
			expectNear(t, "Score", c.Score, []float64{c.BIC, c.ICL}[criterion]+c.Penalty, 0)
			if cell := fmt.Sprintf("%.1f", c.Score); !strings.Contains(s.String(), cell) || c.Floored && c.Penalty == 0 {
				t.Errorf("candidate = %+v, expected a penalty if it is floored, and %s in\n%v", c, cell, s)
			}
		}
	}
}

func TestSelectFindsGeneratingModel(t *testing.T) {
	d := generateBlobsWithStdDev(5000, 3, 4, 10, 11) // more rows than the sample
	for _, start := range []gmm.Start{gmm.Search, gmm.KMeans} {
		m := qtest.Must(gmm.Config{Start: start, Restarts: 3}.Select(t.Context(), d, []int{5, 3, 4})).Best
		if m.K() != 4 || m.Form() != gmm.EII || m.History().Status != qnn.Converged {
			t.Errorf("chose %v with K = %d (%v), expected EII with 4, converged", m.Form(), m.K(), m.History())
		}
		expectNear(t, "log-likelihood", floats.Sum(qtest.Must(m.LogDensity(d))), m.LogLikelihood(), 1e-6)
	}
	if m := qtest.Must(gmm.Config{}.Fit(t.Context(), d)); m.K() != 4 || m.Form() != gmm.Full {
		t.Errorf("Fit chose %v with K = %d, expected full with 4", m.Form(), m.K())
	}
}

func TestSelectRespectsFormAndK(t *testing.T) {
	for _, form := range []gmm.Form{gmm.Full, gmm.Tied, gmm.VEV} {
		s := qtest.Must(gmm.Config{K: 3, Form: form}.Select(t.Context(), datasets.Iris(), nil))
		if len(s.Candidates) != 1 || s.Best.Form() != form || s.Best.K() != 3 {
			t.Errorf("expected only %v with K = 3:\n%v", form, s)
		}
	}
}

func TestICLMergesOverlappingComponents(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	x := mapCells(mat.NewDense(3000, 1, nil), func(i, _ int, _ float64) float64 { return []float64{0, 2.5, 20}[i%3] + rng.NormFloat64() })
	for criterion, expected := range map[gmm.Criterion]int{gmm.BIC: 3, gmm.ICL: 2} {
		if actual := qtest.Must(gmm.Config{Criterion: criterion}.Fit(t.Context(), x)).K(); actual != expected {
			t.Errorf("%v chose K = %d, expected %d", criterion, actual, expected)
		}
	}
}

func TestSelectFindsClusterOutsideSample(t *testing.T) {
	d := generateBlobsWithStdDev(60_000, 2, 2, 20, 5)
	for i := range 12 {
		d.X.SetRow(1000+i, []float64{300 + d.X.At(2*i, 0), 300 + d.X.At(2*i, 1)})
	}
	if k := qtest.Must(gmm.Config{}.Select(t.Context(), d, []int{2, 3}, gmm.Tied)).Best.K(); k != 3 {
		t.Errorf("K = %d, expected 3", k)
	}
}

func TestWideData(t *testing.T) {
	d := generateBlobsWithStdDev(51, 300, 3, 1, 3)
	for _, c := range []gmm.Config{{}, {K: 3}, {K: 3, Form: gmm.Full}} {
		m := qtest.Must(c.Fit(t.Context(), d))
		if computeRandIndex(m, d) != 1 || m.Form() != cmp.Or(c.Form, gmm.Diagonal) || m.History().Steps > 5 {
			t.Errorf("%+v: adjusted Rand index %g with %v (%v), expected 1, diagonal by default, and at most 5 iterations", c, computeRandIndex(m, d), m.Form(), m.History())
		}
	}
	if s := qtest.Must(gmm.Config{}.Select(t.Context(), d, []int{3})); len(s.Candidates) != 6 {
		t.Errorf("expected only the 6 diagonal forms:\n%v", s)
	}
}

// A countdownContext is done after a number of calls of Err, which stands in for a point in time.
type countdownContext struct {
	context.Context
	remainingCount *atomic.Int64
}

func (c countdownContext) Err() error {
	if c.remainingCount.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

func TestCancellationAtAnyPointGivesConsistentResult(t *testing.T) {
	d := generateBlobs(200, 30, 2, 1)
	d.X = removeCells(d.X, 0.01, 1)
	rapid.Check(t, func(r *rapid.T) {
		ctx := countdownContext{t.Context(), new(atomic.Int64)}
		ctx.remainingCount.Store(rapid.Int64Range(0, 3000).Draw(r, "calls"))
		c := gmm.Config{K: rapid.IntRange(0, 2).Draw(r, "K"), Form: rapid.SampledFrom(allForms).Draw(r, "form"), Start: gmm.Start(rapid.IntRange(0, 1).Draw(r, "start"))}
		m, err := c.Fit(ctx, d)
		if err != nil && !errors.Is(err, context.Canceled) {
			r.Fatalf("error = %v, expected nil or context.Canceled", err)
		}
		if m != nil {
			expectNear(r, "log-likelihood", floats.Sum(qtest.Must(m.LogDensity(d))), m.LogLikelihood(), 1e-6*math.Abs(m.LogLikelihood()))
		}
	})
}

func TestSelectOnFewRowsDoesNotGiveEachACluster(t *testing.T) {
	for seed := range uint64(5) {
		if s := qtest.Must(gmm.Config{}.Select(t.Context(), generateBlobs(10, 2, 1, seed), nil)); s.Best.K() > 2 {
			t.Errorf("K = %d, expected at most 2 for 10 rows of one Gaussian:\n%v", s.Best.K(), s)
		}
	}
}
