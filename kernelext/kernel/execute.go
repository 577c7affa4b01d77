package kernel

import (
	"context"
	"errors"
	"os"
	"sync/atomic"
	"time"

	"github.com/qnnlab/qnnlab/kernelext/cell"
	"github.com/qnnlab/qnnlab/kernelext/internal/jupyter"
	"github.com/qnnlab/qnnlab/kernelext/nb/display"
)

// An execution is one run of a cell.
type execution struct {
	*kernel
	request *jupyter.Message
	options executeOptions
	label   string
	cell    *cell.Cell
	output  *jupyter.Output

	ctx      context.Context // ends at the first Stop
	cancel   context.CancelFunc
	killCtx  context.Context // ends at a later one
	kill     context.CancelFunc
	program  *cell.Program // once it is built
	hasSaved bool          // the program has saved its variables

	hasOtherFiles bool // the package has files besides the program, with declarations of their own

	// isCapturing is true if GoNB gets a copy of the output for %capture, and echoes it.
	isCapturing atomic.Bool

	// The kernel's lock guards these.
	stopTime     time.Time
	deliverInput func(line string) // set while the process waits for input
}

// executeOptions are the content of an execute_request.
type executeOptions struct {
	Code         string `json:"code"`
	Silent       bool   `json:"silent"`
	StoreHistory bool   `json:"store_history"`
	AllowStdin   bool   `json:"allow_stdin"`
	StopOnError  bool   `json:"stop_on_error"`
}

func (k *kernel) newExecution(ctx context.Context, request *jupyter.Message) *execution {
	e := &execution{kernel: k, request: request, options: executeOptions{StoreHistory: true, AllowStdin: true, StopOnError: true}}
	request.DecodeContent(&e.options)
	var metadata struct {
		CellID string `json:"cellId"`
	}
	request.DecodeMetadata(&metadata)
	k.scope.Serial, k.scope.CellID = k.scope.Serial+1, metadata.CellID

	count := 0
	if e.options.StoreHistory && !e.options.Silent {
		k.executionCount++
		count = k.executionCount
	}
	e.label = cell.FormatLabel(count)
	k.sources[e.label] = e.options.Code
	e.cell = cell.Parse(e.options.Code, count)
	e.killCtx, e.kill = context.WithCancel(ctx)
	e.ctx, e.cancel = context.WithCancel(e.killCtx)
	e.output = jupyter.NewOutput(e.ctx, request, e.publishUnlessSilent, os.Getenv(display.HeadlessEnv) == "")
	return e
}

func (e *execution) publishUnlessSilent(m *jupyter.Message) {
	if !e.options.Silent {
		e.sockets.IOPub.Send(m)
	}
}

func (k *kernel) setRunning(e *execution) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.running = e
}

// executeCell runs the cell of an execute_request, and replies to it.
func (k *kernel) executeCell(ctx context.Context, request *jupyter.Message) {
	e := k.newExecution(ctx, request)
	defer e.kill()
	k.setRunning(e)
	k.publishStatus(request, "busy")
	e.publishUnlessSilent(request.NewChild("execute_input", object{"code": e.options.Code, "execution_count": k.executionCount}))
	err := e.runCell()
	e.output.Close()
	k.setRunning(nil)

	// A stock cell that succeeds may have its own use for Stop.
	isStopped := e.ctx.Err() != nil
	if isStopped && (err != nil || !e.cell.IsStock || e.program == nil || e.program.UsesContext) {
		err = e.newInterruptedError()
	}
	result := object{"status": "ok", "user_expressions": object{}, "payload": []any{}}
	if err != nil {
		failure, ok := errors.AsType[*executionError](err)
		if !ok {
			failure = &executionError{"Error", err.Error(), []string{err.Error()}}
		}
		result = object{"ename": failure.name, "evalue": failure.value, "traceback": failure.traceback}
		e.publishUnlessSilent(request.NewChild("error", result))
		result["status"] = "error"
	}
	result["execution_count"] = k.executionCount
	var queued []*jupyter.Message
	if isStopped || err != nil && e.options.StopOnError && !e.options.Silent {
		queued = k.drainQueue()
	}
	k.sockets.Shell.Send(request.NewReply(result))
	k.publishStatus(request, "idle")
	k.abortCells(ctx, queued)
}

func (e *execution) runCell() error {
	e.closePanels()
	if err := e.removeVariables(); err != nil {
		return err
	}
	if err := e.runCommands(); err != nil {
		return err
	}
	if e.cell.HasCode() {
		return e.runCode()
	}
	e.scope, _ = e.scope.Apply(e.cell, cell.Program{}, false)
	return nil
}

// doubleClickInterval is the time after a Stop in which another has no effect.
const doubleClickInterval = time.Second

// interruptCell stops the running cell, or kills it if it has been stopped before. If no
// cell is running, it cancels the calls of the panels.
func (k *kernel) interruptCell() {
	k.mu.Lock()
	defer k.mu.Unlock()
	switch e := k.running; {
	case e == nil:
		for _, group := range k.widgets.ListGroups() {
			group.CancelCalls()
		}
	case e.stopTime.IsZero():
		e.stopTime = time.Now()
		e.cancel()
	case time.Since(e.stopTime) > doubleClickInterval:
		e.kill()
	}
}

// showPiece publishes printed text or a display.
func (e *execution) showPiece(stream string, piece display.Piece) {
	if piece.Output == nil {
		e.output.Print(stream, piece.Text)
		return
	}
	kind, transient := "display_data", object{}
	if piece.IsUpdate {
		kind = "update_display_data"
	}
	if piece.Output.ID != "" {
		transient["display_id"] = piece.Output.ID
	}
	data, metadata := piece.Output.GetBundle()
	e.output.Publish(e.request.NewChild(kind, object{"data": data, "metadata": metadata, "transient": transient}))
}
