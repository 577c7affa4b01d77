// Package par runs parallel loops. Nested loops share one process-wide worker
// limit, so that folds, restarts and row chunks do not oversubscribe the cores.
package par

import (
	"cmp"
	"context"
	"runtime"
	"sync/atomic"
)

var (
	backgroundWorkerCount atomic.Int64 // running workers, excluding the outermost caller
	workerLimitOverride   atomic.Int64 // set by SetWorkerLimit; 0 if unset
)

// GetWorkerLimit returns the maximum number of concurrent workers: by default, the
// minimum of GOMAXPROCS and the core count.
func GetWorkerLimit() int {
	if limit := workerLimitOverride.Load(); limit > 0 {
		return int(limit)
	}
	return min(runtime.GOMAXPROCS(0), runtime.NumCPU())
}

// SetWorkerLimit overrides the worker limit, for tests, and returns a function
// that restores the previous limit.
func SetWorkerLimit(limit int) (restore func()) {
	previous := workerLimitOverride.Swap(int64(limit))
	return func() { workerLimitOverride.Store(previous) }
}

// ForEach calls f(i) in parallel for each i in [0, callCount).
func ForEach(callCount int, f func(i int)) {
	pool := NewWorkerPool(callCount)
	defer pool.Close()
	pool.ForEach(callCount, func(_, i int) { f(i) })
}

// ForEachRange calls f in parallel on the consecutive ranges of the given length that cover [0, count). The last may be shorter.
func ForEachRange(count, length int, f func(start, end int)) {
	ForEach((count+length-1)/length, func(i int) { f(i*length, min((i+1)*length, count)) })
}

// TryForEach is ForEach for long-running calls that can fail. It starts the calls
// in index order, and starts none after a failure or after ctx is done. It returns
// the error with the lowest index, which is independent of the worker count.
func TryForEach(ctx context.Context, callCount int, f func(i int) error) error {
	errs := make([]error, callCount)
	var nextIndex atomic.Int64
	var failed atomic.Bool
	ForEach(callCount, func(int) {
		if failed.Load() {
			return
		}
		i := int(nextIndex.Add(1) - 1)
		if errs[i] = ctx.Err(); errs[i] == nil {
			errs[i] = f(i)
		}
		if errs[i] != nil {
			failed.Store(true)
		}
	})
	return cmp.Or(errs...)
}
