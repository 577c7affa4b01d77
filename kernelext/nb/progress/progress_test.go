package progress

import (
	"context"
	"encoding/xml"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/qnnlab/qnnlab/kernelext/nb/display"
	"github.com/qnnlab/qnnlab/qnn"
	"pgregory.net/rapid"

	_ "github.com/qnnlab/qnnlab/kernelext/internal/seeded"
)

// captureOutputs returns the outputs of a cell, which runs on a simulated clock.
func captureOutputs(t *testing.T, cell func(report func(qnn.Progress), cancel func())) (outputs []display.Output) {
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		cell(newProgressTracker(ctx, func(o display.Output) {
			mu.Lock()
			defer mu.Unlock()
			outputs = append(outputs, o)
		}).reportProgress, cancel)
	})
	return outputs
}

// simulateFit reports a step each millisecond.
func simulateFit(report func(qnn.Progress), steps int, finalStatus qnn.Status) {
	h := qnn.History{Unit: "step", Quantity: "loss <b>", Curves: []qnn.Curve{{Name: "training"}, {Name: "validation"}}}
	p := qnn.Progress{Task: "Training <b>", Total: 5000, Unit: "steps", History: &h}
	for report(p); h.Steps < steps; report(p) {
		time.Sleep(time.Millisecond)
		h.Steps++
		h.Curves[0].Add(h.Steps, 1/float64(h.Steps))
		p.Done = h.Steps
	}
	h.Status, p.Finished = finalStatus, true
	report(p)
}

func TestShortCallProducesNoOutput(t *testing.T) {
	if outputs := captureOutputs(t, func(report func(qnn.Progress), _ func()) { simulateFit(report, 490, qnn.Converged) }); outputs != nil {
		t.Errorf("outputs = %+v, expected none", outputs)
	}
}

func TestFitRetainsFinalChart(t *testing.T) {
	outputs := captureOutputs(t, func(report func(qnn.Progress), _ func()) { simulateFit(report, 2100, qnn.Converged) })
	if len(outputs) != 4 {
		t.Fatalf("output count = %d, expected 4: frames at 0.5, 1.1 and 1.8 s and a final output", len(outputs))
	}
	for i, o := range outputs {
		running := i < 3
		if o.ID != outputs[0].ID || o.IsTransient != running || strings.Contains(o.HTML, "<polyline") != running {
			t.Errorf("output %d = %+v, expected ID %q and running = %t", i, o, outputs[0].ID, running)
		}
		if strings.Contains(o.HTML, " <b>") || len(o.HTML) > 8000 {
			t.Errorf("output %d is too long or not escaped: %s", i, o.HTML)
		}
	}
	if last := outputs[3]; last.Text != "Training <b>: converged after 2100 steps · 2.1 s" || !strings.Contains(last.HTML, "<img") {
		t.Errorf("final output = %+v, expected the converged status and an image", last)
	}
}

func TestCanceledFitReportsInterruption(t *testing.T) {
	outputs := captureOutputs(t, func(report func(qnn.Progress), cancel func()) {
		time.AfterFunc(599*time.Millisecond, cancel)
		simulateFit(report, 600, qnn.NotFitted)
	})
	if text := outputs[len(outputs)-1].Text; !strings.Contains(text, "interrupted after 600 steps") {
		t.Errorf("final text = %q, expected an interruption after 600 steps", text)
	}
}

func TestRetainedChartCountIsLimited(t *testing.T) {
	outputs := captureOutputs(t, func(report func(qnn.Progress), _ func()) {
		for range 10 {
			simulateFit(report, 600, qnn.Converged)
		}
	})
	if distinctOutputs := slices.CompactFunc(slices.Clone(outputs), func(a, b display.Output) bool { return a.ID == b.ID }); len(distinctOutputs) != maxRetainedCharts+1 {
		t.Errorf("distinct output count = %d, expected %d", len(distinctOutputs), maxRetainedCharts+1)
	}
	if retained := slices.DeleteFunc(outputs, func(o display.Output) bool { return o.IsTransient || o.HTML == "" }); len(retained) != maxRetainedCharts {
		t.Errorf("retained chart count = %d, expected %d", len(retained), maxRetainedCharts)
	}
}

func TestBarIsRenderedBetweenReportsAndCleared(t *testing.T) {
	for expected, p := range map[string]qnn.Progress{
		"Work: 1 of 11 fits · 0.5 s · about 5.0 s left":   {Done: 1, Total: 11, Unit: "fits"},
		"Work: 0.1 of 30.0 MB · 0.5 s · about 2 min 29 s": {Done: 1e5, Total: 3e7, Unit: "bytes"},
		"Work: 2.5 kB · 0.5 s":                            {Done: 2500, Unit: "bytes"},
	} {
		outputs := captureOutputs(t, func(report func(qnn.Progress), _ func()) {
			p.Task = "Work"
			report(p)
			time.Sleep(600 * time.Millisecond)
			p.Finished = true
			report(p)
		})
		if len(outputs) != 2 || !strings.HasPrefix(outputs[0].Text, expected) || outputs[1].Text+outputs[1].HTML != "" || outputs[1].ID != outputs[0].ID {
			t.Errorf("outputs = %+v, expected %q and then an empty update with the same ID", outputs, expected)
		}
	}
}

func TestChartIsWellFormedAndWithinBounds(t *testing.T) {
	value := rapid.OneOf(rapid.Float64(), rapid.Float64Range(0, 1), rapid.SampledFrom([]float64{math.NaN(), math.Inf(1), math.MaxFloat64, -math.MaxFloat64}))
	rapid.Check(t, func(t *rapid.T) {
		var c qnn.Curve
		for i, v := range append(rapid.SliceOf(value).Draw(t, "values"), 1) {
			c.Add(i, v)
		}
		var svg struct {
			Marker struct {
				Y float64 `xml:"cy,attr"`
			} `xml:"circle"`
		}
		markup := renderChart(downsampleHistory(&qnn.History{Quantity: "a & b", Curves: []qnn.Curve{c}}))
		if err := xml.Unmarshal([]byte(markup), &svg); err != nil || strings.Contains(markup, "NaN") || svg.Marker.Y < plotTop || svg.Marker.Y > plotBottom {
			t.Fatalf("chart is malformed or out of bounds (XML error: %v): %s", err, markup)
		}
	})
}
