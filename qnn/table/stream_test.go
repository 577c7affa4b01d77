package table_test

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"github.com/qnnlab/qnnlab/qnn/nn"
	"github.com/qnnlab/qnnlab/qnn/table"
	"github.com/xuri/excelize/v2"
)

// fitPaymentModel returns a model of a numeric column, a text column with the category NA, and one of codes.
func fitPaymentModel(t testing.TB) qnn.Classifier {
	text := "id,amount,region,zip,paid\n"
	for i := range 90 {
		text += fmt.Sprintf("%d,%d.5,%s,%s,%s\n", i, i%17, []string{"EU", "NA", "AS"}[i%3], []string{"01", "02"}[i%2], []string{"no", "yes"}[i%17/9])
	}
	return qtest.Must(nn.Config{Penalty: 1}.Fit(t.Context(), qtest.Must(readText(text, table.Options{Text: []string{"zip"}}))))
}

func streamText(m qnn.Classifier, text string, o table.StreamOptions) (string, error) {
	var output strings.Builder
	_, err := table.PredictStream(context.Background(), m, strings.NewReader(text), &output, o)
	return output.String(), err
}

func TestStreamIsIndependentOfSpelling(t *testing.T) {
	m := fitPaymentModel(t)
	const clean = "id,amount,region,zip\n007,1.5,NA,01\n008,,EU,02\n009,12,Mars,01\n"
	var expected strings.Builder
	if err := qtest.Must(table.Predict(m, qtest.Must(readText(clean, table.Options{NoLabel: true})))).WriteCSV(&expected); err != nil || !strings.HasSuffix(expected.String(), ",region=Mars\n") {
		t.Fatalf("error = %v, output:\n%s", err, &expected)
	}
	for _, text := range []string{
		clean, compressGzip(clean),
		"Report\n\nid;Zip;REGION;Amount;paid;score\n007;01;NA;1,5;yes;0,1\n\n008;02;eu;?;;0,2\n009;01;Mars;12;no;0,3\n\nSource: a survey\n",
		"id\tamount\tregion\tzip\r\n007\t$1.50\tNA\t1\r\n008\tNA\t EU \t2\r\n009\t$12\tMars\t1\r\n",
		`{"id":"007","amount":1.5,"region":"NA","zip":1}{"id":"008","region":"EU","zip":"02"}{"id":"009","Amount":"12","region":"Mars","zip":"01"}`,
		"@relation r\n@attribute id string\n@attribute amount numeric\n@attribute region {NA,EU,Mars}\n@attribute zip {01,02}\n@data\n007,1.5,NA,01\n008,?,EU,02\n009,12,Mars,01\n",
		buildWorkbook([][]any{{"id", "amount", "region", "zip"}, {"007", 1.5, "NA", 1}, {"008", nil, "EU", 2}, {"009", 12, "Mars", 1}}, func(*excelize.File) {}),
	} {
		if actual, err := streamText(m, text, table.StreamOptions{}); actual != expected.String() {
			t.Errorf("%.60q: error = %v, output:\n%sexpected:\n%s", text, err, actual, &expected)
		}
	}
}

func TestStreamOfManyBatchesMatchesPredict(t *testing.T) {
	const rowCount = 100_000
	m, directory := fitPaymentModel(t), t.TempDir()
	var text, jsonText strings.Builder
	text.WriteString("id,amount,region,zip\n")
	for i := range rowCount {
		region := []string{"EU", "AS", "Mars"}[i%2+i/(rowCount-1)]
		fmt.Fprintf(&text, "u%d,%d,%s,0%d\n", i, i%23, region, 1+i%3/2)
		fmt.Fprintf(&jsonText, `{"id":"u%d","amount":%d,"region":%q,"zip":"0%d"}`+"\n", i, i%23, region, 1+i%3/2)
	}
	d := qtest.Must(readText(text.String(), table.Options{NoLabel: true}))
	predictions := qtest.Must(table.Predict(m, d))
	var expected strings.Builder
	err := errors.Join(predictions.WriteCSV(&expected), table.WriteFile(filepath.Join(directory, "a.parquet"), d),
		os.WriteFile(filepath.Join(directory, "a.csv"), []byte(text.String()), 0o666), os.WriteFile(filepath.Join(directory, "a.jsonl"), []byte(jsonText.String()), 0o666))
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"a.csv", "a.jsonl", "a.parquet"} {
		var actual strings.Builder
		file := qtest.Must(os.Open(filepath.Join(directory, name)))
		summary, err := table.PredictStream(t.Context(), m, file, &actual, table.StreamOptions{})
		if err := errors.Join(err, file.Close()); err != nil || actual.String() != expected.String() {
			t.Fatalf("%s: error = %v, or the output differs from that of Predict", name, err)
		}
		if _, notes, _ := strings.Cut(summary.String(), ". "); summary.Rows != rowCount || summary.UnknownRows != 1 || !strings.HasSuffix(predictions.String(), notes) {
			t.Errorf("%s: summary = %v, expected the end of\n%v", name, summary, predictions)
		}
	}
	_, err = streamText(m, jsonText.String()+`{"amount":"x"}`, table.StreamOptions{})
	qtest.ExpectErrors(t, map[string]error{"line 100001, column 2 (amount)": err})
}

