package gmm

import (
	"math"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/fitted"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A Model is a Gaussian mixture that labels a row with its cluster: the index of the
// component with the highest posterior. It is immutable and safe for concurrent use.
// It marginalizes the missing cells of a row.
// The methods of a nil or zero Model return [qnn.ErrNotFitted] or a zero value.
type Model struct{ mixture }

// New returns the mixture of the given components, whose weights need not sum
// to 1. It fails unless each covariance is positive definite.
func New(components []Component) (*Model, error) {
	data, err := newMixtureData(components)
	if err != nil {
		return nil, err
	}
	data.Schema = qnn.Schema{Features: names.GenerateFeatures(len(components[0].Mean)), Classes: generateClusterNames(len(components))}
	return &Model{newMixture(data)}, nil
}

func generateClusterNames(count int) []string {
	clusterNames := names.GenerateClasses(count)
	for k, number := range clusterNames {
		clusterNames[k] = "cluster " + number
	}
	return clusterNames
}

func (m *Model) getCore() *fitted.Core { return fitted.OrZero(m).core }

// Predict returns the most probable cluster of each row of x (Eq. 2), as an index into
// the Classes of the Schema. A *qnn.Dataset is matched by column name.
func (m *Model) Predict(x mat.Matrix) ([]int, error) { return m.getCore().Predict(x) }

// PredictRow returns the result of Predict for one row. It does not allocate.
func (m *Model) PredictRow(x []float64) (int, error) { return m.getCore().PredictRow(x) }

// Probabilities returns the posterior of each cluster for each row of x (Eq. 1).
// They are computed from logarithms, so they are finite even far from every mean.
func (m *Model) Probabilities(x mat.Matrix) (*mat.Dense, error) {
	return m.getCore().PredictProbabilities(x)
}

// ComputeUncertainty returns 1 - maxₖ rₖ for each row of x, where r is its row of Probabilities.
// That is the probability that the row belongs to another cluster than the predicted one.
func (m *Model) ComputeUncertainty(x mat.Matrix) ([]float64, error) {
	posteriors, err := m.Probabilities(x)
	if err != nil {
		return nil, err
	}
	uncertainties := make([]float64, posteriors.RawMatrix().Rows)
	for i := range uncertainties {
		uncertainties[i] = max(1-floats.Max(posteriors.RawRowView(i)), 0)
	}
	return uncertainties, nil
}

// LogDensity returns log p(x) for the observed cells of each row of x. Low values indicate
// outliers; [Model.FindOutliers] also compares rows with different missing cells.
func (m *Model) LogDensity(x mat.Matrix) ([]float64, error) {
	return fitted.OrZero(m).computeLogDensity(x)
}

// Sample draws rowCount rows, each labeled with the cluster of the component that generated it.
func (m *Model) Sample(rowCount int, seed uint64) (*qnn.Dataset, error) {
	return fitted.OrZero(m).drawSample(rowCount, seed)
}

// Components returns the Gaussians in the units of the data, in the order of
// their labels. Their weights sum to 1. The features of a categorical column have
// their mean and variance in the component, and no covariance.
func (m *Model) Components() []Component { return fitted.OrZero(m).getComponents() }

// Floored returns the indexes of the components with a variance at the floor. Their rows
// lie in a lower-dimensional subspace, as when they are few.
func (m *Model) Floored() []int { return listFloored(fitted.OrZero(m).data.gaussians) }

// ListCategoricalColumns returns the names of the columns that have a categorical distribution within each component.
func (m *Model) ListCategoricalColumns() []string { return fitted.OrZero(m).listCategoricalColumns() }

// Form returns the form of the covariances.
func (m *Model) Form() Form { return fitted.OrZero(m).data.form }

// Parameters returns the number of free parameters.
func (m *Model) Parameters() int { return fitted.OrZero(m).data.parameterCount }

// Schema returns the names of the features and of the labels.
func (m *Model) Schema() qnn.Schema { return m.getCore().GetSchema() }

// History returns the log-likelihood at each iteration, and the status with which EM stopped.
func (m *Model) History() qnn.History { return m.getCore().GetHistory() }

// K returns the number of components.
func (m *Model) K() int { return len(fitted.OrZero(m).data.gaussians) }

// LogLikelihood returns log L = Σ log p(x) over the rows that m was fitted to,
// or NaN if m was created by [New].
func (m *Model) LogLikelihood() float64 {
	if fitted.OrZero(m).data.rowCount == 0 {
		return math.NaN()
	}
	return m.data.logLikelihood
}

// BIC returns the Bayesian information criterion on the n fitted rows,
//
//	-2 log L + parameters·log n.
//
// Lower is better.
func (m *Model) BIC() float64 {
	return computeBIC(m.LogLikelihood(), m.Parameters(), fitted.OrZero(m).data.rowCount)
}

// ICL returns the integrated completed likelihood criterion on the fitted rows,
//
//	BIC - 2·Σᵢ log maxₖ rᵢₖ,
//
// for the posteriors r. Lower is better. It is NaN if the fit did not finish, or its file has no ICL.
func (m *Model) ICL() float64 { return m.BIC() + 2*fitted.OrZero(m).data.entropy }

// AIC returns Akaike's information criterion on the fitted rows,
//
//	-2 log L + 2·parameters.
//
// Lower is better.
func (m *Model) AIC() float64 { return -2*m.LogLikelihood() + 2*float64(m.Parameters()) }

// String summarizes the components and the fit.
func (m *Model) String() string { return m.getCore().BuildSummary(m.buildSummary).String() }

// HTML returns the summary as an HTML table.
func (m *Model) HTML() string { return m.getCore().BuildSummary(m.buildSummary).HTML() }
