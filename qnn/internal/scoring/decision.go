package scoring

import (
	"fmt"
	"slices"

	"github.com/qnnlab/qnnlab/qnn/internal/finite"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A Decision turns the probabilities of a classifier into calibrated ones, and those into a
// label. The zero Decision keeps the probabilities, and chooses the most probable class.
type Decision struct {
	Calibration *Calibration `cbor:"Calibration,omitempty"`

	// Thresholds has a t for each class, or is nil. The label is the k with the highest pₖ/tₖ.
	Thresholds []float64 `cbor:"Thresholds,omitempty"`
}

// IsZero reports whether d changes nothing.
func (d Decision) IsZero() bool { return d.Calibration == nil && d.Thresholds == nil }

// Validate checks d for a model with classCount classes. Its errors have no package prefix.
func (d Decision) Validate(classCount int) error {
	if c := d.Calibration; c != nil && (len(c.Biases) != classCount || !finite.All(c.Biases) || !(0 < c.Slope && c.Slope <= MaxSlope)) {
		return fmt.Errorf("invalid Calibration %v; expected a Slope in (0, %g] and %d finite Biases", *c, MaxSlope, classCount)
	}
	if t := d.Thresholds; t != nil && (len(t) != classCount || slices.ContainsFunc(t, func(v float64) bool { return !(0 < v && v <= 1) })) {
		return fmt.Errorf("invalid Thresholds %v; expected %d values in (0, 1]", t, classCount)
	}
	return nil
}

// ApplyToRow calibrates the probabilities of one row in place, and returns its label.
func (d Decision) ApplyToRow(probabilities []float64) (label int) {
	if d.Calibration != nil {
		d.Calibration.ApplyToRow(probabilities)
	}
	if d.Thresholds == nil {
		return floats.MaxIdx(probabilities)
	}
	for k, p := range probabilities {
		if p/d.Thresholds[k] > probabilities[label]/d.Thresholds[label] {
			label = k
		}
	}
	return label
}

// ApplyToRows is ApplyToRow for each row of probabilities.
func (d Decision) ApplyToRows(probabilities *mat.Dense) []int {
	const rangeLength = 4096
	labels := make([]int, probabilities.RawMatrix().Rows)
	par.ForEachRange(len(labels), rangeLength, func(start, end int) {
		for i := start; i < end; i++ {
			labels[i] = d.ApplyToRow(probabilities.RawRowView(i))
		}
	})
	return labels
}

// ListNotes describes d for the summary of a model.
func (d Decision) ListNotes(classes []string) (notes []string) {
	if d.Calibration != nil {
		notes = append(notes, fmt.Sprintf("The probabilities are calibrated, with slope %.3g on their logarithms.", d.Calibration.Slope))
	}
	if len(d.Thresholds) == 2 {
		k := floats.MinIdx(d.Thresholds)
		return append(notes, fmt.Sprintf("Threshold: a row is predicted as %.40q if its probability exceeds %.4g.", classes[k], d.Thresholds[k]))
	}
	var items []string
	for k, threshold := range d.Thresholds {
		items = append(items, fmt.Sprintf("%.40s %.3g", classes[k], threshold))
	}
	if items != nil {
		notes = append(notes, "A row gets the class with the highest ratio of probability to threshold. Thresholds: "+names.FormatList(items)+".")
	}
	return notes
}
