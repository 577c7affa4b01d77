package gmm_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/gmm"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/combin"
	"pgregory.net/rapid"
)

// loadMclustResults returns the results that testdata/mclust.R generates, in the order of allForms.
func loadMclustResults(t *testing.T) (results map[string][]struct {
	Name               string
	LogLikelihood, ICL float64
	Parameters         int
}) {
	if err := json.Unmarshal(qtest.Must(os.ReadFile("testdata/mclust.json")), &results); err != nil {
		t.Fatal(err)
	}
	return results
}

// fitFromClasses runs EM to convergence from the mean, variances and frequency of each of three classes.
func fitFromClasses(t *testing.T, d *qnn.Dataset, form gmm.Form) *gmm.Model {
	initial := make([]gmm.Component, 3)
	for k := range initial {
		initial[k] = estimateClassGaussian(d, k)
		for i := range initial[k].Mean {
			for j := range i {
				initial[k].Covariance.SetSym(i, j, 0)
			}
		}
	}
	return qtest.Must(gmm.Config{Form: form, Initial: initial, Tolerance: 1e-13, Iterations: 10_000}.Fit(t.Context(), d))
}

func TestAgainstMclust(t *testing.T) {
	results := loadMclustResults(t)
	forEachSIMD(t, func(t *testing.T) {
		for name, d := range map[string]*qnn.Dataset{"iris": datasets.Iris(), "wine": datasets.Wine()} {
			for i, form := range allForms {
				m, expected := fitFromClasses(t, d, form), results[name][i]
				prefix := name + " " + expected.Name
				expectNear(t, prefix+" parameters", float64(m.Parameters()), float64(expected.Parameters), 0)
				if form == gmm.VVE { // mclust stops below the maximum, which TestCommonOrientationIsStationary verifies
					expectNear(t, prefix+" log-likelihood", min(m.LogLikelihood(), expected.LogLikelihood+1), expected.LogLikelihood+1, 0)
					continue
				}
				expectNear(t, prefix+" log-likelihood", m.LogLikelihood(), expected.LogLikelihood, 1e-6)
				expectNear(t, prefix+" ICL", m.ICL(), expected.ICL, 1e-3)
			}
		}
	})
}

// At a maximum, the derivative of the log-likelihood is zero for each plane rotation of all covariances.
func TestCommonOrientationIsStationary(t *testing.T) {
	d := datasets.Iris()
	m := fitFromClasses(t, d, gmm.VVE)
	for _, pair := range combin.Combinations(4, 2) {
		derivative := fd.Derivative(func(angle float64) float64 {
			rotation, components := mat.DenseCopyOf(newIdentity(4)), m.Components()
			sin, cos := math.Sincos(angle)
			rotation.Set(pair[0], pair[0], cos)
			rotation.Set(pair[1], pair[1], cos)
			rotation.Set(pair[0], pair[1], sin)
			rotation.Set(pair[1], pair[0], -sin)
			for k, c := range components {
				var rotated mat.Dense
				rotated.Product(rotation, c.Covariance, rotation.T())
				components[k].Covariance = mat.NewSymDense(4, rotated.RawMatrix().Data)
			}
			_, logDensities := runReferenceIteration(d.X, components, false)
			return floats.Sum(logDensities)
		}, 0, &fd.Settings{Formula: fd.Central, Step: 1e-5})
		expectNear(t, fmt.Sprint("derivative in the plane ", pair), derivative, 0, 1e-2)
	}
}

func TestCovariancesSatisfyTheirForm(t *testing.T) {
	results := loadMclustResults(t)["iris"]
	rapid.Check(t, func(r *rapid.T) {
		index, seed, d := rapid.IntRange(0, 13).Draw(r, "form"), rapid.Uint64().Draw(r, "seed"), rapid.SampledFrom([]int{2, 3, 9, 30}).Draw(r, "features")
		x := mapCells(generateBlobs(20*d+40, d, 2, seed), func(_, j int, v float64) float64 { return v * float64(1+j) })
		code := results[index].Name
		components := qtest.Must(gmm.Config{K: 2, Form: allForms[index], Start: gmm.KMeans, Iterations: 3, Seed: seed}.Fit(t.Context(), x)).Components()
		var volumes [2]float64
		var shapes [2][]float64
		for k, c := range components {
			var eigen mat.EigenSym
			eigen.Factorize(c.Covariance, false)
			volumes[k] = stat.GeometricMean(eigen.Values(nil), nil)
			shapes[k] = floats.ScaleTo(make([]float64, d), 1/volumes[k], eigen.Values(nil))
		}
		var product mat.Dense
		product.Mul(components[0].Covariance, components[1].Covariance)
		for property, holds := range map[string]bool{
			"equal volumes":   code[0] != 'E' || scalar.EqualWithinRel(volumes[0], volumes[1], 1e-9),
			"equal shapes":    code[1] == 'V' || floats.EqualApprox(shapes[0], shapes[1], 1e-9),
			"round shapes":    code[1] != 'I' || floats.EqualApprox(shapes[0], slices.Repeat([]float64{1}, d), 1e-9),
			"commuting":       code[2] == 'V' || mat.EqualApprox(&product, product.T(), 1e-9*mat.Max(&product)),
			"aligned to axes": code[2] != 'I' || components[0].Covariance.At(0, 1) == 0,
		} {
			if !holds {
				r.Errorf("%s: expected covariances with the property %q", code, property)
			}
		}
	})
}

func TestSelectIsAtLeastAsGoodAsMclust(t *testing.T) {
	for seed := range uint64(2) {
		iris := qtest.Must(gmm.Config{Seed: seed}.Select(t.Context(), datasets.Iris(), nil)).Best
		if iris.Form() != gmm.VEV || iris.K() != 2 || iris.BIC() > 561.73 {
			t.Errorf("iris: chose %v with K = %d and BIC %g, expected VEV, 2 and 561.73", iris.Form(), iris.K(), iris.BIC())
		}
		if wine := qtest.Must(gmm.Config{Seed: seed}.Select(t.Context(), datasets.Wine(), []int{2, 3, 4})).Best; wine.BIC() > 6849.4 {
			t.Errorf("wine: BIC = %g, expected at most 6849.4", wine.BIC())
		}
	}
}
