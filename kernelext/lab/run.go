package lab

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
	"github.com/spf13/pflag"

	"github.com/qnnlab/qnnlab/kernelext/internal/setup"
)

var runCommand = command{
	name:     "run",
	operands: "NOTEBOOK...",
	summary:  "execute notebooks without a browser",
	details: `Executes each notebook from its first cell, in its own directory and a new kernel,
and saves it with its new outputs. A directory argument selects all notebooks under
it. A notebook in which a cell fails is not saved; the others still run, and the
exit status is 1. A --quick run saves only to --out, never over full-size outputs.`,
	defineFlags: func(flags *pflag.FlagSet, files Files) action {
		var r runner
		flags.BoolVar(&r.quick, "quick", false, "let the notebooks choose smaller sizes")
		flags.StringVar(&r.outputDirectory, "out", "", "save the executed notebooks in `DIR`, not in place")
		return func(ctx context.Context, operands []string) error {
			if flags.Changed("out") && r.outputDirectory == "" {
				return newUsageError("--out requires a directory")
			}
			return r.runNotebooks(ctx, files, operands)
		}
	},
}

type runner struct {
	quick           bool
	outputDirectory string
}

// A job is a notebook to execute and its output path, which is empty if it is not saved.
type job struct{ source, target string }

func (r runner) runNotebooks(ctx context.Context, files Files, operands []string) error {
	jobs, err := r.planJobs(operands)
	if err != nil {
		return err
	}
	if r.outputDirectory != "" { // fail now rather than after a long run
		if err := os.MkdirAll(r.outputDirectory, 0o777); err != nil {
			return err
		}
	}
	session, err := files.openSession(ctx, operands...)
	if err != nil {
		return err
	}
	defer session.Close()

	failureCount := 0
	for _, j := range jobs {
		logger.Printf("running %s", j.source)
		start := time.Now()
		err := r.executeJob(ctx, session, j)
		elapsed := time.Since(start).Seconds()
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			failureCount++
			logger.Printf("%s: %v", j.source, err)
		case j.target == "":
			fmt.Printf("ok  %s  %.1fs  not saved (--quick saves only to --out)\n", j.source, elapsed)
		default:
			fmt.Printf("ok  %s  %.1fs  saved to %s\n", j.source, elapsed, j.target)
		}
	}
	if failureCount > 0 {
		return fmt.Errorf("%d of %d notebooks failed", failureCount, len(jobs))
	}
	return nil
}

// planJobs lists the notebooks that operands name. Under --out, the notebooks
// of a directory keep their relative paths.
func (r runner) planJobs(operands []string) ([]job, error) {
	if len(operands) == 0 {
		return nil, newUsageError("run requires a notebook or a directory of notebooks")
	}
	var jobs []job
	sources := make(map[string]string) // by target
	for _, operand := range operands {
		dir, names, err := listNotebooks(operand)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			j := job{source: filepath.Join(dir, name)}
			if r.outputDirectory != "" {
				j.target = filepath.Join(r.outputDirectory, name)
				if other, exists := sources[j.target]; exists && other != j.source {
					return nil, newUsageError("%s and %s would both be saved as %s: pass a directory that contains both", other, j.source, j.target)
				}
				sources[j.target] = j.source
			} else if !r.quick {
				j.target = j.source
			}
			jobs = append(jobs, j)
		}
	}
	return jobs, nil
}

// listNotebooks returns the file at path, or the notebooks under it, as paths
// relative to dir.
func listNotebooks(path string) (dir string, names []string, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", nil, err
	}
	if !info.IsDir() {
		return filepath.Dir(path), []string{filepath.Base(path)}, nil
	}
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case isHidden(entry) && entry.IsDir():
			return fs.SkipDir
		case !isHidden(entry) && !entry.IsDir() && isNotebook(name):
			names = append(names, name)
		}
		return nil
	})
	if err == nil && names == nil {
		err = fmt.Errorf("%s contains no notebook", path)
	}
	return path, names, err
}

// cellFailedStatus is the exit status with which execute.py writes an error
// message instead of a notebook to its result file.
const cellFailedStatus = 3

func (r runner) executeJob(ctx context.Context, session *setup.Session, j job) error {
	original, err := os.ReadFile(j.source)
	if err != nil {
		return err
	}
	resultPath := filepath.Join(session.Dir, "result")
	cmd, err := newScriptCommand(ctx, session, "execute.py", j.source, resultPath)
	if err != nil {
		return err
	}
	quick := ""
	if r.quick {
		quick = "1"
	}
	cmd.Env = append(cmd.Env, "QNNLAB_HEADLESS=1", "QNNLAB_QUICK="+quick)
	var processOutput bytes.Buffer // output of Jupyter and the kernel, not of cells
	cmd.Stdout, cmd.Stderr = &processOutput, &processOutput

	runErr := cmd.Run()
	exit, _ := errors.AsType[*exec.ExitError](runErr)
	if runErr != nil && (exit == nil || exit.ExitCode() != cellFailedStatus) {
		return fmt.Errorf("%w\n%s", runErr, &processOutput)
	}
	result, err := os.ReadFile(resultPath)
	switch {
	case err != nil:
		return err
	case runErr != nil:
		return errors.New(string(result))
	case j.target == "":
		return nil
	}
	return j.saveResult(original, result)
}

// saveResult writes the executed notebook atomically, unless that would overwrite
// an edit made since the run began.
func (j job) saveResult(original, result []byte) error {
	target := j.target
	if resolved, err := filepath.EvalSymlinks(target); err == nil {
		target = resolved
	}
	if isSameFile(j.source, target) {
		if current, err := os.ReadFile(target); err != nil || !bytes.Equal(current, original) {
			return errors.New("the file was modified during the run, so the outputs were not saved")
		}
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
		return err
	}
	return renameio.WriteFile(target, result, 0o666, renameio.WithTempDir(filepath.Dir(target)))
}

func isSameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
