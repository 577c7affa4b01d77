package paper

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/eval"
	"github.com/qnnlab/qnnlab/qnn/gmm"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"github.com/qnnlab/qnnlab/qnn/nn"
	"github.com/qnnlab/qnnlab/qnn/synth"
	"gonum.org/v1/gonum/mat"
)

// newShortProtocol returns the paper's methods, with the networks limited to
// maxSteps steps.
func newShortProtocol(maxSteps, runCount int) Protocol {
	training := RepeatedTraining()
	training.Steps = maxSteps
	return Protocol{Networks(training), []Mixture{{"EM", EM()}}, runCount}
}

func assertContains(t *testing.T, text string, substrings ...string) {
	t.Helper()
	normalized := strings.Join(strings.Fields(text), " ")
	for _, substring := range substrings {
		if !strings.Contains(normalized, substring) || strings.Contains(normalized, "NaN") {
			t.Errorf("expected %q and no NaN in\n%s", substring, text)
		}
	}
}

// The time ratios quoted in the paper's text are derived from its tables.
func TestPublishedTablesMatchQuotedTimeRatios(t *testing.T) {
	for _, c := range []struct {
		blocks               []Block
		timeRatio, tolerance float64
	}{{[]Block{Table1()}, 0.07, 0.01}, {Table2(), 0.2682, 0.0001}, {Table4(), 0.5, 0.05}} {
		var timeRatios eval.Sample
		for _, b := range c.blocks {
			quadratic, conventional := b.Entries[quadraticName], b.Entries[hidden100Name]
			if timeRatios = append(timeRatios, quadratic.Seconds/conventional.Seconds); quadratic.Accuracy <= conventional.Accuracy {
				t.Errorf("%s: Q = %v and C = %v, expected a higher accuracy for Q", b.Name, quadratic, conventional)
			}
		}
		if math.Abs(timeRatios.Mean()-c.timeRatio) > c.tolerance {
			t.Errorf("%s: mean time ratio = %g, expected %g", c.blocks[0].Name, timeRatios.Mean(), c.timeRatio)
		}
	}
}

func TestPresetSplitAndEarlyStopping(t *testing.T) {
	train, validation, test := Split(synth.Circles(200, 0.4, 1), 1)
	if rowCounts := []int{len(train.Y), len(validation.Y), len(test.Y)}; !slices.Equal(rowCounts, []int{100, 40, 60}) {
		t.Errorf("row counts = %v, expected [100 40 60]", rowCounts)
	}
	for checkInterval, training := range map[int]nn.Config{1: Training(), 500: RepeatedTraining()} {
		training.Validation = validation
		m := qtest.Must(Networks(training)[2].Fit(t.Context(), train))
		curve := m.History().Curves[1]
		minLossStep, finalLoss := curve.Steps[slices.Index(curve.Values, slices.Min(curve.Values))], curve.Values[len(curve.Values)-1]
		if curve.Steps[1] != checkInterval || m.History().Steps != minLossStep+500 {
			t.Errorf("first check at step %d and stop at step %d, expected %d and %d", curve.Steps[1], m.History().Steps, checkInterval, minLossStep+500)
		}
		if modelLoss := qtest.Must(eval.Score(m, validation)).LogLoss; math.Abs(modelLoss-finalLoss) > 1e-3*finalLoss {
			t.Errorf("model loss = %g, expected the final loss %g", modelLoss, finalLoss)
		}
	}
}

