package nn

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/par"
	"github.com/qnnlab/qnnlab/qnn/internal/qtest"
)

// BenchmarkWorkers times fits of a fixed number of steps at several worker limits.
func BenchmarkWorkers(b *testing.B) {
	for _, size := range []struct{ rowCount, featureCount, hiddenWidth, classCount, stepCount int }{
		{150, 4, 8, 3, 10_000}, {1000, 8, 8, 10, 3000}, {30_000, 3, 100, 8, 30}, {4366, 617, 100, 26, 20},
	} {
		d := makeBlobs(size.rowCount, size.featureCount, size.classCount, 2, 1)
		c := Config{Neuron: Conventional, Hidden: []int{size.hiddenWidth}, Optimizer: Adam, Steps: size.stepCount, Patience: qnn.Off}
		for _, workerCount := range []int{1, 2, 16} {
			b.Run(fmt.Sprintf("C%d-%d-%d/%d/workers=%d", size.featureCount, size.hiddenWidth, size.classCount, size.rowCount, workerCount), func(b *testing.B) {
				defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(workerCount))
				defer par.SetWorkerLimit(workerCount)()
				for b.Loop() {
					qtest.Must(c.Fit(b.Context(), d))
				}
				b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*size.stepCount), "µs/step")
			})
		}
	}
}

// BenchmarkRows reports the bytes that a fit allocates, as a multiple of the size
// of its input, and its time per row.
func BenchmarkRows(b *testing.B) {
	const featureCount = 16
	for _, rowCount := range []int{1_000_000, 10_000_000} {
		d := makeBlobs(rowCount, featureCount, 10, 2, 1)
		for _, c := range []Config{{Optimizer: Adam, Batch: qnn.Off, Steps: 10}, {Batch: 256, Steps: 1}} {
			b.Run(fmt.Sprintf("%d/batch=%d", rowCount, c.Batch), func(b *testing.B) {
				var before, after runtime.MemStats
				runtime.ReadMemStats(&before)
				for b.Loop() {
					qtest.Must(c.Fit(b.Context(), d))
				}
				runtime.ReadMemStats(&after)
				b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/float64(b.N*rowCount*featureCount*8), "×input")
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*rowCount), "ns/row")
			})
		}
	}
}
