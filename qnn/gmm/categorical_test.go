package gmm_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/gmm"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"
)

// generateGroups returns three groups of rows, 8 standard deviations apart in two features.
func generateGroups(rowCount int, seed uint64) *qnn.Dataset {
	d := generateBlobsWithStdDev(rowCount, 2, 3, 0, seed)
	d.X = mapCells(d.X, func(i, j int, v float64) float64 { return v + 8*float64(d.Y[i]>>j&1) })
	return d
}

// addTextColumn returns d with a categorical column, whose values are the letters with the indexes from getCode.
func addTextColumn(d *qnn.Dataset, name string, getCode func(rowIndex int) int) *qnn.Dataset {
	return d.AddColumn(name, func(r qnn.Row) string { return string(rune('a' + getCode(r.GetIndex()))) })
}

func TestIrrelevantDiscreteColumnIsHarmless(t *testing.T) {
	rng, d := rand.New(rand.NewPCG(1, 1)), generateGroups(450, 1)
	addColumn := func(draw func() float64) *qnn.Dataset {
		return d.AddColumn("noise", func(qnn.Row) float64 { return draw() })
	}
	for _, c := range []struct {
		name string
		d    *qnn.Dataset
	}{
		{"text", addTextColumn(d, "noise", func(int) int { return rng.IntN(4) })},
		{"two values", addColumn(func() float64 { return 7 + 3*float64(rng.IntN(2)) })},
		{"rating", addColumn(func() float64 { return float64(1 + rng.IntN(5)) })},
		{"Poisson", addColumn(distuv.Poisson{Lambda: 1, Src: rng}.Rand)},
		{"geometric", addColumn(func() float64 { return math.Floor(3 * rng.ExpFloat64()) })},
		{"zero-inflated", addColumn(func() float64 { return 100 * max(rng.ExpFloat64()-0.5, 0) })},
		{"constant", addColumn(func() float64 { return 14.62 })},
		{"empty", addColumn(math.NaN)},
	} {
		for _, m := range []*gmm.Model{qtest.Must(gmm.Config{}.Fit(t.Context(), c.d)), qtest.Must(gmm.Config{}.Select(t.Context(), c.d, []int{2, 3, 4, 6})).Best} {
			if index := computeRandIndex(m, c.d); index < 0.98 || m.Floored() != nil || !slices.Equal(m.ListCategoricalColumns(), []string{"noise"}) {
				t.Errorf("%s: adjusted Rand index = %g, expected >= 0.98, with a categorical column and no floor, for\n%v", c.name, index, m)
			}
		}
	}
}

func TestMixedDensityFactorizes(t *testing.T) {
	d := addTextColumn(generateGroups(300, 2), "region", func(i int) int { return i % 3 * (i % 2) })
	d = d.AddColumn("flag", func(r qnn.Row) bool { return r.GetIndex()%5 == 0 })
	forEachSIMD(t, func(t *testing.T) {
		m := qtest.Must(gmm.Config{K: 3, Tolerance: 1e-12}.Fit(t.Context(), d))
		expectNear(t, "parameters", float64(m.Parameters()), 2+3*(2+3+2+1), 0)
		components, posteriors := m.Components(), qtest.Must(m.Probabilities(d))
		for i, actual := range qtest.Must(m.LogDensity(d)) {
			var density float64
			for _, c := range components {
				normal, _ := distmv.NewNormal(c.Mean[:2], c.Covariance.SliceSym(0, 2), nil)
				row := d.X.RawRowView(i)
				density += c.Weight * normal.Prob(row[:2]) * floats.Dot(row[2:5], c.Mean[2:5]) * distuv.Bernoulli{P: c.Mean[5]}.Prob(row[5])
			}
			expectNear(t, "log density", actual, math.Log(density), 1e-9)
		}
		for k, c := range components { // the weighted frequencies, with one more row that has the overall ones
			for j := 2; j < 6; j++ {
				r, column := mat.Col(nil, k, posteriors), mat.Col(nil, j, d)
				expectNear(t, "probability", c.Mean[j], (floats.Dot(r, column)+stat.Mean(column, nil))/(floats.Sum(r)+1), 1e-8)
			}
		}
	})
}

