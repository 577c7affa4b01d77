package eval

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/qnn/internal/arg"
	"github.com/qnnlab/qnnlab/qnn/internal/finite"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
)

// A Metric reduces a report to the number by which models and thresholds are compared.
// Where a Metric is optional, nil means [Accuracy].
type Metric interface {
	ComputeScore(*Report) float64 // NaN if it is undefined
	IsLoss() bool                 // a lower score is better
	String() string
}

// A StandardMetric is a field of [Report].
type StandardMetric int

// The standard metrics.
const (
	Accuracy StandardMetric = iota
	BalancedAccuracy
	MacroF1
	F1 // of the Positive class; with more than two classes, MacroF1
	ROCAUC
	AveragePrecision
	LogLoss
	Brier
)

// ComputeScore returns the field of r.
func (m StandardMetric) ComputeScore(r *Report) float64 {
	if k := slices.Index(r.Classes, r.Positive); m == F1 && len(r.Classes) == 2 && k >= 0 {
		return r.F1[k]
	} else if m < Accuracy || m > Brier {
		return math.NaN()
	}
	return [...]float64{r.Accuracy, r.BalancedAccuracy, r.MacroF1, r.MacroF1, r.ROCAUC, r.AveragePrecision, r.LogLoss, r.Brier}[m]
}

// IsLoss is true for LogLoss and Brier.
func (m StandardMetric) IsLoss() bool { return m >= LogLoss }

func (m StandardMetric) String() string {
	return names.FormatEnum(m, "accuracy", "balanced accuracy", "macro F1", "F1", "ROC AUC", "average precision", "log loss", "Brier score")
}

// Costs is the metric of the mean cost of a row. It gives the cost of misclassifying a row of
// each class, as in Costs{"fraud": 100, "honest": 5}. That of a class that it omits is 1.
type Costs map[string]float64

// ComputeScore returns the mean cost.
func (c Costs) ComputeScore(r *Report) (cost float64) {
	for k, t := range r.Totals {
		unitCost, ok := c[r.Classes[k]]
		if !ok {
			unitCost = 1
		}
		cost += unitCost * (t.Actual - t.Correct)
	}
	return cost / r.sumWeights()
}

// IsLoss returns true.
func (Costs) IsLoss() bool { return true }

func (Costs) String() string { return "cost per row" }

// A ClassMetric is a Metric of one class against the others, as in [Report.SelectClass].
type ClassMetric struct {
	Class  string
	Metric Metric
}

// ComputeScore returns the score of the class.
func (m ClassMetric) ComputeScore(r *Report) float64 {
	k := slices.Index(r.Classes, m.Class)
	if k < 0 || findInputs(m.Metric) != labelInputs {
		binary, err := r.SelectClass(m.Class)
		if err != nil {
			return math.NaN()
		}
		return resolveMetric(m.Metric).ComputeScore(binary)
	}
	// The totals suffice, so a search of thresholds need not visit every row for each.
	binary, own, total := &Report{Classes: m.listBinaryClasses(r.Classes), Positive: m.Class}, r.Totals[k], r.sumWeights()
	binary.allocateCounts()
	binary.Totals[0], binary.Totals[1] = ClassTotals{total - own.Actual, total - own.Predicted, total - own.Actual - own.Predicted + own.Correct}, own
	binary.updateLabelMetrics()
	return resolveMetric(m.Metric).ComputeScore(binary)
}

// listBinaryClasses returns the name of the other classes, and m.Class, which is one of classes.
func (m ClassMetric) listBinaryClasses(classes []string) []string {
	if len(classes) == 2 {
		return []string{classes[1-slices.Index(classes, m.Class)], m.Class}
	}
	return []string{"not " + m.Class, m.Class}
}

// IsLoss returns that of m.Metric.
func (m ClassMetric) IsLoss() bool { return resolveMetric(m.Metric).IsLoss() }

func (m ClassMetric) String() string {
	return fmt.Sprintf("%v of %s", resolveMetric(m.Metric), m.Class)
}

