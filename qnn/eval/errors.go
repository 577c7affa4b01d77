package eval

import (
	"context"
	"fmt"
	"strings"

	"github.com/qnnlab/qnnlab/qnn/internal/track"
)

// wrapError wraps err as "eval: location: err". If err is from this package, as
// from a nested Grid, its own prefix is omitted.
func wrapError(location string, err error) error {
	// %.0w wraps err without printing it.
	return fmt.Errorf("eval: %s: %s%.0w", location, strings.TrimPrefix(err.Error(), "eval: "), err)
}

// wrapCancellation returns ctx.Err() wrapped with the number of completed units of work
// if ctx is done, and err otherwise.
func wrapCancellation(ctx context.Context, tracker *track.Tracker, err error) error {
	if ctx.Err() == nil {
		return err
	}
	progress := tracker.GetProgress()
	return fmt.Errorf("eval: interrupted after %d of %d %s, so there is no result: %w", progress.Done, progress.Total, progress.Unit, ctx.Err())
}
