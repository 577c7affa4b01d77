package dbnn

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/simd"
	"github.com/qnnlab/qnnlab/qnn/internal/weighting"
)

const (
	maxBatchSize = 64   // rows in one call of gatherBatch
	maxRowNorm   = 1e12 // keeps the products of rows and weights within float32
)

// A trainingSet holds the training rows in the form that a network takes.
type trainingSet struct {
	x             matrix  // scaled, with a 1 after each row
	rowSubnets    []int32 // the subnet of each row's class
	rowOrder      []int32 // the rows that an epoch visits, in order
	subnetClasses []int   // the class of each subnet; a class without rows has no subnet

	weights weighting.Weights // of the rows, with a mean of 1

	meanSquaredNorm float64 // the mean of ‖x‖²
	maxNorm         float64 // the maximum of ‖x‖

	batch        matrix // the buffers of gatherBatch
	batchSubnets [maxBatchSize]int
}

func newTrainingSet(d *qnn.Dataset, scaler *qnn.Scaler, classRowCounts []int) (*trainingSet, error) {
	if err := simd.CheckSetting(); err != nil {
		return nil, fmt.Errorf("dbnn: %w", err)
	}
	rowCount, featureCount := d.Dims()
	s := &trainingSet{x: simd.NewMatrix[float32](rowCount, featureCount+1), rowSubnets: make([]int32, rowCount), rowOrder: make([]int32, rowCount)}
	s.batch = simd.NewMatrix[float32](min(rowCount, maxBatchSize), featureCount+1)
	s.weights = weighting.Weights(d.Weights).NormalizeMean()
	classSubnets := make([]int32, len(classRowCounts))
	for class, count := range classRowCounts {
		if count > 0 {
			classSubnets[class] = int32(len(s.subnetClasses))
			s.subnetClasses = append(s.subnetClasses, class)
		}
	}
	var maxSquaredNorm float64
	for i := range rowCount {
		x, squaredNorm := s.x.Row(i), 0.0
		for j, cell := range d.X.RawRowView(i) {
			v := scaler.Apply(j, cell)
			x[j] = float32(v)
			squaredNorm += v * v
		}
		if squaredNorm > maxRowNorm*maxRowNorm {
			return nil, fmt.Errorf("dbnn: row %d has norm %.3g, above the limit of %g; scale the features, or unset Config.Unscaled", i+1, math.Sqrt(squaredNorm), maxRowNorm)
		}
		x[featureCount], s.rowSubnets[i], s.rowOrder[i] = 1, classSubnets[d.Y[i]], int32(i)
		s.meanSquaredNorm += squaredNorm / float64(rowCount)
		maxSquaredNorm = max(maxSquaredNorm, squaredNorm)
	}
	s.maxNorm = math.Sqrt(maxSquaredNorm)
	return s, nil
}

// resampleRows sets rowOrder to a systematic sample of weighted rows, in which a row of weight w occurs
// ⌊w⌋ or ⌈w⌉ times. Larger steps in place of repeats would make the learning rule unstable.
func (s *trainingSet) resampleRows(source *rand.PCG) {
	if s.weights == nil {
		return
	}
	row, end := 0, s.weights[0]-rand.New(source).Float64()
	for i := range s.rowOrder {
		for ; end <= float64(i) && row < len(s.weights)-1; row++ {
			end += s.weights[row+1]
		}
		s.rowOrder[i] = int32(row)
	}
}

// shuffleRows is a Fisher-Yates shuffle of rowOrder. It avoids the indirect calls of
// rand.Shuffle, which cost as much per row as the update of a small network.
func (s *trainingSet) shuffleRows(source *rand.PCG) {
	for i := range s.rowOrder {
		j := (source.Uint64() >> 32) * uint64(i+1) >> 32
		s.rowOrder[i], s.rowOrder[j] = s.rowOrder[j], s.rowOrder[i]
	}
}

// sampleRows returns the indexes of the first rows of the last shuffle, at most maxRowCount.
func (s *trainingSet) sampleRows(maxRowCount int) []int32 {
	return s.rowOrder[:min(len(s.rowOrder), maxRowCount)]
}

// gatherBatch copies the given rows to a contiguous buffer, and returns it with their subnets.
func (s *trainingSet) gatherBatch(rowIndexes []int32) (matrix, []int) {
	stride := s.x.Cols
	for r, i := range rowIndexes {
		copy(s.batch.Data[r*stride:], s.x.Data[int(i)*stride:][:stride])
		s.batchSubnets[r] = int(s.rowSubnets[i])
	}
	return s.batch, s.batchSubnets[:len(rowIndexes)]
}
