//go:build !amd64 || purego

package simd

func detectImplementations() []implementation { return nil }
