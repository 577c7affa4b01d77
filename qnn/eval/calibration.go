package eval

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/qnn/internal/finite"
	"github.com/qnnlab/qnnlab/qnn/internal/scoring"
	"github.com/qnnlab/qnnlab/qnn/internal/weighting"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"
)

// fitCalibration returns the calibration that CalibrateProbabilities describes. The weights have a mean of 1.
func fitCalibration(probabilities *mat.Dense, labels []int, weights weighting.Weights) (*scoring.Calibration, error) {
	rowCount, classCount := probabilities.Dims()
	var logs mat.Dense
	logs.Apply(func(_, _ int, p float64) float64 { return math.Log(max(p, scoring.MinProbability)) }, probabilities)
	totals, z := weights.SumByClass(labels, classCount), make([]float64, classCount)

	// The parameters x are the biases, and then the logit of Slope/MaxSlope.
	computeSlope := func(x []float64) float64 { return scoring.MaxSlope / (1 + math.Exp(-x[classCount])) }
	computeLoss := func(gradient, x []float64) (loss float64) {
		slope := computeSlope(x)
		clear(gradient)
		for i, label := range labels {
			row, weight := logs.RawRowView(i), weights.GetWeight(i)/float64(rowCount)
			floats.AddScaledTo(z, x[:classCount], slope, row)
			smoothing := 1 / (totals[label] + 2) / float64(classCount-1)
			otherTarget := smoothing / float64(classCount-1)
			ownExcess := 1 - smoothing - otherTarget
			loss -= weight * (otherTarget*floats.Sum(z) + ownExcess*z[label])
			loss += weight * scoring.ApplySoftmax(z)
			floats.AddConst(-otherTarget, z)
			z[label] -= ownExcess
			floats.AddScaled(gradient[:classCount], weight, z)
			gradient[classCount] += weight * floats.Dot(z, row) * slope * (1 - slope/scoring.MaxSlope)
		}
		return loss
	}
	x, lastX, lastGradient := make([]float64, classCount+1), make([]float64, classCount+1), make([]float64, classCount+1)
	x[classCount] = -math.Log(scoring.MaxSlope - 1) // a slope of 1
	problem := optimize.Problem{
		Func: func(x []float64) float64 {
			copy(lastX, x)
			return computeLoss(lastGradient, x)
		},
		Grad: func(gradient, x []float64) {
			if copy(gradient, lastGradient); !slices.Equal(x, lastX) {
				computeLoss(gradient, x)
			}
		},
	}
	result, err := optimize.Minimize(problem, x, &optimize.Settings{GradientThreshold: 1e-9, MajorIterations: 300}, &optimize.LBFGS{})
	if result == nil || !finite.Is(result.F) { // a line search that fails within round-off of the minimum leaves a result
		return nil, fmt.Errorf("eval: the calibration failed: %w", cmp.Or(err, errors.New("the loss is not finite")))
	}
	return &scoring.Calibration{Slope: max(computeSlope(result.X), 1/scoring.MaxSlope), Biases: result.X[:classCount]}, nil
}
