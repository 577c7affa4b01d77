package gmm_test

import (
	"encoding/binary"
	"flag"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/gmm"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
	"github.com/qnnlab/qnnlab/qnn/synth"
	"gonum.org/v1/gonum/mat"
)

// BenchmarkEM times complete fits with a fixed number of iterations.
func BenchmarkEM(b *testing.B) {
	for _, c := range []struct{ d, k, rowCount, iterationCount int }{
		{2, 3, 50_000, 1000}, {3, 8, 30_000, 1000}, {16, 10, 200_000, 20}, {64, 16, 50_000, 5}, {100, 2, 20_000, 10},
	} {
		b.Run(fmt.Sprintf("G%d-%d/%d", c.d, c.k, c.rowCount), func(b *testing.B) {
			x := generateBlobsWithStdDev(c.rowCount, c.d, c.k, 2/math.Sqrt(float64(c.d)), 1).X // overlapping clusters are the slowest case
			for b.Loop() {
				qtest.Must(gmm.Config{K: c.k, Start: gmm.RandomRows, Iterations: c.iterationCount, Tolerance: qnn.Off}.Fit(b.Context(), x))
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*c.iterationCount), "µs/iteration")
		})
	}
}

func BenchmarkPredict(b *testing.B) {
	x := generateBlobs(1_000_000, 3, 8, 1).X
	m := qtest.Must(gmm.Config{K: 8}.Fit(b.Context(), x.Slice(0, 10_000, 0, 3)))
	b.Run("G3-8/1000000", func(b *testing.B) {
		for b.Loop() {
			qtest.Must(m.Predict(x))
		}
	})
	b.Run("G3-8/row", func(b *testing.B) {
		for b.Loop() {
			qtest.Must(m.PredictRow(x.RawRowView(0)))
		}
	})
}

// BenchmarkSearch scores the default initialization on 100 full-size problems of the kind
// in Table 2 of Qi and Wang. With -python, it also times scikit-learn's default
// single initialization on the same rows.
func BenchmarkSearch(b *testing.B) {
	const problemCount = 100
	directory := b.TempDir()
	for b.Loop() {
		var elapsed time.Duration
		var successCount float64
		for i := range problemCount {
			d, k := 2+i%2, 5+3*(i/2%2)
			p := qtest.Must(synth.Config{Features: d, Classes: k, Seed: uint64(i)}.Systematic())
			train, rest := p.Data.Split(0.5, 1)
			validation, test := rest.Split(0.4, 1)
			start := time.Now()
			m := qtest.Must(gmm.Config{K: k}.Fit(b.Context(), train))
			elapsed += time.Since(start)
			if computeAccuracy(qtest.Must(m.Assign(validation)), test) >= computeAccuracy(p.Bayes, test)-0.005 {
				successCount++
			}
			writeProblem(b, directory, i, train.X, k)
		}
		b.ReportMetric(successCount, "near-Bayes")
		b.ReportMetric(elapsed.Seconds()*1000/problemCount, "ms/fit")
	}
	reportScikitLearnTime(b, directory)
}

var (
	pythonPath  = flag.String("python", "", "the path of a Python interpreter with scikit-learn, for BenchmarkSearch and BenchmarkFit")
	rscriptPath = flag.String("rscript", "", "the path of an Rscript with mclust, for BenchmarkSelect")
)

// writeProblem writes x for testdata/single_start.py.
func writeProblem(b *testing.B, directory string, index int, x *mat.Dense, componentCount int) {
	cells := qtest.Must(binary.Append(nil, binary.LittleEndian, x.RawMatrix().Data))
	if err := os.WriteFile(filepath.Join(directory, fmt.Sprintf("%d-%d-%d", index, x.RawMatrix().Cols, componentCount)), cells, 0o600); err != nil {
		b.Fatal(err)
	}
}

func reportScikitLearnTime(b *testing.B, directory string) {
	if *pythonPath != "" {
		reportPeerMetrics(b, exec.CommandContext(b.Context(), *pythonPath, "testdata/single_start.py", directory), "sklearn-ms/fit")
	}
}

// reportPeerMetrics reports the numbers that command prints, in the given units.
func reportPeerMetrics(b *testing.B, command *exec.Cmd, units ...string) {
	for i, field := range strings.Fields(string(qtest.Must(command.Output()))) {
		b.ReportMetric(qtest.Must(strconv.ParseFloat(field, 64)), units[i])
	}
}

// BenchmarkFit times default fits of wide and of tall data. With -python, it also times scikit-learn.
func BenchmarkFit(b *testing.B) {
	for name, c := range map[string]struct {
		config gmm.Config
		x      *mat.Dense
	}{
		"50x500/K=3":           {gmm.Config{K: 3}, generateBlobs(50, 500, 3, 1).X},
		"50x500/K=3,full":      {gmm.Config{K: 3, Form: gmm.Full}, generateBlobs(50, 500, 3, 1).X},
		"10000x20/separated":   {gmm.Config{}, generateBlobs(10_000, 20, 5, 1).X},
		"10000x20/overlapping": {gmm.Config{}, generateBlobsWithStdDev(10_000, 20, 5, 0.7, 1).X},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				qtest.Must(c.config.Fit(b.Context(), c.x))
			}
			directory := b.TempDir()
			writeProblem(b, directory, 0, c.x, c.config.K)
			reportScikitLearnTime(b, directory)
		})
	}
}

// BenchmarkSelect times the default Select, and reports its choice. With -rscript, it does so for mclust too.
func BenchmarkSelect(b *testing.B) {
	for _, d := range []*qnn.Dataset{datasets.Iris(), datasets.Wine(), datasets.Vehicle()} {
		b.Run(d.Name, func(b *testing.B) {
			var best *gmm.Model
			for b.Loop() {
				best = qtest.Must(gmm.Config{}.Select(b.Context(), d, nil)).Best
			}
			b.Logf("%v with K = %d", best.Form(), best.K())
			b.ReportMetric(best.BIC(), "BIC")
			b.ReportMetric(computeRandIndex(best, d), "ARI")
			if *rscriptPath != "" {
				command := exec.CommandContext(b.Context(), *rscriptPath, "testdata/mclust_select.R", "../datasets/bundled/"+d.Name+".csv")
				reportPeerMetrics(b, command, "mclust-ms/op", "mclust-BIC", "mclust-ARI")
			}
		})
	}
}

// BenchmarkMemory reports the bytes that a fit of ten million rows allocates, divided by the size of the input.
func BenchmarkMemory(b *testing.B) {
	const rowCount, d = 10_000_000, 16
	x := generateBlobs(rowCount, d, 10, 1).X
	for b.Loop() {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		qtest.Must(gmm.Config{K: 10, Start: gmm.RandomRows, Iterations: 2}.Fit(b.Context(), x))
		runtime.ReadMemStats(&after)
		b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/(rowCount*d*8), "×input")
	}
}
