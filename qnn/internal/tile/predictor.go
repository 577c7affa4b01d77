package tile

import (
	"cmp"
	"fmt"
	"math"
	"sync"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
	"github.com/qnnlab/qnnlab/qnn/internal/simd"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"
)

// A Scorer maps a tile of scaled samples to a tile with a row of scores for
// each label, in buffers of its own.
type Scorer[F simd.Float] func(x simd.Matrix[F]) simd.Matrix[F]

// A Predictor applies a fitted model to raw rows, which must have the model's
// column count. It is safe for concurrent use, and must not be copied after first use.
type Predictor[F simd.Float] struct {
	Scaler     *qnn.Scaler // without Fill, a missing cell is an error unless KeepsMissing is true
	ClassCount int
	Cost       Cost
	NewScorer  func(width int) Scorer[F]

	KeepsMissing bool // without Fill, a missing cell is NaN in its tile

	rowPool, narrowPool, widePool sync.Pool // of *workspace, with tiles of one column, of one block and of the cache-filling width
}

// A workspace holds the buffers of one goroutine.
type workspace[F simd.Float] struct {
	computeScores          Scorer[F]
	packer                 packer[F]
	clipDistances          []F // the squared distance of each sample from the scaler's bounds
	x                      simd.Matrix[F]
	rowIndexes             []int
	noLabels, ones, output []F
	pool                   *sync.Pool
}

func (p *Predictor[F]) getWorkspace(pool *sync.Pool, tileWidth int) *workspace[F] {
	if w, ok := pool.Get().(*workspace[F]); ok {
		return w
	}
	buffers := simd.NewMatrix[F](4, tileWidth)
	for i := range tileWidth {
		buffers.Row(0)[i], buffers.Row(1)[i] = simd.NoLabel, 1
	}
	return &workspace[F]{
		computeScores: p.NewScorer(tileWidth), x: simd.NewMatrix[F](len(p.Scaler.Shift), tileWidth), rowIndexes: make([]int, tileWidth),
		noLabels: buffers.Row(0), ones: buffers.Row(1), output: buffers.Row(2), clipDistances: buffers.Row(3),
		packer: newPacker[F](p.Scaler, p.KeepsMissing), pool: pool,
	}
}

// scoreRows returns the scores of the listed rows of x, and sets w.output to the argmax of each.
func (w *workspace[F]) scoreRows(x blas64.General, rowIndexes []int, outputs Outputs) (simd.Matrix[F], error) {
	if err := w.packer.gatherRows(w.x, x, rowIndexes); err != nil {
		return simd.Matrix[F]{}, err
	}
	if outputs != LogSumExp {
		w.packer.clipTile(w.x, w.clipDistances)
	}
	scores := w.computeScores(w.x)
	simd.Argmax(w.output, scores)
	for i, label := range w.output[:len(rowIndexes)] {
		if math.IsNaN(float64(label)) {
			return scores, fmt.Errorf("qnn: row %d is so far from the training rows that its scores overflow", rowIndexes[i]+1)
		}
	}
	return scores, nil
}

// PredictRow returns the label with the highest score for one row, and sets its probabilities unless
// they are nil. It does not allocate. Its sums are rounded in another order than those of Predict.
func (p *Predictor[F]) PredictRow(probabilities, row []float64) (int, error) {
	w := p.getWorkspace(&p.rowPool, 1)
	defer w.pool.Put(w)
	scores, err := w.scoreRows(blas64.General{Data: row}, w.rowIndexes, Labels)
	if err != nil {
		return 0, err
	}
	label := int(w.output[0])
	if probabilities != nil {
		simd.Softmax(scores, w.noLabels, w.ones, w.output)
		w.storeProbabilities(probabilities, scores, 0)
	}
	return label, nil
}

// Outputs selects fields of a [Prediction]. Combine them with |.
type Outputs int

// The fields of a Prediction.
const (
	Labels Outputs = 1 << iota
	Probabilities
	LogSumExp // by itself, it is computed on unclipped rows, as a density must be
)

