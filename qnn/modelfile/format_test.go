package modelfile

import (
	"bytes"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/fxamacker/cbor/v2"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"gonum.org/v1/gonum/floats"
)

// referenceModel is an independent implementation of the formulas in docs/model-format.md.
type referenceModel struct {
	Schema  struct{ Classes []string }
	Scaler  struct{ Shift, Scale, Fill, Low, High []float64 }
	Weights []float64
	Shape   struct {
		Sizes []int
		Rank  int
	}
	Form      int
	Gaussians []struct {
		Weight                        float64
		Mean, Whitener, Probabilities []float64
	}
	Categorical []struct {
		Features []int
		OneHot   bool
		Levels   [][3]float64
	}
	ClassGaussians []int
	Function       struct{ Basis, Degree int }
	Nodes          int
	ClassRows      []int
	Sharpness      float64
	Groups         []struct {
		Terms  [][]float64
		Models []struct {
			Kind   uint32
			Weight float64
			Body   []byte
		}
	}
	InverseTemperature float64
	Calibration        *struct {
		Slope  float64
		Biases []float64
	}
}

// applyAffineBlock consumes the next n rows [W b] of r.Weights, and returns W·a + b.
func (r *referenceModel) applyAffineBlock(n int, a []float64) []float64 {
	z := make([]float64, n)
	for i := range z {
		z[i], r.Weights = floats.Dot(r.Weights[:len(a)], a)+r.Weights[len(a)], r.Weights[len(a)+1:]
	}
	return z
}

func (r referenceModel) scoreNetwork(a []float64) (z []float64) {
	rank := r.Shape.Rank
	for _, n := range r.Shape.Sizes[1:] {
		factors := r.applyAffineBlock(2*rank*n, a)
		if rank > 0 {
			a = floats.MulTo(make([]float64, len(a)), a, a)
		}
		z = r.applyAffineBlock(n, a)
		for i := range rank * n {
			z[i%n] += factors[i] * factors[rank*n+i]
		}
		a = nil
		for _, v := range z {
			a = append(a, max(v, 0))
		}
	}
	return z
}

// encodeLevels returns the continuous features of the scaled row a, and the indicators of its levels.
func (r referenceModel) encodeLevels(a []float64) (continuous, indicators []float64) {
	continuous = slices.Clone(a)
	for _, c := range r.Categorical {
		for _, j := range c.Features {
			if continuous[j] = math.NaN(); c.OneHot {
				indicators = append(indicators, a[j])
			}
		}
		if x := a[c.Features[0]]/r.Scaler.Scale[c.Features[0]] + r.Scaler.Shift[c.Features[0]]; len(c.Levels) > 0 {
			distances, own := make([]float64, len(c.Levels)), make([]float64, len(c.Levels))
			for i, l := range c.Levels {
				distances[i] = max(l[0]-x, x-l[1])
			}
			own[floats.MinIdx(distances)] = 1
			indicators = append(indicators, own...)
		}
	}
	return slices.DeleteFunc(continuous, math.IsNaN), indicators
}

func (r referenceModel) scoreMixture(a []float64) (z []float64) {
	a, indicators := r.encodeLevels(a)
	for _, g := range r.Gaussians {
		score, w, centered := math.Log(g.Weight), g.Whitener, floats.SubTo(make([]float64, len(a)), a, g.Mean)
		for level, p := range g.Probabilities {
			if p > 0 {
				score += indicators[level] * math.Log(p)
			}
		}
		for i := range a {
			part := centered[:i+1]
			if 2 <= r.Form && r.Form <= 7 {
				part = part[i:]
			}
			u := floats.Dot(w[:len(part)], part)
			score, w = score+math.Log(w[len(part)-1])-u*u/2, w[len(part):]
		}
		z = append(z, score)
	}
	return z
}

func (r referenceModel) scoreClassifier(a []float64) (z []float64) {
	components := r.scoreMixture(a)
	for _, n := range r.ClassGaussians {
		z, components = append(z, floats.LogSumExp(slices.Concat(components[:n], []float64{math.Inf(-1)}))), components[n:]
	}
	return z
}

