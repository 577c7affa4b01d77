//go:build !qnn_nodownload

package datasets

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/internal/track"
)

// downloadFile returns the content of the published file that spec describes.
func (s source) downloadFile(ctx context.Context, spec fileSpec) ([]byte, error) {
	_, progress := track.Start(ctx, qnn.Progress{Task: "Downloading " + spec.baseName, Unit: "bytes"})
	defer progress.Finish()

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	idleTimer := time.AfterFunc(s.idleTimeout, func() { cancel(fmt.Errorf("idle timeout: no data received for %v", s.idleTimeout)) })
	defer idleTimer.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.baseURL+spec.urlPath, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, errors.Unwrap(err) // strip the *url.Error, because the caller adds the URL
	}
	defer response.Body.Close() //nolint:errcheck // the body is only read
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("HTTP status %s", response.Status)
	}
	total := int(max(response.ContentLength, 0))
	var data bytes.Buffer
	for max(data.Len(), total) <= maxBytes {
		idleTimer.Reset(s.idleTimeout)
		_, err := io.CopyN(&data, response.Body, 16<<10)
		progress.Update(func(p *qnn.Progress) { p.Done, p.Total = data.Len(), total })
		if err == io.EOF {
			return data.Bytes(), nil
		} else if err != nil {
			return nil, err
		}
	}
	return nil, fmt.Errorf("the response is larger than %d MiB", maxBytes>>20)
}
