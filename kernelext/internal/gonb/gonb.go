// Package gonb runs stock GoNB as a child process.
//
// GoNB executes the % commands, and serves gonbui. Wherever it would start a process,
// it starts a placeholder instead, which reports its arguments, environment and
// directory as a [Launch]. The kernel then runs the real process itself, and so
// controls its signals and its output.
package gonb

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/qnnlab/qnnlab/kernelext/internal/jupyter"
	"github.com/qnnlab/qnnlab/kernelext/internal/workspace"
)

// A Config describes the GoNB to start.
type Config struct {
	Workspace *workspace.Workspace
	Tools     string // the directory of gonb, goimports and gopls
	GoCommand string
	Environ   []string

	// Template is a directory with the go.sum of a new module, and its go.mod
	// without the module line.
	Template string

	// Placeholder is a command line that calls RunPlaceholder with the arguments
	// that are appended to it.
	Placeholder []string

	// ConnectionName is the base name of Jupyter's connection file, in which
	// gonbui finds the kernel's ID.
	ConnectionName string

	// The recipients of GoNB's messages that do not belong to a Call.
	SendShell, SendStdin, Publish func(*jupyter.Message)
}

// A Client is a running GoNB.
type Client struct {
	Info    json.RawMessage // its kernel_info_reply
	Module  string          // the directory of its module
	Environ []string        // its initial environment
	Exited  <-chan struct{}

	config   Config
	process  *workspace.Process
	sockets  jupyter.Sockets
	launches chan *Launch

	mu           sync.Mutex
	call         *Call
	expectsInput bool
}

// The files of the workspace.
const (
	shimDirectory = "bin"
	tempDirectory = "tmp"
	logFile       = "gonb.log"
	flagsFile     = "flags"
	launchSocket  = "launch"
)

// ownSession marks the Client's own requests, whose messages are not relayed.
const ownSession = "qnnlab-kernel"

// Start starts GoNB, and returns once it is ready. It ends with the workspace.
func Start(ctx context.Context, config Config) (*Client, error) {
	c := &Client{config: config, launches: make(chan *Launch)}
	w := config.Workspace
	connection, connectionFile := jupyter.NewLocalConnection(w.GetPath("s"), ownSession), w.GetPath(config.ConnectionName)
	if err := errors.Join(os.Mkdir(w.GetPath(tempDirectory), 0o700), c.writeShims(), c.acceptLaunches(), connection.WriteFile(connectionFile)); err != nil {
		return nil, err
	}
	if err := c.startProcess(connectionFile); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		<-c.Exited
		cancel()
	}()
	var err error
	if c.sockets, err = jupyter.Dial(ctx, connection); err == nil {
		err = c.waitUntilReady(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, c.GetExitError())
	}
	modules, _ := os.ReadDir(w.GetPath(tempDirectory))
	for _, entry := range modules {
		if entry.IsDir() && strings.HasPrefix(entry.Name(), "gonb_") {
			c.Module = w.GetPath(tempDirectory, entry.Name())
			return c, nil
		}
	}
	return nil, errors.New("GoNB has created no module")
}

func (c *Client) startProcess(connectionFile string) error {
	w := c.config.Workspace
	log, err := os.Create(w.GetPath(logFile))
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	cmd := exec.Command(filepath.Join(c.config.Tools, "gonb"), "--raw_error", "--kernel", connectionFile)
	cmd.Env = append(c.config.Environ, "TMPDIR="+w.GetPath(tempDirectory), "PATH="+c.getPathPrefix()+os.Getenv("PATH"))
	cmd.Stdout, cmd.Stderr = log, log
	if c.process, err = w.Start(cmd); err != nil {
		return err
	}
	c.Environ, c.Exited = cmd.Env, c.process.Exited
	return nil
}

// GetExitError returns GoNB's exit status and log, or nil while it is running.
func (c *Client) GetExitError() error {
	select {
	case <-c.Exited:
		log, _ := os.ReadFile(c.config.Workspace.GetPath(logFile))
		return fmt.Errorf("GoNB exited (%v):\n%s", c.process.Err, log)
	default:
		return nil
	}
}

// waitUntilReady starts to relay GoNB's messages, and returns once both its replies and
// its output arrive.
func (c *Client) waitUntilReady(ctx context.Context) error {
	replies, published := make(chan *jupyter.Message, 1), make(chan *jupyter.Message, 1)
	relay := func(own chan *jupyter.Message, toJupyter func(*jupyter.Message)) func(*jupyter.Message) {
		return func(m *jupyter.Message) {
			c.mu.Lock()
			call := c.call
			c.mu.Unlock()
			switch {
			case m.Header.Session == ownSession:
				select {
				case own <- m:
				default:
				}
			case call != nil && m.ParentID == call.requestID:
				call.handleMessage(m)
			default:
				toJupyter(m)
			}
		}
	}
	go c.sockets.Shell.Receive(relay(replies, c.config.SendShell))
	go c.sockets.IOPub.Receive(relay(published, c.config.Publish))
	go c.sockets.Stdin.Receive(func(m *jupyter.Message) {
		c.mu.Lock()
		c.expectsInput = true
		c.mu.Unlock()
		c.config.SendStdin(m)
	})

	// What GoNB publishes is lost until it has seen the subscription.
	for len(published) == 0 {
		c.sockets.Shell.Send(jupyter.NewMessage(ownSession, "kernel_info_request", jupyter.Object{}))
		select {
		case m := <-replies:
			m.DecodeContent(&c.Info)
		case <-ctx.Done():
			return ctx.Err()
		}
		time.Sleep(time.Millisecond)
	}
	// The kernel fetches the packages that a cell lacks, and no others.
	c.sockets.Shell.Send(jupyter.NewMessage(ownSession, "execute_request", newExecuteContent("%noautoget")))
	return nil
}

// ForwardComm passes on a comm message, which gonbui's widgets may be waiting for.
func (c *Client) ForwardComm(m *jupyter.Message) { c.sockets.Shell.Send(m) }

// ForwardInput passes on an input_reply, if GoNB has asked for one.
func (c *Client) ForwardInput(m *jupyter.Message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.expectsInput {
		c.expectsInput = false
		c.sockets.Stdin.Send(m)
	}
}
