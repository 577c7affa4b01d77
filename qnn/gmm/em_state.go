package gmm

import (
	"cmp"
	"context"

	"github.com/qnnlab/qnnlab/qnn/internal/par"
	"github.com/qnnlab/qnnlab/qnn/internal/simd"
	"github.com/qnnlab/qnnlab/qnn/internal/tile"
)

// An emState holds the buffers of one EM run, so that an iteration does not allocate.
type emState struct {
	*trainer
	ctx       context.Context
	gaussians []gaussian // read by the E step and overwritten by the M step
	pool      *par.WorkerPool

	// The E step's state.
	engine         engine
	usesFeatureMap bool
	pass           *tile.Pass[float64]
	output         eStepOutput
	statistics     []float64 // the sufficient statistics, in the engine's layout

	// The M step's state.
	problem         covarianceProblem
	applyConstraint func() // created on first use
	isSingular      []bool
	factorizers     []*choleskyFactorizer // one for each worker

	// Function values, which would otherwise be allocated in each iteration.
	loadTask, estimateTask, factorizeTask func(workerIndex, k int)
}

// newEMState returns the state of a run from the initial parameters, which it does not modify.
// An iterative M step stops at tolerance. The caller must close the pool.
func (t *trainer) newEMState(ctx context.Context, initial []gaussian, tolerance float64) *emState {
	const minTolerance = 1e-13
	componentCount, taskCount := len(initial), t.tiles.CountChunks()
	if t.featureCount > 4*panelHeight {
		taskCount = max(taskCount, componentCount)
	}
	e := &emState{trainer: t, ctx: ctx, gaussians: initial, pool: par.NewWorkerPool(taskCount), isSingular: make([]bool, componentCount)}
	for range e.pool.GetWorkerCount() {
		e.factorizers = append(e.factorizers, t.newFactorizer(ctx, t.floor))
	}
	e.problem = covarianceProblem{
		choleskyFactorizer: e.factorizers[0], covariances: simd.NewMatrix[float64](componentCount, t.countElements()),
		weights: make([]float64, componentCount), flooredCounts: make([]int, componentCount),
		units: t.units, initial: initial, tolerance: cmp.Or(tolerance, minTolerance),
	}
	e.loadTask = func(_, k int) { e.engine.setComponent(k, &e.gaussians[k]) }
	e.estimateTask = func(_, k int) {
		e.estimateComponent(k)
		e.applyPrior(&e.gaussians[k], e.problem.covariances.Row(k))
	}
	e.factorizeTask = e.factorizeComponent
	return e
}

// selectEngine creates the engine for the current parameters, unless it exists.
// A run that has switched to the centered engine keeps it.
func (e *emState) selectEngine() {
	usesFeatureMap := (e.engine == nil || e.usesFeatureMap) && e.shouldUseFeatureMap(e.gaussians)
	if e.engine != nil && usesFeatureMap == e.usesFeatureMap {
		return
	}
	e.usesFeatureMap, e.engine = usesFeatureMap, e.newEngine(e.ctx, len(e.gaussians), usesFeatureMap, e.hasMissing())
	e.pass = tile.NewPass(e.pool, e.tiles, simd.PadToBlock[float64](e.engine.countStatistics()), func() tile.Worker[float64] {
		return eStepWorker{e.engine.newWorker(e.tiles.Width), e}
	})
}

// forEachComponent calls task for each k in [0, count), in parallel if the covariances are large
// enough to amortize the synchronization. It skips the calls of large ones once e.ctx is done.
func (e *emState) forEachComponent(count int, task func(workerIndex, k int)) {
	const minParallelElements, minCancelableElements = 100, 10_000
	switch size := e.countElements(); {
	case size >= minCancelableElements:
		e.pool.ForEach(count, func(workerIndex, k int) {
			if e.ctx.Err() == nil {
				task(workerIndex, k)
			}
		})
	case size >= minParallelElements:
		e.pool.ForEach(count, task)
	default:
		for k := range count {
			task(0, k)
		}
	}
}
