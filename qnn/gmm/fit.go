package gmm

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/arg"
	"github.com/qnnlab/qnnlab/qnn/internal/fitted"
	"github.com/qnnlab/qnnlab/qnn/internal/track"
	"gonum.org/v1/gonum/mat"
)

// Fit fits a mixture to the rows of x by EM (Eqs. 3 and 4). If x is a *qnn.Dataset, the model
// keeps its column names, weights the rows by its Weights and ignores its labels. A row with missing cells contributes the likelihood of
// its other cells. Fit fails on an infinite cell, and if x has fewer distinct rows than components.
//
// Progress reports include a snapshot of the model at each iteration over all
// rows. If ctx is done, Fit returns the best model so far, if any, with the error.
func (c Config) Fit(ctx context.Context, x mat.Matrix) (*Model, error) {
	if err := c.validateFields(); err != nil {
		return nil, err
	}
	c = c.applyDefaults()
	t, schema, err := c.readRows(ctx, x)
	if err != nil {
		return nil, err
	}
	if c.K == 0 {
		selection, err := t.selectModel(ctx, c, schema, nil, []Form{t.form})
		return selection.Best, wrapContextError(err)
	}
	model, err := t.fitModel(ctx, c, schema)
	return model, wrapContextError(err)
}

// wrapContextError adds the package prefix to the error of a done context.
// Every other error of a fit gets its prefix where it is created.
func wrapContextError(err error) error {
	if err == context.Canceled || err == context.DeadlineExceeded { // not errors.Is: a wrapped one has a prefix
		return fmt.Errorf("gmm: %w", err)
	}
	return err
}

// fitModel implements Fit if c.K is set.
func (t *trainer) fitModel(ctx context.Context, c Config, schema qnn.Schema) (*Model, error) {
	ctx, progress := track.Start(ctx, qnn.Progress{Task: fmt.Sprintf("Fitting %d Gaussians", c.K), Unit: "iterations"})
	defer progress.Finish()
	t, err := t.packRows(ctx, c.K)
	if err != nil {
		return nil, err
	}
	var current *emResult
	buildSnapshot := func() qnn.Predictor { return t.buildModel(schema, current) }
	reportResult := func(result *emResult, iterationCount int) {
		if current = result; result.history.Model == "" {
			result.history.Model = t.form.formatModelName(c.K, len(schema.Features))
		}
		progress.Update(func(report *qnn.Progress) {
			report.Done, report.Total = report.Done+iterationCount, c.Restarts*c.Iterations
			report.History, report.Model = &result.history, buildSnapshot
		})
	}
	best, err := t.runRestarts(ctx, c, nil, func(result *emResult) { reportResult(result, min(result.history.Steps, 1)) })
	if best == nil {
		return nil, err
	}
	reportResult(best, 0)
	return t.buildModel(schema, best), err
}

// readRows returns the trainer for the rows of x, and their schema.
func (c Config) readRows(ctx context.Context, x mat.Matrix) (*trainer, qnn.Schema, error) {
	d := fitted.DropZeroWeightRows(wrapMatrix(x))
	scaler, err := d.FitScaler()
	if err != nil {
		return nil, qnn.Schema{}, err
	}
	scaler.Fill = nil
	hasForm := c.Form != 0
	c.Form = cmp.Or(c.Form, Full)
	t, err := c.newTrainer(ctx, d, scaler, clusteringLevelRule)
	if err != nil {
		return nil, qnn.Schema{}, wrapContextError(err)
	}
	if t.poolRareLevels(); !hasForm && t.rowCount <= t.featureCount && len(c.Initial) == 0 { // every full covariance would be singular
		t = t.withForm(Diagonal)
	}
	return t, d.Schema(), nil
}

// wrapMatrix returns x if it is a dataset, and otherwise a dataset with its cells.
func wrapMatrix(x mat.Matrix) *qnn.Dataset {
	if d, ok := x.(*qnn.Dataset); ok {
		return d
	}
	return &qnn.Dataset{X: arg.ToDense(x)}
}

// runRestarts runs EM c.Restarts times and returns the best result. It skips a run that fails, and
// returns the first error if all do. If incumbent is not nil, the first run's search includes it.
func (t *trainer) runRestarts(ctx context.Context, c Config, incumbent []gaussian, observe func(*emResult)) (*emResult, error) {
	if len(c.Initial) > 0 { // the run is deterministic
		c.Restarts = 1
	}
	options := runOptions{maxIterations: c.Iterations, tolerance: c.Tolerance, movement: c.Movement, needsEntropy: true, observe: observe}
	var best *emResult
	var firstErr error
	for restart := range c.Restarts {
		var result *emResult
		initial, err := t.initializeGaussians(ctx, c, incumbent, newTaskRand(c.Seed, restart))
		if incumbent = nil; err == nil {
			result, err = t.runEM(ctx, initial, options)
		}
		best, firstErr = chooseBetter(best, result), cmp.Or(firstErr, err)
		if ctx.Err() != nil && err != nil {
			if best == nil && initial != nil {
				best = t.evaluateGaussians(initial)
			}
			if best != nil {
				best.history.Status = qnn.Interrupted
			}
			return best, ctx.Err()
		}
	}
	if best == nil {
		return nil, firstErr
	}
	return best, nil
}

// evaluateGaussians returns the result of one E step, so that a canceled search has a result, or nil if that would be slow.
func (t *trainer) evaluateGaussians(gaussians []gaussian) (result *emResult) {
	const maxWork = 2e9
	if t.estimateIterationWork(len(gaussians)) < maxWork {
		result, _ = t.runEM(context.Background(), gaussians, runOptions{needsEntropy: true})
	}
	return result
}

// buildModel returns a model that shares no memory with result, unless that is final.
func (t *trainer) buildModel(schema qnn.Schema, result *emResult) *Model {
	gaussians, history := slices.Clone(result.gaussians), result.history.Clone()
	for k := 0; history.Status == qnn.NotFitted && k < len(gaussians); k++ {
		gaussians[k] = gaussians[k].cloneGaussian()
	}
	history.Model = t.form.formatModelName(len(gaussians), len(schema.Features))
	schema.Classes = generateClusterNames(len(gaussians))
	return &Model{newMixture(mixtureData{
		Schema: schema, Scaler: t.modelScaler, History: history, componentLayout: t.componentLayout, gaussians: gaussians,
		parameterCount: t.countParameters(len(gaussians)), rowCount: t.rowCount, entropy: result.entropy,
		logLikelihood: float64(t.rowCount) * (result.logLikelihood + t.logJacobian),
	})}
}
