package modelfile

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/eval"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"github.com/qnnlab/qnnlab/qnn/nn"
	"github.com/qnnlab/qnnlab/qnn/table"
	"gonum.org/v1/gonum/mat"
)

// callWithArguments calls function, passing for each parameter the first assignable
// value of candidates, or else the zero value. It returns the recovered panic
// value or the function's error result, if any.
func callWithArguments(function reflect.Value, candidates []any) (panicValue any, err error) {
	var arguments []reflect.Value
	for parameter := range function.Type().Ins() {
		argument := reflect.Zero(parameter)
		if i := slices.IndexFunc(candidates, func(c any) bool { return reflect.TypeOf(c).AssignableTo(parameter) }); i >= 0 {
			argument = reflect.ValueOf(candidates[i])
		}
		arguments = append(arguments, argument)
	}
	defer func() { panicValue = recover() }()
	call := function.Call
	if function.Type().IsVariadic() {
		call = function.CallSlice
	}
	for _, result := range call(arguments) {
		if resultErr, ok := result.Interface().(error); ok {
			err = resultErr
		}
	}
	return nil, err
}

func TestUnfittedModelMethodsReturnErrNotFitted(t *testing.T) {
	d := makeEdgeCaseDataset(1).DropIncomplete()
	for kindIndex, model := range newEmptyModels() {
		_, body := parseFile(encodeModel(getExamples()[kindNames[kindIndex]]))
		arguments := []any{t.Context(), d, d.X, d.X.RawRowView(0), body, 1}
		modelType := reflect.TypeOf(model)
		for method := range modelType.Methods() {
			receivers := map[string]reflect.Value{"nil": reflect.Zero(modelType), "zero": reflect.New(modelType.Elem())}
			returnsError := slices.Contains(slices.Collect(method.Type.Outs()), reflect.TypeFor[error]())
			for name, receiver := range receivers {
				isDecoder := method.Name == "UnmarshalBinary" && name == "zero"
				// MarshalJSON returns the same error for every model, fitted or not.
				expectNotFitted := returnsError && !isDecoder && method.Name != "MarshalJSON"
				switch panicValue, err := callWithArguments(receiver.Method(method.Index), arguments); {
				case panicValue != nil:
					t.Errorf("%s %v: %s panicked: %v", name, modelType, method.Name, panicValue)
				case expectNotFitted && !errors.Is(err, qnn.ErrNotFitted):
					t.Errorf("%s %v: %s: error = %v, expected qnn.ErrNotFitted", name, modelType, method.Name, err)
				case isDecoder && err != nil:
					t.Errorf("%s %v: %s: error = %v, expected nil", name, modelType, method.Name, err)
				}
			}
		}
	}
}

// expectSeparateCallResults checks that eval.Score and table.Predict give exactly
// the results of separate calls of m.Predict and m.Probabilities. The labels of d
// must index the classes of m.
func expectSeparateCallResults(t *testing.T, m qnn.Classifier, d *qnn.Dataset) {
	t.Helper()
	labels, probabilities := qtest.Must(m.Predict(d)), qtest.Must(m.Probabilities(d))
	classes := m.Schema().Classes
	expectedConfusion := make([][]int, len(classes))
	for k := range classes {
		expectedConfusion[k] = make([]int, len(classes))
	}
	var expectedLabels []string
	totalLogLoss := 0.0
	for i, label := range labels {
		expectedLabels = append(expectedLabels, classes[label])
		expectedConfusion[d.Y[i]][label]++
		totalLogLoss -= math.Log(max(probabilities.At(i, d.Y[i]), 0x1p-52))
	}

	predictions := qtest.Must(table.Predict(m, d))
	if !slices.Equal(predictions.Labels, expectedLabels) {
		t.Errorf("table.Predict: Labels = %q, expected %q", predictions.Labels, expectedLabels)
	}
	if !mat.Equal(predictions.Probabilities, probabilities) {
		t.Errorf("table.Predict: Probabilities = %v, expected %v", predictions.Probabilities, probabilities)
	}
	report := qtest.Must(eval.Score(m, d))
	if !reflect.DeepEqual(report.Confusion, expectedConfusion) {
		t.Errorf("eval.Score: Confusion = %v, expected %v", report.Confusion, expectedConfusion)
	}
	if expected := totalLogLoss / float64(len(labels)); report.LogLoss != expected {
		t.Errorf("eval.Score: LogLoss = %v, expected %v", report.LogLoss, expected)
	}
}

