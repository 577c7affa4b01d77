package paper

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/eval"
	"github.com/qnnlab/qnnlab/qnn/gmm"
	"github.com/qnnlab/qnnlab/qnn/internal/track"
	"github.com/qnnlab/qnnlab/qnn/nn"
	"gonum.org/v1/gonum/mat"
)

// An experiment pairs a block of published results with a data generator.
type experiment struct {
	published    Block
	generateData func(seed uint64) (runData, error)
}

// runData holds the datasets of one run, and the Bayes classifier if it is known.
type runData struct {
	train, validation, test *qnn.Dataset
	bayes                   *gmm.Classifier
}

func splitRunData(d *qnn.Dataset, bayes *gmm.Classifier, seed uint64) runData {
	train, validation, test := Split(d, seed)
	return runData{train, validation, test, bayes}
}

// runExperiments runs the experiments sequentially, and reports their combined
// progress.
func (p Protocol) runExperiments(ctx context.Context, title string, hasBayes bool, experiments []experiment) (*Study, error) {
	study := &Study{Title: title, Runs: p.Runs, Methods: p.getMethodNames()}
	switch {
	case p.Runs < 1:
		return nil, fmt.Errorf("paper: invalid Protocol.Runs %d: must be at least 1", p.Runs)
	case len(study.Methods) == 0:
		return nil, errors.New("paper: Protocol.Networks and Protocol.Mixtures are both empty")
	case hasBayes:
		study.Methods = append(study.Methods, bayesName)
	}
	fitsPerExperiment := p.Runs * len(study.Methods)
	ctx, progress := track.Start(ctx, qnn.Progress{Task: "Running " + title, Total: fitsPerExperiment * len(experiments), Unit: "fits"})
	defer progress.Finish()
	for i, e := range experiments {
		c, err := p.compareMethods(qnn.WithProgress(ctx, func(inner qnn.Progress) {
			progress.SetDone(i*fitsPerExperiment + inner.Done)
		}), e)
		if err != nil {
			return nil, fmt.Errorf("paper: %s: %w", e.published.Name, err)
		}
		study.Cases = append(study.Cases, c)
	}
	return study, nil
}

// compareMethods fits and scores every method in each run of e.
func (p Protocol) compareMethods(ctx context.Context, e experiment) (Case, error) {
	c := Case{Printed: e.published, Fits: make([][]Fit, len(p.Networks)+len(p.Mixtures))}
	for i := range c.Fits {
		c.Fits[i] = make([]Fit, p.Runs)
	}
	c.Networks, c.Mixtures = make([]*nn.Model, len(p.Networks)), make([]*gmm.Classifier, len(p.Mixtures))
	var err error
	c.Comparison, err = eval.Repeat(ctx, p.Runs, func(runIndex int) (eval.Trial, error) {
		seed := uint64(runIndex + 1)
		data, err := e.generateData(seed)
		// The paper reports means over seeds. Conditional on the data, the runs are independent.
		trial := eval.Trial{Train: data.train, Test: data.test, Independent: true}
		for i, config := range p.Networks {
			config.Seed, config.Validation = seed, data.validation
			trial.Learners = append(trial.Learners, eval.LearnerFunc(func(ctx context.Context, d *qnn.Dataset) (qnn.Classifier, error) {
				m, err := config.Fit(ctx, d)
				if err != nil {
					return nil, err
				}
				if c.Fits[i][runIndex].Steps = m.History().Steps; runIndex == 0 {
					c.Networks[i] = m
				}
				return m, nil
			}))
		}
		for i, mixture := range p.Mixtures {
			fit := &c.Fits[len(p.Networks)+i][runIndex]
			learn := func(ctx context.Context, d *qnn.Dataset) (qnn.Classifier, error) {
				m, err := mixture.fitClassifier(ctx, data, seed)
				if errors.Is(err, gmm.ErrSingular) {
					fit.Failure = err.Error()
					return newPriorClassifier(d)
				} else if err != nil {
					return nil, err
				}
				if fit.Steps = m.History().Steps; runIndex == 0 {
					c.Mixtures[i] = m
				}
				return m, nil
			}
			trial.Learners = append(trial.Learners, eval.Named(mixture.Name, eval.LearnerFunc(learn)))
		}
		if data.bayes != nil {
			trial.Learners = append(trial.Learners, eval.Named(bayesName, eval.Given{Model: data.bayes}))
		}
		return trial, err
	})
	return c, err
}

func (m Mixture) fitClassifier(ctx context.Context, data runData, seed uint64) (*gmm.Classifier, error) {
	m.Config.K, m.Config.Seed = len(data.train.Schema().Classes), seed
	mixture, err := m.Config.Fit(ctx, data.train)
	if err != nil {
		return nil, err
	}
	return mixture.CorrectOrder(data.validation)
}

// newPriorClassifier returns a classifier whose probabilities are the class
// frequencies of d with add-one smoothing, so it predicts the majority class.
func newPriorClassifier(d *qnn.Dataset) (qnn.Classifier, error) {
	schema := d.Schema()
	layer := nn.Layer{Neuron: nn.Conventional, W: mat.NewDense(len(schema.Features), len(schema.Classes), nil)}
	for _, rowCount := range d.Counts() {
		layer.B = append(layer.B, math.Log1p(float64(rowCount)))
	}
	return nn.New(schema, layer)
}
