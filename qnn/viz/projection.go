package viz

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// A projection is an affine map from feature space to the axes of a figure. The
// coordinate of row x on axis a is
//
//	Offset[a] + Weights[a] · (x - Center),
//
// and the row that is reconstructed from the point p is
//
//	Center + Σₐ (p[a] - Offset[a]) Basis[a].
type projection struct {
	Features       []string // nil if the dataset does not name them
	Center         []float64
	Offset         []float64
	Weights, Basis [][]float64
}

func (p *projection) projectRow(axisIndex int, x []float64) float64 {
	sum := 0.0
	for j, w := range p.Weights[axisIndex] {
		sum += w * (x[j] - p.Center[j])
	}
	return p.Offset[axisIndex] + sum
}

// reconstructRow sets x to the row that is reconstructed from point.
func (p *projection) reconstructRow(x []float64, point ...float64) {
	copy(x, p.Center)
	for a, basisVector := range p.Basis {
		floats.AddScaled(x, point[a]-p.Offset[a], basisVector)
	}
}

// A projectedData is a dataset projected onto at most three axes.
type projectedData struct {
	projection
	imputed     *mat.Dense  // the rows, with non-finite values replaced by column means
	coordinates [][]float64 // indexed by axis, then by row
	axisLabels  []string
	usesPCA     bool
	notes       []string
}

// projectDataset projects d onto the given features. With none, it uses all the
// features of d if there are at most axisCount, and otherwise the first axisCount
// principal components.
func projectDataset(d *qnn.Dataset, axisCount int, features []string) (*projectedData, error) {
	if err := d.Validate(); err != nil {
		return nil, err
	}
	featureNames := d.Schema().Features
	if len(features) == 0 && len(featureNames) <= axisCount {
		features = featureNames
	} else if len(features) != 0 && len(features) != axisCount {
		return nil, fmt.Errorf("%s given, expected %d or none", names.FormatCount(len(features), "feature name"), axisCount)
	}
	data := &projectedData{imputed: mat.DenseCopyOf(d.X)}
	cells, missingCount, hasMissing := data.imputed.RawMatrix().Data, 0, false
	countWeights := make([]int, len(featureNames)) // a categorical column counts once
	for _, c := range d.Schema().Columns() {
		countWeights[c.Features[0]] = 1
	}
	for i, cell := range cells {
		if !isPlottable(cell) {
			cells[i], missingCount, hasMissing = math.NaN(), missingCount+countWeights[i%len(featureNames)], true
		}
	}
	scaler, err := qnn.Standardize(data.imputed)
	if err != nil {
		return nil, err
	}
	for i := 0; hasMissing && i < len(cells); i++ {
		if math.IsNaN(cells[i]) {
			cells[i] = scaler.Fill[i%len(featureNames)]
		}
	}
	data.Features, data.Center = slices.Clone(d.Features), scaler.Fill
	if len(features) > 0 {
		return data, data.selectFeatures(d, featureNames, features)
	}
	err = data.applyPCA(scaler, axisCount)
	if missingCount > 0 {
		data.notes = append(data.notes, fmt.Sprintf("Column means are imputed for %s.", names.FormatCount(missingCount, "missing cell")))
	}
	return data, err
}

func (data *projectedData) selectFeatures(d *qnn.Dataset, featureNames, features []string) error {
	for a, name := range features {
		j := slices.Index(featureNames, name)
		if j < 0 {
			return newUnknownFeatureError(d, name)
		} else if slices.Contains(features[:a], name) {
			return fmt.Errorf("feature %q is given twice", name)
		}
		unitVector := make([]float64, len(featureNames))
		unitVector[j] = 1
		data.Weights, data.Basis, data.Offset = append(data.Weights, unitVector), append(data.Basis, slices.Clone(unitVector)), append(data.Offset, data.Center[j])
		data.coordinates, data.axisLabels = append(data.coordinates, mat.Col(nil, j, d.X)), append(data.axisLabels, name)
	}
	incompleteRowCount := 0
	for i := range data.coordinates[0] {
		if slices.ContainsFunc(data.coordinates, func(column []float64) bool { return !isPlottable(column[i]) }) {
			incompleteRowCount++
		}
	}
	if incompleteRowCount > 0 {
		data.notes = []string{fmt.Sprintf("Not shown: %s with a missing cell.", names.FormatCount(incompleteRowCount, "row"))}
	}
	return nil
}

func newUnknownFeatureError(d *qnn.Dataset, name string) error {
	if c := d.PreviewRows(0).GetColumn(name); c.Err == nil {
		return fmt.Errorf("%w: %q is of the kind %s, expected a numeric column; ColorBy and PlotBoxes show such a column", qnn.ErrUnknownColumn, name, c.Kind)
	}
	return fmt.Errorf("%w %q: %s", qnn.ErrUnknownColumn, name, names.SuggestColumn(name, d.Schema().Features))
}

