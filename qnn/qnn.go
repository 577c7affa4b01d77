// Package qnn holds what the models of qnnlab share: datasets, their columns and
// splits, scaling, the interfaces of learners and models, errors and progress.
//
// The models are in the packages nn, gmm and dbnn. Each has a Config whose
// zero value is the best default known, and whose Fit method returns a model
// that is immutable, safe for concurrent use, and takes rows in the user's
// own units. A canceled Fit returns its best model so far together with an
// error that wraps the context's.
//
// Each error starts with the name of the package that detected it. Causes that
// a caller may test for, such as [ErrNotFitted], are wrapped sentinel errors.
package qnn

import (
	"context"

	"gonum.org/v1/gonum/mat"
)

// Off selects zero in a Config field where a literal zero selects the default,
// such as Penalty or Tolerance.
const Off = -1

// A Predictor labels rows with a class or a cluster.
type Predictor interface {
	// Predict returns a label for each row of x. The columns of a *Dataset
	// are matched by name, those of any other matrix by position.
	Predict(x mat.Matrix) ([]int, error)

	// Probabilities returns a row for each row of x and a column for each
	// label. Each row sums to 1.
	Probabilities(x mat.Matrix) (*mat.Dense, error)
}

// A Classifier is a Predictor whose labels index the Classes of its Schema.
type Classifier interface {
	Predictor

	// Schema returns a copy of the names that the model was fitted with.
	Schema() Schema
}

// A Learner fits classifiers. The Config of each kind of classifier is one.
type Learner interface {
	Learn(ctx context.Context, d *Dataset) (Classifier, error)
}
