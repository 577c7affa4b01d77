package gopls

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/qnnlab/qnnlab/kernelext/internal/labtest"
)

func TestDescribe(t *testing.T) {
	module := t.TempDir()
	labtest.Check(t, os.WriteFile(filepath.Join(module, "go.mod"), []byte("module cells\ngo 1.27\n"), 0o600))
	c := Client{Path: filepath.Join(labtest.New(t).Tools, "gopls"), Module: module}
	defer c.killProcess()
	const declarations = "package main\ntype T struct {\n// Size is in bytes, up to Limit.\nSize int\nLimit int\nRate int // per second\n}\n"
	for statement, expected := range map[string]string{
		`_, _ = "😀😀", T{}.‸Size`: "Size is in bytes",
		"_ = T{‸Limit: 1}":       "up to Limit",
		"_ = T{‸Rate: 1}":        "per second",
		"_ = 1; ‸ _ = 2":         "",
	} {
		before, after, _ := strings.Cut(declarations+"func main() { "+statement+" }\n", "‸")
		if text, err := c.Describe(t.Context(), Query{before + after, len(before), os.Environ(), 0}); err != nil || !strings.Contains(text, expected) || expected == "" && text != "" {
			t.Errorf("%s: %q with error %v, expected %q", statement, text, err, expected)
		}
	}
}

func TestNewGenerationSeesOtherFiles(t *testing.T) {
	c := Client{Path: filepath.Join(labtest.New(t).Tools, "gopls"), Module: t.TempDir()}
	defer c.killProcess()
	labtest.Check(t, os.WriteFile(filepath.Join(c.Module, "go.mod"), []byte("module cells\ngo 1.27\n"), 0o600))
	for generation, comment := range []string{"The first comment.", "The edited comment."} {
		labtest.Check(t, os.WriteFile(filepath.Join(c.Module, "other.go"), []byte("package main\n// "+comment+"\nvar x int\n"), 0o600))
		const source = "package main\nvar _ = x"
		if text, err := c.Describe(t.Context(), Query{source, len(source) - 1, os.Environ(), generation}); err != nil || !strings.Contains(text, comment) {
			t.Errorf("%q with error %v, expected %q", text, err, comment)
		}
	}
}
