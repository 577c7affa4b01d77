package nn

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/fitted"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
)

// Fit trains a network on the rows of d. Missing cells are filled with the
// means of the training rows.
//
// One quadratic layer with neither Penalty nor QuadraticPenalty, fitted by L-BFGS to 20
// or more scaled rows, first chooses both, and its Rank if that is 0, by cross-validation
// on at most 25,000 training rows. The search starts from a linear model, and keeps the
// quadratic terms at zero unless they lower the validation loss. The model's summary gives the choice.
//
// The Status of the model's History is
//
//   - Converged if the monitored loss met the Tolerance, or if no L-BFGS step lowers
//     it and G ≤ 1e-3;
//   - LineSearchFailed if no step lowers it, but G is larger;
//   - Plateau if it met the Tolerance in mini-batches, or in L-BFGS with G > 1;
//   - EarlyStop if it is that of validation rows, and met the Tolerance;
//   - StepLimit after Steps passes.
//
// For the gradient g of the penalized loss on n rows, G = max |gᵢ| / √(n·(n + 2·Penalty)).
// A fit that stalls above the loss of predicting the class frequencies returns
// [ErrNoProgress].
//
// If ctx is canceled during training, Fit returns the best model so far with
// an error that wraps ctx.Err(). With any other error the model is nil.
func (c Config) Fit(ctx context.Context, d *qnn.Dataset) (*Model, error) {
	d = fitted.DropZeroWeightRows(d)
	if err := cmp.Or(c.validateFields(), d.ValidateForTraining()); err != nil {
		return nil, err
	}
	schema := d.Schema()
	s, err := c.buildShape(schema)
	if err != nil {
		return nil, err
	}
	data, err := c.splitValidation(schema, d)
	if err != nil {
		return nil, err
	}
	model := modelData{Schema: schema, Shape: s}
	if model.Scaler, err = data.fitScaler(c); err != nil {
		return nil, err
	}
	if c.requiresSearch(s, len(data.trainingSet.Y)) {
		return c.searchAndFit(ctx, model, data)
	}
	return c.fitModel(ctx, model, data)
}

// Learn implements [qnn.Learner] by calling Fit.
func (c Config) Learn(ctx context.Context, d *qnn.Dataset) (qnn.Classifier, error) {
	return fitted.ToClassifier(c.Fit(ctx, d))
}

// Continue returns a copy of m trained further on the rows of d, which are matched
// to it by name: a warm start. The copy keeps the shape and scaling of m, regardless
// of c, and the Penalty is centered on the weights and biases of m. It has no calibration or thresholds.
func (c Config) Continue(ctx context.Context, m *Model, d *qnn.Dataset) (*Model, error) {
	if err := cmp.Or(c.validateFields(), m.getCore().CheckFitted()); err != nil {
		return nil, err
	}
	d, err := matchLabeledDataset(m.data.Schema, d, "the dataset")
	if err != nil {
		return nil, err
	}
	data, err := c.splitValidation(m.data.Schema, d)
	if err != nil {
		return nil, err
	}
	model := m.data
	model.Choice = nil
	if model.Scaler, err = data.widenBounds(model.Scaler); err != nil {
		return nil, err
	}
	return c.fitModel(ctx, model, data)
}

// fitModel fits model to data, starting from its weights if it has them.
func (c Config) fitModel(ctx context.Context, model modelData, data split) (*Model, error) {
	t, err := c.newTrainer(model, data.trainingSet, data.validationSet)
	if err != nil {
		return nil, err
	}
	return t.trainModel(ctx)
}

// trainModel runs the training, and returns the results that Config.Fit describes.
func (t *trainer) trainModel(ctx context.Context) (*Model, error) {
	switch err := t.runTraining(ctx); {
	case err == nil:
		return t.buildModel(), nil
	case t.model.History.Status == qnn.Interrupted:
		return t.buildModel(), fmt.Errorf("nn: %v: %w", t.model.History, ctx.Err())
	default:
		return nil, err
	}
}

// matchLabeledDataset matches d to schema, and requires each row to have one of
// schema.Classes. Errors refer to d as datasetName.
func matchLabeledDataset(schema qnn.Schema, d *qnn.Dataset, datasetName string) (*qnn.Dataset, error) {
	d, err := schema.Match(fitted.DropZeroWeightRows(d))
	if err != nil {
		return nil, fmt.Errorf("nn: matching %s to the network: %w", datasetName, err)
	}
	if d.Y == nil {
		return nil, fmt.Errorf("nn: %s has no labels", datasetName)
	}
	if label := slices.Max(d.Y); label >= len(schema.Classes) {
		return nil, fmt.Errorf("nn: unknown class %q in %s; the classes are %s", d.Classes[label], datasetName, names.FormatQuotedList(schema.Classes))
	}
	matched := *d
	matched.Classes = schema.Classes
	return &matched, nil
}
