package matrixjson_test

import (
	"encoding/json"
	jsonv2 "encoding/json/v2"
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/dbnn"
	"github.com/qnnlab/qnnlab/qnn/eval"
	"github.com/qnnlab/qnnlab/qnn/gmm"
	"github.com/qnnlab/qnnlab/qnn/internal/matrixjson"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"github.com/qnnlab/qnnlab/qnn/nn"
	"github.com/qnnlab/qnnlab/qnn/table"
	"gonum.org/v1/gonum/mat"
)

func TestEveryPublicMatrixIsEncoded(t *testing.T) {
	cells := []float64{1, 2, 2, math.NaN()}
	dense, symmetric := mat.NewDense(2, 2, cells), mat.NewSymDense(2, cells)
	for _, value := range []any{
		qnn.Dataset{X: dense}, qnn.Component{Covariance: symmetric}, &table.Predictions{Probabilities: dense},
		nn.Layer{W: dense}, nn.Product{Wr: dense}, nn.Form{A: symmetric}, dbnn.Subnet{W: dense}, &eval.Surface{Accuracy: dense},
	} {
		for _, text := range [][]byte{qtest.Must(json.Marshal(value)), qtest.Must(jsonv2.Marshal(value))} {
			if !strings.Contains(string(text), `:[[1,2],[2,null]]`) {
				t.Errorf("%T is encoded as %s, without its matrix", value, text)
			}
		}
	}
}

func TestPredictionsRoundTrip(t *testing.T) {
	iris := datasets.Iris()
	expected := qtest.Must(table.Predict(qtest.Must(nn.Config{}.Fit(t.Context(), iris)), iris))
	var actual *table.Predictions
	if err := json.Unmarshal(qtest.Must(json.Marshal(expected)), &actual); err != nil || !reflect.DeepEqual(actual, expected) {
		t.Errorf("decoded %v with error %v, expected %v", actual, err, expected)
	}
	if err := json.Unmarshal([]byte(`{"Probabilities":[[null]]}`), actual); err != nil || !math.IsNaN(actual.Probabilities.At(0, 0)) {
		t.Errorf("null was not decoded as NaN (error %v)", err)
	}
	if err := json.Unmarshal([]byte(`{"Probabilities":[[1,0],[1]]}`), actual); err == nil || !strings.Contains(err.Error(), "row 2 has 1 columns") {
		t.Errorf("error = %v, expected one for the short row", err)
	}
}

func TestModelsHaveNoJSONForm(t *testing.T) {
	for _, model := range []any{new(nn.Model), new(gmm.Model), new(gmm.Classifier), new(dbnn.Model)} {
		if text, err := json.Marshal(model); !errors.Is(err, matrixjson.ErrModel) {
			t.Errorf("%T is encoded as %s with error %v, expected ErrModel", model, text, err)
		}
	}
}
