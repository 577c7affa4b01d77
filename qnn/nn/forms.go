package nn

import (
	"fmt"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A Form is the score of one class, as a function of a raw row x:
//
//	xᵀ·A·x + Bᵀ·x + C
//
// The class with the highest score is the one predicted. The model first clips a row
// to the Low and High of its Scaler, which lie outside the training range but for outliers.
type Form struct {
	Class    string
	Features []string
	A        *mat.SymDense
	B        []float64
	C        float64
}

// Forms returns the score of each class in the units of the data. The network
// must have no hidden layer; if it is conventional, each A is zero.
func (m *Model) Forms() ([]Form, error) {
	if err := m.getCore().CheckFitted(); err != nil {
		return nil, err
	}
	s, scaler := m.data.Shape, m.data.Scaler
	if s.countHiddenLayers() > 0 {
		return nil, fmt.Errorf("nn: the network %v has a hidden layer, so its scores are not quadratic forms", s)
	}
	n, layer := s.Sizes[0], appendLayerViews(nil, s, m.Weights())[0]
	// unscaleForm rewrites a linear form of a scaled row as one of [x; 1].
	unscaleForm := func(w []float64) *mat.VecDense {
		v := floats.MulTo(make([]float64, n, n+1), w[:n], scaler.Scale)
		return mat.NewVecDense(n+1, append(v, w[n]-floats.Dot(v, scaler.Shift)))
	}
	constantForm := mat.NewVecDense(n+1, append(make([]float64, n), 1))
	forms := make([]Form, layer.w.Rows)
	for k := range forms {
		q, w := mat.NewSymDense(n+1, nil), layer.w.Row(k) // the score is [x; 1]ᵀ·q·[x; 1]
		for i := range s.Rank {
			wr, wg := sliceProduct(layer.factors, layer.w.Rows, i)
			q.RankTwo(q, 0.5, unscaleForm(wr.Row(k)), unscaleForm(wg.Row(k)))
		}
		if s.Rank > 0 {
			for j, shift := range scaler.Shift {
				a := w[j] * scaler.Scale[j] * scaler.Scale[j]
				q.SetSym(j, j, q.At(j, j)+a)
				q.SetSym(j, n, q.At(j, n)-a*shift)
				w[j], w[n] = 0, w[n]+a*shift*shift
			}
		}
		q.RankTwo(q, 0.5, unscaleForm(w), constantForm)
		f := Form{
			Class: m.data.Schema.Classes[k], Features: slices.Clone(m.data.Schema.Features),
			A: mat.NewSymDense(n, nil), B: mat.Col(nil, n, q)[:n], C: q.At(n, n),
		}
		f.A.CopySym(q)
		floats.Scale(2, f.B)
		forms[k] = f
	}
	return forms, nil
}

// String lists the coefficients of the form, for at most its first 12 features.
func (f Form) String() string { return f.buildTable().String() }

// HTML returns the coefficients as an HTML table.
func (f Form) HTML() string { return f.buildTable().HTML() }

func (f Form) buildTable() qnn.Table {
	const maxShownFeatures = 12
	shownFeatures := f.Features[:min(len(f.Features), maxShownFeatures)]
	t := qnn.Table{
		Title:  fmt.Sprintf("Score of %s: xᵀAx + Bᵀx + C, with C = %.4g", f.Class, f.C),
		Header: slices.Concat([]string{"A"}, shownFeatures, []string{"B"}),
	}
	for i, name := range shownFeatures {
		row := []any{name}
		for j := range shownFeatures {
			row = append(row, f.A.At(i, j))
		}
		t.Add(append(row, f.B[i])...)
	}
	if len(shownFeatures) < len(f.Features) {
		t.Notes = []string{fmt.Sprintf("The first %d of %d features.", len(shownFeatures), len(f.Features))}
	}
	return t
}
