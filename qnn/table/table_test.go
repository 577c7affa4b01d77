package table_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"gonum.org/v1/gonum/mat"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"github.com/qnnlab/qnnlab/qnn/table"
)

func readText(text string, o table.Options) (*qnn.Dataset, error) {
	return table.ReadFrom(context.Background(), strings.NewReader(text), o)
}

// formatResult returns the features, data, classes and labels of d, or err, as
// text.
func formatResult(d *qnn.Dataset, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	return fmt.Sprint(d.Features, d.X.RawMatrix().Data, d.Classes, d.Y)
}

func compressGzip(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	qtest.Must(io.WriteString(w, text))
	qtest.Must(0, w.Close())
	return b.String()
}

const (
	referenceCSV    = "size,city,count,kind\n1234.5,Zürich,3,cat\n-0.25,New York,,dog\n7,Zürich,12,dog\n0.5,Zürich,4,cat\n"
	referenceResult = "[size city=New York city=Zürich count] [1234.5 0 1 3 -0.25 1 0 NaN 7 0 1 12 0.5 0 1 4] [cat dog] [0 1 1 0]"
)

func TestDialectsGiveTheSameDataset(t *testing.T) {
	replaceAll := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(referenceCSV) }
	for name, text := range map[string]string{
		"reference":             referenceCSV,
		"gzip":                  compressGzip(referenceCSV),
		"byte-order mark":       "\ufeff" + referenceCSV,
		"UTF-16":                qtest.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(replaceAll(",", "\t"))),
		"CRLF":                  replaceAll("\n", "\r\n"),
		"CR":                    replaceAll("\n", "\r"),
		"no final line ending":  strings.TrimSpace(referenceCSV),
		"blank rows":            "\n" + replaceAll("\n", "\n \n,,,\n"),
		"title":                 "Pets, 2024\n\n" + referenceCSV,
		"padded title":          "Pets,,,\nRows,4,,\n,,,\n" + referenceCSV,
		"comments":              "# Pets\n" + replaceAll("dog\n7", "dog\n# later\n7"),
		"header in a comment":   "# " + referenceCSV,
		"indented":              ",,Pets,,,\n,," + replaceAll("\n", "\n,,"),
		"semicolons":            replaceAll(",", ";"),
		"decimal commas":        replaceAll(",", ";", ".", ","),
		"thousands points":      replaceAll("1234.5", "1.234,5", ",", ";", ".", ","),
		"thousands spaces":      replaceAll("1234.5", "1\u00a0234,5", ",", ";", ".", ","),
		"thousands commas":      replaceAll("1234.5", `"1,234.5"`),
		"quoted commas":         replaceAll("1234.5", `"1234,5"`, "-0.25", `"-0,25"`, "0.5", `"0,5"`),
		"separator line":        "sep=;\n" + replaceAll(",", ";"),
		"tabs":                  replaceAll(",", "\t"),
		"vertical bars":         replaceAll(",", "|"),
		"spaces":                replaceAll(",,", " NA ", ",", "   ", "New York", `"New York"`),
		"padding":               replaceAll(",", " , "),
		"trailing separator":    replaceAll("\n", ",\n"),
		"quotes":                `"` + strings.TrimSuffix(replaceAll(",", `","`, "\n", "\"\n\""), `"`),
		"single quotes":         replaceAll("Zürich", "'Zürich'", "size", "'size'"),
		"exponents":             replaceAll("1234.5", "1.2345E+03", "-0.25", "−.25", "\n7", "\n+7."),
		"full-width digits":     replaceAll("1234.5", "１２３４．５"),
		"NA":                    replaceAll(",,", ",NA,"),
		"question mark":         replaceAll(",,", ",?,"),
		"NaN":                   replaceAll(",,", ",NaN,"),
		"decomposed accents":    replaceAll("Zürich,3", "Zu\u0308rich,3"),
		"case and final period": replaceAll("Zürich,3", "ZÜRICH,3", "4,cat", "4,cat."),
		"repeated header":       replaceAll("\n7", "\nsize,city,count,kind\n7"),
		"pandas index":          "," + replaceAll("\n1234", "\n0,1234", "\n-", "\n1,-", "\n7", "\n2,7", "\n0.5", "\n3,0.5"),
		"R row names":           replaceAll("\n1234", "\n1,1234", "\n-", "\n2,-", "\n7", "\n3,7", "\n0.5", "\n4,0.5"),
		"footer":                referenceCSV + "\nSource: the \"Pets\" survey, 2024\n,,,\nSee also,,,\n",
		"currency":              replaceAll("1234.5", `"US$1,234.50"`, "-0.25", "(US$0.25)", "\n7", "\nUS$ 7"),
		"percentages":           replaceAll(",3,", ";3 %;", ",12,", ";12%;", ",4,", ";4%;", ",", ";"),
		"JSON Lines": `{"size":1234.5,"city":"Z\u00fcrich","count":3,"kind":"cat"}` + "\r\n\n" + `{"kind":"dog","size":-0.25,"city":"New York"}` + "\n" +
			`{"size":7,"city":"Zürich","count":12,"kind":"dog"}` + "\n" + `{"size":"0.5","city":"Zürich","count":4,"kind":"cat"}`,
		"JSON array": `[{"size":1234.5,"city":"Zürich","count":3,"kind":"cat"}, {"size":-0.25,"city":"New York","count":null,"kind":"dog"},
			{"size":7,"city":"Zürich","count":12,"kind":"dog"}, {"size":5e-1,"city":"Zürich","count":4,"kind":"cat"}]`,
		"ARFF": "% Pets\n@RELATION pets\n@attribute size REAL\n@attribute 'city' {Zürich, 'New York'}\n@attribute count\tinteger\n" +
			"@attribute kind{dog,cat}\n@data\n1234.5,Zürich,3,cat % first\n-0.25, \"New York\", ?, dog\n{0 7, 2 12}\n.5,'Zürich',4,cat\n",
	} {
		if actual := formatResult(readText(text, table.Options{})); actual != referenceResult {
			t.Errorf("%s: dataset = %s, expected %s", name, actual, referenceResult)
		}
	}
}

