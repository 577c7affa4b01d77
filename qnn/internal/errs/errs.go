// Package errs defines the sentinel errors that packages qnn and table export and
// document, for the internal packages that qnn imports.
package errs

import "errors"

var (
	ErrShape             = errors.New("shape mismatch")
	ErrUnknownColumn     = errors.New("unknown column")
	ErrUnknownCategory   = errors.New("unknown category")
	ErrUnsupportedFormat = errors.New("unsupported format")
	ErrLimitExceeded     = errors.New("limit exceeded")
)