func TestJointPredictionMatchesSeparateCalls(t *testing.T) {
	for name, m := range getExamples() {
		t.Run(name, func(t *testing.T) {
			d := makeEdgeCaseDataset(2).DropIncomplete()
			d.Classes = m.Schema().Classes // the classes of a mixture are its components
			for i := range d.Y {
				d.Y[i] %= len(d.Classes)
			}
			expectSeparateCallResults(t, m, d)
		})
	}
}

// rotatedNetwork overrides Predict to return the class after the predicted one.
type rotatedNetwork struct{ *nn.Model }

func (r rotatedNetwork) Predict(x mat.Matrix) ([]int, error) {
	labels, err := r.Model.Predict(x)
	classCount := len(r.Schema().Classes)
	for i, label := range labels {
		labels[i] = (label + 1) % classCount
	}
	return labels, err
}

func TestOverriddenPredictIsCalled(t *testing.T) {
	m, d := rotatedNetwork{getExamples()["network"].(*nn.Model)}, makeEdgeCaseDataset(2)
	expectSeparateCallResults(t, m, d)
	expectSeparateCallResults(t, &m, d)
}

// stubClassifier returns fixed outputs for any input.
type stubClassifier struct {
	schema        qnn.Schema
	labels        []int
	probabilities *mat.Dense
}

func (s stubClassifier) Schema() qnn.Schema { return s.schema }

func (s stubClassifier) Predict(mat.Matrix) ([]int, error) { return s.labels, nil }

func (s stubClassifier) Probabilities(mat.Matrix) (*mat.Dense, error) { return s.probabilities, nil }

func TestInvalidModelOutputsAreRejected(t *testing.T) {
	d := &qnn.Dataset{X: mat.NewDense(3, 1, nil), Y: []int{0, 1, 1}, Classes: []string{"a", "b"}}
	makeUniform := func(rowCount, classCount int) *mat.Dense {
		return mat.NewDense(rowCount, classCount, slices.Repeat([]float64{1 / float64(classCount)}, rowCount*classCount))
	}
	for name, c := range map[string]struct {
		labels        []int
		probabilities *mat.Dense
		isValid       bool
	}{
		"valid outputs":                       {[]int{0, 1, 0}, makeUniform(3, 2), true},
		"too few labels":                      {[]int{0, 1}, makeUniform(3, 2), false},
		"too few labels and probability rows": {[]int{0, 1}, makeUniform(2, 2), false},
		"nil labels and probabilities":        {nil, nil, false},
		"negative label":                      {[]int{0, -1, 0}, makeUniform(3, 2), false},
		"label above the range":               {[]int{0, 2, 0}, makeUniform(3, 2), false},
		"nil probabilities":                   {[]int{0, 1, 0}, nil, false},
		"empty probabilities":                 {[]int{0, 1, 0}, new(mat.Dense), false},
		"too few probability rows":            {[]int{0, 1, 0}, makeUniform(2, 2), false},
		"too many probability rows":           {[]int{0, 1, 0}, makeUniform(4, 2), false},
		"too few probability columns":         {[]int{0, 0, 0}, makeUniform(3, 1), false},
		"too many probability columns":        {[]int{0, 1, 0}, makeUniform(3, 3), false},
	} {
		t.Run(name, func(t *testing.T) {
			m := stubClassifier{d.Schema(), c.labels, c.probabilities}
			for functionName, function := range map[string]any{"eval.Score": eval.Score, "table.Predict": table.Predict} {
				switch panicValue, err := callWithArguments(reflect.ValueOf(function), []any{m, d}); {
				case panicValue != nil:
					t.Errorf("%s panicked: %v", functionName, panicValue)
				case (err == nil) != c.isValid:
					t.Errorf("%s: error = %v, expected an error: %t", functionName, err, !c.isValid)
				}
			}
		})
	}
}