func TestLatentClassesAreRecovered(t *testing.T) {
	rng, d := rand.New(rand.NewPCG(3, 3)), generateGroups(900, 3)
	for j := range 8 {
		d = addTextColumn(d, fmt.Sprint("answer ", j), func(i int) int {
			if rng.Float64() < 0.3 {
				return rng.IntN(4)
			}
			return (i%3 + j) % 4
		})
	}
	d = d.DropColumns("x1", "x2")
	for start := range gmm.StandardNormal + 1 {
		m := qtest.Must(gmm.Config{Start: start, Restarts: 3}.Select(t.Context(), d, []int{1, 2, 3, 4})).Best
		sample := qtest.Must(m.Sample(3000, 1))
		if m.K() != 3 || computeRandIndex(m, d) < 0.95 || computeRandIndex(m, sample) < 0.95 {
			t.Errorf("start %d: adjusted Rand index = %g, and %g on a sample; expected >= 0.95 with K = 3 for\n%v", start, computeRandIndex(m, d), computeRandIndex(m, sample), m)
		}
	}
}

func TestUnknownCategoryIsImprobableButNeutral(t *testing.T) {
	d := addTextColumn(generateGroups(300, 4), "region", func(i int) int { return i % 3 })
	m, nan := qtest.Must(gmm.Config{K: 3}.Fit(t.Context(), d)), math.NaN()
	x := mat.NewDense(2, 5, []float64{4, 0, nan, nan, nan, 4, 0, 0, 0, 0})
	p, logDensities := qtest.Must(m.Probabilities(x)), qtest.Must(m.LogDensity(x))
	if !mat.EqualApprox(p.RowView(0), p.RowView(1), 1e-12) {
		t.Errorf("probabilities = %v, expected equal rows for a missing and an unknown category", p.RawMatrix().Data)
	}
	expectNear(t, "log probability of an unknown category", logDensities[1]-logDensities[0], -math.Log(301), 1e-9)
}

func TestPenguinsAsRead(t *testing.T) {
	d := datasets.Penguins()
	m := qtest.Must(gmm.Config{K: 3}.Fit(t.Context(), d))
	if index := computeRandIndex(m, d); index < 0.95 || !slices.Equal(m.ListCategoricalColumns(), []string{"island", "sex", "year"}) {
		t.Errorf("adjusted Rand index = %g, expected >= 0.95, and island, sex and year categorical in\n%v", index, m)
	}
	expectNear(t, "log-likelihood", floats.Sum(qtest.Must(m.LogDensity(d))), m.LogLikelihood(), 1e-7)
	restarted := qtest.Must(gmm.Config{Initial: m.Components()}.Fit(t.Context(), d))
	expectNear(t, "BIC from the same components", restarted.BIC(), m.BIC(), 0.01)
	if continuous := qtest.Must(gmm.Config{K: 3, Continuous: true}.Fit(t.Context(), d)); continuous.ListCategoricalColumns() != nil {
		t.Errorf("categorical columns = %v, expected none with Continuous", continuous.ListCategoricalColumns())
	}
	summary := m.SummarizeClusters().FilterRows(func(r qnn.Row) bool { return r.GetText("column") == "body_mass_g" })
	for k, c := range m.Components() {
		j := slices.Index(d.Features, "body_mass_g")
		if expected := []float64{c.Weight, c.Mean[j], math.Sqrt(c.Covariance.At(j, j))}; !floats.EqualApprox(summary.X.RawRowView(k), expected, 1e-12) {
			t.Errorf("summary of cluster %d = %v, expected %v", k, summary.X.RawRowView(k), expected)
		}
	}
}

func TestOrderedStructureStaysGaussian(t *testing.T) {
	rng, d := rand.New(rand.NewPCG(5, 5)), generateBlobs(600, 1, 1, 5)
	for i := range d.Y {
		d.Y[i] = i % 2
	}
	addColumn := func(name string, compute func(class, noise float64) float64) *qnn.Dataset {
		return d.AddColumn(name, func(r qnn.Row) float64 { return compute(float64(r.GetIndex()%2), d.At(r.GetIndex(), 0)) })
	}
	for name, d := range map[string]*qnn.Dataset{
		"two groups of few values": addColumn("a", func(class, _ float64) float64 { return 100*class + float64(rng.IntN(5)) }),
		"rounded measurement":      addColumn("a", func(class, noise float64) float64 { return math.Round(noise + 3*class) }),
		"groups beside a point mass": addColumn("a", func(class, _ float64) float64 {
			return max(1000*class+50*rng.NormFloat64(), 0)
		}),
	} {
		if m := qtest.Must(gmm.Config{K: 2}.Fit(t.Context(), d)); computeRandIndex(m, d) < 0.95 {
			t.Errorf("%s: adjusted Rand index = %g, expected >= 0.95 for\n%v", name, computeRandIndex(m, d), m)
		}
	}
}

func TestZeroInflatedColumnKeepsItsOutliers(t *testing.T) {
	rng := rand.New(rand.NewPCG(6, 6))
	d := generateBlobs(1000, 1, 1, 6).AddColumn("spend", func(r qnn.Row) float64 {
		if r.GetIndex() == 3 {
			return 1e9
		}
		return float64(1-min(r.GetIndex()%3, 1)) * (100 + 20*rng.NormFloat64()) // periodic, as in panel data
	})
	m := qtest.Must(gmm.Config{K: 1}.Fit(t.Context(), d))
	if outliers := qtest.Must(m.FindOutliers(d, 0.01)); !slices.Contains(outliers.RowNumbers, 4) || m.ListCategoricalColumns() == nil {
		t.Errorf("expected row 4 among the outliers of a categorical column:\n%v", outliers)
	}
	logDensities := qtest.Must(m.LogDensity(mat.NewDense(4, 2, []float64{0, 1e12, 0, 500, 0, 100, 0, 0})))
	if !slices.IsSorted(logDensities) || logDensities[2]-logDensities[1] < 3 {
		t.Errorf("log densities at 1e12, 500, 100 and 0 = %v, expected clearly ascending", logDensities)
	}
	mean, deviation := stat.PopMeanStdDev(d.GetColumn("spend").Numbers, nil)
	if actual := m.SummarizeClusters().X.RawRowView(1); !floats.EqualApprox(actual, []float64{1, mean, deviation}, 1e-6) {
		t.Errorf("summary = %v, expected the mean %g and the deviation %g", actual, mean, deviation)
	}
}

func TestUninformativeColumnsDoNotChangeSelection(t *testing.T) {
	rng, d := rand.New(rand.NewPCG(7, 7)), generateGroups(450, 7)
	for name, d := range map[string]*qnn.Dataset{
		"many categories": d.AddColumn("city", func(qnn.Row) string { return fmt.Sprint("city ", rng.IntN(120)) }),
		"duplicate":       d.AddColumn("copy", func(r qnn.Row) float64 { return r.GetNumber("x1") }),
		"total":           d.AddColumn("total", func(r qnn.Row) float64 { return r.GetNumber("x1") + r.GetNumber("x2") }),
		"almost empty": d.AddColumn("note", func(r qnn.Row) float64 {
			if r.GetIndex() < 4 {
				return rng.NormFloat64()
			}
			return math.NaN()
		}),
	} {
		s := qtest.Must(gmm.Config{}.Select(t.Context(), d, []int{2, 3, 4, 5}))
		if len(s.Best.Schema().Columns()) != 3 || s.Best.K() != 3 || computeRandIndex(s.Best, d) < 0.98 {
			t.Errorf("%s: adjusted Rand index = %g, expected >= 0.98 with 3 columns and K = 3 in\n%v", name, computeRandIndex(s.Best, d), s)
		}
	}
}
