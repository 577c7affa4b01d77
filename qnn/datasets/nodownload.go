//go:build qnn_nodownload

package datasets

import (
	"context"
	"errors"
)

// downloadFile always returns an error. The build tag qnn_nodownload saves the
// link time of net/http in programs that use only bundled datasets.
func (source) downloadFile(context.Context, fileSpec) ([]byte, error) {
	return nil, errors.New("the program was built with the tag qnn_nodownload")
}
