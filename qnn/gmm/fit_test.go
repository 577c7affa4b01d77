package gmm_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/gmm"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"github.com/qnnlab/qnnlab/qnn/synth"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distmv"
	"pgregory.net/rapid"
)

// loadReference returns scikit-learn's results, which testdata/reference.py generates.
func loadReference(t *testing.T) (r struct {
	Iterations int
	LDA        []float64
	Mixtures   []struct {
		Weights, LogDensity []float64
		Means, Covariances  [][]float64
		BIC, AIC            float64
	}
}) {
	if err := json.Unmarshal(qtest.Must(os.ReadFile("testdata/reference.json")), &r); err != nil {
		t.Fatal(err)
	}
	return r
}

func newIdentity(d int) *mat.SymDense {
	c := mat.NewSymDense(d, nil)
	for i := range d {
		c.SetSym(i, i, 1)
	}
	return c
}

func TestAgainstScikitLearn(t *testing.T) {
	r, x := loadReference(t), datasets.Iris().X
	var initial []gmm.Component
	for k, weight := range []float64{0.2, 0.3, 0.5} {
		initial = append(initial, gmm.Component{Weight: weight, Mean: x.RawRowView(50 * k), Covariance: newIdentity(4)})
	}
	forEachSIMD(t, func(t *testing.T) {
		for form, expected := range r.Mixtures {
			m := qtest.Must(gmm.Config{Form: scikitLearnForms[form], Initial: initial, Iterations: r.Iterations, Tolerance: qnn.Off}.Fit(t.Context(), x))
			var components []gmm.Component
			for k, weight := range expected.Weights {
				components = append(components, gmm.Component{Weight: weight, Mean: expected.Means[k], Covariance: mat.NewSymDense(4, expected.Covariances[k])})
			}
			expectComponents(t, m.Components(), components, 1e-9)
			expectNear(t, "BIC", m.BIC(), expected.BIC, 1e-7)
			expectNear(t, "AIC", m.AIC(), expected.AIC, 1e-7)
			logDensities := qtest.Must(m.LogDensity(x))
			for i, logDensity := range expected.LogDensity {
				expectNear(t, "log density", logDensities[10*i], logDensity, 1e-8)
			}
		}
	})
}

// runReferenceIteration implements one EM iteration (Eqs. 3 and 4) with gonum.
// It also returns the log density of each row under current.
func runReferenceIteration(x *mat.Dense, current []gmm.Component, isDiagonal bool) (next []gmm.Component, logDensities []float64) {
	n, d := x.Dims()
	r := mat.NewDense(n, len(current), nil)
	for k, c := range current {
		normal, _ := distmv.NewNormal(c.Mean, c.Covariance, nil)
		for i := range n {
			r.Set(i, k, math.Log(c.Weight)+normal.LogProb(x.RawRowView(i)))
		}
	}
	for i := range n {
		logDensities = append(logDensities, floats.LogSumExp(r.RawRowView(i)))
	}
	r = mapCells(r, func(i, _ int, v float64) float64 { return math.Exp(v - logDensities[i]) })
	for k := range current {
		weights := mat.Col(nil, k, r)
		c := gmm.Component{Weight: floats.Sum(weights) / float64(n), Covariance: &mat.SymDense{}}
		stat.CovarianceMatrix(c.Covariance, x, weights)
		c.Covariance.ScaleSym(1-1/floats.Sum(weights), c.Covariance)
		for j := range d {
			c.Mean = append(c.Mean, stat.Mean(mat.Col(nil, j, x), weights))
			for i := 0; isDiagonal && i < j; i++ {
				c.Covariance.SetSym(i, j, 0)
			}
		}
		next = append(next, c)
	}
	return next, logDensities
}

// The sizes cover both engines, one and several feature blocks, and both layouts of the sufficient statistics.
func TestIterationAgainstGonum(t *testing.T) {
	forEachSIMD(t, func(t *testing.T) {
		for _, size := range [][2]int{{1, 1}, {1, 2}, {3, 8}, {13, 1}, {17, 9}, {17, 15}, {37, 4}, {80, 2}} {
			d, k := size[0], size[1]
			x := generateBlobsWithStdDev(4*d*k+37, d, k, 0.5, 7).X
			for _, form := range []gmm.Form{gmm.Full, gmm.Diagonal} {
				expected := newWideComponents(x, k)
				m := qtest.Must(gmm.Config{Form: form, Initial: expected, Iterations: 2, Tolerance: qnn.Off}.Fit(t.Context(), x))
				for range 2 {
					expected, _ = runReferenceIteration(x, expected, form == gmm.Diagonal)
				}
				expectComponents(t, m.Components(), expected, 1e-9)
				if _, logDensities := runReferenceIteration(x, expected, false); !floats.EqualApprox(qtest.Must(m.LogDensity(x)), logDensities, 1e-9) {
					t.Errorf("%v: log densities differ from gonum's, expected equal within 1e-9", m.History().Model)
				}
			}
		}
	})
}

