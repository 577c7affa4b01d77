package lab

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/qnnlab/qnnlab/kernelext/internal/labtest"
)

// writeFile creates a file and its parent directories, and returns its path.
func writeFile(t *testing.T, content string, path ...string) string {
	t.Helper()
	name := filepath.Join(path...)
	labtest.Check(t, os.MkdirAll(filepath.Dir(name), 0o755))
	labtest.Check(t, os.WriteFile(name, []byte(content), 0o644))
	return name
}

func readFile(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	labtest.Check(t, err)
	return string(content)
}

// listFiles returns the names of the files under dir.
func listFiles(t *testing.T, dir string) (names []string) {
	t.Helper()
	labtest.Check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	}))
	return names
}

// makeNotebook returns the text of a notebook with the given code cells, as
// JupyterLab saves it with execution timing enabled.
func makeNotebook(code ...string) string {
	cells := []any{}
	for i, source := range code {
		cells = append(cells, map[string]any{
			"cell_type": "code", "id": fmt.Sprint("cell", i), "source": source, "execution_count": nil, "outputs": []any{},
			"metadata": map[string]any{"execution": map[string]string{"iopub.status.busy": "2024-01-01T00:00:00Z"}},
		})
	}
	text, _ := json.Marshal(map[string]any{"nbformat": 4, "nbformat_minor": 5, "metadata": struct{}{}, "cells": cells})
	return string(text)
}

// runAndExpectStatus runs cmd, which must exit with the given status, and returns its combined output.
func runAndExpectStatus(t *testing.T, status int, cmd *exec.Cmd) string {
	t.Helper()
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		t.Fatalf("%s: %v, expected exit status %d\n%s", cmd, err, status, output)
	}
	return string(output)
}

// configureCommand sets the working directory of cmd and adds to its environment.
func configureCommand(dir string, cmd *exec.Cmd, env ...string) *exec.Cmd {
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), env...)
	return cmd
}

func expectContains(t *testing.T, text string, substrings ...string) {
	t.Helper()
	for _, substring := range substrings {
		if !strings.Contains(text, substring) {
			t.Errorf("expected %q in:\n%s", substring, text)
		}
	}
}

func expectNotContains(t *testing.T, text string, substrings ...string) {
	t.Helper()
	for _, substring := range substrings {
		if i := strings.Index(text, substring); i >= 0 {
			t.Errorf("unexpected %q in: %s", substring, text[max(0, i-200):min(len(text), i+200)])
		}
	}
}

// waitUntil polls check until it returns nil, with a timeout of two minutes.
func waitUntil(t *testing.T, check func() error) {
	t.Helper()
	for start := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Since(start) > 2*time.Minute {
			t.Fatal(err)
		}
	}
}
