package jupyter

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"
	"unicode/utf8"

	"golang.org/x/time/rate"
)

// The limits on the output of one cell.
const (
	MaxTextBytes    = 4 << 20
	MaxDisplays     = 10_000
	MaxDisplayBytes = 256 << 20

	tailBytes = 16 << 10 // the end of the text, which is kept past MaxTextBytes
)

const (
	batchInterval = 50 * time.Millisecond
	maxChunkBytes = 128 << 10 // of text in one message; JSON can make it six times longer
)

// jupyter_server drops messages beyond 3,000, or 3 MB of text, in three seconds. A
// burst and three seconds at these rates stay below both.
const (
	messageBurst, messageRate = 1000, 600
	byteBurst, byteRate       = 1 << 20, 500_000
)

// An Output publishes the output of one cell. It merges printed text into batches,
// keeps it in order with displays, and never blocks its callers. It is safe for
// concurrent use.
type Output struct {
	ctx               context.Context
	request           *Message
	publish           func(*Message)
	messages, bytes   *rate.Limiter
	wakeup, published chan struct{}

	mu       sync.Mutex
	queue    []*item
	partial  map[string][]byte // by stream: the first bytes of a character
	isClosed bool

	textBytes, displayCount, displayBytes int
	tail                                  []byte
	lastDisplay                           *Message // past the limits
}

// An item is a message, or text for a stream, or the position of a Flush.
type item struct {
	message   *Message
	updatedID string
	stream    string
	text      []byte
	flushed   chan struct{}
}

// NewOutput returns the Output of request. If isPaced, it stays within the rate limits of
// Jupyter's server; once ctx is done it drops what would have to wait for them.
func NewOutput(ctx context.Context, request *Message, publish func(*Message), isPaced bool) *Output {
	o := &Output{
		ctx: ctx, request: request, publish: publish, partial: map[string][]byte{},
		messages: rate.NewLimiter(rate.Inf, 0), bytes: rate.NewLimiter(rate.Inf, 0),
		wakeup: make(chan struct{}, 1), published: make(chan struct{}),
	}
	if isPaced {
		o.messages, o.bytes = rate.NewLimiter(messageRate, messageBurst), rate.NewLimiter(byteRate, byteBurst)
	}
	go o.publishBatches()
	return o
}

// Print adds text, which may be cut inside a character, to "stdout" or "stderr".
func (o *Output) Print(stream, text string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	data := append(o.partial[stream], text...)
	end := findCharacterEnd(data)
	data, o.partial[stream] = data[:end], slices.Clone(data[end:])
	if remainingBytes := MaxTextBytes - o.textBytes; len(data) <= remainingBytes {
		o.addText(stream, data)
	} else {
		end = findCharacterEnd(data[:max(remainingBytes, 0)])
		o.addText(stream, data[:end])
		if remainingBytes >= 0 {
			o.addText("stderr", fmt.Appendf(nil, "\n[The cell has printed %d MB, which is the limit. Only the end of the rest is shown.]\n", MaxTextBytes>>20))
		}
		o.tail = append(o.tail, data[end:]...)
		o.tail = o.tail[max(len(o.tail)-tailBytes, 0):]
	}
	o.textBytes += len(data)
}

// findCharacterEnd returns the length of data without an incomplete last character.
func findCharacterEnd(data []byte) int {
	for i := len(data) - 1; i >= 0 && i > len(data)-utf8.UTFMax; i-- {
		if utf8.RuneStart(data[i]) {
			if !utf8.FullRune(data[i:]) {
				return i
			}
			break
		}
	}
	return len(data)
}

// addText appends to the stream's last item, unless a display has been added since.
func (o *Output) addText(stream string, text []byte) {
	if len(text) == 0 {
		return
	}
	for _, last := range slices.Backward(o.queue) {
		if last.stream == stream {
			last.text = append(last.text, text...)
			return
		} else if last.stream == "" {
			break
		}
	}
	o.addItem(&item{stream: stream, text: slices.Clone(text)})
}

func (o *Output) addItem(it *item) {
	if o.queue = append(o.queue, it); len(o.queue) == 1 || it.flushed != nil {
		select {
		case o.wakeup <- struct{}{}:
		default:
		}
	}
}

