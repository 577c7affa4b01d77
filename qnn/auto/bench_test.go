package auto

import (
	"context"
	"errors"
	"os"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/eval"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"github.com/qnnlab/qnnlab/qnn/synth"
)

// loadDataset calls load, which reads from the directory QNNLAB_DATA unless the dataset is bundled.
func loadDataset[T any](b *testing.B, load func(context.Context) (T, error)) T {
	if os.Getenv("QNNLAB_DATA") == "" {
		b.Setenv("QNNLAB_DATA", b.TempDir())
	}
	d, err := load(b.Context())
	if errors.Is(err, datasets.ErrUnavailable) {
		b.Skip(err)
	}
	return qtest.Must(d, err)
}

// BenchmarkSelect times Select, and reports the test accuracy of Best.
func BenchmarkSelect(b *testing.B) {
	generateMillionRows := func(context.Context) (datasets.Split, error) {
		train, test := qtest.Must(synth.Config{Scale: 32}.ZeroMean()).Data.Split(1000.0/1024, 1)
		return datasets.Split{Train: train, Test: test}, nil
	}
	runBenchmark := func(name string, load func(context.Context) (datasets.Split, error)) {
		b.Run(name, func(b *testing.B) {
			split := loadDataset(b, load)
			var s *Selection
			for b.Loop() {
				s = qtest.Must(Config{}.Select(b.Context(), split.Train))
			}
			b.ReportMetric(100*qtest.Must(eval.Score(s.Best, split.Test)).Accuracy, "%accuracy")
			b.Log(s.Best)
		})
	}
	runBenchmark("pendigits", datasets.Pendigits)
	runBenchmark("isolet", datasets.Isolet)
	runBenchmark("million", generateMillionRows)
}

// BenchmarkNested cross-validates Select with 8 outer folds, ignoring Groups.
func BenchmarkNested(b *testing.B) {
	for _, name := range []string{"wdbc", "glass", "ionosphere", "iris", "liver-disorders", "sonar", "vehicle", "vowel", "wine"} {
		b.Run(name, func(b *testing.B) {
			d := loadDataset(b, func(ctx context.Context) (*qnn.Dataset, error) { return datasets.Load(ctx, name) })
			d.Groups = nil
			for b.Loop() {
				c := qtest.Must(eval.Compare(b.Context(), d, eval.Folds{K: 8}, Config{}))
				b.ReportMetric(100*c.Results[0].Accuracy.Mean(), "%accuracy")
			}
		})
	}
}
