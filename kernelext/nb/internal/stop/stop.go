// Package stop turns the Stop button, which reaches a cell as SIGINT, into the
// cancellation of a context and an orderly exit.
package stop

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/qnnlab/qnnlab/kernelext/nb/display"
)

// gracePeriod is the time in which a cell must observe the cancellation.
const gracePeriod = 800 * time.Millisecond

var (
	isRequested atomic.Bool
	isObserved  atomic.Bool  // the cell has seen the cancellation, or has finished
	activeCalls atomic.Int32 // calls that are certain to observe it

	isUnwinding atomic.Bool
	exitUnwound atomic.Pointer[func()] // set by RunUnwindable
)

// IsDiscarding is true while a widget cancels a call that its controls have made
// stale. The model of a fit that is canceled then is not kept.
var IsDiscarding atomic.Bool

// Model holds the first model that Must has returned from a fit that Stop canceled.
var Model atomic.Pointer[any]

// IsRequested reports whether Stop has canceled the context.
func IsRequested() bool { return isRequested.Load() }

// GetContext returns the context that Stop cancels.
var GetContext = sync.OnceValue(func() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt)
	go func() {
		<-signals
		isRequested.Store(true)
		cancel()
		time.Sleep(gracePeriod)
		if activeCalls.Load() == 0 && !isObserved.Load() {
			os.Exit(130)
		}
		display.SendEvent(display.StopObserved, "")
	}()
	return observedContext{ctx}
})

// An observedContext records that its cancellation has been seen.
type observedContext struct{ context.Context }

func (c observedContext) Err() error {
	err := c.Context.Err()
	if err != nil {
		isObserved.Store(true)
	}
	return err
}

func (c observedContext) Done() <-chan struct{} {
	_ = c.Err()
	return c.Context.Done()
}

// BeginCall prevents the exit of the process during a call that checks its context, however
// long its steps take. The call must call end when it returns.
func BeginCall() (end func()) {
	activeCalls.Add(1)
	return func() {
		if IsRequested() {
			isObserved.Store(true)
		}
		activeCalls.Add(-1)
	}
}

// Finish keeps Stop from ending the process, and reports whether it was pressed.
func Finish() bool {
	isObserved.Store(true)
	return IsRequested()
}

// RunUnwindable calls body on the main goroutine. If Unwind ends that goroutine, it
// calls cleanup after body's deferred calls, and exits with status 0.
func RunUnwindable(body, cleanup func()) {
	exit := sync.OnceFunc(func() {
		cleanup()
		os.Exit(0)
	})
	exitUnwound.Store(&exit)
	hasReturned := false
	defer func() {
		if hasReturned || !isUnwinding.Load() {
			return
		}
		if value := recover(); value != nil {
			panic(value)
		}
		exit()
	}()
	body()
	hasReturned = true
}

// Unwind ends the calling goroutine, in a way that recover cannot intercept. It
// returns if the program does not use RunUnwindable.
func Unwind() {
	if exit := exitUnwound.Load(); exit != nil {
		if isObserved.Store(true); !isUnwinding.Swap(true) {
			go func() {
				waitForBlockedMain()
				(*exit)()
			}()
		}
		runtime.Goexit()
	}
}

// waitForBlockedMain returns once the main goroutine has waited for other goroutines
// for a gracePeriod. It may be waiting for one that Unwind has ended.
func waitForBlockedMain() {
	const checkCount = 4
	stacks := make([]byte, 1<<20)
	for blockedCount := 0; blockedCount < checkCount; {
		time.Sleep(gracePeriod / checkCount)
		_, state, _ := strings.Cut(string(stacks[:runtime.Stack(stacks, true)]), "\ngoroutine 1 [")
		if activeCalls.Load() == 0 && (strings.HasPrefix(state, "chan ") || strings.HasPrefix(state, "select") || strings.HasPrefix(state, "sync.")) {
			blockedCount++
		} else {
			blockedCount = 0
		}
	}
}
