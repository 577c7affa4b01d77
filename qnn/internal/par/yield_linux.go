package par

import "syscall"

// yieldCore yields the core to another runnable thread, if there is one.
func yieldCore() { _, _, _ = syscall.RawSyscall(syscall.SYS_SCHED_YIELD, 0, 0, 0) }
