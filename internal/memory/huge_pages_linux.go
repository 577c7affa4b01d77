package memory

import "syscall"

func requestHugePages(data []byte) { _ = syscall.Madvise(data, syscall.MADV_HUGEPAGE) } // it is only advice
