package kernel

import (
	"context"
	"time"

	"github.com/qnnlab/qnnlab/kernelext/internal/jupyter"
)

type object = jupyter.Object

// serveRequests starts to answer Jupyter.
func (k *kernel) serveRequests(ctx context.Context) {
	go k.sockets.Stdin.Receive(k.handleInput)
	go k.sockets.Control.Receive(k.handleControl)
	go k.sockets.Shell.Receive(k.handleShell)
	go func() {
		for m := range k.queue {
			k.handleQueued(ctx, m)
		}
	}()
}

// handleShell queues the requests that depend on earlier cells. It answers the others
// at once, so that widgets and a reloaded page do not wait for a running cell.
func (k *kernel) handleShell(m *jupyter.Message) {
	var content any
	switch m.Header.Type {
	case "execute_request":
		k.mu.Lock()
		k.lastArrival = time.Now()
		k.cancelFirstCalls()
		k.mu.Unlock()
		fallthrough
	case "complete_request", "inspect_request", "shutdown_request":
		k.queue <- m
		return
	case "comm_open", "comm_msg", "comm_close":
		if k.widgets.IsRecipient(m) {
			k.runBusy(m, func() { k.widgets.HandleComm(m) })
		} else {
			k.gonb.ForwardComm(m)
		}
		return
	case "comm_info_request":
		var request struct {
			Target string `json:"target_name"`
		}
		m.DecodeContent(&request)
		content = object{"status": "ok", "comms": k.widgets.ListComms(request.Target)}
	case "kernel_info_request":
		content = k.gonb.Info
	case "history_request":
		content = object{"status": "ok", "history": []any{}}
	case "is_complete_request":
		content = object{"status": "unknown"}
	default:
		return
	}
	k.runBusy(m, func() { k.sockets.Shell.Send(m.NewReply(content)) })
}

func (k *kernel) handleQueued(ctx context.Context, m *jupyter.Message) {
	switch m.Header.Type {
	case "execute_request":
		k.executeCell(ctx, m)
	case "complete_request":
		k.runBusy(m, func() { k.sockets.Shell.Send(m.NewReply(k.completeName(ctx, m))) })
	case "inspect_request":
		k.inspectName(ctx, m)
	case "shutdown_request":
		k.shutDown(k.sockets.Shell, m)
	}
}

func (k *kernel) handleControl(m *jupyter.Message) {
	switch m.Header.Type {
	case "kernel_info_request":
		k.runBusy(m, func() { k.sockets.Control.Send(m.NewReply(k.gonb.Info)) })
	case "interrupt_request":
		k.interruptCell()
		k.sockets.Control.Send(m.NewReply(object{"status": "ok"}))
	case "shutdown_request":
		k.shutDown(k.sockets.Control, m)
	}
}

// handleInput passes an input_reply to the process that waits for it.
func (k *kernel) handleInput(m *jupyter.Message) {
	var content struct{ Value string }
	m.DecodeContent(&content)
	k.mu.Lock()
	defer k.mu.Unlock()
	if e := k.running; e != nil && e.deliverInput != nil {
		go e.deliverInput(content.Value)
		e.deliverInput = nil
	} else {
		k.gonb.ForwardInput(m)
	}
}

func (k *kernel) shutDown(socket jupyter.Socket, request *jupyter.Message) {
	var content struct{ Restart bool }
	request.DecodeContent(&content)
	for _, group := range k.widgets.ListGroups() {
		group.ClosePanels("The kernel has ended. Run this cell again to use the controls.")
	}
	socket.Send(request.NewReply(object{"status": "ok", "restart": content.Restart}))
	k.exit()
}

func (k *kernel) publishStatus(request *jupyter.Message, state string) {
	k.sockets.IOPub.Send(request.NewChild("status", object{"execution_state": state}))
}

// runBusy calls handle between the two status messages of request.
func (k *kernel) runBusy(request *jupyter.Message, handle func()) {
	k.publishStatus(request, "busy")
	handle()
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.publishStatus(request, "idle"); k.running != nil {
		k.publishStatus(k.running.request, "busy") // a page shows the last status of any request
	}
}

// queueDrainDelay is the time after an execute_request in which others of the same
// Run All may still arrive.
const queueDrainDelay = 100 * time.Millisecond

// drainQueue returns the requests that were sent before Jupyter could receive
// the reply to the current one.
func (k *kernel) drainQueue() (queued []*jupyter.Message) {
	for {
		k.mu.Lock()
		delay := time.Until(k.lastArrival.Add(queueDrainDelay))
		k.mu.Unlock()
		for len(k.queue) > 0 {
			queued = append(queued, <-k.queue)
		}
		if delay <= 0 {
			return queued
		}
		time.Sleep(delay)
	}
}

// abortCells answers the execute_requests among queued without running them.
func (k *kernel) abortCells(ctx context.Context, queued []*jupyter.Message) {
	for _, m := range queued {
		if m.Header.Type == "execute_request" {
			k.runBusy(m, func() { k.sockets.Shell.Send(m.NewReply(object{"status": "aborted"})) })
		} else {
			k.handleQueued(ctx, m)
		}
	}
}