// Publish adds a message that is not printed text, such as display_data. An
// update_display_data replaces a queued one for the same display. After Close, m is
// published at once.
func (o *Output) Publish(m *Message) {
	var content struct {
		Transient struct {
			ID string `json:"display_id"`
		}
	}
	if m.Header.Type == "update_display_data" {
		m.DecodeContent(&content)
	}
	o.mu.Lock()
	if o.isClosed {
		o.mu.Unlock()
		<-o.published
		o.publish(m)
		return
	}
	defer o.mu.Unlock()
	if id := content.Transient.ID; id != "" {
		if i := slices.IndexFunc(o.queue, func(it *item) bool { return it.updatedID == id }); i >= 0 {
			o.queue[i].message = m
			return
		}
	} else if m.Header.Type == "display_data" {
		o.displayCount++
		if o.displayBytes += m.getSize(); o.displayCount > MaxDisplays || o.displayBytes > MaxDisplayBytes {
			if o.lastDisplay == nil {
				o.addText("stderr", fmt.Appendf(nil, "[The cell has shown %d values or %d MB, which is the limit. Only the last of the rest is shown.]\n",
					MaxDisplays, MaxDisplayBytes>>20))
			}
			o.lastDisplay = m
			return
		}
	}
	o.addItem(&item{message: m, updatedID: content.Transient.ID})
}

// Flush returns once all that was added has been published.
func (o *Output) Flush() {
	flushed := make(chan struct{})
	o.mu.Lock()
	o.addItem(&item{flushed: flushed})
	o.mu.Unlock()
	select {
	case <-flushed:
	case <-o.published:
	}
}

// Notify adds a message of the kernel's to standard error. It is exempt from the limits.
func (o *Output) Notify(text string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.addText("stderr", []byte(text))
}

// Close publishes the remaining output.
func (o *Output) Close() {
	o.mu.Lock()
	for len(o.tail) > 0 && !utf8.RuneStart(o.tail[0]) {
		o.tail = o.tail[1:]
	}
	o.addText("stdout", append(o.tail, o.partial["stdout"]...))
	o.addText("stderr", o.partial["stderr"])
	if o.lastDisplay != nil {
		o.addItem(&item{message: o.lastDisplay})
	}
	o.isClosed = true
	o.addItem(&item{flushed: make(chan struct{})})
	o.mu.Unlock()
	<-o.published
}

// publishBatches publishes the queue at most once in a batchInterval, except to flush it.
func (o *Output) publishBatches() {
	defer close(o.published)
	isComplete := true
	for nextBatch := time.Now(); ; {
		o.mu.Lock()
		batch, isClosed := o.queue, o.isClosed
		isReady := !time.Now().Before(nextBatch) || slices.ContainsFunc(batch, func(it *item) bool { return it.flushed != nil })
		if isReady {
			o.queue = nil
		}
		o.mu.Unlock()
		switch {
		case len(batch) == 0:
			<-o.wakeup
		case !isReady:
			select {
			case <-o.wakeup:
			case <-time.After(time.Until(nextBatch)):
			}
		default:
			for _, it := range batch {
				isComplete = o.publishItem(it) && isComplete
			}
			if nextBatch = time.Now().Add(batchInterval); isClosed {
				if !isComplete {
					o.publish(o.request.NewChild("stream", Object{"name": "stderr", "text": "\n[Stop discarded the output that was still queued.]\n"}))
				}
				return
			}
		}
	}
}

// publishItem reports whether it has published all of it.
func (o *Output) publishItem(it *item) bool {
	switch {
	case it.flushed != nil:
		close(it.flushed)
	case it.message != nil:
		return o.publishPaced(it.message, 0)
	}
	for text := it.text; len(text) > 0; {
		end := len(text)
		if end > maxChunkBytes {
			end = findCharacterEnd(text[:maxChunkBytes])
		}
		m := o.request.NewChild("stream", Object{"name": it.stream, "text": string(text[:end])})
		if !o.publishPaced(m, m.getSize()) {
			return false
		}
		text = text[end:]
	}
	return true
}

func (o *Output) publishPaced(m *Message, textBytes int) bool {
	acquire := func(limiter *rate.Limiter, n int) bool {
		return limiter.AllowN(time.Now(), n) || limiter.WaitN(o.ctx, n) == nil
	}
	if !acquire(o.messages, 1) || !acquire(o.bytes, textBytes) {
		return false
	}
	o.publish(m)
	return true
}
