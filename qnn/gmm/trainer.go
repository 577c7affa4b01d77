package gmm

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/tile"
	"github.com/qnnlab/qnnlab/qnn/internal/weighting"
	"gonum.org/v1/gonum/mat"
)

// A trainer holds the training rows and the settings that all EM runs on them share.
// EM computes in scaled units, which modelScaler defines.
type trainer struct {
	componentLayout

	modelScaler qnn.Scaler // of the raw features; every Scale is positive
	logJacobian float64    // the mean over the rows of the log density of a raw row minus that of the scaled row

	// Of the continuous features.
	variances       []float64 // in scaled units
	units           []float64 // the size of a scaled unit, relative to the largest
	constantColumns []int
	incompleteShare float64 // of the rows
	maxMissingShare float64 // of the cells of one feature
	dependentCount  int     // the features that are linear functions of the others; 0 unless forms are compared

	floor        []float64 // the minimum variance of each scaled column; nil if Config.Floor is qnn.Off
	floorPenalty float64   // the increase in a row's log density for each direction at the floor
	prior        prior

	x        *mat.Dense // the raw rows if all features are continuous, and otherwise the encoded rows
	scaler   qnn.Scaler // maps x to encoded rows
	rowCount int
	weights  weighting.Weights  // of the rows, with a mean of 1
	tiles    *tile.Set[float64] // the encoded rows; set by packRows
}

// newTrainer chooses the categorical columns, the scaled units and the variance floor for d, given its standardization.
func (c Config) newTrainer(ctx context.Context, d *qnn.Dataset, standardization qnn.Scaler, rule levelRule) (*trainer, error) {
	x := d.X
	rowCount, featureCount := x.Dims()
	var categorical []categoricalColumn
	if !c.Continuous {
		var err error
		if categorical, err = findCategoricalColumns(ctx, x, d.Schema(), standardization, rule); err != nil {
			return nil, err
		}
	}
	encoding := newColumnEncoding(featureCount, categorical, -math.Log(float64(rowCount+1)))
	t := &trainer{componentLayout: newComponentLayout(c.Form, encoding), x: x, rowCount: rowCount, weights: weighting.Weights(d.Weights).NormalizeMean()}
	t.setScaler(standardization, c.Unscaled)
	if t.scaler = t.modelScaler; len(categorical) > 0 {
		t.encodeRows()
	}
	if standardization.Missing > 0 && standardization.Fill == nil {
		t.countMissingCells()
	}
	if c.Floor > 0 {
		t.setFloor(ctx, c.Floor)
	}
	t.prior = prior{frequencies: t.countLevels(), levelPseudoCount: 1}
	encoding.normalizeLevels(t.prior.frequencies)
	return t, ctx.Err()
}

// withForm returns a copy of t for another form, whose rows must be packed again.
func (t trainer) withForm(form Form) *trainer {
	if full := t.prior.covariance; len(full) > 0 && form.isDiagonal() && !t.isDiagonal {
		t.prior.covariance = make([]float64, t.featureCount)
		for j := range t.featureCount {
			t.prior.covariance[j] = full[t.getDiagonalIndex(j)]
		}
	}
	t.componentLayout, t.tiles = newComponentLayout(form, t.encoding), nil
	return &t
}

// selectRows returns a copy of t for its rows at the sorted rowIndexes, which must be packed again.
func (t trainer) selectRows(rowIndexes []int) *trainer {
	if all := t.x; len(rowIndexes) < t.rowCount {
		t.x = mat.NewDense(len(rowIndexes), all.RawMatrix().Cols, nil)
		for i, rowIndex := range rowIndexes {
			t.x.SetRow(i, all.RawRowView(rowIndex))
		}
	}
	t.rowCount, t.weights, t.tiles = len(rowIndexes), t.weights.SelectRows(rowIndexes).NormalizeMean(), nil
	return &t
}

// packRows returns a copy of t with its rows in tiles that are sized for componentCount components.
func (t trainer) packRows(ctx context.Context, componentCount int) (*trainer, error) {
	if err := t.checkSizeLimit(componentCount); err != nil {
		return nil, err
	}
	// Each chunk of rows has its own sufficient statistics. If those would be larger than the rows,
	// a lower cost.Work reduces the number of chunks: to at least eight, or to one for very few rows.
	cost, minChunkRows := t.estimateCost(componentCount, 2), min(componentCount*t.countElements()/8, t.rowCount/8)
	if cost.Work = min(cost.Work, 1+1<<19/(1+minChunkRows)); 4*t.rowCount < t.featureCount && !t.isDiagonal {
		cost.Work = 1
	}
	var err error
	t.tiles, err = tile.PackRows[float64](ctx, tile.Source{X: t.x, Scaler: &t.scaler, Weights: t.weights, KeepsMissing: true}, cost)
	return &t, err
}

// checkSizeLimit returns an error if componentCount components exceed maxElements.
func (t *trainer) checkSizeLimit(componentCount int) error {
	if elementCount := componentCount * (t.featureCount + t.countElements() + t.encoding.levelCount); elementCount > maxElements {
		return fmt.Errorf("gmm: %d %v components with %d features need %d values, over the limit of %d; reduce K or set Form to gmm.Diagonal",
			componentCount, t.form, len(t.modelScaler.Shift), elementCount, maxElements)
	}
	return nil
}

// scaleRow sets dst to the encoded row at rowIndex, and returns dst.
func (t *trainer) scaleRow(dst []float64, rowIndex int) []float64 {
	for j, v := range t.x.RawRowView(rowIndex) {
		dst[j] = t.scaler.Apply(j, v)
	}
	return dst
}

// findDistinctRows returns the indexes of count distinct rows, or of all the distinct rows
// if there are fewer. It makes 4·count random draws, and then scans the rows in order.
func (t *trainer) findDistinctRows(count int, rng *rand.Rand) (rowIndexes []int) {
	var key []byte
	seen := map[string]bool{}
	for attempt := -4 * count; attempt < t.rowCount && len(rowIndexes) < count; attempt++ {
		i := attempt
		if attempt < 0 {
			i = rng.IntN(t.rowCount)
		}
		key = key[:0]
		for j, v := range t.x.RawRowView(i) {
			key = binary.LittleEndian.AppendUint64(key, math.Float64bits(t.scaler.Apply(j, v)+0)) // adding 0 converts -0 to 0
		}
		if !seen[string(key)] {
			seen[string(key)], rowIndexes = true, append(rowIndexes, i)
		}
	}
	return rowIndexes
}

// computeLogDensities returns the log density of each encoded row under gaussians. It is 0 in
// a batch of rows in which one overflows, and in those that remain once ctx is done.
func (t *trainer) computeLogDensities(ctx context.Context, gaussians []gaussian) []float64 {
	cost, logDensities := t.estimateCost(len(gaussians), 1), make([]float64, t.rowCount)
	e, batchSize := t.newPredictionEngine(gaussians, t.hasMissing()), t.chooseBatchSize(len(gaussians))
	predictor := tile.Predictor[float64]{Scaler: &t.scaler, ClassCount: len(gaussians), Cost: cost, KeepsMissing: true}
	predictor.NewScorer = func(tileWidth int) tile.Scorer[float64] { return e.newWorker(tileWidth).computeScores }
	for start := 0; start < t.rowCount && ctx.Err() == nil; start += batchSize {
		prediction, _ := predictor.Predict(t.x.Slice(start, min(start+batchSize, t.rowCount), 0, len(t.scaler.Shift)).(*mat.Dense), tile.LogSumExp)
		copy(logDensities[start:], prediction.LogSumExp)
	}
	return logDensities
}
