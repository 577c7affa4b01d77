package eval

import (
	"fmt"
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/qnn/internal/order"
	"github.com/qnnlab/qnnlab/qnn/internal/scoring"
	"github.com/qnnlab/qnnlab/qnn/internal/weighting"
	"gonum.org/v1/gonum/floats"
)

// maxThresholdClasses bounds a search of thresholds, whose time is quadratic in the class count.
const maxThresholdClasses = 100

// ApplyThresholds returns the report in which each row is predicted as the class k with the highest
// pₖ/thresholds[k]. With two classes and thresholds that sum to 1, that is the class whose probability exceeds its threshold.
func (r *Report) ApplyThresholds(thresholds []float64) (*Report, error) {
	p, err := r.getPredictions()
	if err != nil {
		return nil, err
	} else if err := (scoring.Decision{Thresholds: thresholds}).Validate(p.Probabilities.RawMatrix().Cols); err != nil {
		return nil, fmt.Errorf("eval: %w", err)
	}
	return r.relabelRows(thresholds), nil
}

func (r *Report) relabelRows(thresholds []float64) *Report {
	relabeled, p := *r, *r.Predictions
	p.Predicted, relabeled.Predictions = scoring.Decision{Thresholds: thresholds}.ApplyToRows(p.Probabilities), &p
	relabeled.countLabels()
	return &relabeled
}

// FindThresholds returns the argument of ApplyThresholds with the best score by the metric, scaled to a sum of 1.
// It returns nil if equal thresholds score as well, or if the metric does not depend on the labels.
//
// With two classes it tries each cut between two rows or, for a [CustomMetric], 1,000 of them. With more, it
// does so for one class at a time, in two rounds, and the result is a local optimum. A [StandardMetric] then ignores
// each class of fewer than five rows, since it would accept hundreds of errors to classify one such row.
func (r *Report) FindThresholds(metric Metric) (best []float64, err error) {
	p, err := r.getPredictions()
	if err != nil {
		return nil, err
	} else if err := ValidateMetric(metric, r.Classes); err != nil || findInputs(metric) == probabilityInputs {
		return nil, err
	}
	_, classCount := p.Probabilities.Dims()
	if classCount > maxThresholdClasses {
		return nil, fmt.Errorf("eval: cannot choose thresholds for %d classes; the limit is %d", classCount, maxThresholdClasses)
	}
	if _, isStandard := resolveMetric(metric).(StandardMetric); isStandard && classCount > 2 {
		r = r.ignoreSmallClasses()
	}
	s := thresholdSearch{report: r, metric: resolveMetric(metric), ranking: NewRanking(metric)}
	thresholds := slices.Repeat([]float64{1 / float64(classCount)}, classCount)
	maxGain, stepCount := s.computeGain(r.relabelRows(thresholds)), 2*classCount
	if classCount <= 2 {
		stepCount = classCount - 1
	}
	for step := range stepCount {
		next := s.optimizeClass(thresholds, step%classCount)
		if gain := s.computeGain(r.relabelRows(next)); gain > maxGain+gainTolerance {
			best, thresholds, maxGain = next, next, gain
		}
	}
	if math.IsInf(maxGain, -1) {
		return nil, fmt.Errorf("eval: the metric %q is NaN at every threshold", s.metric)
	}
	return best, nil
}

// ignoreSmallClasses returns a copy of r, for relabelRows, in which the rows of very small classes have weight 0.
func (r *Report) ignoreSmallClasses() *Report {
	const minRowCount = 5
	out, p := *r, *r.Predictions
	counts := weighting.Weights(nil).SumByClass(p.Actual, len(p.Classes))
	p.Weights, out.Predictions = make([]float64, r.Rows), &p
	for i, label := range p.Actual {
		if counts[label] >= minRowCount {
			p.Weights[i] = r.Predictions.getWeight(i)
		}
	}
	if floats.Count(func(total float64) bool { return total > 0 }, weighting.Weights(p.Weights).SumByClass(p.Actual, len(p.Classes))) < 2 {
		return r
	}
	return &out
}

// gainTolerance is the difference in score that round-off can cause.
const gainTolerance = 1e-12

type thresholdSearch struct {
	report  *Report
	metric  Metric
	ranking Ranking
}

// computeGain returns the score of r, negated if it is a loss, or -Inf if it is undefined.
func (s thresholdSearch) computeGain(r *Report) float64 {
	if gain := s.ranking.ComputeGain(s.metric.ComputeScore(r)); !math.IsNaN(gain) {
		return gain
	}
	return math.Inf(-1)
}

// optimizeClass returns a copy of thresholds in which that of class k is optimal. Of equal cuts it takes the nearest to the current one.
func (s thresholdSearch) optimizeClass(thresholds []float64, k int) []float64 {
	const maxCustomCutCount, maxLogRatio, minGap = 1000, 100, 1e-9
	others := slices.Clone(thresholds)
	others[k] = math.Inf(1)
	r := s.report.relabelRows(others)
	p := r.Predictions

	// Row i is predicted as k if -log thresholds[k] exceeds keys[i].
	indexes, keys := make([]int, r.Rows), make([]float64, r.Rows)
	for i := range keys {
		other := p.Predicted[i]
		if other == k { // every other probability is 0
			indexes[i], keys[i] = i, -maxLogRatio
			continue
		}
		indexes[i], keys[i] = i, min(max(math.Log(p.GetProbability(i, other)/thresholds[other]/p.GetProbability(i, k)), -maxLogRatio), maxLogRatio)
	}
	order.SortIndexes(indexes, keys)

	stride, current := 1, -math.Log(thresholds[k])
	if findInputs(s.metric) == unknownInputs {
		stride += r.Rows / maxCustomCutCount
	}
	bestCut, maxGain := keys[indexes[0]]-1, s.computeGain(r)
	for rank, lastRank := 0, -stride; rank < r.Rows; rank++ {
		i := indexes[rank]
		r.addRow(i, -1)
		p.Predicted[i] = k
		r.addRow(i, 1)
		nextKey := keys[i] + 2
		if rank+1 < r.Rows {
			if nextKey = keys[indexes[rank+1]]; nextKey-keys[i] < minGap || rank-lastRank < stride {
				continue
			}
		}
		r.updateLabelMetrics()
		cut, gain := (keys[i]+nextKey)/2, s.computeGain(r)
		if lastRank = rank; gain > maxGain+gainTolerance || gain > maxGain-gainTolerance && math.Abs(cut-current) < math.Abs(bestCut-current) {
			bestCut, maxGain = cut, gain
		}
	}
	others[k] = math.Exp(-bestCut)
	sum := floats.Sum(others)
	for j := range others {
		others[j] = max(others[j]/sum, minThreshold)
	}
	return others
}

// minThreshold keeps the ratio of a probability to a threshold finite.
const minThreshold = 1e-300
