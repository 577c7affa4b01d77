package gmm_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/gmm"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

func TestSingletonComponentIsFloored(t *testing.T) {
	values := []float64{-0.4}
	for i := range 30 {
		values = append(values, 1+0.01*float64(i%7-3))
	}
	x := mat.NewDense(len(values), 1, values)
	m := qtest.Must(gmm.Config{K: 2}.Fit(t.Context(), x))
	outlierCluster := qtest.Must(m.PredictRow(values[:1]))
	if !slices.Equal(m.Floored(), []int{outlierCluster}) || !strings.Contains(m.String(), "floor") || math.IsNaN(m.BIC()*0) {
		t.Errorf("Floored = %v, expected [%d], with a note on the floor and a finite BIC in\n%v", m.Floored(), outlierCluster, m)
	}
	expectValidProbabilities(t, m, x)

	_, err := gmm.Config{K: 2, Floor: qnn.Off}.Fit(t.Context(), x)
	if expectError(t, err, "component", "iteration"); !errors.Is(err, gmm.ErrSingular) {
		t.Errorf("error = %v, expected ErrSingular", err)
	}
}

func TestFewerDistinctRowsThanComponents(t *testing.T) {
	x := mat.NewDense(3000, 1, slices.Repeat([]float64{0, 1, 100}, 1000))
	expectError(t, qtest.GetError(gmm.Config{K: 5}.Fit(t.Context(), x)), "5 components", "has 3")
	for _, form := range allForms {
		labels := qtest.Must(qtest.Must(gmm.Config{K: 3, Form: form}.Fit(t.Context(), x)).Predict(x))
		if actual := canonicalizeLabels(labels[:3]); !slices.Equal(actual, []int{0, 1, 2}) {
			t.Errorf("%v: labels of the three distinct rows = %v, expected [0 1 2]", form, actual)
		}
	}
	if s := qtest.Must(gmm.Config{}.Select(t.Context(), x, nil, gmm.Full)); len(s.Candidates) != 3 {
		t.Errorf("candidate count = %d, expected 3:\n%v", len(s.Candidates), s)
	}
	expectValidProbabilities(t, qtest.Must(gmm.Config{}.Fit(t.Context(), mat.NewDense(1, 2, []float64{3, 0}))), mat.NewDense(1, 2, nil))
}

func TestClustersAreInvariantToScaleAndShift(t *testing.T) {
	x := datasets.Iris().X
	for _, form := range []gmm.Form{gmm.EEI, gmm.VEI, gmm.EVI, gmm.VVI, gmm.EEE, gmm.VEE, gmm.EVV, gmm.VVV} {
		c := gmm.Config{K: 3, Form: form}
		expected := canonicalizeLabels(qtest.Must(qtest.Must(c.Fit(t.Context(), x)).Predict(x)))
		for _, transform := range [][2]float64{{1e4, 0}, {1e-10, 0}, {1, 1e9}} {
			y := mapCells(x, func(_, j int, v float64) float64 {
				if j == 2 {
					return v*transform[0] + transform[1]
				}
				return v
			})
			if actual := canonicalizeLabels(qtest.Must(qtest.Must(c.Fit(t.Context(), y)).Predict(y))); !slices.Equal(actual, expected) {
				t.Errorf("%v: labels after scale and shift %v = %v, expected %v", form, transform, actual, expected)
			}
		}
	}
}

func TestDistantRowHasFiniteProbabilities(t *testing.T) {
	forEachSIMD(t, func(t *testing.T) {
		m := qtest.Must(gmm.Config{K: 3}.Fit(t.Context(), generateBlobs(300, 2, 3, 1)))
		distantRows := mat.NewDense(2, 2, []float64{1e3, -1e3, 1e9, 1e9})
		expectValidProbabilities(t, m, distantRows)
		if logDensity := qtest.Must(m.LogDensity(distantRows))[0]; logDensity > -1e5 || logDensity < -1e7 {
			t.Errorf("log density = %g, expected about -1e6", logDensity)
		}
	})
}

