package viz

import (
	"errors"

	"github.com/qnnlab/qnnlab/qnn/eval"
)

// PlotLearningCurve draws the training and validation scores against the number of training rows,
// as the mean over the folds with error bars of one standard deviation.
func PlotLearningCurve(c *eval.LearningCurve) Figure {
	const kind = "learning curve"
	if c == nil || len(c.RowCounts) == 0 {
		return newFailedFigure(kind, errors.New("the curve is nil or empty"))
	}
	buildSeries := func(name string, samples []eval.Sample) Series {
		means, deviations := computeSampleMoments(samples)
		return Series{Name: name, X: c.RowCounts, Y: means, Style: LineDots}.PlusMinus(deviations)
	}
	f := Curves(buildSeries("training", c.Training), buildSeries("validation", c.Validation)).LogX().XLabel("training rows").YLabel(c.GetMetricName()).Title(c.Title)
	f.Scene.Kind = kind
	return f
}

func computeSampleMoments(samples []eval.Sample) (means, deviations []float64) {
	for _, s := range samples {
		means, deviations = append(means, s.Mean()), append(deviations, s.Deviation())
	}
	return means, deviations
}
