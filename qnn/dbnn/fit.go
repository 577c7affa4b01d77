package dbnn

import (
	"cmp"
	"context"
	"fmt"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/fitted"
	"github.com/qnnlab/qnnlab/qnn/internal/track"
)

// Fit trains a network on d. It stops after Epochs passes, or after the first pass
// without an update. Missing cells are filled with their column's mean. If d has Weights, each
// pass draws the rows in proportion to them.
//
// If ctx is canceled, Fit returns the model so far and an error that wraps
// ctx.Err(). If the weights diverge, it returns only an error.
func (c Config) Fit(ctx context.Context, d *qnn.Dataset) (*Model, error) {
	t, err := c.newTrainer(d)
	if err != nil {
		return nil, err
	}
	history, maxEpochs := &t.model.History, cmp.Or(c.Epochs, 50)
	ctx, progress := track.Start(ctx, qnn.Progress{
		Task: "Training " + history.Model, Total: maxEpochs, Unit: "epochs",
		History: history, Model: func() qnn.Predictor { return t.buildModel() },
	})
	defer progress.Finish()
	err = t.runEpochs(ctx, maxEpochs, progress)
	if err != nil && err == ctx.Err() {
		history.Status = qnn.Interrupted
		err = fmt.Errorf("dbnn: %v: %w", history, err)
	} else if err != nil {
		progress.Update(func(p *qnn.Progress) { p.Model = nil }) // the weights have diverged
		return nil, err
	}
	m := t.buildModel()
	progress.Update(func(p *qnn.Progress) { p.Model = func() qnn.Predictor { return m } })
	return m, err
}

// Learn implements [qnn.Learner] by calling Fit.
func (c Config) Learn(ctx context.Context, d *qnn.Dataset) (qnn.Classifier, error) {
	return fitted.ToClassifier(c.Fit(ctx, d))
}
