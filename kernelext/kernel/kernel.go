// Package kernel is the process that Jupyter starts. It holds the queue of cells, and
// runs each: its commands through GoNB, and its Go code as the program that package
// cell writes.
package kernel

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/qnnlab/qnnlab/kernelext/cell"
	"github.com/qnnlab/qnnlab/kernelext/internal/gobuild"
	"github.com/qnnlab/qnnlab/kernelext/internal/gonb"
	"github.com/qnnlab/qnnlab/kernelext/internal/gopls"
	"github.com/qnnlab/qnnlab/kernelext/internal/jupyter"
	"github.com/qnnlab/qnnlab/kernelext/internal/widgets"
	"github.com/qnnlab/qnnlab/kernelext/internal/workspace"
	"github.com/qnnlab/qnnlab/kernelext/nb/display"
)

// Main runs the kernel until Jupyter shuts it down. Its arguments are
//
//	--source LIBRARY --tools TOOLS CONNECTION_FILE
//
// where LIBRARY is the directory of the module that cells import, and TOOLS that of
// gonb, goimports and gopls. It ignores further arguments, which jupyter run adds. The
// kernel runs its own executable with the argument "kernel" and others, which must be
// passed to Main too.
func Main(args []string) error {
	if len(args) > 1 && args[0] == placeholderFlag {
		return gonb.RunPlaceholder(args[1], args[2:])
	}
	flags := flag.NewFlagSet("qnnlab kernel", flag.ContinueOnError)
	library := flags.String("source", "", "the `directory` of the library")
	tools := flags.String("tools", "", "the `directory` of gonb, goimports and gopls")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if *library == "" || *tools == "" || flags.NArg() == 0 {
		return errors.New("usage: qnnlab kernel --source LIBRARY --tools TOOLS CONNECTION_FILE")
	}

	ctx, exit := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGHUP)
	defer exit()
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	parent := os.Getppid()

	k, err := newKernel(*library, *tools, exit)
	if err != nil {
		return err
	}
	defer k.workspace.Close()
	if err := k.startServices(ctx, flags.Arg(0)); err != nil {
		return err
	}
	for orphanCheck := time.Tick(time.Second); ; {
		select {
		case <-interrupts:
			k.interruptCell()
		case <-orphanCheck:
			if os.Getenv("JPY_PARENT_PID") != "" && os.Getppid() != parent {
				return nil
			}
		case <-k.gonb.Exited:
			return k.gonb.GetExitError()
		case <-ctx.Done():
			return nil
		}
	}
}

const placeholderFlag = "--placeholder"

// maxQueueLength is the number of requests that can wait before the kernel reads no more.
const maxQueueLength = 10_000

type kernel struct {
	library, tools, goCommand string

	exit      func()
	workspace *workspace.Workspace
	sockets   jupyter.Sockets
	gonb      *gonb.Client
	gopls     *gopls.Client
	widgets   *widgets.Manager
	queue     chan *jupyter.Message

	mu          sync.Mutex
	running     *execution
	lastArrival time.Time // of an execute_request

	// These belong to the goroutine that serves the queue.
	scope          cell.Scope
	executionCount int
	sources        map[string]string // the text of each cell, by its label
	settings       gonb.Settings
	hasSettings    bool // no command has run since GoNB reported them
	importMode     gobuild.Mode
	builder        *gobuild.Builder
	builderReady   chan struct{} // closed once the builder may be used
}

func newKernel(library, tools string, exit func()) (k *kernel, err error) {
	k = &kernel{
		exit: exit, queue: make(chan *jupyter.Message, maxQueueLength), sources: map[string]string{},
		importMode: gobuild.Fetch, builderReady: make(chan struct{}),
	}
	if k.goCommand, err = exec.LookPath("go"); err != nil {
		return nil, fmt.Errorf("cells need Go, which is not on the PATH of Jupyter: %w", err)
	}
	if k.library, err = filepath.Abs(library); err != nil {
		return nil, err
	}
	if k.tools, err = filepath.Abs(tools); err != nil {
		return nil, err
	}
	k.workspace, err = workspace.New()
	return k, err
}

// writeTemplate writes the files with which the module of the cells begins.
func (k *kernel) writeTemplate() error {
	directory := k.workspace.GetPath(templateDirectory)
	if err := os.MkdirAll(directory, 0o700); err != nil {
		return err
	}
	return gobuild.WriteTemplate(k.goCommand, k.library, directory)
}

const templateDirectory = "template"

// startServices starts GoNB, and then answers Jupyter.
func (k *kernel) startServices(ctx context.Context, connectionFile string) error {
	connection, err := jupyter.ReadConnection(connectionFile)
	if err != nil {
		return err
	}
	// zmq4 drops the messages in transit when its context ends.
	if k.sockets, err = jupyter.Listen(context.WithoutCancel(ctx), connection); err != nil {
		return err
	}
	self, err := os.Executable()
	if err = errors.Join(err, k.writeTemplate()); err != nil {
		return err
	}
	k.gonb, err = gonb.Start(ctx, gonb.Config{
		Workspace: k.workspace, Tools: k.tools, GoCommand: k.goCommand, Environ: append(os.Environ(), display.KernelEnv+"=1"),
		Template: k.workspace.GetPath(templateDirectory), Placeholder: []string{self, "kernel", placeholderFlag},
		ConnectionName: filepath.Base(connectionFile),
		SendShell:      k.sockets.Shell.Send, SendStdin: k.sockets.Stdin.Send, Publish: k.sockets.IOPub.Send,
	})
	if err != nil {
		return err
	}
	k.settings.Environ = k.gonb.Environ
	k.gopls = &gopls.Client{Path: filepath.Join(k.tools, "gopls"), Module: k.gonb.Module}
	k.widgets = widgets.NewManager(k.sockets.IOPub.Send)
	k.builder = &gobuild.Builder{
		GoCommand: k.goCommand, Goimports: filepath.Join(k.tools, "goimports"), Module: k.gonb.Module, Scratch: k.workspace.GetPath(),
	}
	go func() {
		defer close(k.builderReady)
		k.builder.Refresh(k.gonb.Environ, nil)
		k.builder.Preload(ctx, cell.RuntimePaths...)
	}()
	k.serveRequests(ctx)
	return nil
}
