// Package lab is the qnnlab command. It finds or sets up Jupyter, opens
// JupyterLab, runs notebooks headless, registers the kernel, and fits and applies models.
package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"slices"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/qnnlab/qnnlab/kernelext/internal/setup"
)

// Files are embedded in the executable so that it works without a checkout.
type Files struct {
	// Library is the module that cells import, with go.mod at its root.
	Library fs.FS

	// Notebooks contains the directory "notebooks".
	Notebooks fs.FS
}

// A command is a subcommand of qnnlab.
type command struct {
	name, operands, summary, details string

	// defineFlags adds the command's flags, and returns the function to call once
	// they are parsed.
	defineFlags func(flags *pflag.FlagSet, files Files) action
}

type action func(ctx context.Context, operands []string) error

var commands = []command{serveCommand, runCommand, fitCommand, predictCommand, setupCommand, installCommand, uninstallCommand}

// A usageError reports an invalid command line.
type usageError struct{ error }

func newUsageError(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}

var logger = log.New(os.Stderr, "qnnlab: ", 0)

// Main runs the command line args, without the program name, and returns
// the exit status: 1 for a failure, 2 for invalid args, and 130 if
// interrupted.
func Main(args []string, files Files) int {
	ctx := context.Background()
	var err error
	if len(args) > 0 && args[0] == "kernel" {
		err = startKernel(ctx, args[1:], files) // handles its own signals
	} else {
		signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
		if !signal.Ignored(syscall.SIGHUP) { // nohup ignores it
			signals = append(signals, syscall.SIGHUP)
		}
		var stop func()
		ctx, stop = signal.NotifyContext(ctx, signals...)
		defer stop()
		err = dispatchCommand(ctx, args, files)
	}
	switch _, isUsage := errors.AsType[usageError](err); {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		logger.Print("interrupted")
		return 130
	case isUsage:
		logger.Printf("%v\nSee qnnlab --help.", err)
		return 2
	}
	logger.Print(err)
	return 1
}

func dispatchCommand(ctx context.Context, args []string, files Files) error {
	if len(args) > 0 {
		switch args[0] {
		case "version", "--version", "-version", "-V":
			fmt.Println(getVersion())
			return nil
		case "help", "--help", "-help", "-h":
			if len(args) == 1 {
				printHelp()
				return nil
			}
			if !slices.ContainsFunc(commands, matchCommandName(args[1])) {
				return newUsageError("unknown command %q", args[1])
			}
			args = []string{args[1], "--help"}
		}
	}

	cmd := serveCommand
	if len(args) > 0 {
		if i := slices.IndexFunc(commands, matchCommandName(args[0])); i >= 0 {
			cmd, args = commands[i], args[1:]
		}
	}
	flags := pflag.NewFlagSet(cmd.name, pflag.ContinueOnError)
	flags.SortFlags = false
	flags.Usage = func() {
		fmt.Printf("Usage: qnnlab %s %s\n\n%s\n", cmd.name, cmd.operands, cmd.details)
		if flags.HasFlags() {
			fmt.Printf("\nFlags:\n%s", flags.FlagUsages())
		}
	}
	runAction := cmd.defineFlags(flags, files)
	switch err := flags.Parse(args); {
	case errors.Is(err, pflag.ErrHelp):
		return nil
	case err != nil:
		return usageError{err}
	case cmd.operands == "" && flags.NArg() > 0:
		return newUsageError("%s takes no argument, but got %q", cmd.name, flags.Arg(0))
	}
	return runAction(ctx, flags.Args())
}

func matchCommandName(name string) func(command) bool {
	return func(c command) bool { return c.name == name }
}

func printHelp() {
	fmt.Print("qnnlab runs Go notebooks on quadratic networks, Gaussian mixtures and DBNNs,\nand fits and applies their models.\n\nUsage:\n")
	const lineFormat = "  qnnlab %-20s %s\n"
	fmt.Printf(lineFormat, "[DIR]", "the same as qnnlab lab [DIR]")
	for _, c := range commands {
		fmt.Printf(lineFormat, c.name+" "+c.operands, c.summary)
	}
	fmt.Printf(lineFormat, "help COMMAND", "describe a command and its flags")
	fmt.Printf(lineFormat, "--version", "print the version")
	fmt.Print(`
Environment:
  QNNLAB_CACHE   the setup cache (default: qnnlab in the user cache directory)
  QNNLAB_DATA    a directory of datasets to read instead of downloading them
  JUPYTER_TOKEN  JupyterLab's token (default: randomly generated)
`)
}

// getVersion returns the module version, Go version and platform of this build.
func getVersion() string {
	var moduleVersion string
	if info, ok := debug.ReadBuildInfo(); ok {
		moduleVersion = info.Main.Version
	}
	return fmt.Sprintf("qnnlab %s %s %s/%s", cmp.Or(moduleVersion, "(devel)"), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

// resolveLibrary returns the cache, and the directory of the module that cells
// import: the checkout that contains the working directory or one of paths, so
// that edits apply to the next cell, or else the embedded copy.
func (f Files) resolveLibrary(ctx context.Context, paths ...string) (cache setup.Cache, dir string, err error) {
	if cache, err = setup.OpenCache(logger); err != nil {
		return cache, "", err
	}
	for _, path := range append([]string{"."}, paths...) {
		if root, ok := setup.FindCheckout(path); ok {
			return cache, root, nil
		}
	}
	dir, err = cache.UnpackLibrary(ctx, f.Library)
	return cache, dir, err
}

// prepareEnvironment runs setup for the library that resolveLibrary selects for paths.
func (f Files) prepareEnvironment(ctx context.Context, paths ...string) (setup.Environment, error) {
	cache, library, err := f.resolveLibrary(ctx, paths...)
	if err != nil {
		return setup.Environment{}, err
	}
	return cache.PrepareEnvironment(ctx, library)
}

var setupCommand = command{
	name:    "setup",
	summary: "download and build everything now, to work offline later",
	details: `Runs the setup that lab and run perform on their first start, and prints the
paths of Python, the library and the tools.`,
	defineFlags: func(_ *pflag.FlagSet, files Files) action {
		return func(ctx context.Context, _ []string) error {
			env, err := files.prepareEnvironment(ctx)
			if err != nil {
				return err
			}
			fmt.Printf("python   %s\nlibrary  %s\ntools    %s\n", env.Python[0], env.Library, env.Tools)
			return nil
		}
	},
}
