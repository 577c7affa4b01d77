package gonb

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/kernelext/internal/gobuild"
	"github.com/qnnlab/qnnlab/kernelext/internal/jupyter"
	"github.com/qnnlab/qnnlab/kernelext/internal/labtest"
	"github.com/qnnlab/qnnlab/kernelext/internal/workspace"
)

func TestLaunchesReportWhatCommandsHaveSet(t *testing.T) {
	lab, template := labtest.New(t), t.TempDir()
	w, err := workspace.New()
	labtest.Check(t, err)
	defer w.Close()
	labtest.Check(t, gobuild.WriteTemplate("go", lab.Library, template))
	ignore := func(*jupyter.Message) {}
	c, err := Start(t.Context(), Config{
		Workspace: w, Tools: lab.Tools, GoCommand: "/bin/false", Environ: os.Environ(), Template: template,
		Placeholder: []string{lab.Binary, "kernel", "--placeholder"}, ConnectionName: "kernel.json",
		SendShell: ignore, SendStdin: ignore, Publish: ignore,
	})
	labtest.Check(t, err)
	execute := func(code string) *Call {
		return c.Execute(jupyter.NewMessage("test", "execute_request", nil), code, ignore)
	}

	directory, err := filepath.EvalSymlinks(t.TempDir())
	labtest.Check(t, err)
	call := execute("%env NAME value\n%cd " + directory + "\n%goflags -a \"-b c\"\n" + c.AdaptCommand("%env PATH /usr/bin:/bin"))
	if err := call.Wait(); err != nil || call.Launch != nil {
		t.Fatalf("commands gave the launch %v and the error %v", call.Launch, err)
	}

	call = execute("%args one \"two three\"\nfunc main() {}")
	if s := call.Launch.Settings; !slices.Equal(s.Args, []string{"one", "two three"}) || !slices.Equal(s.BuildFlags, []string{"-a", "-b c"}) ||
		s.Directory != directory || !slices.Contains(s.Environ, "NAME=value") {
		t.Errorf("Go code has the settings %+v", s)
	}
	labtest.Check(t, call.Wait())

	placeholder, args := FormatShell("! *ls -l")
	if call = execute(placeholder); call.Launch.Directory != c.Module || args[len(args)-1] != "ls -l" {
		t.Errorf("the shell runs %q in %s", args, call.Launch.Directory)
	}
	labtest.Check(t, call.Wait())

	call = execute(FormatScript("%%bash\necho text"))
	if stdin, _ := io.ReadAll(call.Launch.Stdin); !slices.Equal(call.Launch.Args, []string{"bash"}) || string(stdin) != "echo text\n" {
		t.Errorf("the script runs %q on %q", call.Launch.Args, stdin)
	}
	labtest.Check(t, call.Wait())

	if err := execute("%env").Wait(); err == nil || !strings.Contains(err.Error(), "takes 2 arguments") {
		t.Errorf("an invalid command gave %v", err)
	}
}
