package nb_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/qnnlab/qnnlab/kernelext/nb"
	"github.com/qnnlab/qnnlab/kernelext/nb/lifecycle"
	"github.com/qnnlab/qnnlab/kernelext/nb/progress"
	"github.com/qnnlab/qnnlab/qnn"
	"github.com/qnnlab/qnnlab/qnn/datasets"
	"github.com/qnnlab/qnnlab/qnn/eval"
	"github.com/qnnlab/qnnlab/qnn/nn"
)

// getFailure returns the cause of the Failure with which f panics, or nil.
func getFailure(f func()) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = r.(nb.Failure).Err
		}
	}()
	f()
	return nil
}

func TestMust(t *testing.T) {
	iris := datasets.Iris()
	model := nb.Must(nn.Config{}.Fit(t.Context(), iris))
	canceled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, c := range []struct {
		name     string
		call     func()
		expected error
	}{
		{"a canceled fit", func() { nb.Must(nn.Config{}.Fit(canceled, iris)) }, nil},
		{"a canceled learner", func() { nb.Must(nn.Config{}.Learn(canceled, iris)) }, nil},
		{"a deadline", func() { nb.Must(model, context.DeadlineExceeded) }, nil},
		{"another error", func() { nb.Must(model, io.EOF) }, io.EOF},
		{"a nil model", func() { nb.Must[*nn.Model](nil, context.Canceled) }, context.Canceled},
		{"a nil classifier", func() { nb.Must[qnn.Classifier](nil, context.Canceled) }, context.Canceled},
		{"half a comparison", func() { nb.Must(&eval.Comparison{}, context.Canceled) }, context.Canceled},
		{"a canceled comparison", func() { nb.Must(eval.Compare(canceled, iris, eval.Folds{}, nn.Config{})) }, context.Canceled},
	} {
		if err := getFailure(c.call); !errors.Is(err, c.expected) {
			t.Errorf("%s: failure = %v, expected %v", c.name, err, c.expected)
		}
	}
}

type brokenFigure struct{}

func (brokenFigure) PNG() ([]byte, error) { return nil, io.ErrUnexpectedEOF }
func (brokenFigure) DisplayWidth() int    { return 100 }

func TestShowFailsForAFigureThatCannotBeDrawn(t *testing.T) {
	if err := getFailure(func() { nb.Show([]brokenFigure{{}}) }); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("failure = %v", err)
	}
}

func TestSize(t *testing.T) {
	for quick, expected := range map[string]int{"": 100, "1": 2} {
		t.Setenv("QNNLAB_QUICK", quick)
		if actual := nb.Size(100, 2); actual != expected {
			t.Errorf("QNNLAB_QUICK=%s: Size() = %d, expected %d", quick, actual, expected)
		}
	}
}

func TestImportsAreLight(t *testing.T) {
	imports := nb.Must(exec.Command("go", "list", "-deps", "-tags=qnn_kernel", ".", "./carry", "./lifecycle").Output())
	for path := range strings.FieldsSeq(string(imports)) {
		if strings.HasPrefix(path, "gonum.org") || strings.HasSuffix(path, "/gonbui") || path == "crypto" || path == "encoding/gob" {
			t.Errorf("every cell would link %s", path)
		}
	}
}

// stoppedCells are run in processes of their own, and stopped once they call signalReady.
var stoppedCells = map[string]struct {
	run      func(ctx context.Context, signalReady func())
	expected string // in the output; empty if Stop should end the process
}{
	"a fit": {func(ctx context.Context, signalReady func()) {
		signalReady()
		endless := nn.Config{Rate: 1e-6, Steps: 1 << 30, Patience: qnn.Off}
		fmt.Println(nb.Must(endless.Fit(ctx, datasets.Iris())).History().Status)
	}, "Interrupted: keeping the best model so far"},
	"a loop of fits": {func(ctx context.Context, signalReady func()) {
		var models []*nn.Model
		lifecycle.Run(func() {
			signalReady()
			for range 1000 {
				models = append(models, nb.Must(nn.Config{Rate: 1e-6, Steps: 1 << 30, Patience: qnn.Off}.Fit(ctx, datasets.Iris())))
			}
			fmt.Println("unreachable")
		}, func() { fmt.Println("saved", len(models)) })
	}, "Interrupted: keeping the best model so far.\nsaved 1\n"},
	"concurrent fits": {func(ctx context.Context, signalReady func()) {
		var modelCount atomic.Int32
		var started, finished sync.WaitGroup
		lifecycle.Run(func() {
			for range 2 {
				started.Add(1)
				markStarted := sync.OnceFunc(started.Done)
				observed := qnn.WithProgress(ctx, func(p qnn.Progress) {
					if p.Done > 2 {
						markStarted()
					}
				})
				finished.Go(func() {
					for range 1000 {
						nb.Must(nn.Config{Hidden: []int{2}, Rate: 1e-6, Steps: 1 << 30, Patience: qnn.Off}.Fit(observed, datasets.Iris()))
						modelCount.Add(1)
					}
				})
			}
			started.Wait()
			signalReady()
			finished.Wait()
			lifecycle.ExitIfStopped()
			fmt.Println("unreachable")
		}, func() { fmt.Println("saved", modelCount.Load()) })
	}, "Interrupted: keeping the best model so far.\nsaved 2\n"},
	"a call with long steps": {func(ctx context.Context, signalReady func()) {
		report, _ := qnn.Reporter(ctx)
		report(qnn.Progress{})
		signalReady()
		<-ctx.Done()
		time.Sleep(1200 * time.Millisecond)
		report(qnn.Progress{Finished: true})
	}, "stopped: true"},
	"a loop that checks": {func(ctx context.Context, signalReady func()) {
		for signalReady(); ctx.Err() == nil; {
			time.Sleep(time.Millisecond)
		}
		time.Sleep(1200 * time.Millisecond)
	}, "stopped: true"},
	"a cell that ignores the context": {func(ctx context.Context, signalReady func()) {
		nb.Must(nn.Config{}.Fit(ctx, datasets.Iris()))
		signalReady()
		time.Sleep(time.Minute)
	}, ""},
}

func TestMain(m *testing.M) {
	if cell, ok := stoppedCells[os.Getenv("STOPPED_CELL")]; ok {
		cell.run(progress.Display(nb.Context()), func() { fmt.Println("ready") })
		fmt.Println("stopped:", nb.Finish())
		return
	}
	m.Run()
}

func TestStop(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send SIGINT")
	}
	for name, cell := range stoppedCells {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cmd := exec.CommandContext(t.Context(), nb.Must(os.Executable()))
			cmd.Env = append(os.Environ(), "STOPPED_CELL="+name)
			stdout := bufio.NewReader(nb.Must(cmd.StdoutPipe()))
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			nb.Must(stdout.ReadString('\n'))
			if err := cmd.Process.Signal(os.Interrupt); err != nil {
				t.Fatal(err)
			}
			output, err := string(nb.Must(io.ReadAll(stdout))), cmd.Wait()
			if cell.expected == "" && cmd.ProcessState.ExitCode() != 130 {
				t.Errorf("the cell ended with %v, expected exit status 130", err)
			}
			if cell.expected != "" && (err != nil || !strings.Contains(output, cell.expected)) {
				t.Errorf("the cell ended with %v and printed %q, expected %q", err, output, cell.expected)
			}
		})
	}
}
