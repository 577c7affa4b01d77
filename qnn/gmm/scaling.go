package gmm

import (
	"math"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// countMissingCells sets the fields that describe the missing continuous cells, which have no term in logJacobian.
func (t *trainer) countMissingCells() {
	counts, rowShare := make([]float64, t.featureCount), 1/float64(t.rowCount)
	var missing []int
	for i := range t.rowCount {
		if missing = appendMissingIndexes(missing[:0], t.x.RawRowView(i)); len(missing) > 0 {
			t.incompleteShare += rowShare
		}
		for _, j := range missing {
			counts[j] += t.weights.GetWeight(i)
		}
	}
	for i, j := range t.encoding.continuous {
		t.logJacobian -= counts[i] * rowShare * math.Log(t.modelScaler.Scale[j])
		t.maxMissingShare = max(t.maxMissingShare, counts[i]*rowShare)
	}
}

// hasMissing reports whether a continuous cell is missing.
func (t *trainer) hasMissing() bool { return t.incompleteShare > 0 }

// setScaler sets modelScaler and the fields that describe its units. A constant column
// gets the scale of the others, since a form may compare their variances.
func (t *trainer) setScaler(standardization qnn.Scaler, isUnscaled bool) {
	s, stdDevs := standardization.Clone(), make([]float64, len(standardization.Scale))
	for _, j := range t.encoding.continuous {
		if s.Scale[j] > 0 {
			stdDevs[j] = 1 / s.Scale[j]
		}
	}
	rootMeanSquare := floats.Norm(stdDevs, 2) / math.Sqrt(float64(max(t.featureCount, 1)))
	for j, scale := range s.Scale {
		if scale == 0 && rootMeanSquare > 0 {
			s.Scale[j] = 1 / max(rootMeanSquare, 1e-9*math.Abs(s.Shift[j]))
		} else if scale == 0 {
			s.Scale[j] = 1 / max(math.Abs(s.Shift[j]), 1)
		}
	}
	for i, j := range t.encoding.continuous {
		if stdDevs[j] == 0 {
			t.constantColumns = append(t.constantColumns, i)
		}
		variance := 1.0
		if isUnscaled {
			variance, s.Scale[j] = 1/(s.Scale[j]*s.Scale[j]), 1
		}
		t.variances, t.units = append(t.variances, variance), append(t.units, 1/s.Scale[j])
	}
	if t.featureCount > 0 {
		floats.Scale(1/floats.Max(t.units), t.units)
	}
	for _, c := range t.encoding.categorical {
		for i := 0; c.isOneHot && i < len(c.features); i++ {
			s.Shift[c.features[i]], s.Scale[c.features[i]] = 0, 1
		}
	}
	t.modelScaler, t.logJacobian = s, t.encoding.computeLogJacobian(s)
}

// encodeRows replaces the raw rows with encoded ones.
func (t *trainer) encodeRows() {
	const chunkSize = 4096
	raw, length := t.x, t.encoding.countEncodedFeatures()
	t.x, t.scaler = mat.NewDense(t.rowCount, length, nil), newIdentityScaler(length)
	par.ForEachRange(t.rowCount, chunkSize, func(start, end int) {
		buffer := make([]float64, len(t.modelScaler.Shift))
		for i := start; i < end; i++ {
			t.encoding.encodeRawRow(t.x.RawRowView(i), raw.RawRowView(i), buffer, &t.modelScaler)
		}
	})
}

func newIdentityScaler(featureCount int) qnn.Scaler {
	return qnn.Scaler{Shift: make([]float64, featureCount), Scale: makeFilled(featureCount, 1)}
}
