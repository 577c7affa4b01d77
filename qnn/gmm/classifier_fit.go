package gmm

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/fitted"
	"github.com/qnnlab/qnnlab/qnn/internal/setting"
	"github.com/qnnlab/qnnlab/qnn/internal/track"
)

// A ClassifierConfig describes a classifier with a mixture for each class.
// A zero field selects its default.
//
// A component with n rows and the sample covariance S gets the covariance
//
//	(n·S + Pooling·T) / (n + Pooling),  where T = (1 - Shrinkage)·P + Shrinkage·V,
//
// P is the pooled within-class covariance, and the diagonal matrix V holds the variances of the columns.
//
// With K = 1 every feature is Gaussian, which is quadratic discriminant analysis. With more components, a column
// is categorical within each if it is text, has two values, or has one value in at least half of its cells.
type ClassifierConfig struct {
	// K is the number of components in each class, limited to the number of its distinct rows.
	//
	// By default, cross-validation chooses K, and Pooling and Shrinkage unless they are set. A larger
	// class then gets more components, and the mixtures of up to four EM runs are averaged.
	K int

	Form Form // within each class; default Full

	// Pooling is the weight of T, in rows. If K is set, the default is the number of Gaussian features.
	// qnn.Off gives the maximum-likelihood fit, and math.Inf(1) linear discriminant analysis.
	Pooling float64

	Shrinkage float64 // at most 1; qnn.Off for 0; if K is set, the default is 0.05

	// Standardize scales the features by the mean and standard deviation of all their
	// cells, and clips none. The default is [qnn.Dataset.FitRobustScaler].
	Standardize bool

	Seed uint64 // selects the random numbers; equal seeds give equal results
}

// Learn calls Fit. It implements [qnn.Learner].
func (c ClassifierConfig) Learn(ctx context.Context, d *qnn.Dataset) (qnn.Classifier, error) {
	return fitted.ToClassifier(c.Fit(ctx, d))
}

// Fit fits a mixture to the rows of each class. Missing cells, here and in
// prediction, are filled with the means of d's columns. If ctx is done after each
// class has a mixture, Fit returns the best classifier so far with the error.
func (c ClassifierConfig) Fit(ctx context.Context, d *qnn.Dataset) (*Classifier, error) {
	ctx, progress := track.Start(ctx, qnn.Progress{Task: "Fitting a mixture to each class", Unit: "classes"})
	defer progress.Finish()
	c.Pooling, c.Form = min(c.Pooling, math.MaxFloat64), cmp.Or(c.Form, Full) // +Inf is valid
	d = fitted.DropZeroWeightRows(d)
	if err := cmp.Or(c.validateFields(), d.ValidateForTraining()); err != nil {
		return nil, err
	}
	scaler, err := fitted.FitScaler(d, c.Standardize)
	if err != nil {
		return nil, err
	}
	settings := hyperparameters{isMixed: c.K > 1, componentCount: c.K, smoothing: 1}
	if c.K == 0 {
		if settings, err = c.tuneHyperparameters(ctx, d, scaler, progress); err != nil {
			return nil, wrapContextError(err)
		}
	}
	all, err := c.newTrainer(ctx, d, scaler, settings.isMixed)
	if err != nil {
		return nil, wrapContextError(err)
	}
	t, err := newClassifierTrainer(ctx, all, d.Y, d.Schema(), c)
	if err != nil {
		return nil, wrapContextError(err)
	}
	if c.K > 0 {
		settings = c.overrideHyperparameters(settings, float64(t.featureCount), defaultShrinkage)
	} else {
		settings.runCount = t.chooseRunCount(settings)
	}
	progress.Update(func(report *qnn.Progress) {
		report.Done, report.Total, report.Unit = 0, len(t.classTrainers), "classes"
	})
	classifier, err := t.fitClassifier(ctx, settings, progress.IncrementDone)
	return classifier, wrapContextError(err)
}

const defaultShrinkage = 0.05

// classifierLevelRule is narrower than clusteringLevelRule, since the prior keeps a component from collapsing onto a value.
var classifierLevelRule = levelRule{maxValueCount: 2, minExtremeShare: 0.5}

// newTrainer returns the trainer for all rows of d, with categorical columns if isMixed is true.
func (c ClassifierConfig) newTrainer(ctx context.Context, d *qnn.Dataset, scaler qnn.Scaler, isMixed bool) (*trainer, error) {
	return Config{Form: c.Form, Continuous: !isMixed}.applyDefaults().newTrainer(ctx, d, scaler, classifierLevelRule)
}

// overrideHyperparameters returns h with the Pooling and Shrinkage of c, or with the given ones where those are zero.
func (c ClassifierConfig) overrideHyperparameters(h hyperparameters, pooling, shrinkage float64) hyperparameters {
	h.pooling, h.shrinkage = setting.ApplyDefault(c.Pooling, pooling), setting.ApplyDefault(c.Shrinkage, shrinkage)
	return h
}

func (c ClassifierConfig) validateFields() error {
	err := cmp.Or(
		checkForm("ClassifierConfig.Form", c.Form),
		checkComponentCount("ClassifierConfig.K", c.K, 0),
		setting.CheckPositiveOrOff("ClassifierConfig.Shrinkage", c.Shrinkage),
		setting.CheckPositiveOrOff("ClassifierConfig.Pooling", c.Pooling),
	)
	if err != nil {
		return fmt.Errorf("gmm: %w", err)
	}
	if c.Shrinkage > 1 {
		return fmt.Errorf("gmm: ClassifierConfig.Shrinkage is %g, but must be at most 1", c.Shrinkage)
	}
	return nil
}