func TestLogLikelihoodIsNonDecreasing(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		c := gmm.Config{
			K: rapid.IntRange(1, 4).Draw(r, "K"), Form: rapid.SampledFrom(allForms).Draw(r, "form"), Start: gmm.Start(rapid.IntRange(0, 3).Draw(r, "start")),
			Unscaled: rapid.Bool().Draw(r, "unscaled"), Seed: rapid.Uint64().Draw(r, "seed"), Iterations: 20,
		}
		x := generateBlobs(rapid.IntRange(12, 150).Draw(r, "rows"), rapid.IntRange(1, 6).Draw(r, "features"), 3, c.Seed)
		x.X = removeCells(x.X, rapid.SampledFrom([]float64{0, 0, 0.1}).Draw(r, "missing"), c.Seed)
		c.Continuous = true // the level probabilities are not maximum-likelihood estimates
		m := qtest.Must(c.Fit(t.Context(), x))
		values := m.History().Curves[0].Values
		// The initial parameters need not have the form, and an M step that adds the floor is not a maximum.
		for i := 2; i < len(values) && m.Floored() == nil; i++ {
			expectNear(r, "decrease in log-likelihood", max(values[i-1]-values[i], 0), 0, 1e-9)
		}
		expectNear(r, "sum of the log densities", floats.Sum(qtest.Must(m.LogDensity(x))), m.LogLikelihood(), 1e-5)
	})
}

func TestStandardNormalStartAndMovementCriterion(t *testing.T) {
	d := qtest.Must(synth.Config{Scale: 0.05, Seed: 1}.Illustrative()).Data
	d.X = mapCells(d.X, func(_, _ int, v float64) float64 { return v + 3 })
	var means [][]float64
	c := gmm.Config{K: 3, Start: gmm.StandardNormal, Unscaled: true, Movement: 1e-8, Floor: qnn.Off}
	m := qtest.Must(c.Fit(qnn.WithProgress(t.Context(), func(p qnn.Progress) {
		if p.Model == nil || p.Finished {
			return
		}
		components := p.Model().(*gmm.Model).Components()
		means = append(means, slices.Concat(components[0].Mean, components[1].Mean, components[2].Mean))
		if p.Done == 0 && (!mat.Equal(components[0].Covariance, newIdentity(2)) || math.Abs(stat.Mean(means[0], nil)) > 1.5) {
			t.Errorf("initial components = %v, expected standard normal means and identity covariances", components)
		}
	}), d))
	n := m.History().Steps
	if floats.Distance(means[n], means[n-1], 2) >= 1e-8 || floats.Distance(means[n-1], means[n-2], 2) < 1e-8 {
		t.Errorf("History = %v, expected EM to stop at the first movement below 1e-8", m.History())
	}
}

func TestSearchMatchesEMFromTrueParameters(t *testing.T) {
	const problemCount = 20
	failureCount := 0
	for i := range problemCount {
		p := qtest.Must(synth.Config{Features: 2 + i%2, Classes: 8, Scale: 0.1, Seed: uint64(1000 + i)}.Systematic())
		m, reference := qtest.Must(gmm.Config{K: 8}.Fit(t.Context(), p.Data)), qtest.Must(gmm.Config{Initial: p.Bayes.Components()}.Fit(t.Context(), p.Data))
		if m.LogLikelihood() < reference.LogLikelihood()-10 {
			failureCount++
		}
	}
	if failureCount > 2 {
		t.Errorf("%d of %d fits have a lower log-likelihood than EM from the true parameters, expected <= 2", failureCount, problemCount)
	}
}

func TestFitIsIndependentOfWorkerCount(t *testing.T) {
	tall, wide := generateBlobs(20_000, 3, 4, 8), generateBlobs(300, 26, 2, 8)
	var expected []byte
	for _, workerCount := range []int{1, 2, 16} {
		restore := par.SetWorkerLimit(workerCount)
		actual := slices.Concat(
			qtest.Must(qtest.Must(gmm.Config{K: 4}.Fit(t.Context(), tall)).MarshalBinary()),
			qtest.Must(qtest.Must(gmm.Config{K: 2}.Fit(t.Context(), wide)).MarshalBinary()),
			qtest.Must(qtest.Must(gmm.Config{}.Select(t.Context(), datasets.Penguins(), []int{2, 3})).Best.MarshalBinary()),
			qtest.Must(qtest.Must(gmm.ClassifierConfig{}.Fit(t.Context(), wide)).MarshalBinary()))
		if restore(); expected != nil && !bytes.Equal(actual, expected) {
			t.Errorf("the encoding with %d workers differs from that with fewer, expected identical bytes", workerCount)
		}
		expected = actual
	}
}

