package gonb

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/qnnlab/qnnlab/kernelext/internal/jupyter"
)

// A Call is a cell that GoNB is executing.
type Call struct {
	// Launch describes the process that the cell has started, or is nil if the
	// cell has ended without one.
	Launch *Launch

	client    *Client
	requestID string
	publish   func(*jupyter.Message)
	reply     chan *jupyter.Message
	idle      chan struct{}
}

func newExecuteContent(code string) jupyter.Object {
	return jupyter.Object{"code": code, "silent": true, "store_history": false, "allow_stdin": true}
}

// Execute has GoNB execute code as part of request, and passes its output to publish.
// It returns when code starts a process or ends. The code is one of:
//
//   - % commands;
//   - those, and then the result of FormatShell or Go code;
//   - a script, such as the result of FormatScript.
//
// The caller must call Wait before the next Execute.
func (c *Client) Execute(request *jupyter.Message, code string, publish func(*jupyter.Message)) *Call {
	call := &Call{client: c, requestID: request.Header.ID, publish: publish, reply: make(chan *jupyter.Message, 1), idle: make(chan struct{})}
	c.mu.Lock()
	c.call = call
	c.mu.Unlock()
	c.sockets.Shell.Send(request.ReplaceContent(newExecuteContent(code)))
	select {
	case call.Launch = <-c.launches:
	case <-call.idle:
	case <-c.Exited:
	}
	return call
}

func (call *Call) handleMessage(m *jupyter.Message) {
	switch m.Header.Type {
	case "execute_reply":
		call.reply <- m
	case "status":
		var content struct {
			State string `json:"execution_state"`
		}
		if m.DecodeContent(&content); content.State == "idle" {
			close(call.idle)
		}
	case "error": // Wait returns it
	default:
		call.publish(m)
	}
}

// Wait ends the Launch, if any, waits for the end of the cell, and returns GoNB's error.
func (call *Call) Wait() error {
	c := call.client
	if call.Launch != nil {
		_ = call.Launch.conn.Close()
	}
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.call, c.expectsInput = nil, false
	}()
	var result struct{ Status, Evalue string }
	select {
	case reply := <-call.reply:
		reply.DecodeContent(&result)
	case <-c.Exited:
		return c.GetExitError()
	}
	select {
	case <-call.idle:
	case <-c.Exited:
	}
	if result.Status != "ok" {
		return errors.New(result.Evalue)
	}
	return nil
}

var pathAssignment = regexp.MustCompile(`^%\s*env\s+PATH(=|\s+)`)

// AdaptCommand returns a % command as GoNB must get it: a new PATH keeps the shims first.
func (c *Client) AdaptCommand(command string) string {
	if prefix := pathAssignment.FindString(command); prefix != "" {
		return prefix + strconv.Quote(c.getPathPrefix()) + command[len(prefix):]
	}
	return command
}

// FormatShell returns the command that starts a placeholder where the ! command
// would run, and the arguments of that command's process.
func FormatShell(command string) (placeholder string, args []string) {
	script, isInModule := strings.CutPrefix(strings.TrimLeft(command[1:], " \t"), "*")
	if placeholder = "!exec " + placeholderName; isInModule {
		placeholder = "!*exec " + placeholderName
	}
	return placeholder, []string{"/bin/bash", "-c", script}
}

var scriptLine = regexp.MustCompile(`^%%(?:script[ \t]|(bash|sh)[ \t]*(\n|$))`)

// FormatScript returns a cell that starts a placeholder in place of the interpreter of
// a %%bash, %%sh or %%script cell. The Args of its Launch are the interpreter's command
// line. Any other script is returned unchanged.
func FormatScript(script string) string {
	return scriptLine.ReplaceAllString(script, "%%script "+placeholderName+" $1$2")
}
