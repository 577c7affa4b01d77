package qnn

import (
	"context"
	"sync"
)

// Progress is one report from a long call.
type Progress struct {
	Task        string // what is being done, such as "Training Q(2-3)"
	Done, Total int    // Total is 0 when unknown; a fit may stop short of it
	Unit        string // what Done counts: "steps", "fits", "bytes"

	// Finished marks the call's last report, whether or not it succeeded.
	Finished bool

	// History and Model are set by a single fit, and may be used only until
	// the callback returns. Model builds a snapshot of the model.
	History *History
	Model   func() Predictor
}

type progressKey struct{}

// WithProgress returns a context that makes long calls report to f, in place of
// any earlier callback. Reports come one at a time and as often as every few
// microseconds. The call waits for f, so f should skip most of them.
func WithProgress(ctx context.Context, f func(Progress)) context.Context {
	var mu sync.Mutex
	return context.WithValue(ctx, progressKey{}, func(p Progress) {
		mu.Lock()
		defer mu.Unlock()
		f(p)
	})
}

// Reporter is for the author of a long call. It returns the function that
// reports to the callback of ctx, if there is one, and a context for the calls
// nested in this one, which keeps them from reporting too.
func Reporter(ctx context.Context) (report func(Progress), nested context.Context) {
	report, ok := ctx.Value(progressKey{}).(func(Progress))
	if !ok {
		return func(Progress) {}, ctx
	}
	return report, context.WithValue(ctx, progressKey{}, nil)
}