// A CustomMetric is a Metric that a func computes. Compute may be called concurrently, and must neither modify nor keep its argument.
type CustomMetric struct {
	Name          string
	Compute       func(*Report) float64
	LowerIsBetter bool
}

// ComputeScore calls m.Compute.
func (m CustomMetric) ComputeScore(r *Report) float64 { return m.Compute(r) }

// IsLoss returns m.LowerIsBetter.
func (m CustomMetric) IsLoss() bool { return m.LowerIsBetter }

func (m CustomMetric) String() string { return cmp.Or(m.Name, "score") }

// resolveMetric returns m, or Accuracy if m is nil.
func resolveMetric(m Metric) Metric {
	if arg.IsNil(m) {
		return Accuracy
	}
	return m
}

// metricInputs is what a metric is known to depend on.
type metricInputs int

const (
	unknownInputs metricInputs = iota
	labelInputs
	probabilityInputs
)

func findInputs(m Metric) metricInputs {
	switch m := resolveMetric(m).(type) {
	case StandardMetric:
		if m >= ROCAUC {
			return probabilityInputs
		}
		return labelInputs
	case Costs:
		return labelInputs
	case ClassMetric:
		return findInputs(m.Metric)
	}
	return unknownInputs
}

// ValidateMetric returns an error if m is invalid, or does not apply to a dataset with the given classes.
func ValidateMetric(m Metric, classes []string) error {
	switch m := m.(type) {
	case StandardMetric:
		if m < Accuracy || m > Brier {
			return fmt.Errorf("eval: invalid metric %v", m)
		}
	case Costs:
		for _, class := range slices.Sorted(maps.Keys(m)) {
			if !slices.Contains(classes, class) {
				return newUnknownClassError(class, classes)
			} else if m[class] < 0 || !finite.Is(m[class]) {
				return fmt.Errorf("eval: invalid Costs[%q] %g; it must be finite and non-negative", class, m[class])
			}
		}
	case ClassMetric:
		if !slices.Contains(classes, m.Class) {
			return newUnknownClassError(m.Class, classes)
		}
		return ValidateMetric(m.Metric, m.listBinaryClasses(classes))
	case CustomMetric:
		if m.Compute == nil {
			return fmt.Errorf("eval: the Compute func of the metric %q is nil", m)
		}
	}
	return nil
}

func newUndefinedMetricError(m Metric) error {
	return fmt.Errorf("eval: the metric %q is NaN on every test set; each may lack a class that it needs", m)
}

// A Ranking records the Metric of a result. The zero Ranking is by accuracy.
type Ranking struct {
	Metric string `json:",omitzero"`
	IsLoss bool   `json:",omitzero"`
}

// NewRanking returns the ranking by m.
func NewRanking(m Metric) Ranking {
	if standard, ok := resolveMetric(m).(StandardMetric); ok && standard == Accuracy {
		return Ranking{}
	}
	return Ranking{cmp.Or(m.String(), "score"), m.IsLoss()}
}

// GetMetricName returns the name of the metric.
func (r Ranking) GetMetricName() string { return cmp.Or(r.Metric, Accuracy.String()) }

// ComputeGain returns score, negated if it is a loss, so that higher is better.
func (r Ranking) ComputeGain(score float64) float64 {
	if r.IsLoss {
		return -score
	}
	return score
}

// selectScores returns the one of the samples by which r ranks.
func (r Ranking) selectScores(accuracy, scores Sample) Sample {
	if r.Metric == "" {
		return accuracy
	}
	return scores
}

// findBest returns the lowest index in [0, sampleCount) whose sample has the best
// mean, up to round-off. It ignores NaN, and returns -1 if there is nothing else.
func (r Ranking) findBest(sampleCount int, getSample func(i int) Sample) int {
	bestIndex, maxGain := -1, math.Inf(-1)
	for i := range sampleCount {
		if gain := r.ComputeGain(getSample(i).Mean()); gain > maxGain+gainTolerance {
			bestIndex, maxGain = i, gain
		}
	}
	return bestIndex
}
