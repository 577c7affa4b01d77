package workspace

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A Process is the leader of a process group, which its descendants share.
type Process struct {
	// Exited is closed when the leader has exited, after Err is set.
	Exited <-chan struct{}
	Err    error

	workspace *Workspace
	group     int
}

// Start starts cmd in a new process group, which is killed when the kernel ends.
func (w *Workspace) Start(cmd *exec.Cmd) (*Process, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // with no terminal, so that none can suspend it
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	exited := make(chan struct{})
	p := &Process{Exited: exited, workspace: w, group: cmd.Process.Pid}
	w.updateGroups(func(groups []int) []int { return append(groups, p.group) })
	go func() {
		p.Err = cmd.Wait()
		close(exited)
		// The ID of an empty group can be reused by an unrelated process.
		for syscall.Kill(-p.group, 0) == nil {
			time.Sleep(200 * time.Millisecond)
		}
		w.updateGroups(func(groups []int) []int { return slices.DeleteFunc(groups, func(g int) bool { return g == p.group }) })
	}()
	return p, nil
}

func (w *Workspace) updateGroups(update func([]int) []int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.groups = update(w.groups)
	_, _ = fmt.Fprintln(w.cleanupStdin, strings.Trim(fmt.Sprint(w.groups), "[]")) // fails only after Close
}

// SignalGroup sends a signal to the processes that remain in the group.
func (p *Process) SignalGroup(signal syscall.Signal) {
	p.workspace.mu.Lock()
	defer p.workspace.mu.Unlock()
	if slices.Contains(p.workspace.groups, p.group) {
		_ = syscall.Kill(-p.group, signal)
	}
}