func TestSystematicMatchesDirectFits(t *testing.T) {
	var lastProgress qnn.Progress
	ctx := qnn.WithProgress(t.Context(), func(p qnn.Progress) {
		if p.Done < lastProgress.Done || lastProgress.Finished {
			t.Errorf("progress %+v after %+v, expected non-decreasing Done and no report after Finished", p, lastProgress)
		}
		lastProgress = p
	})
	p := newShortProtocol(50, 2)
	s := qtest.Must(p.Systematic(ctx, 0.02))
	if !lastProgress.Finished || lastProgress.Done != 48 || lastProgress.Total != 48 {
		t.Errorf("last progress = %+v, expected Finished with 48 of 48 done", lastProgress)
	}

	problem := qtest.Must(synth.Config{Features: 3, Classes: 5, Scale: 0.02, Seed: 2}.Systematic())
	train, validation, test := Split(problem.Data, 2)
	network, em := p.Networks[3], EM()
	network.Seed, network.Validation, em.Seed, em.K = 2, validation, 2, 5
	bayesAccuracy := qtest.Must(eval.Score(problem.Bayes, test)).Accuracy
	for method, m := range map[string]qnn.Classifier{
		"Q(D-K)": qtest.Must(network.Fit(t.Context(), train)),
		"EM":     qtest.Must(qtest.Must(em.Fit(t.Context(), train)).CorrectOrder(validation)),
	} {
		if actual, expected := s.Shortfalls(method)[3], 100*(bayesAccuracy-qtest.Must(eval.Score(m, test)).Accuracy); actual != expected {
			t.Errorf("Shortfalls(%q)[3] = %g, expected %g from a direct fit", method, actual, expected)
		}
	}
	if s.Shortfalls("SVM") != nil {
		t.Error("Shortfalls of an unknown method is not nil")
	}
	assertContains(t, s.String(), "D = 3, K = 5 C(3-5) 84.72 ± 10.32", "C(2-100-8) 88.06 ± 3.70", "EM 82.86 ± 5.32", "Bayes –")
	assertContains(t, s.TimeClaim().String(), "mean 26.83")
}

func TestIllustrativeMethodsApproachBayesAccuracy(t *testing.T) {
	problem := qtest.Must(synth.Config{Scale: 0.2, Seed: 1}.Illustrative())
	p := Protocol{[]nn.Config{{Penalty: qnn.Off}, {Rank: 2, Hidden: []int{3}, Steps: 1}}, []Mixture{{"EM", EM()}}, 1}
	s := qtest.Must(p.Illustrative(t.Context(), problem))
	if expected := []string{"Q(D-K)", "Q(D-3-K) rank 2", "EM", "Bayes"}; !slices.Equal(s.Methods, expected) {
		t.Errorf("Methods = %q, expected %q", s.Methods, expected)
	}
	if c := s.Cases[0]; s.Shortfalls("Q(D-K)")[0] > 0.2 || s.Shortfalls("EM")[0] > 0.2 || c.Networks[0].Parameters() != 27 || c.Mixtures[0].Parameters() != 17 {
		t.Errorf("expected shortfalls <= 0.2, 27 network parameters and 17 mixture parameters in\n%v", s)
	}
	assertContains(t, s.AccuracyClaim().String(), "+0.01 – – the protocol lacks one of the two")
}

func TestFailedEMScoresAsMajorityClassifier(t *testing.T) {
	problem := qtest.Must(synth.Config{Scale: 0.01, Seed: 1}.Illustrative())
	problem.Data.X.SetCol(1, mat.Col(nil, 0, problem.Data.X)) // collinear features make the covariance singular
	s := qtest.Must(Protocol{Mixtures: []Mixture{{"EM", EM()}}, Runs: 2}.Illustrative(t.Context(), problem))
	_, _, test := Split(problem.Data, 1)
	if actual, expected := s.Cases[0].Comparison.Results[0].Accuracy[0], float64(test.Counts()[0])/float64(len(test.Y)); actual != expected {
		t.Errorf("accuracy = %g, expected the background class frequency %g", actual, expected)
	}
	assertContains(t, s.String(), "EM 91.86 failed", "EM failed in 2 of 2 runs", "singular")
}

func TestClaimVerdicts(t *testing.T) {
	for _, c := range []struct {
		accuracy                     eval.Sample
		seconds                      float64
		accuracyVerdict, timeVerdict string
	}{
		{eval.Sample{0.92, 0.92, 0.921}, 5, "3, 0, 0 Q is more accurate", "50.00 200 Q is quicker, about as printed"},
		{eval.Sample{0.88, 0.88, 0.881}, 8, "0, 0, 3 C is more accurate", "by less than printed"},
		{eval.Sample{0.88, 0.90, 0.93}, 1, "1, 1, 1 no clear difference", "by more than printed"},
		{eval.Sample{0.90, 0.90, 0.90}, 11, "0, 3, 0 no clear difference", "Q is not quicker"},
	} {
		s := Study{Runs: 3, Methods: []string{hidden100Name, quadraticName}, Cases: []Case{{
			Printed: Table4()[0], Fits: [][]Fit{{{Steps: 500}}, {{Steps: 1000}}},
			Comparison: &eval.Comparison{Results: []eval.Result{
				{Accuracy: eval.Sample{0.9, 0.9, 0.9}, Seconds: eval.Sample{10}}, {Accuracy: c.accuracy, Seconds: eval.Sample{c.seconds}},
			}},
		}}}
		assertContains(t, s.AccuracyClaim().String(), "yeast +1.30", c.accuracyVerdict)
		assertContains(t, s.TimeClaim().String(), "yeast 55.56", c.timeVerdict)
	}
}

