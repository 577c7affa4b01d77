package gmm

import (
	"fmt"
	"slices"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/fitted"
	"github.com/qnnlab/qnnlab/qnn/internal/names"
	"gonum.org/v1/gonum/mat"
)

// A Classifier is a Gaussian mixture whose components belong to classes. The
// probability of a class is the sum of its components' posteriors. It is
// immutable and safe for concurrent use.
// The methods of a nil or zero Classifier return [qnn.ErrNotFitted] or a zero value.
type Classifier struct{ mixture }

// Bayes returns the classifier of Eqs. 1 and 2 in which components[i] is the Gaussian of
// class i. If the data was drawn from those Gaussians, no classifier has a lower expected
// error. Nil Features or Classes in schema get the default names of a qnn.Dataset.
func Bayes(components []Component, schema qnn.Schema) (*Classifier, error) {
	data, err := newMixtureData(components)
	if err != nil {
		return nil, err
	}
	featureCount, classCount := len(components[0].Mean), len(components)
	schema = schema.Clone()
	if schema.Features == nil {
		schema.Features = names.GenerateFeatures(featureCount)
	}
	if schema.Classes == nil {
		schema.Classes = names.GenerateClasses(classCount)
	}
	if len(schema.Classes) != classCount {
		return nil, fmt.Errorf("gmm: %w: schema has %d class names, expected %d, one for each component", qnn.ErrShape, len(schema.Classes), classCount)
	}
	if len(schema.Features) != featureCount {
		return nil, fmt.Errorf("gmm: %w: schema has %d feature names, expected %d, the length of each mean", qnn.ErrShape, len(schema.Features), featureCount)
	}
	// Dataset.Validate rejects duplicate names.
	if err := (&qnn.Dataset{X: mat.NewDense(1, featureCount, nil), Features: schema.Features, Classes: schema.Classes}).Validate(); err != nil {
		return nil, err
	}
	data.Schema, data.classComponentCounts, data.History.Model = schema, slices.Repeat([]int{1}, classCount), "Bayes"
	return &Classifier{newMixture(data)}, nil
}

func (c *Classifier) getCore() *fitted.Core { return fitted.OrZero(c).core }

// Predict returns the most probable class of each row of x (Eq. 2), as an index into
// the Classes of the Schema. A *qnn.Dataset is matched by column name.
func (c *Classifier) Predict(x mat.Matrix) ([]int, error) { return c.getCore().Predict(x) }

// PredictRow returns the result of Predict for one row. It does not allocate.
func (c *Classifier) PredictRow(x []float64) (int, error) { return c.getCore().PredictRow(x) }

// Probabilities returns the posterior of each class for each row of x (Eq. 1).
// They are computed from logarithms, so they are finite even far from every mean.
func (c *Classifier) Probabilities(x mat.Matrix) (*mat.Dense, error) {
	return c.getCore().PredictProbabilities(x)
}

// Scaler returns the map from raw rows to those that the Gaussians classify.
func (c *Classifier) Scaler() qnn.Scaler { return c.getCore().GetScaler() }

// LogDensity returns log p(x) for each row of x, which it does not clip. Low values indicate outliers.
func (c *Classifier) LogDensity(x mat.Matrix) ([]float64, error) {
	return fitted.OrZero(c).computeLogDensity(x)
}

// Sample draws rowCount rows, each labeled with the class of the component that generated it.
func (c *Classifier) Sample(rowCount int, seed uint64) (*qnn.Dataset, error) {
	return fitted.OrZero(c).drawSample(rowCount, seed)
}

// Components returns the Gaussians in the units of the data, in the order of
// their labels. Their weights sum to 1. The features of a categorical column have
// their mean and variance in the component, and no covariance.
func (c *Classifier) Components() []Component { return fitted.OrZero(c).getComponents() }

// Floored returns the indexes of the components with a variance at the floor. Their rows
// lie in a lower-dimensional subspace, as when they are few or a column is constant.
func (c *Classifier) Floored() []int { return listFloored(fitted.OrZero(c).data.gaussians) }

// ListCategoricalColumns returns the names of the columns that have a categorical distribution within each component.
func (c *Classifier) ListCategoricalColumns() []string {
	return fitted.OrZero(c).listCategoricalColumns()
}

// Form returns the form of the covariances.
func (c *Classifier) Form() Form { return fitted.OrZero(c).data.form }

// Parameters returns the number of free parameters.
func (c *Classifier) Parameters() int { return fitted.OrZero(c).data.parameterCount }

// Schema returns the names of the features and of the labels.
func (c *Classifier) Schema() qnn.Schema { return c.getCore().GetSchema() }

// History returns the log-likelihood at each iteration, and the status with which EM stopped.
func (c *Classifier) History() qnn.History { return c.getCore().GetHistory() }

// ComponentClasses returns the class of each of the Components, in ascending order.
func (c *Classifier) ComponentClasses() []int { return fitted.OrZero(c).listComponentLabels() }

// String summarizes the components and their classes.
func (c *Classifier) String() string { return c.getCore().BuildSummary(c.buildSummary).String() }

// HTML returns the summary as an HTML table.
func (c *Classifier) HTML() string { return c.getCore().BuildSummary(c.buildSummary).HTML() }
