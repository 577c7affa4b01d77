package table

import (
	"bufio"
	"compress/flate"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
)

const (
	maxBytes = 4 << 30 // after decompression

	// Output beyond ratioCheckThreshold bytes may be at most maxCompressionRatio
	// times the gzip input. DEFLATE reaches about 1,000; real tables rarely 100.
	ratioCheckThreshold = 64 << 20
	maxCompressionRatio = 500
)

var errTooLarge = fmt.Errorf("%w: the table is larger than %d GiB", ErrLimitExceeded, maxBytes>>30)

// A countingReader counts the bytes read from reader. It fails if the count
// exceeds maxByteCount or checkCount returns an error.
type countingReader struct {
	reader       io.Reader
	byteCount    int64
	maxByteCount int64
	checkCount   func(byteCount int64) error
	err          error
}

func (c *countingReader) Read(p []byte) (n int, err error) {
	if c.err != nil {
		return 0, c.err // the error is sticky, because bufio.Reader.Peek clears its copy
	}
	n, c.err = c.reader.Read(p)
	c.byteCount += int64(n)
	if err := c.checkCount(c.byteCount); err != nil {
		c.err = err
	} else if c.byteCount > c.maxByteCount {
		c.err = errTooLarge
	} else {
		c.err = wrapCorruptionError(c.err)
	}
	return n, c.err
}

// wrapCorruptionError wraps err in ErrMalformed if it reports truncated input or
// a corrupt gzip stream. It returns any other err, including nil, unchanged.
func wrapCorruptionError(err error) error {
	_, isCorruptDeflate := errors.AsType[flate.CorruptInputError](err)
	switch {
	case errors.Is(err, ErrMalformed):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("%w: the input is truncated: %w", ErrMalformed, err)
	case isCorruptDeflate, errors.Is(err, gzip.ErrHeader), errors.Is(err, gzip.ErrChecksum):
		return fmt.Errorf("%w: the gzip stream is corrupt: %w", ErrMalformed, err)
	}
	return err
}

// decompressStream returns a reader of the content of r, decompressed if r is a
// gzip stream. The reader enforces the size limits, and fails once ctx is done.
// reportProgress receives the number of bytes read from r.
func decompressStream(ctx context.Context, r io.Reader, maxByteCount int64, reportProgress func(byteCount int64)) (io.Reader, error) {
	source := &countingReader{reader: r, maxByteCount: maxByteCount, checkCount: func(byteCount int64) error {
		reportProgress(byteCount)
		return ctx.Err()
	}}
	buffered := bufio.NewReader(source)
	if !hasMagic(buffered, "\x1f\x8b") {
		return buffered, nil
	}
	gzipReader, err := gzip.NewReader(buffered)
	if err != nil {
		return nil, wrapCorruptionError(err)
	}
	return &countingReader{reader: gzipReader, maxByteCount: maxByteCount, checkCount: func(byteCount int64) error {
		if byteCount > ratioCheckThreshold && byteCount > maxCompressionRatio*source.byteCount {
			return fmt.Errorf("%w: the gzip compression ratio is above %d; if the file is trusted, decompress it first", ErrLimitExceeded, maxCompressionRatio)
		}
		return ctx.Err()
	}}, nil
}