func TestRankDeficientData(t *testing.T) {
	d := generateBlobs(200, 3, 2, 2)
	collinear := &qnn.Dataset{Y: d.Y, X: mapCells(d.X, func(i, j int, v float64) float64 {
		if d.Y[i] == 0 {
			return 20 + float64(j+1)*d.At(i, 0)
		}
		return v
	})}
	constant := &qnn.Dataset{Y: d.Y, X: mapCells(d.X, func(i, j int, v float64) float64 { return []float64{v + 20*float64(d.Y[i]), 14.62, 0}[j] })}
	for name, d := range map[string]*qnn.Dataset{"collinear": collinear, "constant": constant, "wide": generateBlobs(12, 40, 2, 3)} {
		for _, form := range allForms {
			m := qtest.Must(gmm.Config{K: 2, Form: form}.Fit(t.Context(), d))
			expectValidProbabilities(t, m, d)
			if form == gmm.Full && (m.Floored() == nil) != (name == "constant") {
				t.Errorf("%s: Floored = %v, expected a component index unless the cause is a constant column", name, m.Floored())
			}
			if actual := computeAccuracy(qtest.Must(m.Assign(d)), d); actual < 0.99 && slices.Contains(scikitLearnForms, form) {
				t.Errorf("%s, %v: cluster accuracy = %g, expected >= 0.99", name, form, actual)
			}
			for _, pooling := range []float64{0, qnn.Off} {
				c := qtest.Must(gmm.ClassifierConfig{K: 1, Form: form, Pooling: pooling}.Fit(t.Context(), d))
				if expectValidProbabilities(t, c, d); computeAccuracy(c, d) < 0.99 {
					t.Errorf("%s, %v: classifier accuracy = %g, expected >= 0.99", name, form, computeAccuracy(c, d))
				}
			}
		}
	}
}

// estimateClassGaussian returns the maximum-likelihood Gaussian of class k.
func estimateClassGaussian(d *qnn.Dataset, k int) gmm.Component {
	var rowIndexes []int
	for i, y := range d.Y {
		if y == k {
			rowIndexes = append(rowIndexes, i)
		}
	}
	x, n := d.Subset(rowIndexes).X, float64(len(rowIndexes))
	c := gmm.Component{Weight: n / float64(len(d.Y)), Covariance: &mat.SymDense{}}
	stat.CovarianceMatrix(c.Covariance, x, nil)
	c.Covariance.ScaleSym(1-1/n, c.Covariance)
	for j := range x.RawMatrix().Cols {
		c.Mean = append(c.Mean, stat.Mean(mat.Col(nil, j, x), nil))
	}
	return c
}

func TestLowVarianceClustersAreEstimatedAccurately(t *testing.T) {
	forEachSIMD(t, func(t *testing.T) {
		d := generateBlobs(600, 2, 3, 4)
		d.X = mapCells(d.X, func(i, j int, v float64) float64 { return v + 1e8*float64(d.Y[i]*(j+d.Y[i])) })
		m := qtest.Must(qtest.Must(gmm.Config{K: 3}.Fit(t.Context(), d)).Assign(d))
		expectComponents(t, m.Components(), []gmm.Component{estimateClassGaussian(d, 0), estimateClassGaussian(d, 1), estimateClassGaussian(d, 2)}, 1e-5)
	})
}

