package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/auto"
	"github.com/qnnlab/qnnlab/qnn/eval"
	"github.com/qnnlab/qnnlab/qnn/modelfile"
	"github.com/qnnlab/qnnlab/qnn/table"
	"github.com/spf13/pflag"
)

var fitCommand = command{
	name:     "fit",
	operands: "FILE",
	summary:  "train a classifier on a table, and save it",
	details: `Reads FILE, or standard input if FILE is -, and trains an ensemble on it as auto.Config
does. Prints how the file was read, the ensemble and its cross-validated report, and saves
the model for qnnlab predict. With a metric of the labels, such as f1, it also chooses the
decision threshold. --out replaces only a model file, and an interrupted fit saves nothing.`,
	defineFlags: func(flags *pflag.FlagSet, _ Files) action {
		var f fitter
		flags.StringVar(&f.modelPath, "out", "", "save the model in the file `MODEL` (required)")
		label := flags.String("label", "", "the `NAME` of the column to predict (default: the last)")
		flags.Func("metric", "the `METRIC` to optimize, by default the first of: "+strings.Join(listMetricNames(), ", "), func(name string) error {
			index := slices.Index(listMetricNames(), formatMetricName(name))
			if f.config.Metric = eval.StandardMetric(index); index < 0 {
				return fmt.Errorf("expected one of %s", strings.Join(listMetricNames(), ", "))
			}
			return nil
		})
		flags.StringVar(&f.positive, "positive", "", "the `CLASS` that --metric refers to (default: of two, the rarer)")
		flags.StringVar(&f.weightColumn, "weights", "", "the `NAME` of a column of row weights")
		flags.DurationVar(&f.config.TimeBudget, "time-budget", 0, "end the search after a `DURATION` such as 30s")
		flags.Uint64Var(&f.config.Folds.Seed, "seed", 0, "the random `SEED`")
		f.options = defineTableFlags(flags)
		flags.IntVar(&f.options.LabelColumn, "label-column", 0, "the `NUMBER` of the column to predict, from 1")
		flags.BoolVar(&f.options.SkipUnlabeled, "skip-unlabeled", false, "omit the rows whose label is missing")
		flags.StringSliceVar(&f.options.Text, "text", nil, "read the `COLUMNS` as categories")
		flags.StringSliceVar(&f.options.Numeric, "numeric", nil, "read the `COLUMNS` as numeric features")
		return func(ctx context.Context, operands []string) error {
			switch f.options.Label = *label; {
			case len(operands) != 1:
				return newUsageError("fit requires one file, but got %d", len(operands))
			case f.modelPath == "" || f.modelPath == "-":
				return newUsageError("fit requires --out with the path of a model file")
			case f.config.TimeBudget < 0:
				return newUsageError("invalid --time-budget %v; it must be positive", f.config.TimeBudget)
			}
			return f.fitModel(showProgress(ctx), operands[0])
		}
	},
}

// listMetricNames returns the value of --metric for each eval.StandardMetric.
func listMetricNames() (metricNames []string) {
	for metric := range eval.Brier + 1 {
		metricNames = append(metricNames, formatMetricName(metric.String()))
	}
	return metricNames
}

func formatMetricName(name string) string {
	return strings.TrimSuffix(strings.NewReplacer(" ", "-", "_", "-").Replace(strings.ToLower(name)), "-score")
}

type fitter struct {
	modelPath, weightColumn, positive string
	options                           *table.Options
	config                            auto.Config
}

func (f fitter) fitModel(ctx context.Context, inputPath string) error {
	if err := f.checkModelPath(); err != nil {
		return err
	}
	d, err := f.readDataset(ctx, inputPath)
	if err != nil {
		return err
	}
	fmt.Printf("%s: %d rows. %s\n\n", d.Name, len(d.Y), translateOptions(strings.Join(d.Notes, "\n")))
	if f.positive != "" {
		f.config.Metric = eval.ClassMetric{Class: f.positive, Metric: f.config.Metric}
	}
	selection, err := f.config.Select(ctx, d)
	if err != nil {
		return err
	}
	report := selection.Report
	if f.positive != "" && len(report.Classes) == 2 {
		report, _ = report.SelectClass(f.positive) // Select has checked the name
	}
	if err := modelfile.Save(f.modelPath, selection.Best); err != nil {
		return err
	}
	_, err = fmt.Printf("%v\n\nCross-validated report, on %d of the %d rows\n%v\n\nSaved the model to %s.\n", selection, report.Rows, selection.Rows, report, f.modelPath)
	return err
}

// checkModelPath fails before a long fit if the model cannot be saved, or would replace a file of another kind.
func (f fitter) checkModelPath() error {
	if strings.EqualFold(filepath.Ext(f.modelPath), ".onnx") {
		return newUsageError("--out %s: fit writes a qnnlab model file, which modelfile.ExportONNX converts", f.modelPath)
	}
	info, err := os.Stat(f.modelPath)
	switch {
	case err != nil:
		probe, err := os.CreateTemp(filepath.Dir(f.modelPath), ".qnnlab")
		if err != nil {
			return fmt.Errorf("--out %s: cannot write to its directory: %w", f.modelPath, errors.Unwrap(err))
		}
		return errors.Join(probe.Close(), os.Remove(probe.Name()))
	case info.IsDir():
		return fmt.Errorf("--out %s is a directory, expected the path of a file", f.modelPath)
	case info.Size() > 0:
		if _, err := modelfile.Load(f.modelPath); errors.Is(err, modelfile.ErrNotModel) {
			return fmt.Errorf("--out %s exists and is not a model file, so it is not replaced", f.modelPath)
		}
	}
	return nil
}

func (f fitter) readDataset(ctx context.Context, path string) (*qnn.Dataset, error) {
	input, inputName, err := openInput(ctx, path)
	if err != nil {
		return nil, err
	}
	defer input.Close() //nolint:errcheck // read-only
	d, err := table.ReadFrom(ctx, input, *f.options)
	if err != nil {
		return nil, convertTableError(inputName, err)
	} else if f.weightColumn != "" && strings.EqualFold(d.Label, f.weightColumn) {
		return nil, newUsageError("the column %q of --weights is the label; name another with --label", d.Label)
	} else if d.Y == nil {
		return nil, fmt.Errorf("%s has no label column; name it with --label. %s", inputName, translateOptions(strings.Join(d.Notes, " ")))
	}
	if d.Name = filepath.Base(inputName); f.weightColumn != "" {
		d = d.ChooseWeights(f.weightColumn)
		d.Notes = append(d.Notes, fmt.Sprintf("The rows are weighted by %s.", f.weightColumn))
	}
	return d, d.Err
}
