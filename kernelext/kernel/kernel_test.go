package kernel_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/kernelext/internal/labtest"
)

// newPythonCommand returns a command that calls a function of a module in testdata, in an
// empty directory.
func newPythonCommand(t testing.TB, lab *labtest.Lab, module, function string, args ...string) *exec.Cmd {
	const call = `import sys; sys.path.append(sys.argv[1]); getattr(__import__(sys.argv[2]), sys.argv[3])(*sys.argv[4:])`
	testdata := filepath.Join(lab.Library, "kernelext", "kernel", "testdata")
	cmd := lab.Python(t.Context(), append([]string{"-B", "-c", call, testdata, module, function}, args...)...)
	cmd.Dir = t.TempDir()
	return cmd
}

// findGoNB returns the directory of GoNB's source.
func findGoNB(t *testing.T) string {
	out, err := exec.Command("go", "list", "-m", "-f={{.Dir}}", "github.com/janpfeifer/gonb").Output()
	labtest.Check(t, err)
	return strings.TrimSpace(string(out))
}

// TestKernel drives the real kernel through jupyter_client.
func TestKernel(t *testing.T) {
	lab := labtest.New(t)
	temp, err := os.MkdirTemp("", "a b") // the path of t.TempDir is too long for the kernel's sockets
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(temp) })
	checks := map[string][]string{ // the module, function and arguments
		"lifetime": {"checks", "check_lifetime", lab.Library, temp},
		"gonb":     {"checks", "check_gonb_notebooks", findGoNB(t)},
	}
	for _, name := range []string{"statements", "variables", "values", "reruns", "library", "stock"} {
		checks[name] = []string{"checks", "check_notebook", name}
	}
	for _, name := range []string{"queue", "assist", "signature", "direct_build", "jupyter_run"} {
		checks[name] = []string{"checks", "check_" + name}
	}
	for _, name := range []string{"output", "input", "stop", "stopped_fits", "panels"} {
		checks[name] = []string{"interaction", "check_" + name}
	}
	for name, check := range checks {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if out, err := newPythonCommand(t, lab, check[0], check[1], check[2:]...).CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
}

// BenchmarkAgainstGoNB prints the time per edited cell beside stock GoNB's, and
// the cost of carrying a dataset.
func BenchmarkAgainstGoNB(b *testing.B) {
	lab := labtest.New(b)
	runSpeedScript(b, lab, "compare_speed", lab.Library, lab.Tools)
}

// BenchmarkExploration prints the time per edited cell on a table of a million rows.
func BenchmarkExploration(b *testing.B) { runSpeedScript(b, labtest.New(b), "measure_exploration") }

func runSpeedScript(b *testing.B, lab *labtest.Lab, function string, args ...string) {
	for b.Loop() {
		cmd := newPythonCommand(b, lab, "speed", function, args...)
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		if err := cmd.Run(); err != nil {
			b.Fatal(err)
		}
	}
}
