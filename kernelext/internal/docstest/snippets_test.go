package docstest

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/kernelext/internal/labtest"
)

func (b block) isProgram() bool { return b.language == "go" && strings.HasPrefix(b.code, "package ") }

func (b block) isCell() bool {
	return b.language == "go" && !b.isProgram() && b.test == ""
}

func TestPrograms(t *testing.T) {
	forEachPage(t, func(t *testing.T, _ string, p page) {
		for _, b := range p.blocks {
			if b.isProgram() {
				path := filepath.Join(t.TempDir(), "main.go")
				labtest.Check(t, os.WriteFile(path, []byte(b.code), 0o644))
				runCommand(t, exec.CommandContext(t.Context(), "go", "vet", path))
			}
		}
	})
}

// TestCommandsAndCells runs the checks that require the command and its kernel.
func TestCommandsAndCells(t *testing.T) {
	lab := labtest.New(t)
	forEachPage(t, func(t *testing.T, _ string, p page) {
		checkCommands(t, lab, p)
		if cells := p.listCells(); cells != nil {
			runCommand(t, lab.Command(t.Context(), "run", writeNotebook(t, cells)))
		}
	})
}

var errAssignmentPattern = regexp.MustCompile(`(?m)^(\w+, )*err :?= .*\)( *//.*)?$`)

// listCells returns the cells of p, and then one that compiles its calls. It adds
// an error check after each assignment to err.
func (p page) listCells() (cells []string) {
	const check = "if err != nil && !errors.Is(err, datasets.ErrUnavailable) { panic(err) }"
	for _, b := range p.blocks {
		if b.isCell() {
			cells = append(cells, errAssignmentPattern.ReplaceAllString(b.code, "$0\n"+check))
		}
	}
	if p.calls != nil {
		cells = append(cells, "if false {\nShow("+strings.Join(p.calls, ")\nShow(")+")\n}")
	}
	return cells
}

// writeNotebook writes a notebook in a new temporary directory and returns its path.
func writeNotebook(t *testing.T, sources []string) string {
	type object = map[string]any
	var cells []object
	for _, source := range sources {
		cells = append(cells, object{"cell_type": "code", "source": source, "metadata": object{}, "execution_count": nil, "outputs": []any{}})
	}
	data, err := json.Marshal(object{"nbformat": 4, "nbformat_minor": 4, "metadata": object{}, "cells": cells})
	labtest.Check(t, err)
	path := filepath.Join(t.TempDir(), "page.ipynb")
	labtest.Check(t, os.WriteFile(path, data, 0o644))
	return path
}

// runCommand returns the combined output of cmd, and fails the test if cmd fails.
func runCommand(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}
