package gmm

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
	"gonum.org/v1/gonum/mat"
)

// FindOutliers returns the rows of x that lie outside the region of highest density that holds
// all but the given fraction of the mixture's probability, the least dense first. So if x follows the mixture,
// about that fraction of its rows is returned. fraction must be in [0.0001, 0.5].
//
// The rows gain the columns "log_density" and "p_value", the probability that a row from the mixture has a
// lower density, which is estimated from a sample. A missing cell counts as a typical value, so an incomplete row is returned less often.
// A component of very few rows is ignored, since EM gives one to a distant training row.
func (m *Model) FindOutliers(x mat.Matrix, fraction float64) (*qnn.Dataset, error) {
	rows, err := m.getCore().MatchRows(x)
	if err != nil {
		return nil, err
	} else if !(1e-4 <= fraction && fraction <= 0.5) {
		return nil, fmt.Errorf("gmm: fraction is %g, out of range [0.0001, 0.5]", fraction)
	}
	inliers := m.removeTinyComponents()
	logDensities, err := inliers.computeExpectedLogDensity(rows)
	if err != nil {
		return nil, err
	}
	reference, err := inliers.drawLogDensities(max(int(50/fraction), 20_000))
	if err != nil {
		return nil, err
	}
	pValues := make([]float64, len(logDensities))
	var rowIndexes []int
	for i, logDensity := range logDensities {
		lowerCount := sort.SearchFloat64s(reference, logDensity+1e-9*(1+math.Abs(logDensity))) // with ties, which categorical columns have
		if pValues[i] = float64(lowerCount+1) / float64(len(reference)+1); pValues[i] < fraction {
			rowIndexes = append(rowIndexes, i)
		}
	}
	slices.SortStableFunc(rowIndexes, func(a, b int) int { return cmp.Compare(logDensities[a], logDensities[b]) })
	d := wrapMatrix(x)
	var used []string
	for _, c := range d.Columns() {
		used = append(used, c.Name)
	}
	outliers := d.AddColumn(names.ChooseUnused("log_density", used), func(r qnn.Row) float64 { return logDensities[r.GetIndex()] }).
		AddColumn(names.ChooseUnused("p_value", used), func(r qnn.Row) float64 { return pValues[r.GetIndex()] }).Subset(rowIndexes)
	outliers.ShownRowCount = maxShownRows
	return outliers, outliers.Err
}

// removeTinyComponents returns m without the components that have under 5% of the training rows and too few for a covariance.
func (m *mixture) removeTinyComponents() *mixture {
	data := m.data
	maxWeight := min(float64(max(data.featureCount+2, 5))/float64(data.rowCount), 0.05)
	data.gaussians = slices.DeleteFunc(slices.Clone(data.gaussians), func(g gaussian) bool { return g.weight < maxWeight })
	if data.rowCount == 0 || len(data.gaussians) == 0 || len(data.gaussians) == len(m.data.gaussians) {
		return m
	}
	data.Schema.Classes = data.Schema.Classes[:len(data.gaussians)]
	return new(newMixture(data))
}

// computeExpectedLogDensity returns the log density of each row, with the most probable values for
// its missing cells. For each continuous one it subtracts 1/2, as a random value would on average.
func (m *mixture) computeExpectedLogDensity(rows *mat.Dense) ([]float64, error) {
	completed, err := m.completeRows(rows, true)
	if err != nil {
		return nil, err
	}
	logDensities, err := m.computeLogDensity(completed)
	for i := range logDensities {
		for _, j := range m.data.encoding.continuous {
			if math.IsNaN(rows.At(i, j)) {
				logDensities[i] -= 0.5
			}
		}
	}
	return logDensities, err
}

// drawLogDensities returns the sorted log densities of at least count rows from the mixture, drawn in batches of bounded size.
func (m *mixture) drawLogDensities(count int) (logDensities []float64, err error) {
	batchSize := min(count, 1+1<<22/len(m.data.Schema.Features))
	for seed := uint64(0); len(logDensities) < count; seed++ {
		sample, err := m.drawSample(batchSize, seed)
		if err != nil {
			return nil, err
		}
		batch, err := m.computeLogDensity(sample.X)
		if err != nil {
			return nil, err
		}
		logDensities = append(logDensities, batch...)
	}
	slices.Sort(logDensities)
	return logDensities, nil
}
