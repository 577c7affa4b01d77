package gmm_test

import (
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/gmm"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"github.com/qnnlab/qnnlab/qnn/table"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"
)

// conditionComponent returns, with gonum, the weighted log density of the observed cells of row, and
// the conditional mean and covariance of the whole row.
func conditionComponent(c gmm.Component, row []float64) (logDensity float64, mean []float64, covariance *mat.SymDense) {
	var observed, missing []int
	var values []float64
	for j, v := range row {
		if math.IsNaN(v) {
			missing = append(missing, j)
		} else {
			observed, values = append(observed, j), append(values, v)
		}
	}
	normal, _ := distmv.NewNormal(c.Mean, c.Covariance, nil)
	logDensity, mean, covariance = math.Log(c.Weight), slices.Clone(row), mat.NewSymDense(len(row), nil)
	conditional := normal
	if observed != nil {
		marginal, _ := normal.MarginalNormal(observed, nil)
		if logDensity += marginal.LogProb(values); missing == nil {
			return logDensity, mean, covariance
		}
		conditional, _ = normal.ConditionNormal(observed, values, nil)
	}
	var block mat.SymDense
	conditional.CovarianceMatrix(&block)
	for a, i := range missing {
		mean[i] = conditional.Mean(nil)[a]
		for b, j := range missing {
			covariance.SetSym(i, j, block.At(a, b))
		}
	}
	return logDensity, mean, covariance
}

// runIncompleteIteration implements one EM iteration on rows with missing cells. It also
// returns the log densities and the conditional means of the rows under current.
func runIncompleteIteration(x *mat.Dense, current []gmm.Component, isDiagonal bool) (next []gmm.Component, logDensities []float64, imputed *mat.Dense) {
	n, d := x.Dims()
	imputed = mat.NewDense(n, d, nil)
	for range current {
		next = append(next, gmm.Component{Mean: make([]float64, d), Covariance: mat.NewSymDense(d, nil)})
	}
	for i := range n {
		scores, means, covariances := make([]float64, len(current)), make([][]float64, len(current)), make([]*mat.SymDense, len(current))
		for k, c := range current {
			scores[k], means[k], covariances[k] = conditionComponent(c, x.RawRowView(i))
		}
		logDensities = append(logDensities, floats.LogSumExp(scores))
		for k := range next {
			r, c := math.Exp(scores[k]-logDensities[i]), &next[k]
			c.Weight += r
			floats.AddScaled(c.Mean, r, means[k])
			floats.AddScaled(imputed.RawRowView(i), r, means[k])
			covariances[k].SymRankOne(covariances[k], 1, mat.NewVecDense(d, means[k]))
			covariances[k].ScaleSym(r, covariances[k])
			c.Covariance.AddSym(c.Covariance, covariances[k])
		}
	}
	for k := range next {
		c := &next[k]
		floats.Scale(1/c.Weight, c.Mean)
		c.Covariance.ScaleSym(1/c.Weight, c.Covariance)
		c.Covariance.SymRankOne(c.Covariance, -1, mat.NewVecDense(d, c.Mean))
		c.Weight /= float64(n)
		for j := range d {
			for i := 0; isDiagonal && i < j; i++ {
				c.Covariance.SetSym(i, j, 0)
			}
		}
	}
	return next, logDensities, imputed
}

// The sizes cover both engines, rows without an observed cell, and more missing cells than a panel has rows.
func TestMissingCellsAgainstGonum(t *testing.T) {
	forEachSIMD(t, func(t *testing.T) {
		for _, size := range [][2]int{{1, 2}, {2, 3}, {5, 1}, {9, 3}, {55, 2}} {
			d, k := size[0], size[1]
			complete := generateBlobsWithStdDev(2*d*k+37, d, k, 0.5, 7).X
			x := removeCells(complete, 0.4, 7)
			x.SetRow(0, complete.RawRowView(0))
			for _, form := range []gmm.Form{gmm.Full, gmm.Diagonal} {
				expected := newWideComponents(complete, k)
				m := qtest.Must(gmm.Config{Form: form, Initial: expected, Iterations: 2, Tolerance: qnn.Off}.Fit(t.Context(), x))
				for range 2 {
					expected, _, _ = runIncompleteIteration(x, expected, form == gmm.Diagonal)
				}
				expectComponents(t, m.Components(), expected, 1e-9)
				_, logDensities, imputed := runIncompleteIteration(x, expected, false)
				expectNear(t, "log-likelihood", m.LogLikelihood(), floats.Sum(logDensities), 1e-7)
				if !floats.EqualApprox(qtest.Must(m.LogDensity(x)), logDensities, 1e-9) || !mat.EqualApprox(qtest.Must(m.ImputeMissing(x)), imputed, 1e-9) {
					t.Errorf("%v: log densities or imputed cells differ from gonum's, expected equal within 1e-9", m.History().Model)
				}
			}
		}
	})
}

// If a cell is missing because another is large, dropping its row biases the mean, and marginalization does not.
func TestMissingAtRandomIsUnbiased(t *testing.T) {
	truth := gmm.Component{Weight: 1, Mean: []float64{0, 0}, Covariance: mat.NewSymDense(2, []float64{1, 0.8, 0.8, 1})}
	x := qtest.Must(qtest.Must(gmm.New([]gmm.Component{truth})).Sample(20_000, 1)).X
	for i := range 20_000 {
		if x.At(i, 0) > 0 {
			x.Set(i, 1, math.NaN())
		}
	}
	expectComponents(t, qtest.Must(gmm.Config{K: 1}.Fit(t.Context(), x)).Components(), []gmm.Component{truth}, 0.05)
}

