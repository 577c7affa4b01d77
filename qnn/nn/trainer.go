package nn

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
	"github.com/qnnlab/qnnlab/qnn/internal/sampling"
	"github.com/qnnlab/qnnlab/qnn/internal/simd"
	"github.com/qnnlab/qnnlab/qnn/internal/tile"
	"github.com/qnnlab/qnnlab/qnn/internal/track"
)

// A trainer holds the state of one fit that every optimizer needs.
type trainer struct {
	config Config    // with the defaults applied
	model  modelData // the current weights, padded, and the history so far

	isWarmStart         bool // the initial weights are those of a fitted model
	hasExplicitSteps    bool // the caller set Config.Steps
	reduceRateOnPlateau bool // halve the learning rate when the monitored loss stalls

	trainingSet, validationSet   *qnn.Dataset // validationSet may be nil
	trainingPass, validationPass *tile.Pass[float32]

	loss            crossEntropy
	penalty         l2Penalty
	earlyStopping   earlyStopping
	parameterGroups []parameterGroup
	rng             *rand.Rand
	progress        *track.Tracker

	gradient     []float32 // of the summed loss, without the penalty
	gradientNorm float64   // G in the documentation of Fit, at the last step of L-BFGS
}

// newTrainer prepares to fit model, which has its scaler, to trainingSet. If model
// has weights, the fit is a warm start. validationSet may be nil.
func (c Config) newTrainer(model modelData, trainingSet, validationSet *qnn.Dataset) (*trainer, error) {
	loss, err := newCrossEntropy(c, trainingSet)
	if err != nil {
		return nil, err
	}
	config := c.applyDefaults(model.Shape, len(trainingSet.Y))
	t := &trainer{
		config:              config,
		model:               model,
		isWarmStart:         model.Weights != nil,
		hasExplicitSteps:    c.Steps != 0,
		reduceRateOnPlateau: c.Rate == 0 && config.Batch > 0,
		trainingSet:         trainingSet,
		validationSet:       validationSet,
		loss:                loss,
		earlyStopping:       newEarlyStopping(config),
		parameterGroups:     model.Shape.buildParameterGroups(config, len(trainingSet.Y)),
		rng:                 sampling.NNStream.NewRand(c.Seed),
	}
	t.initializeWeights()
	return t, nil
}

// initializeWeights sets the initial weights and the center of the penalty.
func (t *trainer) initializeWeights() {
	const maxNeutralCenterDepth = 5 // hidden layers; see Config.Penalty
	s := t.model.Shape
	switch {
	case t.isWarmStart:
		t.model.Weights = copyPadded[float32](s, t.model.Weights)
	case t.config.Start == Small:
		t.model.Weights = s.initializeSmall(t.rng)
	default:
		t.model.Weights = s.initializeNearLinear(t.loss.computePriorBiases(), t.rng)
	}
	if t.isWarmStart || s.countHiddenLayers() > maxNeutralCenterDepth {
		t.penalty.center = copyPadded[float32](s, t.model.Weights)
	} else {
		t.penalty.center = s.makeNeutralWeights()
	}
	if !t.isWarmStart {
		t.penalty.exemptIndexes = s.listBiasIndexes()
	}
}

// runTraining runs the optimizer until it stops, and sets the Status of the history.
func (t *trainer) runTraining(ctx context.Context) (err error) {
	s, history := t.model.Shape, &t.model.History
	*history = newHistory(s)
	if t.config.Batch > 0 {
		history.Unit = "epoch"
	}
	ctx, t.progress = track.Start(ctx, qnn.Progress{
		Task: "Training " + history.Model, Total: t.config.Steps, Unit: history.Unit + "s",
		History: history, Model: func() qnn.Predictor { return newModel(t.model) },
	})
	defer func() {
		if err != nil && errors.Is(err, ctx.Err()) {
			history.Status = qnn.Interrupted
		}
		t.progress.Finish()
	}()

	set, err := t.packRows(ctx, t.trainingSet, t.config.Batch, true)
	if err != nil {
		return err
	}
	pool := par.NewWorkerPool(set.CountChunks())
	defer pool.Close()
	t.trainingPass, t.gradient = newPass(pool, set, s, t.model.Weights, true), makeWeightVector[float32](s)
	if t.validationSet != nil {
		if set, err = t.packRows(ctx, t.validationSet, 0, false); err != nil {
			return fmt.Errorf("nn: Config.Validation: %w", err)
		}
		t.validationPass = newPass(pool, set, s, t.model.Weights, false)
		history.Curves = append(history.Curves, qnn.Curve{Name: "validation"})
	}

	switch {
	case t.config.Steps == 0:
		return nil
	case t.config.Optimizer == LBFGS:
		err = t.runLBFGS(ctx)
	default:
		err = t.runGradientDescent(ctx)
	}
	if err != nil {
		return err
	}
	return t.checkProgress()
}

func newHistory(s shape) qnn.History {
	return qnn.History{Model: s.String(), Unit: "step", Quantity: lossName, Curves: []qnn.Curve{{Name: "training"}}}
}

// packRows returns the rows of d as tiles: all at once if batchSize is 0, and
// otherwise one mini-batch at a time.
func (t *trainer) packRows(ctx context.Context, d *qnn.Dataset, batchSize int, withGradient bool) (*tile.Set[float32], error) {
	source := tile.Source{X: d.X, Scaler: &t.model.Scaler, Y: d.Y, Weights: t.loss.computeRowWeights(d)}
	cost := t.model.Shape.estimateCost(withGradient)
	if batchSize > 0 {
		return tile.NewBatchSet[float32](source, batchSize, cost), nil
	}
	return tile.PackRows[float32](ctx, source, cost)
}

// computeLoss returns the summed loss of all the training rows at the given weights.
func (t *trainer) computeLoss(ctx context.Context, weights []float32) (float64, error) {
	set, err := t.packRows(ctx, t.trainingSet, 0, false)
	if err != nil {
		return 0, err
	}
	pool := par.NewWorkerPool(set.CountChunks())
	defer pool.Close()
	return newPass(pool, set, t.model.Shape, weights, false).Run(ctx, nil)
}

// computePenalty returns the penalty on the current weights.
func (t *trainer) computePenalty() float64 {
	return t.penalty.computeValue(t.model.Weights, t.parameterGroups)
}

// buildModel returns the model with the weights that early stopping saved, or
// with the current ones if it saved none.
func (t *trainer) buildModel() *Model {
	data := t.model
	if t.earlyStopping.bestWeights != nil {
		data.Weights = t.earlyStopping.bestWeights
	}
	return newModel(data)
}

// newPass returns the pass that sums the loss at theta, and if withGradient its gradient.
func newPass[F simd.Float](pool *par.WorkerPool, set *tile.Set[F], s shape, theta []F, withGradient bool) *tile.Pass[F] {
	gradientLength := 0
	if withGradient {
		gradientLength = len(theta)
	}
	return tile.NewPass(pool, set, gradientLength, func() tile.Worker[F] { return newNetwork(s, theta, set.Width, withGradient) })
}
