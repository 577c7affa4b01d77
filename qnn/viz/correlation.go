package viz

import (
	"math"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
	"gonum.org/v1/gonum/mat"
)

// PlotCorrelations draws a heat map of Pearson's correlation between the named columns, or
// the first 100 numeric ones. Each pair uses the rows that have both its cells. A pair is left white if
// either column is constant in those rows.
func PlotCorrelations(d *qnn.Dataset, columns ...string) Figure {
	const kind, maxDefault = "correlations", 100
	selected, notes, err := selectNumericColumns(d, columns, maxDefault)
	if err != nil {
		return newFailedFigure(kind, err)
	}
	r, columnNames := mat.NewSymDense(len(selected), nil), make([]string, len(selected))
	par.ForEach(len(selected), func(i int) { rescaleValues(selected[i].Numbers) })
	par.ForEach(len(selected), func(i int) {
		columnNames[i] = selected[i].Name
		for j := range i + 1 {
			r.SetSym(i, j, computeCorrelation(selected[i].Numbers, selected[j].Numbers))
		}
	})
	s := HeatMap(r, columnNames, columnNames).Title(d.Name).Scene
	h, _ := findLayer[*heatMapLayer](&s)
	s.Kind, s.Notes, h.Label, h.Format, h.Min, h.Max, h.Diverging = kind, notes, "Pearson's r", "%.2f", -1, 1, true
	return Figure{s}
}

// rescaleValues divides values by a power of 2 so that their squares cannot overflow, and makes infinities NaN.
func rescaleValues(values []float64) {
	low, high := new(axis).findRange(values)
	_, exponent := math.Frexp(max(-low, high, 1/maxMagnitude))
	scale := math.Ldexp(1, -exponent)
	for i, v := range values {
		if values[i] = v * scale; !isPlottable(v) {
			values[i] = math.NaN()
		}
	}
}

// computeCorrelation returns cov(x, y) / √(var(x) var(y)) over the pairs without NaN. It
// subtracts the first such pair, which avoids cancellation in a single pass.
func computeCorrelation(x, y []float64) float64 {
	var n, originX, originY, sumX, sumY, sumXX, sumXY, sumYY float64
	for i, u := range x {
		v := y[i]
		if math.IsNaN(u + v) {
			continue
		} else if n == 0 {
			originX, originY = u, v
		}
		u, v = u-originX, v-originY
		n, sumX, sumY, sumXX, sumXY, sumYY = n+1, sumX+u, sumY+v, sumXX+u*u, sumXY+u*v, sumYY+v*v
	}
	return min(max((n*sumXY-sumX*sumY)/math.Sqrt((n*sumXX-sumX*sumX)*(n*sumYY-sumY*sumY)), -1), 1)
}
