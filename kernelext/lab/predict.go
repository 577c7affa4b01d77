package lab

import (
	"context"
	"os"

	"github.com/qnnlab/qnnlab/qnn/modelfile"
	"github.com/qnnlab/qnnlab/qnn/table"
	"github.com/spf13/pflag"
)

var predictCommand = command{
	name:     "predict",
	operands: "MODEL [FILE]",
	summary:  "write a model's predictions for a table as CSV",
	details: `Scores each row of FILE, or of standard input if FILE is - or absent, and writes CSV to
standard output: the identifiers, the columns of --keep, the predicted class and its
probabilities. Columns are matched to the model's by name. A row with a category that
the model lacks is marked in the column unknown_categories. A summary goes to standard
error. Memory does not grow with the rows, except for xlsx, LIBSVM and piped Parquet.`,
	defineFlags: func(flags *pflag.FlagSet, _ Files) action {
		keep := flags.StringSlice("keep", nil, "also copy the `COLUMNS`, separated by commas, to the output")
		options := defineTableFlags(flags)
		return func(ctx context.Context, operands []string) error {
			if len(operands) == 1 && !isTerminal(os.Stdin) {
				operands = append(operands, "-")
			} else if len(operands) != 2 {
				return newUsageError("predict requires a model file, and a table in a file or on standard input")
			}
			return predictRows(ctx, operands[0], operands[1], table.StreamOptions{Options: *options, Keep: *keep})
		}
	},
}

func predictRows(ctx context.Context, modelPath, inputPath string, options table.StreamOptions) error {
	model, err := modelfile.Load(modelPath)
	if err != nil {
		return err
	}
	input, inputName, err := openInput(ctx, inputPath)
	if err != nil {
		return err
	}
	defer input.Close() //nolint:errcheck // read-only
	if file, ok := input.(*os.File); ok {
		inputInfo, _ := file.Stat()
		if outputInfo, err := os.Stdout.Stat(); err == nil && os.SameFile(inputInfo, outputInfo) {
			return newUsageError("standard output is the input file %s", inputName)
		}
	}
	if !isTerminal(os.Stdout) { // there the rows show the progress
		ctx = showProgress(ctx)
	}
	summary, err := table.PredictStream(ctx, model, input, os.Stdout, options)
	if err != nil {
		return convertTableError(inputName, err)
	}
	logger.Print(summary)
	return nil
}
