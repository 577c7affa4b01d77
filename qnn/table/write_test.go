package table_test

import (
	"database/sql"
	"errors"
	"fmt"
	"math"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	_ "github.com/qnnlab/qnnlab/qnn/internal/seeded"
	"github.com/qnnlab/qnnlab/qnn/table"
)

func TestWrittenFilesReadBack(t *testing.T) {
	type record struct {
		ID     string
		Size   float64
		Count  *int
		Seen   time.Time
		Remark string
		Kind   string
	}
	texts := []string{"=1+1", "'=x", "-5 to 0", "@home", `say "x", y`, "a;=b", "_x000D_", "<b>&", "体重", "# note", "12E3"}
	directory := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		records := make([]record, rapid.IntRange(4, 9).Draw(t, "row count"))
		for i := range records {
			count := i * 7
			records[i] = record{
				ID:     fmt.Sprint(rapid.SampledFrom(append(texts, "00", "two\nlines ", "9007199254740993")).Draw(t, "id"), i),
				Size:   rapid.OneOf(rapid.Map(rapid.Int64Range(-1e14, 1e14), func(v int64) float64 { return float64(v) / 1e6 }), rapid.SampledFrom([]float64{1e300, 1e-300, 1<<53 - 1, math.NaN()})).Draw(t, "size"),
				Seen:   time.Unix(rapid.Int64Range(0, 3e9).Draw(t, "seen"), 0).UTC(),
				Remark: []string{"plain", "other", rapid.SampledFrom(texts).Draw(t, "remark"), ""}[i%4], Kind: []string{"+", "-"}[i%2],
			}
			if i != 1 {
				records[i].Count = &count
			}
		}
		records[0].ID, records[0].Size, records[1].Size = "first", 0.5, 2.5
		d := qtest.Must(table.ReadStructs(records, table.Options{}))
		path := filepath.Join(directory, "out"+rapid.SampledFrom([]string{".csv", ".XLSX", ".parquet"}).Draw(t, "extension"))
		qtest.Must(0, table.WriteFile(path, d))
		loaded, err := table.Read(path, table.Options{})
		if err != nil {
			t.Fatal(err)
		}
		for _, expected := range qtest.Must(d.GetColumns()) {
			if actual := loaded.GetColumn(expected.Name); fmt.Sprint(actual.Column, actual.Text, actual.Numbers) != fmt.Sprint(expected.Column, expected.Text, expected.Numbers) {
				t.Fatalf("column = %v %q %v, expected %v %q %v", actual.Column, actual.Text, actual.Numbers, expected.Column, expected.Text, expected.Numbers)
			}
		}
	})
}

func TestWriteCSV(t *testing.T) {
	d := qtest.Must(readText("=a,id,b,y\n1.5,007,u,p\n,-8,v,=q\n", table.Options{}))
	path := filepath.Join(t.TempDir(), "out.csv")
	for expected, written := range map[string]*qnn.Dataset{
		"'=a,id,b,y\n1.5,007,u,p\n,-8,v,'=q\n": d,
		"row,b\n2,v\n1,u\n":                    d.SortRows("-b").SelectColumns("b").AddRowNumbers("row"),
		"'=a\n1.5\nNaN\n":                      d.SelectColumns("=a"),
		"'=a,id,b,y\n":                         d.PreviewRows(0),
		"b,count,share\nu,1,0.5\nv,1,0.5\n":    d.CountValues("b"),
	} {
		if err := table.WriteFile(path, written); err != nil || string(qtest.Must(os.ReadFile(path))) != expected {
			t.Errorf("CSV = %q, %v; expected %q", qtest.Must(os.ReadFile(path)), err, expected)
		}
	}
}

