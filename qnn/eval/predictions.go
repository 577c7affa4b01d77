package eval

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
	"github.com/qnnlab/qnnlab/qnn/internal/order"
	"github.com/qnnlab/qnnlab/qnn/internal/weighting"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Predictions holds a classifier's outputs on labeled rows. Each slice that is not nil has an element for each row.
type Predictions struct {
	Classes           []string
	Actual, Predicted []int      // index Classes
	Probabilities     *mat.Dense // a column for each of Classes, except any last ones that the model lacks
	Weights           []float64  // nil if all are equal

	// Positive is the one of two classes that binary metrics refer to. By default it is the second, unless that has
	// over 60% of the rows, whatever their weights, and is not named 1, true, yes or positive. The first is the default if it has such a name.
	Positive string

	RowIndexes   []int      // in the dataset that was cross-validated; nil for 0, 1, ...
	Uncalibrated *mat.Dense // the Probabilities before calibration, if the model has one
}

// GetProbability returns the probability of class k in row i, which is 0 if the model lacks the class.
func (p *Predictions) GetProbability(i, k int) float64 {
	if row := p.Probabilities.RawRowView(i); k < len(row) {
		return row[k]
	}
	return 0
}

func (p *Predictions) getWeight(i int) float64 { return weighting.Weights(p.Weights).GetWeight(i) }

func (p *Predictions) getRowIndex(i int) int {
	if p.RowIndexes == nil {
		return i
	}
	return p.RowIndexes[i]
}

func (p *Predictions) getUncalibrated() *mat.Dense { return cmp.Or(p.Uncalibrated, p.Probabilities) }

func (p *Predictions) validateFields() error {
	if len(p.Actual) == 0 || p.Probabilities == nil {
		return errors.New("eval: Predictions needs Actual and Probabilities")
	}
	rowCount, columnCount := p.Probabilities.Dims()
	if rowCount != len(p.Actual) || columnCount > len(p.Classes) || len(p.Predicted) != rowCount || p.RowIndexes != nil && len(p.RowIndexes) != rowCount {
		return fmt.Errorf("eval: %w: Predictions has %d Actual, %d Predicted, %d RowIndexes, %d Classes and %d×%d Probabilities",
			qnn.ErrShape, len(p.Actual), len(p.Predicted), len(p.RowIndexes), len(p.Classes), rowCount, columnCount)
	} else if p.Positive != "" && !slices.Contains(p.Classes, p.Positive) {
		return newUnknownClassError(p.Positive, p.Classes)
	}
	validateLabels := func(labels []int) error {
		return (&qnn.Dataset{X: p.Probabilities, Y: labels, Classes: p.Classes, Weights: p.Weights}).Validate()
	}
	return cmp.Or(validateLabels(p.Actual), validateLabels(p.Predicted))
}

func newUnknownClassError(class string, classes []string) error {
	return fmt.Errorf("eval: unknown class %.80q: %s", class, names.SuggestName(class, classes, "classes"))
}

// choosePositive returns the default of Predictions.Positive for the given labels, or "" unless there are two classes.
func choosePositive(classes []string, labels []int) string {
	const maxPositiveShare = 0.6 // above one half, so that samples of balanced classes agree
	if len(classes) != 2 {
		return ""
	}
	for _, class := range slices.Backward(classes) {
		if slices.Contains([]string{"1", "true", "yes", "positive"}, strings.ToLower(class)) {
			return class
		}
	}
	if totals := weighting.Weights(nil).SumByClass(labels, 2); totals[1] > maxPositiveShare*(totals[0]+totals[1]) {
		return classes[0]
	}
	return classes[1]
}

// computeLosses returns the LogLoss and the Brier score of a Report.
func (p *Predictions) computeLosses() (logLoss, brierScore float64) {
	const minProbability = 0x1p-52 // the machine epsilon
	var totalWeight float64
	for i, label := range p.Actual {
		row, own, weight := p.Probabilities.RawRowView(i), p.GetProbability(i, label), p.getWeight(i)
		logLoss -= weight * math.Log(max(own, minProbability))
		brierScore += weight * max(floats.Dot(row, row)-2*own+1, 0)
		totalWeight += weight
	}
	if len(p.Classes) == 2 {
		brierScore /= 2
	}
	return logLoss / totalWeight, brierScore / totalWeight
}

// poolPredictions returns the rows of reports, whose classes are among classes, in the order of their RowIndexes.
func poolPredictions(reports []*Report, classes []string, classIndexes map[string]int) *Predictions {
	type source struct {
		*Predictions
		row int
	}
	var sources []source
	var indexes []int
	var keys []float64
	for _, r := range reports {
		for i := range r.Rows {
			sources, indexes, keys = append(sources, source{r.Predictions, i}), append(indexes, len(indexes)), append(keys, float64(r.Predictions.getRowIndex(i)))
		}
	}
	order.SortIndexes(indexes, keys)
	pooled := &Predictions{Classes: classes, Positive: reports[0].Positive, Probabilities: mat.NewDense(len(sources), len(classes), nil)}
	if slices.ContainsFunc(reports, func(r *Report) bool { return r.Predictions.Uncalibrated != nil }) {
		pooled.Uncalibrated = mat.NewDense(len(sources), len(classes), nil)
	}
	isWeighted := slices.ContainsFunc(reports, func(r *Report) bool { return r.Predictions.Weights != nil })
	for i, index := range indexes {
		s := sources[index]
		pooled.Actual = append(pooled.Actual, classIndexes[s.Classes[s.Actual[s.row]]])
		pooled.Predicted = append(pooled.Predicted, classIndexes[s.Classes[s.Predicted[s.row]]])
		if pooled.RowIndexes = append(pooled.RowIndexes, s.getRowIndex(s.row)); isWeighted {
			pooled.Weights = append(pooled.Weights, s.getWeight(s.row))
		}
		for k, probability := range s.Probabilities.RawRowView(s.row) {
			column := classIndexes[s.Classes[k]]
			if pooled.Probabilities.Set(i, column, probability); pooled.Uncalibrated != nil {
				pooled.Uncalibrated.Set(i, column, s.getUncalibrated().At(s.row, k))
			}
		}
	}
	return pooled
}
