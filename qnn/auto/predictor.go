package auto

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/qnnlab/qnnlab/qnn/internal/fitted"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
	"github.com/qnnlab/qnnlab/qnn/internal/tile"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// An ensemblePredictor computes the formula of an [Ensemble]. It implements [fitted.Predictor].
type ensemblePredictor struct {
	ensembleData
	cores   [][]*fitted.Core // of the models of each group
	buffers sync.Pool        // of *rowBuffer
}

// A rowBuffer holds the intermediate results of PredictRow.
type rowBuffer struct{ clipped, inputs, own, mean []float64 }

func newEnsemblePredictor(data ensembleData) *ensemblePredictor {
	p := &ensemblePredictor{ensembleData: data, cores: make([][]*fitted.Core, len(data.Groups))}
	for g, group := range data.Groups {
		for _, model := range group.models {
			p.cores[g] = append(p.cores[g], fitted.FindCore(model))
		}
	}
	return p
}

// Predict returns the labels and the probabilities of the rows of x.
func (p *ensemblePredictor) Predict(x *mat.Dense, _ tile.Outputs) (tile.Prediction, error) {
	const chunkSize = 256 // rows whose encoding stays in cache
	rowCount, _ := x.Dims()
	result := tile.Prediction{Labels: make([]int, rowCount), Probabilities: mat.NewDense(rowCount, len(p.Schema.Classes), nil)}
	err := par.TryForEach(context.Background(), (rowCount+chunkSize-1)/chunkSize, func(chunk int) error {
		return p.predictRange(result, x, chunk*chunkSize, min((chunk+1)*chunkSize, rowCount))
	})
	if err != nil {
		return tile.Prediction{}, err
	}
	return result, nil
}

// predictRange sets the rows [start, end) of dst from those of x.
func (p *ensemblePredictor) predictRange(dst tile.Prediction, x *mat.Dense, start, end int) error {
	clipped, clipDistances, err := clipRows(&p.Scaler, x, start, end)
	if err != nil {
		return err
	}
	classCount := len(p.Schema.Classes)
	mean := dst.Probabilities.RawMatrix().Data[start*classCount : end*classCount]
	for _, group := range p.Groups {
		inputs := group.encoder.encodeRows(clipped)
		for m, model := range group.models {
			probabilities, err := model.Probabilities(inputs)
			if err != nil {
				return fmt.Errorf("auto: predicting rows %d to %d: %w", start+1, end, err)
			}
			floats.AddScaled(mean, group.weights[m], probabilities.RawMatrix().Data)
		}
	}
	for i, distance := range clipDistances {
		dst.Labels[start+i] = applyTemperature(dst.Probabilities.RawRowView(start+i), p.InverseTemperature, distance)
	}
	return nil
}

// PredictRow returns the label of one row, and sets its probabilities unless they are nil. It does not allocate.
func (p *ensemblePredictor) PredictRow(probabilities, row []float64) (int, error) {
	b, ok := p.buffers.Get().(*rowBuffer)
	if !ok {
		b = &rowBuffer{own: make([]float64, len(p.Schema.Classes)), mean: make([]float64, len(p.Schema.Classes))}
	}
	defer p.buffers.Put(b)
	b.clipped = append(b.clipped[:0], row...)
	distance, err := clipRow(&p.Scaler, b.clipped, 0)
	if err != nil {
		return 0, err
	}
	clear(b.mean)
	for g, group := range p.Groups {
		b.inputs = slices.Grow(b.inputs[:0], len(group.encoder))[:len(group.encoder)]
		group.encoder.encodeRow(b.inputs, b.clipped)
		for m, core := range p.cores[g] {
			if _, err := core.PredictRowProbabilities(b.own, b.inputs); err != nil {
				return 0, err
			}
			floats.AddScaled(b.mean, group.weights[m], b.own)
		}
	}
	label := applyTemperature(b.mean, p.InverseTemperature, distance)
	copy(probabilities, b.mean)
	return label, nil
}

// applyTemperature turns the mean probabilities of a row into the ensemble's, and returns its label.
func applyTemperature(mean []float64, inverseTemperature, clipDistance float64) (label int) {
	for k, p := range mean {
		mean[k] = math.Pow(p, inverseTemperature)
	}
	tile.NormalizeProbabilities(mean, clipDistance)
	return floats.MaxIdx(mean)
}
