package eval

import (
	"errors"
	"slices"

	"github.com/qnnlab/qnnlab/qnn/internal/matrixjson"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
	"gonum.org/v1/gonum/mat"
)

// A Report holds the metrics of a classifier on a test set, as scikit-learn defines them. Ratios are
// fractions in [0, 1], or NaN for 0/0. All but Rows and Confusion use the weights of the rows.
type Report struct {
	Name string // of the model, if it has one
	Rows int

	Accuracy         float64 // the fraction of rows classified correctly
	Baseline         float64 // the Accuracy of always predicting the most frequent class of these rows
	BalancedAccuracy float64 // the mean Recall of the classes that have rows
	MacroF1          float64 // the mean F1 of the classes that have rows or are predicted

	// With two classes these refer to the Positive one. With more, each is the
	// mean over the classes that have rows, of one class against the others.
	ROCAUC, AveragePrecision float64
	Positive                 string // "" unless there are two classes; see [Predictions.Positive]

	LogLoss float64 // the mean of -ln p(true class), with p clipped to at least 2^-52
	Brier   float64 // the mean of Σₖ (pₖ - [k is the true class])², halved if there are two classes

	// Classes are the model's, followed by any that only the test set has. They
	// index the fields below.
	Classes   []string
	Confusion [][]int // Confusion[i][j] counts the rows of class i predicted as j
	Totals    []ClassTotals
	Precision []float64 // the fraction of the rows predicted as k that are of class k
	Recall    []float64 // the fraction of the rows of class k that are predicted as k
	F1        []float64 // the harmonic mean of Precision and Recall

	// Predictions holds the rows. It is nil in the results of [Repeat], whose runs can be many and large.
	Predictions *Predictions `json:"-"`
}

// ClassTotals holds the summed weights of the rows that have a class, that are predicted as it, and both.
type ClassTotals struct{ Actual, Predicted, Correct float64 }

// NewReport returns the metrics of predictions from any source. It keeps the slices of p.
func NewReport(p Predictions) (*Report, error) {
	if err := p.validateFields(); err != nil {
		return nil, err
	}
	return buildReport(p), nil
}

// buildReport is NewReport for valid predictions.
func buildReport(p Predictions) *Report {
	if len(p.Classes) != 2 || p.Positive == "" {
		p.Positive = choosePositive(p.Classes, p.Actual)
	}
	r := &Report{Rows: len(p.Actual), Classes: slices.Clone(p.Classes), Positive: p.Positive, Predictions: &p}
	r.countLabels()
	r.LogLoss, r.Brier = p.computeLosses()
	ranked := r.ListRankedClasses()
	rocAUCs, averagePrecisions := make([]float64, len(ranked)), make([]float64, len(ranked))
	par.ForEachRange(len(ranked), 1+1<<14/r.Rows, func(start, end int) {
		for i := start; i < end; i++ {
			rocAUCs[i], averagePrecisions[i] = p.ComputeCurve(ranked[i]).ComputeAreas()
		}
	})
	r.ROCAUC, r.AveragePrecision = Sample(rocAUCs).Mean(), Sample(averagePrecisions).Mean()
	return r
}

// ListRankedClasses returns the indexes of the classes that ROCAUC and AveragePrecision refer to.
func (r *Report) ListRankedClasses() (indexes []int) {
	for k, totals := range r.Totals {
		if totals.Actual > 0 && (len(r.Classes) != 2 || r.Classes[k] == r.Positive) {
			indexes = append(indexes, k)
		}
	}
	return indexes
}

// allocateCounts gives r new, zero slices for its Classes.
func (r *Report) allocateCounts() {
	n := len(r.Classes)
	r.Confusion, r.Totals = slices.Collect(slices.Chunk(make([]int, n*n), max(n, 1))), make([]ClassTotals, n)
	r.Precision, r.Recall, r.F1 = make([]float64, n), make([]float64, n), make([]float64, n)
}

// countLabels sets the fields that depend on the predicted labels, from r.Predictions.
func (r *Report) countLabels() {
	r.allocateCounts()
	for i := range r.Rows {
		r.addRow(i, 1)
	}
	r.updateLabelMetrics()
}

// addRow adds row i of r.Predictions to the Confusion and the Totals or, if sign is -1, subtracts it.
func (r *Report) addRow(i, sign int) {
	actual, predicted, weight := r.Predictions.Actual[i], r.Predictions.Predicted[i], float64(sign)*r.Predictions.getWeight(i)
	r.Confusion[actual][predicted] += sign
	r.Totals[actual].Actual += weight
	if r.Totals[predicted].Predicted += weight; predicted == actual {
		r.Totals[actual].Correct += weight
	}
}

// updateLabelMetrics sets the fields that follow from the Totals.
func (r *Report) updateLabelMetrics() {
	var correct, largest float64
	for k, t := range r.Totals {
		r.Precision[k], r.Recall[k], r.F1[k] = t.Correct/t.Predicted, t.Correct/t.Actual, 2*t.Correct/(t.Actual+t.Predicted)
		correct, largest = correct+t.Correct, max(largest, t.Actual)
	}
	r.Accuracy, r.Baseline = correct/r.sumWeights(), largest/r.sumWeights()
	r.BalancedAccuracy, r.MacroF1 = Sample(r.Recall).Mean(), Sample(r.F1).Mean()
}

func (r *Report) sumWeights() (sum float64) {
	for _, t := range r.Totals {
		sum += t.Actual
	}
	return sum
}

// getPredictions returns r.Predictions, or an error if r has none.
func (r *Report) getPredictions() (*Predictions, error) {
	if r == nil || r.Predictions == nil {
		return nil, errors.New("eval: the report is nil or has no Predictions; use a result of Score, Compare or auto.Config.Select")
	}
	return r.Predictions, r.Predictions.validateFields()
}

// SelectClass returns the report in which the named class is Positive. If there are
// more than two classes, the others are merged into one.
func (r *Report) SelectClass(class string) (*Report, error) {
	p, err := r.getPredictions()
	if err != nil {
		return nil, err
	}
	k, binary := slices.Index(p.Classes, class), *p
	if k < 0 {
		return nil, newUnknownClassError(class, p.Classes)
	}
	if binary.Positive = class; len(p.Classes) != 2 {
		binary.Classes, binary.Probabilities, binary.Uncalibrated = ClassMetric{Class: class}.listBinaryClasses(p.Classes), mat.NewDense(r.Rows, 2, nil), nil
		binary.Actual, binary.Predicted = make([]int, r.Rows), make([]int, r.Rows)
		for i := range r.Rows {
			binary.Probabilities.SetRow(i, []float64{1 - p.GetProbability(i, k), p.GetProbability(i, k)})
			if p.Actual[i] == k {
				binary.Actual[i] = 1
			}
			if p.Predicted[i] == k {
				binary.Predicted[i] = 1
			}
		}
	}
	selected := buildReport(binary)
	selected.Name = r.Name
	return selected, nil
}

// MarshalJSON encodes the metrics, with null for NaN.
func (r Report) MarshalJSON() ([]byte, error) {
	type fields Report
	return matrixjson.Marshal(fields(r))
}
