// Package auto builds the best classifier that it can for a dataset, in one call: an
// ensemble of conventional and quadratic networks, per-class Gaussians and DBNNs.
//
// It is separate from package eval so that a program which only scores a model
// does not link every family.
package auto

import (
	"context"
	"fmt"
	"time"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/eval"
	"github.com/qnnlab/qnnlab/qnn/internal/track"
)

// A Config configures model selection. Its zero value suits any dataset.
type Config struct {
	// Folds configures cross-validation. The default is 8 folds, of which a large
	// dataset uses only enough for 4,000 validation rows or, with a Metric, for 500 of the
	// rarest class. Folds.Seed also seeds every fit.
	Folds eval.Folds

	// Metric, unless it is nil or eval.Accuracy, ranks the candidates and adjusts their weights. If it depends on the
	// labels, as eval.F1 and eval.Costs do, Best also gets the thresholds that are best for it, for up to 100 classes.
	Metric eval.Metric

	// TimeBudget, if positive, ends the search after that long, with the best ensemble so
	// far and no error. One linear model is fitted in any case. A result that the
	// budget cut short depends on the speed of the machine.
	TimeBudget time.Duration
}

// Select cross-validates a fixed set of candidates on the same folds of d, and returns
// a weighted mean of their fold models as Best. It proceeds in three steps.
//
//  1. It fits every candidate to the first folds, and drops those that add nothing
//     to an ensemble on their validation rows.
//  2. It fits the others to the remaining folds.
//  3. It chooses their weights, a temperature and any thresholds from the out-of-fold probabilities.
//
// If d has more than 20,000 rows, or fewer of very many features, step 1 uses a stratified
// subsample. Step 2 then fits all the rows but a validation set.
//
// The scores are optimistically biased, because their rows also chose the weights and
// stopped the networks. To avoid this selection bias, score Best on held-out rows, or pass
// the Config to [eval.Compare].
//
// If ctx is canceled, Select returns the best ensemble so far with an error that wraps
// ctx.Err(). The Selection is nil if no fit had ended.
func (c Config) Select(ctx context.Context, d *qnn.Dataset) (*Selection, error) {
	if c.TimeBudget < 0 {
		return nil, fmt.Errorf("auto: invalid Config.TimeBudget %v; it must be positive, or 0 for none", c.TimeBudget)
	}
	ctx, progress := track.Start(ctx, qnn.Progress{Task: "Searching for an ensemble", Unit: "fits"})
	defer progress.Finish()
	s := search{config: c, budget: ctx, progress: progress}
	if c.TimeBudget > 0 {
		var cancel context.CancelFunc
		s.budget, cancel = context.WithTimeout(ctx, c.TimeBudget)
		defer cancel()
	}
	var err error
	if s.table, err = newTable(d); err != nil {
		return nil, err
	} else if err := eval.ValidateMetric(c.Metric, s.rows.Classes); err != nil {
		return nil, err
	}
	if s.scorer.classes = s.rows.Classes; eval.NewRanking(c.Metric).Metric != "" {
		s.scorer.metric = c.Metric
	}
	return s.runSearch(ctx)
}

// Learn implements [qnn.Learner]. It returns the Best of Select.
func (c Config) Learn(ctx context.Context, d *qnn.Dataset) (qnn.Classifier, error) {
	s, err := c.Select(ctx, d)
	if s == nil {
		return nil, err
	}
	return s.Best, err
}
