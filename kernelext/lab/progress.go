package lab

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/qnnlab/qnnlab/qnn"
	"golang.org/x/term"
	"golang.org/x/time/rate"
)

// showProgress returns a context whose long calls report on one line of standard error, if that is a terminal.
// The line is erased when each call ends.
func showProgress(ctx context.Context) context.Context {
	const eraseLine = "\r\x1b[K"
	if !isTerminal(os.Stderr) {
		return ctx
	}
	start, throttle := time.Now(), rate.Sometimes{Interval: 100 * time.Millisecond}
	return qnn.WithProgress(ctx, func(p qnn.Progress) {
		if p.Finished {
			fmt.Fprint(os.Stderr, eraseLine)
			return
		}
		throttle.Do(func() {
			count := fmt.Sprint(p.Done)
			if p.Total > 0 {
				count += fmt.Sprint(" of ", p.Total)
			}
			fmt.Fprintf(os.Stderr, "%s%.35s: %s %s, %.0fs", eraseLine, p.Task, count, p.Unit, time.Since(start).Seconds())
		})
	})
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }
