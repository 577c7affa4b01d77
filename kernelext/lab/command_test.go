package lab

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/qnnlab/qnnlab/kernelext/internal/labtest"
)

// TestCommand tests the built command, with real Jupyter and the real kernel.
func TestCommand(t *testing.T) {
	l := labtest.New(t)
	for name, test := range map[string]func(*testing.T, *labtest.Lab){
		"usage":           testUsage,
		"fit and predict": testFitAndPredict,
		"run":             testRun,
		"output order":    testOutputOrder,
		"stream merging":  testStreamMerging,
		"failed run":      testFailedRun,
		"interrupted run": testInterruptedRun,
		"serve":           testServe,
		"installed":       testInstalled,
		"deleted command": testDeletedCommand,
		"go run install":  testGoRunInstall,
		"edited checkout": testEditedCheckout,
		"other module":    testOtherModule,
		"stock GoNB":      testStockGoNB,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, l)
		})
	}
}

func testUsage(t *testing.T, l *labtest.Lab) {
	dir := t.TempDir()
	for _, c := range []struct {
		args     string
		status   int
		expected string
	}{
		{"--help", 0, "qnnlab uninstall"},
		{"-h", 0, "qnnlab run NOTEBOOK..."},
		{"help run", 0, "--out DIR"},
		{"install --help", 0, "--prefix DIR"},
		{"--version", 0, " go1."},
		{"--fast", 2, "unknown flag: --fast"},
		{"--port 70000", 2, "out of range"},
		{"help rnu", 2, `unknown command "rnu"`},
		{"install here", 2, "takes no argument"},
		{"run", 2, "requires a notebook"},
		{"run missing.ipynb --quick", 1, "missing.ipynb: no such file"},
	} {
		cmd := configureCommand(dir, l.Command(t.Context(), strings.Fields(c.args)...), "QNNLAB_CACHE="+dir)
		expectContains(t, runAndExpectStatus(t, c.status, cmd), c.expected)
	}
	if createdFiles := listFiles(t, dir); createdFiles != nil {
		t.Errorf("a usage command started setup and created %q", createdFiles)
	}
}

func testRun(t *testing.T, l *labtest.Lab) {
	dir := filepath.Join(t.TempDir(), "my work")
	writeFile(t, "sibling", dir, "note.txt")
	writeFile(t, "raise SystemExit('not the json module')", dir, "json.py")
	original := makeNotebook(`text := Must(os.ReadFile("note.txt"))`, `fmt.Println(string(text), nb.Size("FULL", "QUICK"), 6*7)`)
	path := writeFile(t, original, dir, "größe 1.ipynb")
	outputDirectory := t.TempDir()

	expectContains(t, runAndExpectStatus(t, 0, l.Command(t.Context(), "run", "--quick", path)), "not saved")
	runAndExpectStatus(t, 0, l.Command(t.Context(), "run", path, "--quick", "--out", outputDirectory))
	expectContains(t, readFile(t, outputDirectory, filepath.Base(path)), "sibling QUICK 42")
	if readFile(t, path) != original {
		t.Error("a quick run changed the notebook")
	}

	runAndExpectStatus(t, 0, configureCommand("", l.Command(t.Context(), "run", path), "QNNLAB_QUICK=1"))
	expectContains(t, readFile(t, path), "sibling FULL 42")
	expectNotContains(t, readFile(t, path), "iopub.status", os.TempDir()+"/", l.Library)
}

func testFailedRun(t *testing.T, l *labtest.Lab) {
	dir := t.TempDir()
	invalidNotebooks := map[string]string{
		"a-compile.ipynb":   makeNotebook("x := 1", "y := 2\nfmt.Println(x, y, misspelt)"),
		"b-panic.ipynb":     makeNotebook(`panic("test " + "panic")`),
		"c-truncated.ipynb": makeNotebook("x := 1")[:40],
		"d-list.ipynb":      "[]",
		"e-python.ipynb":    strings.Replace(makeNotebook(), `"metadata":{}`, `"metadata":{"kernelspec":{"name":"p","display_name":"p","language":"python"}}`, 1),
	}
	for name, content := range invalidNotebooks {
		writeFile(t, content, dir, name)
	}
	validPath := writeFile(t, makeNotebook("6 * 70"), dir, "f-valid.ipynb")

	output := runAndExpectStatus(t, 1, l.Command(t.Context(), "run", dir))
	expectContains(t, output, "a-compile.ipynb: cell 2", "2 | fmt.Println(x, y, misspelt)", "undefined: misspelt", "test panic",
		"c-truncated.ipynb: not a valid notebook", "d-list.ipynb: not a valid notebook", "is in python", "5 of 6 notebooks failed")
	expectNotContains(t, output, "Traceback", "\x1b[")
	for name, content := range invalidNotebooks {
		if readFile(t, dir, name) != content {
			t.Errorf("a failed run changed %s", name)
		}
	}
	expectContains(t, readFile(t, validPath), "420")
}

// blockingCell is a cell that writes its process ID to the file "pid" and sleeps.
const blockingCell = `os.WriteFile("pid.new", []byte(fmt.Sprint(os.Getpid())), 0o644)
os.Rename("pid.new", "pid")
time.Sleep(time.Hour)`