func TestOutliersGetSeparateComponent(t *testing.T) {
	for _, c := range []struct {
		rowCount, outlierCount int
		distance               float64
	}{{400, 1, 1e9}, {60_000, 1, 1e7}, {60_000, 10, 300}} {
		d := generateBlobs(c.rowCount, 2, 2, 5)
		for i := range c.outlierCount {
			d.Y[1000%c.rowCount+i] = 2
		}
		d.X = mapCells(d.X, func(i, j int, v float64) float64 { return v + []float64{0, 30 * float64(j), c.distance}[d.Y[i]] })
		m := qtest.Must(qtest.Must(gmm.Config{K: 3}.Fit(t.Context(), d)).Assign(d))
		expectComponents(t, m.Components(), []gmm.Component{estimateClassGaussian(d, 0), estimateClassGaussian(d, 1)}, 1e-5)
	}
}

func TestRestartsRejectDegenerateRuns(t *testing.T) {
	iris := datasets.Iris()
	c := gmm.Config{K: 3, Start: gmm.RandomRows, Restarts: 40, Iterations: 60}
	var finalModels []*gmm.Model
	initialLogLikelihoods := map[float64]bool{}
	m := qtest.Must(c.Fit(qnn.WithProgress(t.Context(), func(p qnn.Progress) {
		if p.Finished || p.History == nil {
			return
		}
		if p.History.Steps == 0 {
			initialLogLikelihoods[p.History.Curves[0].Values[0]], finalModels = true, append(finalModels, nil)
		}
		finalModels[len(finalModels)-1] = p.Model().(*gmm.Model)
	}), iris))
	if len(initialLogLikelihoods) != c.Restarts {
		t.Errorf("distinct initializations = %d, expected %d", len(initialLogLikelihoods), c.Restarts)
	}
	expectNear(t, "BIC", m.BIC(), 580.84, 0.01)
	if !slices.ContainsFunc(finalModels, func(e *gmm.Model) bool { return e.Floored() != nil && e.BIC() < m.BIC() }) || m.Floored() != nil {
		t.Errorf("Floored = %v, expected nil, and a rejected run with a floored component and BIC < %g", m.Floored(), m.BIC())
	}
	h := m.History()
	expectNear(t, "final log-likelihood in History", 150*h.Curves[0].Values[h.Steps], m.LogLikelihood(), 1e-9)
	if !slices.ContainsFunc(finalModels, func(e *gmm.Model) bool { return e.BIC() == m.BIC() && e.History().Steps == h.Steps }) || h.Status != qnn.Converged {
		t.Errorf("History = %v, expected that of the selected run, with status Converged", h)
	}
}

func TestToleranceOffRunsAllIterations(t *testing.T) {
	h := qtest.Must(gmm.Config{K: 3, Tolerance: qnn.Off, Iterations: 300}.Fit(t.Context(), datasets.Iris())).History()
	if h.Steps != 300 || h.Status != qnn.StepLimit || len(h.Curves[0].Values) != 301 {
		t.Errorf("History = %v with %d values, expected StepLimit after 300 iterations with 301 values", h, len(h.Curves[0].Values))
	}
}

func TestFormsAgreeInOneDimension(t *testing.T) {
	d := generateBlobs(100, 1, 1, 6)
	expected := 100*(math.Log(2*math.Pi*estimateClassGaussian(d, 0).Covariance.At(0, 0))+1) + 2*math.Log(100)
	for _, form := range allForms {
		expectNear(t, form.String(), qtest.Must(gmm.Config{K: 1, Form: form}.Fit(t.Context(), d)).BIC(), expected, 1e-9)
	}
}

func TestIrisBICAndParameterCounts(t *testing.T) {
	for seed := range uint64(10) {
		for _, c := range qtest.Must(gmm.Config{Seed: seed}.Select(t.Context(), datasets.Iris(), []int{3})).Candidates {
			if i := slices.Index(scikitLearnForms, c.Form); i >= 0 {
				expectNear(t, c.Form.String()+" BIC", c.BIC, []float64{580.84, 632.96, min(c.BIC, 744.64), 853.81}[i], 0.005)
				expectNear(t, c.Form.String()+" parameters", float64(c.Parameters), []float64{44, 24, 26, 17}[i], 0)
			}
		}
	}
}
