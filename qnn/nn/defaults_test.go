package nn

import (
	"context"
	"errors"
	"testing"

	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
)

// TestDefaultsOnRealData logs the figures in docs/performance.md. Its bounds
// allow for the rounding of other processors.
func TestDefaultsOnRealData(t *testing.T) {
	t.Setenv("QNNLAB_DATA", "../../../shared/data/uci")
	yeast, err := datasets.Yeast(t.Context())
	if errors.Is(err, datasets.ErrUnavailable) {
		t.Skip(err)
	}
	var meanAccuracy float64
	for seed := range uint64(20) {
		train, test := yeast.Split(0.7, seed+1)
		meanAccuracy += computeAccuracy(qtest.Must(Config{}.Fit(t.Context(), train)), test) / 20
	}
	if t.Logf("yeast: %.2f", 100*meanAccuracy); meanAccuracy < 0.58 {
		t.Errorf("yeast: mean accuracy = %g, expected >= 0.58", meanAccuracy)
	}
	for minAccuracy, load := range map[float64]func(context.Context) (datasets.Split, error){0.97: datasets.Pendigits, 0.955: datasets.Isolet} {
		split := qtest.Must(load(t.Context()))
		m := qtest.Must(Config{}.Fit(t.Context(), split.Train))
		actual := computeAccuracy(m, split.Test)
		if t.Logf("%s: %.2f, %v", split.Train.Name, 100*actual, m.History()); actual < minAccuracy {
			t.Errorf("%s: accuracy = %g, expected >= %g", split.Train.Name, actual, minAccuracy)
		}
	}
}
