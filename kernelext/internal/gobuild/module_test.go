package gobuild

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/kernelext/internal/labtest"
)

func TestTemplateHasTheInstalledGoVersion(t *testing.T) {
	for installed, expected := range map[string]string{
		"go1.27.0":                    "1.27.0",
		"go1.28.3":                    "1.28.3",
		"go1.29rc1":                   "1.29rc1",
		"go1.28.1-X:nodwarf5":         "1.28.1",
		"go1.29-devel_0a1b2c Mon Jan": "1.29",
		"go1.26.8":                    "1.27.0", // the go command then switches toolchains, or names the version required
	} {
		library, template := t.TempDir(), t.TempDir()
		for name, text := range map[string]string{"go": "#!/bin/sh\necho " + installed, "go.mod": "module m\ngo 1.27.0\n", "go.sum": ""} {
			labtest.Check(t, os.WriteFile(filepath.Join(library, name), []byte(text), 0o700))
		}
		labtest.Check(t, WriteTemplate(filepath.Join(library, "go"), library, template))
		goMod, err := os.ReadFile(filepath.Join(template, "go.mod"))
		if err != nil || !strings.Contains(string(goMod), "\ngo "+expected+"\n") {
			t.Errorf("with %s go.mod is %q (error %v), expected go %s", installed, goMod, err, expected)
		}
	}
}
