package nn

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
	"github.com/qnnlab/qnnlab/qnn/internal/sampling"
	"github.com/qnnlab/qnnlab/qnn/internal/scoring"
	"gonum.org/v1/gonum/floats"
)

// hyperparameters are the fields of a Config that a search chooses. A Rank of 0 is a linear model.
type hyperparameters struct {
	Rank                      int
	Penalty, QuadraticPenalty float64
}

func (h hyperparameters) overrideConfig(c Config) Config {
	c.Rank, c.Penalty, c.QuadraticPenalty = h.Rank, h.Penalty, h.QuadraticPenalty
	if h.Rank == 0 {
		c.Neuron = Conventional
	}
	return c
}

func (h hyperparameters) String() string {
	if h.Rank == 0 {
		return fmt.Sprintf("no quadratic terms, Penalty %.4g", h.Penalty)
	}
	return fmt.Sprintf("Rank %d, Penalty %.4g, QuadraticPenalty %.4g", h.Rank, h.Penalty, h.QuadraticPenalty)
}

// A trial is the result of cross-validating hyperparameters.
type trial struct {
	hyperparameters
	loss       float64     // summed over the validation rows; +Inf if a fit failed or was canceled
	foldModels []modelData // nil likewise
}

// improvesOn reports whether the loss of t is below that of other by more than the fraction gain.
func (t trial) improvesOn(other trial, gain float64) bool { return t.loss < (1-gain)*other.loss }

// A crossValidation scores single layers on fixed folds. They share the scaler, which sees no labels.
type crossValidation struct {
	config   Config
	model    modelData // without weights
	rowCount int       // of the rows that the folds divide
	folds    []split
}

// newCrossValidation divides d, or a subsample of it, into five stratified folds. It
// keeps only as many as give enough validation rows, and at most four, which load cores evenly.
func newCrossValidation(c Config, model modelData, d *qnn.Dataset) crossValidation {
	const maxRowCount, minClassRows, foldCount = 25_000, 10, 5
	if len(d.Y) > maxRowCount {
		d = d.Subset(sampling.Rows{Count: len(d.Y), Strata: d.Y}.DrawSubsample(maxRowCount, minClassRows, c.Seed))
	}
	v := crossValidation{config: c, model: model, rowCount: len(d.Y)}
	rows := sampling.Rows{Count: len(d.Y), Strata: d.Y, Groups: d.Groups}
	if rows.CountGroups() < foldCount {
		rows.Groups = nil
	}
	assignment := rows.AssignFolds(foldCount, 1, c.Seed)[0]
	requiredRowCount := max(1000, 200_000/v.getShape(1).countParameters()) // the fits of a small layer are cheap
	for fold := 0; fold < foldCount-1 && requiredRowCount > 0; fold++ {
		trainingRows, validationRows := sampling.SelectFold(assignment, fold)
		v.folds = append(v.folds, split{trainingSet: d.Subset(trainingRows), validationSet: d.Subset(validationRows)})
		requiredRowCount -= len(validationRows)
	}
	return v
}

func (v crossValidation) getShape(rank int) shape { return shape{v.model.Shape.Sizes, rank} }

// configureTrial returns the stopping criteria of a trial. A small layer needs to converge,
// whereas a large one generalizes as well long before it has.
func configureTrial(s shape) Config {
	if count := s.countParameters(); count >= 100 {
		return Config{Steps: min(max(250_000/count, 12), 30), Tolerance: 1e-3, Patience: 5}
	}
	return Config{Steps: 100}
}

// scoreTrial fits h to each fold, starting from the weights of start if it has any.
func (v crossValidation) scoreTrial(ctx context.Context, h hyperparameters, start trial) trial {
	model := v.model
	model.Shape = v.getShape(h.Rank)
	c := h.overrideConfig(configureTrial(model.Shape))
	c.Seed, c.ClassWeights, c.Balanced = v.config.Seed, v.config.ClassWeights, v.config.Balanced
	if start.foldModels == nil {
		c.Steps *= 2 // or the next trial would win by its extra steps alone
	}
	c.Steps, c.KeepLast = min(c.Steps, cmp.Or(v.config.Steps, c.Steps)), true
	models, losses := make([]modelData, len(v.folds)), make([]float64, len(v.folds))
	err := par.TryForEach(ctx, len(v.folds), func(fold int) error {
		data := v.folds[fold]
		t, err := c.newTrainer(model, data.trainingSet, nil)
		if err != nil {
			return err
		}
		if start.foldModels != nil {
			model.Shape.addWeights(t.model.Weights, start.foldModels[fold])
		}
		m, err := t.trainModel(ctx)
		if err != nil {
			return err
		}
		probabilities, err := m.Probabilities(data.validationSet.X)
		if err != nil {
			return err
		}
		models[fold], losses[fold] = m.data, scoring.SumLoss(probabilities, data.validationSet.Y, t.loss.computeRowWeights(data.validationSet))
		return nil
	})
	if err != nil {
		return trial{hyperparameters: h, loss: math.Inf(1)}
	}
	return trial{h, floats.Sum(losses), models}
}
