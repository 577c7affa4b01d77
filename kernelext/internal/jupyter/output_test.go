package jupyter

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	_ "github.com/qnnlab/qnnlab/kernelext/internal/seeded"
	"pgregory.net/rapid"
)

// A recorder is a client that records standard output and displays in order.
type recorder struct {
	text, stderr strings.Builder
	times        []time.Time
	textSizes    []int
}

func (r *recorder) publish(m *Message) {
	var content struct{ Name, Text string }
	size := 0
	if m.DecodeContent(&content); m.Header.Type == "stream" {
		size = m.getSize()
	}
	if r.times, r.textSizes = append(r.times, time.Now()), append(r.textSizes, size); content.Name == "stderr" {
		r.stderr.WriteString(content.Text)
	} else {
		r.text.WriteString(content.Text)
	}
}

var request = NewMessage("session", "execute_request", Object{})

func newDisplay(text string) *Message { return request.NewChild("display_data", Object{"text": text}) }

func TestOutputKeepsOrderAndCharacters(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var r recorder
		var expected string
		o := NewOutput(t.Context(), request, r.publish, false)
		for i := range rapid.IntRange(0, 5).Draw(t, "parts") {
			text := rapid.String().Draw(t, "text")
			for expected += text; text != ""; {
				n := rapid.IntRange(1, len(text)).Draw(t, "cut")
				o.Print("stdout", text[:n])
				if text = text[n:]; rapid.Bool().Draw(t, "flush") {
					o.Flush()
				}
			}
			o.Publish(newDisplay(fmt.Sprint(i)))
			expected += fmt.Sprint(i)
		}
		if o.Close(); r.text.String() != expected {
			t.Fatalf("text = %q, expected %q", &r.text, expected)
		}
	})
}

func TestOutputStaysWithinTheServersRateLimits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var r recorder
		var expected strings.Builder
		o := NewOutput(t.Context(), request, r.publish, true)
		for i := range 10_000 { // in five seconds
			line := fmt.Sprintln(i, strings.Repeat("<", 300)) // JSON escapes each as six bytes
			o.Print("stdout", line)
			o.Print("stderr", "e")
			if expected.WriteString(line); i > 5000 {
				o.Publish(newDisplay("d"))
				expected.WriteString("d")
			}
			time.Sleep(500 * time.Microsecond)
		}
		if o.Close(); r.text.String() != expected.String() || r.stderr.Len() != 10_000 {
			t.Errorf("published %d and %d bytes, expected %d and 10000", r.text.Len(), r.stderr.Len(), expected.Len())
		}
		start, size := 0, 0
		for end, now := range r.times {
			for size += r.textSizes[end]; now.Sub(r.times[start]) >= 3*time.Second; start++ {
				size -= r.textSizes[start]
			}
			if end-start >= 3000 || size > 3e6 {
				t.Fatalf("%d messages and %d bytes in three seconds", end-start+1, size)
			}
		}
	})
}

func TestOutputIsBatched(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var r recorder
		o := NewOutput(t.Context(), request, r.publish, false)
		for range 10_000 {
			o.Print("stdout", "x")
			time.Sleep(500 * time.Microsecond)
		}
		if o.Close(); len(r.times) < 50 || len(r.times) > 110 {
			t.Errorf("%d messages in five seconds, expected about 100", len(r.times))
		}
	})
}

func TestOutputPastTheLimitsKeepsItsEnd(t *testing.T) {
	var r recorder
	o := NewOutput(t.Context(), request, r.publish, false)
	for range 200 {
		o.Print("stdout", strings.Repeat("漢", 20_000))
	}
	o.Print("stdout", "last text")
	for i := range 2 * MaxDisplays {
		o.Publish(newDisplay(fmt.Sprint(" ", i)))
	}
	o.Close()
	text := r.text.String()
	if len(text) > MaxTextBytes+100_000 || strings.ContainsRune(text, '\uFFFD') || !strings.HasSuffix(text, "last text 19999") {
		t.Errorf("published %d bytes, which end in %q", len(text), text[len(text)-30:])
	}
	if strings.Count(r.stderr.String(), "which is the limit") != 2 {
		t.Errorf("the notices are %q", &r.stderr)
	}
}

func TestStopDiscardsTheBacklog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var r recorder
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		o, start := NewOutput(ctx, request, r.publish, true), time.Now()
		o.Print("stdout", strings.Repeat("x", MaxTextBytes))
		if o.Close(); time.Since(start) > time.Second || !strings.Contains(r.stderr.String(), "Stop discarded") {
			t.Errorf("Close returned after %v of simulated time, with the notice %q", time.Since(start), &r.stderr)
		}
	})
}
