package kernel

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/qnnlab/qnnlab/kernelext/internal/widgets"
	"github.com/qnnlab/qnnlab/kernelext/internal/workspace"
	"github.com/qnnlab/qnnlab/kernelext/nb/display"
	"github.com/qnnlab/qnnlab/kernelext/nb/widget/wire"
)

// A process is the Go program of a cell, or one of its ! commands or scripts.
type process struct {
	*execution
	isGo    bool
	stdin   io.Reader // nil for end of file
	capture io.Writer // if not nil, gets a copy of the output's text

	child  *workspace.Process
	exited chan struct{} // closed once it has exited and its output has been read
	input  *os.File      // written to answer display.InputRequested
	panels *widgets.Group

	hasObservedStop atomic.Bool
	isDetached      atomic.Bool     // the cell has ended, and the process remains for its panels
	crash           strings.Builder // standard error, from a panic on
}

const (
	// killDelay is the time after Stop at which a process is killed, unless it has
	// observed the cancellation.
	killDelay = 5 * time.Second

	// maxCrashBytes bounds the text that is buffered as the report of a crash.
	maxCrashBytes = 1 << 20
)

// runCommand runs cmd until it and its descendants have closed their output, or until
// it detaches, and returns why it failed, if it did.
func (p *process) runCommand(cmd *exec.Cmd) error {
	p.exited = make(chan struct{})
	stdout, stderr, err := p.startCommand(cmd)
	if err != nil {
		return err
	}
	defer func() { _ = p.input.Close() }()

	var attachedStreams, openStreams sync.WaitGroup
	for name, stream := range map[string]*os.File{"stdout": stdout, "stderr": stderr} {
		attachedStreams.Add(1)
		openStreams.Go(func() { p.readStream(name, stream, sync.OnceFunc(attachedStreams.Done)) })
	}
	ended := make(chan struct{})
	go func() {
		if attachedStreams.Wait(); !p.isDetached.Load() {
			<-p.child.Exited
		}
		close(ended)
		openStreams.Wait()
		<-p.child.Exited
		close(p.exited)
		p.panels.ClosePanels("The cell's process has ended. Run the cell again to use the controls.")
	}()
	select {
	case <-ended:
	case <-p.ctx.Done():
		p.stopGroup(ended)
		// A descendant in another process group may keep the pipes open.
		deadline := time.Now().Add(500 * time.Millisecond)
		_, _ = stdout.SetReadDeadline(deadline), stderr.SetReadDeadline(deadline)
		<-ended
	}

	switch {
	case p.isDetached.Load() || p.child.Err == nil:
		p.output.Print("stderr", p.crash.String()) // it was not the report of a crash
		return nil
	case p.crash.Len() > 0:
		return p.newCrashError(p.crash.String())
	}
	return p.child.Err
}

// startCommand starts cmd with its pipes, and returns those of its output.
func (p *process) startCommand(cmd *exec.Cmd) (stdout, stderr *os.File, err error) {
	var childEnds, ownEnds []*os.File
	newPipe := func(childReads bool) (child, own *os.File) {
		own, child, pipeErr := os.Pipe()
		if err = errors.Join(err, pipeErr); childReads {
			own, child = child, own
		}
		childEnds, ownEnds = append(childEnds, child), append(ownEnds, own)
		return child, own
	}
	defer func() {
		if err != nil {
			childEnds = append(childEnds, ownEnds...)
		}
		for _, f := range childEnds {
			_ = f.Close()
		}
	}()
	var commands *os.File
	cmd.Stdout, stdout = newPipe(false)
	cmd.Stderr, stderr = newPipe(false)
	if p.isGo {
		cmd.ExtraFiles = make([]*os.File, 2) // their descriptors start at 3
		cmd.ExtraFiles[display.InputDescriptor-3], p.input = newPipe(true)
		cmd.ExtraFiles[display.PanelDescriptor-3], commands = newPipe(true)
	}
	if p.stdin != nil {
		var stdin *os.File
		cmd.Stdin, stdin = newPipe(true)
		go func() {
			_, _ = io.Copy(stdin, p.stdin)
			_ = stdin.Close()
		}()
	}
	if err == nil {
		p.child, err = p.workspace.Start(cmd)
	}
	if err == nil {
		p.panels = p.newPanelGroup(commands)
	}
	return stdout, stderr, err
}