func TestFailedWriteKeepsTheFile(t *testing.T) {
	d, directory := qtest.Must(readText(referenceCSV, table.Options{})), t.TempDir()
	path := filepath.Join(directory, "out.xlsx")
	qtest.Must(0, os.WriteFile(path, []byte("old"), 0o600))
	qtest.ExpectErrors(t, map[string]error{
		`row 1 of column "long" is longer`: table.WriteFile(path, d.AddColumn("long", func(qnn.Row) string { return strings.Repeat("x", 40_000) })),
		`unknown column "sise"`:            table.WriteFile(path, d.SortRows("sise")),
		"the dataset is nil":               table.WriteFile(path, nil),
		"no columns":                       table.WriteFile(path, &qnn.Dataset{}),
		"expected .csv, .xlsx or .parquet": table.WriteFile(filepath.Join(directory, "out.xls"), d),
		"no such file":                     table.WriteFile(filepath.Join(directory, "absent", "out.csv"), d),
	})
	if entries := qtest.Must(os.ReadDir(directory)); len(entries) != 1 || string(qtest.Must(os.ReadFile(path))) != "old" {
		t.Errorf("the directory holds %v, expected only the unchanged file", entries)
	}
}

func TestReadStructs(t *testing.T) {
	type position struct{ X float32 }
	type base struct{ userID uint64 }
	type visit struct {
		base
		at      *position
		Wait    time.Duration `qnn:"seconds"`
		Day     time.Weekday
		seen    time.Time
		zip     sql.NullString
		host    netip.Addr
		private func() `qnn:"-"`
		Paid    bool
	}
	rows := []*visit{
		{base: base{1 << 63}, at: &position{1.5}, Wait: time.Minute, Day: time.Monday, seen: time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC), zip: sql.NullString{String: "94305", Valid: true}},
		{base: base{7}, zip: sql.NullString{String: "94305", Valid: true}, private: func() {}, Paid: true},
		{base: base{8}, host: netip.IPv6Loopback(), Paid: true},
	}
	const expected = "userID identifier[9223372036854775808|7|8], at.X numeric[1.5 NaN NaN], seconds numeric[60 0 0], Day categorical[Monday|Sunday|Sunday], " +
		"seen date[2024-03-01||], zip categorical[94305|94305|], host categorical[||::1], Paid label[false|true|true]"
	if actual := formatColumns(table.ReadStructs(rows, table.Options{})); actual != expected {
		t.Errorf("columns = %s, expected %s", actual, expected)
	}
	type node struct{ Next *node }
	qtest.ExpectErrors(t, map[string]error{
		"field Tags has type []string": qtest.GetError(table.ReadStructs([]struct{ Tags []string }{{}}, table.Options{})),
		"field Next.Next":              qtest.GetError(table.ReadStructs([]node{{}}, table.Options{})),
		"of type int, expected struct": qtest.GetError(table.ReadStructs([]int{1}, table.Options{})),
		"no data rows":                 qtest.GetError(table.ReadStructs([]position{}, table.Options{})),
		"line 4, column 8 (Paid)":      qtest.GetError(table.ReadStructs(append(rows, nil), table.Options{})),
	})
}

func FuzzReadJSON(f *testing.F) {
	f.Add(`{"a":1,"b":{"c":"x"},"y":true}` + "\n" + `{"y":false,"a":1e999,"d":[1]}`)
	f.Add(`[{"a":1},{"a":null,"":"2024-01-01"}]`)
	f.Fuzz(func(t *testing.T, text string) {
		d, err := readText(text, table.Options{})
		if err == nil && (d.Validate() != nil || d.String() == "") || errors.Is(err, table.ErrInvalidOption) && !strings.Contains(err.Error(), "label") {
			t.Errorf("result = %v, %v; expected a valid dataset or an error in the file", d, err)
		}
	})
}

func TestIdentifiersAndClassesKeepTheirText(t *testing.T) {
	d := qtest.Must(readText("order_id,id,born,a,y\n\"1,234\",01,25-Jan-55,1.5,0\n999,02,1-Feb-56,2.5,1\n", table.Options{}))
	d.Classes = []string{"no", "yes"}
	for _, name := range []string{"out.xlsx", "out.parquet"} {
		path := filepath.Join(t.TempDir(), name)
		qtest.Must(0, table.WriteFile(path, d.ChooseLabel("")))
		const expected = "order_id identifier[1,234|999], id identifier[01|02], born date[25-Jan-55|1-Feb-56], a numeric[1.5 2.5], y label[no|yes]"
		if actual := formatColumns(table.Read(path, table.Options{})); actual != expected {
			t.Errorf("%s: columns = %s, expected %s", name, actual, expected)
		}
	}
}
