// Package eval scores classifiers and compares the learners that fit them.
//
//   - [Score] evaluates one model on one test set.
//   - [Compare] cross-validates learners on the same [Folds], and [CompareAcross]
//     does so on several datasets.
//   - [Repeat] evaluates them on user-defined trials, such as a new synthetic
//     dataset or split for each run.
//   - A [Grid] selects hyperparameters by cross-validated grid search. It is also
//     a learner, so passing it to Compare is nested cross-validation.
//   - A [Metric] ranks comparisons and grids. [ChooseThreshold] and [CalibrateProbabilities]
//     adjust a fitted model.
//   - [ComputeImportance], [ComputePartialDependence] and [ComputeLearningCurve] explain one.
//
// Fits run in parallel. Every result except the timings is independent of the
// number of cores. A learner receives only its training rows, so the test rows
// leak into neither scaling nor model selection. A canceled call returns an
// error and no result.
package eval
