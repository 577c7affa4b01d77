// Package progress shows the progress of long calls in a notebook: a bar after half
// a second, and for a single fit a live curve of its loss or likelihood.
//
// It is separate from nb so that only the cells that use ctx link gonum.
package progress

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/qnnlab/qnnlab/kernelext/nb/display"
	"github.com/qnnlab/qnnlab/kernelext/nb/internal/stop"
	"github.com/qnnlab/qnnlab/qnn"
)

const (
	// The interval between frames grows from initialFrameInterval to
	// maxFrameInterval. Each frame triggers a browser layout, which often
	// competes with the computation for CPU cores.
	initialFrameInterval = 500 * time.Millisecond
	maxFrameInterval     = time.Second

	// maxRetainedCharts limits the finished charts in one cell's output, so that
	// a loop of fits does not obscure its printed text.
	maxRetainedCharts = 3
)

// Display returns a context that makes long calls show their progress below the
// cell. When a call ends its bar is removed and its chart is retained. Nothing is
// shown in a headless run or outside a notebook.
func Display(ctx context.Context) context.Context {
	// Send errors are ignored: they must not abort the computation.
	send := func(o display.Output) { _ = display.Send(o) }
	if !display.IsInteractive() {
		send = func(display.Output) {}
	}
	return qnn.WithProgress(ctx, newProgressTracker(ctx, send).reportProgress)
}

// A progressTracker tracks the calls of one cell.
type progressTracker struct {
	ctx           context.Context
	send          func(display.Output)
	calls         map[string]*trackedCall // by task; several if the cell has goroutines
	retainedCount int

	// reusableID is the ID of a cleared output, which the next call reuses.
	// JupyterLab hides all but the first 50 outputs of a cell, empty or not.
	reusableID string
}

func newProgressTracker(ctx context.Context, send func(display.Output)) *progressTracker {
	return &progressTracker{ctx: ctx, send: send, calls: map[string]*trackedCall{}}
}

// reportProgress runs on the worker's goroutine, so until the call finishes it
// only records the call's state.
func (tracker *progressTracker) reportProgress(p qnn.Progress) {
	c := tracker.calls[p.Task]
	if c == nil {
		c = startCall(cmp.Or(tracker.reusableID, display.NewID()), tracker.send)
		tracker.calls[p.Task], tracker.reusableID = c, ""
	}
	c.recordProgress(p)
	if !p.Finished {
		return
	}
	delete(tracker.calls, p.Task)
	tracker.reusableID = c.id
	if rendered := c.stopRendering(); !rendered {
		return
	}
	finalOutput := display.Output{}
	if f := c.getFrame(); f.hasCurve() && tracker.retainedCount < maxRetainedCharts {
		if f.history.Status == qnn.NotFitted && tracker.ctx.Err() != nil {
			f.history.Status = qnn.Interrupted
		}
		finalOutput, tracker.retainedCount, tracker.reusableID = f.renderFinished(), tracker.retainedCount+1, ""
	}
	finalOutput.ID = c.id
	tracker.send(finalOutput)
}

// A trackedCall is rendered by its own goroutine, because progress reports may
// be infrequent.
type trackedCall struct {
	id       string
	start    time.Time
	release  func()
	done     chan struct{}
	rendered chan bool // on exit, the goroutine sends whether it rendered a frame

	mu            sync.Mutex
	latest        frame
	historyCopied bool // latest.history was copied since the last request for a copy
}

func startCall(id string, send func(display.Output)) *trackedCall {
	c := &trackedCall{
		id:       id,
		start:    time.Now(),
		release:  stop.BeginCall(),
		done:     make(chan struct{}),
		rendered: make(chan bool),
	}
	go c.runRenderLoop(send)
	return c
}

func (c *trackedCall) recordProgress(p qnn.Progress) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.latest.task, c.latest.unit, c.latest.done, c.latest.total = p.Task, p.Unit, p.Done, p.Total
	if p.History != nil && (!c.historyCopied || p.Finished) {
		c.latest.history, c.historyCopied = downsampleHistory(p.History), true
	}
}

// getFrame returns a snapshot of the call's current state.
func (c *trackedCall) getFrame() frame {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.latest.elapsed = time.Since(c.start)
	return c.latest
}

func (c *trackedCall) runRenderLoop(send func(display.Output)) {
	// A History may be read only during a report, so each frame requests a copy
	// copyLeadTime before it is rendered.
	const copyLeadTime = initialFrameInterval / 10
	rendered := false
	for interval := initialFrameInterval; c.sleepWhileRunning(interval - copyLeadTime); interval = min(interval+initialFrameInterval/5, maxFrameInterval) {
		c.mu.Lock()
		c.historyCopied = false
		c.mu.Unlock()
		if !c.sleepWhileRunning(copyLeadTime) {
			break
		}
		o := c.getFrame().renderRunning()
		o.ID, o.IsTransient, rendered = c.id, true, true
		send(o)
	}
	c.rendered <- rendered
}

// sleepWhileRunning waits for d, and reports whether the call is still running.
func (c *trackedCall) sleepWhileRunning(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-c.done:
		return false
	}
}

// stopRendering stops the render loop, and reports whether it rendered a frame.
func (c *trackedCall) stopRendering() (rendered bool) {
	defer c.release()
	close(c.done)
	return <-c.rendered
}
