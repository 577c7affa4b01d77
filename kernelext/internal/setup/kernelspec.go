package setup

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"
)

// KernelName identifies the kernel in notebook metadata, and DisplayName in the user interface.
const (
	KernelName  = "qnn"
	DisplayName = "Go (qnnlab)"
)

// GetSpecDir returns the kernel's directory in one of Jupyter's data directories.
func GetSpecDir(dataDir string) string {
	return filepath.Join(dataDir, "kernels", KernelName)
}

// A Spec is a kernelspec: the command with which Jupyter starts the kernel.
type Spec struct {
	Command string            // the path of qnnlab
	Flags   []string          // flags of the subcommand "kernel"
	Env     map[string]string // environment variables; Jupyter expands ${NAME} in the values
}

// Write writes the file kernel.json in dir.
func (s Spec) Write(dir string) error {
	fields := map[string]any{
		"argv":           slices.Concat([]string{s.Command, "kernel"}, s.Flags, []string{"{connection_file}"}),
		"display_name":   DisplayName,
		"language":       "go",
		"interrupt_mode": "message",
	}
	if s.Env != nil {
		fields["env"] = s.Env
	}
	text, err := json.MarshalIndent(fields, "", "  ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(dir, "kernel.json"), append(text, '\n'), 0o644, renameio.WithTempDir(dir))
}
