package gmm

import (
	"context"
	"math"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
	"github.com/qnnlab/qnnlab/qnn/internal/sampling"
	"github.com/qnnlab/qnnlab/qnn/internal/track"
	"github.com/qnnlab/qnnlab/qnn/internal/weighting"
	"gonum.org/v1/gonum/floats"
)

// A tuningRecord holds the hyperparameters that cross-validation chose. It is part of the stored form.
type tuningRecord struct {
	ComponentCount int     `cbor:"K"`
	Pooling        float64 `cbor:"Pooling"`
	Shrinkage      float64 `cbor:"Shrinkage"`
	RunCount       int     `cbor:"Runs"`
}

// A tuner compares hyperparameters by their mean cross-validated loss. That of a row is 1 if it is misclassified, plus
// half its Brier score Σₖ (pₖ - [k = label])², which varies less.
type tuner struct {
	config   ClassifierConfig
	data     *qnn.Dataset
	scaler   qnn.Scaler
	progress *track.Tracker

	isExpensive bool // even single Gaussians are slow, so that it uses one fold and fewer settings

	trainingRows, validationRows [][]int // of each fold
	scores                       map[hyperparameters]float64
	best                         hyperparameters
	bestScore                    float64
}

// A fold holds the trainer for its training rows, and its validation rows.
type fold struct {
	*classifierTrainer
	validation *qnn.Dataset
}

// tuneHyperparameters compares single Gaussians of all features, and then mixtures with categorical
// columns and more and more components.
func (c ClassifierConfig) tuneHyperparameters(ctx context.Context, d *qnn.Dataset, scaler qnn.Scaler, progress *track.Tracker) (hyperparameters, error) {
	const maxRowCount, minClassRows, foldCount, minValidationRows = 20_000, 20, 5, 1500
	const maxCheapWork = 2e10
	if len(d.Y) > maxRowCount {
		d = d.Subset(sampling.Rows{Count: len(d.Y), Strata: d.Y}.DrawSubsample(maxRowCount, minClassRows, c.Seed))
	}
	_, featureCount := d.Dims()
	t := &tuner{config: c, data: d, scaler: scaler, progress: progress, scores: map[hyperparameters]float64{}, bestScore: math.Inf(1)}
	t.best = c.overrideHyperparameters(hyperparameters{componentCount: 1, runCount: 1}, float64(featureCount), defaultShrinkage)
	rows := sampling.Rows{Count: len(d.Y), Strata: d.Y, Groups: d.Groups}
	groupCount := rows.CountGroups()
	if groupCount < foldCount {
		rows.Groups, groupCount = nil, rows.Count
	}
	mixed, err := c.newTrainer(ctx, d, scaler, true)
	if err != nil {
		return t.best, err
	}
	t.isExpensive = mixed.estimateIterationWork(len(d.Schema().Classes)) > maxCheapWork
	assignment := rows.AssignFolds(min(foldCount, groupCount), 1, c.Seed)[0]
	for index, validatedCount := 0, 0; index < min(foldCount, groupCount) && validatedCount < minValidationRows; index++ {
		trainingRows, validationRows := sampling.SelectFold(assignment, index)
		t.trainingRows, t.validationRows = append(t.trainingRows, trainingRows), append(t.validationRows, validationRows)
		if validatedCount += len(validationRows); t.isExpensive {
			break
		}
	}
	progress.Update(func(report *qnn.Progress) { report.Unit = "settings" })

	const maxGaussianFeatures = 400 // if many of them are indicators
	if featureCount <= max(maxGaussianFeatures, 2*mixed.featureCount) {
		if err := t.tuneSingleGaussians(ctx); err != nil {
			return t.best, err
		}
	}
	err = t.tuneMixtures(ctx, mixed)
	return t.best, err
}

// splitFolds returns the folds of the rows of all.
func (t *tuner) splitFolds(ctx context.Context, all *trainer) ([]fold, error) {
	folds := make([]fold, len(t.trainingRows))
	return folds, par.TryForEach(ctx, len(folds), func(i int) (err error) {
		labels := make([]int, len(t.trainingRows[i]))
		for j, rowIndex := range t.trainingRows[i] {
			labels[j] = t.data.Y[rowIndex]
		}
		folds[i].validation = t.data.Subset(t.validationRows[i])
		folds[i].classifierTrainer, err = newClassifierTrainer(ctx, all.selectRows(t.trainingRows[i]), labels, t.data.Schema(), t.config)
		return err
	})
}

// tuneSingleGaussians tries regularized discriminant analysis: the pooling first, and then the shrinkage.
func (t *tuner) tuneSingleGaussians(ctx context.Context) error {
	all, err := t.config.newTrainer(ctx, t.data, t.scaler, false)
	if err != nil {
		return err
	}
	folds, err := t.splitFolds(ctx, all)
	if err != nil {
		return err
	}
	d := float64(folds[0].featureCount)
	poolings, shrinkages := []float64{d, math.MaxFloat64, 10 * d, 0.3}, []float64{0.3, 0.005}
	if t.isExpensive {
		poolings, shrinkages = poolings[:2], shrinkages[:1]
	}
	for _, pooling := range poolings {
		if _, err := t.scoreHyperparameters(ctx, folds, t.config.overrideHyperparameters(t.best, pooling, defaultShrinkage)); err != nil {
			return err
		}
	}
	for _, shrinkage := range shrinkages {
		if _, err := t.scoreHyperparameters(ctx, folds, t.config.overrideHyperparameters(t.best, t.best.pooling, shrinkage)); err != nil {
			return err
		}
	}
	return nil
}

