package paper

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/gmm"
	"github.com/qnnlab/qnnlab/qnn/nn"
	"github.com/qnnlab/qnnlab/qnn/synth"
)

// A Protocol specifies the methods and the run count of an experiment of Qi and
// Wang. Runs are numbered from 1, and the run number seeds the problem, the split
// and the initializations.
type Protocol struct {
	Networks []nn.Config // each run sets Seed and Validation
	Mixtures []Mixture
	Runs     int
}

// A Mixture is the paper's EM classifier: it clusters the training rows without
// their labels, and assigns clusters to classes by Algorithm 1 on the validation
// rows. A Mixture whose Name is "EM" is compared with the published EM row.
type Mixture struct {
	Name   string
	Config gmm.Config // each run sets Seed, and sets K to the class count
}

// Illustrative runs the experiment of Table 1 on problem, typically from
// synth.Config.Illustrative. The paper uses one run.
func (p Protocol) Illustrative(ctx context.Context, problem *synth.Problem) (*Study, error) {
	switch {
	case problem == nil:
		return nil, errors.New("paper: problem is nil")
	case problem.Bayes == nil:
		return nil, errors.New("paper: problem.Bayes is nil")
	}
	return p.runExperiments(ctx, "Table 1", true, []experiment{{published: Table1(), generateData: func(seed uint64) (runData, error) {
		return splitRunData(problem.Data, problem.Bayes, seed), nil
	}}})
}

// Systematic runs the experiment of Table 2, with a new problem for each run of
// each of its four settings. scale is the synth.Config.Scale of the problems. The
// paper uses 50 runs and a scale of 1.
func (p Protocol) Systematic(ctx context.Context, scale float64) (*Study, error) {
	var experiments []experiment
	for i, published := range Table2() {
		generateData := func(seed uint64) (runData, error) {
			problem, err := synth.Config{Features: table2Shapes[i][0], Classes: table2Shapes[i][1], Scale: scale, Seed: seed}.Systematic()
			if err != nil {
				return runData{}, err
			}
			return splitRunData(problem.Data, problem.Bayes, seed), nil
		}
		experiments = append(experiments, experiment{published: published, generateData: generateData})
	}
	return p.runExperiments(ctx, "Table 2", true, experiments)
}

// RealData runs the experiment of Table 4 on the named datasets, or on all three
// if datasetNames is empty. Yeast is partitioned by Split. The others use their
// predefined test sets, and hold out 30% of the training rows for validation. The
// paper uses 20 runs. An unavailable dataset is not an error, and is listed in
// Study.Unavailable.
func (p Protocol) RealData(ctx context.Context, datasetNames ...string) (*Study, error) {
	table := Table4()
	if _, err := selectByName(table, datasetNames, func(b Block) string { return b.Name }); err != nil {
		return nil, err
	}
	var experiments []experiment
	var unavailable []Absence
	for _, published := range table {
		if len(datasetNames) > 0 && !slices.Contains(datasetNames, published.Name) {
			continue
		}
		switch split, err := loadRealDataset(ctx, published.Name); {
		case err == nil:
			experiments = append(experiments, experiment{published: published, generateData: func(seed uint64) (runData, error) {
				if split.Test == nil {
					return splitRunData(split.Train, nil, seed), nil
				}
				train, validation := splitIgnoringGroups(split.Train, 0.7, seed)
				return runData{train, validation, split.Test, nil}, nil
			}})
		case errors.Is(err, datasets.ErrUnavailable) && ctx.Err() == nil:
			unavailable = append(unavailable, Absence{published, err.Error()})
		default:
			return nil, err
		}
	}
	study, err := p.runExperiments(ctx, "Table 4", false, experiments)
	if err != nil {
		return nil, err
	}
	study.Unavailable = unavailable
	return study, nil
}

// loadRealDataset loads a dataset of Table 3. Test is nil for yeast.
func loadRealDataset(ctx context.Context, name string) (datasets.Split, error) {
	switch name {
	case "pendigits":
		return datasets.Pendigits(ctx)
	case "isolet":
		return datasets.Isolet(ctx)
	}
	d, err := datasets.Load(ctx, name)
	return datasets.Split{Train: d}, err
}

// getMethodNames returns the names of the networks and mixtures, such as "C(D-10-K)".
func (p Protocol) getMethodNames() (methodNames []string) {
	for _, c := range p.Networks {
		var name strings.Builder
		name.WriteString(map[nn.Neuron]string{nn.Conventional: "C", nn.Quadratic: "Q"}[c.Neuron] + "(D-")
		for _, width := range c.Hidden {
			fmt.Fprintf(&name, "%d-", width)
		}
		if name.WriteString("K)"); c.Rank > 1 {
			fmt.Fprintf(&name, " rank %d", c.Rank)
		}
		methodNames = append(methodNames, name.String())
	}
	for _, m := range p.Mixtures {
		methodNames = append(methodNames, m.Name)
	}
	return methodNames
}
