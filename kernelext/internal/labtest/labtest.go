// Package labtest supports integration tests with the qnnlab command built from
// this checkout, Jupyter, and the kernel. The first use on a machine runs the
// same setup as the command's first start, and shares its cache.
package labtest

import (
	"bufio"
	"context"
	"io"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/qnnlab/qnnlab/kernelext/internal/setup"
)

// A Lab is a prepared environment that is valid until the test ends.
type Lab struct {
	setup.Environment

	// Binary is the path of the qnnlab command.
	Binary string

	session *setup.Session
	environ []string
}

// New prepares a Lab. It links the command, so subtests should share one.
// With -short it skips the test.
func New(t testing.TB) *Lab {
	t.Helper()
	if testing.Short() {
		t.Skip("requires Jupyter; skipped with -short")
	}
	root, ok := setup.FindCheckout(".")
	if !ok {
		t.Fatal("the working directory is not in a qnnlab checkout")
	}
	registerSourceDependencies(t, root)
	cache, err := setup.OpenCache(log.New(t.Output(), "", 0))
	Check(t, err)
	env, err := cache.PrepareEnvironment(t.Context(), root)
	Check(t, err)

	dir := t.TempDir()
	l := &Lab{Environment: env, Binary: filepath.Join(dir, "qnnlab")}
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", l.Binary, ".")
	build.Dir = root
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building qnnlab: %v\n%s", err, out)
	}
	executable, err := os.ReadFile(l.Binary)
	Check(t, err)
	l.session, err = env.Open(executable)
	Check(t, err)
	t.Cleanup(l.session.Close)

	data := filepath.Join(root, "..", "shared", "data", "uci")
	if _, err := os.Stat(data); err != nil {
		data = t.TempDir()
	}
	l.environ = []string{
		"QNNLAB_DATA=" + data,
		"GOPROXY=off", // after setup, no step may require network access
		"JUPYTER_CONFIG_DIR=" + filepath.Join(dir, "config"),
		"JUPYTER_DATA_DIR=" + filepath.Join(dir, "data"),
	}
	return l
}

// registerSourceDependencies stats each source file of the command, which makes
// go test discard a cached result when one of them changes.
func registerSourceDependencies(t testing.TB, root string) {
	for _, name := range []string{"go.mod", "main.go", "internal", "qnn", "kernelext"} {
		Check(t, filepath.WalkDir(filepath.Join(root, name), func(path string, _ fs.DirEntry, err error) error {
			_, _ = os.Stat(path)
			return err
		}))
	}
}

// Python returns a command that runs Python with the given arguments. It can
// import jupyter_client and nbclient, and start the kernel "qnn".
func (l *Lab) Python(ctx context.Context, args ...string) *exec.Cmd {
	cmd := l.session.NewCommand(ctx, args...)
	cmd.Env = append(cmd.Env, l.environ...)
	return cmd
}

// Command returns a command that runs qnnlab with the given arguments, in the
// checkout unless its Dir is changed.
func (l *Lab) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, l.Binary, args...)
	cmd.Env = append(os.Environ(), l.environ...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = time.Minute
	return cmd
}

// Serve runs JupyterLab on dir until the test ends. It returns the server's
// address, such as "http://127.0.0.1:40123", and its token.
func (l *Lab) Serve(t testing.TB, dir string) (address, token string) {
	t.Helper()
	return Start(t, l.Command(t.Context(), "lab", "--no-browser", "--port=0", dir))
}

var serverURL = regexp.MustCompile(`(http://127\.0\.0\.1:\d+)/\S*\?token=(\w+)`)

// Start is like Serve, but runs cmd, which must use the test's context.
func Start(t testing.TB, cmd *exec.Cmd) (address, token string) {
	t.Helper()
	r, w, err := os.Pipe()
	Check(t, err)
	cmd.Stdout, cmd.Stderr = w, w
	Check(t, cmd.Start())
	Check(t, w.Close())

	var output strings.Builder
	lines := bufio.NewReader(io.TeeReader(r, &output))
	for address == "" {
		line, err := lines.ReadString('\n')
		if err != nil {
			t.Fatalf("qnnlab exited (%v) before printing the server URL:\n%s", cmd.Wait(), &output)
		}
		if m := serverURL.FindStringSubmatch(line); m != nil {
			address, token = m[1], m[2]
		}
	}
	drained := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, lines)
		close(drained)
	}()
	t.Cleanup(func() {
		_ = cmd.Wait() // canceling the test's context has terminated it
		_ = r.Close()
		<-drained
		if t.Failed() {
			t.Logf("qnnlab output:\n%s", &output)
		}
	})
	return address, token
}

// Check fails the test immediately if err is not nil.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
