package gmm

import (
	"context"
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// hyperparameters holds the settings of one classifier.
type hyperparameters struct {
	isMixed            bool // some columns may be categorical
	componentCount     int  // for each class, or for one of average size if runCount is positive
	pooling, shrinkage float64
	smoothing          float64 // the weight in rows of a class's level frequencies, in each of its components

	// runCount is the number of short EM runs whose mixtures are averaged, or 0 for one complete fit.
	runCount int
}

// A classifierTrainer fits a mixture to each class of some labeled rows.
type classifierTrainer struct {
	*trainer                 // for the rows of all classes
	classTrainers []*trainer // nil for a class without rows
	pooled        []float64  // the pooled within-class covariance; nil if Pooling is qnn.Off
	classTotals   []float64  // the weight of the rows of each class
	schema        qnn.Schema
	seed          uint64
}

func newClassifierTrainer(ctx context.Context, all *trainer, labels []int, schema qnn.Schema, c ClassifierConfig) (t *classifierTrainer, err error) {
	t = &classifierTrainer{trainer: all, classTrainers: make([]*trainer, len(schema.Classes)), schema: schema, seed: c.Seed}
	if err := t.checkSizeLimit(len(schema.Classes) * max(c.K, 1)); err != nil {
		return nil, err
	}
	t.classTotals = all.weights.SumByClass(labels, len(schema.Classes))
	var loading []float64
	if c.K == 0 {
		loading = all.computeRareValueLoading()
	}
	classRows := make([][]int, len(schema.Classes))
	for i, class := range labels {
		classRows[class] = append(classRows[class], i)
	}
	for class, rowIndexes := range classRows {
		if len(rowIndexes) > 0 {
			own := all.selectRows(rowIndexes)
			own.prior.loading, own.prior.frequencies = loading, own.countLevels()
			floats.Add(own.prior.frequencies, all.prior.frequencies) // so that each level of the table is possible in each class
			own.encoding.normalizeLevels(own.prior.frequencies)
			t.classTrainers[class] = own
		}
	}
	if c.Pooling >= 0 && t.featureCount > 0 {
		t.pooled, err = t.computePooledCovariance(ctx, classRows)
	}
	return t, err
}

// computePooledCovariance returns the pooled within-class covariance of the scaled rows:
// the sample covariance of one Gaussian fitted to the residuals from the class means.
func (t *classifierTrainer) computePooledCovariance(ctx context.Context, classRows [][]int) ([]float64, error) {
	residuals := mat.NewDense(t.rowCount, t.featureCount, nil)
	par.ForEach(len(classRows), func(class int) {
		rowIndexes, mean, encoded := classRows[class], make([]float64, t.featureCount), make([]float64, len(t.scaler.Shift))
		for _, i := range rowIndexes {
			copy(residuals.RawRowView(i), t.scaleRow(encoded, i))
			floats.AddScaled(mean, t.weights.GetWeight(i)/t.classTotals[class], residuals.RawRowView(i))
		}
		for _, i := range rowIndexes {
			floats.Sub(residuals.RawRowView(i), mean)
		}
	})
	layout := newComponentLayout(t.form, newColumnEncoding(t.featureCount, nil, 0))
	residualTrainer, err := trainer{componentLayout: layout, x: residuals, scaler: newIdentityScaler(t.featureCount), rowCount: t.rowCount, weights: t.weights}.packRows(ctx, 1)
	if err != nil {
		return nil, err
	}
	em := residualTrainer.newEMState(ctx, residualTrainer.newIsotropicGaussians([][]float64{make([]float64, t.featureCount)}, 1), 0)
	defer em.pool.Close()
	if _, err := em.runEStep(sufficientStatistics); err != nil {
		return nil, err
	}
	em.estimateComponent(0)
	return em.problem.covariances.Row(0), nil
}

// countComponents returns the number of components of a class, before the limit of its distinct rows.
// A tuned count grows with the square root of the class's size.
func (t *classifierTrainer) countComponents(h hyperparameters, classRowCount int) int {
	const minRowsPerComponent = 4
	if h.runCount == 0 || h.componentCount == 1 {
		return h.componentCount
	}
	relativeSize := float64(classRowCount*len(t.classTrainers)) / float64(t.rowCount)
	return max(min(int(math.Round(float64(h.componentCount)*math.Sqrt(relativeSize))), classRowCount/minRowsPerComponent), 1)
}

// fitClassifier fits the classes in parallel, and calls reportClass after each. If ctx is
// done, it returns the classifier so far, if each class has a result, with the error.
func (t *classifierTrainer) fitClassifier(ctx context.Context, h hyperparameters, reportClass func()) (*Classifier, error) {
	target := floats.ScaleTo(make([]float64, len(t.pooled)), 1-h.shrinkage, t.pooled)
	for j := 0; t.pooled != nil && j < t.featureCount; j++ {
		target[t.getDiagonalIndex(j)] += h.shrinkage * t.variances[j]
	}
	results := make([][]*emResult, len(t.classTrainers))
	err := par.TryForEach(ctx, len(results), func(class int) (err error) {
		defer reportClass()
		if t.classTrainers[class] != nil {
			own := *t.classTrainers[class]
			own.prior.covariance, own.prior.pseudoCount, own.prior.levelPseudoCount = target, h.pooling, h.smoothing
			results[class], err = t.fitClass(ctx, &own, h)
		}
		return err
	})
	return t.buildClassifier(results, h, err != nil), err
}

// fitClass returns the results of the runs for one class.
func (t *classifierTrainer) fitClass(ctx context.Context, class *trainer, h hyperparameters) ([]*emResult, error) {
	lloydIterations, options := 2, runOptions{maxIterations: 20, tolerance: 1e-3}
	if h.runCount == 1 { // the run only compares hyperparameters, or is expensive
		lloydIterations, options = 0, runOptions{maxIterations: 15, tolerance: 3e-3}
	}
	componentCount := len(class.findDistinctRows(t.countComponents(h, class.rowCount), newTaskRand(0, 0)))
	class, err := class.packRows(ctx, componentCount)
	if err != nil {
		return nil, err
	}
	class.prior.minLevelCount = 0.5 / float64(componentCount) // Jeffreys' prior for the class
	results := make([]*emResult, max(h.runCount, 1))
	if componentCount == 1 {
		results = results[:1]
	}
	err = par.TryForEach(ctx, len(results), func(run int) (err error) {
		if h.runCount == 0 {
			results[run], err = class.runRestarts(ctx, Config{K: componentCount, Seed: t.seed}.applyDefaults(), nil, nil)
			return err
		}
		rng := newTaskRand(t.seed, run)
		points := class.getPoints(class.sampleRows(class.findDistinctRows(componentCount, rng), rng))
		initial := class.initializeByKMeans(ctx, points, componentCount, lloydIterations, true, rng)
		results[run], err = class.runEM(ctx, initial, options)
		return err
	})
	return slices.DeleteFunc(results, func(result *emResult) bool { return result == nil }), err
}

// buildClassifier averages the runs of each class, and weights the classes by their
// frequencies. It returns nil if a class has rows but no result.
func (t *classifierTrainer) buildClassifier(results [][]*emResult, h hyperparameters, isInterrupted bool) *Classifier {
	history := qnn.History{Model: "mixture per class", Unit: "iteration", Status: qnn.Converged}
	if t.form == Full && h.componentCount == 1 && h.runCount == 0 {
		history.Model = "QDA"
	}
	classGaussians := make([][]gaussian, len(results))
	parameterCount := -1 // the weights sum to 1
	for class, runs := range results {
		if t.classTrainers[class] == nil {
			continue
		} else if len(runs) == 0 {
			return nil
		}
		for _, result := range runs {
			for _, g := range result.gaussians {
				g.weight *= t.classTotals[class] / float64(t.rowCount*len(runs))
				classGaussians[class] = append(classGaussians[class], g)
			}
			parameterCount += t.countParameters(len(result.gaussians)) + 1
			history.Steps, history.Status = max(history.Steps, result.history.Steps), max(history.Status, result.history.Status)
		}
		curve := runs[0].history.Curves[0]
		curve.Name = t.schema.Classes[class]
		history.Quantity, history.Curves = runs[0].history.Quantity, append(history.Curves, curve)
	}
	if isInterrupted {
		history.Status = qnn.Interrupted
	}
	data := mixtureData{Schema: t.schema, Scaler: t.modelScaler, History: history, componentLayout: t.componentLayout, parameterCount: parameterCount, entropy: math.NaN()}
	if h.runCount > 0 {
		data.tuning = &tuningRecord{ComponentCount: h.componentCount, Pooling: h.pooling, Shrinkage: h.shrinkage, RunCount: h.runCount}
	}
	data.gaussians, data.classComponentCounts = flattenComponents(classGaussians)
	return &Classifier{newMixture(data)}
}
