//go:build !linux

package memory

func requestHugePages([]byte) {}
