package table_test

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"github.com/qnnlab/qnnlab/qnn/table"
)

func TestErrorsNameTheCause(t *testing.T) {
	const arffHeader = "@relation r\n@attribute a real\n@attribute y {p,q}\n@data\n"
	gzipCSV := compressGzip(referenceCSV)
	for _, c := range []struct {
		text     string
		options  table.Options
		sentinel error
		expected string
	}{
		{"a,b,y\n1,2,p\n3,oops,q\n5,6,p\n", table.Options{}, table.ErrInvalidValue, `line 3, column 2 (b): invalid value: "oops" is not a finite number`},
		{"1,oops,3,p\n3,4,5,q\n5,6,7,p\n", table.Options{}, table.ErrInvalidValue, `line 1, column 2 (x2): invalid value: "oops"`},
		{"1,oops,3\n3,4,5\n5,6,7\n", table.Options{}, table.ErrAmbiguous, `line 1, column 2: ambiguous input: "oops"`},
		{"a,y\n" + repeatFormat(300_000, "%d,p\r\n") + "inf,q\n", table.Options{}, table.ErrInvalidValue, `line 300002, column 1 (a): invalid value: "inf"`},
		{"a,y\n1,0\n2,1\n3,one\n", table.Options{}, table.ErrInvalidValue, `line 4, column 2 (y): invalid value: "one"`},
		{"a,y\n-,p\n-,p\n-,p\n1,q\n2,q\n", table.Options{}, table.ErrInvalidValue, "Options.Missing"},
		{"a,b,y\n1,\"x\ny\",p\n3,4\n5,x,p\n", table.Options{}, table.ErrFieldCount, "line 4: wrong field count: the row has 2 fields, expected 3"},
		{"1,2\n3,4,p\n5,6,q\n", table.Options{}, table.ErrFieldCount, "line 1: wrong field count: the row has 2 fields"},
		{"a,b,y\n1,2,p\n3,4,5,q\n5,6,q\n", table.Options{}, table.ErrFieldCount, "line 3: wrong field count: the row has 4 fields"},
		{"a,y\n1,p\n2,\"q\n3,p\n", table.Options{}, table.ErrQuote, "line 3: invalid quoting: a quote is not closed"},
		{"a,y\n1,p\n2,\"q\"r\n3,p\n", table.Options{}, table.ErrQuote, "line 3: invalid quoting: text follows a closing quote"},
		{"a,y\n1,p\n2,\n", table.Options{}, table.ErrMissingLabel, "line 3, column 2 (y): missing label"},
		{"a,y\ncm,\n1,p\n2,q\n", table.Options{}, table.ErrInvalidValue, `line 2, column 1 (a): invalid value: "cm"`},
		{"a,y\n(5),p\n(6),q\n", table.Options{}, table.ErrInvalidValue, `"(5)" is not a plain number`},
		{"a,y\n$5,p\n6 €,q\n", table.Options{}, table.ErrInvalidValue, `line 3, column 1 (a): invalid value: "6 €" is not in $`},
		{"a,y\n5%,p\n0,p\n0.06,q\n", table.Options{}, table.ErrInvalidValue, `line 4, column 1 (a): invalid value: "0.06" is not in %`},
		{"a,y\n1,p\nunknown,q\n2,p\n1,q\n", table.Options{}, table.ErrInvalidValue, `"unknown" is not a finite number`},
		{"a,y\n1,p\n#DIV/0!,q\n#DIV/0!,q\n2,p\n1,q\n", table.Options{}, table.ErrInvalidValue, `"#DIV/0!" is not a finite number`},
		{"a,y\n31,p\nunknown,q\nunknown,q\n58,p\n74,q\n", table.Options{}, table.ErrInvalidValue, `"unknown" is not a finite number`},
		{"a,b,y\n\"41,000\",2,p\n\"38,500\",\"2,4\",q\n7,1,p\n", table.Options{}, table.ErrInvalidValue, `line 3, column 2 (b): invalid value: "2,4" has a different`},
		{"a,b,y\n\"41,000\",\"1,3\",p\n\"38,500\",\"2,4\",q\n", table.Options{}, table.ErrAmbiguous, `line 2, column 1 (a): ambiguous input: "41,000"`},
		{"a;b;y\n41,000;2;p\n38,500;2,4;q\n", table.Options{}, table.ErrAmbiguous, `line 2, column 1 (a): ambiguous input: "41,000"`},
		{"a,y\n1,1.1\n2,1.10\n3,2\n4,2\n", table.Options{}, table.ErrAmbiguous, `line 3, column 2 (y): ambiguous input: "1.10" and "1.1" differ only in zeros`},
		{"a,price\n" + repeatFormat(30, "1,%d.5\n1,2.5\n1,2.5\n"), table.Options{Label: "price"}, table.ErrInvalidOption, "the label, column 2 (price), holds measurements"},
		{"a,price\n" + repeatFormat(30, "1,$1%d00\n1,$1100\n1,$1100\n"), table.Options{Label: "price"}, table.ErrInvalidOption, "holds measurements"},
		{"a,name\n" + repeatFormat(30, "1,w%d\n"), table.Options{Label: "name"}, table.ErrInvalidOption, "has 30 values, all distinct"},
		{"a,b,y\n1,2,p\n3,4,q\nSurvey,,\n", table.Options{}, table.ErrInvalidValue, "line 4"},
		{"a,b,y\n1,2,p\n3,4,q\n\n5,6\n", table.Options{}, table.ErrFieldCount, "line 5"},
		{"a,b\nu,1,p\nu,2,q\n", table.Options{}, table.ErrFieldCount, "the header has 2"},
		{"Q1,Q2,Q3\nAge?,Color?,Happy?\n" + strings.Repeat("young,red,yes\nold,blue,no\n", 8), table.Options{}, table.ErrAmbiguous, "line 2: ambiguous input: the row looks like a second header"},
		{"n,a\nu,1.5\nu,2.5\nu Total,4\n", table.Options{}, table.ErrAmbiguous, `"u Total" suggests`},
		{"a,y\n" + repeatFormat(8, "%d kg,p\n"), table.Options{}, table.ErrInvalidValue, `"0 kg" is not a plain number`},
		{"a\ty\n1.500 €\tp\n950 €\tq\n", table.Options{}, table.ErrAmbiguous, `"1.500 €" has either`},
		{"a,y\n" + strings.Repeat("7,p\n3007,q\nNone,p\n", 5), table.Options{}, table.ErrInvalidValue, `"None" is not a finite number`},
		{"a,y\n" + strings.Repeat("1,p\n2,q\ninf,p\n", 5), table.Options{}, table.ErrInvalidValue, `"inf" is not a finite number`},
		{"n,c,a,y\nAl,Oslo,1,p\nBo,Bern,2,q\n\nAnn,Rome,3\n", table.Options{}, table.ErrFieldCount, "line 5"},
		{"ARROW1\x00\x00", table.Options{}, table.ErrUnsupportedFormat, "Feather"},
		{"1,3 1:0.5\n2 2:1\n", table.Options{}, table.ErrUnsupportedFormat, `line 1: unsupported format: multi-label LIBSVM, with the labels "1,3"`},
		{"t (\xb0C),y\n1,p\n2,q\n", table.Options{}, table.ErrNotUTF8, "Options.Encoding"},
		{"a,y\n1,caf\xe9\n2,q\n", table.Options{Encoding: "utf-8"}, table.ErrNotUTF8, "line 2"},
		{referenceCSV, table.Options{Encoding: "ansi"}, table.ErrInvalidOption, `Options.Encoding is "ansi"`},
		{referenceCSV, table.Options{Numeric: []string{"city"}}, table.ErrInvalidValue, `line 2, column 2 (city): invalid value: "Zürich"`},
		{referenceCSV, table.Options{Numeric: []string{"size"}, Text: []string{"size"}}, table.ErrInvalidOption, `"size" is in Options.Numeric`},
		{referenceCSV, table.Options{Label: "knid"}, qnn.ErrUnknownColumn, `the nearest is "kind"`},
		{`{"a": 1}` + "\n" + `{"a": NaN}`, table.Options{}, table.ErrMalformed, "line 2: malformed file: invalid JSON at byte 15"},
		{`{"a": 1} 2`, table.Options{}, table.ErrMalformed, "expected an object"},
		{`[{"a": 1}, {"a": 2}`, table.Options{}, table.ErrMalformed, "unexpected EOF"},
		{`{"a.b": 1, "a": {"b": 2}}`, table.Options{}, table.ErrAmbiguous, `"a.b" is both`},
		{strings.Repeat(`{"a":`, 100), table.Options{}, table.ErrLimitExceeded, "nested more than 32"},
		{`[[1, 2], [3, 4]]`, table.Options{}, table.ErrUnsupportedFormat, "JSON arrays"},
		{"a,b\n" + repeatFormat(30, "1,%d kg\n"), table.Options{}, table.ErrInvalidValue, `"0 kg" is not a plain number`},
		{"a,y\n" + repeatFormat(30, "%d kg,p\n"), table.Options{}, table.ErrInvalidValue, `"0 kg" is not a plain number`},
		{"a;y\n1.500;p\n2;q\n", table.Options{}, table.ErrAmbiguous, "Options.Decimal"},
		{"a;y\n1.5;p\n2,5;q\n3.5;q\n", table.Options{}, table.ErrInvalidValue, `"2,5" has a different decimal separator`},
		{"n,a,y\nu,1,p\nv,2,q\nTotal,3,\n", table.Options{}, table.ErrAmbiguous, `line 4, column 1 (n): ambiguous input: "Total"`},
		{"a,y\n1,Aa\n2,aa\n", table.Options{}, table.ErrAmbiguous, "differ only in case"},
		{"a,y\n1,caf\xe9\n2,q\n", table.Options{}, table.ErrNotUTF8, `line 2, column 2 (y): invalid UTF-8: "caf\xe9"`},
		{"a\x00,\x00y\x00\n\x00", table.Options{}, table.ErrNotUTF8, "invalid UTF-8: the file is binary"},
		{"x\n1,5\n2,5\n", table.Options{}, table.ErrFieldCount, "line 1: wrong field count: the header has 1, but the data rows have 2"},
		{"\"a,b,y\"\n\"1,2,p\"\n", table.Options{}, table.ErrAmbiguous, "is a single field"},
		{"400,410,420\n1,2,3\n2,3,1\n3,1,2\n", table.Options{}, table.ErrAmbiguous, "Options.Header"},
		{"", table.Options{}, table.ErrNoRows, "no data rows"},
		{"a,y\n", table.Options{}, table.ErrNoRows, "no data rows"},
		{`{"a": {"0": 1, "1": 2}, "y": {"0": "p", "1": "q"}}`, table.Options{}, table.ErrUnsupportedFormat, "one nested JSON object"},
		{"\xd0\xcf\x11\xe0", table.Options{}, table.ErrUnsupportedFormat, "xls"},
		{gzipCSV[:60], table.Options{}, table.ErrMalformed, "truncated"},
		{referenceCSV, table.Options{Label: "sort"}, qnn.ErrUnknownColumn, `unknown column "sort" in Options.Label: the columns are "size", "city", "count", "kind"`},
		{referenceCSV, table.Options{LabelColumn: 5}, table.ErrInvalidOption, "Options.LabelColumn is 5, expected a column number from 1 to 4"},
		{referenceCSV, table.Options{Label: "kind", NoLabel: true}, table.ErrInvalidOption, "only one of"},
		{referenceCSV, table.Options{Label: "kind", Drop: []string{"kind"}}, table.ErrInvalidOption, "column 4 is the label, but Options.Drop"},
		{"1,p\n2,q\n", table.Options{Label: "y"}, qnn.ErrUnknownColumn, "no header"},
		{arffHeader + "1,r\n", table.Options{}, table.ErrInvalidValue, `line 5, column 2 (y): invalid value: "r" is not among`},
		{arffHeader + "x,p\n", table.Options{}, table.ErrInvalidValue, `line 5, column 1 (a): invalid value: "x" is not a number`},
		{arffHeader + "{2 1}\n", table.Options{}, table.ErrMalformed, `line 5: malformed file: sparse index "2"`},
		{"@relation r\n@attribute a relational\n", table.Options{}, table.ErrMalformed, "line 2"},
		{"1 1:2\n1 1:3\n2 1:x\n", table.Options{}, table.ErrMalformed, `line 3, column 2: malformed file: found "1:x"`},
		{"1 1:2 1:3\n", table.Options{}, table.ErrMalformed, "duplicate feature index 1"},

		{"1 99999999999:1\n", table.Options{}, table.ErrLimitExceeded, "outside [0, 100000]"},
		{strings.Repeat("1 99999:1\n", 10_000), table.Options{}, table.ErrLimitExceeded, "limit is 500000000 cells"},
		{repeatFormat(50_000, "@attribute a%d real\n") + "@data\n" + strings.Repeat("{}\n", 20_000), table.Options{}, table.ErrLimitExceeded, "limit is 500000000 cells"},
		{strings.Repeat("1,", 100_001) + "1\n", table.Options{}, table.ErrLimitExceeded, "more than 100000 fields"},
		{"a,y\n" + repeatFormat(1001, "w%d,p\n"), table.Options{Text: []string{"a"}}, table.ErrLimitExceeded, "more than 1000 categories"},
		{"a,y\n" + repeatFormat(10_001, "1,w%d\n"), table.Options{Label: "y"}, table.ErrLimitExceeded, "more than 10000 classes"},
		{compressGzip(strings.Repeat("a", 17<<20)), table.Options{}, table.ErrLimitExceeded, "longer than 16 MiB"},
		{strings.Repeat(compressGzip(strings.Repeat(strings.Repeat(" ", 1<<20)+"\n", 4)), 17), table.Options{SkipLines: 1 << 30}, table.ErrLimitExceeded, "compression ratio is above 500"},

		{referenceCSV, table.Options{Header: true, NoHeader: true}, table.ErrInvalidOption, "Options.Header and NoHeader"},
		{referenceCSV, table.Options{SkipLines: -1}, table.ErrInvalidOption, "Options.SkipLines is -1"},
		{referenceCSV, table.Options{Decimal: ';'}, table.ErrInvalidOption, "Options.Decimal is ';'"},
		{referenceCSV, table.Options{Separator: '"'}, table.ErrInvalidOption, `Options.Separator is '"'`},
		{referenceCSV, table.Options{DropColumns: []int{0}}, table.ErrInvalidOption, "Options.DropColumns contains 0"},
		{referenceCSV, table.Options{Drop: []string{"age"}}, qnn.ErrUnknownColumn, `"age" in Options.Drop`},
		{referenceCSV, table.Options{Text: []string{"age"}}, qnn.ErrUnknownColumn, `"age" in Options.Text`},
		{referenceCSV, table.Options{DropColumns: []int{1, 2, 3, 4}}, table.ErrNoFeatures, "remove every column"},
		{referenceCSV, table.Options{Label: "kind", DropColumns: []int{1, 2, 3}}, table.ErrNoFeatures, "only the label column"},
		{"day,y\n2024-01-01,p\n2024-01-02,q\n", table.Options{Header: true}, table.ErrNoFeatures, "day (dates or times)"},
		{"a,a,y\n1,2,p\n3,4,q\n", table.Options{Label: "a"}, table.ErrAmbiguous, "matches columns 1 and 2"},
		{"a=u,a,y\n1,u,p\n3,v,q\n", table.Options{}, table.ErrAmbiguous, `"a=u"`},
		{"\x1f\x8b", table.Options{}, table.ErrMalformed, "truncated"},
		{"\x1f\x8b" + referenceCSV, table.Options{}, table.ErrMalformed, "invalid header"},
		{gzipCSV[:10] + "\xff" + gzipCSV[11:], table.Options{}, table.ErrMalformed, "corrupt input"},
		{gzipCSV[:len(gzipCSV)-1] + "\xff", table.Options{}, table.ErrMalformed, "invalid checksum"},
	} {
		_, err := readText(c.text, c.options)
		if err == nil || !strings.Contains(err.Error(), c.expected) {
			t.Errorf("%.60q: error = %v, expected it to contain %q", c.text, err, c.expected)
		}
		checkSentinel(t, err, c.sentinel)
	}
}

