package gmm

import (
	"math"
	"slices"
	"sync"

	"github.com/qnnlab/qnnlab/qnn/internal/fitted"
	"github.com/qnnlab/qnnlab/qnn/internal/simd"
	"github.com/qnnlab/qnnlab/qnn/internal/tile"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A mixture is the shared implementation of Model and Classifier.
type mixture struct {
	data mixtureData
	core *fitted.Core
}

// mixtureData holds the values that define a mixture.
type mixtureData struct {
	fitted.Metadata
	componentLayout
	gaussians            []gaussian // ordered by label
	classComponentCounts []int      // the number of gaussians of each class; nil in a Model

	parameterCount int     // the number of free parameters
	rowCount       int     // the number of training rows; 0 if logLikelihood is not set
	logLikelihood  float64 // of the training rows, in the units of the data
	entropy        float64 // as in [emResult]

	tuning *tuningRecord // nil unless cross-validation chose the hyperparameters
}

// newMixture returns the mixture that data defines.
func newMixture(data mixtureData) mixture {
	fitted.Register((*Model).getCore, nil)
	fitted.Register((*Classifier).getCore, func(c *Classifier, core *fitted.Core) *Classifier { return &Classifier{mixture{c.data, core}} })
	getEngine := sync.OnceValue(func() engine { return data.newPredictionEngine(data.gaussians, data.Scaler.Fill == nil) })
	predictor := fitted.NewTilePredictor(data.Metadata, data.estimateCost(len(data.gaussians), 1), func(tileWidth int) tile.Scorer[float64] {
		return newClassScorer(data.newComponentScorer(getEngine(), tileWidth), data.classComponentCounts, tileWidth)
	})
	predictor.KeepsMissing = true
	return mixture{data, fitted.NewCore(data.Metadata, predictor)}
}

// newComponentScorer returns a scorer that encodes the scaled rows for e.
func (d *mixtureData) newComponentScorer(e engine, tileWidth int) tile.Scorer[float64] {
	worker := e.newWorker(tileWidth)
	if len(d.encoding.categorical) == 0 {
		return worker.computeScores
	}
	encoded := simd.NewMatrix[float64](d.encoding.countEncodedFeatures(), tileWidth)
	return func(x matrix) matrix {
		for i := range tileWidth {
			d.encoding.encodeRow(encoded.Data[i:], x.Data[i:], tileWidth, &d.Scaler)
		}
		return worker.computeScores(encoded)
	}
}

// newClassScorer returns a scorer in which the score of a class is the log-sum-exp
// of the scores of its components. Class i has componentCounts[i] consecutive components.
func newClassScorer(scoreComponents tile.Scorer[float64], componentCounts []int, tileWidth int) tile.Scorer[float64] {
	if !slices.ContainsFunc(componentCounts, func(count int) bool { return count != 1 }) {
		return scoreComponents
	}
	classScores := simd.NewMatrix[float64](len(componentCounts), tileWidth)
	noLabels, ones, emptyClassScores := makeFilled(tileWidth, simd.NoLabel), makeFilled(tileWidth, 1), makeFilled(tileWidth, -math.MaxFloat64/2)
	return func(x matrix) matrix {
		scores := scoreComponents(x)
		clear(classScores.Data)
		for class, count := range componentCounts {
			if count == 0 {
				copy(classScores.Row(class), emptyClassScores)
				continue
			}
			simd.Softmax(scores.Slice(0, count), noLabels, ones, classScores.Row(class))
			scores = scores.Slice(count, scores.Rows)
		}
		return classScores
	}
}

func (m *mixture) computeLogDensity(x mat.Matrix) ([]float64, error) {
	rows, err := m.core.MatchRows(x)
	if err != nil {
		return nil, err
	}
	logDensities, err := m.core.ComputeLogSumExp(rows)
	if err != nil {
		return nil, err
	}
	floats.AddConst(m.data.encoding.computeLogJacobian(m.data.Scaler), logDensities)
	for i := 0; i < len(logDensities) && m.data.Scaler.Fill == nil; i++ {
		logDensities[i] -= m.data.encoding.computeMissingLogJacobian(rows.RawRowView(i), &m.data.Scaler)
	}
	return logDensities, nil
}