// tuneMixtures increases the number of components until that twice fails to improve the best mixture.
// For each, it moves between neighboring strengths of the prior while the score improves.
func (t *tuner) tuneMixtures(ctx context.Context, all *trainer) error {
	const maxWork = 2e9 // of one EM iteration
	strengths := []struct{ pooling, smoothing float64 }{{0.3, 0.2}, {5, 1}, {100, 3}}
	var folds []fold
	strengthIndex, lowestScore, failureCount := 1, math.Inf(1), 0
	for _, componentCount := range []int{1, 3, 8, 24, 64} {
		isRedundant := componentCount == 1 && (len(all.encoding.categorical) == 0 || t.isExpensive && len(t.scores) > 0)
		isTooLarge := componentCount > 1 && (all.estimateIterationWork(componentCount) > maxWork || componentCount*max(all.featureCount, 4) > all.rowCount ||
			all.checkSizeLimit(2*componentCount*len(t.data.Schema().Classes)) != nil)
		if isRedundant || isTooLarge || failureCount == 2 {
			continue
		}
		var err error
		if folds == nil {
			if folds, err = t.splitFolds(ctx, all); err != nil {
				return err
			}
		}
		scoreStrength := func(index int) float64 {
			if index < 0 || index >= len(strengths) || err != nil {
				return math.Inf(1)
			}
			h := hyperparameters{isMixed: true, componentCount: componentCount, smoothing: strengths[index].smoothing, runCount: 1}
			var score float64
			score, err = t.scoreHyperparameters(ctx, folds, t.config.overrideHyperparameters(h, strengths[index].pooling, defaultShrinkage))
			return score
		}
		score := scoreStrength(strengthIndex)
		for _, step := range []int{-1, 1} {
			for next := scoreStrength(strengthIndex + step); next < score; next = scoreStrength(strengthIndex + step) {
				strengthIndex, score = strengthIndex+step, next
			}
		}
		if failureCount++; err != nil {
			return err
		} else if score < lowestScore {
			lowestScore, failureCount = score, 0
		}
	}
	return nil
}

// scoreHyperparameters returns the score of h, and makes h the best if it is clearly lower than the best's.
func (t *tuner) scoreHyperparameters(ctx context.Context, folds []fold, h hyperparameters) (float64, error) {
	const minRelativeGain, minGain = 0.01, 1e-3 // less is not worth a more complex model
	if score, ok := t.scores[h]; ok {
		return score, nil
	}
	sums, rowCounts := make([]float64, len(folds)), make([]float64, len(folds))
	err := par.TryForEach(ctx, len(folds), func(i int) error {
		classifier, err := folds[i].fitClassifier(ctx, h, func() {})
		if err == nil {
			sums[i], err = classifier.sumLosses(ctx, folds[i].validation)
		}
		rowCounts[i] = float64(len(folds[i].validation.Y))
		return err
	})
	if err != nil {
		return math.Inf(1), err
	}
	score := floats.Sum(sums) / floats.Sum(rowCounts)
	if t.scores[h] = score; score < (1-minRelativeGain)*t.bestScore-minGain {
		t.best, t.bestScore = h, score
	}
	t.progress.IncrementDone()
	return score, nil
}

// sumLosses returns the weighted sum of the losses of the rows of d, which has the features of c.
func (c *Classifier) sumLosses(ctx context.Context, d *qnn.Dataset) (sum float64, err error) {
	rowCount, featureCount := d.Dims()
	batchSize, weights := c.data.chooseBatchSize(len(c.data.gaussians)), weighting.Weights(d.Weights).NormalizeMean()
	for start := 0; start < rowCount && ctx.Err() == nil; start += batchSize {
		end := min(start+batchSize, rowCount)
		probabilities, err := c.Probabilities(d.X.Slice(start, end, 0, featureCount))
		if err != nil {
			return 0, err
		}
		for i, label := range d.Y[start:end] {
			p, weight := probabilities.RawRowView(i), weights.GetWeight(start+i)
			if sum += weight * (floats.Dot(p, p) - 2*p[label] + 1) / 2; floats.MaxIdx(p) != label {
				sum += weight
			}
		}
	}
	return sum, ctx.Err()
}

// chooseRunCount returns the number of runs to average, which is lower if they would be slow or too large.
func (t *classifierTrainer) chooseRunCount(h hyperparameters) int {
	const maxRunCount, maxWork = 4, 4e9
	runCount := int(min(max(maxWork/t.estimateIterationWork(h.componentCount), 1), maxRunCount))
	if h.componentCount == 1 || t.checkSizeLimit(runCount*h.componentCount*len(t.classTrainers)) != nil {
		return 1
	}
	return runCount
}