func TestIterationDoesNotAllocate(t *testing.T) {
	defer par.SetWorkerLimit(1)()
	for _, d := range []int{3, 16, 30} {
		x := generateBlobs(500, d, 2, 9)
		for _, form := range allForms {
			countAllocations := func(iterationCount int) float64 {
				return testing.AllocsPerRun(2, func() {
					qtest.Must(gmm.Config{K: 2, Form: form, Start: gmm.KMeans, Iterations: iterationCount, Tolerance: qnn.Off}.Fit(t.Context(), x))
				})
			}
			expectNear(t, fmt.Sprintf("allocations per iteration (%d features, %v)", d, form), (countAllocations(42)-countAllocations(2))/40, 0, 0.5)
		}
	}
}

func TestCanceledFitReturnsPartialModel(t *testing.T) {
	d := generateBlobsWithStdDev(2000, 2, 3, 1, 10)
	for _, c := range []gmm.Config{{K: 3, Start: gmm.RandomRows}, {}} {
		ctx, cancel := context.WithCancel(t.Context())
		finalReportCount := 0
		m, err := c.Fit(qnn.WithProgress(ctx, func(p qnn.Progress) {
			if p.Done == 3 {
				cancel()
			}
			if p.Finished {
				finalReportCount++
			}
		}), d)
		if !errors.Is(err, context.Canceled) || m == nil || finalReportCount != 1 {
			t.Fatalf("Fit = %v, %v with %d final reports, expected a model, context.Canceled and 1", m, err, finalReportCount)
		}
		if h := m.History(); h.Status != qnn.Interrupted {
			t.Errorf("History = %v, expected status Interrupted", h)
		}
		expectNear(t, "log-likelihood", floats.Sum(qtest.Must(m.LogDensity(d))), m.LogLikelihood(), 1e-7)
		if s, err := c.Select(ctx, d, nil); s != nil || !errors.Is(err, context.Canceled) {
			t.Errorf("Select = %v, %v, expected nil, context.Canceled", s, err)
		}
	}
}

func TestInvalidInputReturnsError(t *testing.T) {
	x := generateBlobs(50, 2, 2, 12).X
	replaceCell := func(v float64) *mat.Dense {
		y := mat.DenseCopyOf(x)
		y.Set(6, 1, v)
		return y
	}
	for _, c := range []struct {
		config   gmm.Config
		x        mat.Matrix
		expected string
	}{
		{gmm.Config{K: 2}, nil, "no rows"},
		{gmm.Config{}, (*mat.Dense)(nil), "no rows"},
		{gmm.Config{K: 2}, (*qnn.Dataset)(nil), "nil"},
		{gmm.Config{K: 2}, replaceCell(math.Inf(1)), "row 7, column 2 is infinite"},
		{gmm.Config{K: -2}, x, "Config.K is -2"},
		{gmm.Config{K: 2, Form: 15}, x, "Config.Form 15"},
		{gmm.Config{Criterion: 2}, x, "Config.Criterion 2"},
		{gmm.Config{K: 2, Start: 9}, x, "Config.Start 9"},
		{gmm.Config{K: 2, Floor: math.NaN()}, x, "Config.Floor NaN"},
		{gmm.Config{K: 2, Restarts: -1}, x, "Restarts"},
		{gmm.Config{K: 2, Iterations: -1}, x, "Iterations"},
		{gmm.Config{K: 2, Form: gmm.Full, Continuous: true}, mat.NewDense(2, 20_000, nil), "limit"},
		{gmm.Config{K: 2, Initial: make([]gmm.Component, 3)}, x, "Initial has 3"},
		{gmm.Config{Initial: make([]gmm.Component, 1)}, x, "Config.Initial[0].Mean has length 0, expected 2"},
		{gmm.Config{Initial: []gmm.Component{{Weight: 1, Mean: []float64{0, 0}, Covariance: mat.NewSymDense(2, nil)}}}, x, "positive definite"},
	} {
		expectError(t, qtest.GetError(c.config.Fit(t.Context(), c.x)), c.expected)
	}
	m := qtest.Must(gmm.Config{K: 2}.Fit(t.Context(), x.T().T()))
	expectError(t, qtest.GetError(m.Predict(replaceCell(math.Inf(1)))), "row 7", "infinite")
	expectError(t, qtest.GetError(m.Predict(x.T())), "2 columns")
	expectError(t, qtest.GetError(m.Sample(0, 1)), "rowCount is 0")
	expectError(t, qtest.GetError(m.Assign(&qnn.Dataset{X: x})), "no labels")
	expectError(t, qtest.GetError(gmm.Config{}.Select(t.Context(), x, []int{0})), "componentCounts[0] is 0")
	expectError(t, qtest.GetError(gmm.New(nil)), "needs a component")
	expectError(t, qtest.GetError(gmm.Bayes(m.Components(), qnn.Schema{Classes: []string{"a"}})), "1 class names")
	expectError(t, qtest.GetError(gmm.ClassifierConfig{}.Fit(t.Context(), &qnn.Dataset{X: x, Y: make([]int, 50)})), "one class")
	expectError(t, qtest.GetError(gmm.ClassifierConfig{Shrinkage: 2}.Fit(t.Context(), datasets.Iris())), "Shrinkage")
}
