package widget

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/qnnlab/qnnlab/kernelext/nb"
	"github.com/qnnlab/qnnlab/kernelext/nb/widget/wire"
	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/nn"
)

// servePanel serves a Panel on a simulated clock. It sends one command each minute,
// and then Close, and returns the text of the results.
func servePanel(t *testing.T, run func(context.Context, *Panel), commands ...wire.Command) (results []string, isIdle bool) {
	synctest.Test(t, func(t *testing.T) {
		var s server
		s.addPanel(&Panel{ctx: t.Context(), run: run, isStale: true, send: func(u wire.Update) {
			for _, output := range u.Result {
				results = append(results, output.Text)
			}
		}})
		queue := make(chan wire.Command)
		for i, command := range append(commands, wire.Command{Action: wire.Close}) {
			time.AfterFunc(time.Duration(i+1)*time.Minute, func() { queue <- command })
		}
		isIdle = s.serveCommands(queue, func() {})
		time.Sleep(24 * time.Hour) // until a call that ignores its context has returned
	})
	return results, isIdle
}

func expectResults(t *testing.T, actual []string, expected ...string) {
	t.Helper()
	if !slices.Equal(actual, expected) {
		t.Errorf("results = %q, expected %q", actual, expected)
	}
}

func TestCommandsCallTheFunc(t *testing.T) {
	results, isIdle := servePanel(t, func(_ context.Context, p *Panel) {
		p.Show(fmt.Sprintf("%v %v %v", p.Choice("Data", "a", "b"), p.Slider("Size", 1, 9, 4), p.FloatSlider("Noise", 0, 1, 0.25)))
	},
		wire.Command{Values: wire.Values{"Data": 1, "Size": 7, "Noise": 0.5}},
		wire.Command{Action: wire.Wait},
		wire.Command{Panel: "unknown"},
		wire.Command{Values: wire.Values{"Data": 5, "Size": -3}})
	expectResults(t, results, "a 4 0.25", "b 7 0.5", "b 1 0.25")
	if !isIdle {
		t.Error("a call was still running at Close")
	}
}

func TestPanicsAreShownAndStaleCallsAreDiscarded(t *testing.T) {
	results, _ := servePanel(t, func(ctx context.Context, p *Panel) {
		switch p.Slider("Case", 0, 3, 0) {
		case 0:
			<-ctx.Done()
			p.Show(nb.Must(nn.Config{}.Fit(ctx, datasets.Iris())))
		case 1:
			p.Slider("Bad", 1, 2, 3)
		case 2:
			panic("failed")
		case 3:
			p.Show("succeeded")
		}
	}, wire.Command{Values: wire.Values{"Case": 1}}, wire.Command{Values: wire.Values{"Case": 2}}, wire.Command{Values: wire.Values{"Case": 3}})
	expectResults(t, results, `Error: widget: the slider "Bad" needs a finite range that contains its initial value 3, but has 1 to 2`,
		"Error: failed", "succeeded")
}

func TestCloseDoesNotWaitForACallThatIgnoresItsContext(t *testing.T) {
	if _, isIdle := servePanel(t, func(context.Context, *Panel) { time.Sleep(time.Hour) }); isIdle {
		t.Error("the server waited for the call")
	}
}

func TestAnimateShowsAFitWithoutChangingIt(t *testing.T) {
	config, iris := nn.Config{Rate: 0.01, Steps: 500, Patience: qnn.Off}, datasets.Iris()
	expected := nb.Must(config.Fit(t.Context(), iris))
	var steps []int
	servePanel(t, func(ctx context.Context, p *Panel) {
		ctx = p.Animate(ctx, func(m Model) any {
			steps = append(steps, m.History().Steps)
			return m
		})
		if actual := nb.Must(config.Fit(ctx, iris)); !reflect.DeepEqual(actual.Layers(), expected.Layers()) {
			t.Error("Animate changed the model")
		}
	})
	if len(steps) < 20 || len(steps) > 50 || steps[0] != 1 || steps[len(steps)-1] < 400 {
		t.Errorf("frames at the steps %v", steps)
	}
}
