// Package track implements the life cycle of a long call's progress reports.
package track

import (
	"context"
	"sync"

	"github.com/qnnlab/qnnlab/qnn"
)

// A Tracker reports the progress of one call. It is safe for concurrent use.
type Tracker struct {
	mu       sync.Mutex
	progress qnn.Progress
	report   func(qnn.Progress)
}

// Start makes the first report, and returns the context for nested calls, which
// do not report. The caller must call Finish.
func Start(ctx context.Context, initial qnn.Progress) (nested context.Context, tracker *Tracker) {
	report, nested := qnn.Reporter(ctx)
	report(initial)
	return nested, &Tracker{progress: initial, report: report}
}

// Update applies modify to the progress, and reports the result.
func (t *Tracker) Update(modify func(*qnn.Progress)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	modify(&t.progress)
	t.report(t.progress)
}

// SetDone reports that doneCount units of work are complete.
func (t *Tracker) SetDone(doneCount int) { t.Update(func(p *qnn.Progress) { p.Done = doneCount }) }

// IncrementDone reports that one more unit of work is complete.
func (t *Tracker) IncrementDone() { t.Update(func(p *qnn.Progress) { p.Done++ }) }

// Finish makes the last report.
func (t *Tracker) Finish() { t.Update(func(p *qnn.Progress) { p.Finished = true }) }

// GetProgress returns the last report.
func (t *Tracker) GetProgress() qnn.Progress {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.progress
}
