package par

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestWorkerPoolVisitsEachIndexOnce(t *testing.T) {
	for _, workerLimit := range []int{1, 2, 16} {
		restore := SetWorkerLimit(workerLimit)
		pool := NewWorkerPool(20)
		busy := make([]atomic.Bool, pool.GetWorkerCount())
		for iteration := range 2000 {
			callCounts := make([]int, iteration%23)
			pool.ForEach(len(callCounts), func(workerIndex, i int) {
				if busy[workerIndex].Swap(true) {
					t.Error("concurrent calls have the same workerIndex")
				}
				if iteration%200 == 0 {
					time.Sleep(3 * spinTimeout) // idle workers exit and the caller parks
				}
				callCounts[i]++
				busy[workerIndex].Store(false)
			})
			if slices.ContainsFunc(callCounts, func(n int) bool { return n != 1 }) {
				t.Fatalf("worker limit %d: call counts = %v, expected all 1", workerLimit, callCounts)
			}
		}
		pool.Close()
		restore()
		if n := backgroundWorkerCount.Load(); n != 0 {
			t.Errorf("backgroundWorkerCount = %d after Close, expected 0", n)
		}
	}
}

func TestForEachUsesEveryWorker(t *testing.T) {
	defer SetWorkerLimit(4)()
	var barrier sync.WaitGroup
	barrier.Add(4)
	var completedCount atomic.Int64
	ForEach(4, func(int) {
		barrier.Done()
		barrier.Wait() // returns only if all four calls are concurrent
		completedCount.Add(1)
	})
	if completedCount.Load() != 4 {
		t.Errorf("completed calls = %d, expected 4", completedCount.Load())
	}
}

func TestNestedLoopsShareWorkerLimit(t *testing.T) {
	defer SetWorkerLimit(3)()
	var runningCount, callCount atomic.Int64
	ForEach(5, func(int) {
		ForEach(8, func(int) {
			// A worker exits only between calls, so up to twice the limit may run at once.
			if runningCount.Add(1) > 6 {
				t.Error("more than 6 concurrent calls with a worker limit of 3")
			}
			time.Sleep(3 * spinTimeout)
			runningCount.Add(-1)
			callCount.Add(1)
		})
	})
	if callCount.Load() != 40 || backgroundWorkerCount.Load() != 0 {
		t.Errorf("callCount = %d and backgroundWorkerCount = %d, expected 40 and 0", callCount.Load(), backgroundWorkerCount.Load())
	}
}

func TestTryForEachReturnsLowestIndexError(t *testing.T) {
	defer SetWorkerLimit(4)()
	err := TryForEach(t.Context(), 100, func(i int) error {
		if i >= 7 {
			return fmt.Errorf("call %d", i)
		}
		return nil
	})
	if err == nil || err.Error() != "call 7" {
		t.Errorf("error = %v, expected call 7", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := TryForEach(ctx, 3, func(int) error { return errors.New("called after cancellation") }); !errors.Is(err, context.Canceled) {
		t.Errorf("error = %v, expected %v", err, context.Canceled)
	}
}