func (data *projectedData) applyPCA(scaler qnn.Scaler, axisCount int) error {
	rowCount, featureCount := data.imputed.Dims()
	// Estimate the components from one random row in each of sampleCount equal ranges.
	sample := mat.NewDense(min(rowCount, max(1<<20/featureCount, 1000)), featureCount, nil)
	random := rand.New(rand.NewPCG(0, 0))
	for i, sampleCount := 0, sample.RawMatrix().Rows; i < sampleCount; i++ {
		start, end := i*rowCount/sampleCount, (i+1)*rowCount/sampleCount
		z := floats.SubTo(sample.RawRowView(i), data.imputed.RawRowView(start+random.IntN(end-start)), data.Center)
		floats.Mul(z, scaler.Scale)
	}
	components, err := computePrincipalComponents(sample, random)
	if err != nil {
		return err
	}
	totalVariance := max(mat.Norm(sample, 2)*mat.Norm(sample, 2)/float64(sample.RawMatrix().Rows), 1/maxMagnitude)
	data.Offset, data.usesPCA = make([]float64, axisCount), true
	for a := range axisCount {
		direction := mat.Col(nil, a, components)
		if floats.Max(direction) < -floats.Min(direction) {
			floats.Scale(-1, direction)
		}
		basisVector := make([]float64, featureCount)
		for j, scale := range scaler.Scale {
			if scale != 0 {
				basisVector[j] = direction[j] / scale
			}
		}
		floats.Mul(direction, scaler.Scale)
		data.Weights, data.Basis = append(data.Weights, direction), append(data.Basis, basisVector)
		coordinates := make([]float64, rowCount)
		for i := range coordinates {
			coordinates[i] = data.projectRow(a, data.imputed.RawRowView(i))
		}
		data.coordinates = append(data.coordinates, coordinates)
		data.axisLabels = append(data.axisLabels, fmt.Sprintf("PC %d (%.0f%% of variance)", a+1, 100*stat.PopVariance(coordinates, nil)/totalVariance))
	}
	subspaceName := "plane"
	if axisCount > 2 {
		subspaceName = "components"
	}
	data.notes = []string{fmt.Sprintf("Principal %s of %d standardized features.", subspaceName, featureCount)}
	return nil
}

// computePrincipalComponents returns the leading eigenvectors of zᵀz as columns. Above
// maxExactFeatures it computes only subspaceRank of them, by randomized subspace
// iteration.
func computePrincipalComponents(z *mat.Dense, random *rand.Rand) (*mat.Dense, error) {
	const maxExactFeatures, subspaceRank, maxIterations = 100, 10, 12
	_, featureCount := z.Dims()
	var basis, scores, product mat.Dense
	iterationCount := 1
	if featureCount > maxExactFeatures {
		iterationCount = maxIterations
		basis.ReuseAs(featureCount, subspaceRank)
		basis.Apply(func(int, int, float64) float64 { return random.NormFloat64() }, &basis)
	}
	for range iterationCount {
		if featureCount > maxExactFeatures {
			scores.Mul(z, &basis)
			product.Mul(z.T(), &scores)
		} else {
			product.Mul(z.T(), z)
		}
		var svd mat.SVD
		if !svd.Factorize(&product, mat.SVDThinU) {
			return nil, errors.New("the singular value decomposition for the principal components did not converge")
		}
		svd.UTo(&basis)
	}
	return &basis, nil
}

// matchFeatures returns p with its features in the order of the model's schema. It
// returns p itself unless every feature of the model is in p, and every feature with a
// nonzero weight is in the model.
func (p *projection) matchFeatures(model any) *projection {
	named, ok := model.(interface{ Schema() qnn.Schema })
	if !ok {
		return p
	}
	matched := &projection{Offset: p.Offset, Weights: make([][]float64, len(p.Weights))}
	featureNames := named.Schema().Features
	unmatched := make(map[string]int, len(p.Features))
	for j, name := range p.Features {
		unmatched[name] = j
	}
	for _, name := range featureNames {
		j, ok := unmatched[name]
		if delete(unmatched, name); !ok {
			return p
		}
		matched.Center = append(matched.Center, p.Center[j])
		for a := range p.Weights {
			matched.Weights[a] = append(matched.Weights[a], p.Weights[a][j])
		}
	}
	for _, j := range unmatched {
		if p.Weights[0][j] != 0 || p.Weights[1][j] != 0 {
			return p
		}
	}
	if len(featureNames) == 0 {
		return p
	}
	return matched
}
