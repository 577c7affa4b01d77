package gmm

import (
	"math"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
)

// A columnEncoding divides the features of a mixture into continuous ones, which are Gaussian
// within a component, and categorical columns, which are independent within it.
//
// An encoded row holds the scaled continuous features and, if there is a categorical column, an
// indicator for each level of each such column, and the log probability of its unknown values.
type columnEncoding struct {
	continuous            []int // feature indexes
	categorical           []categoricalColumn
	levelCount            int     // in all categorical columns
	unknownLogProbability float64 // of a category that training did not see, in every component
}

// A categoricalColumn is a one-hot encoded column, or a numeric one whose levels are intervals.
type categoricalColumn struct {
	features []int // one for each level if isOneHot, and otherwise one
	isOneHot bool

	levels []interval // of a numeric column, in ascending order; empty if it has no observed cell
	step   float64    // the median distance between consecutive levels, or 1

	start, end int // the range of its levels among those of all columns
}

// An interval describes the training cells in one level of a numeric column, in the units of the data.
type interval struct{ low, high, mean float64 }

// newColumnEncoding returns the encoding in which the features outside categorical are continuous.
func newColumnEncoding(featureCount int, categorical []categoricalColumn, unknownLogProbability float64) *columnEncoding {
	e, isCategorical := &columnEncoding{categorical: categorical, unknownLogProbability: unknownLogProbability}, make([]bool, featureCount)
	for i := range categorical {
		c := &categorical[i]
		if c.start, c.end = e.levelCount, e.levelCount+len(c.levels); c.isOneHot {
			c.end += len(c.features)
		}
		e.levelCount, c.step = c.end, computeMedianStep(c.levels)
		for _, j := range c.features {
			isCategorical[j] = true
		}
	}
	for j := range featureCount {
		if !isCategorical[j] {
			e.continuous = append(e.continuous, j)
		}
	}
	return e
}

func computeMedianStep(levels []interval) float64 {
	var steps []float64
	for i := 1; i < len(levels); i++ {
		steps = append(steps, levels[i].mean-levels[i-1].mean)
	}
	if slices.Sort(steps); len(steps) == 0 {
		return 1
	}
	return steps[(len(steps)-1)/2]
}

// countEncodedFeatures returns the length of an encoded row.
func (e *columnEncoding) countEncodedFeatures() int {
	return len(e.continuous) + e.levelCount + min(len(e.categorical), 1)
}

// encodeRow sets dst to the encoding of src, whose features scaler has scaled. The elements of both are stride apart.
// A missing cell stays NaN in a continuous feature, and sets no indicator in a categorical column.
func (e *columnEncoding) encodeRow(dst, src []float64, stride int, scaler *qnn.Scaler) {
	for i, j := range e.continuous {
		dst[i*stride] = src[j*stride]
	}
	if len(e.categorical) == 0 {
		return
	}
	var unknownLogProbability float64
	indicators := dst[len(e.continuous)*stride:]
	for level := range e.levelCount {
		indicators[level*stride] = 0
	}
	for i := range e.categorical {
		c := &e.categorical[i]
		j := c.features[0]
		switch v := src[j*stride]; {
		case math.IsNaN(v) || c.start == c.end:
		case c.isOneHot: // its scaling is the identity
			remainder := 1.0
			for level, j := range c.features {
				if v := src[j*stride]; v > 0 {
					indicators[(c.start+level)*stride], remainder = v, remainder-v
				}
			}
			unknownLogProbability += max(remainder, 0) * e.unknownLogProbability
		default:
			level, distance := c.findNearestLevel(v, scaler)
			if indicators[(c.start+level)*stride] = 1; distance > 0 {
				unknownLogProbability -= 2 * math.Log(math.Hypot(1, distance/c.step)) // the tail of a Cauchy distribution
			}
		}
	}
	indicators[e.levelCount*stride] = unknownLogProbability
}

// findNearestLevel returns the level of a scaled cell of the numeric column c, and its distance from that in the units of the data.
func (c *categoricalColumn) findNearestLevel(v float64, scaler *qnn.Scaler) (level int, distance float64) {
	j := c.features[0]
	for ; level < len(c.levels)-1; level++ {
		if v <= scaler.Apply(j, c.getUpperBound(level)) {
			break
		}
	}
	return level, max(scaler.Apply(j, c.levels[level].low)-v, v-scaler.Apply(j, c.levels[level].high), 0) / scaler.Scale[j]
}

// getUpperBound returns the midpoint between a level of a numeric column and the next.
func (c *categoricalColumn) getUpperBound(level int) float64 {
	return c.levels[level].high/2 + c.levels[level+1].low/2
}

// encodeRawRow is encodeRow for a contiguous row in the units of the data. It overwrites buffer.
func (e *columnEncoding) encodeRawRow(dst, raw, buffer []float64, scaler *qnn.Scaler) {
	for j, v := range raw {
		buffer[j] = scaler.Apply(j, v)
	}
	e.encodeRow(dst, buffer, 1, scaler)
}

// setLevel sets the features of c in row to a level, counted from c.start. A negative level is a missing cell.
func (c *categoricalColumn) setLevel(row []float64, level int) {
	for i, j := range c.features {
		switch row[j] = 0; {
		case level < 0:
			row[j] = math.NaN()
		case !c.isOneHot:
			row[j] = c.levels[level].mean
		case i == level:
			row[j] = 1
		}
	}
}

// findMode returns the most probable level of c, counted from c.start, or -1 if no level has a positive probability.
func (c *categoricalColumn) findMode(probabilities []float64) int {
	own := probabilities[c.start:c.end]
	if len(own) == 0 || slices.Max(own) == 0 {
		return -1
	}
	return slices.Index(own, slices.Max(own))
}

// computeLogJacobian returns the log density of a raw row minus that of the encoded row.
func (e *columnEncoding) computeLogJacobian(scaler qnn.Scaler) (sum float64) {
	for _, j := range e.continuous {
		sum += math.Log(scaler.Scale[j])
	}
	return sum
}

// computeMissingLogJacobian returns the terms of computeLogJacobian for the missing cells of a raw row, which have no density.
func (e *columnEncoding) computeMissingLogJacobian(raw []float64, scaler *qnn.Scaler) (sum float64) {
	for _, j := range e.continuous {
		if math.IsNaN(raw[j]) {
			sum += math.Log(scaler.Scale[j])
		}
	}
	return sum
}