func TestRealDataReportsUnavailableDatasets(t *testing.T) {
	t.Setenv("QNNLAB_DATA", t.TempDir())
	s := qtest.Must(newShortProtocol(1, 1).RealData(t.Context()))
	assertContains(t, s.String(), "yeast (unavailable) C(D-K) 57.17 ± 1.79 –", "isolet (unavailable)", "QNNLAB_DATA")
	assertContains(t, s.HTML(), "pendigits (unavailable)")
	assertContains(t, s.AccuracyClaim().String()+s.TimeClaim().String(), "isolet +0.54 – – the set is unavailable", "isolet 42.57")
}

func TestRealDataSizesMatchTable3(t *testing.T) {
	dataDirectory := filepath.Join("..", "..", "..", "shared", "data", "uci")
	if _, err := os.Stat(dataDirectory); err != nil {
		t.Skip("the UCI data directory does not exist")
	}
	t.Setenv("QNNLAB_DATA", dataDirectory)
	s := qtest.Must(Protocol{Networks: newShortProtocol(1, 1).Networks[:1], Runs: 1}.RealData(t.Context()))
	for i, size := range Table3() {
		if size.Test == 0 {
			size.Test = int(0.3 * float64(size.Train))
		}
		c := s.Cases[i]
		if rowCount := c.Comparison.Results[0].Reports[0].Rows; rowCount != size.Test || !slices.Equal(c.Networks[0].Sizes(), []int{size.Features, size.Classes}) {
			t.Errorf("layer sizes = %v and test row count = %d, expected those of %+v", c.Networks[0].Sizes(), rowCount, size)
		}
	}
}

func TestProtocolErrors(t *testing.T) {
	t.Setenv("QNNLAB_DATA", t.TempDir())
	ctx := t.Context()
	for expectedPattern, runStudy := range map[string]func() (*Study, error){
		"invalid Protocol.Runs 0":          func() (*Study, error) { return newShortProtocol(1, 0).Systematic(ctx, 0.01) },
		"Protocol.Mixtures are both empty": func() (*Study, error) { return Protocol{Runs: 1}.RealData(ctx) },
		"invalid Config.Scale -1":          func() (*Study, error) { return newShortProtocol(1, 1).Systematic(ctx, -1) },
		`invalid dataset name "iris"`:      func() (*Study, error) { return newShortProtocol(1, 1).RealData(ctx, "iris") },
		"problem is nil":                   func() (*Study, error) { return newShortProtocol(1, 1).Illustrative(ctx, nil) },
		"problem.Bayes is nil":             func() (*Study, error) { return newShortProtocol(1, 1).Illustrative(ctx, &synth.Problem{}) },
		"Restarts.* -2": func() (*Study, error) {
			return Protocol{nil, []Mixture{{"EM", gmm.Config{Restarts: -2}}}, 1}.Systematic(ctx, 0.01)
		},
	} {
		if s, err := runStudy(); s != nil || err == nil || !regexp.MustCompile("^paper: .*"+expectedPattern).MatchString(err.Error()) {
			t.Errorf("study = %v, %v, expected nil and an error of package paper that matches %q", s, err, expectedPattern)
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	cancel()
	if s, err := newShortProtocol(1, 1).Systematic(ctx, 0.01); s != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("canceled study = %v, %v, expected nil, %v", s, err, context.Canceled)
	}
}

func TestSplitIgnoresGroups(t *testing.T) {
	d := datasets.Iris()
	_, _, expected := Split(d, 1)
	d.Groups = d.Y
	if _, _, actual := Split(d, 1); !mat.Equal(actual, expected) || !slices.Equal(actual.Groups, actual.Y) {
		t.Errorf("with Groups the test set is\n%v\nexpected the same rows as without", actual)
	}
}