func TestImputeMissingKeepsTheTable(t *testing.T) {
	d := datasets.Penguins()
	m := qtest.Must(gmm.Config{K: 5}.Fit(t.Context(), d))
	reordered := d.SelectColumns("sex", "year", "species", "body_mass_g", "island", "flipper_length_mm", "bill_depth_mm", "bill_length_mm").
		RenameColumn("sex", "Sex").AddColumn("extra", func(qnn.Row) float64 { return math.NaN() })
	for _, input := range []*qnn.Dataset{d, reordered} {
		imputed := qtest.Must(m.ImputeMissing(input))
		if !reflect.DeepEqual(imputed.Columns(), input.Columns()) || !slices.Equal(imputed.Y, input.Y) {
			t.Fatalf("columns = %v, expected %v and the same labels", imputed.Columns(), input.Columns())
		}
		for i := range input.Y {
			for j, v := range input.X.RawRowView(i) {
				if actual := imputed.At(i, j); !math.IsNaN(v) && actual != v || math.IsNaN(actual) != (input.Features[j] == "extra") {
					t.Fatalf("row %d of %s = %g, from %g; expected only the missing cells of the model's columns to change", i+1, input.Features[j], actual, v)
				}
			}
		}
	}
	file := "island,bill_length_mm,bill_depth_mm,flipper_length_mm,body_mass_g,sex,year\nDream,39,18,181,,,2007\nBiscoe,48,15,220,,,2008\n"
	path := filepath.Join(t.TempDir(), "new.csv")
	if err := os.WriteFile(path, []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	filled := qtest.Must(m.ImputeMissing(qtest.Must(table.Read(path, table.Options{NoLabel: true}))))
	if filled.GetColumn("body_mass_g").Kind != qnn.NumericColumn || filled.GetColumn("sex").Kind != qnn.CategoricalColumn {
		t.Errorf("expected the empty columns to become numeric and categorical:\n%v", filled)
	}
	// The sex of a penguin can be told from its measurements.
	known := d.DropIncomplete()
	hidden := known.AddColumn("sex", func(qnn.Row) float64 { return math.NaN() })
	imputed := qtest.Must(m.ImputeMissing(hidden))
	correct := imputed.FilterRows(func(r qnn.Row) bool {
		return known.At(r.GetIndex(), slices.Index(known.Features, "sex="+r.GetText("sex"))) == 1
	})
	expectNear(t, "share of correctly imputed categories", float64(len(correct.Y))/float64(len(known.Y)), 1, 0.2)
}

func TestFindOutliersAndUncertainty(t *testing.T) {
	m := qtest.Must(gmm.Config{K: 3}.Fit(t.Context(), generateGroups(3000, 1)))
	sample := qtest.Must(m.Sample(20_000, 99))
	outlierCount, _ := qtest.Must(m.FindOutliers(sample, 0.05)).Dims()
	expectNear(t, "fraction of outliers", float64(outlierCount)/20_000, 0.05, 0.007)

	nan := math.NaN()
	x := mat.NewDense(6, 2, []float64{0, 0, 4, 0, nan, nan, nan, 8, -30, nan, 8, 8})
	outliers := qtest.Must(m.FindOutliers(x, 0.01))
	if !slices.Equal(outliers.RowNumbers, []int{5, 6, 2}) || !slices.Equal(outliers.Features, []string{"x1", "x2", "log_density", "p_value"}) || !math.IsNaN(outliers.At(0, 1)) {
		t.Errorf("expected rows 5, 6 and 2, unchanged, with their densities:\n%v", outliers)
	}
	if rowCount, _ := qtest.Must(m.FindOutliers(x.Slice(0, 1, 0, 2), 0.01)).Dims(); rowCount != 0 {
		t.Errorf("outlier count = %d, expected 0", rowCount)
	}
	expectError(t, qtest.GetError(m.FindOutliers(x, 5)), "fraction is 5")

	contaminated := generateGroups(300, 2)
	contaminated.X.Set(7, 0, 99999) // it gets a component of its own
	outliers = qtest.Must(qtest.Must(gmm.Config{K: 4}.Fit(t.Context(), contaminated)).FindOutliers(contaminated, 0.01))
	if len(outliers.RowNumbers) == 0 || outliers.RowNumbers[0] != 8 {
		t.Errorf("outlying rows = %v, expected 8 first", outliers.RowNumbers)
	}

	uncertainties := qtest.Must(m.ComputeUncertainty(x))
	expectNear(t, "uncertainty at a mean", uncertainties[0], 0, 1e-9)
	expectNear(t, "uncertainty without an observed cell", uncertainties[2], 2.0/3, 0.01)
}

func TestCollapseWithMissingCellsStaysFloored(t *testing.T) {
	x := removeCells(generateBlobs(12, 6, 3, 2), 0.1, 2)
	for iterationCount := 100; iterationCount < 106; iterationCount++ {
		if m := qtest.Must(gmm.Config{K: 2, Form: gmm.Tied, Continuous: true, Seed: 2, Iterations: iterationCount}.Fit(t.Context(), x)); m.Floored() == nil {
			t.Errorf("Floored = nil after %d iterations, expected both components", iterationCount)
		}
	}
}
