package synth_test

import (
	"fmt"
	"log"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/gmm"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"github.com/qnnlab/qnnlab/qnn/synth"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func Example() {
	p, err := synth.Config{Scale: 0.1, Seed: 1}.Illustrative()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(p.Data.Classes, p.Bayes.Components()[0].Weight)
	// Output: [background 1 2] 0.5
}

func TestClassRowCounts(t *testing.T) {
	for seed := range uint64(5) {
		rowCounts := qtest.Must(synth.Config{Seed: seed}.Illustrative()).Data.Counts()
		if rowCounts[0] != rowCounts[1]+rowCounts[2] || slices.Min(rowCounts) < 20_000 || slices.Max(rowCounts[1:]) > 30_000 {
			t.Errorf("Illustrative row counts = %v, expected clusters in [20000, 30000] and a background equal to their sum", rowCounts)
		}
		rowCounts = qtest.Must(synth.Config{Features: 3, Classes: 8, Seed: seed}.Systematic()).Data.Counts()
		if len(rowCounts) != 8 || slices.Min(rowCounts) < 6_000 || slices.Max(rowCounts) > 9_000 {
			t.Errorf("Systematic row counts = %v, expected 8 in [6000, 9000]", rowCounts)
		}
	}
}

func TestSamplesMatchTrueParameters(t *testing.T) {
	for _, generate := range []func(synth.Config) (*synth.Problem, error){synth.Config.Illustrative, synth.Config.Systematic, synth.Config.ZeroMean} {
		p := qtest.Must(generate(synth.Config{Seed: 1}))
		fitted := qtest.Must(gmm.ClassifierConfig{K: 1, Pooling: qnn.Off}.Fit(t.Context(), p.Data)).Components()
		for k, expected := range p.Bayes.Components() {
			covarianceNorm := mat.Norm(expected.Covariance, 2)
			var difference mat.Dense
			difference.Sub(fitted[k].Covariance, expected.Covariance)
			if math.Abs(fitted[k].Weight-expected.Weight) > 1e-12 || floats.Distance(fitted[k].Mean, expected.Mean, 2) > 0.05*math.Sqrt(covarianceNorm) || mat.Norm(&difference, 2) > 0.06*covarianceNorm {
				t.Errorf("%s: component %d = %v, expected %v", p.Data.Name, k, fitted[k], expected)
			}
		}
		downscaled := qtest.Must(generate(synth.Config{Seed: 1, Scale: 0.01}))
		if downscaled.Bayes.String() != p.Bayes.String() || math.Abs(float64(len(downscaled.Data.Y))-0.01*float64(len(p.Data.Y))) > 3 {
			t.Errorf("%s: Scale 0.01 changed the Gaussians, or did not scale the row count by 0.01", p.Data.Name)
		}
		if slices.IsSorted(p.Data.Y) || !mat.Equal(p.Data, qtest.Must(generate(synth.Config{Seed: 1})).Data) {
			t.Errorf("%s: the rows are sorted by class, or differ for the same seed", p.Data.Name)
		}
	}
}

// The expected value of a·aᵀ is (Features/3)·I.
func TestMeanVariance(t *testing.T) {
	c := synth.Config{Features: 30, Classes: 10, Scale: 0.001}
	for expected, p := range map[float64]*synth.Problem{2 * 30.0 / 3: qtest.Must(c.Systematic()), 2.0/3 + 0.3: qtest.Must(c.ZeroMean())} {
		var actual float64
		for _, component := range p.Bayes.Components() {
			actual += component.Covariance.Trace() / 300
		}
		if math.Abs(actual/expected-1) > 0.03 {
			t.Errorf("%s: mean variance = %g, expected %g", p.Data.Name, actual, expected)
		}
	}
}

func TestShapeGeometryAndNoise(t *testing.T) {
	for d, isInClass := range map[*qnn.Dataset]func(x, y, class float64) bool{
		synth.Circles(100, 0, 1): func(x, y, class float64) bool { return math.Abs(math.Hypot(x, y)-1+class/2) < 1e-12 },
		synth.XOR(100, 0, 1):     func(x, y, class float64) bool { return (x*y < 0) == (class == 1) },
		synth.Spirals(100, 0, 1): func(x, y, class float64) bool {
			return math.Cos(math.Atan2(y, x)-math.Pi*(3*math.Hypot(x, y)+class)) > 0.999
		},
	} {
		for i, class := range d.Y {
			if !isInClass(d.At(i, 0), d.At(i, 1), float64(class)) {
				t.Errorf("%s: row index %d is outside the region of class %d", d.Name, i, class)
			}
		}
		if !slices.Equal(d.Counts(), []int{50, 50}) {
			t.Errorf("%s: row counts = %v, expected [50 50]", d.Name, d.Counts())
		}
	}
	noise := floats.Distance(synth.XOR(5000, 0.1, 1).X.RawMatrix().Data, synth.XOR(5000, 0, 1).X.RawMatrix().Data, 2) / 100
	if math.Abs(noise-0.1) > 0.005 {
		t.Errorf("noise standard deviation = %g, expected 0.1", noise)
	}
}

func TestInvalidArguments(t *testing.T) {
	for c, expected := range map[synth.Config]string{
		{Features: -1}:   "synth: invalid Config.Features -1",
		{Classes: 1}:     "synth: invalid Config.Classes 1",
		{Scale: -1}:      "synth: invalid Config.Scale -1",
		{Scale: 1e9}:     "Config.Scale 1e+09 exceed the limit",
		{Features: 6000}: "synth: Config.Features 6000 and Config.Classes 5 exceed the limit",
	} {
		if _, err := c.Systematic(); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%+v: error = %v, expected it to contain %q", c, err, expected)
		}
	}
	qtest.ExpectErrors(t, map[string]error{
		"synth: invalid rowCount -5": synth.Circles(-5, 0, 1).Validate(),
		"synth: invalid noise -1":    synth.XOR(5, -1, 1).Err,
		"synth: invalid noise NaN":   synth.Spirals(5, math.NaN(), 1).Err,
	})
}
