package nn

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/finite"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
	"github.com/qnnlab/qnnlab/qnn/internal/simd"
	"github.com/qnnlab/qnnlab/qnn/internal/tile"
	"github.com/qnnlab/qnnlab/qnn/internal/weighting"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// lossName is the Quantity of a network's History.
const lossName = "cross-entropy"

// addTileLoss adds the softmax cross-entropy of each sample of t to loss, and
// overwrites logits with the gradient of the loss with respect to them.
func addTileLoss[F simd.Float](loss []F, logits simd.Matrix[F], t tile.Tile[F]) {
	simd.Softmax(logits, t.Label, t.Weight, loss)
}

// A crossEntropy is the weighted softmax cross-entropy of a training set,
//
//	-Σₙ classWeights[yₙ]·wₙ·log p(yₙ | xₙ),
//
// where w are the dataset's Weights, scaled to a mean of 1.
type crossEntropy struct {
	rowCount     int
	classWeights []float64 // nil if all are 1
	classTotals  []float64 // the summed weight of each class's rows
}

func newCrossEntropy(c Config, d *qnn.Dataset) (crossEntropy, error) {
	classWeights, err := c.computeClassWeights(d)
	if err != nil {
		return crossEntropy{}, err
	}
	e := crossEntropy{rowCount: len(d.Y), classWeights: classWeights}
	if e.classTotals = weighting.Weights(d.Weights).NormalizeMean().SumByClass(d.Y, len(d.Counts())); classWeights != nil {
		floats.Mul(e.classTotals, classWeights)
	}
	return e, nil
}

// computeRowWeights returns the factor of each row of d in the loss.
func (e crossEntropy) computeRowWeights(d *qnn.Dataset) weighting.Weights {
	own := weighting.Weights(d.Weights).NormalizeMean()
	if e.classWeights == nil {
		return own
	}
	weights := make(weighting.Weights, len(d.Y))
	for i, label := range d.Y {
		weights[i] = e.classWeights[label] * own.GetWeight(i)
	}
	return weights
}

// computeClassWeights returns the weight of each class of d, or nil if c sets none.
func (c Config) computeClassWeights(d *qnn.Dataset) ([]float64, error) {
	if !c.Balanced && len(c.ClassWeights) == 0 {
		return nil, nil
	}
	classes := d.Schema().Classes
	totals := weighting.Weights(d.Weights).NormalizeMean().SumByClass(d.Y, len(classes))
	nonEmptyClassCount := floats.Count(func(total float64) bool { return total > 0 }, totals)
	weights := slices.Repeat([]float64{1}, len(classes))
	for k, total := range totals {
		if c.Balanced && total > 0 {
			weights[k] = float64(len(d.Y)) / (float64(nonEmptyClassCount) * total)
		}
	}
	for class, weight := range c.ClassWeights {
		k := slices.Index(classes, class)
		if k < 0 {
			return nil, fmt.Errorf("nn: unknown class %q in Config.ClassWeights; the classes are %s", class, names.FormatQuotedList(classes))
		}
		if weight < 0 || !finite.Is(weight) {
			return nil, fmt.Errorf("nn: invalid Config.ClassWeights[%q] %g; it must be finite and non-negative", class, weight)
		}
		weights[k] *= weight
	}
	if !slices.ContainsFunc(d.Y, func(label int) bool { return weights[label] > 0 }) {
		return nil, errors.New("nn: Config.ClassWeights sum to 0 over the training rows")
	}
	return weights, nil
}

// sumRowWeights returns the total weight of the training rows.
func (e crossEntropy) sumRowWeights() float64 { return floats.Sum(e.classTotals) }

// computeUniformLoss returns the summed loss of predicting equal probabilities for all classes.
func (e crossEntropy) computeUniformLoss() float64 {
	return e.sumRowWeights() * math.Log(float64(len(e.classTotals)))
}

// computeBaselineLoss returns the summed loss of predicting the class frequencies.
func (e crossEntropy) computeBaselineLoss() float64 {
	total := e.sumRowWeights()
	return total * stat.Entropy(floats.ScaleTo(make([]float64, len(e.classTotals)), 1/total, e.classTotals))
}

// computePriorBiases returns the output biases that minimize the loss while the
// other weights are zero: the log class frequencies, shifted to a maximum of 0.
func (e crossEntropy) computePriorBiases() []float32 {
	maxTotal := floats.Max(e.classTotals)
	minFrequency := 1 / float64(e.rowCount) // keeps the bias of an empty class finite
	biases := make([]float32, len(e.classTotals))
	for k, total := range e.classTotals {
		biases[k] = float32(math.Log(max(total/maxTotal, minFrequency)))
	}
	return biases
}
