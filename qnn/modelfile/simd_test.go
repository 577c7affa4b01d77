package modelfile

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/auto"
	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/dbnn"
	"github.com/qnnlab/qnnlab/qnn/gmm"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"github.com/qnnlab/qnnlab/qnn/nn"
)

func TestInvalidSIMDSettingFailsEveryModelType(t *testing.T) {
	if !qtest.RunInSubprocess(t, "QNNLAB_SIMD", "avx-2") { // the variable is read at process start
		return
	}
	iris := datasets.Iris()
	errs := []error{qtest.GetError(gmm.Config{K: 2}.Fit(t.Context(), iris))}
	for _, learner := range []qnn.Learner{nn.Config{}, nn.Config{Batch: 16}, gmm.ClassifierConfig{}, dbnn.Config{}, auto.Config{}} {
		errs = append(errs, qtest.GetError(learner.Learn(t.Context(), iris)))
	}
	for _, name := range version1KindNames {
		m := qtest.Must(Load(filepath.Join("testdata", "v1", name+".qnn")))
		errs = append(errs, qtest.GetError(m.PredictRow(make([]float64, len(m.Schema().Features)))))
	}
	for i, err := range errs {
		if err == nil || !strings.Contains(err.Error(), `invalid QNNLAB_SIMD "avx-2"`) {
			t.Errorf("call %d: error = %v, expected one that names QNNLAB_SIMD", i, err)
		}
	}
}
