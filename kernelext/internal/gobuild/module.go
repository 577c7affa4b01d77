package gobuild

import (
	"errors"
	"fmt"
	"go/version"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/qnnlab/qnnlab/kernelext/internal/setup"
	"golang.org/x/mod/modfile"
)

var goVersionPattern = regexp.MustCompile(`go\d[\w.]*`)

// parseGoVersion returns the version in a value of GOVERSION, such as go1.27.5,
// without the suffix of a custom build.
func parseGoVersion(text string) string { return goVersionPattern.FindString(text) }

// WriteTemplate writes, in directory, the go.sum of the cells' module and its go.mod
// without the module line. They require what the library in libraryDirectory does, and
// use that in place of a published version. The go line is that of the installed
// toolchain, so that cells have all of its language.
func WriteTemplate(goCommand, libraryDirectory, directory string) error {
	library, err := readModFile(libraryDirectory)
	if err != nil {
		return err
	}
	sums, err := os.ReadFile(filepath.Join(libraryDirectory, "go.sum"))
	if err != nil {
		return err
	}
	cmd := exec.Command(goCommand, "env", "GOVERSION")
	cmd.Dir = libraryDirectory
	out, err := getOutput(cmd)
	if err != nil {
		return fmt.Errorf("go env GOVERSION: %w", err)
	}
	goVersion := library.Go.Version
	if installed := parseGoVersion(string(out)); version.Compare(installed, "go"+goVersion) > 0 {
		goVersion = strings.TrimPrefix(installed, "go")
	}
	text := "\ngo " + goVersion + "\n\nrequire (\n\t" + setup.Module + " v0.0.0\n"
	for _, r := range library.Require {
		text += "\t" + r.Mod.Path + " " + r.Mod.Version + "\n"
	}
	// GoNB would watch every directory of a replacement that is not in a block.
	text += ")\n\nreplace (\n\t" + setup.Module + " => " + modfile.AutoQuote(libraryDirectory) + "\n)\n"
	return errors.Join(os.WriteFile(filepath.Join(directory, "go.mod"), []byte(text), 0o600), os.WriteFile(filepath.Join(directory, "go.sum"), sums, 0o600))
}

func readModFile(dir string) (*modfile.File, error) {
	file, err := setup.ReadGoMod(dir)
	if err == nil && file.Go == nil {
		return nil, fmt.Errorf("%s has no go line", file.Syntax.Name)
	}
	return file, err
}