// An endlessTable repeats one row, and counts the bytes that have been read.
type endlessTable struct{ byteCount int }

func (e *endlessTable) Read(p []byte) (int, error) {
	const row = "1.5,EU,01\n"
	for i := range p {
		p[i] = row[e.byteCount%len(row)]
		e.byteCount++
	}
	return len(p), nil
}

func TestStreamWritesBeforeInputEnds(t *testing.T) {
	defer par.SetWorkerLimit(64)()
	input := new(endlessTable)
	reader, writer := io.Pipe()
	reader.CloseWithError(io.ErrShortWrite)
	_, err := table.PredictStream(t.Context(), fitPaymentModel(t), io.MultiReader(strings.NewReader("amount,region,zip\n"), input), writer, table.StreamOptions{})
	if !errors.Is(err, io.ErrShortWrite) || input.byteCount > 8<<20 {
		t.Errorf("error = %v after %d bytes, expected that of the writer within 8 MiB", err, input.byteCount)
	}
}

func TestStreamKeepsColumnsAsText(t *testing.T) {
	text := "amount,predicted,region,zip,paid\n1.50,=1+1,EU,01,yes\n"
	output := qtest.Must(streamText(fitPaymentModel(t), text, table.StreamOptions{Keep: []string{"Paid", "amount"}}))
	records := qtest.Must(csv.NewReader(strings.NewReader(output)).ReadAll())
	if actual, expected := fmt.Sprint(records[0], records[1][:4]), "[amount predicted (2) paid predicted p(no) p(yes) unknown_categories] [1.50 '=1+1 yes no]"; actual != expected {
		t.Errorf("output = %s, expected %s", actual, expected)
	}
}

func TestStreamMatchesUnnamedColumns(t *testing.T) {
	m := qtest.Must(nn.Config{Penalty: 1}.Fit(t.Context(), qtest.Must(readText("1,0,a\n2,5,b\n3,1,a\n4,7,b\n", table.Options{}))))
	expected := qtest.Must(streamText(m, "1.5,0\n2.5,0\n", table.StreamOptions{}))
	for _, text := range []string{"1.5,0,a\n2.5,0,b\n", "u,v\n1.5,0\n2.5,0\n", "1 1:1.5\n2 1:2.5\n"} {
		if actual, err := streamText(m, text, table.StreamOptions{}); actual != expected {
			t.Errorf("%q: error = %v, output:\n%sexpected:\n%s", text, err, actual, expected)
		}
	}
	const labelFirst = "0,1.5,1\n1,2.5,0\n0,0.5,0\n"
	named := fitPaymentModel(t)
	getStreamError := func(m qnn.Classifier, text string, keep ...string) error {
		return qtest.GetError(streamText(m, text, table.StreamOptions{Keep: keep}))
	}
	qtest.ExpectErrors(t, map[string]error{
		"the last is not clearly":                   getStreamError(qtest.Must(nn.Config{}.Fit(t.Context(), qtest.Must(readText(labelFirst, table.Options{LabelColumn: 1})))), labelFirst),
		"one more than the model's":                 getStreamError(m, "7,1.5,0\n8,2.5,0\n"),
		"takes 2 columns, but the data has 4":       getStreamError(m, "7,1.5,0,1\n8,2.5,0,1\n"),
		"counts its columns from 0":                 getStreamError(m, "1 0:1.5\n"),
		`no column "region"; the nearest is "regn"`: getStreamError(named, "amount,regn,zip\n1,EU,01\n"),
		`line 3, column 1 (amount): invalid value`:  getStreamError(named, "amount,region,zip\n1,EU,01\nten,EU,01\n2,EU,01\n"),
		"the last row is a summary":                 getStreamError(named, "id,amount,region,zip\na,1,EU,01\nTotal,1,,\n"),
		`"zap" in StreamOptions.Keep`:               getStreamError(named, "amount,region,zip\n1,EU,01\n", "zap"),
		"no data rows":                              getStreamError(named, "amount,region,zip\n"),
		"not fitted":                                getStreamError(nil, ""),
	})
}

func FuzzPredictStream(f *testing.F) {
	m := fitPaymentModel(f)
	for _, seed := range []string{"amount,region,zip\n1,EU,01\n", "1;EU;01;no\n", `{"amount":1,"region":"x","zip":null}`, "1 1:2\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var output bytes.Buffer
		if summary, err := table.PredictStream(t.Context(), m, strings.NewReader(text), &output, table.StreamOptions{}); err == nil {
			if records, err := csv.NewReader(&output).ReadAll(); err != nil || len(records) != summary.Rows+1 {
				t.Errorf("error = %v with %d records, expected a header and %d rows", err, len(records), summary.Rows)
			}
		}
	})
}

func TestUnknownCategoryIsMarkedAfterMatch(t *testing.T) {
	m := fitPaymentModel(t)
	d := qtest.Must(m.Schema().Match(qtest.Must(readText("amount,region,zip\n1,EU,01\n2,Mars,01\n3,AS,02\n", table.Options{NoLabel: true}))))
	if actual := qtest.Must(table.Predict(m, d)).UnknownCategories; !slices.Equal(actual, []string{"", "region=(another category)", ""}) {
		t.Errorf("UnknownCategories = %q, expected a mark in row 2", actual)
	}
}