func (r referenceModel) scoreDBNN(a []float64) (z []float64) {
	for _, rowCount := range r.ClassRows {
		u := r.applyAffineBlock(r.Nodes, a)
		maxActivation := slices.Max(u)
		if r.Function.Basis == 1 && r.Function.Degree%2 == 0 {
			maxActivation = max(maxActivation, -slices.Min(u))
		}
		if rowCount == 0 {
			maxActivation = math.Inf(-1)
		}
		z = append(z, r.Sharpness*maxActivation)
	}
	return z
}

// scoreEnsemble takes a row that is clipped, but neither filled nor scaled.
func (r referenceModel) scoreEnsemble(x []float64) []float64 {
	z := make([]float64, len(r.Schema.Classes))
	for _, group := range r.Groups {
		var inputs []float64
		for _, term := range group.Terms {
			u := (x[int(term[0])] - term[2]) * term[3]
			input := term[4]*[]float64{u, u / math.Sqrt(1+u*u/9), min(max(u, 0), 1)}[int(term[1])] + term[5]
			if math.IsNaN(u) {
				input = term[6]
			}
			inputs = append(inputs, input)
		}
		for _, m := range group.Models {
			floats.AddScaled(z, m.Weight, computeReferenceProbabilities(m.Kind, m.Body, inputs))
		}
	}
	for k := range z {
		z[k] = r.InverseTemperature * math.Log(z[k])
	}
	return z
}

func computeReferenceProbabilities(kind uint32, body []byte, row []float64) []float64 {
	var r referenceModel
	if err := qtest.Must(cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid}.DecMode()).Unmarshal(body, &r); err != nil {
		panic(err)
	}
	x, a, s, squaredDistance := slices.Clone(row), make([]float64, len(row)), r.Scaler, 0.0
	for j, v := range row {
		if math.IsNaN(v) {
			v = s.Fill[j]
		} else if s.Low != nil {
			x[j] = min(max(v, s.Low[j]), s.High[j])
			excess := (v - x[j]) * s.Scale[j]
			v, squaredDistance = x[j], squaredDistance+excess*excess
		}
		a[j] = (v - s.Shift[j]) * s.Scale[j]
	}
	if kind == 5 {
		a = x
	}
	z := []func([]float64) []float64{r.scoreNetwork, r.scoreMixture, r.scoreClassifier, r.scoreDBNN, r.scoreEnsemble}[kind-1](a)
	logSumExp, uniformWeight := floats.LogSumExp(z), 0.1*squaredDistance/(squaredDistance+100)
	for k := range z {
		z[k] = (1-uniformWeight)*math.Exp(z[k]-logSumExp) + uniformWeight/float64(len(z))
	}
	if c := r.Calibration; c != nil {
		for k, p := range z {
			z[k] = math.Pow(max(p, 1e-15), c.Slope) * math.Exp(c.Biases[k])
		}
		floats.Scale(1/floats.Sum(z), z)
	}
	return z
}

func TestProbabilitiesMatchDocumentedFormulas(t *testing.T) {
	models := maps.Clone(getExamples())
	models["golden ensemble"] = qtest.Must(Read(bytes.NewReader(readGoldenFile(2, "ensemble.qnn")))) // has a member of each kind
	for name, m := range models {
		d := makeEdgeCaseDataset(2)
		d.X.Set(1, 2, -30) // outside the bounds
		if strings.HasSuffix(name, "mixture") {
			d = d.DropIncomplete() // package gmm tests marginalization
		}
		kind, body := parseFile(encodeModel(m))
		p := qtest.Must(m.Probabilities(d.X))
		for i := range d.Y {
			if actual, expected := p.RawRowView(i), computeReferenceProbabilities(kind, body, d.X.RawRowView(i)); !floats.EqualApprox(actual, expected, 1e-4) {
				t.Errorf("%s, row %d: probabilities = %v, expected %v", name, i+1, actual, expected)
				break
			}
		}
	}
}
