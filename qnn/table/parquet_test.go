//go:build !qnn_noparquet

package table_test

import (
	"errors"
	"os"
	"testing"

	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"github.com/qnnlab/qnnlab/qnn/table"
)

func TestReadParquetTypes(t *testing.T) {
	const moment = "moment date[2024-03-01 10:30:00.5|1960-01-01 00:00:01], "
	for path, expected := range map[string]string{
		"testdata/types.parquet": "small numeric[-3 NaN], unsigned numeric[4e+09 1], long identifier[9007199254740993001|5], half numeric[1.5 -2], " +
			"single numeric[0.25 NaN], money numeric[-12.34 0.1], flag categorical[true|false], day date[1969-12-31|], " + moment + "clock date[09:05:00|], " +
			"token categorical[00000000-0000-0000-0000-000000000001|00000000-0000-0000-0000-000000000002], raw categorical[ff00|ok], " +
			"code categorical[NA|02139], at.x numeric[1 NaN], tags categorical[u, v|w], y label[p|q]",
		"testdata/int96.parquet": moment + "unsigned numeric[4e+09 1], y label[p|q]",
	} {
		if actual := formatColumns(table.Read(path, table.Options{})); actual != expected {
			t.Errorf("%s: columns = %s, expected %s", path, actual, expected)
		}
	}
	file := string(qtest.Must(os.ReadFile("testdata/types.parquet")))
	checkSentinel(t, qtest.GetError(readText(file[:len(file)/2], table.Options{})), table.ErrMalformed)
}

func FuzzReadParquet(f *testing.F) {
	file := qtest.Must(os.ReadFile("testdata/int96.parquet"))
	f.Add(uint16(len(file)-20), []byte{0xff})
	f.Add(uint16(30), []byte{0x7f, 0x7f})
	f.Fuzz(func(t *testing.T, offset uint16, patch []byte) {
		corrupt := []byte(string(file))
		copy(corrupt[5+int(offset)%(len(file)-5):], patch)
		if d, err := readText(string(corrupt), table.Options{}); err == nil && d.Validate() != nil || errors.Is(err, table.ErrInvalidOption) {
			t.Errorf("result = %v, %v; expected a valid dataset or an error in the file", d, err)
		}
	})
}
