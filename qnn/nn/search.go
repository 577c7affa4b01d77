package nn

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/track"
)

// Constants of the search for a layer's penalties and rank.
const (
	minSearchRows = 20 // with fewer, cross-validation is mostly noise

	initialPenalty = 4
	penaltyRatio   = 4 // between neighbors on the path
	minPenalty     = 1e-4

	initialRank = 4
	maxRank     = 16

	// A layer with more parameters starts at a lower rank, and keeps the Penalty of its path.
	maxNarrowParameters = 20_000

	minGain = 0.005 // the fraction by which a move must lower the validation loss
)

// requiresSearch reports whether a fit on rowCount rows chooses its penalties.
func (c Config) requiresSearch(s shape, rowCount int) bool {
	isDefaultLayer := s.Rank > 0 && s.countHiddenLayers() == 0 && c.Penalty == 0 && c.QuadraticPenalty == 0
	resolved := c.applyDefaults(s, rowCount)
	return isDefaultLayer && !c.Unscaled && resolved.Optimizer == LBFGS && resolved.Steps > 0 && rowCount >= minSearchRows
}

// searchAndFit chooses the hyperparameters by cross-validation, and fits model with them.
func (c Config) searchAndFit(ctx context.Context, model modelData, data split) (*Model, error) {
	s := &search{crossValidation: newCrossValidation(c, model, data.trainingSet), lowestLoss: math.Inf(1), bestModel: model}
	s.bestModel.Weights = model.Shape.makeNeutralWeights()
	s.bestModel.History = newHistory(model.Shape)
	nested, progress := track.Start(ctx, qnn.Progress{
		Task: "Choosing the penalty and rank", Unit: "candidates",
		History: new(newHistory(model.Shape)), Model: func() qnn.Predictor { return newModel(s.bestModel.convertToQuadratic()) },
	})
	s.progress = progress
	best := s.findBestTrial(nested)
	progress.Finish()

	if ctx.Err() == nil {
		if best.foldModels == nil { // every trial failed, so let a plain fit name the cause
			return c.fitModel(ctx, model, data)
		}
		model.Shape.Rank, model.Choice = best.Rank, new(best.hyperparameters)
		trialConfig := configureTrial(model.Shape)
		c.Steps, c.Tolerance = cmp.Or(c.Steps, 6*trialConfig.Steps), cmp.Or(c.Tolerance, trialConfig.Tolerance)
		m, err := best.overrideConfig(c).fitModel(ctx, model, data)
		if m == nil {
			return nil, err
		}
		if err == nil || m.data.History.Steps >= trialConfig.Steps { // else the trial is better trained
			return newModel(m.data.convertToQuadratic()), err
		}
	}
	s.bestModel.History.Status = qnn.Interrupted
	return newModel(s.bestModel.convertToQuadratic()), fmt.Errorf("nn: %v: %w", s.bestModel.History, ctx.Err())
}

// A search is a coordinate descent over hyperparameters, in which each trial is
// warm-started from a neighbor.
type search struct {
	crossValidation
	progress *track.Tracker

	lowestLoss float64
	bestModel  modelData // from the first fold of the trial with the lowest loss
}

func (s *search) runTrial(ctx context.Context, h hyperparameters, start trial) trial {
	t := s.scoreTrial(ctx, h, start)
	if t.loss < s.lowestLoss {
		s.lowestLoss, s.bestModel = t.loss, t.foldModels[0]
	}
	s.progress.IncrementDone()
	return t
}

// findBestTrial fits a linear model, follows the path of the quadratic penalty from it,
// and then adjusts the rank and the linear penalty of the best trial.
func (s *search) findBestTrial(ctx context.Context) trial {
	linear := s.runTrial(ctx, hyperparameters{Penalty: initialPenalty}, trial{})
	best := s.followPath(ctx, linear)
	if s.config.Rank == 0 {
		if !best.improvesOn(linear, minGain) {
			return s.adjustPenalty(ctx, linear)
		}
		if best.improvesOn(linear, 0.1) { // otherwise a higher rank can gain little
			best = s.increaseRank(ctx, best)
		}
	}
	if s.getShape(best.Rank).countParameters() > maxNarrowParameters {
		return best
	}
	return s.adjustPenalty(ctx, best)
}

// followPath lowers the quadratic penalty until the validation loss rises, and returns the
// best trial. The linear penalty follows it down, so as never to exceed it.
func (s *search) followPath(ctx context.Context, linear trial) trial {
	// The spectral norm of the gradient of A is about √(rows·features)/2 if the labels
	// are noise. A penalty of that size keeps all but strong quadratic terms at zero.
	threshold := math.Sqrt(float64(s.rowCount*s.model.Shape.Sizes[0])) / 2
	h := hyperparameters{Rank: s.chooseInitialRank(), QuadraticPenalty: math.Pow(penaltyRatio, math.Round(math.Log(threshold)/math.Log(penaltyRatio)))}
	best, previous := trial{loss: math.Inf(1)}, linear
	for ; h.QuadraticPenalty > minPenalty; h.QuadraticPenalty /= penaltyRatio {
		h.Penalty = min(initialPenalty, h.QuadraticPenalty)
		previous = s.runTrial(ctx, h, previous)
		if previous.improvesOn(best, 0) {
			best = previous
		}
		if previous.foldModels == nil || previous.loss > (1+2*minGain)*min(best.loss, linear.loss) {
			break
		}
	}
	return best
}

// getRankLimit returns the highest rank worth trying. With D features, D/2 products can
// represent any quadratic form.
func (s *search) getRankLimit() int { return min(max(s.model.Shape.Sizes[0]/2, 1), maxRank) }

func (s *search) chooseInitialRank() int {
	if s.config.Rank > 0 {
		return s.config.Rank
	}
	rank := min(initialRank, s.getRankLimit())
	for rank > 1 && s.getShape(rank).countParameters() > maxNarrowParameters {
		rank /= 2
	}
	return rank
}

// increaseRank doubles the rank while that lowers the validation loss.
func (s *search) increaseRank(ctx context.Context, best trial) trial {
	for h := best.hyperparameters; h.Rank < s.getRankLimit(); {
		h.Rank = min(2*h.Rank, s.getRankLimit())
		next := s.runTrial(ctx, h, best)
		if !next.improvesOn(best, minGain) {
			break
		}
		best = next
	}
	return best
}

// adjustPenalty lowers the linear penalty while that lowers the validation loss. If it does
// not, and the model is linear, it raises the penalty likewise.
func (s *search) adjustPenalty(ctx context.Context, start trial) trial {
	const maxMoveCount = 3
	best := start
	for _, factor := range []float64{1.0 / penaltyRatio, penaltyRatio} {
		for range maxMoveCount {
			h := best.hyperparameters
			h.Penalty *= factor
			next := s.runTrial(ctx, h, best)
			if !next.improvesOn(best, minGain) {
				break
			}
			best = next
		}
		if best.Penalty != start.Penalty || start.Rank > 0 {
			break
		}
	}
	return best
}
