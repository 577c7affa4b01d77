package table_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"github.com/qnnlab/qnnlab/qnn/table"
)

var (
	pythonPath = flag.String("python", "", "a Python interpreter with pandas and pyarrow, for BenchmarkAgainstPandas")
	benchRows  = flag.Int("rows", 1_000_000, "the rows of the tables of BenchmarkAgainstPandas")
)

// generateTable returns 20 columns: numbers of four decimals, a class, and textColumnCount
// others, of which the first is an identifier and the next have 4, 8, ... categories.
func generateTable(rowCount, textColumnCount int) *qnn.Dataset {
	random := rand.New(rand.NewPCG(1, 2))
	d := &qnn.Dataset{X: mat.NewDense(rowCount, 19-textColumnCount, nil)}
	d.X.Apply(func(int, int, float64) float64 { return math.Round(1e4*random.NormFloat64()) / 1e4 }, d.X)
	addText := func(name string, valueCount int) {
		d = d.AddColumn(name, func(qnn.Row) string { return fmt.Sprint(name[:1], random.IntN(valueCount)) })
	}
	for k := range textColumnCount {
		if k == 0 {
			addText("id", 1<<50)
		} else {
			addText(fmt.Sprint("text", k), 4*k)
		}
	}
	addText("class", 3)
	return d.ChooseLabel("class")
}

// BenchmarkAgainstPandas prints the least time of three runs of each job, beside that of pandas if -python is set.
func BenchmarkAgainstPandas(b *testing.B) {
	const runCount = 3
	for _, textColumnCount := range []int{0, 4} {
		d, directory := generateTable(*benchRows, textColumnCount), b.TempDir()
		csvPath, parquetPath := filepath.Join(directory, "table.csv"), filepath.Join(directory, "table.parquet")
		jobs := []struct {
			name string
			run  func() error
		}{
			{"filter", func() error { return d.FilterRows(func(r qnn.Row) bool { return r.GetNumber("x1") > 0 }).Err }},
			{"filter by two columns", func() error {
				return d.FilterRows(func(r qnn.Row) bool { return r.GetNumber("x1") > 0 && r.GetText("class") == "c1" }).Err
			}},
			{"sort", func() error { return d.SortRows("x1").Err }},
			{"sort by two columns", func() error { return d.SortRows("class", "x1").Err }},
			{"group statistics", func() error { return d.SummarizeBy("class").Err }},
			{"count values", func() error { return d.CountValues("class").Err }},
			{"write CSV", func() error { return table.WriteFile(csvPath, d) }},
			{"write Parquet", func() error { return table.WriteFile(parquetPath, d) }},
			{"read CSV", func() error { return qtest.GetError(table.Read(csvPath, table.Options{})) }},
			{"read Parquet", func() error { return qtest.GetError(table.Read(parquetPath, table.Options{})) }},
		}
		seconds, pandasSeconds := map[string]float64{}, map[string]float64{}
		for _, job := range jobs {
			seconds[job.name] = math.Inf(1)
			for range runCount {
				start := time.Now()
				qtest.Must(0, job.run())
				seconds[job.name] = min(seconds[job.name], time.Since(start).Seconds())
			}
		}
		if *pythonPath != "" {
			cmd := exec.Command(*pythonPath, "testdata/time_pandas.py", directory, fmt.Sprint(runCount))
			cmd.Stderr = os.Stderr
			qtest.Must(0, json.Unmarshal(qtest.Must(cmd.Output()), &pandasSeconds))
		}
		t := qnn.Table{Title: fmt.Sprintf("%d rows of %d numbers and %d text columns", *benchRows, 19-textColumnCount, textColumnCount+1), Header: []string{"job", "qnnlab, ms", "pandas, ms", "ratio"}}
		for _, job := range jobs {
			t.Add(job.name, fmt.Sprintf("%.0f", 1000*seconds[job.name]), fmt.Sprintf("%.0f", 1000*pandasSeconds[job.name]), fmt.Sprintf("%.2f", pandasSeconds[job.name]/seconds[job.name]))
		}
		fmt.Println(t)
	}
}