// checkSentinel checks that err has the package prefix once, and wraps expected
// and no other sentinel of the reader.
func checkSentinel(t *testing.T, err, expected error) {
	t.Helper()
	if !errors.Is(err, expected) {
		t.Errorf("error = %v, expected it to wrap %q", err, expected)
		return
	}
	if message := err.Error(); strings.LastIndex(message, "table: ") != 0 {
		t.Errorf("error = %q, expected the prefix %q once", message, "table: ")
	}
	for _, sentinel := range []error{
		table.ErrInvalidOption, table.ErrUnsupportedFormat, table.ErrNotUTF8, table.ErrMalformed, table.ErrQuote,
		table.ErrFieldCount, table.ErrInvalidValue, table.ErrMissingLabel, table.ErrAmbiguous, table.ErrNoRows,
		table.ErrNoFeatures, table.ErrLimitExceeded, qnn.ErrUnknownColumn,
	} {
		if sentinel != expected && errors.Is(err, sentinel) {
			t.Errorf("error = %v, expected it not to wrap %q", err, sentinel)
		}
	}
}

func TestFileErrorHasPathAndLocation(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pets.csv")
	_, err := table.Read(path, table.Options{})
	checkSentinel(t, err, fs.ErrNotExist)

	qtest.Must(0, os.WriteFile(path, []byte("a,y\n1,p\nx,q\n"), 0o600))
	_, err = table.Read(path, table.Options{})
	checkSentinel(t, err, table.ErrInvalidValue)
	if parseErr, ok := errors.AsType[*table.ParseError](err); !ok || parseErr.Line != 3 || parseErr.Column != 1 || parseErr.Name != "a" {
		t.Fatalf("error = %#v, expected a ParseError at line 3, column 1 (a)", err)
	}
	if expected := "table: " + path + ": line 3, column 1 (a): "; !strings.HasPrefix(err.Error(), expected) {
		t.Errorf("error = %v, expected the prefix %q", err, expected)
	}
}

// TestReaderErrorIsWrapped checks that an I/O error is not reported as a defect
// of the file.
func TestReaderErrorIsWrapped(t *testing.T) {
	readErr := errors.New("read failed")
	gzipCSV := compressGzip(referenceCSV)
	for _, prefix := range []string{referenceCSV, gzipCSV[:5], gzipCSV[:40]} {
		_, err := table.ReadFrom(t.Context(), io.MultiReader(strings.NewReader(prefix), iotest.ErrReader(readErr)), table.Options{})
		checkSentinel(t, err, readErr)
	}
}
