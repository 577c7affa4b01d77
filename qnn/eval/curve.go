package eval

import (
	"math"
	"slices"
	"sort"

	"github.com/qnnlab/qnnlab/qnn/internal/order"
)

// A Curve holds the result of flagging the rows whose probability of one class is at least each
// threshold. It gives the ROC curve and the precision-recall curve of that class against the others.
type Curve struct {
	Thresholds []float64 // descending; of consecutive rows without the class, only the lowest probability

	// The weight of the flagged rows that have the class, and of those that do not. The last are the totals.
	TruePositives, FalsePositives []float64
}

// ComputeCurve returns the curve of the class with index k.
func (p *Predictions) ComputeCurve(k int) Curve {
	// Only the rows of the class are sorted. Each other row is counted at one of their values, or in the gap above one.
	var indexes []int
	var keys []float64
	for i, label := range p.Actual {
		if label == k {
			indexes, keys = append(indexes, len(keys)), append(keys, -p.GetProbability(i, k))
		}
	}
	order.SortIndexes(indexes, keys)
	steps := newStepIndex(indexes, keys)
	type counts struct{ positives, ties, gap, gapThreshold float64 }
	all := slices.Repeat([]counts{{gapThreshold: math.Inf(1)}}, len(steps.values))
	positiveCount := 0
	for i, label := range p.Actual {
		if label == k {
			all[steps.stepOfKey[positiveCount]].positives += p.getWeight(i)
			positiveCount++
			continue
		}
		probability := p.GetProbability(i, k)
		if step := steps.findStep(probability); probability == steps.values[step] {
			all[step].ties += p.getWeight(i)
		} else if c := &all[step]; probability < c.gapThreshold {
			c.gap, c.gapThreshold = c.gap+p.getWeight(i), probability
		} else {
			c.gap += p.getWeight(i)
		}
	}
	c := Curve{make([]float64, 0, 2*len(all)), make([]float64, 0, 2*len(all)), make([]float64, 0, 2*len(all))}
	var truePositives, falsePositives float64
	appendPoint := func(threshold, positives, negatives float64) {
		if truePositives, falsePositives = truePositives+positives, falsePositives+negatives; positives+negatives > 0 {
			c.Thresholds, c.TruePositives, c.FalsePositives = append(c.Thresholds, threshold), append(c.TruePositives, truePositives), append(c.FalsePositives, falsePositives)
		}
	}
	for step, own := range all {
		appendPoint(own.gapThreshold, 0, own.gap)
		appendPoint(steps.values[step], own.positives, own.ties)
	}
	return c
}

// A stepIndex finds a probability among those of the rows of one class.
type stepIndex struct {
	values    []float64 // distinct and descending, and then -Inf
	stepOfKey []int     // the index in values of each row's
	starts    []int     // for each bucket, the number of values in the buckets before it
}

// findBucket maps descending probabilities to ascending buckets, of which each power of 2 has 32.
func findBucket(probability float64) int {
	const shift, bucketOfOne = 52 - 5, 1023 << 5
	return min(max(bucketOfOne-int(int64(math.Float64bits(probability))>>shift), 0), bucketCount-1)
}

const bucketCount = 64 << 5

// newStepIndex returns the index of the probabilities -keys, which indexes sort.
func newStepIndex(indexes []int, keys []float64) stepIndex {
	s := stepIndex{make([]float64, 0, len(keys)+1), make([]int, len(keys)), make([]int, bucketCount+1)}
	for rank, i := range indexes {
		if rank == 0 || -keys[i] != s.values[len(s.values)-1] {
			s.values = append(s.values, -keys[i])
			s.starts[findBucket(-keys[i])+1]++
		}
		s.stepOfKey[i] = len(s.values) - 1
	}
	for bucket := range bucketCount {
		s.starts[bucket+1] += s.starts[bucket]
	}
	s.values = append(s.values, math.Inf(-1))
	return s
}

// findStep returns the number of values above probability.
func (s *stepIndex) findStep(probability float64) int {
	bucket := findBucket(probability)
	start := s.starts[bucket]
	return start + sort.Search(s.starts[bucket+1]-start, func(i int) bool { return s.values[start+i] <= probability })
}

// ComputeAreas returns the area under the ROC curve, by the trapezoidal rule, and the average precision
//
//	Σᵢ (recallᵢ - recallᵢ₋₁)·precisionᵢ.
//
// Both are NaN if no row has the class, and the first also if every row has it.
func (c Curve) ComputeAreas() (rocAUC, averagePrecision float64) {
	var truePositives, falsePositives float64 // at the previous threshold
	for i, tp := range c.TruePositives {
		fp := c.FalsePositives[i]
		rocAUC += (fp - falsePositives) * (tp + truePositives) / 2
		averagePrecision += (tp - truePositives) * tp / (tp + fp)
		truePositives, falsePositives = tp, fp
	}
	return rocAUC / (truePositives * falsePositives), averagePrecision / truePositives
}
