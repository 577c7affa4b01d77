package auto

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/eval"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
	"github.com/qnnlab/qnnlab/qnn/internal/sampling"
	"github.com/qnnlab/qnnlab/qnn/internal/track"
	"gonum.org/v1/gonum/mat"
)

// A crossValidation fits candidates to the folds of a table, and keeps the models.
type crossValidation struct {
	table
	title      string
	candidates []Candidate
	folds      []*fold
}

// A fold is one division of the rows into training and validation rows.
type fold struct {
	trainingRows, validationRows []int
	encoders                     [encodingCount]encoder
	fits                         []fit // indexed by candidate
	trainsOnAllRows              bool  // as the others have one class
}

// A fit is the result of one candidate on one fold. It is zero until the fit ends.
type fit struct {
	model         memberModel
	probabilities *mat.Dense // of the validation rows
	err           error
}

func newCrossValidation(t table, candidates []Candidate, folds eval.Folds) (*crossValidation, error) {
	assignments, foldCount, err := folds.AssignRows(t.rows)
	if err != nil {
		return nil, err
	}
	v := &crossValidation{table: t, candidates: candidates, title: strings.TrimPrefix(fmt.Sprintf("%s: %d folds", t.rows.Name, foldCount), ": ")}
	for _, assignment := range assignments {
		for index := range foldCount {
			f := &fold{fits: make([]fit, len(candidates))}
			f.trainingRows, f.validationRows = sampling.SelectFold(assignment, index)
			if !slices.ContainsFunc(f.trainingRows, func(row int) bool { return t.rows.Y[row] != t.rows.Y[f.trainingRows[0]] }) {
				f.trainingRows, f.trainsOnAllRows = append(f.trainingRows, f.validationRows...), true // no model can be fitted to one class
			}
			v.folds = append(v.folds, f)
		}
	}
	return v, nil
}

// countFolds returns the number of leading folds that have rowCount validation rows in all.
func (v *crossValidation) countFolds(rowCount int) (count int) {
	for ; count < len(v.folds) && rowCount > 0; count++ {
		rowCount -= len(v.folds[count].validationRows)
	}
	return count
}

// runFits fits the candidates with the given indexes to the first foldCount folds, in
// that order, unless that is done already. If ctx is done, the remaining fits stay zero.
func (v *crossValidation) runFits(ctx context.Context, candidateIndexes []int, foldCount int, progress *track.Tracker) {
	type encodedFold func() (trainingSet, validationSet *qnn.Dataset)
	var tasks []func()
	for foldIndex := range foldCount {
		var encoded [encodingCount]encodedFold
		for encoding := range encodingCount {
			encoded[encoding] = sync.OnceValues(func() (*qnn.Dataset, *qnn.Dataset) { return v.encodeFold(v.folds[foldIndex], encoding) })
		}
		for _, c := range candidateIndexes {
			if v.folds[foldIndex].fits[c] != (fit{}) {
				continue
			}
			candidate := v.candidates[c]
			getRows := encoded[candidate.Encoding]
			tasks = append(tasks, func() {
				trainingSet, validationSet := getRows()
				if result := runFit(ctx, candidate.prepareLearner(foldIndex, validationSet), trainingSet, validationSet); ctx.Err() == nil {
					v.folds[foldIndex].storeFit(c, result, trainingSet.Y[0])
				}
			})
		}
	}
	progress.Update(func(p *qnn.Progress) { p.Total = p.Done + len(tasks) })
	_ = par.TryForEach(ctx, len(tasks), func(i int) error { // fails only if ctx is done
		tasks[i]()
		tasks[i] = nil // frees a fold's encoded rows after their last use
		progress.IncrementDone()
		return nil
	})
}

// storeFit records the result of candidate c. If the model has seen the validation rows, their
// probabilities become those of a model of the other rows, which all have trainingClass.
func (f *fold) storeFit(c int, result fit, trainingClass int) {
	if f.fits[c] = result; f.trainsOnAllRows && result.err == nil {
		result.probabilities.Zero()
		result.probabilities.SetCol(trainingClass, slices.Repeat([]float64{1}, len(f.validationRows)))
	}
}

// encodeFold fits an encoder to the training rows of f, and returns both of its parts encoded.
func (v *crossValidation) encodeFold(f *fold, encoding Encoding) (trainingSet, validationSet *qnn.Dataset) {
	trainingSet = v.rows.Subset(f.trainingRows)
	if f.encoders[encoding] == nil {
		f.encoders[encoding] = encoding.fitEncoder(trainingSet, &v.metadata.Scaler, limitThresholds(v.rows))
	}
	e := f.encoders[encoding]
	return e.encodeDataset(trainingSet), e.encodeDataset(v.rows.Subset(f.validationRows))
}

func runFit(ctx context.Context, learner qnn.Learner, trainingSet, validationSet *qnn.Dataset) fit {
	model, err := learner.Learn(ctx, trainingSet)
	if err != nil {
		return fit{err: err}
	}
	probabilities, err := model.Probabilities(validationSet.X)
	if err != nil {
		return fit{err: err}
	}
	return fit{model: model.(memberModel), probabilities: probabilities}
}
