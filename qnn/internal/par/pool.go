package par

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// spinTimeout is how long an idle worker spins before it releases its core. Waking
// a goroutine takes longer than a training step of a small model.
const spinTimeout = 200 * time.Microsecond

// A WorkerPool runs a sequence of short parallel loops without allocating. Each
// worker starts on the same index range in every loop, for cache locality, and
// then steals work from the ranges of the other workers.
type WorkerPool struct {
	workers     []worker
	workerLimit int64
	done        chan struct{} // signaled by the worker that completes a loop while the caller is parked
	goroutines  sync.WaitGroup

	_            [64]byte
	loopBody     func(workerIndex, i int)
	closed       atomic.Bool
	_            [64]byte
	pendingCount atomic.Int64 // unfinished calls, plus parkedFlag if the caller is parked
}

// parkedFlag is added to pendingCount when the caller of ForEach blocks on done.
const parkedFlag = 1 << 40

type worker struct {
	indexRange atomic.Uint64 // next index in the low 32 bits, end index in the high 32 bits
	running    atomic.Bool
	run        func()
	_          [104]byte // prevents false sharing of indexRange
}

// NewWorkerPool returns a pool for loops of at most maxCalls calls. The caller
// must Close it.
func NewWorkerPool(maxCalls int) *WorkerPool {
	workerLimit := GetWorkerLimit()
	pool := &WorkerPool{workers: make([]worker, max(min(maxCalls, workerLimit), 1)), workerLimit: int64(workerLimit), done: make(chan struct{}, 1)}
	for workerIndex := 1; workerIndex < len(pool.workers); workerIndex++ {
		pool.workers[workerIndex].run = func() { pool.runWorker(workerIndex) }
	}
	return pool
}

// GetWorkerCount returns the number of workers, the caller included.
func (p *WorkerPool) GetWorkerCount() int { return len(p.workers) }

// ForEach calls f for each i in [0, callCount), and waits for the calls to return.
// workerIndex is in [0, GetWorkerCount()), and calls with the same workerIndex are
// never concurrent.
func (p *WorkerPool) ForEach(callCount int, f func(workerIndex, i int)) {
	workerCount := len(p.workers)
	if workerCount == 1 || callCount <= 1 {
		for i := range callCount {
			f(0, i)
		}
		return
	}
	p.loopBody = f
	p.pendingCount.Store(int64(callCount))
	for workerIndex := workerCount - 1; workerIndex >= 0; workerIndex-- {
		p.workers[workerIndex].indexRange.Store(uint64(workerIndex*callCount/workerCount) | uint64((workerIndex+1)*callCount/workerCount)<<32)
	}
	p.startWorkers()
	p.processIndexes(0)
	if spinUntil(func() bool { return p.pendingCount.Load() == 0 }) {
		return
	}
	if p.pendingCount.Add(parkedFlag) != parkedFlag {
		backgroundWorkerCount.Add(-1) // release this worker's slot to loops nested in the pending calls
		<-p.done
		backgroundWorkerCount.Add(1)
	}
}

// Close stops the workers and waits for them.
func (p *WorkerPool) Close() {
	p.closed.Store(true)
	p.goroutines.Wait()
}

// startWorkers starts the background workers that are not running, up to the
// worker limit.
func (p *WorkerPool) startWorkers() {
	for workerIndex := 1; workerIndex < len(p.workers); workerIndex++ {
		if p.workers[workerIndex].running.Load() {
			continue
		}
		runningCount := backgroundWorkerCount.Load()
		if runningCount+1 >= p.workerLimit || !backgroundWorkerCount.CompareAndSwap(runningCount, runningCount+1) {
			return
		}
		p.workers[workerIndex].running.Store(true)
		p.goroutines.Add(1)
		go p.workers[workerIndex].run()
	}
}

// runWorker processes indexes until the pool is closed, it has been idle for
// spinTimeout, or the worker limit is exceeded.
func (p *WorkerPool) runWorker(workerIndex int) {
	for !p.closed.Load() && spinUntil(func() bool { return p.processIndexes(workerIndex) || p.closed.Load() }) {
		if backgroundWorkerCount.Load() >= p.workerLimit { // a parked caller has reacquired its slot
			break
		}
	}
	p.workers[workerIndex].running.Store(false)
	backgroundWorkerCount.Add(-1)
	p.goroutines.Done()
}

// processIndexes calls loopBody until every index is claimed, starting with the
// worker's own range. It reports whether it made any call.
func (p *WorkerPool) processIndexes(workerIndex int) bool {
	var callCount int64
	for offset := range p.workers {
		indexRange := &p.workers[(workerIndex+offset)%len(p.workers)].indexRange
		for packed := indexRange.Load(); uint32(packed) < uint32(packed>>32); packed = indexRange.Load() {
			if indexRange.CompareAndSwap(packed, packed+1) {
				p.loopBody(workerIndex, int(uint32(packed)))
				callCount++
			}
		}
	}
	if callCount > 0 && p.pendingCount.Add(-callCount) == parkedFlag {
		p.done <- struct{}{}
	}
	return callCount > 0
}

// spinUntil polls condition for about spinTimeout at most, and reports whether it
// became true.
func spinUntil(condition func() bool) bool {
	var start time.Time
	for attemptCount := 2000; ; attemptCount = 100 { // most waits end in the first iteration
		for range attemptCount {
			if condition() {
				return true
			}
		}
		if start.IsZero() {
			start = time.Now()
		} else if time.Since(start) > spinTimeout {
			return false
		}
		runtime.Gosched()
		yieldCore() // the awaited call may be scheduled on this core
	}
}
