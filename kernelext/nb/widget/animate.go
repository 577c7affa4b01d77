package widget

import (
	"context"
	"math"
	"time"

	"github.com/qnnlab/qnnlab/qnn"
)

// A Model is a network or mixture, fitted or in training.
type Model interface {
	qnn.Predictor
	History() qnn.History
}

// The frame rate of an animation. A model changes most in its first steps, so
// each frame comes a fixed factor later than the last.
const (
	frameDuration = 120 * time.Millisecond
	frameGrowth   = 1.15
)

// Animate returns a context that makes a fit show draw(model) in the
// Panel as it trains. It slows the fit down enough to be watched, and does not
// change its result. In a headless run it draws nothing.
func (p *Panel) Animate(ctx context.Context, draw func(Model) any) context.Context {
	if p.send == nil {
		return ctx
	}
	next, last := 1, time.Now()
	return qnn.WithProgress(ctx, func(r qnn.Progress) {
		if r.Finished {
			next = 1
			return
		}
		isDue := r.Done >= next || r.Done > 0 && time.Since(last) > time.Second
		if !isDue || r.Model == nil || ctx.Err() != nil {
			return
		}
		next = int(math.Ceil(float64(r.Done) * frameGrowth))
		frameEnd := time.After(frameDuration)
		if model, ok := r.Model().(Model); ok {
			p.Show(draw(model))
		}
		select {
		case <-frameEnd:
		case <-ctx.Done():
		}
		last = time.Now()
	})
}