func TestInferenceAndOptions(t *testing.T) {
	const identifierCSV = "id,day,v,y\na1,2024-01-01,1,p\na2,2024-01-01,2,q\na3,2024-01-02,1,p\na4,2024-01-02,2,q\na5,2024-01-02,1,p\na6,2024-01-02,2,q\n"
	for _, c := range []struct {
		text                   string
		options                table.Options
		expected, expectedNote string
	}{
		{"1,2,a\n3,4,b\n", table.Options{}, "[x1 x2] [1 2 3 4] [a b] [0 1]", "no header"},
		{"1,5 2,5 a\n3,5 4,5 b\n", table.Options{}, "[x1 x2] [1.5 2.5 3.5 4.5] [a b] [0 1]", "decimal commas"},
		{"a,b\n1,10.\n2,+2\n3,2.0\n", table.Options{}, "[a] [1 2 3] [2 10] [1 0 0]", "The label is column 2 (b)"},
		{"a,b\n1,01\n2,1\n3,NA\n", table.Options{Text: []string{"b"}}, "[a] [1 2 3] [01 1 NA] [0 1 2]", ""},
		{"y,a,b\np,1,2\nq,3,4\n", table.Options{Label: "Y", Drop: []string{"a"}}, "[b] [2 4] [p q] [0 1]", "Dropped columns: 2 (a)"},
		{"7,p,1\n8,q,3\n", table.Options{LabelColumn: 2, DropColumns: []int{1}}, "[x1] [1 3] [p q] [0 1]", "Dropped columns: 1."},
		{"a,b\n1,2\n3,4\n", table.Options{NoLabel: true}, "[a b] [1 2 3 4] [] []", ""},
		{"a,b\n1,2.5\n3,4.5\n", table.Options{}, "[a b] [1 2.5 3 4.5] [] []", "holds measurements"},
		{"a,y\n1,?\n3,?\n", table.Options{}, "[a] [1 3] [] []", "no labels"},
		{"a,y\n1,p\n2,\n3,q\n", table.Options{SkipUnlabeled: true}, "[a] [1 3] [p q] [0 1]", "lack of a label: 1"},
		{"a,c,y\n-999.0,u,p\n-,?,q\n3,v,q\n", table.Options{Missing: []string{"-", "-999"}}, "[a c=u c=v] [NaN 1 0 NaN NaN NaN 3 0 1] [p q] [0 1 1]", "Missing cells: 3"},
		{identifierCSV, table.Options{}, "[v] [1 2 1 2 1 2] [p q] [0 1 0 1 0 1]", "id (like an identifier: 6 distinct values), day (dates or times)"},
		{"a,a,y\n1,2,p\n3,4,q\n", table.Options{}, "[a a (2)] [1 2 3 4] [p q] [0 1]", "repeat a name"},
		{"0,1,2\n.5,.25,1\n.5,.75,0\n", table.Options{}, "[0 1] [0.5 0.25 0.5 0.75] [0 1] [1 0]", ""},
		{"2019,2020,kind\n1,2,p\n3,4,q\n1,4,p\n3,2,q\n", table.Options{}, "[2019 2020] [1 2 3 4 1 4 3 2] [p q] [0 1 0 1]", ""},
		{"?,?,p\n3,4,q\n", table.Options{}, "[x1 x2] [NaN NaN 3 4] [p q] [0 1]", "no header"},
		{"u 12:30 1 p\nv 13:45 2 q\n", table.Options{DropColumns: []int{1}}, "[x2] [1 2] [p q] [0 1]", "dates or times"},
		{"400,410,class\n1,2,0\n3,4,1\n", table.Options{}, "[400 410] [1 2 3 4] [0 1] [0 1]", ""},
		{"u,p\nu,q\nv,p\nv,q\nu,p\n", table.Options{}, "[x1=u x1=v] [1 0 1 0 0 1 0 1 1 0] [p q] [0 1 0 1 0]", "no header"},
		{"9,9\n1:2\n3:4\n", table.Options{SkipLines: 1, Separator: ':', Header: true}, "[1] [3] [4] [0]", ""},
		{"a;y\n1.500;p\n2;q\n", table.Options{Decimal: ','}, "[a] [1500 2] [p q] [0 1]", ""},
		{"+1 3:2 1:.5 # note\n-1 qid:4\n1 2:1\n", table.Options{}, "[x1 x2 x3] [0.5 0 2 0 0 0 0 1 0] [-1 1] [1 0 1]", "LIBSVM"},
		{"1 0:1\n2 1:1\n", table.Options{NoLabel: true}, "[x0 x1] [1 0 0 1] [] []", ""},
	} {
		d, err := readText(c.text, c.options)
		if actual := formatResult(d, err); actual != c.expected || !strings.Contains(d.String(), c.expectedNote) {
			t.Errorf("%q: dataset = %s, expected %s with the note %q; summary:\n%v", c.text, actual, c.expected, c.expectedNote, d)
		}
	}
}