// A Prediction holds functions of each row's scores z. A field that was not requested is nil.
type Prediction struct {
	Labels        []int      // argmaxₖ zₖ
	Probabilities *mat.Dense // exp zₖ / Σⱼ exp zⱼ
	LogSumExp     []float64  // log Σₖ exp zₖ
}

// Predict computes the requested outputs for the rows of x in one pass.
func (p *Predictor[F]) Predict(x *mat.Dense, outputs Outputs) (Prediction, error) {
	raw := x.RawMatrix()
	var result Prediction
	if outputs&Labels != 0 {
		result.Labels = make([]int, raw.Rows)
	}
	if outputs&Probabilities != 0 {
		result.Probabilities = mat.NewDense(raw.Rows, p.ClassCount, nil)
	}
	if outputs&LogSumExp != 0 {
		result.LogSumExp = make([]float64, raw.Rows)
	}
	pool, tileWidth := &p.narrowPool, simd.GetBlockSize[F]()
	if raw.Rows > tileWidth {
		pool, tileWidth = &p.widePool, chooseTileWidth[F](1<<20, p.Cost)
	}
	errs := make([]error, chooseChunkCount[F](raw.Rows/4, p.Cost)) // fewer than in training, as the workers must first be started
	par.ForEach(len(errs), func(chunk int) {
		w := p.getWorkspace(pool, tileWidth)
		defer w.pool.Put(w)
		tileCount := ceilDiv(raw.Rows, w.x.Cols)
		for i := chunk * tileCount / len(errs); i < (chunk+1)*tileCount/len(errs); i++ {
			rowIndexes := fillIndexRange(w.rowIndexes, i*w.x.Cols, raw.Rows)
			scores, err := w.scoreRows(raw, rowIndexes, outputs)
			if err != nil {
				errs[chunk] = err
				return
			}
			w.storeOutputs(result, scores, rowIndexes[0], len(rowIndexes))
		}
	})
	if err := cmp.Or(errs...); err != nil {
		return Prediction{}, err
	}
	return result, nil
}

// storeOutputs sets rowCount rows of dst, from the index start on, after scoreRows. It overwrites scores.
func (w *workspace[F]) storeOutputs(dst Prediction, scores simd.Matrix[F], start, rowCount int) {
	if dst.Labels != nil {
		labels := dst.Labels[start:][:rowCount]
		for i, label := range w.output[:len(labels)] {
			labels[i] = int(label)
		}
	}
	if dst.Probabilities == nil && dst.LogSumExp == nil {
		return
	}
	clear(w.output)
	simd.Softmax(scores, w.noLabels, w.ones, w.output)
	if dst.LogSumExp != nil {
		for i, value := range w.output[:rowCount] {
			dst.LogSumExp[start+i] = float64(value)
		}
	}
	if dst.Probabilities != nil {
		for i := range rowCount {
			w.storeProbabilities(dst.Probabilities.RawRowView(start+i), scores, i)
		}
	}
}

// storeProbabilities copies column i of a tile of probabilities to dst, and renormalizes it in float64.
func (w *workspace[F]) storeProbabilities(dst []float64, probabilities simd.Matrix[F], i int) {
	for k := range dst {
		dst[k] = float64(probabilities.Data[k*probabilities.Cols+i])
	}
	NormalizeProbabilities(dst, float64(w.clipDistances[i]))
}

// NormalizeProbabilities scales p to a sum of 1. A row that was clipped by a positive squared
// distance e is an extrapolation, so p is mixed with uniform probabilities, which get the
// weight 0.1·e/(e + 100).
func NormalizeProbabilities(p []float64, e float64) {
	var sum float64
	for _, v := range p {
		sum += v
	}
	scale, offset := 1/sum, 0.0
	if e > 0 {
		uniformWeight := 0.1 / (1 + 100/e)
		scale, offset = (1-uniformWeight)/sum, uniformWeight/float64(len(p))
	}
	for k := range p {
		p[k] = p[k]*scale + offset
	}
}