// stopGroup interrupts the process and its descendants, waits for the process, and then
// kills those that remain.
func (p *process) stopGroup(ended <-chan struct{}) {
	defer p.child.SignalGroup(syscall.SIGKILL)
	p.child.SignalGroup(syscall.SIGINT)
	for timeout := time.After(killDelay); ; {
		select {
		case <-timeout:
			if !p.hasObservedStop.Load() {
				return
			}
			p.output.Notify("Finishing the current statement, to keep the cell's variables. Stop again to discard them.\n")
		case <-p.child.Exited:
			return
		case <-ended:
			return
		case <-p.killCtx.Done():
			return
		}
	}
}

// readStream passes a stream's contents to the cell, and then calls detach and passes any
// more to the panels.
func (p *process) readStream(name string, stream *os.File, detach func()) {
	defer detach()
	defer func() { _ = stream.Close() }()
	var splitter display.Splitter
	isDetached := false
	handlePieces := func(pieces []display.Piece) {
		for _, piece := range pieces {
			switch {
			case piece.Event != nil && piece.Event.Kind == display.CellEnded:
				isDetached = true
				p.isDetached.Store(true)
				detach()
			case piece.Event != nil:
				p.handleEvent(*piece.Event, isDetached)
			case isDetached:
				p.panels.AddOutput(piece)
			default:
				p.handleOutput(name, piece)
			}
		}
	}
	for buffer := make([]byte, 64<<10); ; {
		n, err := stream.Read(buffer)
		if handlePieces(splitter.Split(string(buffer[:n]))); err != nil {
			handlePieces(splitter.Flush())
			return
		}
	}
}

func (p *process) handleEvent(event display.Event, isDetached bool) {
	switch event.Kind {
	case display.StopObserved:
		p.hasObservedStop.Store(true)
	case display.PanelUpdated:
		if update, err := wire.ParseUpdate(event.Data); err == nil {
			p.panels.ApplyUpdate(update)
		}
	case display.InputRequested:
		if !isDetached {
			p.requestInput()
		}
	}
}

// requestInput shows Jupyter's input box, or ends the input if the client has none.
func (p *process) requestInput() {
	if !p.options.AllowStdin {
		p.output.Notify("Standard input is at end of file, since this client has no input box. Read the input from a file or a string.\n")
		_ = p.input.Close()
		return
	}
	p.output.Flush() // the prompt
	p.mu.Lock()
	p.deliverInput = func(line string) {
		if line == "\x04" { // end of file, as in ipykernel
			_ = p.input.Close()
		} else {
			_, _ = p.input.WriteString(line + "\n")
		}
	}
	p.mu.Unlock()
	p.sockets.Stdin.Send(p.request.NewChild("input_request", object{"prompt": "", "password": false}))
}

func (p *process) handleOutput(stream string, piece display.Piece) {
	if o := piece.Output; p.capture != nil && o == nil {
		_, _ = io.WriteString(p.capture, piece.Text)
	} else if p.capture != nil && !o.IsTransient && o.Text != "" {
		_, _ = io.WriteString(p.capture, strings.TrimSuffix(o.Text, "\n")+"\n")
	}
	if stream != "stderr" || !p.isGo || piece.Output != nil {
		p.showPiece(stream, piece)
		return
	}
	text := piece.Text
	if p.crash.Len() == 0 {
		start := len(text)
		if match := crashStart.FindStringIndex(text); match != nil {
			start = match[0]
		}
		p.output.Print(stream, p.rewritePositions(text[:start]))
		text = text[start:]
	}
	if p.crash.WriteString(text); p.crash.Len() > maxCrashBytes {
		p.output.Print(stream, p.rewritePositions(p.crash.String()))
		p.crash.Reset()
	}
}
