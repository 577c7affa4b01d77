// Package gmm fits Gaussian mixtures
//
//	p(x) = Σₖ πₖ N(x | μₖ, Cₖ)
//
// by expectation-maximization (EM), and classifies with them. Equation numbers
// refer to Qi and Wang (2022), doi:10.1186/s42492-022-00118-z.
//
// In a table, each component also has a categorical distribution for each column
// that is text or has few distinct values. Missing cells are marginalized.
//
// [Config.Fit] clusters rows, and [Config.Select] also chooses the number of
// components and the form of their covariances. A [Classifier] is built from
// labeled rows ([ClassifierConfig]), from known parameters ([Bayes]), or by
// matching clusters to classes ([Model.Assign], [Model.CorrectOrder]).
package gmm

import (
	"cmp"
	"fmt"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/setting"
)

// A Component is one Gaussian of a mixture, in the units of the data.
type Component = qnn.Component

// A Start is a method of choosing the initial parameters of EM.
type Start int

// The initialization methods.
const (
	// Search runs a few EM iterations from each of several k-means++ initializations,
	// on a sample of the rows. It then applies split-and-merge moves to the best result
	// while they increase the log-likelihood. It makes fewer trials if iterations are expensive,
	// and uses the form EEI for them if there are over 200 features, or few rows for each.
	Search Start = iota

	// KMeans uses the centers of k-means on a sample of the rows as the means.
	KMeans

	// RandomRows uses distinct random rows as the means. Its cost is negligible.
	RandomRows

	// StandardNormal draws the means from N(0, I), with identity covariances.
	// With Config.Unscaled, it is the initialization of Qi and Wang.
	StandardNormal
)

// A Config describes a fit. A zero field selects its default.
type Config struct {
	// K is the number of components. The default is len(Initial) or, if Initial is
	// empty, the number from 1 to 9 that [Config.Select] chooses.
	K int

	// Form constrains the covariances. The default of Fit is Full or, if the rows do not
	// outnumber the continuous features, Diagonal. That of Select is every form.
	Form Form

	Criterion Criterion // chooses K and, in Select, the form; default BIC

	// Continuous makes every feature Gaussian, as mclust and scikit-learn do. By default a column
	// is categorical within each component if it is text, or if it is numeric and has at most
	// 12 distinct values, one value in half of its cells, or its minimum or maximum in 15% of them.
	// [Model.ListCategoricalColumns] gives the result, as docs/mixtures.md has exceptions.
	Continuous bool

	Start   Start       // the initialization of EM; default Search
	Initial []Component // the initial parameters; if not empty, Start is ignored

	// Restarts is the number of EM runs, each initialized from its own random stream.
	// The run with the highest log-likelihood is kept, after a penalty for degenerate
	// components: those with a variance at the floor or with very few rows. Default 1.
	Restarts int

	Iterations int // the maximum for one run; default 500

	// Tolerance ends a run when the absolute change in the log-likelihood per row is
	// below it. Default 1e-6; qnn.Off disables the test.
	Tolerance float64

	// Movement, if positive, replaces Tolerance: a run ends when the Euclidean norm
	// of the change in the concatenated means is below it.
	Movement float64

	// Floor is the minimum variance in any direction, as a fraction of the squared
	// scale of the columns. A column's scale is an estimate of its standard deviation
	// that is robust to outliers and to gaps between clusters. Default 1e-10. With
	// qnn.Off, a singular covariance is an error that wraps [ErrSingular].
	Floor float64

	// Unscaled interprets Start and Movement in the units of the data, instead of in
	// standard deviations. EM itself does not depend on the units.
	Unscaled bool

	Seed uint64 // selects the random numbers; equal seeds give equal results
}

// Limits on the size of a mixture, which bound its memory.
const (
	maxComponents = 10_000
	maxElements   = 1 << 27 // in all means and packed covariances
)

func (c Config) validateFields() error {
	err := cmp.Or(
		checkForm("Config.Form", c.Form),
		setting.CheckPositive("Config.Restarts", c.Restarts),
		setting.CheckPositive("Config.Iterations", c.Iterations),
		setting.CheckPositiveOrOff("Config.Tolerance", c.Tolerance),
		setting.CheckPositiveOrOff("Config.Floor", c.Floor),
		setting.CheckPositiveOrOff("Config.Movement", c.Movement),
		checkComponentCount("Config.K", c.K, 0),
		checkComponentCount("len(Config.Initial)", len(c.Initial), 0),
	)
	switch {
	case err != nil:
		return fmt.Errorf("gmm: %w", err)
	case c.K > 0 && len(c.Initial) > 0 && len(c.Initial) != c.K:
		return fmt.Errorf("gmm: Config.K is %d, but Config.Initial has %d components", c.K, len(c.Initial))
	case c.Criterion != BIC && c.Criterion != ICL:
		return fmt.Errorf("gmm: invalid Config.Criterion %d", int(c.Criterion))
	case c.Start < Search || c.Start > StandardNormal:
		return fmt.Errorf("gmm: invalid Config.Start %d", int(c.Start))
	}
	return nil
}

// applyDefaults returns c with each zero field replaced by its default, and each qnn.Off by 0.
func (c Config) applyDefaults() Config {
	c.K = cmp.Or(c.K, len(c.Initial))
	c.Restarts = cmp.Or(c.Restarts, 1)
	c.Iterations = cmp.Or(c.Iterations, 500)
	c.Tolerance = setting.ApplyDefault(c.Tolerance, 1e-6)
	c.Floor = setting.ApplyDefault(c.Floor, 1e-10)
	c.Movement = setting.ApplyDefault(c.Movement, 0)
	return c
}

// checkForm returns an error without the package prefix if the named parameter is neither zero nor a valid Form.
func checkForm(name string, form Form) error {
	if form != 0 && !form.isValid() {
		return fmt.Errorf("invalid %s %d", name, int(form))
	}
	return nil
}

// checkComponentCount returns an error without the package prefix if the named
// parameter is outside [minCount, maxComponents].
func checkComponentCount(name string, count, minCount int) error {
	if count < minCount || count > maxComponents {
		return fmt.Errorf("%s is %d, out of range [%d, %d]", name, count, minCount, maxComponents)
	}
	return nil
}
