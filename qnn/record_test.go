package qnn_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/auto"
	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/dbnn"
	"github.com/qnnlab/qnnlab/qnn/eval"
	"github.com/qnnlab/qnnlab/qnn/gmm"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"github.com/qnnlab/qnnlab/qnn/internal/simd"
	"github.com/qnnlab/qnnlab/qnn/nn"
	"github.com/qnnlab/qnnlab/qnn/synth"
	"github.com/qnnlab/qnnlab/qnn/table"
)

func makePenguinRecord() map[string]any {
	return map[string]any{"island": "Dream", "bill_length_mm": 44.5, "bill_depth_mm": 18, "flipper_length_mm": 195, "body_mass_g": 3900, "sex": "female", "year": 2008}
}

func TestPredictRecordMatchesBatch(t *testing.T) {
	d := datasets.Penguins()
	d.X.Set(5, 3, 1e4) // an outlier
	columns := qtest.Must(d.GetColumns())
	network := qtest.Must(nn.Config{}.Fit(t.Context(), d))
	report := qtest.Must(eval.Score(network, d))
	models := []qnn.Classifier{
		network, struct{ *nn.Model }{network}, qtest.Must(gmm.Config{K: 3}.Fit(t.Context(), d)),
		qtest.Must(eval.ChooseThreshold(qtest.Must(eval.CalibrateProbabilities(network, report)), report, eval.ClassMetric{Class: "Gentoo", Metric: eval.Costs{"not Gentoo": 0}})),
	}
	for _, l := range []qnn.Learner{nn.Config{Hidden: []int{20}, Steps: 20}, dbnn.Config{Basis: dbnn.Polynomial}, gmm.ClassifierConfig{K: 3}, gmm.ClassifierConfig{K: 1}, auto.Config{}} {
		models = append(models, qtest.Must(l.Learn(t.Context(), d)))
	}
	simd.ForEachImplementation(func(implementation string) {
		for _, m := range models {
			expected := qtest.Must(table.Predict(m, d))
			for i := range 60 {
				record := map[string]any{}
				for _, c := range columns {
					if c.Kind == qnn.NumericColumn {
						record[c.Name] = c.Numbers[i]
					} else {
						record[c.Name] = c.Text[i]
					}
				}
				actual := qtest.Must(qnn.PredictRecord(m, record))
				for k, class := range expected.Classes {
					if actual.Class != expected.Labels[i] || !(math.Abs(actual.Probabilities[class]-expected.Probabilities.At(i, k)) < 1e-5) {
						t.Fatalf("%s, %T, row %d: prediction = %v, expected %s with %v", implementation, m, i+1, actual, expected.Labels[i], expected.Probabilities.RawRowView(i))
					}
				}
			}
		}
	})
}

func TestRecordSpellingsAgree(t *testing.T) {
	m := qtest.Must(nn.Config{Penalty: 1}.Fit(t.Context(), datasets.Penguins()))
	predictJSON := func(record any, options ...qnn.RecordOption) string {
		return string(qtest.Must(json.Marshal(qtest.Must(qnn.PredictRecord(m, record, options...)))))
	}
	type bill struct {
		BillLengthMM float32
		depth        *uint8 `qnn:"bill_depth_mm"`
	}
	type penguin struct {
		bill
		Island, Species string
		Flipper         int `json:"flipper_length_mm,omitempty"`
		cache           map[string]int
		Mass            sql.NullInt64 `qnn:"body_mass_g"`
		Sex             *string
		Year            json.Number
		Tags            []string `qnn:"-"`
	}
	value := penguin{bill{44.5, new(uint8(18))}, "Dream", "", 195, nil, sql.NullInt64{Int64: 3900, Valid: true}, new("female"), "2008", nil}
	text := map[string]string{"Island": " dream ", "bill length mm": "44.5", "bill-depth-mm": "18", "flipper_length_mm": "195", "body_mass_g": "3.9e3", "sex": "FEMALE", "year": "2008"}
	expected := predictJSON(makePenguinRecord())
	for _, record := range []any{value, &value, text, new(makePenguinRecord())} {
		if actual := predictJSON(record); actual != expected {
			t.Errorf("%T: prediction = %s, expected %s", record, actual, expected)
		}
	}
	record := makePenguinRecord()
	delete(record, "sex")
	delete(record, "year")
	expected = predictJSON(record, qnn.AllowAbsentColumns)
	for _, missing := range []any{nil, "", "?", "NA", math.NaN(), (*int)(nil), sql.NullString{}} {
		if record["sex"], record["year"] = missing, missing; predictJSON(record) != expected {
			t.Errorf("%#v is not a missing cell", missing)
		}
	}
}

func TestInvalidRecordsAreErrors(t *testing.T) {
	d := datasets.Penguins().AddColumn("status", func(r qnn.Row) string { return []string{"Married-civ-spouse", "Never-married"}[r.GetIndex()%2] })
	m := qtest.Must(nn.Config{Penalty: 1}.Fit(t.Context(), d))
	predictWith := func(key string, value any, options ...qnn.RecordOption) (qnn.Prediction, error) {
		record := makePenguinRecord()
		record["status"] = "Never-married"
		record[key] = value
		return qnn.PredictRecord(m, record, options...)
	}
	cyclic := map[string]any{}
	cyclic["a"] = cyclic
	categoryErr, columnErr := qtest.GetError(predictWith("status", "Married")), qtest.GetError(predictWith("iland", 1))
	qtest.ExpectErrors(t, map[string]error{
		`"Married": the nearest is "Married-civ-spouse"`: categoryErr,
		`"iland" in the record: the nearest is "island"`: columnErr,
		`has no column "status"`:                         qtest.GetError(qnn.PredictRecord(m, makePenguinRecord())),
		`column "year" twice`:                            qtest.GetError(predictWith("Year", 1)),
		`plain number, but the record has "old"`:         qtest.GetError(predictWith("year", "old")),
		"finite number":                                  qtest.GetError(predictWith("year", math.Inf(1))),
		"has type []int":                                 qtest.GetError(predictWith("year", []int{1})),
		`unknown column "a.a.a`:                          qtest.GetError(predictWith("a", cyclic)),
		"type []float64":                                 qtest.GetError(qnn.PredictRecord(m, []float64{1})),
		"type <nil>":                                     qtest.GetError(qnn.PredictRecord(m, nil)),
		"not fitted":                                     qtest.GetError(qnn.PredictRecord(new(nn.Model), cyclic)),
	})
	if !errors.Is(categoryErr, qnn.ErrUnknownCategory) || !errors.Is(columnErr, qnn.ErrUnknownColumn) {
		t.Errorf("errors %v and %v do not wrap their sentinels", categoryErr, columnErr)
	}
	if p := qtest.Must(predictWith("status", "Married", qnn.AllowUnknownCategories)); p.UnknownCategories["status"] != "Married" {
		t.Errorf("prediction = %v, expected the unknown category", p)
	}
	if _, err := predictWith("tags", []string{"a"}, qnn.AllowUnknownColumns); err != nil {
		t.Error(err)
	}
}

// A prediction service: POST a JSON object, and get the class and its probabilities.
func ExamplePredictRecord() {
	model, err := nn.Config{}.Fit(context.Background(), datasets.Penguins().SelectColumns("island", "bill_length_mm", "species")) // or modelfile.Load
	if err != nil {
		log.Fatal(err)
	}
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var record map[string]any
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<20)).Decode(&record); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		} else if prediction, err := qnn.PredictRecord(model, record); err != nil {
			http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		} else {
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(prediction)
		}
	})

	for _, body := range []string{`{"island": "Dream", "bill_length_mm": 51}`, `{"island": "Draem", "bill_length_mm": 51}`} {
		response := httptest.NewRecorder()
		handler.ServeHTTP(response, httptest.NewRequest(http.MethodPost, "/predict", strings.NewReader(body)))
		fmt.Println(response.Code, regexp.MustCompile(`\{"Adelie.*\n|;.*\n`).ReplaceAllString(response.Body.String(), "…"))
	}
	// Output:
	// 200 {"class":"Chinstrap","probabilities":…
	// 422 qnn: in column "island", unknown category "Draem": the nearest is "Dream"…
}

// BenchmarkPredictRecord uses a table of the shape of adult: 6 numeric columns, and 8 of text with 99 categories.
func BenchmarkPredictRecord(b *testing.B) {
	rng, record := rand.New(rand.NewPCG(1, 1)), map[string]any{}
	d := qtest.Must(synth.Config{Classes: 2, Features: 6, Scale: 0.1}.Systematic()).Data
	for _, name := range d.Features {
		record[name] = 1.5
	}
	for j, categoryCount := range []int{8, 16, 7, 14, 6, 5, 2, 41} {
		name := fmt.Sprint("text", j)
		d, record[name] = d.AddColumn(name, func(qnn.Row) string { return fmt.Sprint("c", rng.IntN(categoryCount)) }), "c1"
	}
	for _, l := range []qnn.Learner{nn.Config{}, dbnn.Config{}, gmm.ClassifierConfig{}, auto.Config{}} {
		m := qtest.Must(l.Learn(b.Context(), d))
		b.Run(fmt.Sprintf("%T", l), func(b *testing.B) {
			for b.Loop() {
				qtest.Must(qnn.PredictRecord(m, record))
			}
		})
	}
}