// signalAndExpectCleanup sends a signal to cmd once blockingCell runs in dir,
// and checks that the cell's process exits and that tmp becomes empty.
func signalAndExpectCleanup(t *testing.T, signal os.Signal, cmd *exec.Cmd, dir, tmp string) {
	t.Helper()
	var pid int
	waitUntil(t, func() error {
		text, err := os.ReadFile(filepath.Join(dir, "pid"))
		pid, _ = strconv.Atoi(string(text))
		return err
	})
	labtest.Check(t, cmd.Process.Signal(signal))
	_ = cmd.Wait()
	waitUntil(t, func() error {
		if syscall.Kill(pid, 0) == nil {
			return fmt.Errorf("the cell's process is still running after %v", signal)
		}
		remainingFiles, err := os.ReadDir(tmp)
		if len(remainingFiles) > 0 {
			return fmt.Errorf("temporary files remain after %v: %v", signal, remainingFiles)
		}
		return err
	})
}

// makeShortTempDir is like t.TempDir, with a name short enough for Unix sockets.
func makeShortTempDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "a b")
	labtest.Check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func testInterruptedRun(t *testing.T, l *labtest.Lab) {
	for signal, status := range map[os.Signal]int{os.Interrupt: 130, os.Kill: -1} {
		dir, tmp := t.TempDir(), makeShortTempDir(t)
		path := writeFile(t, makeNotebook(blockingCell), dir, "a.ipynb")
		cmd := configureCommand("", l.Command(t.Context(), "run", path), "TMPDIR="+tmp)
		labtest.Check(t, cmd.Start())
		signalAndExpectCleanup(t, signal, cmd, dir, tmp)
		if actual := cmd.ProcessState.ExitCode(); actual != status || readFile(t, path) != makeNotebook(blockingCell) {
			t.Errorf("after %v: exit status = %d, expected %d; notebook, expected unchanged = %s", signal, actual, status, readFile(t, path))
		}
	}
}

func sendRequest(t *testing.T, method, url, body string) (status int, reply string) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	labtest.Check(t, err)
	response, err := http.DefaultClient.Do(req)
	labtest.Check(t, err)
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	labtest.Check(t, err)
	return response.StatusCode, string(text)
}

// executeCellScript runs a cell in the kernel of the given connection file.
const executeCellScript = `import sys, jupyter_client
client = jupyter_client.BlockingKernelClient(connection_file=sys.argv[1])
client.load_connection_file()
client.start_channels()
client.wait_for_ready(120)
sent = client.execute(sys.argv[2])
while client.get_iopub_msg(timeout=120)["parent_header"].get("msg_id") != sent: pass`

func testServe(t *testing.T, l *labtest.Lab) {
	dir, tmp, jupyter := filepath.Join(t.TempDir(), "new directory"), makeShortTempDir(t), t.TempDir()
	writeFile(t, `c.ServerApp.token = c.IdentityProvider.token = ""`+"\nc.ServerApp.ip = '127.0.0.2'", jupyter, "jupyter_server_config.py")
	cmd := configureCommand("", l.Command(t.Context(), dir, "--no-browser", "--port=0"),
		"TMPDIR="+tmp, "JUPYTER_CONFIG_DIR="+jupyter, "JUPYTER_RUNTIME_DIR="+jupyter, "JUPYTER_TOKEN=")
	address, token := labtest.Start(t, cmd)

	if status, _ := sendRequest(t, "GET", address+"/api/contents", ""); status != http.StatusForbidden {
		t.Errorf("HTTP status without a token = %d, expected 403", status)
	}
	_, listing := sendRequest(t, "GET", address+"/api/contents?token="+token, "")
	expectContains(t, listing, "start.ipynb")
	if tracked, err := configureCommand(l.Library+"/notebooks", exec.Command("git", "ls-files")).Output(); err == nil {
		for name := range strings.Lines(string(tracked)) {
			if !slices.Contains(listFiles(t, dir), strings.TrimSpace(name)) {
				t.Errorf("main.go does not embed notebooks/%s", name)
			}
		}
	}

	_, started := sendRequest(t, "POST", address+"/api/kernels?token="+token, "{}")
	expectContains(t, started, `"name": "qnn"`)
	connections, _ := filepath.Glob(filepath.Join(jupyter, "kernel-*.json"))
	if len(connections) != 1 {
		t.Fatalf("connection files = %q, expected 1", connections)
	}
	runAndExpectStatus(t, 0, l.Python(t.Context(), "-c", executeCellScript, connections[0], blockingCell))
	signalAndExpectCleanup(t, os.Interrupt, cmd, dir, tmp)
	if !cmd.ProcessState.Success() {
		t.Errorf("server exit state after SIGINT = %v, expected success", cmd.ProcessState)
	}
}

// BenchmarkSecondStart times the command from its start until JupyterLab listens.
func BenchmarkSecondStart(b *testing.B) {
	l := labtest.New(b)
	for b.Loop() {
		l.Serve(b, b.TempDir())
	}
}
