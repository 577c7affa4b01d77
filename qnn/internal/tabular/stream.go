package tabular

import (
	"bytes"
	"context"
	"io"
	"iter"
	"strings"
	"unsafe"

	"github.com/qnnlab/qnnlab/qnn/internal/par"
)

// chunkBytes is the approximate size of the text that one worker parses at a time.
// It is a variable so that tests can reduce it.
var chunkBytes = 1 << 20

// A lineStream buffers a reader and returns its text in complete lines. A line
// ends in LF, CR LF or CR.
type lineStream struct {
	reader io.Reader
	buffer bytes.Buffer
	line   int // line number of the first buffered byte
	atEOF  bool

	isStreaming bool // the rows are not kept, so memory must not grow with the cores either

	filterTail func(tail chunk) (keptLength int) // called once, at EOF
}

// tailBytes is the length of the end of a stream that stays buffered until EOF is seen.
const tailBytes = 16 << 10

// setTailFilter has the end of the stream cut to the length that filterTail returns for its last lines.
func (s *lineStream) setTailFilter(filterTail func(tail chunk) (keptLength int)) {
	if s.filterTail = filterTail; !s.atEOF || filterTail == nil {
		return
	}
	text := viewAsString(s.buffer.Bytes())
	start := 0
	if len(text) >= tailBytes {
		_, rest := cutLine(text[len(text)-tailBytes:])
		start = len(text) - len(rest)
	}
	s.buffer.Truncate(start + filterTail(chunk{text[start:], s.line + countLines(text[:start])}))
}

// viewAsString returns a string that aliases b. It is valid until b is modified.
func viewAsString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// peekRecords returns about size bytes without consuming them, or more if the
// first record is longer, and "" at EOF. Except at EOF, the text ends at the
// offset that findLastEnd returns. The result aliases the buffer.
func (s *lineStream) peekRecords(size int, findLastEnd func(text string) int) (string, error) {
	for ; ; size *= 2 {
		if shortfall := size + tailBytes - s.buffer.Len(); shortfall > 0 && !s.atEOF {
			if _, err := io.CopyN(&s.buffer, s.reader, int64(shortfall)); err == io.EOF {
				s.atEOF = true
				s.setTailFilter(s.filterTail)
			} else if err != nil {
				return "", err
			}
		}
		text := viewAsString(s.buffer.Bytes())
		if s.atEOF && len(text) <= size {
			return text, nil
		}
		if end := findLastEnd(text[:size]); end > 0 {
			return text[:end], nil
		}
		if size >= maxLineBytes {
			return "", newLineError(s.line, "%w: the row is longer than %d MiB, or a quote is not closed", ErrLimitExceeded, maxLineBytes>>20)
		}
	}
}

// peekHead returns a copy of a prefix of the stream that is long enough for format
// detection.
func (s *lineStream) peekHead() (string, error) {
	for size := 1 << 20; ; size *= 2 {
		text, err := s.peekRecords(size, findLastLineEnd)
		if err != nil || s.atEOF && len(text) == s.buffer.Len() || size >= maxLineBytes || countLines(text) >= 20 {
			return strings.Clone(text), err
		}
	}
}

func (s *lineStream) discardBytes(byteCount int) {
	s.line += countLines(viewAsString(s.buffer.Next(byteCount)))
}

// scanLines consumes lines, up to and including the first for which visit returns
// false or an error. The line passed to visit aliases the buffer.
func (s *lineStream) scanLines(visit func(lineNumber int, line string) (more bool, err error)) error {
	for {
		text, err := s.peekRecords(chunkBytes, findLastLineEnd)
		if text == "" {
			return err
		}
		for rest, lineNumber := text, s.line; rest != ""; lineNumber++ {
			var line string
			line, rest = cutLine(rest)
			if more, err := visit(lineNumber, line); !more || err != nil {
				s.discardBytes(len(text) - len(rest))
				return err
			}
		}
		s.discardBytes(len(text))
	}
}

func (s *lineStream) skipLines(lineCount int) error {
	if lineCount <= 0 {
		return nil
	}
	lastLine := s.line + lineCount - 1
	return s.scanLines(func(lineNumber int, _ string) (bool, error) { return lineNumber < lastLine, nil })
}

// A chunk is a run of complete records. The memory of text is reused, so a parser
// must copy any substring that it retains.
type chunk struct {
	text      string
	firstLine int
}

// iterateLines yields the number and the text of each line.
func (c chunk) iterateLines() iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for rest, lineNumber := c.text, c.firstLine; rest != ""; lineNumber++ {
			var line string
			if line, rest = cutLine(rest); !yield(lineNumber, line) {
				return
			}
		}
	}
}

// parseChunks calls parseChunk concurrently on the remaining chunks of s, and
// passes the results to collectResult in file order.
func parseChunks[T any](ctx context.Context, s *lineStream, findLastEnd func(string) int, parseChunk func(chunk) (T, error), collectResult func(T) error) error {
	const maxStreamChunks = 4
	buffers := make([][]byte, 2*par.GetWorkerLimit())
	if s.isStreaming {
		buffers = make([][]byte, maxStreamChunks)
	}
	for {
		var chunks []chunk
		for i := range buffers {
			text, err := s.peekRecords(chunkBytes, findLastEnd)
			if err != nil {
				return err
			} else if text == "" {
				break
			}
			buffers[i] = append(buffers[i][:0], text...)
			chunks = append(chunks, chunk{viewAsString(buffers[i]), s.line})
			s.discardBytes(len(text))
		}
		if chunks == nil {
			return nil
		}
		results := make([]T, len(chunks))
		err := par.TryForEach(ctx, len(chunks), func(i int) (err error) {
			results[i], err = parseChunk(chunks[i])
			return err
		})
		for i := 0; err == nil && i < len(results); i++ {
			err = collectResult(results[i])
		}
		if err != nil {
			return err
		}
	}
}

// findLastLineEnd returns the offset after the last complete line of text. A final
// CR does not count, because an LF may follow.
func findLastLineEnd(text string) int {
	return strings.LastIndexAny(strings.TrimSuffix(text, "\r"), "\r\n") + 1
}

func countLines(text string) int {
	n := strings.Count(text, "\n")
	if carriageReturnCount := strings.Count(text, "\r"); carriageReturnCount > 0 {
		n += carriageReturnCount - strings.Count(text, "\r\n")
	}
	return n
}

func cutLine(text string) (line, rest string) {
	end := strings.IndexAny(text, "\r\n")
	if end < 0 {
		return text, ""
	}
	return text[:end], skipLineEnding(text[end:])
}

// skipLineEnding returns text without the line ending at its start.
func skipLineEnding(text string) string {
	if strings.HasPrefix(text, "\r\n") {
		return text[2:]
	}
	return text[min(1, len(text)):]
}