func TestProgressAndCancellation(t *testing.T) {
	path := filepath.Join(t.TempDir(), "long.csv")
	text := strings.Repeat("1.5,2.5,p\n3.5,4.5,q\n", 200_000)
	qtest.Must(0, os.WriteFile(path, []byte(text), 0o600))
	var lastProgress qnn.Progress
	d := qtest.Must(table.ReadContext(qnn.WithProgress(t.Context(), func(p qnn.Progress) { lastProgress = p }), path, table.Options{}))
	if d.Name != "long.csv" || mat.Sum(d.X) != 12*200_000 || !lastProgress.Finished || lastProgress.Done != len(text) || lastProgress.Total != len(text) {
		t.Errorf("last progress = %+v, expected finished at %d bytes; dataset:\n%v", lastProgress, len(text), d)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := table.ReadContext(qnn.WithProgress(ctx, func(p qnn.Progress) {
		if lastProgress = p; p.Done > p.Total/2 {
			cancel()
		}
	}), path, table.Options{})
	if !errors.Is(err, context.Canceled) || !lastProgress.Finished || lastProgress.Done == lastProgress.Total {
		t.Errorf("error = %v and last progress = %+v, expected context.Canceled before EOF", err, lastProgress)
	}
}

// TestPublishedFiles reads files in their published formats, and compares them
// with reference CSV files where those exist.
func TestPublishedFiles(t *testing.T) {
	const dataDirectory = "../../../shared/data"
	if _, err := os.Stat(dataDirectory); err != nil {
		t.Skip("the reference data directory does not exist")
	}
	for _, c := range []struct {
		file, referenceName                string
		options                            table.Options
		rowCount, featureCount, classCount int
	}{
		{"bupa.data", "liver-disorders", table.Options{}, 345, 6, 2},
		{"glass.data", "glass", table.Options{DropColumns: []int{1}}, 214, 9, 6},
		{"heart_scale", "", table.Options{}, 270, 13, 2},
		{"ionosphere.data", "ionosphere", table.Options{}, 351, 34, 2},
		{"iris-scaled.libsvm", "", table.Options{}, 150, 4, 3},
		{"iris.arff", "iris", table.Options{}, 150, 4, 3},
		{"iris.data", "iris", table.Options{}, 150, 4, 3},
		{"pendigits.tes", "pendigits-test", table.Options{}, 3498, 16, 10},
		{"pendigits.tra", "pendigits-train", table.Options{}, 7494, 16, 10},
		{"sonar.all-data", "sonar", table.Options{}, 208, 60, 2},
		{"vehicle-xaa.dat", "vehicle", table.Options{}, 94, 18, 4},
		{"vehicle.arff", "vehicle", table.Options{}, 846, 18, 4},
		{"vote.arff", "", table.Options{}, 435, 32, 2},
		{"vowel-context.data", "vowel", table.Options{DropColumns: []int{1, 2, 3}}, 990, 10, 11},
		{"wdbc.data", "wdbc", table.Options{LabelColumn: 2, DropColumns: []int{1}}, 569, 30, 2},
		{"weather.numeric.arff", "", table.Options{}, 14, 7, 2},
		{"wine.data", "wine", table.Options{LabelColumn: 1}, 178, 13, 3},
		{"yeast.data", "yeast", table.Options{}, 1484, 8, 10},
	} {
		d := qtest.Must(table.Read(filepath.Join(dataDirectory, "raw", c.file), c.options))
		if rowCount, featureCount := d.Dims(); rowCount != c.rowCount || featureCount != c.featureCount || len(d.Classes) != c.classCount {
			t.Errorf("%s: expected %d rows, %d features and %d classes; actual:\n%v", c.file, c.rowCount, c.featureCount, c.classCount, d)
		} else if c.referenceName != "" {
			reference := qtest.Must(table.Read(filepath.Join(dataDirectory, "uci", c.referenceName+".csv.gz"), table.Options{}))
			if !mat.Equal(d.X, reference.X.Slice(0, rowCount, 0, featureCount)) || !slices.Equal(d.Y, reference.Y[:rowCount]) {
				t.Errorf("%s differs from %s", c.file, c.referenceName)
			}
		}
	}
}
