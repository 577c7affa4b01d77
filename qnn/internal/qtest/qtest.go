// Package qtest holds the helpers that the library's tests share.
package qtest

import (
	"os"
	"os/exec"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
)

// Must returns v, and panics if err is not nil.
func Must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// GetError returns the error of a call that has two results.
func GetError[T any](_ T, err error) error { return err }

// errorPrefix matches the package name that starts an error, and a second one directly after it.
var errorPrefix = regexp.MustCompile(`^((?:qnn|nn|gmm|dbnn|eval|auto|viz|table|datasets|synth|paper|modelfile): ){1,2}`)

// ExpectErrors checks that each error contains the text of its key, and starts
// with exactly one package prefix.
func ExpectErrors(t *testing.T, cases map[string]error) {
	t.Helper()
	for expected, err := range cases {
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("error = %v, expected one with %q", err, expected)
		} else if prefix := errorPrefix.FindString(err.Error()); strings.Count(prefix, ":") != 1 {
			t.Errorf("error = %v, expected exactly one package prefix", err)
		}
	}
}

// ExpectNoAllocations checks that f does not allocate. Under the race detector
// it skips the test, as a sync.Pool then drops items at random.
func ExpectNoAllocations(t *testing.T, f func()) {
	t.Helper()
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("allocation counts vary under the race detector")
	}
	if count := testing.AllocsPerRun(100, f); count > 0 {
		t.Errorf("%g allocations, expected 0", count)
	}
}

// RunInSubprocess runs the rest of a top-level test in a new process, whose
// environment has key=value. It returns true in that process, and false in the
// original one when the other has finished.
func RunInSubprocess(t *testing.T, key, value string) (isSubprocess bool) {
	t.Helper()
	if os.Getenv(key) == value {
		return true
	}
	t.Setenv(key, value)
	if out, err := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$").CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
	return false
}
